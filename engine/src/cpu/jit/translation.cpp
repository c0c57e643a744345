#include "cpu/jit/translation.hpp"

#include <algorithm>
#include <map>

namespace texelink::cpu::jit {
namespace {

Value interleave(Value a, Value b, bool high) {
    return make(high ? Step::interleave_high : Step::interleave_low, {a, b});
}

// The numbers of Step::shuffle, which takes two words of each operand in each four lanes.
constexpr std::uint32_t even_words = 0x88;
constexpr std::uint32_t odd_words = 0xdd;
constexpr std::uint32_t first_words = 0x44;
constexpr std::uint32_t last_words = 0xee;

/// Between four words of each lane, and the parts in which such runs move. It is its own inverse.
Words transposed(const Words& in) {
    Words out;
    for (std::size_t k = 0; k < out.size(); ++k) {
        out[k] = make(Step::shuffle, {interleave(in[0], in[1], k >= 2), interleave(in[2], in[3], k >= 2)},
                      k % 2 == 0 ? first_words : last_words);
    }
    return out;
}

Value input(const Program& program, const Stretch& stretch, const Variant& variant, Slot slot, Graph& graph) {
    if (slot == true_slot) return graph.constant(all_bits);
    if (slot < program.inputs.size() && program.inputs[slot].kind == Input::Kind::constant)
        return graph.constant(program.inputs[slot].value);
    const auto index = static_cast<std::size_t>(std::ranges::find(stretch.inputs, slot) - stretch.inputs.begin());
    const bool varies = index < stretch.inputs.size() && (variant.varying >> index & 1) != 0;
    return graph.add({.step = Step::input, .number = slot, .uniform = !varies});
}

/// The sums of 64 bits that a stretch has made.
class Sums {
public:
    [[nodiscard]] Address terms_of(Value low, Value high) const {
        for (const auto& [sum, terms] : known_) {
            if (sum[0].is(low) && sum[1].is(high)) return terms;
        }
        return low.uniform() && high.uniform() ? Address{.uniform = {low, high}} : Address{.varying = {low, high}};
    }

    void note(const Op& op, std::span<const Value> in, const Results& results) {
        if (!op.is(Lanewise::add64) && !op.is(Lanewise::sub64)) return;
        const auto combine = op.is(Lanewise::add64) ? add64 : sub64;
        const Address a = terms_of(in[0], in[1]);
        const Address b = terms_of(in[2], in[3]);
        known_.push_back({{results[0], results[1]}, {combine(a.varying, b.varying), combine(a.uniform, b.uniform)}});
    }

private:
    std::vector<std::pair<Wide, Address>> known_;
};

}  // namespace

Value SiteView::field(std::size_t member) const {
    return graph_.add({.step = Step::field, .number = place_of(member), .uniform = true});
}

Value SiteView::at_level(std::size_t member, Value level) const {
    if (level.constant() == 0U) return field(member);
    return graph_.add({.step = Step::lookup, .number = place_of(member)}, {level});
}

Value SiteView::window(Value offsets, Value last, std::uint32_t bytes, std::size_t pointer) const {
    return graph_.add({.step = Step::window, .bytes = static_cast<std::uint8_t>(bytes), .number = place_of(pointer)},
                      {offsets, last});
}

void SiteView::write(Value offsets, Value lanes, const Words& words, std::uint32_t bytes) const {
    const Node node{
        .step = Step::write, .bytes = static_cast<std::uint8_t>(bytes), .number = place_of(offsetof(Site, data))};
    if (bytes <= 4) {
        graph_.add(node, {offsets, lanes, words[0]});
    } else if (bytes == 8) {
        graph_.add(node, {offsets, lanes, interleave(words[0], words[1], false), interleave(words[0], words[1], true)});
    } else {
        const Words parts = transposed(words);
        graph_.add(node, {offsets, lanes, parts[0], parts[1], parts[2], parts[3]});
    }
}

Words read(Value window, Value distance) {
    const std::uint8_t bytes = window.node().bytes;
    const auto part = [&](std::uint32_t number) {
        return window.graph()->add({.step = Step::read, .bytes = bytes, .number = number}, {window, distance});
    };
    if (bytes <= 4) return {part(0)};
    if (bytes == 16) return transposed({part(0), part(1), part(2), part(3)});
    return {make(Step::shuffle, {part(0), part(1)}, even_words), make(Step::shuffle, {part(0), part(1)}, odd_words)};
}

bool translates(const Op& op) {
    switch (op.code) {
    case Opcode::lanewise: return translates(op.lanewise);
    case Opcode::load:
    case Opcode::store: return !op.strong;
    case Opcode::surface_load:
    case Opcode::surface_store: return true;
    case Opcode::fetch: return op.fetch != Fetch::gradient && !op.has_sampler;
    default: return false;
    }
}

void translate(const Program& program, const Stretch& stretch, const Variant& variant, Graph& graph) {
    std::map<Slot, std::size_t> last_writer;
    for (std::size_t i = 0; i < stretch.ops.size(); ++i)
        std::for_each_n(stretch.ops[i].out.begin(), stretch.ops[i].outputs, [&](Slot slot) { last_writer[slot] = i; });

    std::map<Slot, Value> values;
    Sums sums;
    const auto value_of = [&](Slot slot) {
        return values.contains(slot) ? values.at(slot) : input(program, stretch, variant, slot, graph);
    };
    std::span<const Stretch::Mark> marks = stretch.marks;
    const auto pass_marks = [&](std::size_t op) {
        for (; !marks.empty() && marks[0].op == op; marks = marks.subspan(1)) {
            if (marks[0].forbidden) {
                graph.require_none(value_of(marks[0].lanes));
            } else {
                graph.run_only(value_of(marks[0].lanes));
            }
        }
    };
    pass_marks(0);
    for (std::size_t i = 0; i < stretch.ops.size(); pass_marks(++i)) {
        const Op& op = stretch.ops[i];
        std::vector<Value> in;
        for (const Slot slot : std::span(op.in).first(op.inputs)) in.push_back(value_of(slot));

        Results results;
        if (op.code == Opcode::lanewise) {
            results = translate_lanewise(op.lanewise, in);
            sums.note(op, in, results);
        } else {
            const std::uint32_t index = stretch.target_of[i];
            const SiteView site(graph, index, variant.forms[index]);
            if (const auto shown = stretch.shown.find(index); shown != stretch.shown.end())
                graph.add({.step = Step::output, .number = shown->second.first_byte.in[0]},
                          {in[MemoryOperand::address]});
            if (op.access == Access::none)
                results = translate_memory(op, in, sums.terms_of(in[0], in[1]), stretch.targets[index], site);
            if (op.access == Access::fetch) results = translate_fetch(op, in, site, variant.hopeful);
            if (op.access == Access::load || op.access == Access::store) results = translate_surface(op, in, site);
        }

        for (std::size_t k = 0; k < op.outputs; ++k) {
            const std::optional<std::uint32_t> bits = results[k].constant();
            values[op.out[k]] = bits ? graph.constant(*bits) : results[k];
            const auto output = std::ranges::find(stretch.outputs, op.out[k]);
            if (output == stretch.outputs.end() || last_writer[op.out[k]] != i) continue;
            const auto spare = static_cast<std::uint32_t>(output - stretch.outputs.begin());
            graph.add({.step = Step::output, .number = program.slots + spare}, {results[k]});
        }
    }
    graph.test_requirements();
}

}  // namespace texelink::cpu::jit
