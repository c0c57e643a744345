#include "cpu/lower/decoder.hpp"

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "cpu/checks/target_limits.hpp"
#include "ptx/declarations.hpp"

namespace texelink::cpu {
namespace {

using Kind = ptx::Operand::Kind;

// The limits of NVIDIA's GPUs.
constexpr std::size_t max_static_shared_bytes = 48UL << 10;
constexpr std::size_t max_local_bytes = 512UL << 10;

}  // namespace

std::uint32_t KernelScope::offset_of(const ptx::Variable& variable) {
    if (const auto found = offsets.find(&variable); found != offsets.end()) return found->second;
    const bool shared = variable.space == ptx::Space::shared;
    std::uint32_t& used = shared ? program.shared_bytes : program.local_bytes;
    const std::size_t limit = shared ? max_static_shared_bytes : max_local_bytes;
    const std::size_t uncounted = shared ? program.reserved_shared.size : 0;
    const std::size_t granule = shared ? 1 : 4;
    const auto offset = round_up<std::size_t>(used, std::max(variable.alignment, granule));
    if (offset + variable.size > limit + uncounted) {
        fail(ErrorCode::unsupported, "kernel '{}' needs more than {} KiB of {} memory", program.name, limit >> 10,
             shared ? "static shared" : "local");
    }
    used = static_cast<std::uint32_t>(offset + round_up(variable.size, granule));
    const auto place = static_cast<std::uint32_t>(offset);
    if (shared) program.shared_variables.emplace_back(place, &variable);
    offsets[&variable] = place;
    return place;
}

std::uint32_t KernelScope::reserved_shared_offset() {
    constexpr std::uint32_t size = 288;  // What cooperative_groups/details/memory.h counts on.
    if (program.reserved_shared.size == 0) {
        program.reserved_shared = {round_up(program.shared_bytes, 16U), size};
        program.shared_bytes = program.reserved_shared.offset + size;
    }
    return program.reserved_shared.offset;
}

Decoder::Decoder(KernelScope& scope, const ptx::Function& function)
    : scope_(scope), function_(function), carry_(scope.builder.new_variable(false)) {
    const std::vector<int> writes = function.count_writes();
    for (std::size_t i = 0; i < function.registers.size(); ++i) {
        const bool written_once = writes[i] == 1;
        const Slot low = builder().new_variable(written_once);
        const Slot high = function.registers[i].bits == 64 ? builder().new_variable(written_once) : low;
        registers_.push_back({low, high});
    }
}

std::vector<Slot> Decoder::lasting_variables() const {
    std::vector slots{carry_};
    for (const auto& [low, high] : registers_) {
        slots.push_back(low);
        if (high != low) slots.push_back(high);
    }
    std::erase_if(slots, [&](Slot slot) { return !builder().lasts(slot); });
    return slots;
}

void Decoder::begin(const ptx::Instruction& instruction) {
    instruction_ = &instruction;
    modifiers_.assign(instruction.modifiers.begin(), instruction.modifiers.end());
    builder().set_instruction(instruction);
    Program& program = scope_.program;
    if (program.unloadable.empty()) program.unloadable = beyond_target(*program.module, instruction);
}

void Decoder::finish() const {
    if (!modifiers_.empty()) refuse(fmt::format("it has no .{} form of this", modifiers_.front()));
}

void Decoder::refuse(std::string_view reason) const {
    fail(ErrorCode::unsupported, "{}: kernel '{}' uses {}, which the cpu executor does not run{}{}",
         scope_.program.module->describe(instruction_->location), scope_.program.name, instruction_->spelling(),
         reason.empty() ? "" : ": ", reason);
}

void Decoder::malformed(std::string_view what) const {
    fail(ErrorCode::kernel_source, "{}: {} {}", scope_.program.module->describe(instruction_->location),
         instruction_->spelling(), what);
}

void Decoder::warn_unloadable(std::string_view what) const {
    Program& program = scope_.program;
    program.warnings.push_back(
        fmt::format("{}: {} {}", program.module->describe(instruction_->location), instruction_->spelling(), what));
    if (program.unloadable.empty()) program.unloadable = program.warnings.back();
}

bool Decoder::take(std::string_view modifier) { return take_any({modifier}).has_value(); }

std::optional<std::string_view> Decoder::take_any(std::initializer_list<std::string_view> choices) {
    return take_parsed([&](std::string_view modifier) {
        const bool listed = std::ranges::count(choices, modifier) > 0;
        return listed ? std::optional(modifier) : std::nullopt;
    });
}

ptx::Type Decoder::take_type() {
    const std::optional<ptx::Type> type = take_parsed(ptx::type_named);
    if (!type && modifiers_.empty()) malformed("lacks a type");
    if (!type || type->bits > 64) refuse();
    return *type;
}

ptx::Type Decoder::peek_type() const {
    for (const std::string_view modifier : modifiers_) {
        if (const std::optional<ptx::Type> type = ptx::type_named(modifier)) return *type;
    }
    return {};
}

std::optional<Rounding> Decoder::take_rounding() {
    return take_choice<Rounding>(
        {{"rn", Rounding::nearest_even}, {"rz", Rounding::zero}, {"rm", Rounding::down}, {"rp", Rounding::up}});
}

std::size_t Decoder::take_width() { return take_choice<std::size_t>({{"v2", 2}, {"v4", 4}, {"v8", 8}}).value_or(1); }

void Decoder::expect_operands(std::size_t count) const {
    if (operand_count() != count) malformed(fmt::format("takes {} operands, not {}", count, operand_count()));
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
    if (index >= operand_count()) malformed("has too few operands");
    return instruction_->operands[index];
}

std::span<const ptx::Operand> Decoder::elements(const ptx::Operand& operand, std::size_t at_least) const {
    const std::span<const ptx::Operand> items =
        operand.kind == Kind::vector ? std::span(operand.items) : std::span(&operand, 1);
    if (items.size() < at_least) malformed(fmt::format("needs a vector of {}, not {}", at_least, items.size()));
    return items;
}

const ptx::Variable* Decoder::variable(const ptx::Operand& operand) const {
    if (operand.kind == Kind::local) return &function_.variables[operand.index];
    return operand.kind == Kind::global ? &scope_.program.module->variables[operand.index] : nullptr;
}

bool Decoder::is_kernel_parameter(const ptx::Operand& operand) const {
    return operand.kind == Kind::local && function_.entry && operand.index < function_.parameter_count;
}

std::optional<std::uint64_t> Decoder::known(Value value) const {
    const std::optional<std::uint32_t> low = builder().constant_value(value.low);
    const std::optional<std::uint32_t> high = builder().constant_value(value.high);
    return low && high ? std::optional(std::uint64_t{*high} << 32 | *low) : std::nullopt;
}

Value Decoder::address_of(const ptx::Operand& operand) {
    const ptx::Variable& named = *variable(operand);
    const auto displacement = static_cast<std::uint32_t>(operand.bits);
    if (is_kernel_parameter(operand)) {
        const std::uint32_t offset = scope_.offsets[&named];
        if (!named.type.is_reference()) return constant64(arguments_address + offset + operand.bits);
        return {builder().input({Input::Kind::parameter, offset}),
                builder().input({Input::Kind::parameter, offset + 4})};
    }
    if (named.space == ptx::Space::shared && (named.external || named.size == 0)) {
        return narrow(op(Lanewise::add, builder().input({Input::Kind::dynamic_shared_offset}), constant(displacement)));
    }
    if (named.space != ptx::Space::global && named.space != ptx::Space::constant) {
        const Slot offset = constant(scope_.offset_of(named) + displacement);
        const bool framed = frame_ && operand.kind == Kind::local && named.space != ptx::Space::shared;
        return narrow(framed ? op(Lanewise::add, builder().get(*frame_), offset) : offset);
    }
    if (operand.kind == Kind::local) refuse(fmt::format("'{}' must be declared outside the function", named.name));
    if (named.external) refuse(fmt::format("'{}' is defined in another module", named.name));
    const Value address = constant64(scope_.addresses[operand.index] + operand.bits);
    if (!named.type.is_reference()) return address;
    const Outputs handle = load({.space = ptx::Space::global, .elements = 2}, address);
    return {handle[0], handle[1]};
}

Value Decoder::read_register(const ptx::Operand& operand, ptx::Type type) {
    if (!operand.name.empty()) refuse(fmt::format("it has no .{} selector", operand.name));
    const ptx::Type declared = function_.registers[operand.index];
    if (declared.bits > 64) refuse();
    if ((declared == ptx::pred) != (type == ptx::pred)) malformed("mixes a predicate with a number");
    const Slot low = builder().get(registers_[operand.index].low);
    if (operand.negated) return narrow(invert(low));
    const bool wide = declared.bits == 64 && type.bits == 64;
    const Value value = wide ? Value{low, builder().get(registers_[operand.index].high)} : narrow(low);
    if (operand.bits == 0) return value;
    if (!type.is_integer()) refuse("it adds a constant to a register of integers alone");
    const Value addend = constant64(operand.bits);
    return wide ? op64(Lanewise::add64, value, addend) : narrow(op(Lanewise::add, low, addend.low));
}

Value Decoder::read(const ptx::Operand& operand, ptx::Type type) {
    if (operand.minus) malformed("cannot negate an operand");
    if (operand.negated && type != ptx::pred) malformed("has ! before an operand that is not a predicate");
    switch (operand.kind) {
    case Kind::reg: return read_register(operand, type);
    case Kind::integer:
    case Kind::float32:
    case Kind::float64:
        if (type == ptx::pred) return narrow(constant(operand.bits != 0 ? ~0U : 0));
        return constant64(ptx::literal_bits(operand, type) & low_mask(std::max<unsigned>(type.bits, 32)));
    case Kind::local:
    case Kind::global: return address_of(operand);
    case Kind::name: return special_register(operand.name);
    case Kind::sink: return constant64(0);
    default: malformed("has an operand of the wrong kind");
    }
}

void Decoder::write(const ptx::Operand& operand, Value value, ptx::Type type) {
    if (operand.kind == Kind::sink) return;
    if (operand.kind == Kind::name)
        malformed(fmt::format("writes '{}', which is not a declared register", operand.name));
    if (operand.kind != Kind::reg || operand.bits != 0 || operand.minus) malformed("needs a register for its result");
    const ptx::Type declared = function_.registers[operand.index];
    if (declared.bits > 64 || !operand.name.empty()) refuse();
    if ((declared == ptx::pred) != (type == ptx::pred)) malformed("mixes a predicate with a number");
    if (declared.bits < type.bits)
        malformed(fmt::format("writes {} bits to a register of {}", type.bits, declared.bits));
    if (declared.bits > type.bits) value = extend64(value, type);
    builder().set(registers_[operand.index].low, value.low);
    if (declared.bits == 64) builder().set(registers_[operand.index].high, value.high);
}

Value Decoder::constant64(std::uint64_t value) const {
    return {constant(static_cast<std::uint32_t>(value)), constant(static_cast<std::uint32_t>(value >> 32))};
}

Value Decoder::op64(Lanewise kind, Value a, Value b) const {
    if (builder().constant_value(b.low) == 0U)
        return {a.low, op(kind == Lanewise::add64 ? Lanewise::add : Lanewise::sub, a.high, b.high)};
    return apply(kind, {a, b});
}

Value Decoder::apply(Lanewise kind, const std::vector<Value>& operands, Rounding rounding) const {
    std::vector<Slot> in;
    for (const Value& operand : operands) {
        in.push_back(operand.low);
        if (is_wide(kind)) in.push_back(operand.high);
    }
    const Opcode code = rounding == Rounding::nearest_even ? Opcode::lanewise : Opcode::rounded;
    if (code == Opcode::lanewise && !is_wide(kind)) {
        if (in.size() == 1) return narrow(op(kind, in[0]));
        return narrow(in.size() == 2 ? op(kind, in[0], in[1]) : op(kind, in[0], in[1], in[2]));
    }
    const Op made{.code = code, .lanewise = kind, .rounding = rounding};
    if (!is_wide(kind)) return narrow(builder().emit(made, in, 1)[0]);
    const Outputs words = builder().emit(made, in, 2);
    return {words[0], words[1]};
}

Value Decoder::select(Slot condition, Value yes, Value no, ptx::Type type) const {
    const Slot low = op(Lanewise::select, condition, yes.low, no.low);
    return type.bits == 64 ? Value{low, op(Lanewise::select, condition, yes.high, no.high)} : narrow(low);
}

Slot Decoder::extend32(Slot value, ptx::Type type) const {
    if (type.bits >= 32) return value;
    if (!type.is_signed())
        return op(Lanewise::bit_and, value, constant(static_cast<std::uint32_t>(low_mask(type.bits))));
    const Slot spare = constant(32U - type.bits);
    return op(Lanewise::shr_s, op(Lanewise::shl, value, spare), spare);
}

Value Decoder::extend64(Value value, ptx::Type type) const {
    if (type.bits == 64) return value;
    const Slot low = extend32(value.low, type);
    return {low, type.is_signed() ? op(Lanewise::shr_s, low, constant(31)) : constant(0)};
}

Value Decoder::scalar(Op op, std::span<const Value> operands) const {
    std::vector<Slot> inputs;
    for (const Value& operand : operands) inputs.insert(inputs.end(), {operand.low, operand.high});
    op.code = Opcode::scalar;
    const Outputs made = builder().emit(op, inputs, 2);
    return {made[0], made[1]};
}

Outputs Decoder::load(Op access, Value address) const {
    access.code = Opcode::load;
    return builder().load(access, address.low, address.high);
}

void Decoder::store(Op access, Value address, std::span<const Slot> data) const {
    std::vector inputs{address.low, address.high};
    inputs.insert(inputs.end(), data.begin(), data.end());
    access.code = Opcode::store;
    builder().emit(access, inputs, 0);
}

bool lower_from(std::span<const Lowering> table, Decoder& decoder) {
    const auto found = std::ranges::find(table, decoder.instruction().opcode, &Lowering::opcode);
    if (found == table.end()) return false;
    found->lower(decoder);
    return true;
}

}  // namespace texelink::cpu
