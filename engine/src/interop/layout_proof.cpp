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
    constexpr std::size_t page = 64U << 10;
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
            .at_offset = image.image.memory.offset != 0,
            .offset_in_page = image.image.memory.offset % page};
}

/// Bytes that hash their own place, so that no shift or swap of tiles maps them onto themselves.
class Pattern {
public:
    Pattern(const ImageDesc& desc, std::uint64_t seed)
        : desc_(desc), seed_(seed), is_float_depth_(desc.format == VK_FORMAT_D32_SFLOAT) {}

    /// The padding between levels, which no copy moves, becomes zeros.
    void fill(std::span<std::byte> bytes) const {
        std::ranges::fill(bytes, std::byte{});
        for (std::uint32_t level = 0; level < desc_.levels; ++level) {
            const std::size_t end = end_of(level);
            for (std::size_t at = desc_.level_offset(level); at < end; at += 8) {
                const std::uint64_t word = word_at(at);
                std::memcpy(&bytes[at], &word, std::min<std::size_t>(8, end - at));
            }
        }
    }

    /// Empty if the pattern is whole.
    [[nodiscard]] std::string first_stray(std::span<const std::byte> bytes, std::string_view reader,
                                          std::string_view writer) const {
        for (std::uint32_t level = 0; level < desc_.levels; ++level) {
            const std::size_t end = end_of(level);
            for (std::size_t at = desc_.level_offset(level); at < end; at += 8) {
                const std::uint64_t word = word_at(at);
                if (std::memcmp(&bytes[at], &word, std::min<std::size_t>(8, end - at)) == 0) continue;
                return fmt::format("the two sides lay it out differently: near {}, {} does not read what {} wrote",
                                   place_of(level, at), reader, writer);
            }
        }
        return "";
    }

private:
    [[nodiscard]] std::uint64_t word_at(std::size_t offset) const {
        const std::uint64_t mixed = (offset + seed_) * 0x9e3779b97f4a7c15;
        const std::uint64_t word = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 ^ mixed >> 32;
        // Vulkan takes only depths from 0 to 1. These are two normal floats below a half.
        return is_float_depth_ ? (word & 0x3effffff'3effffff) | 0x20000000'20000000 : word;
    }

    [[nodiscard]] std::size_t end_of(std::uint32_t level) const {
        const LevelLayout layout = packed_layouts(desc_)[level];
        return layout.offset + layout.slice_pitch * desc_.slice_count(level);
    }

    [[nodiscard]] std::string place_of(std::uint32_t level, std::size_t offset) const {
        const std::size_t block = (offset - desc_.level_offset(level)) / block_bytes(desc_.format);
        const Extent blocks = level_blocks(desc_, level);
        const std::size_t side = is_compressed(desc_.format) ? 4 : 1;
        const std::size_t row = block / blocks.width;
        return fmt::format("({}, {}) in slice {} of level {}", block % blocks.width * side, row % blocks.height * side,
                           row / blocks.height, level);
    }

    const ImageDesc& desc_;
    std::uint64_t seed_;
    bool is_float_depth_;
};

void record_clear(const vulkan::Device& device, VkCommandBuffer commands, VkImage image, const ImageDesc& desc) {
    const VkImageSubresourceRange range = vulkan::whole_range(desc);
    if (is_depth(desc.format)) {
        const VkClearDepthStencilValue farthest{.depth = 1};
        device.vk.CmdClearDepthStencilImage(commands, image, VK_IMAGE_LAYOUT_GENERAL, &farthest, 1, &range);
        return;
    }
    const VkClearColorValue color = format_info(desc.format).is_integer() ? VkClearColorValue{.uint32 = {1, 0, 1, 1}}
                                                                          : VkClearColorValue{.float32 = {1, 0, 1, 1}};
    device.vk.CmdClearColorImage(commands, image, VK_IMAGE_LAYOUT_GENERAL, &color, 1, &range);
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
        const Pattern outward(image_.desc, 1);
        const Pattern back(image_.desc, 3);
        outward.fill(bytes_);
        write_and_release([&](VkCommandBuffer commands) { image_.record_copy_from(commands, buffer_); });
        if (std::string stray = outward.first_stray(seen_, "CUDA", "Vulkan"); !stray.empty()) return stray;
        back.fill(seen_);
        image_.side->write(seen_);
        acquire_and_read();
        if (std::string stray = back.first_stray(bytes_, "Vulkan", "CUDA"); !stray.empty()) return stray;
        // Vulkan cannot clear blocks.
        if (is_compressed(image_.desc.format)) return "";

        // A clear may be kept as a note beside the texels, as may compression.
        write_and_release([&](VkCommandBuffer commands) {
            record_clear(core_.devices.device, commands, image_.image.handle.get(), image_.desc);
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
