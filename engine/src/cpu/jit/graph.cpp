#include "cpu/jit/graph.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/bits.hpp"
#include "cpu/op.hpp"

namespace texelink::cpu::jit {
namespace {

std::optional<std::uint32_t> fold(Step step, std::uint32_t a, std::uint32_t b) {
    switch (step) {
    case Step::add: return a + b;
    case Step::sub: return a - b;
    case Step::mul: return a * b;
    case Step::bit_and: return a & b;
    case Step::bit_or: return a | b;
    case Step::bit_xor: return a ^ b;
    case Step::shl: return b < 32 ? a << b : 0;
    case Step::shr_u: return b < 32 ? a >> b : 0;
    case Step::min_u: return std::min(a, b);
    case Step::max_u: return std::max(a, b);
    default: return std::nullopt;
    }
}

/// Every bit that a number up to `most` may have.
std::uint32_t possible_bits(std::uint32_t most) {
    return static_cast<std::uint32_t>(low_mask(static_cast<unsigned>(std::bit_width(most))));
}

/// What the value is the complement of, if it was made so.
std::optional<Value> complemented(Value value) {
    if (value.node().step != Step::bit_xor || value.operand(1).constant() != all_bits) return std::nullopt;
    return value.operand(0);
}

// NOLINTBEGIN(misc-no-recursion): each rule leads to a simpler step.

std::optional<Value> simplify_with(Step step, Value a, std::uint32_t b) {
    const bool shifts = step == Step::shl || step == Step::shr_u || step == Step::shr_s;
    const bool ignores_zero =
        step == Step::add || step == Step::sub || step == Step::bit_or || step == Step::bit_xor || step == Step::max_u;
    if (b == 0 && (shifts || ignores_zero)) return a;
    if (b == 0 && (step == Step::mul || step == Step::mul_halves || step == Step::bit_and || step == Step::min_u))
        return 0;
    if (step == Step::mul && std::has_single_bit(b)) return a << std::countr_zero(b);
    if (step == Step::bit_and && (possible_bits(a.most()) & ~b) == 0) return a;
    if (step == Step::bit_xor && b == all_bits) return complemented(a);
    if (step == Step::equal && b == 0 && a.node().mask) return ~a;
    if (step == Step::min_u && a.most() <= b) return a;
    if (step == Step::shl) return make(Step::shl_by, {a}, std::min(b, 32U));
    if (step == Step::shr_u) return make(Step::shr_u_by, {a}, std::min(b, 32U));
    if (step == Step::shr_s) return make(a.most() < sign_bit ? Step::shr_u_by : Step::shr_s_by, {a}, std::min(b, 31U));
    return std::nullopt;
}

std::optional<Value> simplify(Step step, Value a, Value b) {
    const std::optional<std::uint32_t> left = a.constant();
    const std::optional<std::uint32_t> right = b.constant();
    if (const std::optional<std::uint32_t> folded = left && right ? fold(step, *left, *right) : std::nullopt)
        return *folded;
    const bool commutes = step == Step::add || step == Step::mul || step == Step::bit_and || step == Step::bit_or ||
                          step == Step::bit_xor || step == Step::min_u || step == Step::max_u ||
                          step == Step::mul_halves;
    if (left && !right && commutes) return make(step, {b, a});
    if (right) return simplify_with(step, a, *right);
    if (step == Step::bit_xor && a.is(b)) return 0;
    if (step == Step::bit_and && complemented(a)) return make(Step::and_not, {*complemented(a), b});
    if (step == Step::bit_and && complemented(b)) return make(Step::and_not, {*complemented(b), a});
    return std::nullopt;
}

// NOLINTEND(misc-no-recursion)

/// Rounding never reverses an order, so the largest operands give the largest result.
std::uint32_t float_bound(Step step, std::array<std::uint32_t, 3> most) {
    if (std::ranges::max(most) >= infinity_bits) return all_bits;
    const auto [a, b, c] = std::bit_cast<std::array<float, 3>>(most);
    switch (step) {
    case Step::f_add: return std::bit_cast<std::uint32_t>(a + b);
    case Step::f_mul: return std::bit_cast<std::uint32_t>(a * b);
    case Step::f_fma: return std::bit_cast<std::uint32_t>(std::fma(a, b, c));
    case Step::f_round: return std::bit_cast<std::uint32_t>(std::ceil(a));
    default: return a < 0x1p31F ? static_cast<std::uint32_t>(std::ceil(a)) : all_bits;
    }
}

std::uint32_t bound(const Node& node, std::span<const Value> operands) {
    std::array<std::uint32_t, 3> most{};
    for (std::size_t i = 0; i < operands.size(); ++i) most[i] = operands[i].most();
    const auto [a, b, c] = most;
    const auto fitted = [](std::uint64_t exact) {
        return static_cast<std::uint32_t>(std::min<std::uint64_t>(exact, all_bits));
    };
    switch (node.step) {
    case Step::add: return fitted(std::uint64_t{a} + b);
    case Step::mul: return fitted(std::uint64_t{a} * b);
    case Step::shl_by: return fitted(std::uint64_t{a} << node.number);
    case Step::shr_u_by: return fitted(std::uint64_t{a} >> node.number);
    case Step::shr_u: return a;
    case Step::bit_and:
    case Step::min_u: return std::min(a, b);
    case Step::and_not: return b;
    case Step::bit_or:
    case Step::bit_xor: return possible_bits(a | b);
    case Step::max_u: return std::max(a, b);
    case Step::choose: return std::max(b, c);
    case Step::max_s: return operands[1].constant() && b < sign_bit ? std::max(std::min(a, ~sign_bit), b) : all_bits;
    case Step::min_s: return std::max(a, b) < sign_bit ? std::min(a, b) : all_bits;
    case Step::f_max: return operands[1].constant() && b <= infinity_bits ? infinity_bits : all_bits;
    case Step::f_min: return std::max(a, b) <= infinity_bits ? std::min(a, b) : all_bits;
    case Step::to_float: return a < sign_bit ? std::bit_cast<std::uint32_t>(static_cast<float>(a)) : all_bits;
    case Step::to_half: return 0xffff;
    case Step::f_add:
    case Step::f_mul:
    case Step::f_fma:
    case Step::f_round:
    case Step::truncate:
    case Step::nearest: return float_bound(node.step, most);
    default: return all_bits;
    }
}

bool gives_mask(const Node& node, std::span<const Value> operands) {
    const auto is_mask = [](Value value) { return value.node().mask; };
    switch (node.step) {
    case Step::equal:
    case Step::greater:
    case Step::d_compare:
    case Step::f_compare: return true;
    case Step::shr_s_by: return node.number == 31;
    case Step::shl_pairs_by:
    case Step::shr_pairs_by: return node.number == 32 && is_mask(operands[0]);
    case Step::bit_and:
    case Step::bit_or:
    case Step::bit_xor:
    case Step::and_not:
    case Step::odd_lanes:
    case Step::choose: return std::ranges::all_of(operands, is_mask);
    default: return false;
    }
}

Graph* graph_of(std::initializer_list<Value> operands) {
    const auto* found = std::ranges::find_if(operands, [](Value value) { return value.graph() != nullptr; });
    return found == operands.end() ? nullptr : found->graph();
}

Node constant_node(std::uint32_t bits) {
    return {
        .step = Step::constant, .number = bits, .uniform = true, .mask = bits == 0 || bits == all_bits, .most = bits};
}

}  // namespace

Node Value::node() const { return graph_ == nullptr ? constant_node(id_) : graph_->nodes()[id_]; }

std::optional<std::uint32_t> Value::constant() const {
    const Node own = node();
    return own.step == Step::constant ? std::optional(own.number) : std::nullopt;
}

Value Graph::add(Node node, std::initializer_list<Value> operands) {
    const auto intern = [this](const Node& wanted) {
        const auto [place, fresh] = known_.emplace(wanted, static_cast<NodeId>(nodes_.size()));
        if (fresh || wanted.step == Step::write) nodes_.push_back(wanted);
        return place->second;
    };
    if (node.step == Step::constant) node = constant_node(node.number);
    if (operands.size() > 0) node.uniform = node.step != Step::write && std::ranges::all_of(operands, &Value::uniform);
    for (const Value& operand : operands) {
        node.operands[node.count] = operand.graph_ == nullptr ? intern(operand.node()) : operand.id_;
        ++node.count;
    }
    return {*this, intern(node)};
}

Value Graph::active() { return add({.step = Step::active, .mask = true}) & only_; }

void Graph::run_only(Value lanes) {
    if (lanes.is(only_)) return;
    test_requirements();
    only_ = lanes;
    required_.clear();
}

void Graph::require_none(Value wrong) {
    if (wrong.constant() == 0U) return;
    if (wrong.uniform() && only_.uniform()) {
        add({.step = Step::require}, {wrong, only_});
    } else if (wrong.graph_ == nullptr || required_.insert(wrong.id_).second) {
        wrong_ = wrong_ | wrong;
    }
}

void Graph::require_none_at_all(Value wrong) {
    if (wrong.constant() != 0U) add({.step = Step::require}, {wrong, wrong});
}

void Graph::test_requirements() {
    if (wrong_.constant() != 0U) add({.step = Step::require}, {wrong_, active()});
    wrong_ = 0;
}

// NOLINTNEXTLINE(misc-no-recursion): see simplify().
Value make(Step step, std::initializer_list<Value> operands, std::uint32_t number) {
    Graph* graph = graph_of(operands);
    const std::span<const Value> list(operands);
    if (const std::optional<Value> simpler = list.size() == 2 ? simplify(step, list[0], list[1]) : std::nullopt) {
        const std::optional<std::uint32_t> bits = simpler->constant();
        return graph != nullptr && bits ? graph->constant(*bits) : *simpler;
    }
    Node node{.step = step, .number = number};
    node.mask = gives_mask(node, list);
    node.most = bound(node, list);
    return node.most == 0 ? graph->constant(0) : graph->add(node, operands);
}

Value bounded(Value value, std::uint32_t most) {
    Node node = value.node();
    if (node.most <= most) return value;
    node.most = most;
    return value.graph()->add(node);
}

// NOLINTNEXTLINE(misc-no-recursion): a complement's operand is not one itself.
Value select(Value condition, Value yes, Value no) {
    if (const std::optional<Value> opposite = complemented(condition)) return select(*opposite, no, yes);
    const bool simple = condition.constant() || yes.constant() == 0U || no.constant() == 0U;
    if (condition.node().mask && !simple) return make(Step::choose, {condition, yes, no});
    const Value result = (condition & yes) | (~condition & no);
    return bounded(result, possible_bits(yes.most() | no.most()));
}

Value canonical(Value a) { return a.most() <= infinity_bits ? a : make(Step::canonical, {a, nan_bits}); }

Value numeric(Value a) { return a.node().step == Step::canonical ? a.operand(0) : a; }

Value nan_to_zero(Value a) {
    return a.most() <= infinity_bits ? a : numeric(a) & f_holds(numeric(a), Relation::ordered, numeric(a));
}

Value flush(Value a) {
    const Value bits = numeric(a);
    const Value flushed = bits & ~(equal(bits & infinity_bits, 0) >> 1);
    return bits.is(a) ? flushed : canonical(flushed);
}

Pairs to_pairs(Value low, Value high) {
    const auto is = [](Value value, Step step) { return value.node().step == step; };
    // Words that to_words() has just made need not be put together again.
    if (is(low, Step::odd_lanes) && is(high, Step::odd_lanes) && is(low.operand(1), Step::shl_pairs_by) &&
        is(high.operand(0), Step::shr_pairs_by) && low.operand(0).is(high.operand(0).operand(0)) &&
        high.operand(1).is(low.operand(1).operand(0)))
        return {low.operand(0), high.operand(1)};
    if (low.uniform() && high.uniform())
        return {make(Step::odd_lanes, {low, high}), make(Step::odd_lanes, {low, high})};
    return to_words({low, high});
}

// The exchange is its own inverse.
std::array<Value, 2> to_words(const Pairs& pairs) {
    const auto [even, odd] = pairs;
    return {make(Step::odd_lanes, {even, make(Step::shl_pairs_by, {odd}, 32)}),
            make(Step::odd_lanes, {make(Step::shr_pairs_by, {even}, 32), odd})};
}

Value pair_constant(Graph& graph, std::uint64_t bits) {
    return make(Step::odd_lanes,
                {graph.constant(static_cast<std::uint32_t>(bits)), static_cast<std::uint32_t>(bits >> 32)});
}

}  // namespace texelink::cpu::jit
