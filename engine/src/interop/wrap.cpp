// Images and buffers that stay the application's: what it says of them is checked, and they become resources.

#include "texelink/wrap.hpp"

#include <algorithm>
#include <thread>

#include "base/fail.hpp"
#include "base/format_names.hpp"
#include "base/shapes.hpp"
#include "interop/core.hpp"
#include "interop/placement.hpp"

namespace texelink {
namespace {

struct PlanarFormat {
    VkFormat format;
    VkFormat luma;
    VkFormat chroma;  ///< Half as wide, and half as high.
};

constexpr auto planar_formats = std::to_array<PlanarFormat>({
    {VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM},
    {VK_FORMAT_G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM},
    {VK_FORMAT_G16_B16R16_2PLANE_420_UNORM, VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM},
});

void require(bool holds, const std::string& name, std::string_view what) {
    if (!holds) fail(ErrorCode::invalid_argument, "{}{}wrap() needs {}", name, name.empty() ? "" : ": ", what);
}

template <class Handle>
vulkan::Owned<Handle> borrowed(Handle handle) {
    return {handle, [](Handle) {}};
}

bool is_cube_compatible(const VkImageCreateInfo& info) {
    return (info.flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) != 0;
}

Shape natural_shape(const VkImageCreateInfo& info) {
    if (info.imageType == VK_IMAGE_TYPE_3D) return Shape::d3;
    if (info.imageType == VK_IMAGE_TYPE_1D) return info.arrayLayers > 1 ? Shape::d1_array : Shape::d1;
    if (is_cube_compatible(info) && info.arrayLayers % 6 == 0)
        return info.arrayLayers > 6 ? Shape::cube_array : Shape::cube;
    return info.arrayLayers > 1 ? Shape::d2_array : Shape::d2;
}

ImageDesc describe(const WrappedImage& wrapped) {
    const VkImageCreateInfo& info = *wrapped.create_info;
    ImageDesc desc{.format = info.format,
                   .extent = {info.extent.width, info.extent.height, info.extent.depth},
                   .shape = wrapped.shape.value_or(natural_shape(info)),
                   .layers = info.arrayLayers,
                   .levels = info.mipLevels,
                   .usage = info.usage,
                   .name = wrapped.name};
    const GeometryInfo& shape = info_of(desc.shape);
    require(shape.axes == info_of(natural_shape(info)).axes, wrapped.name, "a shape with the axes of the image's type");
    if (shape.cube) {
        require(info_of(natural_shape(info)).cube, wrapped.name, "a cube-compatible image, with six layers a cube");
        desc.layers /= 6;
    }

    const auto* planar = std::ranges::find(planar_formats, info.format, &PlanarFormat::format);
    if (planar == planar_formats.end()) {
        require(!wrapped.plane, wrapped.name, fmt::format("no plane for {}", describe_format(info.format)));
    } else {
        require(wrapped.plane && *wrapped.plane <= 1, wrapped.name,
                "a plane of this image: 0 for luma, or 1 for chroma");
        desc.format = wrapped.plane == 0U ? planar->luma : planar->chroma;
        if (wrapped.plane == 1U) desc.extent = {info.extent.width / 2, info.extent.height / 2};
    }
    validate(desc);
    return desc;
}

/// Why memory that is bound so cannot be shared, or nothing. `chain` is that of the resource's create info.
std::string binding_obstacle(const ApplicationMemory& memory, const void* chain, VkSharingMode mode) {
    if (memory.handle == VK_NULL_HANDLE) return "wrap() was not given its memory";
    if (!vulkan::is_made_for_export(chain)) return "it was not created for export as an opaque descriptor";
    return mode == VK_SHARING_MODE_EXCLUSIVE ? "" : "its sharing mode is not exclusive";
}

/// A twin must be made just as the image was, and the proof reads and writes it by copies.
std::string twin_obstacle(const WrappedImage& wrapped, const ImageDesc& desc) {
    const VkImageCreateInfo& info = *wrapped.create_info;
    constexpr VkImageUsageFlags transfers = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    if (info.tiling != VK_IMAGE_TILING_OPTIMAL) return "its tiling is not optimal";
    if (wrapped.plane) return "it is a plane of an image";
    if (is_cube_compatible(info) != info_of(desc.shape).cube) return "it is cube-compatible, and not used as a cube";
    if ((info.usage & transfers) != transfers) return "its layout can be proved only if it has both transfer usages";
    if (!vulkan::has_known_chain(info))
        return "its create info has an extension, or a type of handle, that may change its layout";
    return "";
}

vulkan::Memory borrow_memory(const ApplicationMemory& memory, VkDeviceSize needed, const std::string& name) {
    if (memory.handle == VK_NULL_HANDLE) return {};
    require(memory.offset <= memory.size && needed <= memory.size - memory.offset, name,
            fmt::format("the size of the whole VkDeviceMemory: {} bytes at offset {} do not fit in {}", needed,
                        memory.offset, memory.size));
    require(!memory.dedicated || memory.offset == 0, name, "the offset 0 in memory that is dedicated");
    return {
        .handle = borrowed(memory.handle), .size = memory.size, .offset = memory.offset, .dedicated = memory.dedicated};
}

/// The application may free its resource as soon as the wrapper is gone, and knows nothing of the library's own
/// submits. So the wrapper waits for those, by the few calls that any thread may make.
void wait_for_library_at_end(detail::Resource& resource) {
    resource.core.retired.before_retiring(&resource, [&resource] {
        if (!resource.is_used_by_library) return;
        const vulkan::Submitter& submitter = resource.core.devices.submitter;
        const std::uint64_t last = submitter.last_submitted();
        const auto start = std::chrono::steady_clock::now();
        while (submitter.progress().peek().value_or(last) < last &&
               std::chrono::steady_clock::now() - start < resource.core.options.timeout)
            std::this_thread::sleep_for(std::chrono::microseconds(50));
    });
}

}  // namespace

Image Context::wrap(const WrappedImage& wrapped) {
    const vulkan::Device& device = core().devices.device;
    require(wrapped.image != VK_NULL_HANDLE, wrapped.name, "the VkImage");
    require(wrapped.create_info != nullptr, wrapped.name, "the VkImageCreateInfo that the image was created with");
    require(wrapped.layout != VK_IMAGE_LAYOUT_UNDEFINED && wrapped.layout != VK_IMAGE_LAYOUT_PREINITIALIZED,
            wrapped.name, "the layout that the image is in when a pass begins, which cannot be the undefined one");
    const VkImageCreateInfo& info = *wrapped.create_info;
    require((info.flags & VK_IMAGE_CREATE_DISJOINT_BIT) == 0, wrapped.name, "an image whose planes are not disjoint");
    core_->collect();

    auto image = std::make_shared<detail::ImageState>(*core_);
    image->desc = describe(wrapped);
    image->label = detail::label_for(image->desc);
    image->is_exposed = true;
    image->resting_layout = wrapped.layout;
    image->samples = info.samples;
    image->plane = wrapped.plane;
    image->regions = vulkan::packed_regions(image->desc);
    if (wrapped.plane) {
        for (VkBufferImageCopy& region : image->regions)
            region.imageSubresource.aspectMask = VK_IMAGE_ASPECT_PLANE_0_BIT << *wrapped.plane;
    }
    VkMemoryRequirements needs{};
    device.vk.GetImageMemoryRequirements(device.handle(), wrapped.image, &needs);
    image->image = {borrow_memory(wrapped.memory, needs.size, wrapped.name), borrowed(wrapped.image)};
    image->recipe = vulkan::ImageRecipe(info);
    image->sharing_obstacle = binding_obstacle(wrapped.memory, info.pNext, info.sharingMode);
    if (image->sharing_obstacle.empty()) image->sharing_obstacle = twin_obstacle(wrapped, image->desc);
    image->was_given_memory = wrapped.memory.handle != VK_NULL_HANDLE;
    attach_later(*image, wrapped.transport);
    wait_for_library_at_end(*image);
    core_->roster.add({.resource = image, .is_wrapped = true});
    return detail::Access::make<Image>(core_, std::move(image));
}

Buffer Context::wrap(const WrappedBuffer& wrapped) {
    require(wrapped.buffer != VK_NULL_HANDLE, wrapped.name, "the VkBuffer");
    require(wrapped.create_info != nullptr, wrapped.name, "the VkBufferCreateInfo that the buffer was created with");
    const VkBufferCreateInfo& info = *wrapped.create_info;
    core().collect();

    auto buffer = std::make_shared<detail::BufferState>(*core_);
    buffer->desc = {.size = info.size, .usage = info.usage, .name = wrapped.name};
    buffer->label = detail::label_for(buffer->desc);
    buffer->is_wrapped = true;
    buffer->is_exposed = true;
    buffer->buffer = {borrow_memory(wrapped.memory, info.size, wrapped.name), borrowed(wrapped.buffer)};
    buffer->sharing_obstacle = binding_obstacle(wrapped.memory, info.pNext, info.sharingMode);
    buffer->was_given_memory = wrapped.memory.handle != VK_NULL_HANDLE;
    attach_later(*buffer, wrapped.transport);
    wait_for_library_at_end(*buffer);
    core_->roster.add({.resource = buffer, .is_wrapped = true});
    return detail::Access::make<Buffer>(core_, std::move(buffer));
}

}  // namespace texelink
