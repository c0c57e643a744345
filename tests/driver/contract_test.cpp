// The cuda executor against the driver's double, in the situations where interop is known to go wrong.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <thread>

#include "double/double.hpp"
#include "driver/api.hpp"
#include "harness/counting.hpp"
#include "interop/core.hpp"
#include "interop/resource.hpp"
#include "programs.ptx.hpp"
#include "support/text.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("devices are paired by UUID, whatever their order [cuda double]" * Unless{without(Target::cuda_double)}) {
    Rig rig(Target::cuda_double, [](ContextOptions&) { double_settings().gpus = {false, true, false}; });
    CHECK(double_settings().retained == 1);
    CHECK(round_trip(rig.context()) == Transport::shared);
}

TEST_CASE("where memory cannot be shared, the host transport runs and says why [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    const std::vector<std::pair<std::function<void(DoubleSettings&)>, std::string>> cases{
        {[](DoubleSettings& settings) { settings.gpus = {false}; }, "and CUDA on Double 0: "},
        {[](DoubleSettings& settings) { settings.failures["cuImportExternalMemory"] = CUDA_ERROR_INVALID_VALUE; },
         "cuImportExternalMemory"},
    };
    for (const auto& test : cases) {
        Rig rig(Target::cuda_double, [&](ContextOptions&) { test.first(double_settings()); });
        CHECK(round_trip(rig.context()) == Transport::host);
        CHECK(rig.logged(test.second));
        const std::ptrdiff_t before = open_files();
        check_error(ErrorCode::unsupported, {"not shared", test.second},
                    [&] { static_cast<void>(rig.context().create_image({.transport = Transport::shared})); });
        CHECK(open_files() == before);
    }
}

TEST_CASE("a Vulkan device that CUDA lacks is passed over, however good [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    Rig rig(Target::cuda_double, [](ContextOptions&) { double_settings().decoy_device = true; });
    CHECK(rig.context().info().other_vulkan_devices.at(0) == "llvmpipe's decoy");
    CHECK(round_trip(rig.context()) == Transport::shared);
}

TEST_CASE("where the host waits, memory is still shared, and a demand for the stream fails [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    const std::vector<std::pair<std::function<void(ContextOptions&)>, std::string>> cases{
        {[](ContextOptions& options) { options.wait = WaitMode::host; }, "asked for"},
        {[](ContextOptions&) { double_settings().timeline_interop = false; }, "cannot import timeline"},
        {[](ContextOptions&) { double_settings().failures["cuImportExternalSemaphore"] = CUDA_ERROR_INVALID_VALUE; },
         "cuImportExternalSemaphore"},
    };
    for (const auto& test : cases) {
        Rig rig(Target::cuda_double, test.first);
        CHECK(rig.context().info().wait == WaitMode::host);
        check_mentions(rig.context().info().wait_reason, {test.second});
        CHECK(round_trip(rig.context()) == Transport::shared);
        CHECK(double_settings().calls["cuWaitExternalSemaphoresAsync"] +
                  double_settings().calls["cuSignalExternalSemaphoresAsync"] ==
              0);
        if (rig.options.wait == WaitMode::host) continue;
        CHECK(rig.logged(test.second));
        rig.options.wait = WaitMode::stream;
        check_error(ErrorCode::unsupported, {test.second}, [&] { Context::create(rig.options); });
    }
}

DOUBLE_TEST("an image that is destroyed under a slow kernel is freed when the kernel ends") {
    const Kernel kernel = adder(rig.context());
    Image image = rig.context().create_image(counts());
    double_hold(true);
    rig.context().compute({writes(image)}, adding(kernel, image, 1));
    image = {};
    double_settings().calls.clear();
    static_cast<void>(rig.context().create_buffer({.size = 4}));
    CHECK(double_settings().calls["cuMipmappedArrayDestroy"] == 0);
    double_hold(false);
    rig.context().wait();
    CHECK(double_settings().calls["cuMipmappedArrayDestroy"] == 1);
    CHECK(round_trip(rig.context()) == Transport::shared);
}

DOUBLE_TEST("new contexts and images start afresh, though they get the handles of old ones") {
    double_settings().reuses_handles = true;
    std::set<void*> arrays;
    for (const unsigned passes : {15U, 1U, 6U}) {
        Context context = Context::create(rig.options);
        const Image image = context.create_image(counts());
        arrays.insert(image.cuda_array());
        for (unsigned i = 0; i < passes; ++i) context.compute({writes(image)}, adding(adder(context), image, 1));
        CHECK(all_equal(image, passes));
    }
    CHECK(arrays.size() == 1);
}

/// Whether Vulkan sees the number that a slow pass writes last.
bool sees_slow_write(Rig& rig, bool waits) {
    Context& context = rig.context();
    vulkan::Submitter& submitter = detail::Access::core(context)->devices.submitter;
    const bool pretend = rig.target == Target::cuda_double;
    const Kernel kernel = adder(context);
    const Image ballast = context.create_image(counts(Transport::shared, pretend ? Extent{} : Extent{8192, 4096}));
    const Image number = context.create_image(counts(Transport::shared));
    if (pretend) double_hold(!waits);
    vulkan::Recording before(submitter);
    Handoff handoff = context.release(before.get(), {writes(ballast), writes(number)});
    before.submit({}, std::array{handoff.release_signal()});
    handoff.submitted();
    handoff.compute([&](ComputePass& pass) {
        for (int i = 0; i < 800; ++i) adding(kernel, ballast, 1)(pass);
        adding(kernel, number, 7)(pass);
    });
    vulkan::Recording after(submitter);
    const std::array done{handoff.acquire(after.get())};
    after.submit(std::span(done).first(waits ? 1 : 0));
    const bool seen = all_equal(number, 7);
    if (pretend) double_hold(false);
    context.wait();
    return seen;
}

DOUBLE_TEST("it is CUDA's signal that holds Vulkan back") {
    CHECK(sees_slow_write(rig, true));
    CHECK(!sees_slow_write(rig, false));
    check_mentions(take_violations().at(0), {"an acquire must follow a wait"});
}

GPU_TEST("it is CUDA's signal that holds Vulkan back") {
    CHECK(sees_slow_write(rig, true));
    CHECK(!sees_slow_write(rig, false));
}

const char* without_headless_surface() {
    try {
        Context::create(
            {.executor = ExecutorKind::cpu, .instance_extensions = {"VK_KHR_surface", "VK_EXT_headless_surface"}});
        return nullptr;
    } catch (const Error&) {
        return "no VK_EXT_headless_surface";
    }
}

void present_behind_signals(Target target) {
    Rig rig(target, [](ContextOptions& options) {
        options.instance_extensions = {"VK_KHR_surface", "VK_EXT_headless_surface"};
    });
    Context& context = rig.context();
    const platform::Library loader(std::array<std::string, 1>{platform::vulkan_library});
    const VkHeadlessSurfaceCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    REQUIRE(reinterpret_cast<PFN_vkCreateHeadlessSurfaceEXT>(loader.symbol("vkCreateHeadlessSurfaceEXT"))(
                context.vulkan().instance, &info, nullptr, &surface) == VK_SUCCESS);
    Swapchain swapchain = Swapchain::create(context, surface, {16, 16});
    if (target == Target::cuda_double) double_settings().kernel_time = 20ms;
    Renderer renderer = Renderer::create(context);
    const Kernel kernel = context.load_module(images_ptx).kernel("invert");
    const std::array images{context.create_image({.extent = {16, 16}}), context.create_image({.extent = {16, 16}})};
    for (std::uint32_t i = 0; i < 7; ++i) {
        const Image& from = images.at(i % 2);
        const Image& to = images.at(1 - i % 2);
        swapchain.resize({16 + i / 3, 16});
        Frame frame = renderer.begin_frame();
        Handoff handoff = frame.start_compute({reads(from), writes(to)}, [&](ComputePass& pass) {
            pass.launch(kernel, covering(to), from.texture(), to.surface(), 16, 16);
        });
        // The double hides from the layer that the timeline is exported. So the layer would put off a submit until its
        // signal has come, and meanwhile take the present to be out of order.
        if (target == Target::cuda_double) context.wait();
        frame.finish_compute(std::move(handoff));
        frame.present(swapchain, to);
    }
    CHECK(images[1].download().get({5, 5}) == Texel{1, 1, 1, 1});
}

TEST_CASE("frames are presented behind CUDA's signals, under validation [cuda double]" *
          Unless{either(without(Target::cuda_double), without_headless_surface())}) {
    present_behind_signals(Target::cuda_double);
}
TEST_CASE("frames are presented behind CUDA's signals, under validation [cuda]" *
          Unless{either(without(Target::cuda), without_headless_surface())}) {
    present_behind_signals(Target::cuda);
}

DOUBLE_TEST("an image that cannot be mapped as an array goes through a shared buffer") {
    double_settings().failures["cuExternalMemoryGetMappedMipmappedArray"] = CUDA_ERROR_INVALID_VALUE;
    CHECK(round_trip(rig.context()) == Transport::buffer);
    CHECK(rig.logged("image 'counts' is copied by the buffer transport"));
}

DOUBLE_TEST("a shared frame is one wait, one signal and no copy, and the host never blocks on it") {
    const Kernel kernel = rig.context().load_module(programs_ptx).kernel("spin");
    const Module module = rig.context().load_module(images_ptx);
    const Image image = rig.context().create_image(counts());
    const Surface surface = image.surface();
    const Kernel add = module.kernel("add_to");
    Renderer renderer = Renderer::create(rig.context());
    rig.context().wait();
    double_settings().calls.clear();
    double_hold(true);
    for (int i = 0; i < 2; ++i) {
        renderer.begin_frame().compute({writes(image)}, [&](ComputePass& pass) {
            CHECK(pass.stream() != nullptr);
            pass.launch(add, covering(image), surface, 1U);
        });
    }
    std::map<std::string, int> calls = double_settings().calls;
    double_hold(false);
    CHECK(calls["cuWaitExternalSemaphoresAsync"] == 2);
    CHECK(calls["cuSignalExternalSemaphoresAsync"] == 2);
    CHECK(calls["vkQueueSubmit"] == 4);
    // None of these blocks.
    const std::set<std::string> allowed{"cuWaitExternalSemaphoresAsync",
                                        "cuSignalExternalSemaphoresAsync",
                                        "cuLaunchKernel",
                                        "cuCtxPushCurrent",
                                        "cuCtxPopCurrent",
                                        "cuEventCreate",
                                        "cuEventRecord",
                                        "cuEventQuery",
                                        "cuStreamIsCapturing",
                                        "vkQueueSubmit"};
    for (const auto& call : calls) CHECK_MESSAGE(allowed.contains(call.first), call.first);
    CHECK(values_of<unsigned>(image.download().bytes())[0] == 2);
    CHECK((image.cuda_array() != nullptr && kernel.cuda_function() != nullptr && module.cuda_module() != nullptr &&
           rig.context().cuda_context() != nullptr));
}

DOUBLE_TEST("no descriptor that CUDA took is closed again") {
    Image image = rig.context().create_image(counts());
    // This takes the number of the descriptor that CUDA has just closed.
    const int sentinel = open("/dev/null", O_RDONLY | O_CLOEXEC);
    image = {};
    static_cast<void>(Context(std::move(rig.context())));
    CHECK(close(sentinel) == 0);
}

DOUBLE_TEST("calls work from a fresh thread") {
    std::jthread([&] { CHECK(round_trip(rig.context()) == Transport::shared); }).join();
}

DOUBLE_TEST("a kernel fault releases Vulkan, names the pass and its kernel, and sticks") {
    const Buffer buffer = rig.buffer(std::vector(4, 0));
    const auto overrun = [&] {
        rig.context().compute(
            {writes(buffer)},
            [&](ComputePass& pass) {
                pass.launch(rig.context().load_module(programs_ptx).kernel("store_at"), {}, buffer.pointer(), 99LL);
            },
            "wild");
        static_cast<void>(buffer.download());
    };
    check_error(ErrorCode::kernel_fault, {"pass 'wild' (kernel store_at)", "CUDA_ERROR_ILLEGAL_ADDRESS"}, overrun);
    check_error(ErrorCode::kernel_fault, {"pass 'wild'"}, [&] { rig.context().compute({}, [](ComputePass&) {}); });
}

TEST_CASE("a signal that never comes ends in a time-out, not a hang [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    Rig rig(Target::cuda_double, [](ContextOptions& options) { options.timeout = 1s; });
    const Image image = rig.context().create_image(counts());
    double_hold(true);
    rig.context().compute({writes(image)}, [](ComputePass&) {}, "stalled");
    check_error(ErrorCode::timeout, {"pass 'stalled'"}, [&] { static_cast<void>(image.download()); });
    double_hold(false);
}

TEST_CASE("a driver that does not start leaves the cpu executor, or a clear error [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    ContextOptions options;
    use_double(options);
    double_settings().failures["cuInit"] = CUDA_ERROR_NO_DEVICE;
    const ContextInfo info = Context::create(options).info();
    CHECK(info.executor == ExecutorKind::cpu);
    check_mentions(info.executor_reason, {"CUDA_ERROR_NO_DEVICE"});
    options.executor = ExecutorKind::cuda;
    options.cuda_loader = [all = options.cuda_loader](const char* symbol) {
        return std::string_view(symbol) == "cuDeviceGetUuid_v2" ? nullptr : all(symbol);
    };
    check_error(ErrorCode::device_missing, {"lacks cuDeviceGetUuid_v2"}, [&] { Context::create(options); });
}

DOUBLE_TEST("the double does object to broken rules") {
    const driver::Api cu(rig.options.cuda_loader);
    const Image image = rig.context().create_image(counts());
    const Kernel kernel = rig.context().load_module(images_ptx).kernel("store_unchecked");
    CUdeviceptr address = 0;
    CHECK(cu.cuMemAlloc(&address, 4) != CUDA_SUCCESS);
    rig.context().compute({}, [&](ComputePass& pass) {
        check_error(ErrorCode::unsupported, {"cuLaunchKernel"},
                    [&] { pass.launch(kernel, {}, image.surface().handle()); });
        CHECK(cu.cuMipmappedArrayDestroy(static_cast<CUmipmappedArray>(image.cuda_array())) != CUDA_SUCCESS);
    });
    check_mentions(fmt::format("{}", fmt::join(take_violations(), "; ")),
                   {"context must be current", "Vulkan must release", "views go before"});
}

}  // namespace
}  // namespace texelink::test
