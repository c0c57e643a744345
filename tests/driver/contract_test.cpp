// The cuda executor against the driver's double, in the situations where interop is known to go wrong.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "common/process.hpp"
#include "common/text.hpp"
#include "double/double.hpp"
#include "driver/api.hpp"
#include "images.ptx.hpp"
#include "programs.ptx.hpp"
#include "support/rig.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

using namespace std::chrono_literals;

const ImageDesc counts{.format = VK_FORMAT_R32_UINT, .extent = {16, 16}, .name = "counts"};

/// Adds 3 to a fresh image, checks the result, and returns the image's transport.
Transport round_trip(Rig& rig) {
    const Image image = rig.context().create_image(counts);
    rig.context().compute({writes(image)}, [&](ComputePass& pass) {
        pass.launch(rig.context().load_module(images_ptx).kernel("add_to"), covering(image), image.surface(), 3U);
    });
    CHECK(values_of<unsigned>(image.download().bytes()) == std::vector<unsigned>(256, 3));
    return image.transport();
}

std::ptrdiff_t open_files() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

TEST_CASE("devices are paired by UUID, whatever their order [cuda double]" * Unless{without(Target::cuda_double)}) {
    Rig rig(Target::cuda_double, [](ContextOptions&) { double_settings().gpus = {false, true, false}; });
    CHECK(double_settings().retained == 1);
    CHECK(round_trip(rig) == Transport::shared);
}

TEST_CASE("where memory cannot be shared, the host transport runs and says why [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    const std::vector<std::pair<std::function<void(DoubleSettings&)>, std::string>> cases{
        {[](DoubleSettings& settings) { settings.gpus = {false}; }, "graphics capability"},
        {[](DoubleSettings& settings) { settings.timeline_interop = false; }, "cannot import timeline"},
        {[](DoubleSettings& settings) { settings.failures["cuImportExternalSemaphore"] = CUDA_ERROR_INVALID_VALUE; },
         "cuImportExternalSemaphore"},
        {[](DoubleSettings& settings) { settings.failures["cuImportExternalMemory"] = CUDA_ERROR_INVALID_VALUE; },
         "cuImportExternalMemory"},
    };
    for (const auto& test : cases) {
        Rig rig(Target::cuda_double, [&](ContextOptions&) { test.first(double_settings()); });
        CHECK(round_trip(rig) == Transport::host);
        CHECK(rig.logged(test.second));
        const std::ptrdiff_t before = open_files();
        check_error(ErrorCode::unsupported, {"not shared", test.second},
                    [&] { static_cast<void>(rig.context().create_image({.transport = Transport::shared})); });
        CHECK(open_files() == before);
    }
}

DOUBLE_TEST("an image that cannot be mapped as an array goes through a shared buffer") {
    double_settings().failures["cuExternalMemoryGetMappedMipmappedArray"] = CUDA_ERROR_INVALID_VALUE;
    CHECK(round_trip(rig) == Transport::buffer);
    CHECK(rig.logged("image 'counts' is copied by the buffer transport"));
}

DOUBLE_TEST("a shared frame is one wait, one signal and no copy, and the host never blocks on it") {
    const Kernel kernel = rig.context().load_module(programs_ptx).kernel("spin");
    const Module module = rig.context().load_module(images_ptx);
    const Image image = rig.context().create_image(counts);
    const Surface surface = image.surface();
    Renderer renderer = Renderer::create(rig.context());
    rig.context().wait();
    double_settings().calls.clear();
    double_hold(true);
    for (int i = 0; i < 2; ++i) {
        renderer.begin_frame().compute({writes(image)}, [&](ComputePass& pass) {
            CHECK(pass.stream() != nullptr);
            pass.launch(module.kernel("add_to"), covering(image), surface, 1U);
        });
    }
    std::map<std::string, int> calls = double_settings().calls;
    double_hold(false);
    CHECK(calls["cuWaitExternalSemaphoresAsync"] == 2);
    CHECK(calls["cuSignalExternalSemaphoresAsync"] == 2);
    CHECK(calls["cuMemcpy3DAsync"] + calls["cuStreamQuery"] + calls["vkQueueWaitIdle"] == 0);
    CHECK(values_of<unsigned>(image.download().bytes())[0] == 2);
    CHECK((image.cuda_array() != nullptr && kernel.cuda_function() != nullptr && module.cuda_module() != nullptr &&
           rig.context().cuda_context() != nullptr));
}

DOUBLE_TEST("resizing leaks no object or descriptor, and closes none that CUDA took") {
    double_settings().kernel_time = 1ms;
    const Kernel kernel = rig.context().load_module(images_ptx).kernel("add_to");
    const auto resize = [&](int times) {
        for (std::uint32_t size = 1; size <= static_cast<std::uint32_t>(times); ++size) {
            const Image image = rig.context().create_image({.format = counts.format, .extent = {size, 5}});
            // This takes the number of the descriptor that CUDA has just closed.
            const int sentinel = open("/dev/null", O_RDONLY | O_CLOEXEC);
            rig.context().compute(
                {writes(image)}, [&](ComputePass& pass) { pass.launch(kernel, covering(image), image.surface(), 1U); });
            if (size % 2 == 0) rig.context().wait();
            REQUIRE(close(sentinel) == 0);
        }
        for (int i = 0; i < 2; ++i) rig.context().wait();
        return std::pair(double_object_count(), open_files());
    };
    const auto [objects, files] = resize(10);
    const auto [objects_after, files_after] = resize(100);
    // Events are kept for reuse, and as many as two passes may overlap.
    CHECK(objects_after <= objects + 1);
    CHECK(files_after == files);
}

DOUBLE_TEST("calls work from a fresh thread") {
    std::jthread([&] { CHECK(round_trip(rig) == Transport::shared); }).join();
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
    const Image image = rig.context().create_image(counts);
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
    const Image image = rig.context().create_image(counts);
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

const char* without_stub() { return std::filesystem::exists(TEXELINK_CUDA_STUB) ? nullptr : "no stub of libcuda"; }

TEST_CASE("every entry point is among those that NVIDIA's library exports" * Unless{without_stub()}) {
    const ProcessResult result = run_process({"env", std::string("TEXELINK_CUDA_DRIVER=") + TEXELINK_CUDA_STUB,
                                              program_path().parent_path() / "texelink", "info", "--executor", "cuda"});
    CHECK(result.status == 4);
    check_mentions(result.errors, {"does not start: cuInit"});
}

TEST_CASE("ptxas assembles every kernel of the project for sm_75, sm_90 and sm_120" *
          Unless{without_program("ptxas")}) {
    const std::vector<std::string> files = split(TEXELINK_PTX_FILES, '|');
    CHECK(files.size() >= 6);
    for (const std::string& file : files) {
        // A variant is for its own target.
        const std::string own = "sm_" + std::filesystem::path(file).stem().extension().string().substr(1);
        for (const std::string& target :
             own == "sm_75" ? std::vector<std::string>{own, "sm_90", "sm_120"} : std::vector{own}) {
            const ProcessResult result =
                run_process({"ptxas", "--warning-as-error", "-arch=" + target,
                             program_path().parent_path().parent_path() / file, "-o", output_path("kernel.cubin")});
            CHECK_MESSAGE(result.status == 0, file, " for ", target, ": ", result.errors);
        }
    }
}

}  // namespace
}  // namespace texelink::test
