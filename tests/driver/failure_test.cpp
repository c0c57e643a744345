// Calls that fail, devices that hang or are lost, and layouts that disagree.

#include <fmt/ranges.h>

#include <set>

#include "double/double.hpp"
#include "double/faults.hpp"
#include "harness/counting.hpp"
#include "interop/core.hpp"
#include "interop/resource.hpp"
#include "paint.frag.spv.hpp"
#include "programs.ptx.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

using namespace std::chrono_literals;

const Unless needs_double{without(Target::cuda_double)};

/// Something of everything. It returns only if all its results are right.
void use_everything(const ContextOptions& options) {
    Context context = Context::create(options);
    const Kernel kernel = adder(context);
    Renderer renderer = Renderer::create(context);
    const Pipeline pipeline = Pipeline::create(context, {.fragment = paint_frag_spv});
    const Image picture = context.create_image({.extent = {4, 4}});
    const Image direct = context.create_image(counts());
    const Image staged = context.create_image(counts(Transport::host));
    Buffer buffer = context.create_buffer({.size = 4});
    buffer.upload(bytes_of(5));
    {
        Frame frame = renderer.begin_frame();
        frame.render(picture, [&](RenderPass& pass) {
            pass.bind(pipeline);
            pass.push(bytes_of(255.0F));
            pass.draw();
        });
        frame.compute({reads(picture), writes(direct), writes(buffer)}, [&](ComputePass& pass) {
            static_cast<void>(picture.texture());
            static_cast<void>(pass.scratch(8));
            adding(kernel, direct, 2)(pass);
        });
        frame.submit();
    }
    context.compute({writes(staged)}, adding(kernel, staged, 3));
    const bool right = all_equal(direct, 2) && all_equal(staged, 3) && picture.download().get({3, 3})[2] == 1 &&
                       values_of<int>(buffer)[0] == 5;
    CHECK(right);
}

enum class Side : std::uint8_t { vulkan, driver };

/// Fails each of one side's calls in a run of its own, and returns their names.
std::set<std::string> fail_each(Target target, Side side) {
    std::set<std::string> names;
    Turns turns;
    for (int run = 0;; ++run) {
        const std::ptrdiff_t files = open_files();
        ContextOptions options{
            .executor = target == Target::cpu ? ExecutorKind::cpu : ExecutorKind::cuda,
            .timeout = 20s,
            .cpu_threads = 1,
            .log = [](LogLevel level, std::string_view text) { CHECK_MESSAGE(level != LogLevel::error, text); }};
        if (target == Target::cuda_double) use_double(options);
        VulkanFaults& vulkan = use_vulkan_faults(options);
        turns.start_run();
        (side == Side::vulkan ? vulkan.turns : double_settings().turns) = &turns;
        std::string message;
        try {
            use_everything(options);
        } catch (const Error& error) {
            message = error.what();
            CHECK_MESSAGE(error.code() != ErrorCode::timeout, message);
        }
        const std::string& failed = turns.failed();
        INFO("run ", run, ", ", failed, ": ", message);
        // A failure is either survived, with right results, or reported by its name.
        if (!message.empty()) CHECK((!failed.empty() && message.find(failed) != std::string::npos));
        if (target == Target::cuda_double) CHECK(fmt::format("{}", fmt::join(double_report(), "; ")) == "");
        CHECK(vulkan.total_alive() == 0);
        CHECK(open_files() == files);
        if (failed.empty()) return names;
        names.insert(failed);
    }
}

TEST_CASE("each Vulkan allocation fails in turn, with a clean error and no leak [cpu]") {
    const std::set<std::string> names = fail_each(Target::cpu, Side::vulkan);
    for (const std::string name :
         {"vkCreateDevice", "vkAllocateMemory", "vkMapMemory", "vkQueueSubmit", "vkCreateGraphicsPipelines"})
        CHECK_MESSAGE(names.contains(name), name);
}

TEST_CASE("each Vulkan allocation fails in turn, with a clean error and no leak [cuda double]" * needs_double) {
    const std::set<std::string> names = fail_each(Target::cuda_double, Side::vulkan);
    CHECK((names.contains("vkGetMemoryFdKHR") && names.contains("vkGetSemaphoreFdKHR")));
}

TEST_CASE("each driver call fails in turn, with a clean error and no leak [cuda double]" * needs_double) {
    const std::set<std::string> names = fail_each(Target::cuda_double, Side::driver);
    CHECK(names.size() >= 38);
}

TEST_CASE("a query that fails is an error that names the pass [cuda double]" * needs_double) {
    Rig rig(Target::cuda_double);
    const Image image = rig.context().create_image(counts());
    double_settings().failures["cuEventQuery"] = CUDA_ERROR_OUT_OF_MEMORY;
    rig.context().compute({writes(image)}, adding(adder(rig.context()), image, 1), "asked");
    check_error(ErrorCode::out_of_memory, {"pass 'asked' (kernel add_to)"}, [&] { rig.context().wait(); });
}

void lose_the_device(Target target) {
    VulkanFaults* vulkan = nullptr;
    Rig rig(target, [&](ContextOptions& options) {
        options.validation = false;
        options.timeout = 20s;
        vulkan = &use_vulkan_faults(options);
    });
    Context context = std::move(rig.context());
    {
        const Image image = context.create_image(counts());
        const Kernel kernel = adder(context);
        Renderer renderer = Renderer::create(context);
        context.wait();
        Frame frame = renderer.begin_frame();
        const Handoff handoff = frame.start_compute({writes(image)}, adding(kernel, image, 1), "doomed");
        vulkan->lost = true;
        check_error(ErrorCode::device_lost, {"pass 'doomed' (kernel add_to)", "device was lost"},
                    [&] { context.wait(); });
        check_error(ErrorCode::device_lost, {"pass 'doomed'"}, [&] { static_cast<void>(context.create_image({})); });
    }
    // Under the pretence the device still runs, and must have ended before its objects go.
    vulkan->lost = false;
    static_cast<void>(Context(std::move(context)));
    CHECK(vulkan->total_alive() == 0);
}

TEST_CASE("a lost device is an error that names the pass and its kernels, and teardown finishes [cpu]") {
    lose_the_device(Target::cpu);
}
TEST_CASE("a lost device is an error that names the pass and its kernels, and teardown finishes [cuda double]" *
          needs_double) {
    lose_the_device(Target::cuda_double);
}

TEST_CASE("a stream that waits for a lost device's signal is released [cuda double]" * needs_double) {
    VulkanFaults* vulkan = nullptr;
    Rig rig(Target::cuda_double, [&](ContextOptions& options) {
        options.validation = false;
        options.timeout = 20s;
        vulkan = &use_vulkan_faults(options);
    });
    double_settings().trusts_waits = true;
    vulkan->hung = true;
    rig.context().compute({}, [](ComputePass&) {}, "waiting");
    vulkan->lost = true;
    check_error(ErrorCode::device_lost, {"pass 'waiting'"}, [&] { rig.context().wait(); });
    static_cast<void>(Context(std::move(rig.context())));
    CHECK(!rig.logged("still busy"));
    CHECK(vulkan->total_alive() == 0);
}

TEST_CASE("a Vulkan queue that hangs is a time-out, and teardown leaves its objects alone [cpu]") {
    const LeaksExpected abandoned;

    VulkanFaults* vulkan = nullptr;
    Rig rig(Target::cpu, [&](ContextOptions& options) {
        options.validation = false;
        options.timeout = 200ms;
        vulkan = &use_vulkan_faults(options);
    });

    vulkan->hung = true;
    check_error(ErrorCode::timeout, {"Vulkan is still working"}, [&] { round_trip(rig.context()); });
    static_cast<void>(Context(std::move(rig.context())));
    CHECK(rig.logged("Vulkan queue was still busy at teardown"));
    CHECK(vulkan->alive["Image"] == 1);
}

TEST_CASE("a kernel that never ends is a time-out, and teardown finishes without it [cuda double]" * needs_double) {
    ContextOptions options{.executor = ExecutorKind::cuda, .timeout = 300ms, .prove_layouts = false};
    std::string log;
    options.log = [&](LogLevel, std::string_view text) { log += text; };
    use_double(options);
    {
        Context context = Context::create(options);
        const Kernel kernel = context.load_module(programs_ptx).kernel("scale<2>");
        double_hold(true);
        context.compute({}, [&](ComputePass& pass) { pass.launch(kernel, {}, pass.scratch(4), 0.0F); }, "endless");
        check_error(ErrorCode::timeout, {"pass 'endless' (kernel scale<2>)"}, [&] { context.wait(); });
    }
    check_mentions(log, {"GPU was still busy at teardown"});
    // The queued signal is for a semaphore that is gone.
    double_discard_work();
    check_mentions(fmt::format("{}", fmt::join(double_report(), "; ")), {"cuMemAlloc was never destroyed"});
}

TEST_CASE(
    "an application that is blocked in Vulkan is released after a fault or a stall, with no call of its own [cuda "
    "double]" *
    needs_double) {
    for (const bool stall : {false, true}) {
        Rig rig(Target::cuda_double, [&](ContextOptions& options) { options.timeout = stall ? 500ms : 60s; });
        const Kernel kernel = rig.context().load_module(programs_ptx).kernel("store_at");
        double_hold(true);
        rig.context().compute(
            {}, [&](ComputePass& pass) { pass.launch(kernel, {}, pass.scratch(4), stall ? 0LL : 99LL); }, "own");
        double_hold(stall);
        const vulkan::Submitter& queue = detail::Access::core(rig.context())->devices.submitter;
        CHECK(queue.progress().wait(queue.last_submitted(), 20s));
        check_error(stall ? ErrorCode::timeout : ErrorCode::kernel_fault, {"pass 'own' (kernel store_at)"},
                    [&] { rig.context().wait(); });
        double_hold(false);
    }
}

TEST_CASE("passes that pile up behind a stall end in a time-out [cuda double]" * needs_double) {
    Rig rig(Target::cuda_double, [](ContextOptions& options) { options.timeout = 500ms; });
    double_hold(true);
    int queued = 0;
    check_error(ErrorCode::timeout, {"pass 'piled'"}, [&] {
        for (; queued < 1000; ++queued) rig.context().compute({}, [](ComputePass&) {}, "piled");
    });
    CHECK(queued <= 32);
    double_hold(false);
}

TEST_CASE("a GPU that gives no context leaves the cpu executor, and says so [cuda double]" * needs_double) {
    Rig rig(Target::cuda_double, [](ContextOptions& options) {
        options.executor = ExecutorKind::automatic;
        double_settings().failures["cuDevicePrimaryCtxRetain"] = CUDA_ERROR_OUT_OF_MEMORY;
    });
    CHECK(rig.context().info().executor == ExecutorKind::cpu);
    CHECK(rig.logged("cuDevicePrimaryCtxRetain gave CUDA_ERROR_OUT_OF_MEMORY"));
    round_trip(rig.context());
}

DOUBLE_TEST("a scrambled import is caught by its proof, and falls back or fails with the place") {
    using Layouts = std::vector<LevelLayout>;
    struct Case {
        ImageDesc desc;
        std::function<void(Layouts&)> scramble;
        std::string place;
    };
    const std::vector<Case> cases{
        {{.extent = {33}, .shape = Shape::d1},
         [](Layouts& levels) { levels[0].offset += 4; },
         "(0, 0) in slice 0 of level 0"},
        {{.extent = {34, 20}}, [](Layouts& levels) { levels[0].row_pitch -= 4; }, "(0, 1) in slice 0 of level 0"},
        {{.extent = {8, 8}, .shape = Shape::cube},
         [](Layouts& levels) { levels[0].slice_pitch = 0; },
         "slice 1 of level 0"},
        {{.extent = {64, 64}, .levels = 7}, [](Layouts& levels) { levels[6].offset = 0; }, "level 6"},
    };
    for (Case test : cases) {
        double_settings().scramble = [&](const ImageDesc&, Layouts& levels) { test.scramble(levels); };
        const Image image = rig.context().create_image(test.desc);
        CHECK(image.transport() == Transport::buffer);
        check_mentions(image.transport_reason(), {"not shared", "CUDA does not read what Vulkan wrote", test.place});
        CHECK(rig.logged(test.place));
        test.desc.transport = Transport::shared;
        check_error(ErrorCode::unsupported, {test.place},
                    [&] { static_cast<void>(rig.context().create_image(test.desc)); });
    }
    double_settings().scramble = [](const ImageDesc&, Layouts& levels) { levels[0].row_pitch -= 4; };
    CHECK(round_trip(rig.context()) == Transport::buffer);
}

TEST_CASE("a layout is proved once for each kind, and without the proof a scramble shows [cuda double]" *
          needs_double) {
    {
        Rig rig(Target::cuda_double);
        const auto copies = [&](Extent size) {
            double_settings().calls.clear();
            CHECK(all_equal(rig.context().create_image(counts(Transport::shared, size)), 0));
            return double_settings().calls["cuMemcpy3DAsync"];
        };
        CHECK(copies({40, 9}) == 3);
        CHECK(copies({40, 9}) == 0);
        CHECK(copies({40, 12}) == 3);
        CHECK(copies({40, 140}) == 3);
        CHECK(copies({50, 200}) == 0);
    }
    Rig rig(Target::cuda_double, [](ContextOptions& options) { options.prove_layouts = false; });
    double_settings().scramble = [](const ImageDesc&, std::vector<LevelLayout>& levels) { levels[0].row_pitch -= 4; };
    const Image image = rig.context().create_image(counts());
    rig.context().compute({writes(image)}, adding(adder(rig.context()), image, 3));
    CHECK(!all_equal(image, 3));
}

}  // namespace
}  // namespace texelink::test
