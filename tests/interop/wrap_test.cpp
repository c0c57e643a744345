// Images and buffers that stay the application's. The validation layer checks that each is left in its layout.

#include <numeric>

#include "double/double.hpp"
#include "first_sample.frag.spv.hpp"
#include "harness/counting.hpp"
#include "harness/own_resources.hpp"
#include "interop/resource.hpp"
#include "programs.ptx.hpp"
#include "render/pipeline_state.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

constexpr VkImageUsageFlags sampled = VK_IMAGE_USAGE_SAMPLED_BIT;
constexpr VkImageUsageFlags copy_target = VK_IMAGE_USAGE_TRANSFER_DST_BIT;

HostImage numbered(const ImageDesc& desc) {
    HostImage image({.format = VK_FORMAT_R32_UINT, .extent = desc.extent});
    std::vector<unsigned> numbers(std::size_t{desc.extent.width} * desc.extent.height);
    std::iota(numbers.begin(), numbers.end(), 100U);
    std::ranges::copy(std::as_bytes(std::span(numbers)), image.bytes().begin());
    return image;
}

void check_numbers(const Image& image, unsigned first) {
    const std::vector<unsigned> found = values_of<unsigned>(image.download().bytes());
    std::vector<unsigned> wanted(found.size());
    std::iota(wanted.begin(), wanted.end(), first);
    CHECK(found == wanted);
}

void scale(Context& context, const Image& source, const Image& target, float factor) {
    const Kernel kernel = context.load_module(images_ptx).kernel("scale_texels");
    context.compute({reads(source), overwrites(target)}, [&](ComputePass& pass) {
        pass.launch(kernel, covering(target), source.texture(), target.surface(), factor);
    });
}

/// What a kernel fetches from each texel.
HostImage as_kernels_see(Context& context, const Image& image) {
    const Image seen = context.create_image({.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = image.extent()});
    scale(context, image, seen, 1);
    return seen.download();
}

void check_corners(const HostImage& image, const Texel& wanted, double tolerance = 0) {
    const Extent size = image.desc().extent;
    for (const TexelIndex index : {TexelIndex{0, 0}, TexelIndex{size.width - 1, size.height - 1}}) {
        for (std::size_t channel = 0; channel < 4; ++channel)
            CHECK_MESSAGE(std::abs(image.get(index)[channel] - wanted[channel]) <= tolerance, channel, " is ",
                          image.get(index)[channel]);
    }
}

/// Of each texel of a multisampled image in the general layout. The renderer cannot, so this borrows only its pipeline.
void paint_first_sample(Context& context, OwnResources& own, const WrappedImage& wrapped, std::array<float, 4> color) {
    const Image image = context.wrap(wrapped);
    const Pipeline pipeline = Pipeline::create(context, {.fragment = first_sample_frag_spv});
    const detail::TargetFormats key{
        .colors = {image.desc().format}, .color_count = 1, .samples = wrapped.create_info->samples};
    const auto& variant = detail::Access::state(pipeline)->variant(&key, {});
    const VkRect2D area{.extent = {image.extent().width, image.extent().height}};
    const VkViewport viewport{.width = static_cast<float>(area.extent.width),
                              .height = static_cast<float>(area.extent.height),
                              .maxDepth = 1};
    const VkRenderingAttachmentInfo target{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                           .imageView = image.vk_view(),
                                           .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = area,
                               .layerCount = 1,
                               .colorAttachmentCount = 1,
                               .pColorAttachments = &target};
    own.submit([&, &vk = own.device.vk](VkCommandBuffer commands) {
        vk.CmdBeginRendering(commands, &info);
        vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, variant.pipeline.get());
        vk.CmdSetViewport(commands, 0, 1, &viewport);
        vk.CmdSetScissor(commands, 0, 1, &area);
        vk.CmdPushConstants(commands, variant.layout.get(), VK_SHADER_STAGE_ALL, 0, sizeof color, color.data());
        vk.CmdDraw(commands, 3, 1, 0, 0);
        vk.CmdEndRendering(commands);
    });
}

bool can_create(const OwnResources& own, VkFormat format) {
    return (vulkan::format_features(own.device, format, vulkan::Placement::device) &
            VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0;
}

EXECUTOR_TEST("a wrapped image is shared in place where it can be, and its contents survive the proof") {
    Context& context = rig.context();
    OwnResources own(context);
    for (const Bound binding : {Bound::plain, Bound::dedicated, Bound::suballocated}) {
        CAPTURE(binding);
        const WrappedImage wrapped = own.image({.format = VK_FORMAT_R32_UINT, .binding = binding});
        Image image = context.wrap(wrapped);
        image.upload(numbered(image.desc()));
        CHECK(image.desc().transport == Transport::automatic);
        context.compute({writes(image)}, adding(adder(context), image, 7));
        check_numbers(image, 107);
        if (rig.target == Target::cuda) continue;
        const bool in_place = own.can_export && binding != Bound::plain;
        CHECK_MESSAGE(image.transport() == (in_place ? Transport::shared : Transport::stand_in),
                      image.transport_reason());
        if (!in_place) CHECK(rig.logged("image 'own' is copied by the stand_in transport"));
    }
}

EXECUTOR_TEST("a wrapped image can demand each transport") {
    Context& context = rig.context();
    OwnResources own(context);
    std::vector transports{Transport::stand_in, Transport::host};
    if (own.can_export) transports.push_back(Transport::buffer);
    WrappedImage wrapped = own.image({.format = VK_FORMAT_R32_UINT});
    context.wrap(wrapped).upload(numbered({.extent = OwnDesc().extent}));
    unsigned first = 100;
    for (const Transport transport : transports) {
        wrapped.transport = transport;
        const Image image = context.wrap(wrapped);
        CHECK(image.desc().transport == transport);
        context.compute({writes(image)}, adding(adder(context), image, 1));
        check_numbers(image, ++first);
    }
    wrapped.transport = Transport::shared;
    check_error(ErrorCode::unsupported, {"image 'own'", "not shared"},
                [&] { static_cast<void>(context.wrap(wrapped)); });
}

DOUBLE_TEST("a wrapped image whose twin fails the proof takes another route, and is not touched") {
    Context& context = rig.context();
    OwnResources own(context);
    double_settings().scramble = [](const ImageDesc&, std::vector<LevelLayout>& layouts) { layouts[0].row_pitch -= 4; };
    Image image = context.wrap(own.image({.format = VK_FORMAT_R32_UINT, .binding = Bound::suballocated}));
    image.upload(numbered(image.desc()));
    context.compute({writes(image)}, adding(adder(context), image, 2));
    check_numbers(image, 102);
    CHECK(image.transport() == Transport::buffer);
    check_mentions(image.transport_reason(), {"lay it out differently"});
}

EXECUTOR_TEST("kernels sample an engine's depth, with or without stencil, that has no transfer source usage") {
    Context& context = rig.context();
    OwnResources own(context);
    int tried = 0;
    for (const EngineFormat& format : engine_formats()) {
        if (format.kind != EngineFormat::Kind::depth || !can_create(own, format.format)) continue;
        for (const VkSampleCountFlagBits samples : {VK_SAMPLE_COUNT_1_BIT, VK_SAMPLE_COUNT_4_BIT}) {
            CAPTURE(format.name);
            const WrappedImage wrapped =
                own.image({.format = format.format,
                           .usage = sampled | copy_target | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
                           .layout = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
                           .samples = samples});
            own.clear(wrapped, {.depthStencil = {0.6F, 0xa5}});
            const Image depth = context.wrap(wrapped);
            // 0.6 is a whole code of 16 bits, and of 24.
            check_corners(as_kernels_see(context, depth), {0.6, 0, 0, 1}, 2e-7);
            check_corners(depth.download(), {0.6, 0, 0, 1}, 2e-7);
            ++tried;
        }
    }
    CHECK(tried >= 6);
}

EXECUTOR_TEST("a multisampled image is resolved to the mean of its samples") {
    Context& context = rig.context();
    OwnResources own(context);
    for (const VkImageUsageFlags way_out : {sampled, VkImageUsageFlags{VK_IMAGE_USAGE_TRANSFER_SRC_BIT}}) {
        for (const VkFormat format : {VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_B8G8R8A8_SRGB}) {
            CAPTURE(way_out);
            CAPTURE(format);
            const WrappedImage wrapped =
                own.image({.format = format,
                           .usage = way_out | copy_target | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                           .layout = VK_IMAGE_LAYOUT_GENERAL,
                           .samples = VK_SAMPLE_COUNT_4_BIT});
            own.clear(wrapped, {.color = {{0, 0, 1, 1}}});
            paint_first_sample(context, own, wrapped, {1, 0, 0, 1});
            const Image image = context.wrap(wrapped);
            check_corners(as_kernels_see(context, image), {0.25, 0, 0.75, 1},
                          format == VK_FORMAT_B8G8R8A8_SRGB ? 0.006 : 0);
        }
    }
}

EXECUTOR_TEST("an image with no transfer usage is read and written by shaders") {
    Context& context = rig.context();
    OwnResources own(context);
    HostImage ramp({.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = OwnDesc().extent});
    for (std::size_t i = 0; i < ramp.bytes().size(); ++i) ramp.bytes()[i] = static_cast<std::byte>(i * 7);
    const Image result = context.wrap(own.image({.usage = sampled | VK_IMAGE_USAGE_STORAGE_BIT}));
    scale(context, context.create_image(ramp), result, 1);
    CHECK(std::ranges::equal(result.download().bytes(), ramp.bytes()));

    // Every code of sRGB, with blue first, comes through the shader's own encoding unchanged.
    Image photo = context.wrap(own.image({.format = VK_FORMAT_B8G8R8A8_SRGB, .usage = sampled | copy_target}));
    photo.upload_bytes(ramp.bytes());
    CHECK(std::ranges::equal(photo.download().bytes(), ramp.bytes()));
    const Texel first{0.0043914, 0.0021247, 0, 21 / 255.0};  // The codes 14, 7 and 0, by the standard's curve.
    for (std::size_t c = 0; c < 4; ++c)
        CHECK(std::abs(as_kernels_see(context, photo).get({0, 0})[c] - first[c]) < 2e-4);
}

EXECUTOR_TEST("kernels sample packed floats, and store to them by each way back") {
    struct Case {
        VkFormat format;
        VkImageUsageFlags usage;
        std::uint32_t bits;  ///< Of (0.5, 3, 0.25), worked out from the format's definition.
        std::uint32_t doubled;
    };
    constexpr VkImageUsageFlags read_back = sampled | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    constexpr std::uint32_t small_floats = 14U << 6 | (16U << 6 | 32U) << 11 | (13U << 5) << 22;
    constexpr std::uint32_t one_more_each = 1U << 6 | 1U << 17 | 1U << 27;
    constexpr std::uint32_t shared_exponent = 64U | 384U << 9 | 32U << 18 | 17U << 27;
    Context& context = rig.context();
    OwnResources own(context);
    for (const Case& test :
         {Case{VK_FORMAT_B10G11R11_UFLOAT_PACK32, read_back | copy_target, small_floats, small_floats + one_more_each},
          Case{VK_FORMAT_B10G11R11_UFLOAT_PACK32, read_back | VK_IMAGE_USAGE_STORAGE_BIT, small_floats,
               small_floats + one_more_each},
          Case{VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, read_back | copy_target, shared_exponent,
               shared_exponent + (1U << 27)}}) {
        CAPTURE(test.format);
        CAPTURE(test.usage);
        Image source = context.create_image({.format = test.format, .extent = OwnDesc().extent});
        const std::vector<std::uint32_t> texels(source.desc().packed_size() / 4, test.bits);
        source.upload_bytes(std::as_bytes(std::span(texels)));
        check_corners(as_kernels_see(context, source), {0.5, 3, 0.25, 1});
        const Image target = context.wrap(own.image({.format = test.format, .usage = test.usage}));
        scale(context, source, target, 2);
        CHECK(values_of<std::uint32_t>(target.download_bytes()) == std::vector(texels.size(), test.doubled));
    }
}

EXECUTOR_TEST("a compressed texture that can only be sampled reaches kernels") {
    Context& context = rig.context();
    OwnResources own(context);
    // Both of the block's colours are pure green, of 5, 6 and 5 bits.
    constexpr std::uint64_t green = 0x07e007e0;
    for (const VkFormat format : {VK_FORMAT_BC1_RGB_UNORM_BLOCK, VK_FORMAT_BC1_RGB_SRGB_BLOCK}) {
        Image image = context.wrap(own.image({.format = format, .usage = sampled | copy_target}));
        const std::vector blocks(std::size_t{9} * 3, green);
        image.upload_bytes(std::as_bytes(std::span(blocks)));
        check_corners(as_kernels_see(context, image), {0, 1, 0, 1});
    }
}

EXECUTOR_TEST("each plane of an NV12 frame is an image") {
    Context& context = rig.context();
    OwnResources own(context);
    WrappedImage frame = own.image({.format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM});
    check_error(ErrorCode::invalid_argument, {"0 for luma"}, [&] { static_cast<void>(context.wrap(frame)); });
    frame.plane = 0;
    Image luma = context.wrap(frame);
    frame.plane = 1;
    Image chroma = context.wrap(frame);
    CHECK(chroma.extent() == Extent{17, 5});
    luma.upload_bytes(std::vector(std::size_t{34} * 10, std::byte{51}));
    chroma.upload_bytes(
        std::as_bytes(std::span<const std::uint16_t>(std::vector<std::uint16_t>(std::size_t{17} * 5, 0xff66))));
    check_corners(as_kernels_see(context, luma), {0.2, 0, 0, 1}, 1e-7);
    check_corners(as_kernels_see(context, chroma), {0.4, 1, 0, 1}, 1e-7);
    context.compute({reads(luma), reads(chroma)}, [](ComputePass&) {});
}

EXECUTOR_TEST("a wrapped buffer is shared at its offset, or copied") {
    Context& context = rig.context();
    OwnResources own(context);
    const Kernel copy = context.load_module(programs_ptx).kernel("copy_floats");
    constexpr VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    for (const Bound binding : {Bound::plain, Bound::dedicated, Bound::suballocated}) {
        Buffer buffer = context.wrap(own.buffer(16, usage, binding));
        buffer.upload(std::as_bytes(std::span<const float>(std::array{1.0F, 2.0F, 3.0F, 4.0F})));
        context.compute({writes(buffer)}, [&](ComputePass& pass) {
            pass.launch(copy, {.block = {2}}, buffer.pointer(8), buffer.pointer());
        });
        CHECK(values_of<float>(buffer) == std::vector<float>{1, 2, 1, 2});
        const bool in_place = own.can_export && binding != Bound::plain;
        if (rig.target != Target::cuda)
            CHECK(buffer.transport() == (in_place ? Transport::shared : Transport::stand_in));
    }
    const Buffer source = context.wrap(own.buffer(16, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, Bound::plain));
    const Buffer target = context.create_buffer({.size = 16});
    context.compute({reads(source), writes(target)},
                    [&](ComputePass& pass) { pass.launch(copy, {.block = {4}}, target.pointer(), source.pointer()); });
    check_error(ErrorCode::invalid_argument, {"buffer 'own'", "TRANSFER_DST"},
                [&] { context.compute({writes(source)}, [](ComputePass&) {}); });
}

EXECUTOR_TEST("wrapping anew at each resize proves one layout, and leaks nothing") {
    Context& context = rig.context();
    OwnResources own(context);
    const Kernel add = adder(context);
    const auto resize = [&](std::uint32_t step) {
        const WrappedImage wrapped = own.image(
            {.format = VK_FORMAT_R32_UINT, .binding = Bound::suballocated, .extent = {130 + step, 129 + step}});
        own.clear(wrapped, {});
        const Image image = context.wrap(wrapped);
        context.compute({writes(image)}, adding(add, image, step));
        CHECK(all_equal(image, step));
        // The application does not wait for the library to let go.
        own.destroy_all();
    };
    resize(1);
    context.wait();
    const std::ptrdiff_t files = open_files();
    const std::size_t objects = rig.target == Target::cuda_double ? double_object_count() : 0;
    const std::size_t proofs = detail::Access::core(context)->caches.layout_verdicts.size();
    for (std::uint32_t step = 2; step < 30; ++step) resize(step);
    context.wait();
    CHECK(open_files() == files);
    CHECK(detail::Access::core(context)->caches.layout_verdicts.size() == proofs);
    // The pool of events may grow to the passes that overlap. A leak would be of several objects each time.
    if (rig.target == Target::cuda_double) CHECK(double_object_count() <= objects + 2);
}

DOUBLE_TEST("a wrapper waits, as it goes, for the work that the library has submitted on its image") {
    Context& context = rig.context();
    OwnResources own(context);
    const Kernel add = adder(context);
    Image image = context.wrap(own.image({.format = VK_FORMAT_R32_UINT}));
    double_settings().kernel_time = std::chrono::milliseconds(100);
    context.compute({writes(image)}, adding(add, image, 1));
    const vulkan::Submitter& submitter = detail::Access::core(context)->devices.submitter;
    const std::uint64_t last = submitter.last_submitted();
    image = {};
    CHECK(submitter.progress().value() >= last);
    own.destroy_all();
}

DOUBLE_TEST("memory that was given to wrap(), and cannot be shared, is a warning") {
    std::vector<std::string> warnings;
    ContextOptions options = rig.options;
    options.log = [&](LogLevel level, std::string_view text) {
        if (level == LogLevel::warning) warnings.emplace_back(text);
    };
    Context context = Context::create(options);
    OwnResources own(context);
    CHECK(context.wrap(own.image({.usage = sampled})).transport() == Transport::stand_in);
    CHECK(warnings.empty());
    CHECK(context.wrap(own.image({.usage = sampled, .binding = Bound::dedicated})).transport() == Transport::stand_in);
    REQUIRE(warnings.size() == 1);
    check_mentions(warnings[0], {"both transfer usages"});
}

CPU_TEST("a layout for depth alone is changed without the stencil") {
    OwnResources own(rig.context());
    WrappedImage wrapped = own.image({.format = VK_FORMAT_D32_SFLOAT_S8_UINT});
    const auto aspects = [&] { return detail::Access::state(rig.context().wrap(wrapped))->resting_range().aspectMask; };
    CHECK(aspects() == (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT));
    wrapped.layout = VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL;
    CHECK(aspects() == VK_IMAGE_ASPECT_DEPTH_BIT);
}

CPU_TEST("what cannot be wrapped, read or written is refused by name") {
    Context& context = rig.context();
    OwnResources own(context);
    const WrappedImage good = own.image({});
    const auto refuses = [&](const std::string& part, const std::function<void(WrappedImage&)>& spoil) {
        WrappedImage bad = good;
        spoil(bad);
        check_error(ErrorCode::invalid_argument, {"own", part}, [&] { static_cast<void>(context.wrap(bad)); });
    };
    refuses("the VkImage", [](WrappedImage& bad) { bad.image = VK_NULL_HANDLE; });
    refuses("VkImageCreateInfo", [](WrappedImage& bad) { bad.create_info = nullptr; });
    refuses("undefined", [](WrappedImage& bad) { bad.layout = VK_IMAGE_LAYOUT_UNDEFINED; });
    refuses("cube-compatible", [](WrappedImage& bad) { bad.shape = Shape::cube; });
    refuses("axes", [](WrappedImage& bad) { bad.shape = Shape::d3; });
    refuses("no plane", [](WrappedImage& bad) { bad.plane = 0; });
    refuses("whole VkDeviceMemory",
            [](WrappedImage& bad) { bad.memory = {reinterpret_cast<VkDeviceMemory>(&bad), 256, 300}; });
    VkImageCreateInfo three_bytes = *good.create_info;
    three_bytes.format = VK_FORMAT_R8G8B8_UNORM;
    refuses("R8G8B8_UNORM", [&](WrappedImage& bad) { bad.create_info = &three_bytes; });

    const auto pass_with = [&](const Use& use) { context.compute({use}, [](ComputePass&) {}); };
    const Image attachment = context.wrap(
        own.image({.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, .layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL}));
    check_error(ErrorCode::unsupported, {"image 'own'", "VK_IMAGE_USAGE_SAMPLED_BIT"},
                [&] { pass_with(reads(attachment)); });
    const Image texture = context.wrap(own.image({.usage = sampled}));
    pass_with(reads(texture));
    check_error(ErrorCode::invalid_argument, {"writes()", "TRANSFER_DST"}, [&] { pass_with(writes(texture)); });
    const Image general = context.wrap(own.image({.usage = sampled, .layout = VK_IMAGE_LAYOUT_GENERAL}));
    own.submit([&](VkCommandBuffer commands) {
        check_error(ErrorCode::invalid_argument, {"TRANSFER_DST"},
                    [&] { context.copy(commands, {good.image, general.desc(), good.layout}, general); });
    });
    const Image depth = context.create_image({.format = VK_FORMAT_D32_SFLOAT});
    check_error(ErrorCode::invalid_argument, {"only sample depth"}, [&] { pass_with(writes(depth)); });
    check_error(ErrorCode::invalid_argument, {"no surface"}, [&] { static_cast<void>(depth.surface()); });
    check_error(ErrorCode::invalid_argument, {"general layout"},
                [&] { Renderer::create(context).begin_frame().render(attachment, [](RenderPass&) {}); });
    const Image blocks = context.create_image({.format = VK_FORMAT_BC7_UNORM_BLOCK, .extent = {4, 4}});
    check_error(ErrorCode::invalid_argument, {"compressed"},
                [&] { static_cast<void>(blocks.texture({.read_element = true})); });
    const Image packed = context.create_image({.format = VK_FORMAT_B10G11R11_UFLOAT_PACK32});
    const Kernel raw = context.load_module(images_ptx).kernel("store_unchecked");
    check_error(ErrorCode::invalid_argument, {"typed surface"}, [&] {
        context.compute({writes(packed)}, [&](ComputePass& pass) { pass.launch(raw, {}, packed.surface()); });
    });
    CHECK(round_trip(context) == Transport::shared);
}

}  // namespace
}  // namespace texelink::test
