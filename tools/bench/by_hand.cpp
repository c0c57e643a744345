#include "bench/by_hand.hpp"

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "bench/jobs.hpp"
#include "driver/connection.hpp"
#include "interop/core.hpp"
#include "interop/state.hpp"

namespace texelink::cli {
namespace {

constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                    VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;

void copy_image(const vulkan::Device& device, VkCommandBuffer commands, VkImage from, VkImage to, Extent size) {
    constexpr VkImageSubresourceLayers color{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkImageCopy region{color, {}, color, {}, {size.width, size.height, 1}};
    device.vk.CmdCopyImage(commands, from, general, to, general, 1, &region);
}

class LibraryTrip final : public RoundTrip {
public:
    LibraryTrip(Context& context, const Image& photo, const Image& shown, Transport transport)
        : device_(detail::Access::core(context)->device),
          photo_(photo),
          shown_(shown),
          source_(context.create_image({.extent = photo.extent(), .transport = transport, .usage = usage})),
          result_(context.create_image(source_.desc())),
          kernel_(job_kernel(context, "warp")),
          renderer_(Renderer::create(context)),
          constants_(constants_for(photo.extent())) {}

    void frame() override {
        Frame frame = renderer_.begin_frame();
        copy_image(device_, frame.commands(), photo_.vk_image(), source_.vk_image(), photo_.extent());
        frame.compute({reads(source_), writes(result_)}, [&](ComputePass& pass) {
            pass.launch(kernel_, covering(result_), source_.texture(), result_.surface(), constants_);
        });
        copy_image(device_, frame.commands(), result_.vk_image(), shown_.vk_image(), photo_.extent());
        frame.submit();
    }

private:
    const vulkan::Device& device_;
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
        : context_(track.context),
          device_(detail::Access::core(context_)->device),
          vk_(device_.vk),
          desc_{.extent = photo.extent(), .usage = usage},
          staged_(staged),
          timeout_(std::chrono::duration_cast<std::chrono::nanoseconds>(track.options.timeout)),
          kernel_(job_kernel(context_, "warp")),
          function_(static_cast<CUfunction>(kernel_.cuda_function())),
          constants_(constants_for(photo.extent())),
          released_(device_, "", true),
          computed_(device_, "", true),
          shown_(device_, ""),
          connection_(driver::Api(track.options.cuda_loader),
                      {.context = static_cast<CUcontext>(context_.cuda_context())}, track.options.timeout),
          cu_(connection_.cu),
          cleanup_(connection_) {
        const driver::Current current(connection_);
        for (Side& side : sides_) staged ? stage(side) : share(side);
        cuda_released_ = import(released_);
        cuda_computed_ = import(computed_);
        create_views();
        record(photo.vk_image(), shown.vk_image());
    }
    HandTrip(const HandTrip&) = delete;
    HandTrip& operator=(const HandTrip&) = delete;

    ~HandTrip() override {
        connection_.drain();
        try {
            context_.wait();
        } catch (const Error&) {
            connection_.stuck = true;
        }
    }

    void frame() override {
        const std::uint64_t number = ++frames_;
        if (number > 2 && !shown_.wait(number - 2, timeout_)) fail(ErrorCode::timeout, "a frame did not end");
        submit(before_, {}, {released_.handle(), number});

        const driver::Current current(connection_);
        CUstream stream = connection_.stream();
        CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait{};
        CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal{};
        wait.params.fence.value = signal.params.fence.value = number;
        cu_.check(cu_.cuWaitExternalSemaphoresAsync(&cuda_released_, &wait, 1, stream),
                  "cuWaitExternalSemaphoresAsync");
        if (staged_) copy(sides_[0], true);
        const auto [grid, block, shared_bytes] = covering(desc_.extent);
        std::array<void*, 3> arguments{&texture_, &surface_, &constants_};
        cu_.check(
            cu_.cuLaunchKernel(function_, grid.x, grid.y, 1, block.x, block.y, 1, 0, stream, arguments.data(), nullptr),
            "cuLaunchKernel");
        if (staged_) copy(sides_[1], false);
        cu_.check(cu_.cuSignalExternalSemaphoresAsync(&cuda_computed_, &signal, 1, stream),
                  "cuSignalExternalSemaphoresAsync");

        submit(after_, {computed_.handle(), number}, {shown_.handle(), number});
    }

private:
    /// The kernel's source, or its result.
    struct Side {
        vulkan::DeviceImage image;
        vulkan::DeviceBuffer staging;
        CUarray array = nullptr;
    };

    [[nodiscard]] CUDA_ARRAY3D_DESCRIPTOR array_desc() const {
        return {desc_.extent.width, desc_.extent.height, 0, CU_AD_FORMAT_UNSIGNED_INT8, 4, CUDA_ARRAY3D_SURFACE_LDST};
    }

    void keep(Side& side, CUmipmappedArray levels) {
        cleanup_.add(cu_.cuMipmappedArrayDestroy, levels);
        cu_.check(cu_.cuMipmappedArrayGetLevel(&side.array, levels, 0), "cuMipmappedArrayGetLevel");
    }

    void share(Side& side) {
        side.image = vulkan::create_image(device_, desc_, vulkan::Placement::exported);
        platform::ExternalHandle exported = side.image.memory.export_handle(device_);
        CUDA_EXTERNAL_MEMORY_HANDLE_DESC handle{};
        handle.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
        handle.handle.fd = exported.get();
        handle.size = side.image.memory.size;
        handle.flags = CUDA_EXTERNAL_MEMORY_DEDICATED;
        CUexternalMemory memory = nullptr;
        cu_.check(cu_.cuImportExternalMemory(&memory, &handle), "cuImportExternalMemory");
        exported.imported();
        cleanup_.add(cu_.cuDestroyExternalMemory, memory);
        const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC mapping{0, array_desc(), 1, {}};
        CUmipmappedArray levels = nullptr;
        cu_.check(cu_.cuExternalMemoryGetMappedMipmappedArray(&levels, memory, &mapping),
                  "cuExternalMemoryGetMappedMipmappedArray");
        keep(side, levels);
    }

    void stage(Side& side) {
        side.image = vulkan::create_image(device_, desc_, vulkan::Placement::device);
        side.staging = vulkan::create_buffer(device_, desc_.packed_size(), 0, vulkan::Placement::mapped);
        void* mapped = side.staging.memory.mapped;
        if (cu_.cuMemHostRegister(mapped, desc_.packed_size(), 0) != CUDA_SUCCESS)
            fail(ErrorCode::unsupported, "CUDA cannot pin Vulkan's mapping");
        cleanup_.add(cu_.cuMemHostUnregister, mapped);
        const CUDA_ARRAY3D_DESCRIPTOR array = array_desc();
        CUmipmappedArray levels = nullptr;
        cu_.check(cu_.cuMipmappedArrayCreate(&levels, &array, 1), "cuMipmappedArrayCreate");
        keep(side, levels);
    }

    CUexternalSemaphore import(const vulkan::Timeline& timeline) {
        platform::ExternalHandle exported = timeline.export_handle();
        CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC handle{};
        handle.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
        handle.handle.fd = exported.get();
        CUexternalSemaphore semaphore = nullptr;
        cu_.check(cu_.cuImportExternalSemaphore(&semaphore, &handle), "cuImportExternalSemaphore");
        exported.imported();
        cleanup_.add(cu_.cuDestroyExternalSemaphore, semaphore);
        return semaphore;
    }

    void create_views() {
        CUDA_RESOURCE_DESC resource;
        std::memset(&resource, 0, sizeof resource);
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = sides_[0].array;
        CUDA_TEXTURE_DESC sampler{};
        std::ranges::fill(sampler.addressMode, CU_TR_ADDRESS_MODE_CLAMP);
        sampler.filterMode = CU_TR_FILTER_MODE_LINEAR;
        sampler.flags = CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
        cu_.check(cu_.cuTexObjectCreate(&texture_, &resource, &sampler, nullptr), "cuTexObjectCreate");
        cleanup_.add(cu_.cuTexObjectDestroy, texture_);
        resource.res.array.hArray = sides_[1].array;
        cu_.check(cu_.cuSurfObjectCreate(&surface_, &resource), "cuSurfObjectCreate");
        cleanup_.add(cu_.cuSurfObjectDestroy, surface_);
    }

    template <class Commands>
    VkCommandBuffer recorded(Commands add) const {
        const VkCommandBufferAllocateInfo wanted{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_.get(),
                                                 VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                             .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
        VkCommandBuffer commands = VK_NULL_HANDLE;
        vulkan::check(vk_.AllocateCommandBuffers(device_.handle(), &wanted, &commands), "vkAllocateCommandBuffers");
        vulkan::check(vk_.BeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
        add(commands);
        vulkan::check(vk_.EndCommandBuffer(commands), "vkEndCommandBuffer");
        return commands;
    }

    void record(VkImage photo, VkImage shown) {
        const std::uint32_t family = device_.adapter.queue_family;
        const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
        pool_ = device_.create(vk_.CreateCommandPool, vk_.DestroyCommandPool, info, "vkCreateCommandPool");
        const auto change = [&](VkCommandBuffer commands, const vulkan::Transition& how) {
            for (const Side& side : sides_)
                vulkan::transition(device_, commands, side.image.handle.get(), vulkan::whole_range(desc_), how);
        };
        const VkBufferImageCopy region = vulkan::packed_regions(desc_).front();
        submit(recorded([&](VkCommandBuffer commands) { change(commands, {.from = VK_IMAGE_LAYOUT_UNDEFINED}); }), {},
               {});
        before_ = recorded([&](VkCommandBuffer commands) {
            device_.barrier(commands);
            copy_image(device_, commands, photo, sides_[0].image.handle.get(), desc_.extent);
            if (!staged_) {
                change(commands, {.from_family = family, .to_family = VK_QUEUE_FAMILY_EXTERNAL});
                return;
            }
            device_.barrier(commands);
            vk_.CmdCopyImageToBuffer(commands, sides_[0].image.handle.get(), general, sides_[0].staging.handle.get(), 1,
                                     &region);
            device_.barrier(commands);
        });
        after_ = recorded([&](VkCommandBuffer commands) {
            if (staged_) {
                vk_.CmdCopyBufferToImage(commands, sides_[1].staging.handle.get(), sides_[1].image.handle.get(),
                                         general, 1, &region);
                device_.barrier(commands);
            } else {
                change(commands, {.from_family = VK_QUEUE_FAMILY_EXTERNAL, .to_family = family});
            }
            copy_image(device_, commands, sides_[1].image.handle.get(), shown, desc_.extent);
        });
    }

    /// A point of the value 0 is left out.
    void submit(VkCommandBuffer commands, TimelinePoint wait, TimelinePoint signal) const {
        const std::uint32_t waits = wait.value != 0 ? 1 : 0;
        const std::uint32_t signals = signal.value != 0 ? 1 : 0;
        const VkTimelineSemaphoreSubmitInfo values{
            VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, waits, &wait.value, signals, &signal.value};
        const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        const VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                &values,
                                waits,
                                &wait.semaphore,
                                &stage,
                                1,
                                &commands,
                                signals,
                                &signal.semaphore};
        vulkan::check(vk_.QueueSubmit(device_.queue(), 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
    }

    void copy(const Side& side, bool to_array) const {
        CUDA_MEMCPY3D region{};
        region.WidthInBytes = region.srcPitch = region.dstPitch = std::size_t{4} * desc_.extent.width;
        region.Height = region.srcHeight = region.dstHeight = desc_.extent.height;
        region.Depth = 1;
        region.srcMemoryType = to_array ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_ARRAY;
        region.dstMemoryType = to_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_HOST;
        region.srcHost = region.dstHost = side.staging.memory.mapped;
        region.srcArray = region.dstArray = side.array;
        cu_.check(cu_.cuMemcpy3DAsync(&region, connection_.stream()), "cuMemcpy3DAsync");
    }

    Context& context_;
    const vulkan::Device& device_;
    const vulkan::Functions& vk_;
    ImageDesc desc_;
    bool staged_;
    std::chrono::nanoseconds timeout_;
    Kernel kernel_;
    CUfunction function_;
    JobConstants constants_;
    std::array<Side, 2> sides_;
    vulkan::Timeline released_;
    vulkan::Timeline computed_;
    vulkan::Timeline shown_;
    vulkan::Owned<VkCommandPool> pool_;
    VkCommandBuffer before_ = VK_NULL_HANDLE;
    VkCommandBuffer after_ = VK_NULL_HANDLE;
    driver::Connection connection_;
    const driver::Api& cu_;
    driver::Cleanup cleanup_;
    CUexternalSemaphore cuda_released_ = nullptr;
    CUexternalSemaphore cuda_computed_ = nullptr;
    CUtexObject texture_ = 0;
    CUsurfObject surface_ = 0;
    std::uint64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<RoundTrip> trip_by_library(Context& context, const Image& photo, const Image& shown,
                                           Transport transport) {
    return std::make_unique<LibraryTrip>(context, photo, shown, transport);
}

std::unique_ptr<RoundTrip> trip_by_hand(const Track& track, const Image& photo, const Image& shown, bool staged) {
    return std::make_unique<HandTrip>(track, photo, shown, staged);
}

std::function<void(ComputePass&, const Buffer&, const Buffer&)> device_copier(const ContextOptions& options) {
    return [cu = driver::Api(options.cuda_loader)](ComputePass& pass, const Buffer& from, const Buffer& to) {
        cu.check(cu.cuMemcpyDtoDAsync(to.pointer().address(), from.pointer().address(), to.size(), pass.stream()),
                 "cuMemcpyDtoDAsync");
    };
}

}  // namespace texelink::cli
