// Moves, loads, stores, atomics and address conversion.

#include "base/bits.hpp"
#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;
using Kind = ptx::Operand::Kind;

void emit_fence(Decoder& decoder, bool within_block) {
    decoder.builder().emit({.code = Opcode::fence, .within_block = within_block}, {}, 0);
}

/// Takes the modifiers that change caching and nothing else.
void take_hints(Decoder& decoder) {
    const auto cache_level = [](std::string_view modifier) {
        return modifier.starts_with("L1") || modifier.starts_with("L2") ? std::optional(true) : std::nullopt;
    };
    while (decoder.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc", "weak", "mmio"}) ||
           decoder.take_parsed(cache_level)) {
    }
}

/// Takes the ordering and its scope, and returns whether there is one.
bool take_ordering(Decoder& decoder) {
    const std::optional<std::string_view> order =
        decoder.take_any({"release", "acq_rel", "acquire", "relaxed", "volatile"});
    const bool within_block = decoder.take_any({"cta", "gpu", "sys"}) == "cta";
    if (order == "release" || order == "acq_rel") emit_fence(decoder, within_block);
    return order.has_value();
}

struct DecodedAccess {
    Op op;
    ptx::Type type;
    std::size_t width;
    const ptx::Operand* base;
};

DecodedAccess decode_access(Decoder& decoder, std::size_t address_operand, std::size_t operands = 2) {
    const bool has_policy = decoder.take("L2::cache_hint");
    take_hints(decoder);
    Op op{.space = decoder.take_parsed(ptx::space_named).value_or(ptx::Space::generic)};
    op.strong = take_ordering(decoder);
    const std::size_t width = decoder.take_width();
    const ptx::Type type = decoder.take_type();
    decoder.finish();
    decoder.expect_operands(operands + (has_policy ? 1 : 0));
    const ptx::Operand& address = decoder.operand(address_operand);
    if (address.kind != Kind::address || address.items.size() != 1) decoder.malformed("needs an address in brackets");
    if (width * type.bytes() > 32 || type == ptx::pred) decoder.refuse();
    op.set_elements(type, width);
    op.offset = address.bits;
    op.type = type;

    // A function's parameters live in local memory, and a kernel's in a region of their own.
    const ptx::Operand& base = address.items[0];
    const ptx::Variable* variable = decoder.variable(base);
    if (variable != nullptr && op.space == ptx::Space::generic) op.space = variable->space;
    if (op.space == ptx::Space::param && variable != nullptr && !decoder.is_kernel_parameter(base))
        op.space = ptx::Space::local;
    return {.op = op, .type = type, .width = width, .base = &base};
}

/// Arguments whose place is known become inputs, so that reading them costs nothing.
Outputs argument_elements(Decoder& decoder, const Op& op, std::uint64_t start) {
    Outputs elements{};
    for (std::size_t k = 0; k < op.elements; ++k)
        elements[k] =
            decoder.builder().input({Input::Kind::parameter, static_cast<std::uint32_t>(start + k * op.element_bytes)});
    return elements;
}

Outputs load_parameter(Decoder& decoder, const DecodedAccess& access) {
    const ptx::Variable& variable = *decoder.variable(*access.base);
    const std::uint64_t start = access.base->bits + access.op.offset;
    if (start > variable.size || start + access.op.access_bytes() > variable.size)
        decoder.malformed("reads outside the parameter");
    return argument_elements(decoder, access.op, decoder.scope().offsets[&variable] + start);
}

/// nvcc reads the members of a struct parameter through its address, if the kernel passes it on by reference.
Outputs load_at(Decoder& decoder, const Op& op, Value address) {
    const std::optional<std::uint64_t> known = decoder.known(address);
    const std::uint64_t start = known.value_or(0) + op.offset - arguments_address;
    const std::size_t size = decoder.scope().argument_bytes;
    const bool is_argument = known && (op.space == ptx::Space::param || op.space == ptx::Space::generic) &&
                             start < size && op.access_bytes() <= size - start && start % op.access_bytes() == 0;
    return is_argument ? argument_elements(decoder, op, start) : decoder.load(op, address);
}

void lower_load(Decoder& decoder) {
    const DecodedAccess access = decode_access(decoder, 1);
    const Outputs data = decoder.is_kernel_parameter(*access.base)
                             ? load_parameter(decoder, access)
                             : load_at(decoder, access.op, decoder.read(*access.base, ptx::b64));
    write_elements(decoder, decoder.operand(0), access.width, access.type, data);
}

void lower_store(Decoder& decoder) {
    const DecodedAccess access = decode_access(decoder, 0);
    decoder.store(access.op, decoder.read(*access.base, ptx::b64),
                  read_elements(decoder, decoder.operand(1), access.width, access.type));
}

void lower_atomic(Decoder& decoder) {
    const std::optional<Atomic> kind = decoder.take_choice<Atomic>({
        {"add", Atomic::add},
        {"min", Atomic::min},
        {"max", Atomic::max},
        {"and", Atomic::bit_and},
        {"or", Atomic::bit_or},
        {"xor", Atomic::bit_xor},
        {"inc", Atomic::increment},
        {"dec", Atomic::decrement},
        {"exch", Atomic::exchange},
        {"cas", Atomic::compare_swap},
    });
    if (!kind) decoder.refuse();
    decoder.take("noftz");
    const bool has_result = decoder.instruction().opcode == "atom";
    const std::size_t address = has_result ? 1 : 0;
    const bool swaps = *kind == Atomic::compare_swap;
    DecodedAccess access = decode_access(decoder, address, address + (swaps ? 3 : 2));
    Op& op = access.op;
    op.atomic = *kind;
    if (access.width > 1 || access.type.bits < 16 || (access.type.is_float() && op.atomic != Atomic::add))
        decoder.refuse();
    op.code = Opcode::atomic;
    op.strong = true;
    const Value place = decoder.read(*access.base, ptx::b64);
    const Value value = decoder.read(address + 1, op.type);
    const Value replacement = swaps ? decoder.read(address + 2, op.type) : value;
    const std::array inputs{place.low, place.high, value.low, value.high, replacement.low, replacement.high};
    const Outputs old = decoder.builder().emit(op, inputs, 2);
    if (has_result) decoder.write({old[0], old[1]}, op.type);
}

/// What only changes timing.
void lower_nothing(Decoder& decoder) {
    while (decoder.take_parsed([](std::string_view /*any*/) { return std::optional(true); })) {
    }
    if (decoder.instruction().opcode == "createpolicy") decoder.write(decoder.constant64(0), ptx::b64);
}

ptx::Type piece_type(Decoder& decoder, ptx::Type whole, std::size_t pieces) {
    if ((pieces != 1 && pieces != 2 && pieces != 4) || whole.bits / pieces < 8) decoder.malformed("cannot be split so");
    return {ptx::Type::Kind::bits, static_cast<std::uint8_t>(whole.bits / pieces)};
}

/// The lowest piece comes first.
Value join_pieces(Decoder& decoder, std::span<const ptx::Operand> sources, ptx::Type type) {
    if (sources.size() == 1) return decoder.read(sources[0], type);
    const ptx::Type piece = piece_type(decoder, type, sources.size());
    Value value = decoder.constant64(0);
    for (std::uint32_t k = 0; k < sources.size(); ++k) {
        const std::uint32_t place = k * piece.bits;
        const Slot bits = decoder.extend32(decoder.read(sources[k], piece).low, piece);
        Slot& word = place < 32 ? value.low : value.high;
        word = decoder.op(bit_or, word, decoder.op_imm(shl, bits, place % 32));
    }
    return value;
}

void write_pieces(Decoder& decoder, std::span<const ptx::Operand> targets, Value value, ptx::Type type) {
    if (targets.size() == 1) {
        decoder.write(targets[0], value, type);
        return;
    }
    const ptx::Type piece = piece_type(decoder, type, targets.size());
    for (std::uint32_t k = 0; k < targets.size(); ++k) {
        const std::uint32_t place = k * piece.bits;
        const Slot word = place < 32 ? value.low : value.high;
        decoder.write(targets[k], decoder.narrow(decoder.op_imm(shr_u, word, place % 32)), piece);
    }
}

void lower_move(Decoder& decoder) {
    const std::size_t width = decoder.take_width();
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(2);
    if (width > 1) {
        write_elements(decoder, decoder.operand(0), width, type,
                       read_elements(decoder, decoder.operand(1), width, type));
        return;
    }
    const std::span<const ptx::Operand> sources = decoder.elements(decoder.operand(1), 1);
    const std::span<const ptx::Operand> targets = decoder.elements(decoder.operand(0), 1);
    write_pieces(decoder, targets, join_pieces(decoder, sources, type), type);
}

/// The upper half of a space's generic addresses, if it has a window of its own.
std::optional<std::uint32_t> take_window(Decoder& decoder) {
    const std::optional<ptx::Space> space = decoder.take_parsed(ptx::space_named);
    if (!space) decoder.refuse();
    if (space == ptx::Space::shared) return shared_window;
    return space == ptx::Space::local ? std::optional(local_window) : std::nullopt;
}

void lower_cvta(Decoder& decoder) {
    const bool to_space = decoder.take("to");
    const std::optional<std::uint32_t> window = take_window(decoder);
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(2);
    Value address = decoder.read(1, type);
    if (window) address.high = decoder.constant(to_space ? 0 : *window);
    decoder.write(address, type);
}

void lower_isspacep(Decoder& decoder) {
    const std::optional<ptx::Space> space = decoder.take_parsed(ptx::space_named);
    if (!space) decoder.refuse();
    decoder.expect_operands(2);
    const Slot high = decoder.read(1, ptx::b64).high;
    const Slot shared = decoder.op_imm(eq, high, shared_window);
    const Slot local = decoder.op_imm(eq, high, local_window);
    const Slot constant = decoder.op_imm(eq, decoder.op_imm(shr_u, high, 16), constants_address >> 48);
    switch (*space) {
    case ptx::Space::shared: decoder.write(shared, ptx::pred); break;
    case ptx::Space::local: decoder.write(local, ptx::pred); break;
    case ptx::Space::constant: decoder.write(constant, ptx::pred); break;
    case ptx::Space::param: decoder.write(decoder.op_imm(eq, high, arguments_address >> 32), ptx::pred); break;
    // PTX puts the window of a kernel's parameters inside the global one.
    default: decoder.write(decoder.invert(decoder.op(bit_or, constant, decoder.op(bit_or, shared, local))), ptx::pred);
    }
}

void lower_fence(Decoder& decoder) {
    decoder.take_any({"sc", "acq_rel", "acquire", "release"});
    emit_fence(decoder, decoder.take_any({"cta", "gl", "gpu", "sys"}) == "cta");
}

constexpr auto lowerings = std::to_array<Lowering>({
    {"mov", lower_move},
    {"ld", lower_load},
    {"ldu", lower_load},
    {"st", lower_store},
    {"atom", lower_atomic},
    {"red", lower_atomic},
    {"createpolicy", lower_nothing},
    {"nanosleep", lower_nothing},
    {"pmevent", lower_nothing},
    {"prefetch", lower_nothing},
    {"prefetchu", lower_nothing},
    {"cvta", lower_cvta},
    {"isspacep", lower_isspacep},
    {"membar", lower_fence},
    {"fence", lower_fence},
});

}  // namespace

std::vector<Slot> read_elements(Decoder& decoder, const ptx::Operand& operand, std::size_t width, ptx::Type type) {
    std::vector<Slot> slots;
    for (const ptx::Operand& element : decoder.elements(operand, width).first(width)) {
        const Value value = decoder.read(element, type);
        slots.push_back(value.low);
        if (type.bits == 64) slots.push_back(value.high);
    }
    return slots;
}

void write_elements(Decoder& decoder, const ptx::Operand& operand, std::size_t width, ptx::Type type,
                    std::span<const Slot> slots) {
    const std::span<const ptx::Operand> targets = decoder.elements(operand, width);
    for (std::size_t k = 0; k < width; ++k) {
        decoder.write(targets[k], type.bits == 64 ? Value{slots[2 * k], slots[2 * k + 1]} : decoder.narrow(slots[k]),
                      type);
    }
}

bool lower_memory(Decoder& decoder) { return lower_from(lowerings, decoder); }

}  // namespace texelink::cpu
