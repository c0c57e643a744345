#pragma once

// All the memory that a launch may touch. Anything else is a fault.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/level_layout.hpp"
#include "texelink/format.hpp"
#include "texelink/image_desc.hpp"
#include "texelink/image_info.cuh"
#include "texelink/sampler.hpp"

namespace texelink::cpu {

class LaneCount;

struct Region {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::byte* data = nullptr;
    bool writable = false;
    std::string_view name{};
};

/// One entry a mip level, so that a vector of levels can gather from it.
using PerLevel = std::array<std::uint32_t, 16>;

struct ImageMemory {
    ImageMemory() = default;
    ImageMemory(const ImageDesc& desc, std::byte* memory, std::span<const LevelLayout> layouts);
    /// A buffer as one row.
    ImageMemory(const Region& buffer, const FormatInfo& texels);

    std::string name;
    std::byte* data = nullptr;
    std::size_t bytes = 0;  ///< To the end of the last texel.
    const FormatInfo* format = nullptr;
    Geometry geometry = Geometry::d2;
    std::uint32_t layers = 1;  ///< A cube counts once.
    std::uint32_t levels = 1;
    std::array<PerLevel, 3> size{};
    PerLevel offset{};
    PerLevel row_pitch{};
    PerLevel slice_pitch{};

    [[nodiscard]] std::uint32_t slices(std::uint32_t level) const;
};

/// A texture object: an image and a sampler, with what follows from the two worked out.
struct TextureState {
    /// `hardware` comes from hardware_sampler().
    TextureState(const ImageMemory& memory, const Sampler& hardware);

    const ImageMemory* image;
    Sampler sampler;
    Element element;
    std::uint32_t levels;  ///< Those that can be reached.
    std::int32_t bias;     ///< These three count 256ths of a level.
    std::int32_t min_lod;
    std::int32_t max_lod;
    std::array<std::uint32_t, 4> border{};  ///< The border colour as the words of a texel.
};

struct SurfaceState {
    const ImageMemory* image = nullptr;
    std::uint32_t level = 0;
    bool writable = false;
};

template <class State>
struct Bound {
    std::uint32_t handle;
    State state;
};

struct Bindings {
    std::vector<Region> regions;
    std::vector<Bound<TextureState>> textures;
    std::vector<Bound<SurfaceState>> surfaces;
    std::vector<Bound<Sampler>> samplers;
    LaneCount* lane_count = nullptr;  ///< Null unless a profile is wanted.

    /// Keeps the memory.
    void clear() {
        regions.clear();
        textures.clear();
        surfaces.clear();
        samplers.clear();
    }
};

template <class State>
const State* find(const std::vector<Bound<State>>& table, std::uint32_t handle) {
    for (const Bound<State>& entry : table) {
        if (entry.handle == handle) return &entry.state;
    }
    return nullptr;
}

}  // namespace texelink::cpu
