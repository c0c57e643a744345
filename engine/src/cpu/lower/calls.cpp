// Calls: frames, arguments, recursion, function pointers, and the functions that the driver provides.

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "cpu/lower/flow.hpp"
#include "cpu/run/printing.hpp"
#include "cpu/run/services.hpp"
#include "ptx/signature.hpp"

namespace texelink::cpu {
namespace {

using End = BasicBlock::End;
using Kind = ptx::Operand::Kind;
using enum Lanewise;

/// The widest access, to which every frame is aligned.
constexpr std::uint32_t frame_alignment = 32;
const ptx::Instruction declaration{.opcode = ".func"};

Op local_word(std::uint64_t offset = 0) { return {.space = ptx::Space::local, .offset = offset}; }

/// Between a function's parameter or result, which lives in local memory at `place`, and a .param variable or a value.
void transfer(Decoder& d, const ptx::Operand& operand, const ptx::Variable& parameter, Slot place, bool to_parameter) {
    const ptx::Variable* other = d.variable(operand);
    if (other != nullptr && other->space == ptx::Space::param) {
        if (d.is_kernel_parameter(operand)) d.refuse("a kernel's parameter must be loaded before it is passed on");
        const Value theirs = d.read(operand, ptx::b64);
        for (std::uint32_t at = 0; at < std::min(other->size, parameter.size); at += 4) {
            const Slot value = d.load(local_word(at), to_parameter ? theirs : d.narrow(place))[0];
            d.store(local_word(at), to_parameter ? d.narrow(place) : theirs, std::array{value});
        }
        return;
    }
    const ptx::Type type = parameter.type;
    const std::size_t width = parameter.size / type.bytes();
    if (width != d.elements(operand, 1).size() || !std::has_single_bit(width) || width > 4 || type.bits > 64)
        d.refuse("an array must be passed in a .param variable, and a vector in one or in a vector of its size");
    const Op access{.space = ptx::Space::local,
                    .element_bytes = static_cast<std::uint8_t>(std::min(type.bytes(), 4U)),
                    .elements = static_cast<std::uint8_t>(type.bits == 64 ? 2 * width : width)};
    if (to_parameter) {
        d.store(access, d.narrow(place), read_elements(d, operand, width, type));
    } else {
        write_elements(d, operand, width, type, d.load(access, d.narrow(place)));
    }
}

/// Fills the parameters, or saves the results, that a function declares as registers.
void transfer_registers(Decoder& d, const ptx::Function& function, bool results) {
    const std::size_t first = results ? function.parameter_count : 0;
    for (std::size_t i = first; i < first + (results ? function.result_count : function.parameter_count); ++i) {
        const ptx::Variable& variable = function.variables[i];
        if (!variable.reg) continue;
        const Slot place = d.read({.kind = Kind::local, .index = static_cast<std::uint32_t>(i)}, ptx::b64).low;
        transfer(d, ptx::registers_of(variable), variable, place, results);
    }
}

void lower_builtin(Decoder& d, const Call& call) {
    const std::string& name = call.target->name;
    const bool prints = name == "vprintf" && call.arguments.size() == 2;
    if (name.find("cudaLaunchDevice") != std::string::npos ||
        name.find("cudaGetParameterBuffer") != std::string::npos || name.starts_with("__cudaCDP"))
        d.refuse(fmt::format("it calls '{}', and a kernel cannot launch another", name));
    if (!prints && (name != "__assertfail" || call.arguments.size() < 3))
        d.refuse(fmt::format("it calls '{}', which this module does not define", ptx::source_name(name)));
    std::vector<Slot> inputs;
    for (std::size_t i = 0; i < (prints ? 2 : 3); ++i) {
        const ptx::Operand& operand = call.arguments[i];
        const ptx::Variable* variable = d.variable(operand);
        Value value = d.read(operand, ptx::b64);
        if (variable != nullptr && variable->space == ptx::Space::param)
            value = {d.load(local_word(), value)[0],
                     variable->size > 4 ? d.load(local_word(4), value)[0] : d.constant(0)};
        inputs.insert(inputs.end(), {value.low, value.high});
    }
    const Slot result = d.builder().emit({.run = prints ? print : fail_assertion, .pure = false}, inputs, 1).out[0];
    for (const ptx::Operand& operand : call.results) {
        if (d.variable(operand) != nullptr) {
            d.store(local_word(), d.read(operand, ptx::b64), std::array{result});
        } else {
            d.write(operand, d.narrow(result), ptx::b32);
        }
    }
}

}  // namespace

Flow::Flow(Program& program, const std::vector<std::uint64_t>& addresses, const ptx::Function& kernel)
    : scope{program, addresses}, graph(*program.module, kernel), stack_(builder().new_variable(false)) {
    // The kernel starts in the first block.
    const std::uint32_t start = builder().new_block();
    for (const ptx::Function* function : graph.order()) {
        if (!function->error.empty()) throw Error(ErrorCode::kernel_source, function->error);
        const auto variable = [&] { return builder().new_variable(false); };
        indices_[function] = routines.size();
        routines.push_back({function, function->entry ? start : builder().new_block(), builder().new_block(),
                            variable(), variable(), variable(), variable()});
        if (!graph.is_recursive(*function)) continue;
        std::size_t used = 0;
        for (const ptx::Variable& own : function->variables) {
            if (own.space != ptx::Space::local && own.space != ptx::Space::param) continue;
            used = round_up(used, std::clamp<std::size_t>(own.alignment, 4, frame_alignment));
            scope.offsets[&own] = static_cast<std::uint32_t>(used);
            used += own.size;
            if (used > stack_bytes) {
                fail(ErrorCode::unsupported,
                     "'{}' is recursive, and one call of it needs more than the {} KiB of a thread's stack",
                     ptx::source_name(function->name), stack_bytes >> 10);
            }
        }
        frame_bytes_[function] = round_up(static_cast<std::uint32_t>(used), frame_alignment);
    }
}

void Flow::enter(std::uint32_t block) {
    builder().enter(block);
    position.emplace(block, position.size());
}

void Flow::go_on(End end, std::vector<std::uint32_t> targets, std::uint32_t next, std::optional<Slot> selector) {
    builder().end(end, std::move(targets), selector);
    enter(next);
}

void Flow::split(End end, std::optional<Slot> selector) {
    const std::uint32_t next = builder().new_block();
    go_on(end, {next}, next, selector);
}

void Flow::grow_stack(Decoder& d, Slot top) {
    scope.program.has_stack = true;
    builder().emit({.run = check_stack, .pure = false}, std::array{top}, 0);
    d.builder().set(stack_, top);
}

bool Flow::moves_stack(const ptx::Function& function) const {
    return graph.is_recursive(function) ||
           std::ranges::count(function.instructions, "alloca", &ptx::Instruction::opcode) > 0;
}

void Flow::begin_function(Decoder& d, const Routine& routine) {
    d.begin(declaration);
    const ptx::Function& function = *routine.function;
    if (function.entry) builder().set(stack_, builder().input({Input::Kind::stack_start}));
    if (moves_stack(function)) builder().set(routine.entry_stack, builder().get(stack_));
    if (graph.is_recursive(function)) {
        // Its caller has checked that there is room.
        builder().set(routine.frame, builder().get(stack_));
        builder().set(stack_, d.op(add, builder().get(stack_), d.constant(frame_bytes_[&function])));
        d.set_frame(routine.frame);
    }
    transfer_registers(d, function, false);
}

void Flow::end_function(Decoder& d, const Routine& routine) {
    d.begin(declaration);
    const ptx::Function& function = *routine.function;
    transfer_registers(d, function, true);
    if (moves_stack(function)) builder().set(stack_, builder().get(routine.entry_stack));
}

Slot Flow::place_in(Decoder& d, const ptx::Function& callee, const ptx::Variable& variable) {
    const Slot offset = d.constant(scope.offset_of(variable));
    return graph.is_recursive(callee) ? d.op(add, builder().get(stack_), offset) : offset;
}

void Flow::call_one(Decoder& d, Routine& routine, const Call& call, Routine& callee) {
    const ptx::Function& function = *callee.function;
    if (call.arguments.size() != function.parameter_count || call.results.size() > function.result_count)
        d.malformed(fmt::format("does not match the parameters of '{}'", function.name));
    const bool spills = graph.can_reenter(*routine.function, function);
    const auto gap = [&] {
        const std::array blocks{builder().new_block(), builder().new_block()};
        go_on(End::jump, {blocks[0]}, blocks[0]);
        enter(blocks[1]);
        return blocks;
    };
    if (spills) {
        builder().set(routine.call_stack, builder().get(stack_));
        routine.spills.push_back({&d.instruction(), gap(), {}});
    }
    if (graph.is_recursive(function)) {
        const Slot before = builder().get(stack_);
        grow_stack(d, d.op(add, before, d.constant(frame_bytes_[&function])));
        builder().set(stack_, before);
    }
    for (std::size_t i = 0; i < call.arguments.size(); ++i)
        transfer(d, call.arguments[i], function.variables[i], place_in(d, function, function.variables[i]), true);
    builder().set(callee.caller, d.constant(static_cast<std::uint32_t>(callee.resumes.size())));
    const std::uint32_t next = callee.resumes.emplace_back(builder().new_block());
    go_on(End::call, {callee.entry, next}, next);
    if (spills) routine.spills.back().restore = gap();
    for (std::size_t i = 0; i < call.results.size(); ++i) {
        const ptx::Variable& result = function.variables[call.arguments.size() + i];
        transfer(d, call.results[i], result, place_in(d, function, result), false);
    }
    if (spills) builder().set(stack_, builder().get(routine.call_stack));
}

void Flow::lower_call(Decoder& d, Routine& routine) {
    const Call call(d.instruction());
    if (call.target == nullptr) d.malformed("has no function to call");
    const std::vector<const ptx::Function*> targets = graph.targets(*routine.function, call);
    if (call.target->kind == Kind::name) {
        targets.empty() ? lower_builtin(d, call) : call_one(d, routine, call, routine_of(*targets[0]));
        return;
    }
    const Value pointer = d.read(*call.target, ptx::b64);
    std::vector<std::uint32_t> branches{builder().new_block()};
    Slot choice = d.constant(0);
    for (const ptx::Function* target : targets) {
        const Value address = d.constant64(address_of(*scope.program.module, *target));
        const Slot matches = d.op(bit_and, d.op(eq, pointer.low, address.low), d.op(eq, pointer.high, address.high));
        choice = d.op(select, matches, d.constant(static_cast<std::uint32_t>(branches.size())), choice);
        branches.push_back(builder().new_block());
    }
    const std::uint32_t after = builder().new_block();
    go_on(End::select, branches, branches[0], choice);
    const Value stray = d.read(*call.target, ptx::b64);
    builder().emit({.run = call_nothing, .pure = false}, std::array{stray.low, stray.high}, 0);
    for (std::size_t i = 0; i < targets.size(); ++i) {
        go_on(End::jump, {after}, branches[i + 1]);
        call_one(d, routine, call, routine_of(*targets[i]));
    }
    go_on(End::jump, {after}, after);
}

void Flow::fill_spills(Decoder& d, const Routine& routine) {
    std::vector<Slot> kept = d.lasting_variables();
    kept.insert(kept.end(), {routine.caller, routine.frame, routine.entry_stack, routine.call_stack});
    const std::uint32_t bytes = round_up(static_cast<std::uint32_t>(4 * kept.size()), frame_alignment);
    for (const auto& [instruction, save, restore] : routine.spills) {
        d.begin(*instruction);
        builder().enter(save[0]);
        const Slot base = builder().get(stack_);
        grow_stack(d, d.op(add, base, d.constant(bytes)));
        for (std::size_t i = 0; i < kept.size(); ++i)
            d.store(local_word(4 * i), d.narrow(base), std::array{builder().get(kept[i])});
        builder().end(End::jump, {save[1]});

        builder().enter(restore[0]);
        const Slot saved = d.op(sub, builder().get(stack_), d.constant(bytes));
        for (std::size_t i = 0; i < kept.size(); ++i)
            builder().set(kept[i], d.load(local_word(4 * i), d.narrow(saved))[0]);
        builder().end(End::jump, {restore[1]});
    }
}

bool Flow::lower_stack(Decoder& d) {
    const std::string& opcode = d.instruction().opcode;
    if (opcode != "alloca" && opcode != "stacksave" && opcode != "stackrestore") return false;
    const ptx::Type type = d.take_type();
    const Slot top = builder().get(stack_);
    if (opcode == "stackrestore") {
        builder().set(stack_, d.read(0, type).low);
        return true;
    }
    if (opcode == "alloca") {
        const Value size = d.read(1, type);
        const Slot capped =
            d.op(min_u, d.op(bit_or, size.low, d.op(ne, size.high, d.constant(0))), d.constant(2 * stack_bytes));
        grow_stack(d, d.op(bit_and, d.op(add, d.op(add, top, capped), d.constant(frame_alignment - 1)),
                           d.constant(0 - frame_alignment)));
    }
    d.write(top, type);
    return true;
}

}  // namespace texelink::cpu
