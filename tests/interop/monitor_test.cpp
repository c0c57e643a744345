// What tools see of a running context: through a monitor, and by its labels.

#include "texelink/monitor.hpp"

#include "base/platform.hpp"
#include "double/faults.hpp"
#include "harness/counting.hpp"
#include "harness/in_queue.hpp"
#include "harness/own_resources.hpp"
#include "harness/polling.hpp"
#include "support/text.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

using Names = std::vector<std::string>;

/// What all its counters hold.
unsigned count_in(const HostImage& image) {
    const std::vector<unsigned> values = values_of<unsigned>(image.bytes());
    CHECK(std::ranges::min(values) == std::ranges::max(values));
    return values.front();
}

unsigned count_in(const Monitor::Contents& contents) { return count_in(contents.image.value()); }

EXECUTOR_TEST("a monitor lists resources and timed passes by name, and reads what each pass leaves") {
    Context& context = rig.context();
    const Kernel kernel = adder(context);
    const Image image = context.create_image(counts());
    Image twin = context.create_image(counts());
    const Buffer buffer = rig.buffer<int>({4, 5, 6});
    int observed = 0;
    context.observe([&](ComputePass&, std::string_view) { ++observed; });
    Monitor monitor(context);
    monitor.start();
    CHECK(names_of(monitor.items()) == Names{"counts", "counts #2", "12 bytes"});

    unsigned frames = 0;
    Renderer renderer = Renderer::create(context);
    const auto frame = [&] {
        Frame open = renderer.begin_frame();
        open.compute({writes(image), reads(buffer)}, adding(kernel, image, 1), "first");
        open.compute({writes(image)}, adding(kernel, image, 999));
        open.submit();
        ++frames;
        monitor.poll();
    };
    CHECK(count_in(after_frames(monitor.read("counts", "first"), frame)) == 1);
    const unsigned before = frames;
    CHECK(count_in(after_frames(monitor.read("counts"), frame)) == 1000 * (before + 1));
    CHECK(values_of<int>(after_frames(monitor.read("12 bytes"), frame).bytes) == std::vector{4, 5, 6});

    twin = {};
    const auto is_listed = [&] {
        const std::vector<Monitor::Pass> passes = monitor.passes();
        return monitor.items().size() == 2 && passes.size() == 2 && passes[0].milliseconds && passes[1].milliseconds;
    };
    repeat_until(is_listed, frame);
    const std::vector<Monitor::Pass> passes = monitor.passes();
    CHECK(names_of(passes) == Names{"first", "add_to"});
    CHECK(passes[0].kernels == Names{"add_to"});
    CHECK(names_of(passes[0].reads) == Names{"12 bytes"});
    CHECK(names_of(passes[0].writes) == Names{"counts"});
    CHECK(passes[0].milliseconds.value() > 0);
    CHECK(monitor.items()[0].writer == "add_to");
    CHECK(observed == 2 * frames);
    CHECK(all_equal(image, 1000 * frames));
}

EXECUTOR_TEST("a monitor leaves alone what a pass has, and outlasts what it reads") {
    Context& context = rig.context();
    const Kernel kernel = adder(context);
    Renderer renderer = Renderer::create(context);
    Monitor monitor(context);
    const auto poll = [&] { monitor.poll(); };
    for (const Transport transport : rig.transports()) {
        Image image = context.create_image(counts(transport));
        monitor.start();
        Handoff handoff = renderer.begin_frame().start_compute({writes(image)}, adding(kernel, image, 7));
        std::future<Monitor::Contents> held = monitor.read("counts");
        for (int i = 0; i < 3; ++i) poll();
        CHECK(held.wait_for(std::chrono::seconds(0)) == std::future_status::timeout);
        renderer.begin_frame().finish_compute(std::move(handoff));

        // One copy is on its way as the image goes, and another as the monitor stops.
        std::future<Monitor::Contents> last = monitor.read("counts");
        poll();
        const Image other = context.create_image({.name = "other"});
        image = {};
        CHECK(count_in(after_frames(std::move(held), poll)) == 7);
        CHECK(count_in(after_frames(std::move(last), poll)) == 7);
        std::future<Monitor::Contents> dropped = monitor.read("other", "pass");
        Frame frame = renderer.begin_frame();
        frame.compute({reads(other)}, [](ComputePass&) {});
        monitor.stop();
        CHECK_THROWS_AS(dropped.get(), std::future_error);
    }
}

CPU_TEST("a monitor reads a wrapped image in its hand-offs alone, as kernels see it") {
    Context& context = rig.context();
    OwnResources own(context);
    const WrappedImage depth = own.image({.format = VK_FORMAT_D32_SFLOAT});
    own.clear(depth, {.depthStencil = {0.25F, 0}});
    const Image image = context.wrap(depth);
    Monitor monitor(context);
    monitor.start();
    const auto poll = [&] { monitor.poll(); };
    std::future<Monitor::Contents> missing = monitor.read("missing");
    std::future<Monitor::Trace> unwritten = monitor.trace("own");
    check_error(ErrorCode::timeout, {"'own'", "wrapped"}, [&] { after_frames(monitor.read("own"), poll); });
    check_error(ErrorCode::timeout, {"'missing'", "no such"}, [&] { after_frames(std::move(missing), poll); });
    check_error(ErrorCode::timeout, {"'own'", "no hand-off"}, [&] { after_frames(std::move(unwritten), poll); });

    std::future<Monitor::Contents> coming = monitor.read("own");
    context.compute({reads(image)}, [](ComputePass&) {});
    const HostImage seen = after_frames(std::move(coming), poll).image.value();
    CHECK(seen.desc().format == VK_FORMAT_R32_SFLOAT);
    CHECK(seen.get({33, 9})[0] == 0.25);
}

TEST_CASE("a read that gets no event fails, and holds no memory [cpu]") {
    VulkanFaults* faults = nullptr;
    Rig rig(Target::cpu, [&](ContextOptions& options) { faults = &use_vulkan_faults(options); });
    Context& context = rig.context();
    const Image image = context.create_image(counts());
    Monitor monitor(context);
    monitor.start();
    context.wait();
    const int buffers = faults->alive["Buffer"];
    faults->failing = "vkCreateEvent";
    std::future<Monitor::Contents> contents = monitor.read("counts", "add");
    context.compute({writes(image)}, adding(adder(context), image, 1), "add");
    check_error(ErrorCode::out_of_memory, {"vkCreateEvent"}, [&] { after_frames(std::move(contents), [] {}); });
    context.wait();
    monitor.poll();
    CHECK(faults->alive["Buffer"] == buffers);
}

EXECUTOR_TEST("a trace has the launches of the pass that wrote an image last, and what that same run left") {
    Context& context = rig.context();
    const Kernel kernel = adder(context);
    const Image namesake = context.create_image(counts());
    const Image image = context.create_image(counts());
    Monitor monitor(context);
    monitor.start();
    const auto frame = [&] {
        context.compute({writes(image)}, adding(kernel, image, 1), "first");
        context.compute({writes(image)}, adding(kernel, image, 999));
        monitor.poll();
    };
    frame();
    Monitor::Trace trace = after_frames(monitor.trace("counts #2"), frame);
    CHECK(trace.pass.name == "add_to");
    CHECK(trace.pass.writes.at(0).writer == "first");
    REQUIRE(trace.launches.size() == 1);
    const HostImage& before = trace.launches[0].images.at(0).contents;
    CHECK(before.desc().name == "counts #2");
    CHECK(count_in(before) == 1001);
    CHECK(count_in(after_frames(std::move(trace.after.at("counts #2")), frame)) == 2000);
}

QUEUE_TEST("a monitor times passes in the queue, which stay untimed for the application") {
    Context& context = rig.context();
    const Kernel kernel = adder(context);
    const Image image = context.create_image(counts(Transport::none));
    Monitor monitor(context);
    monitor.start();
    InFlight in_flight;
    run_commands(context, [&](VkCommandBuffer commands) {
        in_flight = context.record(commands, {writes(image)}, adding(kernel, image, 3), {.name = "queued"});
    });
    check_error(ErrorCode::invalid_argument, {"no time"}, [&] { static_cast<void>(in_flight.milliseconds()); });
    in_flight = {};
    repeat_until([&] { return !monitor.passes().empty(); }, [&] { monitor.poll(); });
    CHECK(monitor.passes()[0].name == "queued");
    CHECK(monitor.passes()[0].milliseconds.value() > 0);
    CHECK(count_in(after_frames(monitor.read("counts"), [&] { monitor.poll(); })) == 3);
}

std::string labels;

PFN_vkVoidFunction noting_labels(VkInstance instance, const char* name) {
    static const platform::Library system(std::array<std::string, 1>{platform::vulkan_library});
    const PFN_vkCmdBeginDebugUtilsLabelEXT begin = [](VkCommandBuffer, const VkDebugUtilsLabelEXT* label) {
        labels += fmt::format("{}(", label->pLabelName);
    };
    const PFN_vkCmdInsertDebugUtilsLabelEXT insert = [](VkCommandBuffer, const VkDebugUtilsLabelEXT* label) {
        labels += fmt::format("{}: ", label->pLabelName);
    };
    const PFN_vkCmdEndDebugUtilsLabelEXT end = [](VkCommandBuffer) { labels += ")"; };
    const std::string_view wanted = name;
    if (wanted == "vkCmdBeginDebugUtilsLabelEXT") return reinterpret_cast<PFN_vkVoidFunction>(begin);
    if (wanted == "vkCmdInsertDebugUtilsLabelEXT") return reinterpret_cast<PFN_vkVoidFunction>(insert);
    if (wanted == "vkCmdEndDebugUtilsLabelEXT") return reinterpret_cast<PFN_vkVoidFunction>(end);
    return reinterpret_cast<PFN_vkGetInstanceProcAddr>(system.symbol("vkGetInstanceProcAddr"))(instance, name);
}

TEST_CASE("marks and the steps of a hand-off have labels, for debuggers") {
    Rig rig(Target::cpu, [](ContextOptions& options) { options.vulkan_loader = noting_labels; });
    const Image image = rig.context().create_image(counts(Transport::host));
    const Kernel kernel = adder(rig.context());
    Renderer renderer = Renderer::create(rig.context());
    Frame frame = renderer.begin_frame();
    frame.mark("post");
    frame.compute({writes(image)}, adding(kernel, image, 1), "bloom");
    frame.compute({writes(image)}, adding(kernel, image, 1));
    CHECK(labels == "post: bloom(release())bloom(acquire())pass(release())add_to(acquire())");
}

}  // namespace
}  // namespace texelink::test
