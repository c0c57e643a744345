// What kernels in the queue are given, and what is refused there.

#include "harness/in_queue.hpp"

#include "conformance/sweeps.hpp"
#include "harness/counting.hpp"
#include "harness/own_resources.hpp"
#include "in_queue.ptx.hpp"
#include "texelink/surface.cuh"
#include "texelink/texture.cuh"

namespace texelink::test {
namespace {

using Floats = std::vector<float>;

constexpr VkImageUsageFlags sampled_usage = VK_IMAGE_USAGE_SAMPLED_BIT;
constexpr VkImageUsageFlags storage_usage = VK_IMAGE_USAGE_STORAGE_BIT;
constexpr VkImageCreateFlags other_views = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;

struct Tally {
    std::uint64_t counter;
    std::uint64_t result;
};

struct Choices {
    std::array<Texture2D<>, 3> textures;
};

Kernel kernel_named(Context& context, std::string_view name) { return context.load_module(in_queue_ptx).kernel(name); }

Image image_of(Context& context, const ImageDesc& desc, const std::vector<std::uint8_t>& bytes) {
    Image image = context.create_image(desc);
    image.upload_bytes(std::as_bytes(std::span(bytes)));
    return image;
}

/// What a plain CUDA fetch gives.
Floats look_at(Context& context, bool in_queue, const Image& image, const Sampler& sampler, std::array<float, 3> at) {
    const Kernel kernel = kernel_named(context, "look_at");
    const Buffer result = context.create_buffer({.size = 16});
    probes::run_pass(context, in_queue, {reads(image), writes(result)}, [&](ComputePass& pass) {
        pass.launch(kernel, {}, image.texture(sampler), at[0], at[1], at[2], result.pointer());
    });
    return values_of<float>(result);
}

void check_near(const Floats& got, const Floats& wanted, float tolerance = 1e-3F) {
    for (std::size_t c = 0; c < wanted.size(); ++c)
        CHECK_MESSAGE(std::abs(got[c] - wanted[c]) <= tolerance, "channel ", c, " is ", got[c], ", not ", wanted[c]);
}

bool can_sample(const OwnResources& own, VkFormat format) {
    return (vulkan::format_features(own.device, format, vulkan::Placement::device) &
            VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0;
}

QUEUE_TEST("coordinate-coded texels go both ways in the queue, for every shape and every format that can be stored") {
    probes::SharingCheck sharing(rig.context(), true);
    std::size_t turn = 0;
    for (const FormatInfo& format : formats()) {
        if (format.type == ChannelType::srgb || (format.bgra && format.bits == 10)) continue;
        const Shape shape = probes::shape_forms[turn++ % probes::shape_forms.size()].shape;
        ImageDesc desc = probes::describe(shape, format.format, {13, 6, 3}, 2);
        desc.transport = Transport::none;
        CHECK_MESSAGE(sharing.run(desc) == "", to_string(desc));
    }
}

QUEUE_TEST("a plain fetch gives the same in the queue as on the stream, for each order of channels and each sampler") {
    Context& context = rig.context();
    const auto check = [&](const Image& image, const Sampler& sampler, std::array<float, 3> at, const Floats& wanted) {
        CAPTURE(to_string(image.desc()));
        CAPTURE(at[0]);
        for (const bool in_queue : {true, false})
            check_near(look_at(context, in_queue, image, sampler, at), wanted, 4e-3F);
    };
    const std::vector<std::uint8_t> bytes{51, 102, 153, 255};
    const Floats fifths{0.2F, 0.4F, 0.6F, 1};
    check(image_of(context, {.format = VK_FORMAT_B8G8R8A8_UNORM}, bytes), {}, {0.5F, 0.5F}, fifths);
    check(image_of(context, {.format = VK_FORMAT_B8G8R8A8_SRGB}, bytes), {}, {0.5F, 0.5F},
          {0.0331F, 0.1329F, 0.3185F, 1});

    // Two texels, and a level of one.
    const Image ramp = image_of(context, {.format = VK_FORMAT_R8_UNORM, .extent = {2}, .levels = 2}, {51, 153, 255});
    check(ramp, {}, {0.5F, 0.5F}, {0.4F, 0, 0, 0});
    check(ramp, point_clamp, {0.6F, 0.5F}, {0.6F, 0, 0, 0});
    check(ramp, linear_wrap, {1.25F, 0.5F}, {0.2F});
    check(ramp, linear_clamp.with(AddressMode::mirror), {1.75F, 0.5F}, {0.2F});
    check(ramp, {}, {0.25F, 0.5F, 0.5F}, {0.6F});
    check(ramp, {.max_lod = 0}, {0.25F, 0.5F, 1}, {0.2F});
    check(ramp, {.normalized = false}, {1.5F, 0.5F}, {0.6F});
    check(ramp, Sampler{.border = {0.8F}}.with(AddressMode::border), {-3, 0.5F}, {0.8F});
}

QUEUE_TEST("views and pointers that were made earlier, and typed ones in a struct, become the queue's") {
    Context& context = rig.context();
    const Module images = context.load_module(images_ptx);
    const Image ramp = image_of(context, {.format = VK_FORMAT_R8_UNORM, .extent = {4}}, {0, 51, 102, 255});
    const Image levels = context.create_image({.format = VK_FORMAT_R32_UINT, .extent = {4, 4}, .levels = 2});
    const Buffer results = context.create_buffer({.size = 48});
    const Texture wrapping = ramp.texture(linear_wrap);
    const Texture bordered = ramp.texture(linear_clamp.with(AddressMode::border));
    const Surface second_level = levels.surface(1);
    const DevicePointer second_row = results.pointer(16);
    run_in_queue(context, {reads(ramp), writes(levels), writes(results)}, [&](ComputePass& pass) {
        const Choices choices{
            {pass.as<Texture2D<>>(wrapping), bordered.as<Texture2D<>>(), ramp.texture().as<Texture2D<>>()}};
        pass.launch(images.kernel("choose_sampler"), {.block = {3}}, choices, results.pointer());
        pass.launch(kernel_named(context, "look_at"), {}, wrapping, 1.625F, 0.5F, 0.0F, second_row);
        pass.launch(kernel_named(context, "look_at"), {}, wrapping.handle(), 1.375F, 0.5F, 0.0F,
                    second_row.address() + 16);
        pass.launch(images.kernel("add_to"), covering(levels, {2, 2}, 1), second_level, 7U);
    });
    check_near(values_of<float>(results), {0.2F, 0, 1, 0, 0.4F, 0, 0, 0, 0.2F});
    CHECK(levels.download().get({1, 1, 0, 1})[0] == 7);
    CHECK(levels.download().get({1, 1, 0, 0})[0] == 0);
}

QUEUE_TEST("scratch memory in the queue begins as zeros each time, and surfaces() has every level") {
    Context& context = rig.context();
    const Module module = context.load_module(in_queue_ptx);
    const Image levels = context.create_image({.format = VK_FORMAT_R32_UINT, .extent = {4, 4}, .levels = 3});
    const Buffer result = context.create_buffer({.size = 4});
    std::vector<std::uint64_t> addresses;
    for (int round = 0; round < 2; ++round) {
        run_in_queue(context, {writes(levels), writes(result)}, [&](ComputePass& pass) {
            const Tally tally{pass.scratch(4).address(), result.pointer().address()};
            addresses.push_back(tally.counter);
            CHECK(pass.scratch(4).address() != tally.counter);
            for (int i = 0; i < 3; ++i) pass.launch(module.kernel("count"), {}, tally);
            pass.launch(module.kernel("mark_levels"), {.block = {3}}, pass.surfaces(levels));
        });
        CHECK(values_of<unsigned>(result)[0] == 3);
    }
    CHECK(addresses[0] == addresses[1]);
    for (std::uint32_t level = 0; level < 3; ++level) CHECK(levels.download().get({.level = level})[0] == 100 + level);
}

QUEUE_TEST("kernels in the queue sample an engine's images where they rest, and store to them") {
    Context& context = rig.context();
    OwnResources own(context);
    constexpr VkImageUsageFlags readable = sampled_usage | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    const auto check = [&](const Image& image, const Floats& wanted) {
        CAPTURE(to_string(image.desc()));
        // The second time, the validation layer knows if the first has left another layout.
        for (int round = 0; round < 2; ++round) check_near(look_at(context, true, image, {}, {0.5F, 0.5F}), wanted);
        CHECK(image.desc().transport == Transport::automatic);
    };
    for (const VkFormat format : {VK_FORMAT_D16_UNORM, VK_FORMAT_D24_UNORM_S8_UINT, VK_FORMAT_D32_SFLOAT_S8_UINT}) {
        if (!can_sample(own, format)) continue;
        for (const VkImageLayout layout :
             {VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL, VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL}) {
            const WrappedImage depth = own.image(
                {.format = format, .usage = readable | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, .layout = layout});
            own.clear(depth, {.depthStencil = {0.375F, 0xff}});
            check(context.wrap(depth), {0.375F, 0, 0, 0});
        }
    }

    // One BC1 block whose texels all take its first colour, which is magenta.
    Image blocks =
        context.wrap(own.image({.format = VK_FORMAT_BC1_RGB_UNORM_BLOCK, .usage = readable, .extent = {4, 4}}));
    blocks.upload_bytes(std::as_bytes(std::span<const std::uint16_t>(std::array<std::uint16_t, 4>{0xf81f, 0, 0, 0})));
    check(blocks, {1, 0, 1, 1});

    const WrappedImage samples = own.image({.format = VK_FORMAT_B8G8R8A8_UNORM,
                                            .usage = readable | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                            .layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                            .samples = VK_SAMPLE_COUNT_4_BIT});
    own.clear(samples, {.color = {{0.2F, 0.4F, 0.6F, 1}}});
    check(context.wrap(samples), {0.6F, 0.4F, 0.2F, 1});

    // Red is 1, green 2 and blue 0.5: each has its exponent, with a bias of 15, above a mantissa of 0.
    const Image light = context.wrap(own.image(
        {.format = VK_FORMAT_B10G11R11_UFLOAT_PACK32, .usage = sampled_usage | storage_usage, .extent = {3, 1}}));
    run_in_queue(context, {writes(light)}, [&](ComputePass& pass) {
        const ImageHandle handle = pass.as<Surface2D<>>(light.surface()).info;
        CHECK(handle.format == Format::rg11b10_float);
        CHECK(handle.widened == 0);
        pass.launch(kernel_named(context, "store_word"), {}, light.surface(), 15U << 6 | 16U << 17 | 14U << 27);
    });
    check(light, {1, 2, 0.5F, 1});
}

QUEUE_TEST("typed surfaces in the queue pack floats into the image's own 32 bits") {
    Context& context = rig.context();
    OwnResources own(context);
    const Kernel scale = context.load_module(images_ptx).kernel("scale_texels");
    HostImage colour({.format = VK_FORMAT_R32G32B32A32_SFLOAT});
    colour.set({}, {1, 2, 0.5, 1});
    const Image source = context.create_image(colour);
    const auto stored = [&](VkFormat format, VkImageCreateFlags flags) {
        const Image target = context.wrap(own.image({.format = format,
                                                     .usage = transfers | storage_usage,
                                                     .layout = VK_IMAGE_LAYOUT_GENERAL,
                                                     .extent = {1, 1},
                                                     .flags = flags}));
        run_in_queue(context, {reads(source), writes(target)},
                     [&](ComputePass& pass) { pass.launch(scale, {}, source.texture(), target.surface(), 1.0F); });
        return values_of<std::uint32_t>(target.download_bytes())[0];
    };
    CHECK(stored(VK_FORMAT_B10G11R11_UFLOAT_PACK32, 0) == (15U << 6 | 16U << 17 | 14U << 27));
    // The shared exponent 17 makes each mantissa count 128ths.
    CHECK(stored(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, other_views) == (128U | 256U << 9 | 64U << 18 | 17U << 27));
}

QUEUE_TEST("both planes of a video frame are sampled in one pass in the queue, which changes its layout once") {
    Context& context = rig.context();
    OwnResources own(context);
    if (!can_sample(own, VK_FORMAT_G8_B8R8_2PLANE_420_UNORM)) {
        MESSAGE("this Vulkan device has no NV12");
        return;
    }
    const auto planes_of = [&](VkImageCreateFlags flags) {
        WrappedImage frame = own.image({.format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM,
                                        .layout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                                        .extent = {2, 2},
                                        .flags = flags});
        std::array<Image, 2> planes;
        for (const std::uint32_t plane : {0U, 1U}) {
            frame.plane = plane;
            planes[plane] = context.wrap(frame);
        }
        return planes;
    };
    const Kernel look = kernel_named(context, "look_at");
    const Buffer results = context.create_buffer({.size = 32});
    const auto look_at_both = [&](const std::array<Image, 2>& planes) {
        run_in_queue(context, {reads(planes[0]), reads(planes[1]), writes(results)}, [&](ComputePass& pass) {
            for (const std::size_t plane : {0U, 1U})
                pass.launch(look, {}, planes[plane].texture(), 0.5F, 0.5F, 0.0F, results.pointer(16 * plane));
        });
    };
    std::array planes = planes_of(VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT);
    planes[0].upload_bytes(std::as_bytes(std::span<const std::uint8_t>(std::array<std::uint8_t, 4>{0, 51, 51, 102})));
    planes[1].upload_bytes(std::as_bytes(std::span<const std::uint8_t>(std::array<std::uint8_t, 2>{153, 204})));
    look_at_both(planes);
    check_near(values_of<float>(results), {0.2F, 0, 0, 0, 0.6F, 0.8F, 0, 0});
    check_error(ErrorCode::unsupported, {"plane", "MUTABLE_FORMAT"}, [&] { look_at_both(planes_of(0)); });
}

QUEUE_TEST("typed handles in the queue take BGRA and sRGB as a shader does") {
    Context& context = rig.context();
    OwnResources own(context);
    const Kernel scale = context.load_module(images_ptx).kernel("scale_texels");
    const Image source = image_of(context, {.format = VK_FORMAT_B8G8R8A8_UNORM}, {0, 55, 255, 128});
    const auto stored = [&](VkFormat format, VkImageCreateFlags flags) {
        const Image target = context.wrap(own.image({.format = format,
                                                     .usage = transfers | storage_usage,
                                                     .layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                                                     .extent = {1, 1},
                                                     .flags = flags}));
        run_in_queue(context, {reads(source), writes(target)},
                     [&](ComputePass& pass) { pass.launch(scale, {}, source.texture(), target.surface(), 1.0F); });
        return values_of<std::uint8_t>(target.download_bytes());
    };
    using Bytes = std::vector<std::uint8_t>;
    CHECK(stored(VK_FORMAT_R8G8B8A8_UNORM, 0) == Bytes{255, 55, 0, 128});
    CHECK(stored(VK_FORMAT_B8G8R8A8_UNORM, 0) == Bytes{0, 55, 255, 128});
    // The sRGB curve takes 55/255 to 128/255.
    CHECK(stored(VK_FORMAT_R8G8B8A8_SRGB, other_views) == Bytes{255, 128, 0, 128});
}

QUEUE_DOUBLE_TEST("a pass in the queue on one of an engine's images records no copy") {
    Context& context = rig.context();
    OwnResources own(context);
    const WrappedImage wrapped =
        own.image({.format = VK_FORMAT_R32_UINT, .usage = transfers | storage_usage | sampled_usage});
    own.clear(wrapped, {});
    const Image image = context.wrap(wrapped);
    const KernelLaunchDouble before = kernel_launch_double();
    const Kernel kernel = adder(context);
    for (int round = 0; round < 2; ++round) run_in_queue(context, {writes(image)}, adding(kernel, image, 4));
    // A barrier, the launch and a barrier, each time.
    CHECK(kernel_launch_double().commands - before.commands == 6);
    CHECK(kernel_launch_double().copies == before.copies);
    CHECK(kernel_launch_double().modules - before.modules == 1);
    CHECK(all_equal(image, 8));
}

QUEUE_DOUBLE_TEST("what the queue cannot do is refused by name, and nothing is recorded") {
    Context& context = rig.context();
    OwnResources own(context);
    const Module module = context.load_module(in_queue_ptx);
    const Module images = context.load_module(images_ptx);
    const Image counters = context.create_image(counts());
    const Image unlisted = context.create_image({.name = "unlisted"});
    const Image blue_first = context.create_image({.format = VK_FORMAT_B8G8R8A8_UNORM});
    const Image srgb = context.create_image({.format = VK_FORMAT_R8G8B8A8_SRGB});
    const Image volume = context.create_image({.shape = Shape::d3});
    const Image depth = context.create_image({.format = VK_FORMAT_D32_SFLOAT});
    const Image bare = context.wrap(own.image({.usage = transfers, .layout = VK_IMAGE_LAYOUT_GENERAL}));
    const Buffer buffer = context.create_buffer({.size = 64, .name = "results"});
    const Buffer unaddressed = context.wrap(own.buffer(16, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, Bound::plain));
    const Kernel add = images.kernel("add_to");
    const auto refused = [&](ErrorCode code, const std::vector<std::string>& parts,
                             const std::function<void(ComputePass&)>& wrong) {
        run_commands(context, [&](VkCommandBuffer commands) {
            const std::size_t before = kernel_launch_double().commands;
            check_error(code, parts, [&] {
                const std::array uses{writes(counters), writes(blue_first), writes(srgb),   reads(volume),
                                      writes(depth),    writes(bare),       writes(buffer), reads(unaddressed)};
                const auto launches = [&](ComputePass& pass) {
                    adding(add, counters, 1)(pass);
                    wrong(pass);
                };
                static_cast<void>(context.record(commands, uses, launches, {.name = "wrong", .timed = true}));
            });
            CHECK(kernel_launch_double().commands == before);
        });
    };
    const auto unsupported = [&](const std::vector<std::string>& parts,
                                 const std::function<void(ComputePass&)>& wrong) {
        refused(ErrorCode::unsupported, parts, wrong);
    };
    const auto launching = [&](std::string_view name, LaunchConfig config, const auto&... arguments) {
        return [=, &module](ComputePass& pass) { pass.launch(module.kernel(name), config, arguments...); };
    };
    const auto sampling = [](const Image& image, const Sampler& sampler) {
        return [&image, sampler](ComputePass&) { static_cast<void>(image.texture(sampler)); };
    };
    const auto storing = [](const Image& image) {
        return [&image](ComputePass&) { static_cast<void>(image.surface()); };
    };

    unsupported({"kernel 'prints'", "calls printf"}, launching("prints", {}));
    unsupported({"kernel 'asserts'", "calls assert"}, launching("asserts", {}, 1));
    unsupported({"set()", "pass 'wrong'", "hand-off"}, [&](ComputePass& pass) { pass.set(module, "setting", 1U); });
    unsupported({"set_part()"}, [&](ComputePass& pass) { pass.set_part(module, "setting", 0, 1U); });
    unsupported({"stream()", "Vulkan queue"}, [](ComputePass& pass) { static_cast<void>(pass.stream()); });
    Capture capture;
    unsupported({"capture_next()"}, [&](ComputePass& pass) { pass.capture_next(capture); });
    std::vector<Capture> captures;
    unsupported({"capture_all()"}, [&](ComputePass& pass) { pass.capture_all(captures); });
    unsupported({"grid is 70000x1x1"}, launching("read_setting", {.grid = {70000}}, buffer.pointer()));
    unsupported({"40000 bytes of shared"}, launching("read_setting", {.shared_bytes = 40000}, buffer.pointer()));
    unsupported({"sust.p", "typed surface"}, launching("store_formatted", {}, blue_first.surface(), 1.0F));

    unsupported({"image 'own'", "VK_IMAGE_USAGE_SAMPLED_BIT"}, sampling(bare, {}));
    unsupported({"image 'own'", "VK_IMAGE_USAGE_STORAGE_BIT"}, storing(bare));
    unsupported({"rgba8_srgb", "cannot store", "EXTENDED_USAGE"}, storing(srgb));
    refused(ErrorCode::invalid_argument, {"only sample depth"}, storing(depth));
    unsupported({"read as codes"}, sampling(blue_first, {.read_element = true}));
    unsupported({"border colour"}, sampling(blue_first, Sampler{.border = {1}}.with(AddressMode::border)));
    unsupported({"texel coordinates"}, sampling(volume, {.normalized = false}));
    unsupported({"buffer 'results'", "pointer()"},
                [&](ComputePass&) { static_cast<void>(buffer.texture(VK_FORMAT_R32_UINT)); });
    unsupported({"buffer 'own'", "SHADER_DEVICE_ADDRESS"},
                [&](ComputePass&) { static_cast<void>(unaddressed.pointer()); });
    refused(ErrorCode::invalid_argument, {"image 'unlisted'", "reads()"}, sampling(unlisted, {}));

    // The executor's handles and addresses, as numbers that were taken outside.
    const auto foreign = [&](const std::string& what, const std::function<void(ComputePass&)>& wrong) {
        refused(ErrorCode::invalid_argument, {what, "made outside this pass"}, wrong);
    };
    const auto typed = counters.surface().as<Surface2D<unsigned, Format::r32_uint>>();
    const auto texture = blue_first.texture().as<Texture2D<>>();
    const std::uint64_t address = buffer.pointer().address();
    foreign("a handle", launching("store_word", {}, counters.surface().handle(), 1U));
    foreign("a handle", [&](ComputePass& pass) { pass.launch(add, {}, typed, 1U); });
    foreign("at byte 64", [&](ComputePass& pass) {
        const auto right = blue_first.texture().as<Texture2D<>>();
        pass.launch(images.kernel("choose_sampler"), {}, Choices{{right, right, texture}}, buffer.pointer());
    });
    foreign("address of buffer 'results'", launching("read_setting", {}, address + 8));
    foreign("address of buffer 'results'", launching("count", {}, Tally{0, address}));
    CHECK(all_equal(counters, 0));
}

QUEUE_TEST("the queue's handles and variables are not the stream's, and neither passes for the other") {
    Context& context = rig.context();
    const Image image = context.create_image(counts());
    const Kernel add = adder(context);
    std::optional<Surface> kept;
    run_in_queue(context, {writes(image)}, [&](ComputePass&) { kept = image.surface(); });
    check_error(ErrorCode::invalid_argument, {"image 'counts'", "inside record()"}, [&] {
        context.compute({writes(image)}, [&](ComputePass& pass) { pass.launch(add, covering(image), *kept, 1U); });
    });
    run_in_queue(context, {}, [&](ComputePass&) { context.compute({writes(image)}, adding(add, image, 2)); });
    CHECK(all_equal(image, 2));

    const Module module = context.load_module(in_queue_ptx);
    const Buffer result = context.create_buffer({.size = 4});
    const auto read = [&](ComputePass& pass) { pass.launch(module.kernel("read_setting"), {}, result.pointer()); };
    run_in_queue(context, {writes(result)}, read);
    CHECK(values_of<unsigned>(result)[0] == 5);
    context.compute({}, [&](ComputePass& pass) { pass.set(module, "setting", 6U); });
    check_error(ErrorCode::unsupported, {"variable 'setting'", "set()"},
                [&] { run_in_queue(context, {writes(result)}, read); });
}

QUEUE_DOUBLE_TEST("a module that the driver refuses for another kernel's printf is named with that cause") {
    kernel_launch_double().refuses_externals = true;
    const Image image = rig.context().create_image({});
    check_error(ErrorCode::unsupported,
                {"kernel 'look_at'", "vkCreateCudaModuleNV", "other kernels of the module call"},
                [&] { look_at(rig.context(), true, image, {}, {}); });
}

}  // namespace
}  // namespace texelink::test
