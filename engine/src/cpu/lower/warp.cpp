// Shuffles, votes, matches, reductions and warp barriers.

#include "cpu/lower/flow.hpp"
#include "cpu/lower/word.hpp"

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

/// The lane of its warp that a shuffle reads, and whether the one that it names is within the bounds.
struct Source {
    Word lane;
    Word is_valid;
};

Source shuffle_source(Decoder& decoder, Exchange kind) {
    const Word lane(decoder, decoder.builder().input({Input::Kind::lane}));
    const Word step = Word(decoder, decoder.read(2, ptx::b32).low) & 31;
    const Word bounds(decoder, decoder.read(3, ptx::b32).low);
    // The bits of a lane's number that choose its part of the warp.
    const Word segment = (bounds >> 8) & 31;
    const Word limit = segment.pick(lane, bounds & 31);
    Word named = segment.pick(lane, step);
    if (kind == Exchange::shuffle_up) named = lane - step;
    if (kind == Exchange::shuffle_down) named = lane + step;
    if (kind == Exchange::shuffle_butterfly) named = lane ^ step;
    const Word is_valid =
        kind == Exchange::shuffle_up ? named.op(Lanewise::ge_s, limit) : limit.op(Lanewise::ge_s, named);
    return {is_valid.pick(named, lane), is_valid};
}

}  // namespace

bool lower_warp(Decoder& decoder, Flow& flow) {
    Builder& builder = decoder.builder();
    if (decoder.instruction().opcode == "activemask") {
        const ptx::Type type = decoder.take_type();
        decoder.write(builder.emit({.code = Opcode::active_mask}, {}, 1)[0], type);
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
    const Slot members = decoder.read(decoder.operand_count() - 1, ptx::b32).low;
    const Word zero(decoder, decoder.constant(0));
    const Source source = shuffle ? shuffle_source(decoder, *kind) : Source{zero, zero};
    const ptx::Operand& target = decoder.operand(0);
    const bool has_two = target.kind == ptx::Operand::Kind::either;
    if (has_two && shuffle) decoder.write(target.items[1], decoder.narrow(source.is_valid.slot()), ptx::pred);
    const auto give = [&](const Outputs& made) {
        if (barrier) return;
        const ptx::Operand& first = has_two ? target.items[0] : target;
        const bool only_flag = type == ptx::pred && !has_two;
        decoder.write(first, decoder.narrow(made[only_flag ? 1 : 0]), only_flag ? ptx::pred : ptx::b32);
        if (has_two && !shuffle) decoder.write(target.items[1], decoder.narrow(made[1]), ptx::pred);
    };

    const std::array inputs{members, value.low, value.high, source.lane.slot()};
    const Outputs at_once = builder.emit({.code = Opcode::post_to_warp, .exchange = *kind, .type = type}, inputs, 3);
    give(at_once);
    const std::uint32_t meeting = builder.new_block();
    const std::uint32_t next = builder.new_block();
    flow.go_on(BasicBlock::End::branch, {next, meeting}, meeting, at_once[2]);
    flow.split(BasicBlock::End::warp);
    give(builder.emit({.code = Opcode::take_from_warp}, {}, 2));
    flow.go_on(BasicBlock::End::jump, {next}, next);
    return true;
}

}  // namespace texelink::cpu
