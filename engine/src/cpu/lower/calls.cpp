// Calls: frames, arguments, recursion, function pointers, and the functions that the driver provides.

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "cpu/lower/flow.hpp"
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
void transfer(Decoder& decoder, const ptx::Operand& operand, const ptx::Variable& parameter, Slot place,
              bool to_parameter) {
    const ptx::Variable* other = decoder.variable(operand);
    if (other != nullptr && other->space == ptx::Space::param) {
        if (decoder.is_kernel_parameter(operand))
            decoder.refuse("a kernel's parameter must be loaded before it is passed on");
        const Value theirs = decoder.read(operand, ptx::b64);
        for (std::uint32_t at = 0; at < std::min(other->size, parameter.size); at += 4) {
            const Slot value = decoder.load(local_word(at), to_parameter ? theirs : decoder.narrow(place))[0];
            decoder.store(local_word(at), to_parameter ? decoder.narrow(place) : theirs, std::array{value});
        }
        return;
    }
    const ptx::Type type = parameter.type;
    const std::size_t width = parameter.size / type.bytes();
    if (width != decoder.elements(operand, 1).size() || !std::has_single_bit(width) || width > 4 || type.bits > 64)
        decoder.refuse("an array must be passed in a .param variable, and a vector in one or in a vector of its size");
    Op access{.space = ptx::Space::local};
    access.set_elements(type, width);
    if (to_parameter) {
        decoder.store(access, decoder.narrow(place), read_elements(decoder, operand, width, type));
    } else {
        write_elements(decoder, operand, width, type, decoder.load(access, decoder.narrow(place)));
    }
}

/// Fills the parameters, or saves the results, that a function declares as registers.
void transfer_registers(Decoder& decoder, const ptx::Function& function, bool results) {
    const std::size_t first = results ? function.parameter_count : 0;
    const std::size_t count = results ? function.result_count : function.parameter_count;
    for (std::size_t i = first; i < first + count; ++i) {
        const ptx::Variable& variable = function.variables[i];
        if (!variable.reg) continue;
        const Slot place = decoder.read({.kind = Kind::local, .index = static_cast<std::uint32_t>(i)}, ptx::b64).low;
        transfer(decoder, ptx::registers_of(variable), variable, place, results);
    }
}

void lower_builtin(Decoder& decoder, const Call& call) {
    const std::string& name = call.target->name;
    const bool prints = name == "vprintf" && call.arguments.size() == 2;
    if (name.find("cudaLaunchDevice") != std::string::npos ||
        name.find("cudaGetParameterBuffer") != std::string::npos || name.starts_with("__cudaCDP"))
        decoder.refuse(fmt::format("it calls '{}', and a kernel cannot launch another", name));
    if (!prints && (name != "__assertfail" || call.arguments.size() < 3))
        decoder.refuse(fmt::format("it calls '{}', which this module does not define", ptx::source_name(name)));
    const std::size_t argument_count = prints ? 2 : 3;
    std::vector<Slot> inputs;
    for (std::size_t i = 0; i < argument_count; ++i) {
        const ptx::Operand& operand = call.arguments[i];
        const ptx::Variable* variable = decoder.variable(operand);
        Value value = decoder.read(operand, ptx::b64);
        if (variable != nullptr && variable->space == ptx::Space::param) {
            const Slot low = decoder.load(local_word(), value)[0];
            const Slot high = variable->size > 4 ? decoder.load(local_word(4), value)[0] : decoder.constant(0);
            value = {low, high};
        }
        inputs.insert(inputs.end(), {value.low, value.high});
    }
    const Slot result = decoder.builder().emit({.code = prints ? Opcode::print : Opcode::fail_assertion}, inputs, 1)[0];
    for (const ptx::Operand& operand : call.results) {
        if (decoder.variable(operand) != nullptr) {
            decoder.store(local_word(), decoder.read(operand, ptx::b64), std::array{result});
        } else {
            decoder.write(operand, decoder.narrow(result), ptx::b32);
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
        routines.push_back({.function = function,
                            .entry = function->entry ? start : builder().new_block(),
                            .exit = builder().new_block(),
                            .caller = variable(),
                            .frame = variable(),
                            .entry_stack = variable(),
                            .call_stack = variable()});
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

void Flow::grow_stack(Decoder& decoder, Slot top) {
    scope.program.has_stack = true;
    builder().emit({.code = Opcode::check_stack}, std::array{top}, 0);
    decoder.builder().set(stack_, top);
}

bool Flow::moves_stack(const ptx::Function& function) const {
    return graph.is_recursive(function) ||
           std::ranges::count(function.instructions, "alloca", &ptx::Instruction::opcode) > 0;
}

void Flow::begin_function(Decoder& decoder, const Routine& routine) {
    decoder.begin(declaration);
    const ptx::Function& function = *routine.function;
    if (function.entry) builder().set(stack_, builder().input({Input::Kind::stack_start}));
    if (moves_stack(function)) builder().set(routine.entry_stack, builder().get(stack_));
    if (graph.is_recursive(function)) {
        // Its caller has checked that there is room.
        builder().set(routine.frame, builder().get(stack_));
        builder().set(stack_, decoder.op_imm(add, builder().get(stack_), frame_bytes_[&function]));
        decoder.set_frame(routine.frame);
    }
    transfer_registers(decoder, function, false);
}

void Flow::end_function(Decoder& decoder, const Routine& routine) {
    decoder.begin(declaration);
    const ptx::Function& function = *routine.function;
    transfer_registers(decoder, function, true);
    if (moves_stack(function)) builder().set(stack_, builder().get(routine.entry_stack));
}

Slot Flow::place_in(Decoder& decoder, const ptx::Function& callee, const ptx::Variable& variable) {
    const Slot offset = decoder.constant(scope.offset_of(variable));
    return graph.is_recursive(callee) ? decoder.op(add, builder().get(stack_), offset) : offset;
}

void Flow::call_one(Decoder& decoder, Routine& routine, const Call& call, Routine& callee) {
    const ptx::Function& function = *callee.function;
    if (call.arguments.size() != function.parameter_count || call.results.size() > function.result_count)
        decoder.malformed(fmt::format("does not match the parameters of '{}'", function.name));
    const bool spills = graph.can_reenter(*routine.function, function);
    const auto gap = [&] {
        const Routine::Gap made{.block = builder().new_block(), .next = builder().new_block()};
        go_on(End::jump, {made.block}, made.block);
        enter(made.next);
        return made;
    };
    if (spills) {
        builder().set(routine.call_stack, builder().get(stack_));
        routine.spills.push_back({.instruction = &decoder.instruction(), .save = gap()});
    }
    if (graph.is_recursive(function)) {
        const Slot before = builder().get(stack_);
        grow_stack(decoder, decoder.op_imm(add, before, frame_bytes_[&function]));
        builder().set(stack_, before);
    }
    for (std::size_t i = 0; i < call.arguments.size(); ++i)
        transfer(decoder, call.arguments[i], function.variables[i], place_in(decoder, function, function.variables[i]),
                 true);
    builder().set(callee.caller, decoder.constant(static_cast<std::uint32_t>(callee.resumes.size())));
    const std::uint32_t next = callee.resumes.emplace_back(builder().new_block());
    go_on(End::call, {callee.entry, next}, next);
    if (spills) routine.spills.back().restore = gap();
    for (std::size_t i = 0; i < call.results.size(); ++i) {
        const ptx::Variable& result = function.variables[call.arguments.size() + i];
        transfer(decoder, call.results[i], result, place_in(decoder, function, result), false);
    }
    if (spills) builder().set(stack_, builder().get(routine.call_stack));
}

void Flow::lower_call(Decoder& decoder, Routine& routine) {
    const Call call(decoder.instruction());
    if (call.target == nullptr) decoder.malformed("has no function to call");
    const std::vector<const ptx::Function*> targets = graph.targets(*routine.function, call);
    if (call.target->kind == Kind::name) {
        if (targets.empty()) {
            lower_builtin(decoder, call);
        } else {
            call_one(decoder, routine, call, routine_of(*targets[0]));
        }
        return;
    }
    const Value pointer = decoder.read(*call.target, ptx::b64);
    std::vector<std::uint32_t> branches{builder().new_block()};
    Slot choice = decoder.constant(0);
    for (const ptx::Function* target : targets) {
        const Value address = decoder.constant64(address_of(*scope.program.module, *target));
        const Slot matches =
            decoder.op(bit_and, decoder.op(eq, pointer.low, address.low), decoder.op(eq, pointer.high, address.high));
        choice = decoder.op(select, matches, decoder.constant(static_cast<std::uint32_t>(branches.size())), choice);
        branches.push_back(builder().new_block());
    }
    const std::uint32_t after = builder().new_block();
    go_on(End::select, branches, branches[0], choice);
    const Value stray = decoder.read(*call.target, ptx::b64);
    builder().emit({.code = Opcode::call_nothing}, std::array{stray.low, stray.high}, 0);
    for (std::size_t i = 0; i < targets.size(); ++i) {
        go_on(End::jump, {after}, branches[i + 1]);
        call_one(decoder, routine, call, routine_of(*targets[i]));
    }
    go_on(End::jump, {after}, after);
}

void Flow::fill_spills(Decoder& decoder, const Routine& routine) {
    std::vector<Slot> kept = decoder.lasting_variables();
    kept.insert(kept.end(), {routine.caller, routine.frame, routine.entry_stack, routine.call_stack});
    const std::uint32_t bytes = round_up(static_cast<std::uint32_t>(4 * kept.size()), frame_alignment);
    for (const auto& [instruction, save, restore] : routine.spills) {
        decoder.begin(*instruction);
        builder().enter(save.block);
        const Slot base = builder().get(stack_);
        grow_stack(decoder, decoder.op_imm(add, base, bytes));
        for (std::size_t i = 0; i < kept.size(); ++i)
            decoder.store(local_word(4 * i), decoder.narrow(base), std::array{builder().get(kept[i])});
        builder().end(End::jump, {save.next});

        builder().enter(restore.block);
        const Slot saved = decoder.op_imm(sub, builder().get(stack_), bytes);
        for (std::size_t i = 0; i < kept.size(); ++i)
            builder().set(kept[i], decoder.load(local_word(4 * i), decoder.narrow(saved))[0]);
        builder().end(End::jump, {restore.next});
    }
}

bool Flow::lower_stack(Decoder& decoder) {
    const std::string& opcode = decoder.instruction().opcode;
    if (opcode != "alloca" && opcode != "stacksave" && opcode != "stackrestore") return false;
    const ptx::Type type = decoder.take_type();
    const Slot top = builder().get(stack_);
    if (opcode == "stackrestore") {
        builder().set(stack_, decoder.read(0, type).low);
        return true;
    }
    if (opcode == "alloca") {
        const Value size = decoder.read(1, type);
        // Any size past the stack overflows it, and capping it keeps the sum from wrapping.
        const Slot huge = decoder.op_imm(ne, size.high, 0);
        const Slot capped = decoder.op_imm(min_u, decoder.op(bit_or, size.low, huge), 2 * stack_bytes);
        const Slot padded = decoder.op_imm(add, decoder.op(add, top, capped), frame_alignment - 1);
        grow_stack(decoder, decoder.op_imm(bit_and, padded, 0 - frame_alignment));
    }
    decoder.write(top, type);
    return true;
}

}  // namespace texelink::cpu
