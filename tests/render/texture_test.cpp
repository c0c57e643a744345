// Mips made on the device, anisotropy, and compressed textures in shaders.

#include <cmath>
#include <random>

#include "render/drawing.hpp"
#include "slanted.frag.spv.hpp"

namespace texelink::test {
namespace {

/// The mean of the box that a texel covers in the level before it. The box is cut into equal cells that each lie in
/// one texel, so no weights are needed.
Texel box_mean(const HostImage& image, TexelIndex at) {
    const Extent from = image.desc().level_extent(at.level - 1);
    const Extent to = image.desc().level_extent(at.level);
    const bool is_volume = image.desc().shape == Shape::d3;
    const std::uint32_t cells = from.width * from.height * from.depth;
    Texel mean{};
    for (std::uint32_t i = 0; i < cells; ++i) {
        const std::uint32_t x = (at.x * from.width + i % from.width) / to.width;
        const std::uint32_t y = (at.y * from.height + i / from.width % from.height) / to.height;
        const std::uint32_t z = (at.slice * from.depth + i / from.width / from.height) / to.depth;
        const Texel texel = image.get({x, y, is_volume ? z : at.slice, at.level - 1});
        for (std::size_t c = 0; c < 4; ++c) mean.at(c) += texel.at(c) / cells;
    }
    return mean;
}

template <class Visit>
void for_each_texel(const ImageDesc& desc, std::uint32_t level, Visit visit) {
    const Extent size = desc.level_extent(level);
    for (std::uint32_t i = 0; i < size.width * size.height * desc.slice_count(level); ++i)
        visit(TexelIndex{i % size.width, i / size.width % size.height, i / size.width / size.height, level});
}

CPU_TEST("each mip is the mean of the level before it, for any shape and size, and in linear light") {
    constexpr VkFormat floats = VK_FORMAT_R32G32B32A32_SFLOAT;
    // Normalized formats may be one code off. The largest step between two sRGB codes is 0.009, in linear light.
    const std::vector<std::pair<ImageDesc, double>> cases{
        {{.format = floats, .extent = {12, 10}}, 1e-5},
        {{.format = floats, .extent = {1, 7}}, 1e-5},
        {{.format = floats, .extent = {13}, .shape = Shape::d1}, 1e-5},
        {{.format = floats, .extent = {6}, .shape = Shape::d1_array, .layers = 3}, 1e-5},
        {{.format = floats, .extent = {6, 4}, .shape = Shape::d2_array, .layers = 2}, 1e-5},
        {{.format = floats, .extent = {6, 6}, .shape = Shape::cube_array, .layers = 2}, 1e-5},
        {{.format = floats, .extent = {8, 8, 3}, .shape = Shape::d3}, 1e-5},
        {{.format = floats, .extent = {2, 3, 9}, .shape = Shape::d3}, 1e-5},
        {{.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = {12, 6}}, 0.009},
        {{.format = VK_FORMAT_B8G8R8A8_UNORM, .extent = {6, 6}, .shape = Shape::cube}, 1.001 / 255},
        {{.format = VK_FORMAT_R16_SFLOAT, .extent = {10, 4}, .transport = Transport::none}, 0.001}};
    Renderer renderer = Renderer::create(rig.context());
    std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
    const auto value = [&] { return static_cast<double>(random() % 256) / 255; };
    for (auto [desc, tolerance] : cases) {
        desc.levels = full_mip_count(desc.extent);
        HostImage given(desc);
        for_each_texel(desc, 0, [&](TexelIndex at) { given.set(at, {value(), value(), value(), value()}); });
        const Image image = rig.context().create_image(given);
        renderer.begin_frame().generate_mips(image);
        const HostImage made = image.download();
        double worst = 0;
        for (std::uint32_t level = 0; level < desc.levels; ++level) {
            for_each_texel(desc, level, [&](TexelIndex at) {
                const Texel expected = level == 0 ? given.get(at) : box_mean(made, at);
                for (std::size_t c = 0; c < 4; ++c)
                    worst = std::max(worst, std::abs(made.get(at).at(c) - expected.at(c)));
            });
        }
        const std::string name = to_string(desc);
        CHECK_MESSAGE(worst <= tolerance, name);
    }

    Frame frame = renderer.begin_frame();
    for (const VkFormat format : {VK_FORMAT_R32_UINT, VK_FORMAT_D32_SFLOAT, VK_FORMAT_BC1_RGBA_UNORM_BLOCK}) {
        const Image image =
            rig.context().create_image({.format = format, .extent = {8, 8}, .levels = 2, .name = "odd"});
        check_error(ErrorCode::invalid_argument, {"'odd'", "averaged"}, [&] { frame.generate_mips(image); });
    }
}

CPU_TEST("shaders sample with anisotropy, and from compressed blocks") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline pipeline = Pipeline::create(rig.context(), {.fragment = slanted_frag_spv});
    const Image pixel = row_image(rig, VK_FORMAT_R32G32B32A32_SFLOAT, 1);
    const auto sample = [&](const ShaderBinding& binding, std::array<float, 4> place_and_footprint) {
        renderer.begin_frame().render({.color = &pixel}, [&](RenderPass& pass) {
            pass.bind(pipeline, {binding});
            pass.push(bytes_of(place_and_footprint));
            pass.draw();
        });
        return pixel.download().get({});
    };

    // Stripes of 4 rows, seen by a pixel that is 16 texels long and 1 high. Level 4 is grey.
    HostImage stripes({.extent = {32, 32}, .levels = 6});
    for_each_texel(stripes.desc(), 0, [&](TexelIndex at) { stripes.set(at, {at.y % 8 < 4 ? 1.0 : 0.0}); });
    const Image floor = rig.context().create_image(stripes);
    renderer.begin_frame().generate_mips(floor);
    constexpr std::array<float, 4> slanted{0.5, 2.0F / 32, 0.5, 1.0F / 32};
    CHECK(std::abs(sample(sampled(floor), slanted)[0] - 0.5) < 0.01);
    CHECK(sample(sampled(floor, {}, 16), slanted)[0] > 0.9);
    CHECK(sample(sampled(floor, {}, 1000), slanted)[0] > 0.9);
    check_error(ErrorCode::invalid_argument, {"anisotropy is 1 or more"}, [&] { sample(sampled(floor, {}, 0), {}); });
    check_error(ErrorCode::invalid_argument, {"normalized"},
                [&] { sample(sampled(floor, {.normalized = false}, 2), {}); });

    // A BC1 block is two colours of 5, 6 and 5 bits, then 2 bits a texel. Level 0 is red but for a blue first texel,
    // and level 1 is green.
    constexpr std::array<std::uint16_t, 8> blocks{0xf800, 0x001f, 1, 0, 0x07e0, 0, 0, 0};
    for (const Transport transport : {Transport::automatic, Transport::none}) {
        Image compressed = rig.context().create_image(
            {.format = VK_FORMAT_BC1_RGBA_SRGB_BLOCK, .extent = {4, 4}, .levels = 2, .transport = transport});
        compressed.upload_bytes(bytes_of(blocks));
        const auto is_near = [&](std::array<float, 4> where, const Texel& expected) {
            return std::ranges::equal(sample(sampled(compressed, point_clamp), where), expected,
                                      [](double a, double b) { return std::abs(a - b) < 0.005; });
        };
        CHECK(is_near({0.1F, 0.1F, 0.1F, 0.1F}, {0, 0, 1, 1}));
        CHECK(is_near({0.6F, 0.1F, 0.1F, 0.1F}, {1, 0, 0, 1}));
        CHECK(is_near({0.1F, 0.1F, 0.5, 0.5}, {0, 1, 0, 1}));
    }
}

}  // namespace
}  // namespace texelink::test
