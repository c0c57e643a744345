#pragma once

// The handlers that a Program is made of.

#include <cstdint>

#include "cpu/run/block.hpp"

namespace texelink::cpu {

// These are compiled for each SIMD target, and return the best that this CPU has.

Handler lanewise_handler(Lanewise op);
/// The part of that for which is_wide() holds.
Handler wide_handler(Lanewise op);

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
    /// See MemoryOperand and ImageOperand.
    Handler load;
    Handler store;
    Handler surface_load;
    Handler surface_store;
    /// Fills Block::offsets, and returns the memory that they count from. Null unless every running thread may write
    /// there.
    std::byte* (*place_writes)(const Op& op, Block& block);
    /// For a raw access: fills Block::offsets, and returns whether every running thread is aligned and inside.
    bool (*place_inside)(const Op& op, Block& block, const SurfaceState& surface);
};
MemoryHandlers memory_handlers();

Handler texture_handler();

const char* simd_target_name();
/// Rules out the targets that are better than the one which TEXELINK_SIMD names, for the whole process.
void limit_simd_target();

/// Runs a lane-wise op with the CPU's rounding set to Op::rounding.
void run_rounded(const Op& op, Block& block);

// These work a lane at a time.

/// Applies Op::scalar to up to four operands of two slots each.
void run_scalar(const Op& op, Block& block);

/// Where a lane's access goes. Faults if that is outside all bound memory, misaligned or a store to read-only memory.
Place locate(const Op& op, const Block& block, std::size_t lane, std::uint64_t address, bool store);
inline Place locate(const Op& op, const Block& block, std::size_t lane, bool store) {
    return locate(op, block, lane, block.address(op, lane), store);
}
const Region* region_at(const Block& block, std::uint64_t address);
/// A load or store whose lanes do not all fall in one piece of memory.
void access_each(const Op& op, Block& block, bool store);

}  // namespace texelink::cpu
