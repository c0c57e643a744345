// A kernel's control flow: basic blocks, calls, barriers, and the order in which diverged threads run.

#include <algorithm>
#include <deque>
#include <functional>
#include <set>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "cpu/lower/decoder.hpp"
#include "ptx/signature.hpp"

namespace texelink::cpu {
namespace {

using End = BasicBlock::End;
using Kind = ptx::Operand::Kind;

constexpr std::size_t max_slots = 1U << 16;

/// A function has one set of registers and one frame, which is why it may not be recursive. Each thread holds the
/// number of its call in `caller`, and the return selects on that.
struct Routine {
    const ptx::Function* function;
    std::uint32_t entry;
    std::uint32_t exit;
    Slot caller;
    std::vector<std::uint32_t> resumes{};
    std::vector<std::pair<std::uint32_t, const ptx::Instruction*>> calls{};  ///< The callee's index, and where.
};

/// The nodes that can be reached from node 0, each after all that it leads to, cycles aside. `successors` gives the
/// order in which to try them, and `cycle` hears of each edge that closes one.
template <class Successors, class Cycle>
std::vector<std::uint32_t> post_order(std::uint32_t start, Successors successors, Cycle cycle) {
    struct Visit {
        std::uint32_t node;
        std::vector<std::uint32_t> next;
    };
    std::vector<std::uint32_t> order;
    std::map<std::uint32_t, bool> finished{{start, false}};
    std::vector<Visit> path{{start, successors(start)}};
    while (!path.empty()) {
        Visit& visit = path.back();
        if (visit.next.empty()) {
            finished[visit.node] = true;
            order.push_back(visit.node);
            path.pop_back();
            continue;
        }
        const std::uint32_t next = visit.next.back();
        visit.next.pop_back();
        const auto [state, fresh] = finished.emplace(next, false);
        if (fresh) {
            path.push_back({next, successors(next)});
        } else if (!state->second) {
            cycle(visit.node, next);
        }
    }
    return order;
}

class KernelCompiler {
public:
    KernelCompiler(Program& program, const std::vector<std::uint64_t>& addresses) : scope_{program, addresses} {}

    void run(const ptx::Function& kernel) {
        const ptx::Signature signature = ptx::signature_of(*scope_.program.module, kernel);
        for (std::size_t i = 0; i < kernel.parameter_count; ++i) {
            scope_.offsets[&kernel.variables[i]] = static_cast<std::uint32_t>(signature.parameters[i].offset);
        }
        routine_index(kernel);
        // Lowering a routine appends its callees.
        for (std::size_t done = 0; done != routines_.size();) lower_routine(routines_[done++]);
        for (const Routine& routine : routines_) {
            builder().enter(routine.exit);
            if (!routine.function->entry) builder().end(End::select, routine.resumes, builder().get(routine.caller));
        }
        rank_blocks();
        builder().finish(scope_.program);
        skip_empty_blocks();
    }

private:
    Builder& builder() { return scope_.builder; }

    std::uint32_t routine_index(const ptx::Function& function) {
        if (!function.error.empty()) throw Error(ErrorCode::kernel_source, function.error);
        const auto found = std::ranges::find(routines_, &function, &Routine::function);
        const auto index = static_cast<std::uint32_t>(found - routines_.begin());
        if (found == routines_.end())
            routines_.push_back(
                {&function, builder().new_block(), builder().new_block(), builder().new_variable(false)});
        return index;
    }

    void lower_routine(Routine& routine) {
        const std::vector<ptx::Instruction>& instructions = routine.function->instructions;
        labels_.clear();
        for (const ptx::Instruction& instruction : instructions) {
            for (const ptx::Operand& operand : instruction.operands) {
                for (const ptx::Operand& target :
                     operand.kind == Kind::targets ? std::span(operand.items) : std::span(&operand, 1)) {
                    if (target.kind == Kind::label && !labels_.contains(target.index))
                        labels_[target.index] = builder().new_block();
                }
            }
        }
        Decoder decoder(scope_, *routine.function);
        enter(routine.entry);
        transfer_registers(decoder, *routine.function, false);
        for (std::uint32_t i = 0; i <= instructions.size(); ++i) {
            if (const auto label = labels_.find(i); label != labels_.end())
                go_on(End::jump, {label->second}, label->second);
            if (i < instructions.size()) lower_guarded(decoder, routine, instructions[i]);
        }
        go_on(End::jump, {routine.exit}, routine.exit);
        transfer_registers(decoder, *routine.function, true);
    }

    void enter(std::uint32_t block) {
        builder().enter(block);
        position_[block] = position_.size();
    }

    /// Ends this block, and continues in `next`.
    void go_on(End end, std::vector<std::uint32_t> targets, std::uint32_t next, std::optional<Slot> selector = {}) {
        builder().end(end, std::move(targets), selector);
        enter(next);
    }

    std::uint32_t label(const Decoder& d, const ptx::Operand& operand) {
        if (operand.kind != Kind::label) d.malformed(fmt::format("goes to '{}', which is not a label", operand.name));
        return labels_.at(operand.index);
    }

    void lower_guarded(Decoder& d, Routine& routine, const ptx::Instruction& instruction) {
        d.begin(instruction);
        if (!instruction.guard) {
            lower(d, routine);
        } else if (const Slot guard = d.read(*instruction.guard, ptx::pred).low; instruction.opcode == "bra") {
            d.take("uni");
            const std::uint32_t next = builder().new_block();
            go_on(End::branch, {label(d, d.operand(0)), next}, next, guard);
        } else {
            const std::uint32_t body = builder().new_block();
            const std::uint32_t next = builder().new_block();
            go_on(End::branch, {body, next}, body, guard);
            lower(d, routine);
            go_on(End::jump, {next}, next);
        }
        d.finish();
    }

    void lower(Decoder& d, Routine& routine) {
        const auto meet = [&] {
            const std::uint32_t after = builder().new_block();
            go_on(End::warp, {after}, after);
        };
        if (lower_memory(d) || lower_integer(d) || lower_float(d) || lower_compare(d) || lower_narrow(d) ||
            lower_convert(d) || lower_image(d) || lower_packed(d) || lower_warp(d, meet))
            return;
        const std::string& opcode = d.instruction().opcode;
        const std::uint32_t next = builder().new_block();
        d.take("uni");
        if (opcode == "bra") {
            go_on(End::jump, {label(d, d.operand(0))}, next);
        } else if (opcode == "ret") {
            go_on(End::jump, {routine.exit}, next);
        } else if (opcode == "exit" || opcode == "trap") {
            go_on(opcode == "exit" ? End::exit : End::trap, {}, next);
        } else if (opcode == "brx" && d.take("idx") && d.operand(1).kind == Kind::targets) {
            std::vector<std::uint32_t> targets;
            for (const ptx::Operand& target : d.operand(1).items) targets.push_back(label(d, target));
            go_on(End::select, targets, next, d.read(0, ptx::u32).low);
        } else if ((opcode == "bar" || opcode == "barrier") && d.take("sync")) {
            d.take("cta");
            d.take("aligned");
            if (d.operand_count() > 1) d.refuse("a barrier must be for the whole block");
            go_on(End::barrier, {next}, next, d.read(0, ptx::u32).low);
        } else if (opcode == "call") {
            lower_call(d, routine, next);
        } else {
            d.refuse();
        }
    }

    /// Between a function's parameter or result, which lives in local memory, and a .param variable or a value.
    void transfer(Decoder& d, const ptx::Operand& operand, const ptx::Variable& parameter, bool to_parameter) {
        const std::uint32_t place = scope_.offset_of(parameter);
        const ptx::Variable* other = d.variable(operand);
        if (other != nullptr && other->space == ptx::Space::param) {
            if (d.is_kernel_parameter(operand)) d.refuse("a kernel's parameter must be loaded before it is passed on");
            const std::uint32_t theirs = scope_.offset_of(*other);
            const Op word{.space = ptx::Space::local};
            for (std::uint32_t at = 0; at < std::min(other->size, parameter.size); at += 4) {
                const Slot value = d.load(word, d.constant64((to_parameter ? theirs : place) + at))[0];
                d.store(word, d.constant64((to_parameter ? place : theirs) + at), std::array{value});
            }
            return;
        }
        if (parameter.size != parameter.type.bytes() || parameter.size > 8)
            d.refuse("an array or a vector must be passed in a .param variable");
        const Op access{.space = ptx::Space::local,
                        .elements = static_cast<std::uint8_t>(divide_up<std::size_t>(parameter.size, 4))};
        if (to_parameter) {
            d.store(access, d.constant64(place), read_elements(d, operand, 1, parameter.type));
        } else {
            write_elements(d, operand, 1, parameter.type, d.load(access, d.constant64(place)));
        }
    }

    /// Fills the parameters, or saves the results, that a function declares as registers.
    void transfer_registers(Decoder& d, const ptx::Function& function, bool results) {
        static const ptx::Instruction declaration{.opcode = ".func"};
        for (const ptx::Variable& variable : std::span(function.variables)
                                                 .subspan(results ? function.parameter_count : 0,
                                                          results ? function.result_count : function.parameter_count)) {
            if (!variable.reg) continue;
            d.begin(declaration);
            transfer(d, {.kind = Kind::reg, .index = *variable.reg}, variable, results);
        }
    }

    void lower_call(Decoder& d, Routine& routine, std::uint32_t next) {
        const std::size_t at = d.operand(0).kind == Kind::list ? 1 : 0;
        const std::string& name = d.operand(at).name;
        if (d.operand(at).kind != Kind::name) d.refuse("it calls through a function pointer");
        const ptx::Function* function = scope_.program.module->function(name);
        if (function == nullptr || !function->defined || function->entry) {
            d.refuse(fmt::format("it calls '{}', which this module does not define", ptx::source_name(name)));
        }
        const std::span<const ptx::Operand> results =
            at == 1 ? std::span(d.operand(0).items) : std::span<const ptx::Operand>();
        const std::span<const ptx::Operand> arguments =
            at + 1 < d.operand_count() ? std::span(d.operand(at + 1).items) : std::span<const ptx::Operand>();
        if (arguments.size() != function->parameter_count || results.size() > function->result_count) {
            d.malformed(fmt::format("does not match the parameters of '{}'", name));
        }
        const std::uint32_t index = routine_index(*function);
        Routine& callee = routines_[index];
        routine.calls.emplace_back(index, &d.instruction());

        for (std::size_t i = 0; i < arguments.size(); ++i) transfer(d, arguments[i], function->variables[i], true);
        builder().set(callee.caller, d.constant(static_cast<std::uint32_t>(callee.resumes.size())));
        callee.resumes.push_back(next);
        go_on(End::call, {callee.entry, next}, next);
        for (std::size_t i = 0; i < results.size(); ++i) {
            transfer(d, results[i], function->variables[arguments.size() + i], false);
        }
    }

    /// Callees rank before their callers, and a block after those that lead to it, as near source order as may be.
    void rank_blocks() {
        const auto callees = [&](std::uint32_t index) {
            std::vector<std::uint32_t> list;
            for (const auto& call : routines_[index].calls) list.push_back(call.first);
            return list;
        };
        const auto recursion = [&](std::uint32_t caller, std::uint32_t callee) {
            const auto& calls = routines_[caller].calls;
            Decoder decoder(scope_, *routines_[caller].function);
            decoder.begin(*std::ranges::find_if(calls, [&](const auto& call) { return call.first == callee; })->second);
            decoder.refuse(fmt::format("'{}' is recursive", ptx::source_name(routines_[callee].function->name)));
        };
        std::uint32_t rank = 0;
        for (const std::uint32_t index : post_order(0, callees, recursion)) {
            const auto successors = [&](std::uint32_t block) {
                std::vector<std::uint32_t> targets = builder().blocks()[block].targets;
                if (block == routines_[index].exit) targets.clear();
                if (builder().blocks()[block].end == End::call) targets.erase(targets.begin());
                std::ranges::sort(targets, {}, [&](std::uint32_t target) { return position_[target]; });
                return targets;
            };
            const std::vector<std::uint32_t> order = post_order(routines_[index].entry, successors, [](auto, auto) {});
            for (std::size_t i = order.size(); i-- > 0;) builder().blocks()[order[i]].rank = rank++;
        }
    }

    void skip_empty_blocks() {
        std::vector<BasicBlock>& blocks = scope_.program.blocks;
        for (BasicBlock& block : blocks) {
            for (std::uint32_t& target : block.targets) {
                // The bound ends a loop of nothing but jumps.
                for (int hop = 0; hop < 16 && blocks[target].ops.empty() && blocks[target].end == End::jump; ++hop) {
                    target = blocks[target].targets[0];
                }
            }
        }
    }

    KernelScope scope_;
    std::deque<Routine> routines_;
    std::map<std::uint32_t, std::uint32_t> labels_;  ///< From an instruction's index to the block that starts there.
    std::map<std::uint32_t, std::size_t> position_;  ///< Of each block in the source.
};

}  // namespace

Program compile(std::shared_ptr<const ptx::Module> module, const ptx::Function& kernel,
                const std::vector<std::uint64_t>& addresses) {
    Program program{.module = std::move(module), .name = ptx::source_name(kernel.name)};
    KernelCompiler(program, addresses).run(kernel);
    if (program.slots > max_slots) {
        fail(ErrorCode::unsupported, "kernel '{}' keeps more than {} values at once", program.name, max_slots);
    }
    program.shared_bytes = round_up(program.shared_bytes, 16U);
    return program;
}

}  // namespace texelink::cpu
