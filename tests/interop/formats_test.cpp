// Depth, packed and compressed images.

#include <cmath>

#include "double/double.hpp"
#include "harness/in_queue.hpp"
#include "images.ptx.hpp"
#include "io/fixtures.hpp"

namespace texelink::test {
namespace {

void check_every_format(Rig& rig, const std::vector<probes::Link>& links) {
    std::size_t ran = 0;
    probes::sweep_formats(rig.context(), links, [&](const probes::Verdict& verdict) {
        if (verdict.skipped) return;
        CHECK_MESSAGE(verdict.problem == "", verdict.name);
        ++ran;
    });
    // Every device that runs these tests has the 16 BC formats in two sizes of 2D images, cubes and arrays of them.
    CHECK(ran >= links.size() * 16 * 2 * 4);
}

EXECUTOR_TEST("every engine format, in every shape, gives kernels the oracle's values") {
    check_every_format(rig, {probes::stream_link, probes::host_link});
}

QUEUE_TEST("every engine format, in every shape, gives kernels in the queue the oracle's values") {
    check_every_format(rig, {probes::queue_link});
}

/// The blocks of a fixture of 15x10 texels, as an image of all their 16x12.
Image pillows_blocks(Rig& rig) {
    Image image = rig.context().create_image({.format = VK_FORMAT_BC7_UNORM_BLOCK, .extent = {16, 12}});
    image.upload_bytes(std::as_bytes(std::span<const char>(fixture("bc7.dds").substr(148))));
    return image;
}

/// Samples the fixture's texels as 8-bit codes, and captures that launch.
std::string sampled_codes(Rig& rig, const Image& image, Capture& capture) {
    using Color = std::array<float, 4>;
    using Results = std::array<Color, 8>;
    std::vector<Color> points;
    for (int y = 0; y < 10; ++y) {
        for (int x = 0; x < 15; ++x)
            points.push_back({(static_cast<float>(x) + 0.5F) / 16, (static_cast<float>(y) + 0.5F) / 12, 0, 0});
    }
    const Buffer inputs = rig.buffer(points);
    const Buffer outputs = rig.buffer(std::vector<Results>(points.size()));
    const Kernel kernel = rig.context().load_module(images_ptx).kernel("look_up<1>");
    rig.context().compute({reads(image), reads(inputs), writes(outputs)}, [&](ComputePass& pass) {
        pass.capture_next(capture);
        pass.launch(kernel, {{1}, {150}}, image.texture(point_clamp), inputs.pointer(), outputs.pointer());
    });
    std::string codes;
    for (const Results& results : values_of<Results>(outputs)) {
        for (const float channel : results[0]) codes += static_cast<char>(std::lround(255 * channel));
    }
    return codes;
}

EXECUTOR_TEST("kernels and captures see BC7 as Pillow does, and see each change of its blocks") {
    Image image = pillows_blocks(rig);
    std::string expected = fixture("bc7.dds.bin");
    Capture capture;
    CHECK(sampled_codes(rig, image, capture) == expected);
    const HostImage& captured = capture.images.at(0).contents;
    REQUIRE(to_string(captured.desc()) == "16x12 rgba8_unorm 2d");
    CHECK(text_of(captured.bytes().subspan(9UL * 64, 60)) == expected.substr(9UL * 60));

    // The second row of blocks becomes mode 6 with every bit set, which is opaque white.
    std::vector<std::byte> blocks = image.download_bytes();
    for (std::size_t at = 64; at < 128; ++at) blocks[at] = at % 16 == 0 ? std::byte{0xc0} : std::byte{0xff};
    image.upload_bytes(blocks);
    expected.replace(4UL * 60, 4UL * 60, 4UL * 60, '\xff');
    CHECK(sampled_codes(rig, image, capture) == expected);
}

DOUBLE_TEST("CUDA shares the depth and the blocks that it has arrays for, and says why not the others") {
    const auto made = [&](VkFormat format, Extent size, std::uint32_t levels = 1) {
        return rig.context().create_image({.format = format, .extent = size, .levels = levels});
    };
    for (const VkFormat format : {VK_FORMAT_D16_UNORM, VK_FORMAT_D32_SFLOAT, VK_FORMAT_BC1_RGBA_SRGB_BLOCK,
                                  VK_FORMAT_BC4_SNORM_BLOCK, VK_FORMAT_BC6H_UFLOAT_BLOCK, VK_FORMAT_BC7_UNORM_BLOCK})
        CHECK(made(format, {32, 16}, 5).transport() == Transport::shared);
    CHECK(made(VK_FORMAT_BC7_UNORM_BLOCK, {20, 12}).transport() == Transport::shared);
    const auto stands_in = [](const Image& image, const std::string& reason) {
        CHECK(image.transport() == Transport::stand_in);
        check_mentions(image.transport_reason(), {reason});
    };
    stands_in(made(VK_FORMAT_BC7_UNORM_BLOCK, {18, 12}), "multiples of 4");
    stands_in(made(VK_FORMAT_BC7_UNORM_BLOCK, {20, 12}, 2), "level 1 ends within a block");
    stands_in(made(VK_FORMAT_BC1_RGB_UNORM_BLOCK, {16, 16}), "bc1_rgb_unorm");
    stands_in(made(VK_FORMAT_D32_SFLOAT_S8_UINT, {16, 16}), "no such format");
}

DOUBLE_TEST("depth and blocks that CUDA lays out differently fail their proof, and still read right") {
    double_settings().scramble = [](const ImageDesc& desc, std::vector<LevelLayout>& levels) {
        if (is_compressed(desc.format) || desc.format == VK_FORMAT_R32_SFLOAT) levels[0].row_pitch -= 16;
    };
    const Image blocks = pillows_blocks(rig);
    CHECK(blocks.transport() != Transport::shared);
    check_mentions(blocks.transport_reason(), {"lay it out differently", "(0, 4)"});
    Capture capture;
    CHECK(sampled_codes(rig, blocks, capture) == fixture("bc7.dds.bin"));
    const Image depth = rig.context().create_image({.format = VK_FORMAT_D32_SFLOAT, .extent = {32, 8}});
    CHECK(depth.transport() != Transport::shared);
    check_mentions(depth.transport_reason(), {"lay it out differently", "(0, 1)"});
}

}  // namespace
}  // namespace texelink::test
