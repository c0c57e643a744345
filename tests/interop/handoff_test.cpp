#include <algorithm>

#include "harness/counting.hpp"
#include "harness/lookups.hpp"
#include "images.ptx.hpp"
#include "interop/core.hpp"
#include "interop/resource.hpp"
#include "programs.ptx.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

void add(Rig& rig, const Kernel& kernel, const Image& image, unsigned amount) {
    rig.context().compute({writes(image)}, adding(kernel, image, amount), "adding");
}

EXECUTOR_TEST("coordinate-coded texels go both ways for every shape, format and transport") {
    probes::SharingCheck sharing(rig.context());
    for (const Transport transport : rig.transports()) {
        for (const probes::ShapeForm& shape : probes::shape_forms) {
            for (const FormatInfo& format : formats()) {
                for (const ImageDesc& desc : probes::SharingCheck::cases(shape.shape, format.format, transport)) {
                    // On a GPU's Vulkan the cpu executor can share few kinds of image.
                    const bool optional = rig.target == Target::cpu && transport == Transport::shared &&
                                          rig.context().info().vulkan_device.find("llvmpipe") == std::string::npos;
                    ImageDesc asked = desc;
                    if (optional) asked.transport = Transport::automatic;
                    REQUIRE_MESSAGE(sharing.run(asked) == "", to_string(desc), " by ",
                                    std::string(to_string(transport)));
                }
            }
        }
    }
}

EXECUTOR_TEST("a kernel's first write survives, passes run in order, and transports mix in one pass") {
    const Kernel kernel = rig.context().load_module(images_ptx).kernel("add_to");
    std::vector<Image> images;
    for (const Transport transport : rig.transports()) {
        images.push_back(rig.context().create_image(counts(transport)));
        CHECK(images.back().transport() == transport);
    }
    for (unsigned round = 1; round <= 10; ++round) {
        for (const Image& image : images) add(rig, kernel, image, round);
        rig.context().compute({writes(images.front()), writes(images.back())}, [&](ComputePass& pass) {
            for (const Image* image : {&images.front(), &images.back()})
                pass.launch(kernel, covering(*image), image->surface(), 0U);
        });
    }
    for (const Image& image : images) CHECK(all_equal(image, 55));
}

EXECUTOR_TEST("buffers are shared by every transport") {
    const Kernel kernel = rig.context().load_module(programs_ptx).kernel("scale<3>");
    for (const Transport transport : rig.transports()) {
        Buffer buffer = rig.context().create_buffer({.size = 4 * sizeof(float) + 1, .transport = transport});
        buffer.upload(std::as_bytes(std::span<const float>(std::array{1.0F, 2.0F})), 4);
        rig.context().compute({writes(buffer)},
                              [&](ComputePass& pass) { pass.launch(kernel, {{1}, {3}}, buffer.pointer(4), 0.5F); });
        CHECK(values_of<float>(buffer) == std::vector{0.0F, 3.5F, 6.5F, 0.5F});
    }
}

EXECUTOR_TEST("arguments are checked against the kernel's parameters, and a refused pass gives its resources back") {
    const Module module = rig.context().load_module(images_ptx);
    const Kernel invert = module.kernel("invert");
    const Kernel scale = rig.context().load_module(programs_ptx).kernel("scale<2>");
    const Image image = rig.context().create_image({.name = "held"});
    const Image other = rig.context().create_image({.name = "other"});
    const Buffer buffer = rig.buffer(std::vector{21.0F});
    const Texture stale = rig.context().create_image({}).texture();
    rig.context().wait();
    rig.context().wait();
    const auto refused = [&](const std::vector<std::string>& parts, const Kernel& kernel, LaunchConfig config,
                             const auto&... arguments) {
        check_error(ErrorCode::invalid_argument, parts, [&] {
            rig.context().compute({reads(image), writes(buffer)},
                                  [&](ComputePass& pass) { pass.launch(kernel, config, arguments...); });
        });
    };
    refused({"takes 2 arguments (float*, float)", "got 1"}, scale, {}, buffer.pointer());
    refused({"parameter 2", "64-bit float", "4 bytes"}, scale, {}, buffer.pointer(), 1.0);
    refused({"parameter 2", "(float)", "32-bit integer"}, scale, {}, buffer.pointer(), 1);
    refused({"(float*)", "texture"}, scale, {}, image.texture(), 1.0F);
    refused({"1024 threads"}, scale, {{1}, {64, 32}}, buffer.pointer(), 1.0F);
    refused({"no size may be 0"}, scale, {{0}, {1}}, buffer.pointer(), 1.0F);
    refused({"image 'other'", "Vulkan owns it"}, invert, {}, other.texture(), image.surface(), 1, 1);
    refused({"destroyed"}, invert, {}, stale, image.surface(), 1, 1);
    refused({"reads()", "sust.b.2d"}, invert, {}, image.texture(), image.surface(), 1, 1);
    refused({"parameter 1", "surface", "tex.2d"}, invert, {}, image.surface(), image.surface(), 1, 1);
    refused({"a pointer to"}, invert, {}, buffer.pointer(), image.surface(), 1, 1);
    check_error(ErrorCode::invalid_argument, {"wrap needs normalized"},
                [&] { static_cast<void>(image.texture(Sampler{.normalized = false}.with(AddressMode::wrap))); });

    rig.context().compute({reads(image), writes(buffer)},
                          [&](ComputePass& pass) { pass.launch(scale, {}, buffer.pointer(), 0.0F); });
    CHECK(values_of<float>(buffer)[0] == 42);
}

EXECUTOR_TEST("an image belongs to one side at a time, and a hand-off's steps have an order") {
    const Kernel kernel = rig.context().load_module(images_ptx).kernel("add_to");
    const Image image = rig.context().create_image(counts());
    Renderer renderer = Renderer::create(rig.context());
    Frame frame = renderer.begin_frame();
    Handoff handoff = frame.start_compute(
        {writes(image)}, [&](ComputePass& pass) { pass.launch(kernel, covering(image), image.surface(), 7U); }, "slow");
    check_error(ErrorCode::invalid_argument, {"image 'counts'", "pass 'slow' (kernel add_to)"},
                [&] { static_cast<void>(image.download()); });
    check_error(ErrorCode::invalid_argument, {"rendered into"}, [&] { frame.render(image, [](RenderPass&) {}); });
    check_error(ErrorCode::invalid_argument, {"out of order"}, [&] { handoff.submitted(); });
    frame.submit();

    rig.context().wait();
    CHECK(handoff.ready());
    renderer.begin_frame().finish_compute(std::move(handoff));
    CHECK(all_equal(image, 7));

    static_cast<void>(renderer.begin_frame().start_compute(
        {writes(image)}, [&](ComputePass& pass) { pass.launch(kernel, covering(image), image.surface(), 1U); }));
    CHECK(all_equal(image, 8));
}

EXECUTOR_TEST("owners may be destroyed in any order, even under work that uses them") {
    std::optional<Context> context = std::move(rig.context());
    Image kept = context->create_image(counts());
    for (int round = 0; round < 20; ++round) {
        const Image brief = context->create_image(counts());
        context->compute({writes(brief), writes(kept)}, [&](ComputePass& pass) {
            const Kernel kernel = context->load_module(images_ptx).kernel("add_to");
            pass.launch(kernel, covering(brief), brief.surface(), 1U);
            pass.launch(kernel, covering(kept), kept.surface(), 1U);
        });
    }
    context.reset();
    CHECK(all_equal(kept, 20));
    const Image taken = std::move(kept);
    check_error(ErrorCode::invalid_argument, {"moved from"},
                [&] { static_cast<void>(kept.desc()); });  // NOLINT(bugprone-use-after-move)
}

EXECUTOR_TEST("an image that is destroyed in the middle of its hand-off lasts until the acquire has run") {
    Renderer renderer = Renderer::create(rig.context());
    Image image = rig.context().create_image({.extent = {1024, 1024}, .transport = Transport::host});
    const Texture texture = image.texture();
    Handoff handoff = renderer.begin_frame().start_compute({writes(image)}, [](ComputePass&) {});
    image = {};
    Frame frame = renderer.begin_frame();
    frame.finish_compute(std::move(handoff));
    const Image another = rig.context().create_image({});
    CHECK(detail::Access::resource(texture) != nullptr);
    frame.submit();
    for (int i = 0; i < 2; ++i) rig.context().wait();
    CHECK(detail::Access::resource(texture) == nullptr);
}

EXECUTOR_TEST("a captured launch replays on the cpu executor, from the state just before it") {
    probes::Random random("capture");
    const Module module = rig.context().load_module(programs_ptx);
    const Image source = rig.context().create_image(random_image(random, {.extent = {37, 11}}));
    const Image target = rig.context().create_image({.extent = {64, 16}});
    const Buffer buffer = rig.buffer(std::vector(8, 0));
    Capture picture;
    Capture numbers;
    rig.context().compute({reads(source), writes(target), writes(buffer)}, [&](ComputePass& pass) {
        pass.capture_next(picture);
        pass.launch(rig.context().load_module(images_ptx).kernel("invert"), covering(target),
                    source.texture(linear_wrap), target.surface(), 64, 16);
        pass.set(module, "offset", 1234);
        pass.capture_next(numbers);
        pass.launch(module.kernel("sort_keys"), {{1}, {8}}, buffer.pointer(),
                    std::array<std::uint8_t, 12>{5, 4, 3, 2, 1});
    });
    CHECK(compare(picture.images[1].contents, HostImage(target.desc())).outliers == 0);
    CHECK(compare(numbers.images[1].contents, target.download()).outliers == 0);
    CHECK(compare(picture.replay().images[1].contents, target.download()).outliers == 0);
    CHECK(values_of<int>(numbers.replay().buffers[0].contents) == values_of<int>(buffer));
    CHECK(values_of<int>(buffer)[0] == 1236);
}

CPU_TEST("lavapipe's images are shared with no copy, and what needs a GPU names the remedy") {
    const Image image = rig.context().create_image(counts());
    if (rig.context().info().vulkan_device.starts_with("llvmpipe")) CHECK(image.transport() == Transport::shared);
    check_error(ErrorCode::unsupported, {"stream()", "pass.launch()"},
                [&] { rig.context().compute({}, [](ComputePass& pass) { static_cast<void>(pass.stream()); }); });
    check_error(ErrorCode::unsupported, {"cuda_array()"}, [&] { static_cast<void>(image.cuda_array()); });
    check_error(ErrorCode::unsupported, {"not buffer"},
                [&] { static_cast<void>(rig.context().create_image({.transport = Transport::buffer})); });
    check_error(ErrorCode::invalid_argument, {"for Vulkan alone"},
                [&] { static_cast<void>(rig.context().create_image({.transport = Transport::none}).texture()); });

    Rig second(Target::cpu);
    check_error(ErrorCode::invalid_argument, {"another context"},
                [&] { second.context().compute({reads(image)}, [](ComputePass&) {}); });
}

TEST_CASE("the validation layer is really on, with its synchronization checks, and knows objects by their names") {
    std::vector<std::string> log;
    Context context = Context::create({.executor = ExecutorKind::cpu,
                                       .validation = true,
                                       .log = [&](LogLevel, std::string_view text) { log.emplace_back(text); }});
    const Buffer buffer = context.create_buffer({.size = 64, .name = "twice filled"});
    Frame frame = Renderer::create(context).begin_frame();
    for (int i = 0; i < 2; ++i)
        detail::Access::core(context)->devices.device.vk.CmdFillBuffer(frame.commands(), buffer.vk_buffer(), 0, 64, 0);
    REQUIRE(log.size() == 1);
    check_mentions(log[0], {"validation:", "WRITE_AFTER_WRITE", "twice filled"});
}

EXECUTOR_TEST("a fast kernel never overwrites a frame that Vulkan is still reading") {
    Context& context = rig.context();
    Renderer renderer = Renderer::create(context);
    const Kernel kernel = adder(context);
    const Image image = context.create_image(counts(Transport::automatic, {512, 512}));
    std::vector<Image> frames;
    for (int i = 0; i < 6; ++i) frames.push_back(context.create_image(counts(Transport::none, {512, 512})));
    for (const Image& copy : frames) {
        Frame frame = renderer.begin_frame();
        for (int i = 0; i < 100; ++i) context.copy(frame.commands(), image, {copy.vk_image(), copy.desc()});
        frame.compute({writes(image)}, adding(kernel, image, 1));
    }
    for (unsigned i = 0; i < frames.size(); ++i) CHECK(all_equal(frames[i], i));
}

EXECUTOR_TEST("nothing gets ahead of a release that is recorded and not submitted") {
    Context& context = rig.context();
    const vulkan::Recording dropped(detail::Access::core(context)->devices.submitter);
    const Handoff first = context.release(dropped.get(), {}, "first");
    check_error(ErrorCode::invalid_argument, {"pass 'first'", "submitted first"},
                [&] { context.compute({}, [](ComputePass&) {}); });
}

EXECUTOR_TEST("two owners of one kernel do not lower each other's shared memory") {
    const Module module = rig.context().load_module(programs_ptx);
    const std::array kernels{module.kernel("scale<2>"), module.kernel("scale<2>")};
    const Buffer buffer = rig.buffer(std::vector{1.0F});
    rig.context().compute({writes(buffer)}, [&](ComputePass& pass) {
        for (const std::uint32_t which : {0U, 1U, 0U})
            pass.launch(kernels.at(which), {.shared_bytes = which == 0 ? 60'000U : 4096U}, buffer.pointer(), 0.0F);
    });
    CHECK(values_of<float>(buffer)[0] == 8);
    check_error(ErrorCode::invalid_argument, {"read=element", "rgb10a2_unorm"}, [&] {
        static_cast<void>(
            rig.context().create_image({.format = VK_FORMAT_A2B10G10R10_UNORM_PACK32}).texture({.read_element = true}));
    });
}

}  // namespace
}  // namespace texelink::test
