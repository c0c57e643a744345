#pragma once

// The handlers that a Program is made of.

#include <cstdint>

#include "cpu/run/block.hpp"

namespace texelink::cpu {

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

// These are compiled for each SIMD target, and return the best that this CPU has.

Handler lanewise_handler(Lanewise op);

struct MaskHandlers {
    /// out[0] = in[0] in the running threads alone.
    Handler commit;
    /// Fills Block::active.
    void (*expand)(const LaneMask& mask, Block& block);
    /// The running threads in which a predicate is true.
    LaneMask (*where)(const Register& predicate, const Block& block);
};
MaskHandlers mask_handlers();

struct MemoryHandlers {
    /// in[0] and in[1] are the address, and a store's data follows.
    Handler load;
    Handler store;
    Handler surface_load;
    Handler surface_store;
    /// For a raw access: fills Block::offsets, and returns whether every running thread is aligned and inside.
    bool (*place_inside)(const Op& op, Block& block, const SurfaceState& surface);
};
MemoryHandlers memory_handlers();

Handler texture_handler();

const char* simd_target_name();

// These work a lane at a time.

/// Applies Op::scalar to up to four operands of two slots each.
void run_scalar(const Op& op, Block& block);

/// Where a lane's access goes. Faults if that is outside all bound memory, misaligned or a store to read-only memory.
Place locate(const Op& op, const Block& block, std::size_t lane, std::uint64_t address, bool store);
inline Place locate(const Op& op, const Block& block, std::size_t lane, bool store) {
    return locate(op, block, lane, block.wide(op, 0, lane) + op.offset, store);
}
const Region* region_at(const Block& block, std::uint64_t address);
/// A load or store whose lanes do not all fall in one piece of memory.
void access_each(const Op& op, Block& block, bool store);

}  // namespace texelink::cpu
