// Mips made on the device. Where a level is exactly half of the one before, a filtering blit gives its averages. At any
// other size a blit would skip texels, so a shader averages into floats, and a blit only converts those.

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "render/bindings.hpp"
#include "shrink1.comp.spv.hpp"
#include "shrink2.comp.spv.hpp"
#include "shrink3.comp.spv.hpp"

namespace texelink {
namespace {

using detail::FrameState;
using detail::Usage;

constexpr std::string_view action = "given mips";

struct BlitSource {
    VkImage image;
    std::uint32_t level;
    Extent extent;
    VkFilter filter;
};

VkOffset3D corner(Extent size) {
    return {static_cast<std::int32_t>(size.width), static_cast<std::int32_t>(size.height),
            static_cast<std::int32_t>(size.depth)};
}

VkFormatFeatureFlags features_of(const FrameState& frame, const Image& image) {
    return vulkan::format_features(frame.queue.device(), image.desc().format, vulkan::Placement::device);
}

void check_image(const FrameState& frame, const Image& image) {
    const VkFormat format = image.desc().format;
    if (is_depth(format) || is_compressed(format) || seen_format(format).is_integer()) {
        fail(ErrorCode::invalid_argument, "{} cannot be {}: integers, depth and compressed blocks cannot be averaged",
             detail::label_of(image), action);
    }
    for (const VkImageUsageFlags usage :
         {VK_IMAGE_USAGE_SAMPLED_BIT, VK_IMAGE_USAGE_TRANSFER_SRC_BIT, VK_IMAGE_USAGE_TRANSFER_DST_BIT})
        detail::require_usage(image, usage, action);
    if ((features_of(frame, image) & VK_FORMAT_FEATURE_BLIT_DST_BIT) == 0)
        fail(ErrorCode::unsupported, "{} cannot be {}: the Vulkan device cannot blit to its format",
             detail::label_of(image), action);
}

bool can_halve(const FrameState& frame, const Image& image, Extent from) {
    constexpr VkFormatFeatureFlags needed =
        VK_FORMAT_FEATURE_BLIT_SRC_BIT | VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
    const bool is_even = from.width % 2 == 0 && from.height % 2 == 0 && from.depth == 1;
    return is_even && (features_of(frame, image) & needed) == needed;
}

void blit(FrameState& frame, const BlitSource& source, const Image& image, std::uint32_t level) {
    const std::uint32_t layers = image.desc().layer_count();
    const VkImageBlit region{.srcSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, source.level, 0, layers},
                             .srcOffsets = {{}, corner(source.extent)},
                             .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, layers},
                             .dstOffsets = {{}, corner(image.desc().level_extent(level))}};
    frame.renderer->barriers.use(source.image, Usage::copy_read);
    frame.use(image, Usage::copy_write, action);
    frame.begin_step();
    frame.queue.device().vk.CmdBlitImage(frame.commands(), source.image, VK_IMAGE_LAYOUT_GENERAL, detail::raw(image),
                                         VK_IMAGE_LAYOUT_GENERAL, 1, &region, source.filter);
    frame.end_step();
}

/// As shrink.comp counts it.
std::array<std::uint32_t, 4> size_with_layers(const ImageDesc& desc, std::uint32_t level) {
    const Extent size = desc.level_extent(level);
    if (info_of(desc.shape).axes == 1) return {size.width, desc.layers, 1, 0};
    return {size.width, size.height, desc.slice_count(level), 0};
}

/// Leaves the texels for `level` in the corner of a temporary image of floats, whose size is `room`.
VkImage average(FrameState& frame, const Image& image, std::uint32_t level, Extent room) {
    constexpr std::array shapes{Shape::d1_array, Shape::d2_array, Shape::d3};
    const std::array<std::span<const std::uint32_t>, 3> shaders{shrink1_comp_spv, shrink2_comp_spv, shrink3_comp_spv};
    const ImageDesc& desc = image.desc();
    const std::size_t kind = info_of(desc.shape).axes - 1;
    std::optional<detail::PipelineState>& pipeline = frame.renderer->shrinkers.at(kind);
    if (!pipeline) pipeline.emplace(frame.queue, PipelineDesc{.compute = shaders.at(kind)});

    frame.use(image, Usage::dispatch_read, action);
    const auto floats = frame.use({.format = VK_FORMAT_R32G32B32A32_SFLOAT,
                                   .shape = shapes.at(kind),
                                   .extent = room,
                                   .layers = desc.layer_count(),
                                   .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT},
                                  Usage::dispatch_write);
    VkImageView source =
        detail::part_view(image, {vulkan::view_type(shapes.at(kind)), level - 1, 0, desc.layer_count()});
    const auto descriptors = std::to_array<detail::Descriptor>(
        {{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
          {frame.queue.sampler(point_clamp, desc.format, 1), source, VK_IMAGE_LAYOUT_GENERAL}},
         {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, {VK_NULL_HANDLE, floats.view, VK_IMAGE_LAYOUT_GENERAL}}});
    const std::array threads = size_with_layers(desc, level);
    const std::array sizes{size_with_layers(desc, level - 1), threads};
    dispatch(frame, prepare(frame, *pipeline, nullptr, descriptors), bytes_of(sizes),
             {divide_up(threads[0], 8U), divide_up(threads[1], 8U), threads[2]});
    return floats.image;
}

}  // namespace

void Frame::generate_mips(const Image& image) {
    FrameState& frame = state();
    check_image(frame, image);
    std::optional<Extent> room;
    for (std::uint32_t level = 1; level < image.desc().levels; ++level) {
        const Extent from = image.desc().level_extent(level - 1);
        const Extent to = image.desc().level_extent(level);
        if (can_halve(frame, image, from)) {
            blit(frame, {detail::raw(image), level - 1, from, VK_FILTER_LINEAR}, image, level);
            continue;
        }
        if (!room) room = to;
        blit(frame, {average(frame, image, level, *room), 0, to, VK_FILTER_NEAREST}, image, level);
    }
}

}  // namespace texelink
