// The library inside an application that has its own device, queue, stream, images and threads.

#include <atomic>
#include <thread>

#include "double/double.hpp"
#include "driver/api.hpp"
#include "harness/counting.hpp"
#include "harness/polling.hpp"
#include "interop/core.hpp"
#include "interop/resource.hpp"
#include "paint.frag.spv.hpp"
#include "placed.vert.spv.hpp"
#include "programs.ptx.hpp"

#include "texelink/monitor.hpp"
#include "texelink/render/camera.hpp"
#include "texelink/render/mesh.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

/// A device of its own on the rig's instance, so under the same validation, with no more than is required.
class Application {
public:
    explicit Application(Rig& rig, const std::function<void(ContextOptions&)>& adjust = {})
        : options(rig.options), host_(detail::Access::core(rig.context())->devices) {
        options.validation = false;
        options.vulkan_device.clear();
        if (adjust) adjust(options);
        const VulkanHandles handles = rig.context().vulkan();
        needs = Context::requirements(handles.instance, handles.physical_device, options);
        queue_.queueFamilyIndex = handles.queue_family;
        info.enabledExtensionCount = static_cast<std::uint32_t>(needs.extensions.size());
        info.ppEnabledExtensionNames = needs.extensions.data();
        device = {.vulkan = handles, .create_info = &info, .api_version = VK_API_VERSION_1_3, .debug_utils = true};
        REQUIRE(host_.device.vk.CreateDevice(handles.physical_device, &info, nullptr, &device.vulkan.device) ==
                VK_SUCCESS);
        host_.device.vk.GetDeviceQueue(device.vulkan.device, handles.queue_family, 0, &device.vulkan.queue);
        own.emplace(host_.instance, host_.device.adapter, &device);
        submitter.emplace(*own);
    }
    Application(const Application&) = delete;
    Application& operator=(const Application&) = delete;
    ~Application() {
        own->vk.QueueWaitIdle(device.vulkan.queue);
        submitter.reset();
        own.reset();
        host_.device.vk.DestroyDevice(device.vulkan.device, nullptr);
    }

    /// A hand-off in the application's own command buffers and submits.
    void frame(Context& context, const std::vector<Use>& uses, const std::function<void(ComputePass&)>& record) {
        vulkan::Recording before(*submitter);
        Handoff handoff = context.release(before.get(), uses);
        before.submit({}, std::array{handoff.release_signal()});
        handoff.submitted();
        handoff.compute(record);
        vulkan::Recording after(*submitter);
        after.submit(std::array{handoff.acquire(after.get())});
    }

    ContextOptions options;
    DeviceRequirements needs;
    VkPhysicalDeviceVulkan12Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                              .timelineSemaphore = VK_TRUE};
    VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                            .pNext = &features,
                            .queueCreateInfoCount = 1,
                            .pQueueCreateInfos = &queue_};
    ApplicationDevice device;
    std::optional<vulkan::Device> own;
    std::optional<vulkan::Submitter> submitter;

private:
    detail::Devices& host_;
    float priority_ = 1;
    VkDeviceQueueCreateInfo queue_{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority_};
};

EXECUTOR_TEST("a monitor copies an image in the application's own commands, and never waits for them") {
    Application application(rig);
    Context context = Context::adopt(application.device, application.options);
    const Kernel kernel = adder(context);
    const Image image = context.create_image(counts());
    Monitor monitor(context);
    monitor.start();
    vulkan::Recording before(*application.submitter);
    Handoff handoff = context.release(before.get(), {writes(image)});
    std::future<Monitor::Contents> coming = monitor.read("counts");
    monitor.poll();
    before.submit({}, std::array{handoff.release_signal()});
    handoff.submitted();
    handoff.compute(adding(kernel, image, 5));
    vulkan::Recording after(*application.submitter);
    const TimelinePoint done = handoff.acquire(after.get());

    // With its acquire still to be submitted, the image is not yet Vulkan's.
    std::future<Monitor::Contents> early = monitor.read("counts");
    for (int i = 0; i < 3; ++i) monitor.poll();
    CHECK(coming.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
    CHECK(early.wait_for(std::chrono::seconds(0)) == std::future_status::timeout);
    after.submit(std::array{done});
    for (auto* future : {&coming, &early})
        CHECK(after_frames(std::move(*future), [&] { monitor.poll(); }).image->get({32, 8})[0] == 5);
}

EXECUTOR_TEST("an adopted device runs hand-offs in the application's submits, by each transport and wait mode") {
    for (const WaitMode mode : {WaitMode::automatic, WaitMode::host}) {
        Application application(rig, [&](ContextOptions& options) { options.wait = mode; });
        Context context = Context::adopt(application.device, application.options);
        CHECK(context.vulkan().device == application.device.vulkan.device);
        CHECK(context.info().wait == (mode == WaitMode::host ? mode : rig.context().info().wait));
        const Kernel kernel = adder(context);
        for (const Transport transport : rig.transports()) {
            const Image image = context.create_image(counts(transport));
            for (unsigned round = 1; round <= 4; ++round)
                application.frame(context, {writes(image)}, adding(kernel, image, round));
            CHECK(all_equal(image, 10));
        }
    }
}

DOUBLE_TEST("requirements follow the options, and adoption names what is missing") {
    using Names = std::vector<std::string>;
    const auto needed = [&](const std::function<void(ContextOptions&)>& adjust) {
        const Application application(rig, adjust);
        CHECK(application.needs.runs_cuda == (application.options.executor == ExecutorKind::cuda));
        return Names(application.needs.extensions.begin(), application.needs.extensions.end());
    };
    CHECK(needed({}) == Names{"VK_KHR_external_memory_fd", "VK_KHR_external_semaphore_fd"});
    CHECK(needed([](ContextOptions& options) { options.wait = WaitMode::host; }) == Names{"VK_KHR_external_memory_fd"});
    CHECK(needed([](ContextOptions& options) { options.transport = Transport::host; }).empty());
    CHECK(needed([](ContextOptions& options) { options.executor = ExecutorKind::cpu; }).empty());

    Application application(rig);
    const auto refused = [&](const Names& parts, const std::function<void(ApplicationDevice&)>& spoil) {
        ApplicationDevice device = application.device;
        spoil(device);
        check_error(ErrorCode::invalid_argument, parts, [&] { Context::adopt(device, application.options); });
    };
    const VkDeviceCreateInfo bare{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
    refused({"VK_KHR_external_memory_fd", "VK_KHR_external_semaphore_fd", "timelineSemaphore"},
            [&](ApplicationDevice& device) { device.create_info = &bare; });
    refused({"VkDeviceCreateInfo"}, [](ApplicationDevice& device) { device.create_info = nullptr; });
    refused({"a queue"}, [](ApplicationDevice& device) { device.vulkan.queue = VK_NULL_HANDLE; });
    refused({"queue family 7"}, [](ApplicationDevice& device) { device.vulkan.queue_family = 7; });
    refused({"Vulkan 1.2"}, [](ApplicationDevice& device) { device.api_version = VK_API_VERSION_1_1; });
    refused({"unlock_queue"}, [](ApplicationDevice& device) { device.lock_queue = [] {}; });
    check_error(ErrorCode::invalid_argument, {"validation"}, [&] { Context::adopt(application.device, rig.options); });

    Context context = Context::adopt(application.device, application.options);
    const Names optional(application.needs.optional_features.begin(), application.needs.optional_features.end());
    const auto lacks = [&](ErrorCode code, const std::string& feature, const std::function<void()>& action) {
        CHECK(std::ranges::count(optional, feature) == 1);
        check_error(code, {feature}, action);
    };
    lacks(ErrorCode::invalid_argument, "dynamicRendering", [&] { Renderer::create(context); });
    lacks(ErrorCode::unsupported, "imageCubeArray",
          [&] { static_cast<void>(context.create_image({.shape = Shape::cube_array})); });
    lacks(ErrorCode::unsupported, "customBorderColors",
          [&] { static_cast<void>(context.vk_sampler({.border = {1, 0, 0, 1}}, VK_FORMAT_R8G8B8A8_UNORM)); });
}

// The layer reports two threads that use a queue at once.
DOUBLE_TEST("the application's queue lock is held for each of the library's submits") {
    Application application(rig);
    std::mutex queue;
    int locks = 0;
    application.device.lock_queue = [&] {
        queue.lock();
        ++locks;
    };
    application.device.unlock_queue = [&] { queue.unlock(); };
    double_settings().calls.clear();
    {
        Context context = Context::adopt(application.device, application.options);
        round_trip(context);
    }
    CHECK(locks > 4);
    CHECK(locks == double_settings().calls["vkQueueSubmit"]);
    CHECK(std::unique_lock(queue, std::try_to_lock).owns_lock());
}

EXECUTOR_TEST("an application's image is bridged by a copy each way, in its own layouts") {
    Application application(rig);
    Context context = Context::adopt(application.device, application.options);

    for (ImageDesc desc :
         {ImageDesc{.extent = {37, 11}, .levels = 3}, ImageDesc{.extent = {8, 8}, .shape = Shape::cube},
          ImageDesc{.format = VK_FORMAT_R16_UINT, .extent = {5, 4, 3}, .shape = Shape::d3, .levels = 2}}) {
        HostImage contents(desc);
        std::ranges::generate(contents.bytes(), [next = 0]() mutable { return static_cast<std::byte>(++next % 251); });
        const Image source = context.create_image(contents);
        const Image target = context.create_image(desc);
        desc.usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT;
        const vulkan::DeviceImage plain = vulkan::create_image(*application.own, desc, vulkan::Placement::device);
        constexpr VkImageLayout sampling = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
        vulkan::Recording commands(*application.submitter);
        check_error(ErrorCode::invalid_argument, {"final_layout"}, [&] {
            context.copy(commands.get(), source, {plain.handle.get(), desc, VK_IMAGE_LAYOUT_UNDEFINED});
        });
        check_error(ErrorCode::invalid_argument, {"keeps size and format", "1x1"},
                    [&] { context.copy(commands.get(), {plain.handle.get(), {}}, target); });
        context.copy(commands.get(), source, {plain.handle.get(), desc, VK_IMAGE_LAYOUT_UNDEFINED, sampling});
        for (int i = 0; i < 2; ++i) context.copy(commands.get(), {plain.handle.get(), desc, sampling}, target);
        commands.submit();
        CHECK(std::ranges::equal(target.download().bytes(), contents.bytes()));
    }
}

DOUBLE_TEST("an upload is submitted at once if the application could submit its copy of the image again") {
    Application application(rig);
    Context context = Context::adopt(application.device, application.options);
    const ImageDesc desc{.extent = {4, 4}, .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    Image source = context.create_image({.extent = {4, 4}, .transport = Transport::none});
    const vulkan::DeviceImage plain = vulkan::create_image(*application.own, desc, vulkan::Placement::device);
    vulkan::Recording commands(*application.submitter);
    context.copy(commands.get(), source,
                 {plain.handle.get(), desc, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL});
    commands.submit();
    context.wait();
    const auto before = double_settings().calls["vkQueueSubmit"];
    source.upload(HostImage({.extent = {4, 4}}));
    CHECK(double_settings().calls["vkQueueSubmit"] > before);
    context.wait();
}

EXECUTOR_TEST("an image that is destroyed during its hand-off outlives the application's unsubmitted acquire") {
    Application application(rig);
    Context context = Context::adopt(application.device, application.options);
    Image image = context.create_image(counts(Transport::host));
    const Surface surface = image.surface();
    vulkan::Recording before(*application.submitter);
    Handoff handoff = context.release(before.get(), {writes(image)});
    before.submit({}, std::array{handoff.release_signal()});
    handoff.submitted();
    handoff.compute(adding(adder(context), image, 1));
    image = {};
    vulkan::Recording after(*application.submitter);
    const TimelinePoint done = Handoff(std::move(handoff)).acquire(after.get());
    for (int i = 0; i < 3; ++i) context.wait();
    CHECK(detail::Access::resource(surface) != nullptr);
    after.submit(std::array{done});
    for (int i = 0; i < 2; ++i) context.wait();
    CHECK(detail::Access::resource(surface) == nullptr);
}

EXECUTOR_TEST("a kernel writes the vertices that Vulkan draws") {
    Context& context = rig.context();
    Renderer renderer = Renderer::create(context);
    const Pipeline pipeline = Pipeline::create(context, {.vertex = placed_vert_spv,
                                                         .fragment = paint_frag_spv,
                                                         .vertex_layout = {12, {{VK_FORMAT_R32G32B32_SFLOAT, 0}}}});
    // The middle quarter of the target, until the kernel doubles it.
    const Mesh mesh{
        rig.buffer(std::vector{-0.25F, -0.25F, 0.0F, 0.25F, -0.25F, 0.0F, -0.25F, 0.25F, 0.0F, 0.25F, 0.25F, 0.0F}),
        rig.buffer(std::vector{0U, 1U, 2U, 2U, 1U, 3U})};
    const Image target = context.create_image({.extent = {16, 16}});
    Frame frame = renderer.begin_frame();
    frame.compute({writes(mesh.vertices)}, [&](ComputePass& pass) {
        pass.launch(context.load_module(programs_ptx).kernel("scale<2>"), {{1}, {12}}, mesh.vertices.pointer(), 0.0F);
    });
    frame.render(target, [&](RenderPass& pass) {
        pass.bind(pipeline);
        pass.push(bytes_of(std::pair{glm::vec4(), glm::mat4(1)}));
        pass.draw(mesh);
    });
    frame.submit();
    const HostImage drawn = target.download();
    for (std::uint32_t i = 0; i < 256; ++i) {
        const bool inside = i % 16 >= 4 && i % 16 < 12 && i / 16 >= 4 && i / 16 < 12;
        REQUIRE(drawn.get({i % 16, i / 16})[3] == (inside ? 1 : 0));
    }
}

EXECUTOR_TEST("scratch memory starts as zeros in each pass, is reused, and is that pass's alone") {
    Context& context = rig.context();
    const Module module = context.load_module(programs_ptx);
    const Buffer result = rig.buffer(std::vector(4, 0.0F));
    std::vector<DevicePointer> given;
    for (int round = 1; round <= 3; ++round) {
        context.compute({writes(result)}, [&](ComputePass& pass) {
            given.insert(given.end(), {pass.scratch(16), pass.scratch(16)});
            for (int i = 0; i < round; ++i) pass.launch(module.kernel("scale<2>"), {{1}, {4}}, given.back(), 1.0F);
            pass.launch(module.kernel("copy_floats"), {{1}, {4}}, result.pointer(), given.back());
        });
        CHECK(values_of<float>(result) == std::vector(4, static_cast<float>((1 << round) - 1)));
    }
    CHECK(given[0].address() != given[1].address());
    CHECK(given[5].address() == given[1].address());
    context.compute({}, [&](ComputePass& pass) {
        check_error(ErrorCode::invalid_argument, {"scratch buffer", "another pass"},
                    [&] { pass.launch(module.kernel("scale<2>"), {}, given[0], 1.0F); });
        check_error(ErrorCode::invalid_argument, {"0 bytes"}, [&] { static_cast<void>(pass.scratch(0)); });
    });
    for (std::size_t size = 1; size < 100; ++size)
        context.compute({}, [&](ComputePass& pass) { static_cast<void>(pass.scratch(size)); });
    CHECK(detail::Access::core(context)->caches.scratch_count() <= 17);
}

CPU_TEST("scratch memory has exact bounds") {
    const Kernel kernel = rig.context().load_module(programs_ptx).kernel("store_at");
    check_error(ErrorCode::kernel_fault, {"12-byte scratch buffer"}, [&] {
        rig.context().compute({}, [&](ComputePass& pass) { pass.launch(kernel, {}, pass.scratch(12), 3LL); });
    });
}

void use_own_stream_and_memory(Rig& rig) {
    const driver::Api cu(rig.options.cuda_loader);
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    CUdeviceptr memory = 0;
    const std::array values{1.0F, 2.0F, 3.0F};
    cu.check(cu.cuCtxPushCurrent(static_cast<CUcontext>(rig.context().cuda_context())), "push");
    cu.check(cu.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "stream");
    cu.check(cu.cuMemAlloc(&memory, sizeof values), "memory");
    cu.check(cu.cuMemcpyHtoDAsync(memory, values.data(), sizeof values, stream), "copy");
    cu.check(cu.cuCtxPopCurrent(&context), "pop");
    {
        ContextOptions options = rig.options;
        options.cuda_stream = stream;
        Context adopter = Context::create(options);
        const Buffer result = adopter.create_buffer({.size = sizeof values});
        adopter.compute({writes(result)}, [&](ComputePass& pass) {
            CHECK(pass.stream() == stream);
            pass.launch(adopter.load_module(programs_ptx).kernel("copy_floats"), {{1}, {3}}, result.pointer(),
                        std::bit_cast<const float*>(memory));
        });
        CHECK(values_of<float>(result) == std::vector{1.0F, 2.0F, 3.0F});
        options.cuda_stream = CU_STREAM_PER_THREAD;
        check_error(ErrorCode::invalid_argument, {"per-thread"}, [&] { Context::create(options); });
    }
    cu.check(cu.cuCtxPushCurrent(context), "push");
    CHECK(cu.cuMemFree(memory) == CUDA_SUCCESS);
    CHECK(cu.cuStreamDestroy(stream) == CUDA_SUCCESS);
    cu.check(cu.cuCtxPopCurrent(&context), "pop");
}

DOUBLE_TEST("passes run on the application's stream, read its memory, and leave both to it") {
    use_own_stream_and_memory(rig);
}
GPU_TEST("passes run on the application's stream, read its memory, and leave both to it") {
    use_own_stream_and_memory(rig);
}

EXECUTOR_TEST("a typed handle for <<<>>> is refused unless the pass has its image") {
    struct Counts {
        static constexpr HandleSignature signature() { return {true, Geometry::d2, Element::u32, Format::r32_uint}; }
        ImageHandle data;
    };
    const Image held = rig.context().create_image(counts());
    const Image other = rig.context().create_image({.format = VK_FORMAT_R32_UINT, .name = "other"});
    rig.context().compute(
        {writes(held)},
        [&](ComputePass& pass) {
            CHECK(pass.as<Counts>(held.surface()).data.width == 33);
            check_error(ErrorCode::invalid_argument, {"pass 'own'", "image 'other'", "Vulkan owns it"},
                        [&] { static_cast<void>(pass.as<Counts>(other.surface())); });
        },
        "own");
}

EXECUTOR_TEST("several contexts work at once, each on its thread") {
    std::vector<Context> contexts;
    for (int i = 0; i < 3; ++i) contexts.push_back(Context::create(rig.options));
    std::atomic<int> right = 0;
    std::vector<std::jthread> threads;
    for (unsigned amount = 1; amount <= 3; ++amount) {
        threads.emplace_back([&, amount] {
            Context& context = contexts[amount - 1];
            const Image image = context.create_image(counts());
            const Kernel kernel = adder(context);
            for (int i = 0; i < 20; ++i) context.compute({writes(image)}, adding(kernel, image, amount));
            right += all_equal(image, 20 * amount) ? 1 : 0;
        });
    }
    threads.clear();
    CHECK(right == 3);
}

EXECUTOR_TEST("another thread may destroy objects while the context works") {
    Context& context = rig.context();
    const Image kept = context.create_image(counts());
    std::vector<std::jthread> destroyers;
    for (int round = 0; round < 20; ++round) {
        Image brief = context.create_image(counts());
        Kernel kernel = adder(context);
        context.compute({writes(brief)}, adding(kernel, brief, 1));
        context.compute({writes(kept)}, adding(kernel, kept, 1));
        destroyers.emplace_back([image = std::move(brief), used = std::move(kernel)]() mutable {
            image = {};
            used = {};
        });
    }
    CHECK(all_equal(kept, 20));
}

}  // namespace
}  // namespace texelink::test
