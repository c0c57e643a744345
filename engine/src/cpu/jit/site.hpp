#pragma once

// How generated code knows the memory or image that an op reaches.

#include <vector>

#include "cpu/run/block.hpp"

namespace texelink::cpu::jit {

/// Two slots that may hold a pointer when a stretch starts.
struct Origin {
    Slot low;
    Slot high;
};

/// What some ops of a stretch reach: one image, or memory near one address.
struct Target {
    const Op* op = nullptr;  ///< The first of them.

    // For memory.
    std::vector<Origin> origins{};  ///< What the address is computed from.
    std::uint64_t lowest = 0;       ///< The least Op::offset.
    std::uint32_t span = 0;         ///< From there to the end of the furthest access.
    bool stores = false;
};

/// What the code is made for.
struct Form {
    bool local = false;  ///< Memory in which the threads' words are interleaved.

    const FormatInfo* format = nullptr;
    std::array<AddressMode, 3> address{};
    bool integers = false;
    bool normalized = false;
    bool linear = false;
    bool seamless = false;
    bool has_levels = false;
    bool two_levels = false;

    bool operator==(const Form&) const = default;
};

/// What the code reads when it runs. A core has one for each target.
struct Site {
    std::byte* data = nullptr;
    std::uint32_t last = 0;  ///< The greatest offset at which the target's span, or a texel, may begin.

    // Memory.
    std::uint64_t shift = 0;  ///< From an address operand to the offset of the target's lowest access.
    std::uint32_t lanes = 0;

    // Images. A surface has one level, and counts x in bytes.
    std::array<PerLevel, 3> size{};
    PerLevel offset{};
    PerLevel row_pitch{};
    PerLevel slice_pitch{};
    std::uint32_t last_layer = 0;
    std::uint32_t last_level = 0;
    std::int32_t bias = 0;
    std::int32_t min_lod = 0;
    std::int32_t max_lod = 0;
    std::array<std::uint32_t, 4> border{};
    const void* srgb = nullptr;

    Form form{};
    /// It stays right while the handle, or the origin of that index, lies in this range.
    std::uint64_t valid_from = 0;
    std::uint64_t valid_count = 0;
    std::uint32_t origin = 0;
};

enum class Binding : std::uint8_t { kept, changed, failed };

/// Makes the site describe what the running threads reach. It fails if handlers must see to that: it differs between
/// the threads, or it will be a fault.
Binding bind(Site& site, const Target& target, const Block& block);

}  // namespace texelink::cpu::jit
