#pragma once

// What a stretch computes for one vector of lanes, as a graph of steps that the CPU has instructions for.

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace texelink::cpu::jit {

inline constexpr std::uint32_t all_bits = ~0U;
inline constexpr std::uint32_t sign_bit = 0x80000000;
inline constexpr std::uint32_t infinity_bits = 0x7f800000;

/// These have x86's results, not PTX's. "Number" is Node::number.
enum class Step : std::uint8_t {
    // Values that are in memory already.
    constant,  ///< The number.
    input,     ///< The slot of that number.
    active,    ///< ~0 in the running lanes.
    lane,      ///< Each lane's index in the block.

    field,   ///< The word that is that many bytes into the sites.
    lookup,  ///< Of the 16 words from there, the one of index `a`.

    // clang-format off
    add, sub, mul, min_s, min_u, max_s, max_u, bit_and, bit_or, bit_xor,
    and_not,  // ~a & b
    shl, shr_u, shr_s, shl_by, shr_u_by, shr_s_by,  // By each lane's count, or by the number.
    equal, greater,
    choose,  // a ? b : c, for a mask
    mul_halves, sub_bytes, sum_byte_pairs, sum_half_pairs,
    mul_even_u, mul_even_s, add_pairs, shl_pairs_by, shr_pairs_by,  // On 64-bit pairs of lanes.

    // These move words within each four lanes.
    odd_lanes, interleave_low, interleave_high, shuffle,

    f_add, f_sub, f_mul, f_div, f_min, f_max, f_fma, f_sqrt, f_round, f_compare,
    canonical,  // b where a is NaN
    to_float, truncate, nearest, from_half, to_half,

    d_add, d_sub, d_mul, d_div, d_fma, d_sqrt, d_round, d_compare,
    widen, narrow,  // Between doubles and the floats of the even lanes.
    // clang-format on

    /// Prepares reads of Node::bytes at the offsets `a`, from the pointer that is that many bytes into the sites.
    /// Whatever the offsets are, none past the uniform `b` is used.
    window,
    /// Through the window `a`, at the uniform distance `b`. Runs of 8 or 16 bytes come in parts, and this is the part
    /// of that number. Above a run of 1 or 2 bytes a lane is unspecified.
    read,

    // Effects.
    require,  ///< Gives up if `a` and `b` have a bit in common.
    write,    ///< Like a window and its reads: to the offsets `a`, in the lanes of `b`, the parts that follow.
    output,   ///< To the slot of that number.
};

using NodeId = std::uint32_t;

struct Node {
    Step step = Step::constant;
    std::uint8_t bytes = 0;
    std::uint32_t number = 0;
    std::uint8_t count = 0;
    std::array<NodeId, 6> operands{};

    bool uniform = false;  ///< The same for every vector of the block.
    bool mask = false;     ///< Each lane is 0 or ~0.
    /// No lane is above this, as an unsigned number. For a float, a bound below NaN also rules out NaN and a sign.
    std::uint32_t most = all_bits;

    auto operator<=>(const Node&) const = default;
};

class Graph;

/// A node of a graph, or a literal that has yet to meet one. Operators work on 32-bit unsigned lanes.
class Value {
public:
    // NOLINTBEGIN(google-explicit-constructor): literals stand in expressions.
    Value(std::uint32_t bits = 0) : id_(bits) {}
    Value(int number) : id_(static_cast<std::uint32_t>(number)) {}
    Value(float number) : id_(std::bit_cast<std::uint32_t>(number)) {}
    // NOLINTEND(google-explicit-constructor)
    Value(Graph& graph, NodeId id) : graph_(&graph), id_(id) {}

    [[nodiscard]] Graph* graph() const { return graph_; }
    [[nodiscard]] Node node() const;
    [[nodiscard]] Value operand(std::size_t index) const { return {*graph_, node().operands[index]}; }
    [[nodiscard]] std::optional<std::uint32_t> constant() const;
    [[nodiscard]] bool uniform() const { return node().uniform; }
    [[nodiscard]] std::uint32_t most() const { return node().most; }
    /// The same node; it says nothing of the lanes.
    [[nodiscard]] bool is(Value other) const { return graph_ == other.graph_ && id_ == other.id_; }

private:
    friend class Graph;

    Graph* graph_ = nullptr;
    std::uint32_t id_;
};

class Graph {
public:
    /// Operands come before their users.
    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

    /// Finds or adds the node.
    Value add(Node node, std::initializer_list<Value> operands = {});
    Value constant(std::uint32_t bits) { return add({.step = Step::constant, .number = bits, .uniform = true}); }
    /// From now on, only those of the running lanes count as such that are in this mask.
    void run_only(Value lanes);
    Value active();
    /// Gives up on the stretch if a running lane has a bit set.
    void require_none(Value wrong);
    /// The same for a uniform value, at once, even if no lane runs. Lanes that do not run still read memory.
    void require_none_at_all(Value wrong);
    /// Several requirements share one test. This adds it for those so far, and must be called after the last.
    void test_requirements();

private:
    std::vector<Node> nodes_;
    std::map<Node, NodeId> known_;
    Value only_ = all_bits;
    Value wrong_ = 0;
    std::set<NodeId> required_;
};

/// A step that only computes, simplified where that is possible. Unless it is plain integer arithmetic, one operand
/// must belong to a graph.
Value make(Step step, std::initializer_list<Value> operands, std::uint32_t number = 0);
/// The same value, which the caller knows to be no more than `most`.
Value bounded(Value value, std::uint32_t most);

// NOLINTBEGIN(misc-no-recursion): make() uses these to simplify.
inline Value operator+(Value a, Value b) { return make(Step::add, {a, b}); }
inline Value operator-(Value a, Value b) { return make(Step::sub, {a, b}); }
inline Value operator*(Value a, Value b) { return make(Step::mul, {a, b}); }
inline Value operator&(Value a, Value b) { return make(Step::bit_and, {a, b}); }
inline Value operator|(Value a, Value b) { return make(Step::bit_or, {a, b}); }
inline Value operator^(Value a, Value b) { return make(Step::bit_xor, {a, b}); }
inline Value operator~(Value a) { return a ^ all_bits; }
inline Value operator<<(Value a, Value count) { return make(Step::shl, {a, count}); }
// NOLINTEND(misc-no-recursion)
inline Value operator>>(Value a, Value count) { return make(Step::shr_u, {a, count}); }
inline Value shr_s(Value a, Value count) { return make(Step::shr_s, {a, count}); }
inline Value min_u(Value a, Value b) { return make(Step::min_u, {a, b}); }
inline Value max_u(Value a, Value b) { return make(Step::max_u, {a, b}); }
inline Value min_s(Value a, Value b) { return make(Step::min_s, {a, b}); }
inline Value max_s(Value a, Value b) { return make(Step::max_s, {a, b}); }
inline Value clamp_s(Value a, Value low, Value high) { return min_s(max_s(a, low), high); }
inline Value equal(Value a, Value b) { return make(Step::equal, {a, b}); }
inline Value less_s(Value a, Value b) { return make(Step::greater, {b, a}); }
inline Value at_least_u(Value a, Value b) { return equal(max_u(a, b), a); }
/// Not zero where `a` is above the limit.
inline Value excess(Value a, Value limit) { return max_u(a, limit) ^ limit; }
/// Bit by bit.
Value select(Value condition, Value yes, Value no);

// Floats. A NaN that they make is any NaN, until canonical().

/// The numbers of Step::f_round and of Step::f_compare.
enum class Toward : std::uint8_t { nearest = 8, down = 9, up = 10, zero = 11 };
enum class Relation : std::uint8_t { equal = 0, less = 1, at_most = 2, unordered = 3, ordered = 7, differ = 12 };

inline Value f_add(Value a, Value b) { return make(Step::f_add, {a, b}); }
inline Value f_sub(Value a, Value b) { return make(Step::f_sub, {a, b}); }
inline Value f_mul(Value a, Value b) { return make(Step::f_mul, {a, b}); }
inline Value f_div(Value a, Value b) { return make(Step::f_div, {a, b}); }
inline Value f_fma(Value a, Value b, Value c) { return make(Step::f_fma, {a, b, c}); }
/// These two give `b` if either is NaN, or both are zeros.
inline Value f_min(Value a, Value b) { return make(Step::f_min, {a, b}); }
inline Value f_max(Value a, Value b) { return make(Step::f_max, {a, b}); }
inline Value f_round(Value a, Toward way) { return make(Step::f_round, {a}, static_cast<std::uint32_t>(way)); }
inline Value d_round(Value a, Toward way) { return make(Step::d_round, {a}, static_cast<std::uint32_t>(way)); }
inline Value f_holds(Value a, Relation relation, Value b) {
    return make(Step::f_compare, {a, b}, static_cast<std::uint32_t>(relation));
}
inline Value is_nan(Value a) { return f_holds(a, Relation::unordered, a); }
inline Value magnitude(Value a) { return a & ~sign_bit; }
inline Value to_float(Value a) { return make(Step::to_float, {a}); }
/// Gives `sign_bit` for NaN, and for what does not fit.
inline Value truncate(Value a) { return make(Step::truncate, {a}); }

Value canonical(Value a);
/// For a use to which all NaNs are alike.
Value numeric(Value a);
Value nan_to_zero(Value a);
Value flush(Value a);

// Numbers of 64 bits fill a pair of lanes, so those of one vector take two.

/// The numbers of the even lanes, and those of the odd ones.
using Pairs = std::array<Value, 2>;

Pairs to_pairs(Value low, Value high);
/// The low words, and the high ones.
std::array<Value, 2> to_words(const Pairs& pairs);
Value pair_constant(Graph& graph, std::uint64_t bits);
inline Value double_constant(Graph& graph, double value) {
    return pair_constant(graph, std::bit_cast<std::uint64_t>(value));
}

}  // namespace texelink::cpu::jit
