// How a context comes by the link in the queue, and the lives and threads of its passes.

#include <vulkan/vulkan_core.h>
// It needs the other first.
#include <vulkan/vulkan_beta.h>

#include <list>
#include <thread>

#include "double/double.hpp"
#include "double/faults.hpp"
#include "harness/counting.hpp"
#include "harness/in_queue.hpp"
#include "programs.ptx.hpp"

namespace texelink::test {
namespace {

namespace nv = vulkan::nv;

// The library's own declarations against Khronos's, where the headers are new enough.
#ifdef VK_NV_cuda_kernel_launch
static_assert(std::string_view(nv::launch_extension) == VK_NV_CUDA_KERNEL_LAUNCH_EXTENSION_NAME);
static_assert(sizeof(nv::LaunchFeatures) == sizeof(VkPhysicalDeviceCudaKernelLaunchFeaturesNV));
static_assert(offsetof(nv::ModuleInfo, size) == offsetof(VkCudaModuleCreateInfoNV, dataSize));
static_assert(offsetof(nv::ModuleInfo, ptx) == offsetof(VkCudaModuleCreateInfoNV, pData));
static_assert(offsetof(nv::FunctionInfo, name) == offsetof(VkCudaFunctionCreateInfoNV, pName));
static_assert(offsetof(nv::LaunchInfo, block) == offsetof(VkCudaLaunchInfoNV, blockDimX));
static_assert(offsetof(nv::LaunchInfo, shared_bytes) == offsetof(VkCudaLaunchInfoNV, sharedMemBytes));
static_assert(offsetof(nv::LaunchInfo, parameters) == offsetof(VkCudaLaunchInfoNV, pParams));
static_assert(sizeof(nv::LaunchInfo) == sizeof(VkCudaLaunchInfoNV));
#endif

const vulkan::Device& device_of(const Context& context) { return detail::Access::core(context)->devices.device; }

/// Checks that record() is refused for this reason, and that hand-offs still work.
void check_no_link(Context& context, const std::vector<std::string>& reason) {
    CHECK(!context.info().in_queue);
    check_mentions(context.info().in_queue_reason, reason);
    check_error(ErrorCode::unsupported, {context.info().in_queue_reason, "hand-off", "Context::release()"},
                [&] { run_in_queue(context, {}, [](ComputePass&) { FAIL("the function was called"); }); });
    round_trip(context);
}

void check_link(Context& context) {
    REQUIRE_MESSAGE(context.info().in_queue, context.info().in_queue_reason);
    const Image image = context.create_image(counts());
    run_in_queue(context, {writes(image)}, adding(adder(context), image, 5));
    CHECK(all_equal(image, 5));
}

/// Under the rig's double.
Context another_context(const Rig& rig, bool in_queue = true) {
    ContextOptions options = rig.options;
    options.in_queue = in_queue;
    return Context::create(options);
}

/// For tests that make many contexts, where starting the validation layer would take most of the time.
std::function<void(ContextOptions&)> unvalidated_double() {
    return [](ContextOptions& options) {
        use_kernel_launch(options);
        options.validation = false;
    };
}

TEST_CASE("the link in the queue is had only on request, and a context goes on without it" *
          Unless{without_queue(Target::cpu)}) {
    const Rig rig(Target::cpu, unvalidated_double());
    Context unasked = another_context(rig, false);
    check_no_link(unasked, {"ContextOptions::in_queue"});
    CHECK(!device_of(unasked).enabled.has("VK_NV_cuda_kernel_launch"));

    kernel_launch_double().fails_device = true;
    Context retried = another_context(rig);
    check_no_link(retried, {"vkCreateDevice failed", "nvidia-uvm"});

    kernel_launch_double().offered = false;
    Context lacking = another_context(rig);
    check_no_link(lacking, {"lacks VK_NV_cuda_kernel_launch, VK_NVX_image_view_handle"});
}

TEST_CASE("the trial at start-up names each flaw of a driver, and refuses the link" *
          Unless{without_queue(Target::cpu)}) {
    const Rig rig(Target::cpu, unvalidated_double());
    for (const auto& [flaw, name] : {std::pair{DriverFlaw::pointers, "through a pointer"},
                                     {DriverFlaw::fetches, "a texture fetch"},
                                     {DriverFlaw::filters, "a linear filter"},
                                     {DriverFlaw::swizzles, "BGRA"},
                                     {DriverFlaw::surface_loads, "suld.b"},
                                     {DriverFlaw::surface_stores, "sust.b"}}) {
        kernel_launch_double().flaw = flaw;
        Context context = another_context(rig);
        check_no_link(context, {"failed the trial", name});
        CHECK(rig.logged(name));
    }
}

TEST_CASE("an older driver gets PTX for the queue with a version that it reads" * Unless{without_queue(Target::cpu)}) {
    const Rig rig(Target::cpu, unvalidated_double());
    kernel_launch_double().series = 537;
    Context context = another_context(rig);
    check_link(context);
    check_mentions(kernel_launch_double().last_ptx, {".version 8.2"});
}

QUEUE_DOUBLE_TEST("an adopted device has the link if it was created as requirements() says") {
    using Names = std::vector<std::string>;
    ContextOptions options = rig.options;
    options.validation = false;
    options.vulkan_device.clear();
    VulkanHandles handles = rig.context().vulkan();
    const DeviceRequirements needs = Context::requirements(handles.instance, handles.physical_device, options);
    CHECK(Names(needs.extensions.begin(), needs.extensions.end()) ==
          Names{"VK_NV_cuda_kernel_launch", "VK_NVX_image_view_handle"});
    CHECK(Names(needs.features.begin(), needs.features.end()) ==
          Names{"timelineSemaphore", "cudaKernelLaunchFeatures", "bufferDeviceAddress"});

    const vulkan::Functions& vk = device_of(rig.context()).vk;
    for (const VkBool32 addresses : {VK_TRUE, VK_FALSE}) {
        nv::LaunchFeatures launch{.cudaKernelLaunchFeatures = VK_TRUE};
        VkPhysicalDeviceVulkan12Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                  .pNext = &launch,
                                                  .timelineSemaphore = VK_TRUE,
                                                  .bufferDeviceAddress = addresses};
        const float priority = 1;
        const VkDeviceQueueCreateInfo queue{
            .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
        const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                      .pNext = &features,
                                      .queueCreateInfoCount = 1,
                                      .pQueueCreateInfos = &queue,
                                      .enabledExtensionCount = static_cast<std::uint32_t>(needs.extensions.size()),
                                      .ppEnabledExtensionNames = needs.extensions.data()};
        REQUIRE(vk.CreateDevice(handles.physical_device, &info, nullptr, &handles.device) == VK_SUCCESS);
        vk.GetDeviceQueue(handles.device, 0, 0, &handles.queue);
        {
            Context context = Context::adopt({.vulkan = handles, .create_info = &info}, options);
            if (addresses == VK_TRUE) {
                check_link(context);
            } else {
                check_no_link(context, {"created without bufferDeviceAddress"});
            }
        }
        vk.DestroyDevice(handles.device, nullptr);
    }
    options.in_queue = false;
    CHECK(Context::requirements(handles.instance, handles.physical_device, options).extensions.empty());
}

BOTH_DOUBLES_TEST("passes in the queue and hand-offs take turns with the same resources, by each transport") {
    Context& context = rig.context();
    const Kernel kernel = adder(context);
    const Kernel store = context.load_module(programs_ptx).kernel("store_at");
    for (const Transport transport : rig.transports()) {
        const Image image = context.create_image(counts(transport));
        const Buffer marks = context.create_buffer({.size = 16, .transport = transport});
        long long turn = 0;
        const auto launches = [&](ComputePass& pass) {
            adding(kernel, image, 1U << turn)(pass);
            pass.launch(store, {}, marks.pointer(), turn++);
        };
        run_in_queue(context, {writes(image), writes(marks)}, launches);
        context.compute({writes(image), writes(marks)}, launches);
        const int launched = double_settings().calls["cuLaunchKernel"];
        run_in_queue(context, {writes(image), writes(marks)}, launches);
        CHECK(double_settings().calls["cuLaunchKernel"] == launched);
        CHECK(all_equal(image, 7));
        CHECK(values_of<int>(marks) == std::vector{1, 1, 1, 0});
    }
}

/// Records a copy of 3 from an image to `target`, and destroys the owners of all else that it uses.
InFlight record_with_temporaries(Context& context, VkCommandBuffer commands, const Image& target) {
    HostImage three({.format = VK_FORMAT_R32_SFLOAT});
    three.set({}, {3});
    const Image source = context.create_image(three);
    return context.record(commands, {reads(source), writes(target)}, [&](ComputePass& pass) {
        pass.launch(context.load_module(images_ptx).kernel("scale_texels"), {}, source.texture(), target.surface(),
                    1.0F);
    });
}

/// Submits the application's own command buffer, of which the context knows nothing.
void submit_and_wait(vulkan::Submitter& own, vulkan::Recording& recording) {
    REQUIRE(own.progress().wait(recording.submit(), std::chrono::minutes(1)));
}

QUEUE_TEST("what record() returns keeps alive all that the commands use, and any thread may destroy it") {
    Context& context = rig.context();
    const Image target = context.create_image({.format = VK_FORMAT_R32_SFLOAT});
    vulkan::Submitter own(device_of(context));
    vulkan::Recording recording(own);
    InFlight in_flight = record_with_temporaries(context, recording.get(), target);
    context.wait();
    submit_and_wait(own, recording);
    std::jthread([gone = std::move(in_flight)]() mutable { gone = {}; }).join();
    CHECK(target.download().get({})[0] == 3);
}

TEST_CASE("passes in the queue leave nothing behind" * Unless{without_queue(Target::cpu)}) {
    VulkanFaults* vulkan = nullptr;
    Rig rig(Target::cpu, [&](ContextOptions& options) {
        use_kernel_launch(options);
        vulkan = &use_vulkan_faults(options);
    });
    Context& context = rig.context();
    const Image target = context.create_image({.format = VK_FORMAT_R32_SFLOAT});
    const auto alive_after_a_pass = [&] {
        InFlight in_flight;
        run_commands(context,
                     [&](VkCommandBuffer commands) { in_flight = record_with_temporaries(context, commands, target); });
        in_flight = {};
        context.wait();
        return std::array{vulkan->alive["Image"], vulkan->alive["ImageView"], vulkan->alive["Sampler"],
                          vulkan->alive["Memory"]};
    };
    const std::array first = alive_after_a_pass();
    CHECK(first[0] == 1);
    CHECK(alive_after_a_pass() == first);
}

QUEUE_DOUBLE_TEST("the double notices commands that outlive what record() returned") {
    Context& context = rig.context();
    const Image target = context.create_image({.format = VK_FORMAT_R32_SFLOAT});
    vulkan::Submitter own(device_of(context));
    vulkan::Recording recording(own);
    static_cast<void>(record_with_temporaries(context, recording.get(), target));
    context.wait();
    submit_and_wait(own, recording);
    CHECK(take_kernel_launch_violations() ==
          std::vector<std::string>{"a launch's function and module must live until it has run"});
}

QUEUE_TEST("threads record at once, with the same kernel and texture, while the context is in use") {
    constexpr std::size_t thread_count = 3;
    constexpr int rounds = 4;
    Context& context = rig.context();
    const Module module = context.load_module(images_ptx);
    const Kernel scale = module.kernel("scale_texels");
    HostImage three({.format = VK_FORMAT_R32_SFLOAT});
    three.set({}, {3});
    const Image source = context.create_image(three);

    struct Worker {
        explicit Worker(Context& owner)
            : submitter(device_of(owner)),
              recording(submitter),
              target(owner.create_image({.format = VK_FORMAT_R32_SFLOAT})) {}

        vulkan::Submitter submitter;
        vulkan::Recording recording;
        Image target;
        std::vector<InFlight> in_flight;
    };
    std::list<Worker> workers;
    while (workers.size() < thread_count) workers.emplace_back(context);
    {
        std::vector<std::jthread> threads;
        for (Worker& worker : workers) {
            threads.emplace_back([&, factor = static_cast<float>(threads.size() + 1)] {
                const auto launches = [&](ComputePass& pass) {
                    static_cast<void>(pass.scratch(64));
                    const Sampler fresh{.bias = static_cast<float>(worker.in_flight.size())};
                    pass.launch(scale, {}, source.texture(fresh), worker.target.surface(), factor);
                };
                for (int round = 0; round < rounds; ++round) {
                    worker.in_flight.push_back(
                        context.record(worker.recording.get(), {reads(source), writes(worker.target)}, launches));
                }
            });
        }
        round_trip(context);
    }
    double wanted = 0;
    for (Worker& worker : workers) {
        submit_and_wait(worker.submitter, worker.recording);
        wanted += 3;
        CHECK(worker.target.download().get({})[0] == wanted);
    }
}

QUEUE_TEST("a timed pass has its time once its commands have run") {
    Context& context = rig.context();
    const Image image = context.create_image(counts(Transport::none, {256, 256}));
    const Kernel kernel = adder(context);
    InFlight timed;
    InFlight untimed;
    const auto start = std::chrono::steady_clock::now();
    run_commands(context, [&](VkCommandBuffer commands) {
        timed = context.record(commands, {writes(image)}, adding(kernel, image, 1), {.timed = true});
        untimed = context.record(commands, {writes(image)}, adding(kernel, image, 1), {.name = "second"});
        CHECK(!timed.milliseconds());
    });
    const std::chrono::duration<double, std::milli> all = std::chrono::steady_clock::now() - start;
    REQUIRE(timed.milliseconds());
    CHECK(*timed.milliseconds() > 1e-3);
    CHECK(*timed.milliseconds() < all.count());
    check_error(ErrorCode::invalid_argument, {"pass 'second'", ".timed"},
                [&] { static_cast<void>(untimed.milliseconds()); });
    check_error(ErrorCode::invalid_argument, {"empty"}, [] { static_cast<void>(InFlight().milliseconds()); });
}

QUEUE_DOUBLE_TEST("record() needs resources that Vulkan owns, and a fault in the queue loses the device") {
    Context& context = rig.context();
    const Buffer buffer = context.create_buffer({.size = 4, .name = "small"});
    const Kernel store = context.load_module(programs_ptx).kernel("store_at");
    const auto past_the_end = [&](ComputePass& pass) { pass.launch(store, {}, buffer.pointer(), 1LL); };
    check_error(ErrorCode::invalid_argument, {"command buffer"},
                [&] { static_cast<void>(context.record(VK_NULL_HANDLE, {writes(buffer)}, past_the_end)); });
    context.compute({writes(buffer)}, [&](ComputePass&) {
        check_error(ErrorCode::invalid_argument, {"buffer 'small'", "used in the queue", "acquire it first"},
                    [&] { run_in_queue(context, {writes(buffer)}, past_the_end); });
    });

    check_error(ErrorCode::device_lost, {"lost"}, [&] { run_in_queue(context, {writes(buffer)}, past_the_end); });
    check_mentions(kernel_launch_double().fault, {"store_at"});
    check_error(ErrorCode::device_lost, {"lost"}, [&] { run_in_queue(context, {}, [](ComputePass&) {}); });
}

}  // namespace
}  // namespace texelink::test
