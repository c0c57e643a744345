// Work takes effect in the order in which it was written, faults are heard, and nothing piles up.

#include <set>

#include "double/double.hpp"
#include "double/faults.hpp"
#include "harness/counting.hpp"
#include "interop/core.hpp"
#include "interop/resource.hpp"
#include "programs.ptx.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

void clear_to(Frame& frame, const Image& image, float value) {
    frame.render({.color = &image, .clear = std::array{value, 0.F, 0.F, 0.F}}, [](RenderPass&) {});
}

HostImage counts_of(unsigned value) {
    const std::vector<unsigned> values(counts().packed_size() / 4, value);
    return {counts(), std::as_bytes(std::span(values))};
}

EXECUTOR_TEST("uploads, downloads and passes follow what an open frame has recorded") {
    Context& context = rig.context();
    Renderer renderer = Renderer::create(context);
    const Kernel kernel = adder(context);
    Image image = context.create_image(counts());
    Frame frame = renderer.begin_frame();
    clear_to(frame, image, 5);
    CHECK(all_equal(image, 5));
    clear_to(frame, image, 6);
    context.compute({writes(image)}, adding(kernel, image, 10));
    frame.compute({writes(image)}, adding(kernel, image, 100));
    CHECK(all_equal(image, 116));
    clear_to(frame, image, 7);
    image.upload(counts_of(8));
    frame.submit();
    CHECK(all_equal(image, 8));
}

TEST_CASE("a pass in shared memory waits for Vulkan only if the queue may have had work [cpu]" *
          Unless{without(Target::cuda_double)}) {
    Rig rig(Target::cpu, [](ContextOptions& options) { options.vulkan_device = "llvmpipe"; });
    Context& context = rig.context();
    const vulkan::Submitter& submitter = detail::Access::core(context)->devices.submitter;
    Renderer renderer = Renderer::create(context);
    const Kernel kernel = adder(context);
    Image image = context.create_image(counts());
    const Image other = context.create_image(counts());
    context.wait();
    const auto submits_of_pass = [&] {
        const std::uint64_t before = submitter.last_submitted();
        context.compute({writes(image)}, adding(kernel, image, 1));
        return submitter.last_submitted() - before;
    };
    CHECK(submits_of_pass() == 1);
    CHECK(submits_of_pass() == 0);
    const std::uint64_t at_rest = submitter.last_submitted();
    renderer.begin_frame().compute({writes(image)}, adding(kernel, image, 1));
    CHECK(submitter.last_submitted() == at_rest);
    CHECK(all_equal(image, 3));
    CHECK(submits_of_pass() == 1);

    image.upload(counts_of(10));
    CHECK(submits_of_pass() > 0);
    CHECK(all_equal(image, 11));

    // A frame that was open during one pass may be submitted before the next.
    Frame frame = renderer.begin_frame();
    clear_to(frame, other, 1);
    CHECK(submits_of_pass() == 1);
    clear_to(frame, image, 20);
    frame.submit();
    CHECK(submits_of_pass() == 1);
    CHECK(submits_of_pass() == 0);
    CHECK(all_equal(image, 22));

    static_cast<void>(context.vulkan());
    for (int i = 0; i < 2; ++i) CHECK(submits_of_pass() == 1);
}

CPU_TEST("two open frames take effect as written, whichever is submitted first") {
    std::array renderers{Renderer::create(rig.context()), Renderer::create(rig.context())};
    const Image image = rig.context().create_image(counts());
    Frame first = renderers[0].begin_frame();
    Frame second = renderers[1].begin_frame();
    clear_to(first, image, 1);
    clear_to(second, image, 2);
    second.submit();
    first.submit();
    CHECK(all_equal(image, 2));
}

CPU_TEST("where a frame cannot be submitted early, the call that would pass it throws") {
    Renderer renderer = Renderer::create(rig.context());
    Image image = rig.context().create_image(counts());
    Image other = rig.context().create_image(counts());
    Frame frame = renderer.begin_frame();
    frame.render({.color = &image}, [&](RenderPass&) {
        check_error(ErrorCode::invalid_argument, {"image 'counts'", "inside render()"},
                    [&] { image.upload(counts_of(1)); });
        other.upload(counts_of(2));
    });
    CHECK(frame.commands() != VK_NULL_HANDLE);
    check_error(ErrorCode::invalid_argument, {"downloaded", "commands()"},
                [&] { static_cast<void>(image.download()); });
    frame.submit();
    CHECK(all_equal(image, 0));
    CHECK(all_equal(other, 2));
}

EXECUTOR_TEST("nothing passes an acquire or a copy that the application has yet to submit") {
    Context& context = rig.context();
    vulkan::Submitter application(detail::Access::core(context)->devices.device);
    const Kernel kernel = adder(context);
    Image image = context.create_image(counts());
    const auto check_refusals = [&] {
        for (const std::function<void()>& call : std::vector<std::function<void()>>{
                 [&] { static_cast<void>(image.download()); }, [&] { image.upload(counts_of(1)); },
                 [&] { context.compute({reads(image)}, [](ComputePass&) {}); }})
            check_error(ErrorCode::invalid_argument, {"image 'counts'", "your command buffer"}, call);
    };
    for (const unsigned total : {3U, 6U}) {
        vulkan::Recording before(application);
        Handoff handoff = context.release(before.get(), {writes(image)});
        before.submit({}, std::array{handoff.release_signal()});
        handoff.submitted();
        handoff.compute(adding(kernel, image, 3));
        vulkan::Recording after(application);
        const TimelinePoint done = handoff.acquire(after.get());
        check_refusals();
        after.submit(std::array{done});
        CHECK(all_equal(image, total));
    }
    const Image source = context.create_image(counts_of(9));
    vulkan::Recording copying(application);
    context.copy(copying.get(), {source.vk_image(), source.desc()}, image);
    check_refusals();
    copying.submit();
    CHECK(all_equal(image, 9));
}

std::function<void(ComputePass&)> storing_at(Rig& rig, const Buffer& buffer, long long index) {
    return [&, index](ComputePass& pass) {
        pass.launch(rig.context().load_module(programs_ptx).kernel("store_at"), {}, buffer.pointer(), index);
    };
}

CPU_TEST("the fault of a hand-off that is dropped is thrown once by a later call, or else logged") {
    const auto drop_fault = [&] {
        const Buffer buffer = rig.buffer(std::vector(4, 0));
        Renderer renderer = Renderer::create(rig.context());
        static_cast<void>(renderer.begin_frame().start_compute({writes(buffer)}, storing_at(rig, buffer, 99), "wild"));
    };
    drop_fault();
    check_error(ErrorCode::kernel_fault, {"pass 'wild'", "dropped"}, [&] { rig.context().wait(); });
    round_trip(rig.context());
    drop_fault();
    CHECK(!rig.logged("pass 'wild'"));
    static_cast<void>(Context(std::move(rig.context())));
    CHECK(rig.logged("pass 'wild'"));
}

CPU_TEST("a pass inside another keeps its own work and its own faults") {
    Context& context = rig.context();
    const Buffer outer = rig.buffer(std::vector(4, 0));
    const Buffer inner = rig.buffer(std::vector(4, 0));
    check_error(ErrorCode::kernel_fault, {"store_at"}, [&] {
        context.compute({writes(outer)}, [&](ComputePass& pass) {
            storing_at(rig, outer, 99)(pass);
            CHECK_NOTHROW(context.compute({writes(inner)}, storing_at(rig, inner, 1)));
            storing_at(rig, outer, 1)(pass);
        });
    });
    CHECK(values_of<int>(inner)[1] != 0);
    CHECK(values_of<int>(outer)[1] == 0);
    context.compute({writes(outer)}, [&](ComputePass& pass) {
        CHECK_THROWS_AS(context.compute({writes(inner)}, storing_at(rig, inner, 99)), Error);
        storing_at(rig, outer, 2)(pass);
    });
    CHECK(values_of<int>(outer)[2] != 0);
}

TEST_CASE("callbacks that throw change no result" * Unless{without_nvrtc()}) {
    int logged = 0;
    Context context =
        Context::create({.executor = ExecutorKind::cpu,
                         .log = [&](LogLevel, std::string_view) { throw std::range_error(std::to_string(++logged)); },
                         .kernel_output = [](std::string_view) { throw std::range_error("full"); }});
    const Kernel kernel =
        context.load_module(compile_cuda(R"(__global__ void k(int* to, int at) { printf("a"); to[at] = 4; })"))
            .kernel();
    const Buffer buffer = context.create_buffer({.size = 4});
    const auto store_at = [&](int at) {
        context.compute({writes(buffer)}, [&](ComputePass& pass) { pass.launch(kernel, {}, buffer.pointer(), at); });
    };
    check_error(ErrorCode::kernel_fault, {}, [&] { store_at(50); });
    store_at(0);
    CHECK(values_of<int>(buffer) == std::vector{4});
    CHECK(logged >= 2);
}

DOUBLE_TEST("a store to a buffer under reads() has the same effect with every transport") {
    std::set<std::vector<int>> results;
    for (const Transport transport : {Transport::shared, Transport::host}) {
        const Buffer buffer = rig.context().create_buffer({.size = 8, .transport = transport});
        rig.context().compute({reads(buffer)}, storing_at(rig, buffer, 1));
        results.insert(values_of<int>(buffer));
    }
    CHECK(results.size() == 1);
}

TEST_CASE("frames that always overlap, and one that stays open, let uploads be freed") {
    VulkanFaults* faults = nullptr;
    Rig rig(Target::cpu, [&](ContextOptions& options) { faults = &use_vulkan_faults(options); });
    std::array renderers{Renderer::create(rig.context()), Renderer::create(rig.context())};
    const std::array targets{rig.context().create_image(counts()), rig.context().create_image(counts())};
    Image texture = rig.context().create_image(counts());
    std::array<std::optional<Frame>, 2> frames;
    for (std::size_t i = 0; i < 60; ++i) {
        frames.at(i % 2).reset();
        clear_to(frames.at(i % 2).emplace(renderers.at(i % 2).begin_frame()), targets.at(i % 2), 1);
        static_cast<void>(rig.context().create_image(counts()));
    }
    CHECK(faults->alive["Image"] < 15);
    for (unsigned i = 0; i < 60; ++i) {
        texture.upload(counts_of(i));
        CHECK(all_equal(texture, i));
    }
    CHECK(faults->alive["Buffer"] < 15);
}

TEST_CASE("an animated sampler takes a bounded number of objects, and those in use stay [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    VulkanFaults* faults = nullptr;
    Rig rig(Target::cuda_double, [&](ContextOptions& options) { faults = &use_vulkan_faults(options); });
    Context& context = rig.context();
    const Image image = context.create_image({.extent = {4, 4}});
    const Image result = context.create_image({.extent = {4, 4}});
    const auto step = [](int number) { return Sampler{.bias = static_cast<float>(number) / 1000}; };
    const std::uint64_t first = image.texture().handle();
    std::optional<Texture> kept;
    for (int i = 1; i < 1200; ++i) {
        const Texture texture = image.texture(step(i));
        if (i == 300) kept = texture;
        CHECK(context.vk_sampler(step(i), VK_FORMAT_R8G8B8A8_UNORM) != VK_NULL_HANDLE);
    }
    context.wait();
    CHECK(faults->alive["Sampler"] == 512);
    CHECK(double_settings().calls["cuTexObjectCreate"] - double_settings().calls["cuTexObjectDestroy"] == 513);
    CHECK(image.texture().handle() == first);
    const Kernel invert = context.load_module(images_ptx).kernel("invert");
    context.compute({reads(image), writes(result)},
                    [&](ComputePass& pass) { pass.launch(invert, covering(result), *kept, result.surface(), 4, 4); });
    CHECK(result.download().get({})[0] == 1);
}

}  // namespace
}  // namespace texelink::test
