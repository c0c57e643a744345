#pragma once

// Where the accesses of an op's threads go. The checks work on these summaries, and on single threads only if they
// must.

#include <optional>

#include "cpu/checks/byte_set.hpp"
#include "cpu/run/block.hpp"

namespace texelink::cpu {

/// How an op reaches memory or an image.
inline MemoryUse use_of(const Op& op) {
    if (op.access == Access::none) return op.memory;
    if (op.access != Access::store) return MemoryUse::read;
    return op.strong ? MemoryUse::update : MemoryUse::write;
}

/// Such as "reads" or, in the past, "wrote".
inline const char* verb(const Op& op, bool past) {
    switch (use_of(op)) {
    case MemoryUse::read: return past ? "read" : "reads";
    case MemoryUse::write: return past ? "wrote" : "writes";
    default: return past ? "updated" : "updates";
    }
}

/// Whether it is a load, store or atomic whose addresses may be in that space.
inline bool may_reach(const Op& op, ptx::Space space) {
    return op.memory >= MemoryUse::read && (op.space == space || op.space == ptx::Space::generic);
}

/// Whether a byte of a load, store or atomic matters. A compiler widens loads over padding and neighbours that it then
/// ignores.
inline bool is_used(const Op& op, std::size_t byte) {
    return op.memory != MemoryUse::read || (op.wanted >> byte / op.element_bytes & 1) != 0;
}

struct Reach {
    ptx::Space space;      ///< Shared, local or global.
    const Region* region;  ///< If it is global.
    Range bytes;           ///< From the lowest access to the end of the highest.
};

/// For a load, store or atomic. Empty unless every running thread is aligned and inside one piece of memory. If they
/// are, Block::offsets has their places in it.
std::optional<Reach> find_reach(const Op& op, Block& block);

/// Neighbouring threads, of which each has the place of the one before it, or the place right after that.
struct Run {
    Range bytes;
    std::size_t lanes;
};
using RunStorage = std::array<Run, max_lanes>;

/// The runs of Block::offsets, for accesses of `size` bytes. They lie in `storage`.
std::span<const Run> find_runs(const Block& block, std::size_t size, RunStorage& storage);

/// What an op does in shared memory. Block::offsets has each thread's place.
struct SharedReach {
    Range bytes{};                ///< Empty if no thread goes there.
    std::span<const Run> runs{};  ///< Unless it only reads.
};

}  // namespace texelink::cpu
