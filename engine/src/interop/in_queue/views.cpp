#include "interop/in_queue/views.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "interop/core.hpp"
#include "interop/resource.hpp"

namespace texelink::detail {
namespace {

[[noreturn]] void refuse(const ImageState& image, std::string_view use, std::string_view why) {
    fail(ErrorCode::unsupported, "{} ({}) cannot be {} in the queue: {}", image.label, name_of(image.desc.format), use,
         why);
}

bool format_offers(const ImageState& image, VkFormatFeatureFlags feature) {
    const vulkan::Device& device = image.core.devices.device;
    return (vulkan::format_features(device, image.desc.format, vulkan::Placement::device) & feature) != 0;
}

bool has_border_colour(const Sampler& sampler) { return sampler.border != std::array<float, 4>{}; }

/// On the stream a fetch gives channels in memory order, and 0 for a missing alpha. Typed handles count on the first,
/// and plain kernels on both.
VkComponentMapping as_on_the_stream(const FormatInfo& seen) {
    if (seen.bgra) return {.r = VK_COMPONENT_SWIZZLE_B, .b = VK_COMPONENT_SWIZZLE_R};
    return {.a = seen.channels < 4 ? VK_COMPONENT_SWIZZLE_ZERO : VK_COMPONENT_SWIZZLE_IDENTITY};
}

/// Whether the image was created for views of a format other than its own.
bool allows_view_as(const ImageState& image, VkFormat format) {
    if (!image.recipe || (image.recipe->info.flags & VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT) == 0) return false;
    return image.recipe->view_formats.empty() || std::ranges::count(image.recipe->view_formats, format) > 0;
}

/// Surfaces move raw bytes, so where its own format cannot be stored to, another of the same size will do.
VkFormat storage_format(const ImageState& image) {
    if (format_offers(image, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT)) return image.desc.format;
    switch (image.desc.format) {
    case VK_FORMAT_R8G8B8A8_SRGB: return VK_FORMAT_R8G8B8A8_UNORM;
    case VK_FORMAT_B8G8R8A8_SRGB: return VK_FORMAT_B8G8R8A8_UNORM;
    case VK_FORMAT_A2R10G10B10_UNORM_PACK32: return VK_FORMAT_A2B10G10R10_UNORM_PACK32;
    case VK_FORMAT_E5B9G9R9_UFLOAT_PACK32: return VK_FORMAT_R32_UINT;
    default: return VK_FORMAT_UNDEFINED;
    }
}

VkImageAspectFlags aspect_of(const ImageState& image) {
    if (image.plane) return VkImageAspectFlags{VK_IMAGE_ASPECT_PLANE_0_BIT} << *image.plane;
    return vulkan::texel_aspect(image.desc.format);
}

ImageHandle facts_of(const ImageDesc& desc, std::uint32_t level, std::uint32_t levels) {
    const Extent size = desc.level_extent(level);
    const FormatInfo& seen = seen_format(desc.format);
    return {.width = size.width,
            .height = size.height,
            .depth = size.depth,
            .layers = static_cast<std::uint16_t>(desc.layers),
            .levels = static_cast<std::uint8_t>(levels),
            .geometry = geometry_of(desc.shape),
            .format = device_format(seen),
            .element = element_of(seen, false),
            .normalized = true};
}

}  // namespace

Sampler queue_sampler(const ImageState& image, const ImageState& texels, Sampler sampler) {
    const GeometryInfo& shape = info_of(image.desc.shape);
    const FormatInfo& seen = seen_format(image.desc.format);
    validate(sampler, shape.geometry);
    if (sampler.read_element && !seen.is_integer())
        refuse(image, "read as codes", "a view reads its own format; give the image an integer format");
    sampler.read_element = false;
    if (shape.cube) {
        sampler.normalized = true;
    } else {
        sampler.seamless = true;
    }
    if (std::ranges::count(sampler.address, AddressMode::border) == 0) sampler.border = {};
    if (seen.bgra && has_border_colour(sampler))
        refuse(image, "sampled with a border colour", "Vulkan leaves that undefined for a view with blue first");
    if (!sampler.normalized) {
        if (shape.array || shape.axes == 3)
            refuse(image, "sampled with texel coordinates", "Vulkan allows those for plain 1D and 2D images alone");
        std::fill(sampler.address.begin() + shape.axes, sampler.address.end(), AddressMode::clamp);
    }
    if (image.desc.levels == 1) sampler.mip_filter = Filter::point;
    const bool blends =
        !seen.is_integer() && (sampler.filter == Filter::linear || sampler.mip_filter == Filter::linear);
    if (blends && !format_offers(texels, VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT))
        refuse(image, "filtered", "the Vulkan device cannot filter its format; use point_clamp");
    return sampler;
}

bool converts_differently_in_queue(const ImageState& image) {
    const FormatInfo& seen = seen_format(image.desc.format);
    return seen.bgra || seen.type == ChannelType::srgb || storage_format(image) != image.desc.format;
}

QueueView QueueViews::sampled(const ImageState& image, const ImageState& texels, const Sampler& sampler) {
    if ((texels.desc.usage & VK_IMAGE_USAGE_SAMPLED_BIT) == 0)
        refuse(image, "sampled", "it was created without VK_IMAGE_USAGE_SAMPLED_BIT");
    const std::uint32_t levels = sampler.normalized ? image.desc.levels : 1;
    // Vulkan defines a border colour only for views that are not swizzled.
    const Key key{VK_IMAGE_USAGE_SAMPLED_BIT, 0, levels, !has_border_colour(sampler)};
    QueueView made{view(image, texels, key, texels.desc.format), facts_of(image.desc, 0, levels)};
    made.facts.normalized = sampler.normalized;
    return made;
}

QueueView QueueViews::storage(const ImageState& image, std::uint32_t level) {
    const ImageDesc& desc = image.desc;
    if (level >= desc.levels)
        fail(ErrorCode::invalid_argument, "{} has no level {}; its last is {}", image.label, level, desc.levels - 1);
    if (!image.store_obstacle().empty())
        fail(ErrorCode::invalid_argument, "{} has no surface: {}", image.label, image.store_obstacle());
    const VkFormat format = storage_format(image);
    if (format == VK_FORMAT_UNDEFINED) refuse(image, "a surface", "the Vulkan device cannot store to that format");
    if (format != desc.format && !allows_view_as(image, format)) {
        refuse(image, "a surface",
               fmt::format("the Vulkan device cannot store to that format. Wrap an image with storage usage and the "
                           "flags MUTABLE_FORMAT and EXTENDED_USAGE, which may be viewed as {}",
                           name_of(format)));
    }
    if ((desc.usage & VK_IMAGE_USAGE_STORAGE_BIT) == 0)
        refuse(image, "a surface", "it was created without VK_IMAGE_USAGE_STORAGE_BIT");
    QueueView made{view(image, image, {VK_IMAGE_USAGE_STORAGE_BIT, level, 1, false}, format), facts_of(desc, level, 1)};
    if (desc.format == VK_FORMAT_B10G11R11_UFLOAT_PACK32) made.facts.format = Format::rg11b10_float;
    if (desc.format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32) made.facts.format = Format::rgb9e5_float;
    return made;
}

VkImageView QueueViews::view(const ImageState& image, const ImageState& texels, const Key& key, VkFormat format) {
    if (image.plane && !allows_view_as(image, format))
        refuse(image, "used", "a view of a plane needs an image with VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT");
    const std::scoped_lock lock(mutex_);
    vulkan::Owned<VkImageView>& cached = views_[key];
    if (cached) return cached.get();

    const auto [usage, first_level, levels, swizzled] = key;
    // Surfaces see a cube's faces as layers.
    const bool faces = usage == VK_IMAGE_USAGE_STORAGE_BIT && info_of(image.desc.shape).cube;
    if (image.desc.shape == Shape::cube_array && !faces) vulkan::require_cube_arrays(image.core.devices.device);
    const VkImageViewUsageCreateInfo only{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, .usage = usage};
    const VkImageViewCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .pNext = &only,
        .image = texels.image.handle.get(),
        .viewType = vulkan::view_type(faces ? Shape::d2_array : image.desc.shape),
        .format = format,
        .components = swizzled ? as_on_the_stream(seen_format(image.desc.format)) : VkComponentMapping{},
        .subresourceRange = {aspect_of(texels), first_level, levels, 0, image.desc.layer_count()}};
    const vulkan::Device& device = image.core.devices.device;
    cached = device.create(device.vk.CreateImageView, device.vk.DestroyImageView, info, "vkCreateImageView");
    return cached.get();
}

}  // namespace texelink::detail
