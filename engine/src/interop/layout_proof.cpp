// An import that succeeds says nothing of whether both sides find each texel in the same place. This does.

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/fail.hpp"
#include "base/level_layout.hpp"
#include "interop/core.hpp"
#include "interop/state.hpp"

namespace texelink::detail {
namespace {

/// What is known to choose a layout. Tile shapes follow the powers of two that the sides round up to.
std::vector<std::uint32_t> kind_of(const ImageDesc& desc) {
    return {static_cast<std::uint32_t>(desc.format),
            static_cast<std::uint32_t>(desc.shape),
            desc.usage,
            desc.gather ? 1U : 0U,
            desc.levels,
            std::bit_ceil(desc.layers),
            std::bit_ceil(desc.extent.width),
            std::bit_ceil(desc.extent.height),
            std::bit_ceil(desc.extent.depth)};
}

/// A hash of each word's place, so that no shift or swap of tiles maps the pattern onto itself.
std::uint64_t pattern_word(std::size_t offset, std::uint64_t seed) {
    const std::uint64_t mixed = (offset + seed) * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 ^ mixed >> 32;
}

void fill(std::span<std::byte> bytes, std::uint64_t seed) {
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
        const std::uint64_t word = pattern_word(at, seed);
        std::memcpy(&bytes[at], &word, std::min<std::size_t>(8, bytes.size() - at));
    }
}

/// Empty if the pattern is whole.
std::string first_stray(const ImageDesc& desc, std::span<const std::byte> bytes, std::uint64_t seed,
                        std::string_view reader, std::string_view writer) {
    std::size_t at = 0;
    for (; at < bytes.size(); at += 8) {
        const std::uint64_t word = pattern_word(at, seed);
        if (std::memcmp(&bytes[at], &word, std::min<std::size_t>(8, bytes.size() - at)) != 0) break;
    }
    if (at >= bytes.size()) return "";
    std::uint32_t level = 0;
    while (desc.level_offset(level + 1) <= at) ++level;
    const LevelLayout layout = packed_layouts(desc)[level];
    const std::size_t row = (at - layout.offset) / layout.row_pitch;
    const std::uint32_t height = desc.level_extent(level).height;
    return fmt::format(
        "the two sides lay it out differently: near ({}, {}) in slice {} of level {}, {} does not read what {} wrote",
        (at - layout.offset) % layout.row_pitch / format_info(desc.format).texel_bytes(), row % height, row / height,
        level, reader, writer);
}

// The host orders the two sides here. The hand-off's timelines may have releases that are recorded but not submitted.
std::string try_both_ways(ImageState& image, const vulkan::DeviceBuffer& buffer) {
    constexpr std::uint64_t outward = 1;
    constexpr std::uint64_t back = 3;
    Core& core = image.core;
    const std::span bytes(buffer.memory.mapped, image.desc.packed_size());
    const std::uint32_t family = core.device.adapter.queue_family;

    fill(bytes, outward);
    vulkan::Recording there(core.submitter);
    vulkan::transition(core.device, there.get(), image.image.handle.get(), vulkan::whole_range(image.desc),
                       {.from = VK_IMAGE_LAYOUT_UNDEFINED});
    image.record_copy(there.get(), buffer.handle.get(), false);
    image.record_transfer(there.get(), {.from_family = family, .to_family = VK_QUEUE_FAMILY_EXTERNAL});
    const TimelinePoint released{core.submitter.progress().handle(), there.submit()};
    core.wait(core.submitter.progress(), released.value);

    std::vector<std::byte> seen(bytes.size());
    image.side->read(seen);
    if (std::string stray = first_stray(image.desc, seen, outward, "CUDA", "Vulkan"); !stray.empty()) return stray;
    fill(seen, back);
    image.side->write(seen);

    vulkan::Recording home(core.submitter);
    image.record_transfer(home.get(), {.from_family = VK_QUEUE_FAMILY_EXTERNAL, .to_family = family});
    core.device.barrier(home.get());
    image.record_copy(home.get(), buffer.handle.get(), true);
    core.device.barrier(home.get());
    core.wait(core.submitter.progress(), home.submit(std::array{released}));
    return first_stray(image.desc, bytes, back, "Vulkan", "CUDA");
}

}  // namespace

void prove_layout(ImageState& image) {
    Core& core = image.core;
    const std::vector<std::uint32_t> kind = kind_of(image.desc);
    if (!core.layout_verdicts.contains(kind)) {
        const auto buffer = std::make_shared<vulkan::DeviceBuffer>(
            vulkan::create_buffer(core.device, image.desc.packed_size(), 0, vulkan::Placement::mapped));
        try {
            core.layout_verdicts[kind] = try_both_ways(image, *buffer);
        } catch (...) {
            core.retired.retire(buffer);
            throw;
        }
    }
    if (!core.layout_verdicts[kind].empty()) throw Error(ErrorCode::unsupported, core.layout_verdicts[kind]);
}

}  // namespace texelink::detail
