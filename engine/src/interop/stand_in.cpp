#include "interop/stand_in.hpp"

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "interop/core.hpp"
#include "interop/placement.hpp"
#include "vulkan/shader_copy.hpp"

namespace texelink::detail {
namespace {

constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;

/// How one image's texels get into another.
enum class Way : std::uint8_t { copy, resolve, blit, shader };

bool has_usage(const ImageState& image, VkImageUsageFlags usage) { return (image.desc.usage & usage) != 0; }

Way way_out_of(const ImageState& image) {
    const bool is_plain = find_engine_format(image.desc.format) == nullptr;
    const bool single = image.samples == VK_SAMPLE_COUNT_1_BIT;
    const bool transfers = has_usage(image, VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    const bool suits_shader = !seen_format(image.desc.format).is_integer() && !image.plane;
    if (transfers && is_plain && single) return Way::copy;
    if (suits_shader && has_usage(image, VK_IMAGE_USAGE_SAMPLED_BIT)) return Way::shader;
    if (transfers && is_plain) return Way::resolve;
    if (transfers && single && !is_depth(image.desc.format)) return Way::blit;
    throw Error(ErrorCode::unsupported,
                fmt::format("it cannot be read: create it with {}",
                            suits_shader ? "VK_IMAGE_USAGE_SAMPLED_BIT" : "VK_IMAGE_USAGE_TRANSFER_SRC_BIT"));
}

/// Empty if its usage allows no way back from a stand-in.
std::optional<Way> way_into(const ImageState& image) {
    const VkFormat format = image.desc.format;
    const bool transfers = has_usage(image, VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    if (transfers && !is_packed(format)) return Way::copy;
    if (has_usage(image, VK_IMAGE_USAGE_STORAGE_BIT) && vulkan::has_shader_format(format) && !image.plane)
        return Way::shader;
    if (!transfers) return std::nullopt;
    const VkFormatFeatureFlags features =
        vulkan::format_features(image.core.devices.device, format, vulkan::Placement::device);
    return (features & VK_FORMAT_FEATURE_BLIT_DST_BIT) != 0 ? Way::blit : Way::copy;
}

/// A shader cannot store to an sRGB or blue-first format, so it writes those bits through a plain one.
VkFormat storable_twin(VkFormat format) {
    if (vulkan::has_shader_format(format)) return format;
    return format_info(format).bits == 10 ? VK_FORMAT_A2B10G10R10_UNORM_PACK32 : VK_FORMAT_R8G8B8A8_UNORM;
}

/// A plain image of the same size, which `way` can fill with texels of `format`.
ImageDesc target_for(const ImageState& image, Way way, VkFormat format) {
    ImageDesc desc = image.desc;
    desc.name.clear();
    desc.format = way == Way::shader ? storable_twin(format) : format;
    desc.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    if (way == Way::shader) desc.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    if (way == Way::resolve) desc.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    return desc;
}

/// For Vulkan alone. It is in no layout yet.
std::shared_ptr<ImageState> create_unshared(const ImageState& like, const ImageDesc& desc) {
    auto image = std::make_shared<ImageState>(like.core);
    image->label = like.label;
    image->desc = desc;
    image->regions = vulkan::packed_regions(desc);
    image->image = vulkan::create_image(like.core.devices.device, desc, vulkan::Placement::device);
    return image;
}

void discard_contents(const ImageState& image, VkCommandBuffer commands) {
    vulkan::transition(image.core.devices.device, commands, image.image.handle.get(), vulkan::whole_range(image.desc),
                       {.from = VK_IMAGE_LAYOUT_UNDEFINED});
}

void record_transfer(const ImageState& from, const ImageState& to, Way way, VkCommandBuffer commands) {
    const vulkan::Functions& vk = from.core.devices.device.vk;
    VkImage source = from.image.handle.get();
    VkImage target = to.image.handle.get();
    for (std::uint32_t level = 0; level < from.desc.levels; ++level) {
        const VkImageSubresourceLayers read = from.regions[level].imageSubresource;
        const VkImageSubresourceLayers written = to.regions[level].imageSubresource;
        const VkExtent3D size = from.regions[level].imageExtent;
        if (way == Way::copy) {
            const VkImageCopy region{.srcSubresource = read, .dstSubresource = written, .extent = size};
            vk.CmdCopyImage(commands, source, general, target, general, 1, &region);
        } else if (way == Way::resolve) {
            const VkImageResolve region{.srcSubresource = read, .dstSubresource = written, .extent = size};
            vk.CmdResolveImage(commands, source, general, target, general, 1, &region);
        } else {
            const VkOffset3D end{static_cast<int>(size.width), static_cast<int>(size.height),
                                 static_cast<int>(size.depth)};
            const VkImageBlit region{
                .srcSubresource = read, .srcOffsets = {{}, end}, .dstSubresource = written, .dstOffsets = {{}, end}};
            vk.CmdBlitImage(commands, source, general, target, general, 1, &region, VK_FILTER_NEAREST);
        }
    }
}

/// Both images must outlive the step, which leaves each in the layout that it rests in. See ShaderCopy for `stored_as`.
CopyStep copy_step(const ImageState& from, const ImageState& to, Way way, VkFormat stored_as) {
    std::shared_ptr<const vulkan::ShaderCopy> shader;
    if (way == Way::shader) {
        shader = std::make_shared<vulkan::ShaderCopy>(from.core.devices.device, from.core.caches.copy_pipelines,
                                                      vulkan::CopyEnd{from.image.handle.get(), from.desc, from.samples},
                                                      vulkan::CopyEnd{to.image.handle.get(), to.desc}, stored_as);
    }
    return [&from, &to, way, shader](VkCommandBuffer commands) {
        from.enter_general_layout(commands);
        to.enter_general_layout(commands);
        if (shader) {
            shader->record(commands);
        } else {
            record_transfer(from, to, way, commands);
        }
        from.leave_general_layout(commands);
        to.leave_general_layout(commands);
    };
}

/// Where the device can neither store nor blit to a packed format, a shader makes its bits, and those are copied.
CopyStep packing_step(const ImageState& stand_in, const ImageState& image) {
    ImageDesc desc = target_for(image, Way::copy, VK_FORMAT_R32_UINT);
    desc.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    const std::shared_ptr<ImageState> bits = create_unshared(image, desc);
    return [bits, pack = copy_step(stand_in, *bits, Way::shader, image.desc.format),
            copy = copy_step(*bits, image, Way::copy, image.desc.format)](VkCommandBuffer commands) {
        discard_contents(*bits, commands);
        pack(commands);
        bits->core.devices.device.barrier(commands);
        copy(commands);
    };
}

void take_side_of(Resource& resource, std::shared_ptr<Resource> stand_in) {
    resource.transport = stand_in->transport;
    resource.side = std::move(stand_in->side);
    resource.stand_in.resource = std::move(stand_in);
}

}  // namespace

void add_stand_in(ImageState& image, Transport transport) {
    const Way way = way_out_of(image);
    const VkFormat seen = seen_format(image.desc.format).format;
    ImageDesc desc = target_for(image, way, seen);
    desc.transport = transport;
    const std::shared_ptr<ImageState> stand_in = create_plain_image(image.core, desc, seen, image.label);
    image.attached = stand_in->attached;
    take_side_of(image, stand_in);
    image.stand_in.fill = copy_step(image, *stand_in, way, seen);

    if (!image.store_obstacle().empty()) return;
    const std::optional<Way> way_back = way_into(image);
    if (!way_back) return;
    image.stand_in.make_write_back = [&image, &shared = *stand_in, way_back] {
        if (way_back == Way::copy && is_packed(image.desc.format)) return packing_step(shared, image);
        return copy_step(shared, image, *way_back, image.desc.format);
    };
}

void add_stand_in(BufferState& buffer, Transport transport) {
    if ((buffer.desc.usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) == 0)
        throw Error(ErrorCode::unsupported, "it cannot be read: create it with VK_BUFFER_USAGE_TRANSFER_SRC_BIT");
    const std::shared_ptr<BufferState> stand_in =
        create_plain_buffer(buffer.core, {.size = buffer.desc.size, .transport = transport}, buffer.label);
    take_side_of(buffer, stand_in);
    VkBuffer shared = stand_in->buffer.handle.get();
    buffer.stand_in.fill = [&buffer, shared](VkCommandBuffer commands) { buffer.record_copy_to(commands, shared); };
    if (!buffer.takes_copies()) return;
    buffer.stand_in.make_write_back = [&buffer, shared] {
        return CopyStep([&buffer, shared](VkCommandBuffer commands) { buffer.record_copy_from(commands, shared); });
    };
}

const ImageState& resolved_image(ImageState& image) {
    const std::scoped_lock lock(image.making_resolved);
    if (!image.resolved.resource) {
        const Way way = way_out_of(image);
        VkFormat format = seen_format(image.desc.format).format;
        // The result is sampled through Vulkan, so its bits must mean what its format says.
        if (way == Way::shader && !vulkan::has_shader_format(format)) format = VK_FORMAT_R32G32B32A32_SFLOAT;
        const std::shared_ptr<ImageState> target = create_unshared(image, target_for(image, way, format));
        image.resolved = {.resource = target, .fill = copy_step(image, *target, way, format)};
    }
    return dynamic_cast<const ImageState&>(*image.resolved.resource);
}

void record_resolve(ImageState& image, VkCommandBuffer commands) {
    const ImageState& resolved = resolved_image(image);
    const vulkan::Device& device = image.core.devices.device;
    device.barrier(commands);
    discard_contents(resolved, commands);
    image.resolved.fill(commands);
    device.barrier(commands);
}

StandIn make_conversion(const ImageState& image) {
    const Way way = way_out_of(image);
    const VkFormat seen = seen_format(image.desc.format).format;
    const std::shared_ptr<ImageState> target = create_unshared(image, target_for(image, way, seen));
    const auto fill = [&into = *target, copy = copy_step(image, *target, way, seen)](VkCommandBuffer commands) {
        discard_contents(into, commands);
        copy(commands);
    };
    return {.resource = target, .fill = fill};
}

HostImage download_converted(ImageState& image) {
    Core& core = image.core;
    image.order_use_now(Effect::reads, "downloaded");
    const auto copy = std::make_shared<StandIn>(make_conversion(image));
    vulkan::Recording recording(core.devices.submitter);
    core.devices.device.barrier(recording.get());
    copy->fill(recording.get());
    recording.submit();

    HostImage result(host_desc(image.desc, seen_format(image.desc.format).format));
    try {
        download(*copy->resource, result.bytes());
    } catch (...) {
        core.retired.retire_submitted(copy);
        throw;
    }
    return result;
}

}  // namespace texelink::detail
