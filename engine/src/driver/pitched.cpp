#include "driver/pitched.hpp"

#include <bit>
#include <cstring>
#include <map>
#include <tuple>

#include "base/cuda_memory_layout.hpp"
#include "base/fail.hpp"
#include "driver/resources.hpp"

namespace texelink::driver {
namespace {

/// One side of a CUDA_MEMCPY3D. The 2D call is not used, since it may refuse a pitch that CUDA did not choose.
struct Side {
    CUmemorytype type;
    void* host = nullptr;
    CUdeviceptr device = 0;
    CUarray array = nullptr;
    std::size_t pitch = 0;
};

void copy_rows(const Connection& connection, const Side& from, const Side& to, std::size_t bytes, std::size_t rows,
               std::size_t slices) {
    CUDA_MEMCPY3D region{};
    region.srcMemoryType = from.type;
    region.srcHost = from.host;
    region.srcDevice = from.device;
    region.srcArray = from.array;
    region.srcPitch = from.pitch;
    region.srcHeight = rows;
    region.dstMemoryType = to.type;
    region.dstHost = to.host;
    region.dstDevice = to.device;
    region.dstArray = to.array;
    region.dstPitch = to.pitch;
    region.dstHeight = rows;
    region.WidthInBytes = bytes;
    region.Height = rows;
    region.Depth = slices;
    connection.cu.check(connection.cu.cuMemcpy3DAsync(&region, connection.stream()), "cuMemcpy3DAsync");
}

Side side_of(const Api& cu, const CopyEnd& end) {
    if (!end.level)
        return {.type = CU_MEMORYTYPE_DEVICE, .device = end.resource->address() + end.offset, .pitch = end.pitch};
    Side side{.type = CU_MEMORYTYPE_ARRAY};
    auto* const levels = static_cast<CUmipmappedArray>(end.resource->native());
    cu.check(cu.cuMipmappedArrayGetLevel(&side.array, levels, *end.level), "cuMipmappedArrayGetLevel");
    return side;
}

/// For an address that it does not know, the driver leaves all of these 0.
struct Allocation {
    unsigned type = 0;
    unsigned is_managed = 0;
    int ordinal = 0;
    CUdeviceptr start = 0;
    std::size_t size = 0;
};

Allocation allocation_at(const Api& cu, CUdeviceptr address) {
    Allocation found;
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                          CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                          CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, attributes.size()> values{&found.type, &found.is_managed, &found.ordinal, &found.start,
                                                &found.size};
    cu.check(cu.cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address),
             "cuPointerGetAttributes");
    return found;
}

void require_device_memory(const Api& cu, int ordinal, const CudaMemoryDesc& desc) {
    const auto address = std::bit_cast<CUdeviceptr>(desc.address);
    const Allocation allocation = allocation_at(cu, address);
    const bool is_managed = allocation.is_managed != 0;
    if (!is_managed && allocation.type != CU_MEMORYTYPE_DEVICE) {
        fail(ErrorCode::invalid_argument,
             "{} is at {:#x}, which is host memory or has been freed; the cuda executor needs a device pointer",
             desc.name, address);
    }
    if (!is_managed && allocation.ordinal != ordinal) {
        fail(ErrorCode::invalid_argument, "{} is on CUDA device {}, and this context runs kernels on device {}",
             desc.name, allocation.ordinal, ordinal);
    }
    const std::size_t left = allocation.start + allocation.size - address;
    if (allocation.size == 0 || left >= spanned_bytes(desc)) return;
    const std::string rows =
        desc.extent.height > 1 ? fmt::format(" for {} rows with a pitch of {}", desc.extent.height, desc.pitch) : "";
    fail(ErrorCode::invalid_argument, "{} needs {} bytes{}, and its allocation ends after {}", desc.name,
         spanned_bytes(desc), rows, left);
}

class WrappedMemory final : public ExecutorResource {
public:
    WrappedMemory(const Connection& connection, CudaMemoryDesc desc)
        : connection_(connection), desc_(std::make_unique<CudaMemoryDesc>(std::move(desc))) {}
    WrappedMemory(const WrappedMemory&) = delete;
    WrappedMemory& operator=(const WrappedMemory&) = delete;
    ~WrappedMemory() override {
        // Its owner would free the memory under work that never ended.
        if (connection_.stuck) std::ignore = desc_.release();
    }

    std::uint64_t create_texture(const Sampler& hardware, const FormatInfo& format) override {
        const Api& cu = connection_.cu;
        CUDA_RESOURCE_DESC resource;
        std::memset(&resource, 0, sizeof resource);
        resource.resType = CU_RESOURCE_TYPE_PITCH2D;
        resource.res.pitch2D = {.devPtr = address(),
                                .format = texel_format(cu, format),
                                .numChannels = format.channels,
                                .width = desc_->extent.width,
                                .height = desc_->extent.height,
                                .pitchInBytes = desc_->pitch};
        const CUDA_TEXTURE_DESC texture = flat_texture_descriptor(hardware, format);
        const Current current(connection_);
        CUtexObject object = 0;
        cu.check(cu.cuTexObjectCreate(&object, &resource, &texture, nullptr), "cuTexObjectCreate");
        Cleanup& own = textures_.try_emplace(object, connection_).first->second;
        own.add(cu.cuTexObjectDestroy, object);
        return object;
    }

    void destroy_texture(std::uint64_t handle) noexcept override { textures_.erase(handle); }
    std::uint64_t create_surface(std::uint32_t /*level*/) override { return 0; }
    [[nodiscard]] std::uint64_t address() const override { return std::bit_cast<std::uint64_t>(desc_->address); }

    void read(std::span<std::byte> to) override { copy_now(on_device(), on_host(to.data())); }
    void write(std::span<const std::byte> from) override {
        copy_now(on_host(const_cast<std::byte*>(from.data())), on_device());
    }

private:
    [[nodiscard]] Side on_device() const {
        return {.type = CU_MEMORYTYPE_DEVICE, .device = address(), .pitch = desc_->pitch};
    }
    [[nodiscard]] Side on_host(void* packed) const {
        return {.type = CU_MEMORYTYPE_HOST, .host = packed, .pitch = row_bytes(*desc_)};
    }

    // A copy with pageable memory blocks with no time-out, so the stream is drained first.
    void copy_now(const Side& from, const Side& to) const {
        const Current current(connection_);
        connection_.finish();
        // A tensor is one row, which may be longer than the longest pitch.
        const Api& cu = connection_.cu;
        const std::size_t bytes = row_bytes(*desc_);
        if (desc_->extent.height > 1) {
            copy_rows(connection_, from, to, bytes, desc_->extent.height, 1);
        } else if (to.host != nullptr) {
            cu.check(cu.cuMemcpyDtoHAsync(to.host, from.device, bytes, connection_.stream()), "cuMemcpyDtoHAsync");
        } else {
            cu.check(cu.cuMemcpyHtoDAsync(to.device, from.host, bytes, connection_.stream()), "cuMemcpyHtoDAsync");
        }
        connection_.finish();
    }

    const Connection& connection_;
    std::unique_ptr<CudaMemoryDesc> desc_;
    std::map<std::uint64_t, Cleanup> textures_;  ///< After `desc_`, so that they go before its owner frees the memory.
};

}  // namespace

std::unique_ptr<ExecutorResource> wrap_memory(const Connection& connection, int ordinal, const CudaMemoryDesc& desc) {
    const Current current(connection);
    require_device_memory(connection.cu, ordinal, desc);
    return std::make_unique<WrappedMemory>(connection, desc);
}

PitchRules pitch_rules_of(const Api& cu, CUdevice device) {
    const auto attribute = [&](CUdevice_attribute which) {
        int value = 0;
        cu.check(cu.cuDeviceGetAttribute(&value, which, device), "cuDeviceGetAttribute");
        return static_cast<std::size_t>(value);
    };
    return {.address_alignment = attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT),
            .pitch_alignment = attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT),
            .max_pitch = attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH)};
}

void queue_copy(const Connection& connection, const CopyRequest& request) {
    const Api& cu = connection.cu;
    const Current current(connection);
    const Side from = side_of(cu, request.from);
    const Side to = side_of(cu, request.to);
    // A whole buffer may be longer than the longest row.
    if (from.pitch == request.row_bytes && to.pitch == request.row_bytes) {
        const std::size_t bytes = request.row_bytes * request.rows * request.slices;
        cu.check(cu.cuMemcpyDtoDAsync(to.device, from.device, bytes, connection.stream()), "cuMemcpyDtoDAsync");
    } else {
        copy_rows(connection, from, to, request.row_bytes, request.rows, request.slices);
    }
}

}  // namespace texelink::driver
