// An import that succeeds says nothing of whether both sides find each texel in the same place. This does.

#include "interop/layout_proof.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/fail.hpp"
#include "base/level_layout.hpp"
#include "interop/core.hpp"
#include "interop/transport.hpp"

namespace texelink::detail {
namespace {

/// Tile shapes, level offsets and layer strides depend on the exact size. Only a tall, plain image always has the
/// largest tiles, so a window's sizes can share a proof.
LayoutKind kind_of(const ImageState& image) {
    const ImageDesc& desc = image.desc;
    const bool plain = desc.shape == Shape::d2 && desc.levels == 1 && desc.extent.height > 128;
    const auto side = [&](std::uint32_t size) { return plain ? std::bit_ceil(size) : size; };
    return {.format = desc.format,
            .shape = desc.shape,
            .usage = desc.usage,
            .gather = desc.gather,
            .levels = desc.levels,
            .layers = desc.layers,
            .width = side(desc.extent.width),
            .height = side(desc.extent.height),
            .depth = desc.extent.depth,
            .flags = image.recipe ? image.recipe->info.flags : 0,
            .view_formats = image.recipe ? image.recipe->view_formats : std::vector<VkFormat>(),
            .dedicated = image.image.memory.dedicated,
            .at_offset = image.image.memory.offset != 0};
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

/// Passes an image between the sides. The host orders them, since the hand-off's timelines may have releases that are
/// recorded but not submitted.
class Trial {
public:
    Trial(ImageState& image, const vulkan::DeviceBuffer& buffer)
        : image_(image),
          core_(image.core),
          buffer_(buffer.handle.get()),
          bytes_(buffer.memory.mapped, image.desc.packed_size()),
          seen_(bytes_.size()) {}

    /// What is wrong, or nothing.
    std::string run() {
        constexpr std::uint64_t outward = 1;
        constexpr std::uint64_t back = 3;
        fill(bytes_, outward);
        write_and_release([&](VkCommandBuffer commands) { image_.record_copy_from(commands, buffer_); });
        if (std::string stray = first_stray(image_.desc, seen_, outward, "CUDA", "Vulkan"); !stray.empty())
            return stray;
        fill(seen_, back);
        image_.side->write(seen_);
        acquire_and_read();
        if (std::string stray = first_stray(image_.desc, bytes_, back, "Vulkan", "CUDA"); !stray.empty()) return stray;

        // A clear may be kept as a note beside the texels, as may compression.
        const VkImageSubresourceRange range = vulkan::whole_range(image_.desc);
        const VkClearColorValue color = format_info(image_.desc.format).is_integer()
                                            ? VkClearColorValue{.uint32 = {1, 0, 1, 1}}
                                            : VkClearColorValue{.float32 = {1, 0, 1, 1}};
        write_and_release([&](VkCommandBuffer commands) {
            core_.devices.device.vk.CmdClearColorImage(commands, image_.image.handle.get(), VK_IMAGE_LAYOUT_GENERAL,
                                                       &color, 1, &range);
        });
        acquire_and_read();
        return std::memcmp(seen_.data(), bytes_.data(), seen_.size()) == 0
                   ? ""
                   : "CUDA does not read what Vulkan cleared it to";
    }

private:
    /// CUDA then reads it.
    void write_and_release(const std::function<void(VkCommandBuffer)>& write) {
        vulkan::Recording commands(core_.devices.submitter);
        vulkan::transition(core_.devices.device, commands.get(), image_.image.handle.get(),
                           vulkan::whole_range(image_.desc), {.from = VK_IMAGE_LAYOUT_UNDEFINED});
        write(commands.get());
        image_.record_transition(commands.get(), to_executor(core_.devices.device));
        released_ = {core_.devices.submitter.progress().handle(), commands.submit()};
        core_.queue().wait(released_.value);
        core_.on_executor([&] { image_.side->read(seen_); });
    }

    void acquire_and_read() {
        vulkan::Recording commands(core_.devices.submitter);
        image_.record_transition(commands.get(), from_executor(core_.devices.device));
        core_.devices.device.barrier(commands.get());
        image_.record_copy_to(commands.get(), buffer_);
        core_.devices.device.barrier(commands.get());
        core_.queue().wait(commands.submit(std::array{released_}));
    }

    ImageState& image_;
    Core& core_;
    VkBuffer buffer_;
    std::span<std::byte> bytes_;
    std::vector<std::byte> seen_;
    TimelinePoint released_;
};

}  // namespace

bool is_layout_known(const ImageState& image) { return image.core.caches.layout_verdicts.contains(kind_of(image)); }

void prove_layout(ImageState& image) {
    constexpr std::size_t most_kinds = 4096;
    Core& core = image.core;
    const LayoutKind kind = kind_of(image);
    if (!core.caches.layout_verdicts.contains(kind)) {
        const auto buffer = std::make_shared<vulkan::DeviceBuffer>(
            vulkan::create_buffer(core.devices.device, image.desc.packed_size(), 0, vulkan::Placement::mapped));
        try {
            std::string verdict = Trial(image, *buffer).run();
            if (core.caches.layout_verdicts.size() >= most_kinds) core.caches.layout_verdicts.clear();
            core.caches.layout_verdicts[kind] = std::move(verdict);
        } catch (...) {
            core.retired.retire(buffer);
            throw;
        }
    }
    if (!core.caches.layout_verdicts[kind].empty())
        throw Error(ErrorCode::unsupported, core.caches.layout_verdicts[kind]);
}

}  // namespace texelink::detail
