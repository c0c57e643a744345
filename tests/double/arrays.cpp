// The double's rules for imports, arrays, textures and surfaces.

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/shapes.hpp"
#include "double/driver.hpp"

namespace texelink::test::calls {
namespace {

template <class Range>
bool all_zero(const Range& reserved) {
    return std::ranges::all_of(reserved, [](auto word) { return word == 0; });
}

/// The format that an array's elements have when they are read as `flags` say.
const FormatInfo& format_of(CUarray_format elements, unsigned channels, unsigned flags = CU_TRSF_READ_AS_INTEGER) {
    require(channels == 1 || channels == 2 || channels == 4, "an array has 1, 2 or 4 channels");
    if (elements == CU_AD_FORMAT_UNORM_INT_101010_2) {
        require(driver().settings.release.series > 560, "the 10-bit format came after CUDA 12.6");
        return format_info(VK_FORMAT_A2B10G10R10_UNORM_PACK32);
    }
    const std::map<CUarray_format, std::string> integers{
        {CU_AD_FORMAT_UNSIGNED_INT8, "8_u"},   {CU_AD_FORMAT_UNSIGNED_INT16, "16_u"},
        {CU_AD_FORMAT_UNSIGNED_INT32, "32_u"}, {CU_AD_FORMAT_SIGNED_INT8, "8_s"},
        {CU_AD_FORMAT_SIGNED_INT16, "16_s"},   {CU_AD_FORMAT_SIGNED_INT32, "32_s"}};
    const std::string name = std::string("rgba").substr(0, channels);
    if (!integers.contains(elements))
        return format_info(name + (elements == CU_AD_FORMAT_HALF ? "16_float" : "32_float"));
    if ((flags & CU_TRSF_SRGB) != 0) return format_info(name + integers.at(elements).substr(0, 2) + "srgb");
    return format_info(name + integers.at(elements) +
                       ((flags & CU_TRSF_READ_AS_INTEGER) != 0 || integers.at(elements)[0] == '3' ? "int" : "norm"));
}

/// The blocks that an array holds, or nothing if it holds plain elements.
std::optional<VkFormat> blocks_of(const CUDA_ARRAY3D_DESCRIPTOR& array) {
    if (array.Format < CU_AD_FORMAT_BC1_UNORM || array.Format > CU_AD_FORMAT_BC7_UNORM_SRGB) return std::nullopt;
    // From BC1 with alpha on, the two APIs list them in the same order.
    const auto format =
        static_cast<VkFormat>(int{VK_FORMAT_BC1_RGBA_UNORM_BLOCK} + (array.Format - CU_AD_FORMAT_BC1_UNORM));
    const bool is_bc6h = array.Format == CU_AD_FORMAT_BC6H_UF16 || array.Format == CU_AD_FORMAT_BC6H_SF16;
    require(array.NumChannels == (is_bc6h ? 3 : seen_format(format).channels),
            "a compressed array has the channels of its format");
    require(array.Width % 4 == 0 && array.Height % 4 == 0 && array.Height > 0,
            "a compressed array is a whole number of blocks");
    require((array.Flags & CUDA_ARRAY3D_SURFACE_LDST) == 0, "a compressed array has no surfaces");
    return format;
}

/// As cuArray3DCreate reads its descriptor.
ImageDesc image_of(const CUDA_ARRAY3D_DESCRIPTOR& array, unsigned levels) {
    const bool layered = (array.Flags & CUDA_ARRAY3D_LAYERED) != 0;
    const auto size = [](std::size_t value) { return static_cast<std::uint32_t>(std::max<std::size_t>(value, 1)); };
    const std::optional<VkFormat> blocks = blocks_of(array);
    ImageDesc desc{.format = blocks ? *blocks : format_of(array.Format, array.NumChannels).format,
                   .extent = {size(array.Width), size(array.Height)},
                   .levels = levels,
                   .name = "an array"};
    if ((array.Flags & CUDA_ARRAY3D_CUBEMAP) != 0) {
        require(array.Width == array.Height && array.Depth % 6 == 0 && (layered || array.Depth == 6),
                "a cube is square and 6 deep, or a multiple of that if layered");
        desc.shape = layered ? Shape::cube_array : Shape::cube;
        desc.layers = size(array.Depth / 6);
    } else if (layered) {
        require(array.Depth > 0, "a layered array has a depth");
        desc.shape = array.Height == 0 ? Shape::d1_array : Shape::d2_array;
        desc.layers = size(array.Depth);
    } else if (array.Depth > 0) {
        require(array.Height > 0, "a 3D array has a height");
        desc.shape = Shape::d3;
        desc.extent.depth = size(array.Depth);
    } else {
        desc.shape = array.Height == 0 ? Shape::d1 : Shape::d2;
    }
    require((array.Flags & CUDA_ARRAY3D_TEXTURE_GATHER) == 0 || desc.shape == Shape::d2,
            "only a plain 2D array may have the gather flag");
    require(levels >= 1 && levels <= full_mip_count(desc.extent), "the level count must suit the size");
    for (std::uint32_t level = 0; blocks && level < levels; ++level) {
        const Extent count = level_blocks(desc, level);
        require(count.width == size(array.Width / 4 >> level) && count.height == size(array.Height / 4 >> level),
                "each level of a compressed array has half the blocks of the one before, rounded down");
    }
    return desc;
}

void require_same_elements(VkFormat vulkan, const CUDA_ARRAY3D_DESCRIPTOR& array, VkFormat cuda) {
    require(((array.Flags & CUDA_ARRAY3D_DEPTH_TEXTURE) != 0) == is_depth(vulkan),
            "DEPTH_TEXTURE must be set exactly when the image holds depth");
    if (is_compressed(vulkan) || is_compressed(cuda)) {
        require(vulkan == cuda, "the array's blocks must be the image's");
        return;
    }
    require(find_engine_format(vulkan) == nullptr || vulkan == VK_FORMAT_D16_UNORM || vulkan == VK_FORMAT_D32_SFLOAT,
            "no array has stencil, 24-bit depth or packed floats");
    require(!is_depth(vulkan) || (array.Flags & CUDA_ARRAY3D_SURFACE_LDST) == 0, "a depth array has no surfaces");
    const FormatInfo& format = seen_format(vulkan);
    const FormatInfo& elements = format_info(cuda);
    const auto family = [](const FormatInfo& one) {
        return std::pair(one.type == ChannelType::sfloat,
                         one.type == ChannelType::snorm || one.type == ChannelType::sint);
    };
    require(format.channels == elements.channels && format.bits == elements.bits && family(format) == family(elements),
            "the array's elements must be the image's");
}

void require_same_image(const VkImageCreateInfo& vulkan, const CUDA_ARRAY3D_DESCRIPTOR& array, const ImageDesc& cuda) {
    require_same_elements(vulkan.format, array, cuda.format);
    require(info_of(cuda.shape).axes == static_cast<unsigned>(vulkan.imageType) + 1,
            "the array must have the image's dimensions: depth 1 is not 2D");
    require(cuda.extent == Extent{vulkan.extent.width, vulkan.extent.height, vulkan.extent.depth} &&
                cuda.layer_count() == vulkan.arrayLayers,
            "the array must have the image's size");
    require(cuda.levels == vulkan.mipLevels, "numLevels must be the image's mipLevels");
    require(info_of(cuda.shape).cube == ((vulkan.flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) != 0),
            "both sides must agree that it is a cube");
    require(((array.Flags & CUDA_ARRAY3D_COLOR_ATTACHMENT) != 0) ==
                ((vulkan.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) != 0),
            "COLOR_ATTACHMENT must be set exactly when the image has that usage");
}

/// The resource that an import's memory is dedicated to, or else the newest of those in it that `fits`. May be null.
std::shared_ptr<Export> resource_in(const Object& import, const std::function<bool(const Export&)>& fits) {
    if (import.imported->dedicated) return import.imported;
    std::shared_ptr<Export> found;
    for (const std::weak_ptr<Export>& bound : import.imported->bound) {
        const std::shared_ptr<Export> part = bound.lock();
        if (part && fits(*part)) found = part;
    }
    return found;
}

Sampler sampler_of(const CUDA_TEXTURE_DESC& desc) {
    const auto filter = [](CUfilter_mode mode) {
        return mode == CU_TR_FILTER_MODE_LINEAR ? Filter::linear : Filter::point;
    };
    Sampler sampler{.filter = filter(desc.filterMode),
                    .mip_filter = filter(desc.mipmapFilterMode),
                    .normalized = (desc.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0,
                    .border = std::to_array(desc.borderColor),
                    .bias = desc.mipmapLevelBias,
                    .min_lod = desc.minMipmapLevelClamp,
                    .max_lod = desc.maxMipmapLevelClamp,
                    .seamless = (desc.flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0,
                    .read_element = (desc.flags & CU_TRSF_READ_AS_INTEGER) != 0};
    constexpr std::array by_number{AddressMode::wrap, AddressMode::clamp, AddressMode::mirror, AddressMode::border};
    for (std::size_t axis = 0; axis < 3; ++axis) sampler.address[axis] = by_number.at(desc.addressMode[axis]);
    return sampler;
}

/// What a texture with these flags reads of the first `levels` of an array.
cpu::ImageMemory texels_of(Array& array, unsigned flags, std::uint32_t levels) {
    ImageDesc image = array.desc;
    image.levels = levels;
    if (!is_compressed(image.format)) {
        image.format = format_of(array.descriptor.Format, array.descriptor.NumChannels, flags).format;
        return {image, array.data, array.layouts};
    }
    const FormatInfo& seen = seen_format(image.format);
    require((flags & CU_TRSF_READ_AS_INTEGER) == 0, "blocks cannot be read as integers");
    require(((flags & CU_TRSF_SRGB) != 0) == (seen.type == ChannelType::srgb),
            "blocks are read as sRGB exactly when their format says so");
    if (!array.decoded) array.decoded.emplace(array.desc);
    image.format = seen.format;
    return {image, array.decoded->texels().bytes().data(), packed_layouts(image)};
}

}  // namespace

void import_memory(CUexternalMemory* out, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* desc) {
    const std::shared_ptr<Export> memory = export_of(desc->handle.fd);
    require(desc->type == CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD && memory && memory->data != nullptr,
            "each import needs a fresh opaque descriptor of memory");
    require(desc->size == memory->size, "the import's size must be the whole allocation's");
    require(desc->flags == (memory->dedicated ? CUDA_EXTERNAL_MEMORY_DEDICATED : 0) && all_zero(desc->reserved),
            "DEDICATED must be set exactly when the allocation is");
    close(desc->handle.fd);
    create<Object>(out, "cuImportExternalMemory", nullptr, memory);
}

void map_buffer(CUdeviceptr* out, CUexternalMemory memory, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* desc) {
    auto& import = get<Object>(memory);
    const std::shared_ptr<Export> buffer =
        resource_in(import, [&](const Export& part) { return part.offset + part.size == desc->size; });
    require(buffer && !buffer->image, "a mapping ends with a buffer: an optimal image cannot be mapped as one");
    require(desc->offset == 0 && desc->size <= import.imported->size && desc->flags == 0 && all_zero(desc->reserved),
            "a mapping starts at 0 and stays inside");
    auto& made = create<Memory>(out, "cuExternalMemoryGetMappedBuffer", &import, buffer);
    made.data = import.imported->data;
    made.size = desc->size;
}

void map_array(CUmipmappedArray* out, CUexternalMemory memory, const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC* desc) {
    auto& import = get<Object>(memory);
    const std::shared_ptr<Export> part =
        resource_in(import, [&](const Export& one) { return one.offset == desc->offset; });
    require(part && part->image && desc->offset == part->offset && all_zero(desc->reserved),
            "an array is mapped from the start of an image's memory");
    const ImageDesc image = image_of(desc->arrayDesc, desc->numLevels);
    require_same_image(*part->image, desc->arrayDesc, image);
    auto& made = create<Array>(out, "cuExternalMemoryGetMappedMipmappedArray", &import, part);
    made.descriptor = desc->arrayDesc;
    made.desc = image;
    made.data = part->data;
    made.layouts = part->layouts;
    if (driver().settings.scramble) driver().settings.scramble(image, made.layouts);
}

void create_array(CUmipmappedArray* out, const CUDA_ARRAY3D_DESCRIPTOR* desc, unsigned levels) {
    require((desc->Flags & (CUDA_ARRAY3D_COLOR_ATTACHMENT | CUDA_ARRAY3D_DEPTH_TEXTURE)) == 0,
            "COLOR_ATTACHMENT and DEPTH_TEXTURE are for imports");
    const ImageDesc image = image_of(*desc, levels);
    auto& made = create<Array>(out, "cuMipmappedArrayCreate");
    made.descriptor = *desc;
    made.desc = image;
    made.own.assign(image.packed_size() + 4, std::byte{0xcd});
    made.data = made.own.data();
    made.layouts = packed_layouts(image);
}

void get_level(CUarray* out, CUmipmappedArray array, unsigned level) {
    require(level < get<Array>(array).desc.levels, "the level must exist");
    *out = std::bit_cast<CUarray>(std::bit_cast<std::uint64_t>(array) + level);
}

void create_texture(CUtexObject* out, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* desc,
                    const CUDA_RESOURCE_VIEW_DESC* view) {
    require(view == nullptr && resource->flags == 0 && all_zero(desc->reserved),
            "descriptors are zeroed first, and no resource view is passed");
    const Sampler sampler = sampler_of(*desc);
    require(!sampler.read_element || (sampler.filter == Filter::point && sampler.mip_filter == Filter::point),
            "integers cannot be filtered");
    cpu::ImageMemory memory;
    Memory* parent = nullptr;
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR) {
        const auto& linear = resource->res.linear;
        parent = &get<Memory>(linear.devPtr);
        require(offset_in(linear.devPtr) == 0 && linear.sizeInBytes <= parent->size,
                "a linear texture lies within its allocation");
        memory = {{0, linear.sizeInBytes, parent->data, false, "a buffer"},
                  format_of(linear.format, linear.numChannels, desc->flags)};
    } else if (resource->resType == CU_RESOURCE_TYPE_PITCH2D) {
        const auto& pitched = resource->res.pitch2D;
        parent = &get<Memory>(pitched.devPtr);
        memory = pitched_memory(*resource, format_of(pitched.format, pitched.numChannels, desc->flags));
    } else {
        const bool mipmapped = resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
        auto& array = get<Array>(resource->res.array.hArray);
        require(!mipmapped || sampler.normalized, "a mipmapped resource needs normalized coordinates");
        const std::uint32_t levels = mipmapped ? array.desc.levels : 1;
        require(offset_in(resource->res.array.hArray) == 0 && sampler.max_lod <= static_cast<float>(levels - 1),
                "the level clamp must be within the levels");
        memory = texels_of(array, desc->flags, levels);
        parent = &array;
    }
    require(!sampler.seamless || info_of(memory.geometry).cube, "only a cube may be seamless");
    require(sampler.read_element || !memory.format->is_integer(), "32-bit integers are never normalized");
    auto& made = create<View>(out, "cuTexObjectCreate", parent);
    made.memory = memory;
    made.texture.emplace(made.memory, sampler);
}

void create_surface(CUsurfObject* out, const CUDA_RESOURCE_DESC* resource) {
    require(resource->resType == CU_RESOURCE_TYPE_ARRAY && resource->flags == 0, "a surface binds one level's array");
    auto& array = get<Array>(resource->res.array.hArray);
    require((array.descriptor.Flags & CUDA_ARRAY3D_SURFACE_LDST) != 0, "a surface needs SURFACE_LDST");
    auto& made = create<View>(out, "cuSurfObjectCreate", &array);
    made.memory = {array.desc, array.data, array.layouts};
    made.level = offset_in(resource->res.array.hArray);
}

void copy_3d(const CUDA_MEMCPY3D* copy, CUstream stream) {
    const bool to_array = copy->dstMemoryType == CU_MEMORYTYPE_ARRAY;
    if (!to_array && copy->srcMemoryType != CU_MEMORYTYPE_ARRAY) {
        copy_rows(copy, stream);
        return;
    }
    require(to_array != (copy->srcMemoryType == CU_MEMORYTYPE_ARRAY) && copy->srcLOD == 0 && copy->dstLOD == 0,
            "one side of a copy is an array, and the LODs are 0");
    CUarray handle = to_array ? copy->dstArray : copy->srcArray;
    auto& array = get<Array>(handle);
    const std::uint32_t level = offset_in(handle);
    const LevelLayout packed = packed_layouts(array.desc)[level];
    const std::size_t rows = level_blocks(array.desc, level).height;
    require(
        copy->WidthInBytes == packed.row_pitch && copy->Height == rows && copy->Depth == array.desc.slice_count(level),
        "a copy covers its level, with sizes of at least 1");
    const std::size_t pitch = to_array ? copy->srcPitch : copy->dstPitch;
    require(pitch >= packed.row_pitch && (to_array ? copy->srcHeight : copy->dstHeight) == rows,
            "the linear side's pitch is at least a row, and its slices have no gaps");

    std::vector<Object*> used{&array};
    auto* linear = static_cast<std::byte*>(to_array ? const_cast<void*>(copy->srcHost) : copy->dstHost);
    if ((to_array ? copy->srcMemoryType : copy->dstMemoryType) == CU_MEMORYTYPE_DEVICE) {
        const CUdeviceptr address = to_array ? copy->srcDevice : copy->dstDevice;
        auto& memory = get<Memory>(address);
        require(offset_in(address) + pitch * (rows * copy->Depth - 1) + packed.row_pitch <= memory.size,
                "a copy stays inside its allocation");
        linear = memory.data + offset_in(address);
        used.push_back(&memory);
    }
    enqueue(stream, used, [=, layout = array.layouts[level], data = array.data, depth = copy->Depth] {
        for (std::size_t row = 0; row < rows * depth; ++row) {
            std::byte* texels = data + layout.offset + row / rows * layout.slice_pitch + row % rows * layout.row_pitch;
            std::byte* other = linear + row * pitch;
            std::memcpy(to_array ? texels : other, to_array ? other : texels, packed.row_pitch);
        }
    });
    finish_if_pageable(to_array ? copy->srcHost : copy->dstHost);
}

}  // namespace texelink::test::calls
