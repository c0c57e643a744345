// Moves, loads, stores, atomics and address conversion.

#include <atomic>

#include "base/bits.hpp"
#include "cpu/lower/decoder.hpp"
#include "cpu/run/atomics.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;
using Kind = ptx::Operand::Kind;

void emit_fence(Decoder& d, bool within_block) {
    const Handler fence = [](const Op&, Block&) { std::atomic_thread_fence(std::memory_order_seq_cst); };
    d.builder().emit({.run = fence, .pure = false, .memory = MemoryUse::fence, .within_block = within_block}, {}, 0);
}

/// Takes the modifiers that change caching and nothing else.
void take_hints(Decoder& d) {
    const auto cache_level = [](std::string_view modifier) {
        return modifier.starts_with("L1") || modifier.starts_with("L2") ? std::optional(true) : std::nullopt;
    };
    while (d.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc", "weak", "mmio"}) || d.take_parsed(cache_level)) {
    }
}

/// Takes the ordering and its scope, and returns whether there is one.
bool take_ordering(Decoder& d) {
    const std::optional<std::size_t> order = d.take_any({"release", "acq_rel", "acquire", "relaxed", "volatile"});
    const bool within_block = d.take_any({"cta", "gpu", "sys"}) == 0U;
    if (order && *order < 2) emit_fence(d, within_block);
    return order.has_value();
}

struct Access {
    Op op;
    ptx::Type type;
    std::size_t width;
    const ptx::Operand* base;
};

Access decode_access(Decoder& d, std::size_t address_operand, std::size_t operands = 2) {
    const bool has_policy = d.take("L2::cache_hint");
    take_hints(d);
    Op op{.space = d.take_parsed(ptx::space_named).value_or(ptx::Space::generic)};
    op.strong = take_ordering(d);
    const std::size_t width = d.take_width();
    const ptx::Type type = d.take_type();
    d.finish();
    d.expect_operands(operands + (has_policy ? 1 : 0));
    const ptx::Operand& address = d.operand(address_operand);
    if (address.kind != Kind::address || address.items.size() != 1) d.malformed("needs an address in brackets");
    if (width * type.bytes() > 32 || type == ptx::pred) d.refuse();
    op.element_bytes = static_cast<std::uint8_t>(std::min(type.bytes(), 4U));
    op.elements = static_cast<std::uint8_t>(type.bits == 64 ? 2 * width : width);
    op.offset = address.bits;
    op.type = type;

    // A function's parameters live in local memory, and a kernel's in a region of their own.
    const ptx::Operand& base = address.items[0];
    const ptx::Variable* variable = d.variable(base);
    if (variable != nullptr && op.space == ptx::Space::generic) op.space = variable->space;
    if (op.space == ptx::Space::param && variable != nullptr && !d.is_kernel_parameter(base))
        op.space = ptx::Space::local;
    return {op, type, width, &base};
}

/// Kernel parameters that are named directly become inputs, so that reading them costs nothing.
std::array<Slot, 8> parameter_elements(Decoder& d, const Access& access) {
    const ptx::Variable& variable = *d.variable(*access.base);
    const std::uint64_t start = access.base->bits + access.op.offset;
    if (start > variable.size || start + access.op.access_bytes() > variable.size)
        d.malformed("reads outside the parameter");
    std::array<Slot, 8> elements{};
    for (std::size_t k = 0; k < access.op.elements; ++k) {
        const auto offset =
            static_cast<std::uint32_t>(d.scope().offsets[&variable] + start + k * access.op.element_bytes);
        elements[k] = d.builder().input({Input::Kind::parameter, offset});
    }
    return elements;
}

void lower_load(Decoder& d) {
    const Access access = decode_access(d, 1);
    const std::array<Slot, 8> data = d.is_kernel_parameter(*access.base)
                                         ? parameter_elements(d, access)
                                         : d.load(access.op, d.read(*access.base, ptx::b64));
    write_elements(d, d.operand(0), access.width, access.type, data);
}

void lower_store(Decoder& d) {
    const Access access = decode_access(d, 0);
    d.store(access.op, d.read(*access.base, ptx::b64), read_elements(d, d.operand(1), access.width, access.type));
}

void lower_atomic(Decoder& d) {
    const std::optional<std::size_t> kind =
        d.take_any({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
    if (!kind) d.refuse();
    d.take("noftz");
    const std::size_t address = d.instruction().opcode == "atom" ? 1 : 0;
    const bool swaps = static_cast<Atomic>(*kind) == Atomic::compare_swap;
    Access access = decode_access(d, address, address + (swaps ? 3 : 2));
    Op& op = access.op;
    op.atomic = static_cast<Atomic>(*kind);
    if (access.width > 1 || access.type.bits < 16 || (access.type.is_float() && op.atomic != Atomic::add)) d.refuse();
    op.run = run_atomic;
    op.pure = false;
    op.memory = MemoryUse::update;
    op.strong = true;
    const Value place = d.read(*access.base, ptx::b64);
    const Value value = d.read(address + 1, op.type);
    const Value replacement = swaps ? d.read(address + 2, op.type) : value;
    const std::array<Slot, 8> old =
        d.builder()
            .emit(op, std::array{place.low, place.high, value.low, value.high, replacement.low, replacement.high}, 2)
            .out;
    if (address == 1) d.write({old[0], old[1]}, op.type);
}

/// What only changes timing.
void lower_nothing(Decoder& d) {
    while (d.take_parsed([](std::string_view /*any*/) { return std::optional(true); })) {
    }
    if (d.instruction().opcode == "createpolicy") d.write(d.constant64(0), ptx::b64);
}

ptx::Type piece_type(Decoder& d, ptx::Type whole, std::size_t pieces) {
    if ((pieces != 1 && pieces != 2 && pieces != 4) || whole.bits / pieces < 8) d.malformed("cannot be split so");
    return {ptx::Type::Kind::bits, static_cast<std::uint8_t>(whole.bits / pieces)};
}

void lower_move(Decoder& d) {
    const std::size_t width = d.take_width();
    const ptx::Type type = d.take_type();
    d.expect_operands(2);
    if (width > 1) {
        write_elements(d, d.operand(0), width, type, read_elements(d, d.operand(1), width, type));
        return;
    }
    const std::span<const ptx::Operand> sources = d.elements(d.operand(1), 1);
    const std::span<const ptx::Operand> targets = d.elements(d.operand(0), 1);
    Value value = sources.size() == 1 ? d.read(sources[0], type) : d.constant64(0);
    for (std::uint32_t k = 0; sources.size() > 1 && k < sources.size(); ++k) {
        const ptx::Type piece = piece_type(d, type, sources.size());
        Slot& word = k * piece.bits < 32 ? value.low : value.high;
        word = d.op(bit_or, word,
                    d.op(shl, d.extend32(d.read(sources[k], piece).low, piece), d.constant(k * piece.bits % 32)));
    }
    if (targets.size() == 1) d.write(targets[0], value, type);
    for (std::uint32_t k = 0; targets.size() > 1 && k < targets.size(); ++k) {
        const ptx::Type piece = piece_type(d, type, targets.size());
        const Slot word = k * piece.bits < 32 ? value.low : value.high;
        d.write(targets[k], d.narrow(d.op(shr_u, word, d.constant(k * piece.bits % 32))), piece);
    }
}

/// The upper half of a space's generic addresses, if it has a window of its own.
std::optional<std::uint32_t> take_window(Decoder& d) {
    const std::optional<ptx::Space> space = d.take_parsed(ptx::space_named);
    if (!space) d.refuse();
    if (space == ptx::Space::shared) return shared_window;
    return space == ptx::Space::local ? std::optional(local_window) : std::nullopt;
}

void lower_cvta(Decoder& d) {
    const bool to_space = d.take("to");
    const std::optional<std::uint32_t> window = take_window(d);
    const ptx::Type type = d.take_type();
    d.expect_operands(2);
    Value address = d.read(1, type);
    if (window) address.high = d.constant(to_space ? 0 : *window);
    d.write(address, type);
}

void lower_isspacep(Decoder& d) {
    const std::optional<ptx::Space> space = d.take_parsed(ptx::space_named);
    if (!space) d.refuse();
    d.expect_operands(2);
    const Slot high = d.read(1, ptx::b64).high;
    const Slot shared = d.op(eq, high, d.constant(shared_window));
    const Slot local = d.op(eq, high, d.constant(local_window));
    const Slot constant = d.op(eq, d.op(shr_u, high, d.constant(16)), d.constant(constants_address >> 48));
    switch (*space) {
    case ptx::Space::shared: d.write(shared, ptx::pred); break;
    case ptx::Space::local: d.write(local, ptx::pred); break;
    case ptx::Space::constant: d.write(constant, ptx::pred); break;
    case ptx::Space::param: d.write(d.op(eq, high, d.constant(arguments_address >> 32)), ptx::pred); break;
    // PTX puts the window of a kernel's parameters inside the global one.
    default: d.write(d.invert(d.op(bit_or, constant, d.op(bit_or, shared, local))), ptx::pred);
    }
}

void lower_fence(Decoder& d) {
    d.take_any({"sc", "acq_rel", "acquire", "release"});
    emit_fence(d, d.take_any({"cta", "gl", "gpu", "sys"}) == 0U);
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
