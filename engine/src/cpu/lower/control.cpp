// A kernel's control flow: basic blocks, barriers, and the order in which diverged threads run.

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/platform.hpp"
#include "cpu/lower/flow.hpp"
#include "cpu/lower/handlers.hpp"
#include "cpu/lower/liveness.hpp"
#include "ptx/depth_reference.hpp"
#include "ptx/signature.hpp"

namespace texelink::cpu {
namespace {

using End = BasicBlock::End;
using Kind = ptx::Operand::Kind;

constexpr std::size_t max_slots = 1U << 17;
/// That of the widest access.
constexpr std::uint32_t memory_alignment = 32;

/// Why an instruction that no family takes will never run here, if that is known.
std::string_view out_of_scope(const ptx::Instruction& instruction) {
    constexpr auto tensor =
        std::to_array<std::string_view>({"ldmatrix", "mma", "movmatrix", "stmatrix", "tcgen05", "wgmma", "wmma"});
    if (std::ranges::count(tensor, instruction.opcode) > 0) return "it has no tensor cores";
    const bool cluster = instruction.opcode == "mapa" || instruction.spelling().find("cluster") != std::string::npos;
    return cluster ? "it has no clusters" : "";
}

/// Whether the op may be one by which a thread waits for another.
bool polls(const Op& op) {
    if (op.code == Opcode::load) return op.strong;
    return op.code == Opcode::atomic && (op.atomic == Atomic::exchange || op.atomic == Atomic::compare_swap);
}

std::optional<Arrival> take_arrival(Decoder& decoder, bool reduces) {
    if (reduces)
        return decoder.take_choice<Arrival>({{"popc", Arrival::count}, {"and", Arrival::all}, {"or", Arrival::any}});
    return decoder.take_choice<Arrival>({{"sync", Arrival::sync}, {"arrive", Arrival::arrive}});
}

class KernelCompiler {
public:
    KernelCompiler(Program& program, const std::vector<std::uint64_t>& addresses, const ptx::Function& kernel)
        : flow_(program, addresses, kernel) {
        const ptx::Signature signature = ptx::signature_of(*program.module, kernel);
        for (std::size_t i = 0; i < kernel.parameter_count; ++i)
            flow_.scope.offsets[&kernel.variables[i]] = static_cast<std::uint32_t>(signature.parameters[i].offset);
        flow_.scope.argument_bytes = signature.size;
    }

    void run() {
        for (std::size_t i = flow_.routines.size(); i-- > 0;) lower_routine(flow_.routines[i]);
        for (const Routine& routine : flow_.routines) {
            builder().enter(routine.exit);
            if (!routine.function->entry) builder().end(End::select, routine.resumes, builder().get(routine.caller));
        }
        rank_blocks();
        builder().finish(flow_.scope.program);
        skip_empty_blocks();
    }

private:
    Builder& builder() { return flow_.builder(); }

    void lower_routine(Routine& routine) {
        const std::vector<ptx::Instruction>& instructions = routine.function->instructions;
        labels_.clear();
        for (const ptx::Instruction& instruction : instructions) {
            if (instruction.opcode == "call") continue;
            for (const ptx::Operand& operand : instruction.operands) {
                const std::span<const ptx::Operand> targets =
                    operand.kind == Kind::targets ? std::span(operand.items) : std::span(&operand, 1);
                for (const ptx::Operand& target : targets) {
                    if (target.kind == Kind::label && !labels_.contains(target.index))
                        labels_[target.index] = builder().new_block();
                }
            }
        }
        Decoder decoder(flow_.scope, *routine.function);
        flow_.enter(routine.entry);
        flow_.begin_function(decoder, routine);
        for (std::uint32_t i = 0; i <= instructions.size(); ++i) {
            if (const auto label = labels_.find(i); label != labels_.end())
                flow_.go_on(End::jump, {label->second}, label->second);
            if (i < instructions.size()) lower_guarded(decoder, routine, instructions[i]);
        }
        flow_.go_on(End::jump, {routine.exit}, routine.exit);
        flow_.end_function(decoder, routine);
        flow_.fill_spills(decoder, routine);
    }

    std::uint32_t label(const Decoder& decoder, const ptx::Operand& operand) {
        if (operand.kind != Kind::label)
            decoder.malformed(fmt::format("goes to '{}', which is not a label", operand.name));
        return labels_.at(operand.index);
    }

    void lower_guarded(Decoder& decoder, Routine& routine, const ptx::Instruction& instruction) {
        decoder.begin(instruction);
        if (const std::string_view reason = out_of_scope(instruction); !reason.empty()) decoder.refuse(reason);
        if (!instruction.guard) {
            lower(decoder, routine);
        } else if (instruction.opcode == "bra") {
            const Slot guard = decoder.read(*instruction.guard, ptx::pred).low;
            decoder.take("uni");
            const std::uint32_t next = builder().new_block();
            flow_.go_on(End::branch, {label(decoder, decoder.operand(0)), next}, next, guard);
        } else {
            const Slot guard = decoder.read(*instruction.guard, ptx::pred).low;
            const std::uint32_t body = builder().new_block();
            const std::uint32_t next = builder().new_block();
            flow_.go_on(End::branch, {body, next}, body, guard);
            lower(decoder, routine);
            flow_.go_on(End::jump, {next}, next);
        }
        decoder.finish();
    }

    void lower(Decoder& decoder, Routine& routine) {
        if (lower_memory(decoder) || lower_integer(decoder) || lower_bitwise(decoder) || lower_half(decoder) ||
            lower_float(decoder) || lower_compare(decoder) || lower_narrow(decoder) || lower_convert(decoder) ||
            lower_image(decoder) || lower_packed(decoder) || lower_video(decoder) || lower_warp(decoder, flow_) ||
            flow_.lower_stack(decoder))
            return;
        const std::string& opcode = decoder.instruction().opcode;
        const auto leave = [&](End end, std::vector<std::uint32_t> targets, std::optional<Slot> selector = {}) {
            flow_.go_on(end, std::move(targets), builder().new_block(), selector);
        };
        decoder.take("uni");
        if (opcode == "bra") {
            leave(End::jump, {label(decoder, decoder.operand(0))});
        } else if (opcode == "ret") {
            leave(End::jump, {routine.exit});
        } else if (opcode == "exit" || opcode == "trap" || opcode == "brkpt") {
            leave(opcode == "exit" ? End::exit : End::trap, {});
        } else if (opcode == "brx" && decoder.take("idx") && decoder.operand(1).kind == Kind::targets) {
            std::vector<std::uint32_t> targets;
            for (const ptx::Operand& target : decoder.operand(1).items) targets.push_back(label(decoder, target));
            leave(End::select, targets, decoder.read(0, ptx::u32).low);
        } else if (opcode == "bar" || opcode == "barrier") {
            lower_barrier(decoder);
        } else if (opcode == "call") {
            flow_.lower_call(decoder, routine);
        } else {
            decoder.refuse();
        }
    }

    void lower_barrier(Decoder& decoder) {
        decoder.take("cta");
        decoder.take("aligned");
        const bool reduces = decoder.take("red");
        const std::optional<Arrival> arrival = take_arrival(decoder, reduces);
        if (!arrival) decoder.refuse();
        const Arrival kind = *arrival;
        const std::size_t first = reduces ? 1 : 0;
        const bool counted = decoder.operand_count() > (reduces ? 3 : 1);
        const Slot number = decoder.read(first, ptx::u32).low;
        if (kind == Arrival::sync && !counted) {
            flow_.split(End::barrier, number);
            return;
        }
        const Slot count = counted ? decoder.read(first + 1, ptx::u32).low : decoder.constant(0);
        const Slot predicate = reduces ? decoder.read(decoder.operand_count() - 1, ptx::pred).low : decoder.constant(0);
        builder().emit({.code = Opcode::post_to_barrier, .arrival = kind}, std::array{count, predicate}, 0);
        flow_.split(kind == Arrival::arrive ? End::arrive : End::posted_barrier, number);
        if (!reduces) return;
        const Outputs taken = builder().emit({.code = Opcode::take_from_warp}, {}, 2);
        decoder.write(taken[kind == Arrival::count ? 0 : 1], decoder.take_type());
    }

    /// Callees rank before their callers, and a block after those that lead to it, as near source order as may be.
    void rank_blocks() {
        std::uint32_t rank = 0;
        for (const Routine& routine : flow_.routines) {
            const auto successors = [&](std::uint32_t block) {
                std::vector<std::uint32_t> targets = builder().blocks()[block].targets;
                if (block == routine.exit) targets.clear();
                if (builder().blocks()[block].end == End::call) targets.erase(targets.begin());
                std::ranges::sort(targets, {}, [&](std::uint32_t target) { return flow_.position[target]; });
                return targets;
            };
            std::set<std::uint32_t> seen;
            const std::vector<std::uint32_t> order = post_order(routine.entry, successors, seen);
            for (std::size_t i = order.size(); i-- > 0;) builder().blocks()[order[i]].rank = rank++;
        }
    }

    void skip_empty_blocks() {
        std::vector<BasicBlock>& blocks = flow_.scope.program.blocks;
        for (BasicBlock& block : blocks) {
            for (std::uint32_t& target : block.targets) {
                // The bound ends a loop of nothing but jumps.
                constexpr int most_hops = 16;
                for (int hop = 0; hop < most_hops; ++hop) {
                    if (!blocks[target].ops.empty() || blocks[target].end != End::jump) break;
                    target = blocks[target].targets[0];
                }
            }
            block.polls = std::ranges::any_of(block.ops, polls);
        }
    }

    Flow flow_;
    std::map<std::uint32_t, std::uint32_t> labels_;  ///< From an instruction's index to the block that starts there.
};

}  // namespace

Program compile(std::shared_ptr<const ptx::Module> module, const ptx::Function& kernel,
                const std::vector<std::uint64_t>& addresses) {
    Program program{.module = std::move(module), .name = ptx::source_name(kernel.name)};
    ptx::refuse_depth_references(*program.module, kernel);
    KernelCompiler(program, addresses, kernel).run();
    if (program.slots > max_slots) {
        fail(ErrorCode::unsupported, "kernel '{}' keeps more than {} values at once", program.name, max_slots);
    }
    find_live_slots(program);
    bind_handlers(program);
    program.shared_bytes = round_up(program.shared_bytes, memory_alignment);
    if (program.has_stack) program.local_bytes = round_up(program.local_bytes, memory_alignment) + stack_bytes;
    return program;
}

std::string Program::shared_name(std::size_t offset) const {
    if (offset >= shared_bytes) return fmt::format(" (byte {} of the dynamic part)", offset - shared_bytes);
    for (const auto& [start, variable] : shared_variables) {
        if (offset - start >= variable->size) continue;
        // A kernel's own variable is mangled with the kernel.
        const std::string whole = platform::demangle(variable->name);
        return fmt::format(" (byte {} of '{}')", offset - start, whole.substr(whole.find_last_of(':') + 1));
    }
    return "";
}

}  // namespace texelink::cpu
