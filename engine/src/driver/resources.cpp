// Images and buffers as CUDA sees them. docs/interop.md gives the rule behind each choice.

#include "driver/resources.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "driver/releases.hpp"

namespace texelink::driver {
namespace {

CUarray_format array_format(const FormatInfo& format) {
    if (format.bits == 10) return CU_AD_FORMAT_UNORM_INT_101010_2;
    if (format.type == ChannelType::sfloat) return format.bits == 16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
    if (format.bits == 8) return is_signed(format) ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8;
    if (format.bits == 16) return is_signed(format) ? CU_AD_FORMAT_SIGNED_INT16 : CU_AD_FORMAT_UNSIGNED_INT16;
    return is_signed(format) ? CU_AD_FORMAT_SIGNED_INT32 : CU_AD_FORMAT_UNSIGNED_INT32;
}

void require_format(const Api& cu, const FormatInfo& format) {
    // CUDA 12.6 lacks the format, and 12.8 has it.
    constexpr int first_with_10_bits = 12070;
    if (format.bits != 10 || cu.version >= first_with_10_bits) return;
    fail(ErrorCode::unsupported, "this driver, for CUDA {}, has no {}; update it to 570 or later, or use rgba16_unorm",
         cuda_name(cu.version), format.name);
}

struct BlockFormat {
    VkFormat vulkan;
    CUarray_format cuda;
    unsigned channels;
};

// These came with CUDA 11.5, before the oldest supported driver. BC1 without alpha is not among them.
constexpr auto block_formats = std::to_array<BlockFormat>({
    {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, CU_AD_FORMAT_BC1_UNORM, 4},
    {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, CU_AD_FORMAT_BC1_UNORM_SRGB, 4},
    {VK_FORMAT_BC2_UNORM_BLOCK, CU_AD_FORMAT_BC2_UNORM, 4},
    {VK_FORMAT_BC2_SRGB_BLOCK, CU_AD_FORMAT_BC2_UNORM_SRGB, 4},
    {VK_FORMAT_BC3_UNORM_BLOCK, CU_AD_FORMAT_BC3_UNORM, 4},
    {VK_FORMAT_BC3_SRGB_BLOCK, CU_AD_FORMAT_BC3_UNORM_SRGB, 4},
    {VK_FORMAT_BC4_UNORM_BLOCK, CU_AD_FORMAT_BC4_UNORM, 1},
    {VK_FORMAT_BC4_SNORM_BLOCK, CU_AD_FORMAT_BC4_SNORM, 1},
    {VK_FORMAT_BC5_UNORM_BLOCK, CU_AD_FORMAT_BC5_UNORM, 2},
    {VK_FORMAT_BC5_SNORM_BLOCK, CU_AD_FORMAT_BC5_SNORM, 2},
    {VK_FORMAT_BC6H_UFLOAT_BLOCK, CU_AD_FORMAT_BC6H_UF16, 3},
    {VK_FORMAT_BC6H_SFLOAT_BLOCK, CU_AD_FORMAT_BC6H_SF16, 3},
    {VK_FORMAT_BC7_UNORM_BLOCK, CU_AD_FORMAT_BC7_UNORM, 4},
    {VK_FORMAT_BC7_SRGB_BLOCK, CU_AD_FORMAT_BC7_UNORM_SRGB, 4},
});

const BlockFormat* find_block_format(VkFormat format) {
    const auto* found = std::ranges::find(block_formats, format, &BlockFormat::vulkan);
    return found != block_formats.end() ? found : nullptr;
}

/// CUDA does not say whether it halves a level's texels or its blocks, so only sizes at which both agree will do.
void require_whole_blocks(const ImageDesc& desc) {
    if (desc.extent.width % 4 != 0 || desc.extent.height % 4 != 0)
        fail(ErrorCode::unsupported, "CUDA's compressed arrays need sides that are multiples of 4");
    const ImageDesc in_blocks{.extent = level_blocks(desc, 0)};
    for (std::uint32_t level = 1; level < desc.levels; ++level) {
        if (level_blocks(desc, level) == in_blocks.level_extent(level)) continue;
        fail(ErrorCode::unsupported, "level {} ends within a block, where CUDA may count fewer blocks than Vulkan",
             level);
    }
}

/// Throws ErrorCode::unsupported unless CUDA has an array for the image as it is stored.
void require_array(const Api& cu, const ImageDesc& desc) {
    if (find_engine_format(desc.format) == nullptr) {
        require_format(cu, format_info(desc.format));
    } else if (find_block_format(desc.format) != nullptr) {
        require_whole_blocks(desc);
    } else if (desc.format != VK_FORMAT_D16_UNORM && desc.format != VK_FORMAT_D32_SFLOAT) {
        fail(ErrorCode::unsupported, "CUDA has no array of {}", name_of(desc.format));
    }
}

/// An axis that the shape lacks has size 0, not 1, which would declare another layout.
CUDA_ARRAY3D_DESCRIPTOR array_descriptor(const ImageDesc& desc) {
    const GeometryInfo& shape = info_of(desc.shape);
    const FormatInfo& format = seen_format(desc.format);
    const BlockFormat* blocks = find_block_format(desc.format);
    CUDA_ARRAY3D_DESCRIPTOR array{};
    array.Width = desc.extent.width;
    array.Height = shape.axes > 1 ? desc.extent.height : 0;
    array.Depth = shape.axes > 2 || shape.array || shape.cube ? desc.slice_count(0) : 0;
    array.Format = blocks != nullptr ? blocks->cuda : array_format(format);
    array.NumChannels = blocks != nullptr ? blocks->channels : format.channels;
    if (find_engine_format(desc.format) == nullptr) array.Flags |= CUDA_ARRAY3D_SURFACE_LDST;
    if (shape.array) array.Flags |= CUDA_ARRAY3D_LAYERED;
    if (shape.cube) array.Flags |= CUDA_ARRAY3D_CUBEMAP;
    return array;
}

CUaddress_mode address_mode(AddressMode mode) {
    switch (mode) {
    case AddressMode::wrap: return CU_TR_ADDRESS_MODE_WRAP;
    case AddressMode::mirror: return CU_TR_ADDRESS_MODE_MIRROR;
    case AddressMode::border: return CU_TR_ADDRESS_MODE_BORDER;
    case AddressMode::clamp: break;
    }
    return CU_TR_ADDRESS_MODE_CLAMP;
}

CUDA_TEXTURE_DESC texture_descriptor(const Sampler& sampler, const FormatInfo& format, std::uint32_t levels) {
    const auto filter = [](Filter chosen) {
        return chosen == Filter::linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    };
    CUDA_TEXTURE_DESC texture{};
    for (std::size_t axis = 0; axis < 3; ++axis) texture.addressMode[axis] = address_mode(sampler.address[axis]);
    texture.filterMode = filter(sampler.filter);
    texture.mipmapFilterMode = filter(sampler.mip_filter);
    texture.mipmapLevelBias = sampler.bias;
    texture.minMipmapLevelClamp = std::clamp(sampler.min_lod, 0.0F, static_cast<float>(levels - 1));
    texture.maxMipmapLevelClamp = std::clamp(sampler.max_lod, 0.0F, static_cast<float>(levels - 1));
    std::ranges::copy(sampler.border, std::begin(texture.borderColor));
    texture.flags = CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
    if (sampler.normalized) texture.flags |= CU_TRSF_NORMALIZED_COORDINATES;
    if (sampler.seamless) texture.flags |= CU_TRSF_SEAMLESS_CUBEMAP;
    if (sampler.read_element) texture.flags |= CU_TRSF_READ_AS_INTEGER;
    if (!sampler.read_element && format.type == ChannelType::srgb) texture.flags |= CU_TRSF_SRGB;
    return texture;
}

/// What images and buffers have in common: imports, staging and texture objects.
class Resource : public ExecutorResource {
public:
    void settle() override {
        if (pinned_ != nullptr) std::memcpy(mapped_, pinned_, size_);
    }

    void destroy_texture(std::uint64_t handle) noexcept override { textures_.erase(handle); }

protected:
    Resource(const Connection& owner, std::size_t size)
        : connection(owner), cu(owner.cu), cleanup(owner), size_(size) {}

    CUexternalMemory import(Backing& backing) {
        CUDA_EXTERNAL_MEMORY_HANDLE_DESC handle{};
        handle.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
        handle.handle.fd = backing.exported.get();
        handle.size = backing.allocation_size;
        handle.flags = backing.dedicated ? CUDA_EXTERNAL_MEMORY_DEDICATED : 0;
        CUexternalMemory memory = nullptr;
        cu.check(cu.cuImportExternalMemory(&memory, &handle), "cuImportExternalMemory");
        backing.exported.imported();
        cleanup.add(cu.cuDestroyExternalMemory, memory);
        return memory;
    }

    // Mappings at an offset have been reported corrupt, so this one starts at 0 wherever the buffer does.
    CUdeviceptr import_buffer(Backing& backing) {
        CUDA_EXTERNAL_MEMORY_BUFFER_DESC range{};
        range.size = backing.dedicated ? backing.allocation_size : backing.offset + size_;
        CUdeviceptr address = 0;
        cu.check(cu.cuExternalMemoryGetMappedBuffer(&address, import(backing), &range),
                 "cuExternalMemoryGetMappedBuffer");
        cleanup.add(cu.cuMemFree, address);
        return address + backing.offset;
    }

    /// Vulkan's mapping may be memory that CUDA cannot pin, so copies go through a pinned twin of it.
    void pin(const Backing& backing) {
        cu.check(cu.cuMemHostAlloc(&pinned_, size_, 0), "cuMemHostAlloc");
        cleanup.add(cu.cuMemFreeHost, pinned_);
        mapped_ = backing.mapped;
    }

    void fill_pinned() const {
        if (pinned_ != nullptr) std::memcpy(pinned_, mapped_, size_);
    }
    [[nodiscard]] std::byte* pinned() const { return static_cast<std::byte*>(pinned_); }
    [[nodiscard]] std::size_t size() const { return size_; }

    std::uint64_t texture_object(const CUDA_RESOURCE_DESC& resource, const CUDA_TEXTURE_DESC& texture) {
        const Current current(connection);
        CUtexObject object = 0;
        cu.check(cu.cuTexObjectCreate(&object, &resource, &texture, nullptr), "cuTexObjectCreate");
        Cleanup& own = textures_.try_emplace(object, connection).first->second;
        own.add(cu.cuTexObjectDestroy, object);
        return object;
    }

    const Connection& connection;
    const Api& cu;
    Cleanup cleanup;

private:
    std::map<std::uint64_t, Cleanup> textures_;  ///< After `cleanup`, so that they go before the memory under them.
    std::size_t size_;
    void* pinned_ = nullptr;
    std::byte* mapped_ = nullptr;
};

class ImageResource final : public Resource {
public:
    ImageResource(const Connection& owner, const ImageDesc& desc, Backing backing)
        : Resource(owner, desc.packed_size()), desc_(desc), layouts_(packed_layouts(desc)) {
        require_array(cu, desc);
        const Current current(connection);
        create_array(backing.transport == Transport::shared ? import(backing) : nullptr, backing.offset);
        if (backing.transport == Transport::buffer) staging_ = import_buffer(backing);
        if (backing.transport == Transport::host) pin(backing);
        for (std::uint32_t level = 0; level < desc.levels; ++level) {
            cu.check(cu.cuMipmappedArrayGetLevel(&levels_.emplace_back(), array_, level), "cuMipmappedArrayGetLevel");
        }
    }

    std::uint64_t create_texture(const Sampler& hardware, const FormatInfo& format) override {
        if (hardware.read_element && is_compressed(desc_.format))
            fail(ErrorCode::unsupported, "CUDA gives no integer codes of {}, which is compressed", desc_.name);
        const bool mipmapped = hardware.normalized && desc_.levels > 1;
        CUDA_RESOURCE_DESC resource = level_resource(0);
        if (mipmapped) {
            resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
            resource.res.mipmap.hMipmappedArray = array_;
        }
        return texture_object(resource, texture_descriptor(hardware, format, mipmapped ? desc_.levels : 1));
    }

    std::uint64_t create_surface(std::uint32_t level) override {
        const Current current(connection);
        const CUDA_RESOURCE_DESC resource = level_resource(level);
        CUsurfObject object = 0;
        cu.check(cu.cuSurfObjectCreate(&object, &resource), "cuSurfObjectCreate");
        cleanup.add(cu.cuSurfObjectDestroy, object);
        return object;
    }

    [[nodiscard]] std::uint64_t address() const override { return 0; }
    [[nodiscard]] void* native() const override { return array_; }
    [[nodiscard]] std::string warning() const override { return warning_; }

    void copy_in() override {
        fill_pinned();
        copy(pinned(), Direction::to_array);
    }
    void copy_out() override { copy(pinned(), Direction::from_array); }

    // A copy to pageable memory blocks with no time-out, so the stream is drained first.
    void read(std::span<std::byte> to) override {
        connection.finish();
        copy(to.data(), Direction::from_array);
        connection.finish();
    }

    void write(std::span<const std::byte> from) override {
        connection.finish();
        copy(const_cast<std::byte*>(from.data()), Direction::to_array);
        connection.finish();
    }

private:
    enum class Direction : std::uint8_t { to_array, from_array };

    void create_array(CUexternalMemory memory, std::size_t offset) {
        CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC mapping{};
        mapping.offset = offset;
        mapping.arrayDesc = array_descriptor(desc_);
        mapping.numLevels = desc_.levels;
        if (memory != nullptr && (desc_.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) != 0)
            mapping.arrayDesc.Flags |= CUDA_ARRAY3D_COLOR_ATTACHMENT;
        if (memory != nullptr && is_depth(desc_.format)) mapping.arrayDesc.Flags |= CUDA_ARRAY3D_DEPTH_TEXTURE;
        const auto attempt = [&](unsigned extra_flags) {
            CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC flagged = mapping;
            flagged.arrayDesc.Flags |= extra_flags;
            return memory != nullptr ? cu.cuExternalMemoryGetMappedMipmappedArray(&array_, memory, &flagged)
                                     : cu.cuMipmappedArrayCreate(&array_, &flagged.arrayDesc, flagged.numLevels);
        };
        const bool gather = desc_.gather && desc_.shape == Shape::d2;
        CUresult result = attempt(gather ? CUDA_ARRAY3D_TEXTURE_GATHER : 0);
        // Gathers are reported to work without their flag, so an array that cannot have it goes without.
        if (gather && result != CUDA_SUCCESS) {
            warning_ =
                fmt::format("{} goes without CUDA's gather flag, which gave {}; texelink check textures tests tld4",
                            desc_.name, cu.name_of(result));
            result = attempt(0);
        }
        cu.check(result, memory != nullptr ? "cuExternalMemoryGetMappedMipmappedArray" : "cuMipmappedArrayCreate");
        cleanup.add(cu.cuMipmappedArrayDestroy, array_);
    }

    [[nodiscard]] CUDA_RESOURCE_DESC level_resource(std::uint32_t level) const {
        CUDA_RESOURCE_DESC resource;
        std::memset(&resource, 0, sizeof resource);
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = levels_[level];
        return resource;
    }

    /// Between the array and packed memory: `host`, or without it the shared staging buffer.
    void copy(std::byte* host, Direction direction) const {
        const Current current(connection);
        for (std::uint32_t level = 0; level < desc_.levels; ++level) {
            CUDA_MEMCPY3D region{};
            region.WidthInBytes = layouts_[level].row_pitch;
            region.Height = level_blocks(desc_, level).height;
            region.Depth = desc_.slice_count(level);
            const CUmemorytype packed_type = host != nullptr ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
            std::byte* on_host = host != nullptr ? host + layouts_[level].offset : nullptr;
            const CUdeviceptr on_device = host != nullptr ? 0 : staging_ + layouts_[level].offset;
            if (direction == Direction::to_array) {
                region.srcMemoryType = packed_type;
                region.srcHost = on_host;
                region.srcDevice = on_device;
                region.srcPitch = region.WidthInBytes;
                region.srcHeight = region.Height;
                region.dstMemoryType = CU_MEMORYTYPE_ARRAY;
                region.dstArray = levels_[level];
            } else {
                region.srcMemoryType = CU_MEMORYTYPE_ARRAY;
                region.srcArray = levels_[level];
                region.dstMemoryType = packed_type;
                region.dstHost = on_host;
                region.dstDevice = on_device;
                region.dstPitch = region.WidthInBytes;
                region.dstHeight = region.Height;
            }
            cu.check(cu.cuMemcpy3DAsync(&region, connection.stream()), "cuMemcpy3DAsync");
        }
    }

    ImageDesc desc_;
    std::vector<LevelLayout> layouts_;
    CUmipmappedArray array_ = nullptr;
    std::vector<CUarray> levels_;  ///< They belong to the array.
    CUdeviceptr staging_ = 0;
    std::string warning_;
};

class BufferResource final : public Resource {
public:
    BufferResource(const Connection& owner, const BufferDesc& desc, Backing backing) : Resource(owner, desc.size) {
        const Current current(connection);
        if (backing.transport == Transport::shared) {
            address_ = import_buffer(backing);
            return;
        }
        cu.check(cu.cuMemAlloc(&address_, size()), "cuMemAlloc");
        cleanup.add(cu.cuMemFree, address_);
        if (backing.transport == Transport::host) pin(backing);
    }

    void clear() override {
        const Current current(connection);
        cu.check(cu.cuMemsetD8Async(address_, 0, size(), connection.stream()), "cuMemsetD8Async");
    }

    // The driver stages a small copy from pageable memory before it returns.
    void fill(std::span<const std::byte> from) override {
        const Current current(connection);
        cu.check(cu.cuMemcpyHtoDAsync(address_, from.data(), from.size(), connection.stream()), "cuMemcpyHtoDAsync");
    }

    std::uint64_t create_texture(const Sampler& hardware, const FormatInfo& format) override {
        require_format(cu, format);
        CUDA_RESOURCE_DESC resource;
        std::memset(&resource, 0, sizeof resource);
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear = {.devPtr = address_,
                               .format = array_format(format),
                               .numChannels = format.channels,
                               .sizeInBytes = size() / format.texel_bytes() * format.texel_bytes()};
        return texture_object(resource, texture_descriptor(hardware, format, 1));
    }

    std::uint64_t create_surface(std::uint32_t /*level*/) override { return 0; }
    [[nodiscard]] std::uint64_t address() const override { return address_; }

    void copy_in() override {
        fill_pinned();
        const Current current(connection);
        cu.check(cu.cuMemcpyHtoDAsync(address_, pinned(), size(), connection.stream()), "cuMemcpyHtoDAsync");
    }
    void copy_out() override { copy_to(pinned()); }

    void read(std::span<std::byte> to) override {
        connection.finish();
        copy_to(to.data());
        connection.finish();
    }

    void write(std::span<const std::byte> from) override {
        connection.finish();
        fill(from);
        connection.finish();
    }

private:
    void copy_to(std::byte* host) const {
        const Current current(connection);
        cu.check(cu.cuMemcpyDtoHAsync(host, address_, size(), connection.stream()), "cuMemcpyDtoHAsync");
    }

    CUdeviceptr address_ = 0;
};

}  // namespace

CUarray_format texel_format(const Api& cu, const FormatInfo& format) {
    require_format(cu, format);
    return array_format(format);
}

CUDA_TEXTURE_DESC flat_texture_descriptor(const Sampler& hardware, const FormatInfo& format) {
    return texture_descriptor(hardware, format, 1);
}

std::unique_ptr<ExecutorResource> attach_image(const Connection& connection, const ImageDesc& desc, Backing backing) {
    return std::make_unique<ImageResource>(connection, desc, std::move(backing));
}

std::unique_ptr<ExecutorResource> attach_buffer(const Connection& connection, const BufferDesc& desc, Backing backing) {
    return std::make_unique<BufferResource>(connection, desc, std::move(backing));
}

}  // namespace texelink::driver
