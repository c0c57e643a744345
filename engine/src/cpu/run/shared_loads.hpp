#pragma once

#include <vector>

#include "cpu/op.hpp"

namespace texelink::cpu {

/// Loads from shared memory that differ only in their offsets. Machine code makes them, and then shows the checked
/// mode their one address.
struct SharedLoads {
    std::vector<const Op*> ops;
    Op first_byte{};         ///< A load of the lowest byte that they read. Its address is in a spare slot.
    std::uint32_t span = 0;  ///< From there to the end of the furthest.

    [[nodiscard]] std::uint32_t distance_to(const Op& op) const {
        return static_cast<std::uint32_t>(op.offset - first_byte.offset);
    }
};

inline bool is_plain_shared_load(const Op& op) {
    return op.code == Opcode::load && op.space == ptx::Space::shared && !op.strong;
}

}  // namespace texelink::cpu
