#pragma once

#include <hwy/base.h>

#include <cstring>

#include "cpu/run/block.hpp"

namespace texelink::cpu {

/// The low 1, 2 or 4 bytes of `value`, in pieces as large as the address allows.
void store_relaxed(std::byte* place, std::uint32_t value, std::size_t bytes);

/// A kernel's plain store. Blocks may store to one place, as clamped stores do. ThreadSanitizer takes that only from
/// atomics, and still reports a read that is not ordered with them.
inline void store_plainly(std::byte* place, std::uint32_t value, std::size_t bytes) {
    if constexpr (HWY_IS_TSAN != 0) {
        store_relaxed(place, value, bytes);
    } else {
        std::memcpy(place, &value, bytes);
    }
}

/// Applies Op::atomic, in `type`, to aligned memory that other cores may update too, and returns the old value.
/// `flush` makes f32 subnormals zero.
std::uint64_t update_atomically(const Op& op, ptx::Type type, std::byte* place, std::uint64_t value,
                                std::uint64_t replacement = 0, bool flush = false);

/// atom and red. The address, the value and cas's replacement have two slots each, as has the result.
void run_atomic(const Op& op, Block& block);

}  // namespace texelink::cpu
