// BC1 to BC7, decoded by a blit on a Vulkan device. Blocks do not depend on each other, so those of any shape and size
// pass through one small 2D image.

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "io/texture.hpp"
#include "vulkan/resources.hpp"

namespace texelink::io {
namespace {

// The sheet is so many blocks wide, and at most as many high.
constexpr std::uint32_t sheet_blocks = 256;
constexpr std::uint32_t sheet_width = 4 * sheet_blocks;

vulkan::Adapter adapter_for(const vulkan::Instance& instance, VkFormat blocks) {
    constexpr VkFormatFeatureFlags needed = VK_FORMAT_FEATURE_BLIT_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;
    const std::vector<vulkan::Adapter> adapters = instance.adapters();
    for (const vulkan::Adapter& adapter : adapters) {
        VkFormatProperties properties{};
        instance.functions().GetPhysicalDeviceFormatProperties(adapter.handle, blocks, &properties);
        if ((properties.optimalTilingFeatures & needed) == needed) return adapter;
    }
    fail(ErrorCode::device_missing, "none has the format ({}); Mesa's lavapipe does",
         join(adapters, [](const vulkan::Adapter& adapter) { return adapter.name; }));
}

/// A format with the codes or values of `result`, into which every device can blit.
VkFormat blit_format(const FormatInfo& result) {
    if (result.type == ChannelType::snorm) return format_with(result.channels, 32, ChannelType::sfloat);
    return result.type == ChannelType::srgb ? VK_FORMAT_R8G8B8A8_UNORM : result.format;
}

/// Gives the texels of a texture's blocks, one block after another.
class BlockStream {
public:
    BlockStream(const StoredTexture& texture, const ContextOptions& options)
        : rest_(texture.bytes),
          block_bytes_(texture.format.bytes),
          result_(format_info(texture.format.result)),
          blitted_(format_info(blit_format(result_))),
          timeout_(std::chrono::duration_cast<std::chrono::nanoseconds>(options.timeout)),
          rows_(static_cast<std::uint32_t>(
              std::min<std::size_t>(divide_up(rest_.size(), sheet_blocks * block_bytes_), sheet_blocks))),
          instance_(options, nullptr),
          device_(instance_, adapter_for(instance_, texture.format.blocks), nullptr),
          submitter_(device_),
          blocks_(sheet(texture.format.blocks)),
          texels_(sheet(blitted_.format)),
          upload_(vulkan::create_buffer(device_, capacity() * block_bytes_, 0, vulkan::Placement::mapped)),
          download_(
              vulkan::create_buffer(device_, capacity() * 16 * blitted_.texel_bytes(), 0, vulkan::Placement::mapped)),
          next_(capacity()) {}

    /// Writes the top left `width` by `height` texels of the next block.
    void take(std::byte* to, std::size_t pitch, std::size_t width, std::size_t height) {
        if (next_ == capacity()) decode_sheet();
        const std::size_t texel = blitted_.texel_bytes();
        const std::size_t corner = 4 * (next_ / sheet_blocks * sheet_width + next_ % sheet_blocks);
        ++next_;
        for (std::size_t y = 0; y < height; ++y, to += pitch) {
            const std::byte* from = download_.memory.mapped + (corner + y * sheet_width) * texel;
            if (texel == result_.texel_bytes()) {
                std::memcpy(to, from, width * texel);
                continue;
            }
            for (std::size_t x = 0; x < width; ++x)
                encode_texel(result_, decode_texel(blitted_, from + x * texel), to + x * result_.texel_bytes());
        }
    }

private:
    [[nodiscard]] std::size_t capacity() const { return std::size_t{sheet_blocks} * rows_; }

    [[nodiscard]] vulkan::DeviceImage sheet(VkFormat format) const {
        const ImageDesc desc{.format = format,
                             .extent = {sheet_width, 4 * rows_},
                             .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
        return vulkan::create_image(device_, desc, vulkan::Placement::device);
    }

    void decode_sheet() {
        const std::size_t size = std::min(rest_.size(), capacity() * block_bytes_);
        std::memcpy(upload_.memory.mapped, rest_.data(), size);
        std::memset(upload_.memory.mapped + size, 0, capacity() * block_bytes_ - size);
        rest_ = rest_.subspan(size);
        next_ = 0;

        constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
        constexpr VkImageSubresourceLayers colour{.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};
        const VkBufferImageCopy copy{.imageSubresource = colour, .imageExtent = {sheet_width, 4 * rows_, 1}};
        const VkOffset3D end{sheet_width, static_cast<std::int32_t>(4 * rows_), 1};
        const VkImageBlit blit{
            .srcSubresource = colour, .srcOffsets = {{}, end}, .dstSubresource = colour, .dstOffsets = {{}, end}};
        vulkan::Recording recording(submitter_);
        VkCommandBuffer commands = recording.get();
        for (VkImage image : {blocks_.handle.get(), texels_.handle.get()})
            vulkan::transition(device_, commands, image, vulkan::whole_range({}), {.from = VK_IMAGE_LAYOUT_UNDEFINED});
        device_.vk.CmdCopyBufferToImage(commands, upload_.handle.get(), blocks_.handle.get(), general, 1, &copy);
        device_.barrier(commands);
        device_.vk.CmdBlitImage(commands, blocks_.handle.get(), general, texels_.handle.get(), general, 1, &blit,
                                VK_FILTER_NEAREST);
        device_.barrier(commands);
        device_.vk.CmdCopyImageToBuffer(commands, texels_.handle.get(), general, download_.handle.get(), 1, &copy);
        device_.barrier(commands);
        if (submitter_.progress().wait(recording.submit(), timeout_)) return;
        instance_.abandoned = device_.abandoned = true;
        fail(ErrorCode::timeout, "{} did not finish in time", device_.adapter.name);
    }

    std::span<const std::byte> rest_;
    std::size_t block_bytes_;
    const FormatInfo& result_;
    const FormatInfo& blitted_;
    std::chrono::nanoseconds timeout_;
    std::uint32_t rows_;
    vulkan::Instance instance_;
    vulkan::Device device_;
    vulkan::Submitter submitter_;
    vulkan::DeviceImage blocks_;
    vulkan::DeviceImage texels_;
    vulkan::DeviceBuffer upload_;
    vulkan::DeviceBuffer download_;
    std::size_t next_;
};

}  // namespace

HostImage decompressed(const StoredTexture& texture, const ContextOptions& options) try {
    BlockStream stream(texture, options);
    HostImage image(texture.desc);
    const std::size_t texel = format_info(texture.desc.format).texel_bytes();
    std::byte* slice = image.bytes().data();
    for (std::uint32_t level = 0; level < texture.desc.levels; ++level) {
        const Extent size = texture.desc.level_extent(level);
        const std::size_t pitch = size.width * texel;
        for (std::uint32_t count = 0; count < texture.desc.slice_count(level); ++count, slice += size.height * pitch) {
            for (std::uint32_t y = 0; y < size.height; y += 4) {
                for (std::uint32_t x = 0; x < size.width; x += 4) {
                    stream.take(slice + y * pitch + x * texel, pitch, std::min(size.width - x, 4U),
                                std::min(size.height - y, 4U));
                }
            }
        }
    }
    return image;
} catch (const Error& error) {
    fail(error.code(), "{} is decoded on a Vulkan device: {}", texture.format.name, error.what());
}

}  // namespace texelink::io
