// Shuffles, votes, matches, reductions and warp barriers.

#include "cpu/run/warp.hpp"

#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

/// Takes the modifier that chooses among the kinds from `first` on.
Exchange take_kind(Decoder& d, Exchange first, std::initializer_list<std::string_view> names) {
    const std::optional<std::size_t> index = d.take_any(names);
    if (!index) d.malformed("lacks its mode");
    return static_cast<Exchange>(static_cast<std::size_t>(first) + *index);
}

std::optional<Exchange> take_exchange(Decoder& d) {
    const std::string& opcode = d.instruction().opcode;
    if (opcode == "shfl") return take_kind(d, Exchange::shuffle_up, {"up", "down", "bfly", "idx"});
    if (opcode == "vote") return take_kind(d, Exchange::vote_all, {"all", "any", "uni", "ballot"});
    if (opcode == "match") return take_kind(d, Exchange::match_any, {"any", "all"});
    if (opcode == "redux") return take_kind(d, Exchange::add, {"add", "min", "max", "and", "or", "xor"});
    return opcode == "bar" && d.take("warp") ? std::optional(Exchange::sync) : std::nullopt;
}

}  // namespace

bool lower_warp(Decoder& d, const std::function<void()>& meet) {
    if (d.instruction().opcode == "activemask") {
        d.write(d.builder().emit({.run = active_mask}, {}, 1).out[0], d.take_type());
        return true;
    }
    const std::optional<Exchange> kind = take_exchange(d);
    if (!kind) return false;
    if (!d.take("sync")) d.refuse("it needs .sync, as every GPU since Volta does");
    const bool barrier = kind == Exchange::sync;
    const bool shuffle = d.instruction().opcode == "shfl";
    const bool vote = d.instruction().opcode == "vote";
    const ptx::Type type = barrier ? ptx::b32 : d.take_type();
    if (type.is_float()) d.refuse();
    d.expect_operands((barrier ? 1 : 3) + (shuffle ? 2 : 0));

    const Value value = barrier ? d.constant64(0) : d.read(1, vote ? ptx::pred : type);
    const auto word = [&](std::size_t index) { return shuffle ? d.read(index, ptx::b32).low : d.constant(0); };
    const std::array inputs{d.read(d.operand_count() - 1, ptx::b32).low, value.low, value.high, word(2), word(3)};
    d.builder().emit({.run = post_to_warp, .pure = false, .choice = static_cast<std::uint8_t>(*kind), .type = type},
                     inputs, 0);
    meet();
    if (barrier) return true;

    const std::array<Slot, 8> taken = d.builder().emit({.run = take_from_warp}, {}, 2).out;
    const ptx::Operand& target = d.operand(0);
    if (target.kind == ptx::Operand::Kind::either) {
        d.write(target.items[0], d.narrow(taken[0]), ptx::b32);
        d.write(target.items[1], d.narrow(taken[1]), ptx::pred);
    } else {
        d.write(taken[type == ptx::pred ? 1 : 0], type == ptx::pred ? ptx::pred : ptx::b32);
    }
    return true;
}

}  // namespace texelink::cpu
