#include "bench/by_hand.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

#include "bench/bare_vulkan.hpp"
#include "bench/jobs.hpp"
#include "support/bare_cuda.hpp"
#include "texelink/error.hpp"

namespace texelink::cli {
namespace {

constexpr VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                    VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;

class LibraryTrip final : public RoundTrip {
public:
    LibraryTrip(const Track& track, const Image& photo, const Image& shown, Transport transport)
        : vulkan_(track.context, track.options),
          photo_(photo),
          shown_(shown),
          source_(track.context.create_image({.extent = photo.extent(), .transport = transport, .usage = usage})),
          result_(track.context.create_image(source_.desc())),
          kernel_(job_kernel(track.context, "warp")),
          renderer_(Renderer::create(track.context)),
          constants_(constants_for(photo.extent())) {}

    void frame() override {
        Frame frame = renderer_.begin_frame();
        vulkan_.copy(frame.commands(), photo_.vk_image(), source_.vk_image(), photo_.extent());
        frame.compute({reads(source_), writes(result_)}, [&](ComputePass& pass) {
            pass.launch(kernel_, covering(result_), source_.texture(), result_.surface(), constants_);
        });
        vulkan_.copy(frame.commands(), result_.vk_image(), shown_.vk_image(), photo_.extent());
        frame.submit();
    }

private:
    BareVulkan vulkan_;
    const Image& photo_;
    const Image& shown_;
    Image source_;
    Image result_;
    Kernel kernel_;
    Renderer renderer_;
    JobConstants constants_;
};

class HandTrip final : public RoundTrip {
public:
    HandTrip(const Track& track, const Image& photo, const Image& shown, bool staged)
        : track_(track),
          size_(photo.extent()),
          staged_(staged),
          kernel_(job_kernel(track.context, "warp")),
          function_(static_cast<CUfunction>(kernel_.cuda_function())),
          constants_(constants_for(size_)),
          vulkan_(track.context, track.options),
          released_(vulkan_.create_timeline(true)),
          computed_(vulkan_.create_timeline(true)),
          shown_(vulkan_.create_timeline(false)),
          cu_(track.context, track.options) {
        const CurrentContext current(cu_);
        check_cuda(cu_.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
        destroy_later(cu_.cuStreamDestroy, stream_);
        source_ = staged ? staged_side() : shared_side();
        result_ = staged ? staged_side() : shared_side();
        cuda_released_ = import(released_);
        cuda_computed_ = import(computed_);
        create_views();
        record(photo.vk_image(), shown.vk_image());
    }
    HandTrip(const HandTrip&) = delete;
    HandTrip& operator=(const HandTrip&) = delete;

    ~HandTrip() override {
        try {
            track_.context.wait();
            // Vulkan has seen the stream's last signal, so this is brief.
            const CurrentContext current(cu_);
            while (cu_.cuStreamQuery(stream_) == CUDA_ERROR_NOT_READY) std::this_thread::yield();
        } catch (const Error&) {
            cuda_objects_.abandon();
            vulkan_.abandon();
        }
    }

    void frame() override {
        const std::uint64_t number = ++frames_;
        if (number > 2) vulkan_.wait({shown_, number - 2}, track_.options.timeout);
        vulkan_.submit(before_, {}, {released_, number});

        const CurrentContext current(cu_);
        CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait{};
        wait.params.fence.value = number;
        check_cuda(cu_.cuWaitExternalSemaphoresAsync(&cuda_released_, &wait, 1, stream_),
                   "cuWaitExternalSemaphoresAsync");
        if (staged_) copy(source_, CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_ARRAY);
        const auto [grid, block, shared_bytes] = covering(size_);
        std::array<void*, 3> arguments{&texture_, &surface_, &constants_};
        check_cuda(cu_.cuLaunchKernel(function_, grid.x, grid.y, 1, block.x, block.y, 1, 0, stream_, arguments.data(),
                                      nullptr),
                   "cuLaunchKernel");
        if (staged_) copy(result_, CU_MEMORYTYPE_ARRAY, CU_MEMORYTYPE_HOST);
        CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal{};
        signal.params.fence.value = number;
        check_cuda(cu_.cuSignalExternalSemaphoresAsync(&cuda_computed_, &signal, 1, stream_),
                   "cuSignalExternalSemaphoresAsync");

        vulkan_.submit(after_, {computed_, number}, {shown_, number});
    }

private:
    /// The kernel's source, or its result.
    struct Side {
        VkImage image = VK_NULL_HANDLE;
        BareVulkan::MappedBuffer staging{};
        CUarray array = nullptr;
    };

    template <class Destroy, class Object>
    void destroy_later(Destroy destroy, Object object) {
        cuda_objects_.add([this, destroy, object] {
            const CurrentContext current(cu_);
            destroy(object);
        });
    }

    [[nodiscard]] std::size_t row_bytes() const { return std::size_t{4} * size_.width; }

    [[nodiscard]] CUDA_ARRAY3D_DESCRIPTOR array_desc() const {
        return {.Width = size_.width,
                .Height = size_.height,
                .Format = CU_AD_FORMAT_UNSIGNED_INT8,
                .NumChannels = 4,
                .Flags = CUDA_ARRAY3D_SURFACE_LDST};
    }

    CUarray keep_first_level(CUmipmappedArray levels) {
        destroy_later(cu_.cuMipmappedArrayDestroy, levels);
        CUarray first = nullptr;
        check_cuda(cu_.cuMipmappedArrayGetLevel(&first, levels, 0), "cuMipmappedArrayGetLevel");
        return first;
    }

    Side shared_side() {
        auto [image, allocation, info] = vulkan_.create_image(size_, usage, true);
        CUDA_EXTERNAL_MEMORY_HANDLE_DESC handle{};
        handle.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
        handle.handle.fd = vulkan_.export_memory(allocation.memory);
        handle.size = allocation.size;
        handle.flags = CUDA_EXTERNAL_MEMORY_DEDICATED;
        CUexternalMemory memory = nullptr;
        check_cuda(cu_.cuImportExternalMemory(&memory, &handle), "cuImportExternalMemory");
        destroy_later(cu_.cuDestroyExternalMemory, memory);
        const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC mapping{.arrayDesc = array_desc(), .numLevels = 1};
        CUmipmappedArray levels = nullptr;
        check_cuda(cu_.cuExternalMemoryGetMappedMipmappedArray(&levels, memory, &mapping),
                   "cuExternalMemoryGetMappedMipmappedArray");
        return {.image = image, .array = keep_first_level(levels)};
    }

    Side staged_side() {
        const std::size_t bytes = row_bytes() * size_.height;
        VkImage image = vulkan_.create_image(size_, usage, false).handle;
        const BareVulkan::MappedBuffer staging = vulkan_.create_buffer(bytes);
        if (cu_.cuMemHostRegister(staging.bytes, bytes, 0) != CUDA_SUCCESS)
            throw Error(ErrorCode::unsupported, "CUDA cannot pin Vulkan's mapping");
        destroy_later(cu_.cuMemHostUnregister, staging.bytes);
        const CUDA_ARRAY3D_DESCRIPTOR array = array_desc();
        CUmipmappedArray levels = nullptr;
        check_cuda(cu_.cuMipmappedArrayCreate(&levels, &array, 1), "cuMipmappedArrayCreate");
        return {.image = image, .staging = staging, .array = keep_first_level(levels)};
    }

    CUexternalSemaphore import(VkSemaphore timeline) {
        CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC handle{};
        handle.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
        handle.handle.fd = vulkan_.export_timeline(timeline);
        CUexternalSemaphore semaphore = nullptr;
        check_cuda(cu_.cuImportExternalSemaphore(&semaphore, &handle), "cuImportExternalSemaphore");
        destroy_later(cu_.cuDestroyExternalSemaphore, semaphore);
        return semaphore;
    }

    void create_views() {
        CUDA_RESOURCE_DESC resource;
        std::memset(&resource, 0, sizeof resource);
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = source_.array;
        CUDA_TEXTURE_DESC sampler{};
        std::ranges::fill(sampler.addressMode, CU_TR_ADDRESS_MODE_CLAMP);
        sampler.filterMode = CU_TR_FILTER_MODE_LINEAR;
        sampler.flags = CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
        check_cuda(cu_.cuTexObjectCreate(&texture_, &resource, &sampler, nullptr), "cuTexObjectCreate");
        destroy_later(cu_.cuTexObjectDestroy, texture_);
        resource.res.array.hArray = result_.array;
        check_cuda(cu_.cuSurfObjectCreate(&surface_, &resource), "cuSurfObjectCreate");
        destroy_later(cu_.cuSurfObjectDestroy, surface_);
    }

    void record(VkImage photo, VkImage shown) {
        const auto change_owner = [&](VkCommandBuffer commands, std::uint32_t from, std::uint32_t to) {
            for (VkImage image : {source_.image, result_.image})
                vulkan_.transition(commands, image, VK_IMAGE_LAYOUT_GENERAL, from, to);
        };
        vulkan_.submit(vulkan_.record([&](VkCommandBuffer commands) {
            for (VkImage image : {source_.image, result_.image}) {
                vulkan_.transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_QUEUE_FAMILY_IGNORED,
                                   VK_QUEUE_FAMILY_IGNORED);
            }
        }));
        before_ = vulkan_.record([&](VkCommandBuffer commands) {
            vulkan_.barrier(commands);
            vulkan_.copy(commands, photo, source_.image, size_);
            if (staged_) {
                vulkan_.barrier(commands);
                vulkan_.copy(commands, source_.image, source_.staging.handle, size_);
                vulkan_.barrier(commands);
            } else {
                change_owner(commands, vulkan_.queue_family(), VK_QUEUE_FAMILY_EXTERNAL);
            }
        });
        after_ = vulkan_.record([&](VkCommandBuffer commands) {
            if (staged_) {
                vulkan_.copy(commands, result_.staging.handle, result_.image, size_);
                vulkan_.barrier(commands);
            } else {
                change_owner(commands, VK_QUEUE_FAMILY_EXTERNAL, vulkan_.queue_family());
            }
            vulkan_.copy(commands, result_.image, shown, size_);
        });
    }

    /// Between a side's array and its staging buffer.
    void copy(const Side& side, CUmemorytype from, CUmemorytype to) const {
        const CUDA_MEMCPY3D region{.srcMemoryType = from,
                                   .srcHost = side.staging.bytes,
                                   .srcArray = side.array,
                                   .srcPitch = row_bytes(),
                                   .srcHeight = size_.height,
                                   .dstMemoryType = to,
                                   .dstHost = side.staging.bytes,
                                   .dstArray = side.array,
                                   .dstPitch = row_bytes(),
                                   .dstHeight = size_.height,
                                   .WidthInBytes = row_bytes(),
                                   .Height = size_.height,
                                   .Depth = 1};
        check_cuda(cu_.cuMemcpy3DAsync(&region, stream_), "cuMemcpy3DAsync");
    }

    const Track& track_;
    Extent size_;
    bool staged_;
    Kernel kernel_;
    CUfunction function_;
    JobConstants constants_;
    BareVulkan vulkan_;
    VkSemaphore released_;
    VkSemaphore computed_;
    VkSemaphore shown_;
    VkCommandBuffer before_ = VK_NULL_HANDLE;
    VkCommandBuffer after_ = VK_NULL_HANDLE;
    BareCuda cu_;
    Cleanup cuda_objects_;
    CUstream stream_ = nullptr;
    Side source_;
    Side result_;
    CUexternalSemaphore cuda_released_ = nullptr;
    CUexternalSemaphore cuda_computed_ = nullptr;
    CUtexObject texture_ = 0;
    CUsurfObject surface_ = 0;
    std::uint64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<RoundTrip> trip_by_library(const Track& track, const Image& photo, const Image& shown,
                                           Transport transport) {
    return std::make_unique<LibraryTrip>(track, photo, shown, transport);
}

std::unique_ptr<RoundTrip> trip_by_hand(const Track& track, const Image& photo, const Image& shown, bool staged) {
    return std::make_unique<HandTrip>(track, photo, shown, staged);
}

std::function<void(ComputePass&, const Buffer&, const Buffer&)> device_copier(const Track& track) {
    return [cu = BareCuda(track.context, track.options)](ComputePass& pass, const Buffer& from, const Buffer& to) {
        check_cuda(cu.cuMemcpyDtoDAsync(to.pointer().address(), from.pointer().address(), to.size(), pass.stream()),
                   "cuMemcpyDtoDAsync");
    };
}

}  // namespace texelink::cli
