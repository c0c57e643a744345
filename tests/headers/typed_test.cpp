// The device headers, through the kernels in images.cu.

#include <algorithm>
#include <cmath>

#include "conformance/oracle.hpp"
#include "harness/lookups.hpp"
#include "images.ptx.hpp"
#include "support/process.hpp"
#include "texelink/io/files.hpp"
#include "texelink/surface.cuh"
#include "texelink/texture.cuh"

void launch_with_chevrons(CUstream_st* stream, texelink::Surface2D<unsigned, texelink::Format::r32_uint> image);

namespace texelink::test {
namespace {

using Color = std::array<float, 4>;
using Integers = std::array<int, 4>;

/// The oracle's result for a BGRA image, in the order that the typed handles give.
Color as_rgba(const probes::Results& raw) {
    return std::bit_cast<Color>(probes::Results{raw[2], raw[1], raw[0], raw[3]});
}

/// Where a point lies between texel centres, along the face's or image's two axes.
std::array<double, 2> shares(const probes::ShapeForm& shape, Color point) {
    const std::array<double, 2> texels = shape.cube ? std::array{(1.0 - point[2]) * 4, (1.0 - point[1]) * 4}
                                                    : std::array{point[0] * 8.0, point[1] * 8.0};
    return {texels[0] - 0.5 - std::floor(texels[0] - 0.5), texels[1] - 0.5 - std::floor(texels[1] - 0.5)};
}

EXECUTOR_TEST("typed textures sample, gather and compare on every shape, with red first") {
    const Module module = rig.context().load_module(images_ptx);
    probes::Random random("typed");
    constexpr Sampler sampler{.mip_filter = Filter::point, .seamless = false};
    for (const probes::ShapeForm& shape : probes::shape_forms) {
        INFO(std::string(to_string(shape.shape)));
        const HostImage contents =
            random_image(random, probes::describe(shape.shape, VK_FORMAT_B8G8R8A8_UNORM, {8, 8, 4}, 3));
        std::vector<Color> points(48);
        const auto coordinate = [&] { return static_cast<float>(random.between(shape.cube ? -63 : 0, 63)) / 64; };
        for (Color& point : points)
            point = {shape.cube ? 1 : coordinate(), coordinate(), coordinate(),
                     static_cast<float>(shape.array ? random.between(0, 2) : 0)};
        const Image image = rig.context().create_image(contents);
        const Buffer inputs = rig.buffer(points);
        const Buffer outputs = rig.buffer(std::vector<Color>(8 * points.size()));
        rig.context().compute({reads(image), reads(inputs), writes(outputs)}, [&](ComputePass& pass) {
            pass.launch(module.kernel(fmt::format("look_up<{}>", static_cast<int>(shape.shape))), {{1}, {48}},
                        image.texture(sampler), inputs.pointer(), outputs.pointer());
        });

        const auto results = values_of<std::array<Color, 8>>(outputs);
        const probes::Oracle oracle(contents, sampler);
        for (std::size_t i = 0; i < points.size(); ++i) {
            probes::Lookup lookup{{points[i][0], points[i][1], points[i][2]}, static_cast<std::uint32_t>(points[i][3])};
            REQUIRE(results[i][0] == as_rgba(oracle.sample(lookup)));
            lookup.level = 1;
            REQUIRE(results[i][1] == as_rgba(oracle.sample(lookup)));
            REQUIRE(results[i][2] == results[i][1]);
            if (shape.axes != 2) continue;
            for (unsigned c = 0; c < 4; ++c)
                REQUIRE(results[i][3 + c] == std::bit_cast<Color>(oracle.gather(lookup, c % 2 == 0 ? 2 - c : c)));
            const auto [a, b] = shares(shape, points[i]);
            const auto lit = [&](std::size_t k) { return results[i][3][k] >= 0.5 ? 1 : 0; };
            REQUIRE(results[i][7][0] == doctest::Approx((1 - a) * b * lit(0) + a * b * lit(1) + a * (1 - b) * lit(2) +
                                                        (1 - a) * (1 - b) * lit(3)));
        }
    }
}

EXECUTOR_TEST("typed stores round, clamp and pack as Vulkan's formats are defined") {
    const Kernel kernel = rig.context().load_module(images_ptx).kernel("store_values");
    const std::vector<Color> values{
        {0, 0.5F, 1, 0.25F}, {-7, 7, -0.3F, 0.9F}, {0.001F, 65504, 1e-7F, -1}, {INFINITY, -INFINITY, 0.73F, 0.6F}};
    const Buffer inputs = rig.buffer(values);
    for (const FormatInfo& format : formats()) {
        if (format.is_integer()) continue;
        HostImage expected({.format = format.format, .extent = {5}, .shape = Shape::d1});
        const Image image = rig.context().create_image(expected);
        for (std::uint32_t x = 0; x < values.size(); ++x)
            expected.set({x}, {values[x][0], values[x][1], values[x][2], values[x][3]});
        rig.context().compute({writes(image), reads(inputs)}, [&](ComputePass& pass) {
            pass.launch(kernel, {{1}, {4}}, image.surface(), inputs.pointer());
        });
        CHECK_MESSAGE(std::ranges::equal(image.download().bytes(), expected.bytes()), std::string(format.name));
    }
}

EXECUTOR_TEST("a typed store to a packed format that nothing stands in for writes its 32 bits") {
    const Kernel kernel = rig.context().load_module(images_ptx).kernel("store_values");
    const Buffer inputs = rig.buffer(std::vector<Color>{{1.5F, 2, 0.75F, 0},
                                                        {-1, 1e9F, INFINITY, 0},
                                                        {NAN, 0x1p-20F, 0x1p-19F, 0},
                                                        {1 + 0x1p-7F, 1 + 0x3p-7F, 1.9995F, 0}});
    const auto stored = [&](Format format) {
        const Image image =
            rig.context().create_image({.format = VK_FORMAT_R32_UINT, .extent = {4}, .shape = Shape::d1});
        Surface1D<> words{image.surface().as<Surface1D<unsigned>>().info};
        words.info.format = format;
        rig.context().compute({writes(image), reads(inputs)},
                              [&](ComputePass& pass) { pass.launch(kernel, {{1}, {4}}, words, inputs.pointer()); });
        return values_of<std::uint32_t>(image.download().bytes());
    };
    // Each channel is five bits of exponent, with a bias of 15, above its mantissa. Ties go to even.
    CHECK(stored(Format::rg11b10_float) == std::vector<std::uint32_t>{(15 << 6 | 32) | 16 << 17 | (14U << 5 | 16) << 22,
                                                                      (30 << 6 | 63) << 11 | 31U << 27,
                                                                      0x7ff | 1 << 11 | 1 << 22,
                                                                      15 << 6 | (15 << 6 | 2) << 11 | 16U << 27});
    // Each channel counts units of 2^(exponent - 24).
    CHECK(stored(Format::rgb9e5_float) ==
          std::vector<std::uint32_t>{17U << 27 | 96 << 18 | 256 << 9 | 192, 31U << 27 | 511 << 18 | 511 << 9,
                                     32 << 18 | 16 << 9, 17U << 27 | 256 << 18 | 131 << 9 | 129});
}

EXECUTOR_TEST("typed handles take bounds modes, carry their sizes, and read buffers") {
    const Module module = rig.context().load_module(images_ptx);
    const Image image = rig.context().create_image(
        image_of({.format = VK_FORMAT_R8G8_SINT, .extent = {2, 2}}, std::vector<std::int8_t>{1, 2, 3, 4, 5, 6, -7, 8}));
    const Image cubes =
        rig.context().create_image({.extent = {20, 20}, .shape = Shape::cube_array, .layers = 2, .levels = 4});
    const Image volume = rig.context().create_image(
        {.format = VK_FORMAT_R16G16_UINT, .extent = {9, 7, 5}, .shape = Shape::d3, .levels = 2});
    const Buffer row = rig.buffer(std::vector<std::int16_t>{-1, 2, -3, 4});
    const Buffer results = rig.buffer(std::vector<Integers>(10));
    rig.context().compute(
        {writes(image), reads(cubes), reads(volume), reads(row), writes(results)}, [&](ComputePass& pass) {
            pass.launch(module.kernel("bounds"), {}, image.surface(), results.pointer());
            pass.launch(module.kernel("describe"), {}, cubes.texture(), volume.surface(1), results.pointer(64));
            pass.launch(module.kernel("read_row"), {{1}, {4}}, row.texture(VK_FORMAT_R16G16_SINT), results.pointer(96));
        });
    CHECK(values_of<Integers>(results) == std::vector<Integers>{{0, 0, 0, 1},
                                                                {3, 4, 0, 1},
                                                                {0, 0, 0, 1},
                                                                {-7, 8, 0, 1},
                                                                {20, 5, 2, 4},
                                                                {4, 3, 2, 1},
                                                                {0, 0, 0, 1},
                                                                {-1, 2, 0, 1},
                                                                {-3, 4, 0, 1},
                                                                {0, 0, 0, 1}});
    CHECK(values_of<std::int8_t>(image.download().bytes()) == std::vector<std::int8_t>{1, 2, 3, 4, -128, 127, -7, 8});
}

EXECUTOR_TEST("the wrong shape, type or format is a refused launch that names both sides") {
    const Module module = rig.context().load_module(images_ptx);
    const auto refused = [&](std::string_view kernel, const ImageDesc& desc, const std::vector<std::string>& parts) {
        const Image image = rig.context().create_image(desc);
        check_error(ErrorCode::invalid_argument, parts, [&] {
            rig.context().compute({writes(image)}, [&](ComputePass& pass) {
                kernel == "invert" ? pass.launch(module.kernel(kernel), {}, image.texture(), image.surface(), 1, 1)
                                   : pass.launch(module.kernel(kernel), {}, image.surface(), 1U);
            });
        });
    };
    refused("add_to", {.format = VK_FORMAT_R16_UINT, .name = "counts"},
            {"parameter 1 of kernel 'add_to'", "r16_uint", "r32_uint", "image 'counts'"});
    refused("add_to", {.format = VK_FORMAT_R32_UINT, .shape = Shape::d3}, {"a 3d surface", "a 2d surface"});
    refused("store_values", {.format = VK_FORMAT_R32_SINT, .shape = Shape::d1}, {"signed integers", "floats"});
    refused("invert", {.shape = Shape::cube}, {"a cube texture", "tex.2d", "images.cu:"});
    refused("invert", {.format = VK_FORMAT_R8G8B8A8_UINT}, {"unsigned integers", "reads floats"});
    check_error(ErrorCode::invalid_argument, {"a cube texture", "a 2d texture"},
                [&] { static_cast<void>(rig.context().create_image({}).texture().as<TextureCube<>>()); });
}

TEST_CASE("the headers compile under NVRTC, and misuse does not" * Unless{without_nvrtc()}) {
    const auto compile = [](const std::string& kernel) {
        return compile_cuda(
            "#include <texelink/texture.cuh>\n#include <texelink/surface.cuh>\nusing namespace texelink;\n__global__ "
            "void k" +
            kernel);
    };
    check_mentions(compile_cuda(read_text_file(source_path("kernels/images.cu"))),
                   {"tld4.a.acube", "sust.b.1d.v4.b32.zero"});
    const auto fails = [&](const std::string& kernel, const std::string& message) {
        check_error(ErrorCode::kernel_source, {message}, [&] { compile(kernel); });
    };
    fails("(Texture2DArray<> t) { t.sample({0, 0}); }", "an array takes a layer");
    fails("(Texture3D<> t) { t.gather({0, 0, 0}); }", "gather() needs a 2D image");
    fails("(Texture3D<> t) { t.compare({0, 0, 0}, 0); }", "not 3D");
    fails("(Surface2D<> s) { s.load(1, 2, 3); }", "one integer for each axis");
    fails("(Surface2D<float, Format::r8_uint> s) {}", "does not hold this type");
    fails("(Surface2D<> s) { s.store(make_uint4(0, 0, 0, 0), 1, 2); }", "uint4");
}

TEST_CASE("NVRTC has every device header, and refuses text that it would misread" * Unless{without_nvrtc()}) {
    const std::filesystem::path folder = program_path().parent_path().parent_path() / "include";
    std::string source = "\xEF\xBB\xBF";
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "texelink")) {
        if (entry.path().extension() == ".cuh")
            source += fmt::format("#include <{}>\r\n", entry.path().lexically_relative(folder).string());
    }
    check_mentions(compile_cuda(source + "__global__ void k(texelink::narrow::Scale) {}"), {".entry"});
    check_error(ErrorCode::kernel_source, {"old.cu", "CR alone"},
                [] { compile_cuda("// k\r__global__ void k() {}\r", "old.cu"); });
    check_error(ErrorCode::kernel_source, {"wide.cu", "UTF-16"},
                [] { compile_cuda(std::string_view("/\0/\0", 4), "wide.cu"); });
}

GPU_TEST("typed handles pass through <<<>>> on a pass's stream") {
    const Image image = rig.context().create_image({.format = VK_FORMAT_R32_UINT, .extent = {3, 2}});
    rig.context().compute({writes(image)}, [&](ComputePass& pass) {
        launch_with_chevrons(pass.stream(), pass.as<Surface2D<unsigned, Format::r32_uint>>(image.surface()));
    });
    CHECK(values_of<unsigned>(image.download().bytes()) == std::vector<unsigned>{0, 1, 2, 3, 4, 5});
}

}  // namespace
}  // namespace texelink::test
