// Shuffles, votes, matches, reductions and warp barriers.

#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

Exchange take_mode(Decoder& decoder, std::initializer_list<Choice<Exchange>> modes) {
    const std::optional<Exchange> mode = decoder.take_choice(modes);
    if (!mode) decoder.malformed("lacks its mode");
    return *mode;
}

std::optional<Exchange> take_exchange(Decoder& decoder) {
    using enum Exchange;
    const std::string& opcode = decoder.instruction().opcode;
    if (opcode == "shfl")
        return take_mode(
            decoder, {{"up", shuffle_up}, {"down", shuffle_down}, {"bfly", shuffle_butterfly}, {"idx", shuffle_index}});
    if (opcode == "vote")
        return take_mode(decoder, {{"all", vote_all}, {"any", vote_any}, {"uni", vote_uniform}, {"ballot", ballot}});
    if (opcode == "match") return take_mode(decoder, {{"any", match_any}, {"all", match_all}});
    if (opcode == "redux")
        return take_mode(
            decoder, {{"add", add}, {"min", min}, {"max", max}, {"and", bit_and}, {"or", bit_or}, {"xor", bit_xor}});
    return opcode == "bar" && decoder.take("warp") ? std::optional(Exchange::sync) : std::nullopt;
}

}  // namespace

bool lower_warp(Decoder& decoder, const std::function<void()>& meet) {
    if (decoder.instruction().opcode == "activemask") {
        const ptx::Type type = decoder.take_type();
        decoder.write(decoder.builder().emit({.code = Opcode::active_mask}, {}, 1)[0], type);
        return true;
    }
    const std::optional<Exchange> kind = take_exchange(decoder);
    if (!kind) return false;
    if (!decoder.take("sync")) decoder.refuse("it needs .sync, as every GPU since Volta does");
    const bool barrier = kind == Exchange::sync;
    const bool shuffle = decoder.instruction().opcode == "shfl";
    const bool vote = decoder.instruction().opcode == "vote";
    const ptx::Type type = barrier ? ptx::b32 : decoder.take_type();
    if (type.is_float()) decoder.refuse();
    decoder.expect_operands((barrier ? 1 : 3) + (shuffle ? 2 : 0));

    const Value value = barrier ? decoder.constant64(0) : decoder.read(1, vote ? ptx::pred : type);
    const auto word = [&](std::size_t index) {
        return shuffle ? decoder.read(index, ptx::b32).low : decoder.constant(0);
    };
    const std::array inputs{decoder.read(decoder.operand_count() - 1, ptx::b32).low, value.low, value.high, word(2),
                            word(3)};
    decoder.builder().emit({.code = Opcode::post_to_warp, .exchange = *kind, .type = type}, inputs, 0);
    meet();
    if (barrier) return true;

    const Outputs taken = decoder.builder().emit({.code = Opcode::take_from_warp}, {}, 2);
    const Value result = decoder.narrow(taken[0]);
    const Value flag = decoder.narrow(taken[1]);
    const ptx::Operand& target = decoder.operand(0);
    if (target.kind == ptx::Operand::Kind::either) {
        decoder.write(target.items[0], result, ptx::b32);
        decoder.write(target.items[1], flag, ptx::pred);
    } else if (type == ptx::pred) {
        decoder.write(flag, ptx::pred);
    } else {
        decoder.write(result, ptx::b32);
    }
    return true;
}

}  // namespace texelink::cpu
