#pragma once

// One step of a Program. Lowering says what an op is, and bind_handlers() at last says how it runs.

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/minifloat.hpp"
#include "ptx/module.hpp"

namespace texelink::cpu {

struct Block;
struct Op;

using Slot = std::uint32_t;
using Handler = void (*)(const Op&, Block&);
/// One lane's values of a scalar op's sources.
using Operands = std::array<std::uint64_t, 4>;
/// An operation on one lane's operands, for what is too rare to vectorise.
using ScalarFunction = std::uint64_t (*)(const Operands&, const Op&);
/// The slots that an op writes.
using Outputs = std::array<Slot, 8>;

/// The one NaN of NVIDIA's f32 arithmetic.
inline constexpr std::uint32_t nan_bits = 0x7fffffff;

/// What an op does. Its handler's declaration gives the order of its operands.
enum class Opcode : std::uint8_t {
    lanewise,  ///< Op::lanewise.
    rounded,   ///< The same, but rounded as Op::rounding says.
    scalar,    ///< Op::scalar.
    commit,    ///< Gives a variable its value at the end of a basic block.

    load,
    store,
    atomic,
    fence,

    fetch,
    surface_load,
    surface_store,
    surface_store_formatted,
    surface_reduce,
    query_texture,
    query_surface,

    post_to_warp,
    post_to_barrier,
    take_from_warp,
    active_mask,

    read_clock,
    check_stack,
    call_nothing,
    print,
    fail_assertion,
};

/// What a surface access does outside the image.
enum class Bounds : std::uint8_t { trap, clamp, zero };
enum class Fetch : std::uint8_t { plain, level, gradient, gather, integer };
/// How an op reaches an image.
enum class Access : std::uint8_t { none, fetch, load, store };
enum class Atomic : std::uint8_t {
    add,
    min,
    max,
    bit_and,
    bit_or,
    bit_xor,
    increment,
    decrement,
    exchange,
    compare_swap
};

/// How an op reaches memory.
enum class MemoryUse : std::uint8_t { none, fence, read, write, update };

/// Lane-wise ops, with PTX's results. Comparisons give 0 or ~0.
enum class Lanewise : std::uint8_t {
    // clang-format off
    copy, add, sub, mul, mad, mul_high_u, mul_high_s, min_s, min_u, max_s, max_u,
    bit_and, bit_or, bit_xor, shl, shr_u, shr_s,
    select,  // in[0] ? in[1] : in[2]
    eq, lt_s, lt_u, ge_s, ge_u, ne,
    f_add, f_sub, f_mul, f_fma, f_div, f_div_approx, f_sqrt, f_min, f_max, f_neg, f_abs, f_saturate, f_flush,
    f_eq, f_lt, f_le, f_differ, f_ordered,
    f_nearest, f_trunc, f_floor, f_ceil, f_exp2, f_log2, f_sin, f_cos,
    s32_to_f32, u32_to_f32, f32_to_s32, f32_to_u32, f16_to_f32, f32_to_f16, nearest_u32,
    byte_distances,
    add_bytes,  // in[1] plus the four bytes of in[0]
    reciprocal_u,  // 0xffffffff / in[0]

    // From here on, each operand and the result are two slots, the low word first. A float is in the low one.
    add64, sub64, div_u64,
    d_add, d_sub, d_mul, d_fma, d_div, d_sqrt, d_min, d_max,
    d_eq, d_lt, d_le, d_differ, d_ordered,
    d_nearest, d_trunc, d_floor, d_ceil,
    d_exp2, d_tanh,  // For results that are then rounded to f32 or less.
    f32_to_f64, f64_to_f32, s64_to_f64, u64_to_f64, f64_to_s64, f64_to_u64,
    // clang-format on
};

constexpr bool is_wide(Lanewise kind) { return kind >= Lanewise::add64; }

/// What the lanes of a warp do when they meet.
enum class Exchange : std::uint8_t {
    // clang-format off
    sync,
    shuffle_up, shuffle_down, shuffle_butterfly, shuffle_index,
    vote_all, vote_any, vote_uniform, ballot,
    match_any, match_all,
    add, min, max, bit_and, bit_or, bit_xor,
    // clang-format on
};

/// How threads come to a barrier. The last three reduce a predicate.
enum class Arrival : std::uint8_t { sync, arrive, count, all, any };

/// The places of a load's, store's or atomic's operands in Op::in.
struct MemoryOperand {
    static constexpr std::size_t address = 0;      ///< Two slots, the low word first.
    static constexpr std::size_t data = 2;         ///< A store's elements, or two slots of an atomic's value.
    static constexpr std::size_t replacement = 4;  ///< Two slots, for cas.
};

/// The places of a texture or surface instruction's operands in Op::in.
struct ImageOperand {
    static constexpr std::size_t handle = 0;
    static constexpr std::size_t x = 1;  ///< Then y and z.
    static constexpr std::size_t layer = 4;
    static constexpr std::size_t data = 5;  ///< Up to four words to store.
    static constexpr std::size_t sampler = 5;
    static constexpr std::size_t lod = 6;      ///< Or three of dPdx and three of dPdy.
    static constexpr std::size_t offset = 12;  ///< One an axis.
    static constexpr std::size_t count = 15;
};

struct Op {
    Handler run = nullptr;  ///< Null until the handlers are bound.
    Opcode code = Opcode::lanewise;
    Lanewise lanewise = Lanewise::copy;
    Rounding rounding = Rounding::nearest_even;
    Outputs out{};
    std::array<Slot, ImageOperand::count> in{};
    std::uint8_t outputs = 0;
    std::uint8_t inputs = 0;
    bool consume = false;     ///< A commit that may take its input's storage.
    std::uint8_t wanted = 0;  ///< A bit for each output that something reads.

    // These follow from the code. The builder notes them, since the checks ask at every access.
    bool pure = true;  ///< May be dropped if nothing reads its outputs.
    Access access = Access::none;
    MemoryUse memory = MemoryUse::none;

    // Warp and barrier ops.
    Exchange exchange = Exchange::sync;
    Arrival arrival = Arrival::sync;

    // Memory, surface and texture ops.
    ptx::Space space = ptx::Space::generic;
    std::uint8_t element_bytes = 4;  ///< 1, 2 or 4: wider elements move as several.
    std::uint8_t elements = 1;
    std::uint64_t offset = 0;
    Geometry geometry = Geometry::d2;
    Bounds bounds = Bounds::trap;
    Fetch fetch = Fetch::plain;
    Atomic atomic = Atomic::add;
    std::uint8_t channel = 0;  ///< That a gather reads.
    std::uint8_t query = 0;    ///< Into image_queries().
    bool formatted = false;
    bool has_sampler = false;
    bool has_offset = false;
    bool strong = false;        ///< Volatile or atomic: meant for memory that other threads use at the same time.
    bool within_block = false;  ///< A fence that orders nothing for other blocks.

    // Scalar ops.
    ScalarFunction scalar = nullptr;
    ptx::Type type{};
    std::uint8_t variant = 0;  ///< This and `flags` mean what the scalar function says.
    std::uint8_t flags = 0;

    const ptx::Instruction* instruction = nullptr;

    [[nodiscard]] std::uint32_t access_bytes() const { return std::uint32_t{element_bytes} * elements; }
    [[nodiscard]] bool is(Lanewise kind) const { return code == Opcode::lanewise && lanewise == kind; }

    /// Sizes the access for a vector of `width` values.
    void set_elements(ptx::Type value, std::size_t width) {
        element_bytes = static_cast<std::uint8_t>(std::min(value.bytes(), 4U));
        elements = static_cast<std::uint8_t>(value.bits == 64 ? 2 * width : width);
    }
};

}  // namespace texelink::cpu
