#pragma once

// One step of a Program.

#include <array>
#include <cstdint>

#include "base/minifloat.hpp"
#include "ptx/module.hpp"

namespace texelink::cpu {

struct Block;
struct Op;

using Slot = std::uint32_t;
using Handler = void (*)(const Op&, Block&);
/// An operation on one lane's operands, for what is too rare to vectorise.
using ScalarFunction = std::uint64_t (*)(const std::array<std::uint64_t, 4>&, const Op&);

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
/// The ops whose result may depend on only some of their inputs, and the commit.
enum class Logic : std::uint8_t { none, select, both, either, commit };
/// How an op reaches memory.
enum class MemoryUse : std::uint8_t { none, fence, read, write, update };

/// Lane-wise ops on 32 bits, with PTX's results. Comparisons give 0 or ~0.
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
    add64,  // (in[0], in[1]) + (in[2], in[3]), low words first
    sub64,
    // clang-format on
};

/// In Op::choice.
enum class Exchange : std::uint8_t {
    // clang-format off
    sync,
    shuffle_up, shuffle_down, shuffle_butterfly, shuffle_index,
    vote_all, vote_any, vote_uniform, ballot,
    match_any, match_all,
    add, min, max, bit_and, bit_or, bit_xor,
    // clang-format on
};

/// In Op::choice.
enum class Arrival : std::uint8_t { sync, arrive, count, all, any };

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
    Handler run = nullptr;
    std::array<Slot, 8> out{};
    std::array<Slot, ImageOperand::count> in{};
    std::uint8_t outputs = 0;
    std::uint8_t inputs = 0;
    bool pure = true;         ///< May be dropped if nothing reads its outputs.
    bool consume = false;     ///< A commit that may take its input's storage.
    std::uint8_t wanted = 0;  ///< A bit for each output that something reads.

    Logic logic = Logic::none;

    // Memory, surface and texture ops.
    ptx::Space space = ptx::Space::generic;
    std::uint8_t element_bytes = 4;  ///< 1, 2 or 4: wider elements move as several.
    std::uint8_t elements = 1;
    std::uint64_t offset = 0;
    Geometry geometry = Geometry::d2;
    Bounds bounds = Bounds::trap;
    Fetch fetch = Fetch::plain;
    Atomic atomic = Atomic::add;
    std::uint8_t choice = 0;  ///< A gather's channel, a query, or a scalar op's variant.
    bool formatted = false;
    bool has_sampler = false;
    bool has_offset = false;
    Access access = Access::none;
    MemoryUse memory = MemoryUse::none;
    bool strong = false;        ///< Volatile or atomic: meant for memory that other threads use at the same time.
    bool within_block = false;  ///< A fence that orders nothing for other blocks.

    // Scalar ops.
    ScalarFunction scalar = nullptr;
    ptx::Type type{};
    ptx::Type source_type{};
    std::uint8_t flags = 0;
    Rounding rounding = Rounding::nearest_even;

    const ptx::Instruction* instruction = nullptr;

    [[nodiscard]] std::uint32_t access_bytes() const { return std::uint32_t{element_bytes} * elements; }
};

}  // namespace texelink::cpu
