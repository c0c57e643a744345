// Images and values that NVIDIA's hardware produced. The recipes are in the reference data's SOURCES.md.

#include <algorithm>
#include <sstream>

#include "harness/lookups.hpp"
#include "rotate.ptx.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// The pixels are the end of a PNM file, whatever its header holds.
Bytes last_bytes(const std::string& name, std::size_t count) {
    const std::vector<std::byte> file = read_file(data_path("texture/cuda-samples/" + name));
    return values_of<std::uint8_t>(std::span(file).last(count));
}

/// The fields of each line that is not a comment.
std::vector<std::vector<std::string>> table(const std::string& name) {
    std::vector<std::vector<std::string>> rows;
    for (const std::string& line : split(read_text_file(data_path("texture/" + name)), '\n')) {
        if (!line.empty() && line[0] != '#') rows.push_back(split(line, '\t'));
    }
    return rows;
}

template <class Place>
std::vector<Point> grid(std::uint32_t width, std::uint32_t height, Place place) {
    std::vector<Point> points;
    for (std::uint32_t y = 0; y < height; ++y) {
        for (std::uint32_t x = 0; x < width; ++x) points.push_back(place(static_cast<float>(x), static_cast<float>(y)));
    }
    return points;
}

std::uint8_t to_byte(float value) { return static_cast<std::uint8_t>(std::min(value * 255, 255.0F)); }

EXECUTOR_TEST_UNLESS("the rotated teapot is NVIDIA's own image", without_data()) {
    std::vector<float> teapot;
    for (const std::uint8_t byte : last_bytes("rotate/teapot512.pgm", 512UL * 512))
        teapot.push_back(static_cast<float>(byte) / 255);
    const Image source =
        rig.context().create_image(image_of({.format = VK_FORMAT_R32_SFLOAT, .extent = {512, 512}}, teapot));
    const Image result = rig.context().create_image({.format = VK_FORMAT_R8_UNORM, .extent = {512, 512}});
    rig.context().compute({reads(source), writes(result)}, [&](ComputePass& pass) {
        pass.launch(rig.context().load_module(rotate_ptx).kernel(), covering(result), source.texture(linear_wrap),
                    result.surface(), std::bit_cast<float>(0x3f60a940), std::bit_cast<float>(0x3ef57744));
    });
    CHECK(compare(result.download(), image_of(result.desc(), last_bytes("rotate/ref_rotated.pgm", 512UL * 512)))
              .outliers == 0);
}

EXECUTOR_TEST_UNLESS("the slice of a volume is NVIDIA's own image", without_data()) {
    const HostImage volume = image_of({.format = VK_FORMAT_R8_UNORM, .extent = {32, 32, 32}, .shape = Shape::d3},
                                      last_bytes("volume/Bucky.raw", 32768));
    std::vector<std::uint32_t> slice;
    for (const auto& result : look_up(rig, volume, linear_wrap, "tex",
                                      grid(512, 512, [](float x, float y) { return Point{x / 512, y / 512, 0.5F}; })))
        slice.push_back(to_byte(result[0]));
    CHECK(slice == values_of<std::uint32_t>(read_file(data_path("texture/cuda-samples/volume/ref_texture3D.bin"))));
}

HostImage with_second_level(Rig& rig, const std::string& name, Extent size) {
    const Bytes rgb = last_bytes("mipmap/" + name, 3UL * size.width * size.height);
    Bytes texels;
    for (std::size_t i = 0; i < rgb.size(); i += 3) texels.insert(texels.end(), {rgb[i], rgb[i + 1], rgb[i + 2], 0});
    const Extent half{size.width / 2, size.height / 2};
    const float p = 1 / static_cast<float>(half.width);
    const float q = 1 / static_cast<float>(half.height);
    const auto corners =
        look_up(rig, image_of({.extent = size}, texels), linear_clamp, "tex",
                grid(half.width + 1, half.height + 1, [&](float x, float y) { return Point{x * p, y * q}; }));
    for (std::size_t i = 0; i < std::size_t{half.width} * half.height; ++i) {
        const std::size_t above = i + i / half.width;
        const std::size_t below = above + half.width + 1;
        for (std::size_t c = 0; c < 4; ++c)
            texels.push_back(
                to_byte((corners[above][c] + corners[above + 1][c] + corners[below + 1][c] + corners[below][c]) / 4));
    }
    return image_of({.extent = size, .levels = 2}, texels);
}

EXECUTOR_TEST_UNLESS("the blend of two mip levels is NVIDIA's own image", without_data()) {
    const std::vector<Point> points =
        grid(512, 512, [](float x, float y) { return Point{.x = x / 512, .y = 1 - y / 512, .level = 0.5F}; });
    const auto sampled = [&](const std::string& name, Extent size) {
        return look_up(rig, with_second_level(rig, name, size), linear_clamp, "tex.level", points);
    };
    const std::array images{sampled("flower.ppm", {600, 450}), sampled("person.ppm", {600, 450}),
                            sampled("sponge.ppm", {640, 480})};
    Bytes picture;
    for (std::size_t i = 0; i < points.size(); ++i) {
        const auto tile = static_cast<std::size_t>("2111200211121121"[i / 512 / 128 * 4 + i % 512 / 128] - '0');
        std::ranges::transform(images[tile][i], std::back_inserter(picture), to_byte);
    }
    CHECK(compare(image_of({.extent = {512, 512}}, picture),
                  image_of({.extent = {512, 512}}, last_bytes("mipmap/ref_bindlessTexture.bin", 1UL << 20)))
              .outliers == 0);
}

EXECUTOR_TEST_UNLESS("the sRGB table and a forum's 1D fetches are reproduced", without_data()) {
    const auto codes = table("srgb_decode.tsv");
    REQUIRE(codes.size() == 256);
    Bytes texels;
    for (std::size_t i = 0; i < 1024; ++i) texels.push_back(static_cast<std::uint8_t>(i / 4));
    const auto decoded =
        look_up(rig, image_of({.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = {256, 1}}, texels), point_clamp, "tex",
                grid(256, 1, [](float x, float) { return Point{(x + 0.5F) / 256}; }));
    for (std::size_t i = 0; i < 256; ++i) CHECK(probes::word(decoded[i][1]) == std::stoul(codes[i][1], nullptr, 16));

    const auto rows = table("forum_tex1d.tsv");
    REQUIRE(rows.size() == 20);
    const auto results = look_up(
        rig, image_of({.format = VK_FORMAT_R32_SFLOAT, .extent = {2}, .shape = Shape::d1}, std::vector{1.0F, 2.0F}),
        linear_clamp, "tex",
        grid(20, 1, [&](float i, float) { return Point{std::stof(rows[static_cast<std::size_t>(i)][0])}; }));
    for (std::size_t i = 0; i < rows.size(); ++i) CHECK(results[i][0] == std::stof(rows[i][1]));
}

HostImage numbered_surface(const std::string& name) {
    ImageDesc desc{.format = VK_FORMAT_R32_UINT, .extent = {8, 4}};
    if (name == "S1") desc = {.format = desc.format, .extent = {6}, .shape = Shape::d1};
    if (name == "S3") desc = {.format = desc.format, .extent = {4, 2, 3}, .shape = Shape::d3};
    if (name == "SL") desc = {.format = desc.format, .extent = {4, 2}, .shape = Shape::d2_array, .layers = 3};
    std::vector<std::uint32_t> texels(desc.packed_size() / 4);
    const auto [width, height, depth] = desc.extent;
    for (std::uint32_t i = 0; i < texels.size(); ++i)
        texels[i] = i % width + i / width % height * (name == "S2" ? 0x1000 : 0x10) + i / width / height * 0x100;
    return image_of(desc, texels);
}

EXECUTOR_TEST_UNLESS("an RTX 3060's surface accesses out of bounds are reproduced", without_data()) {
    // Some are of another size than the texel, which the checked mode reports.
    std::optional<Rig> unchecked;
    if (rig.target == Target::cpu)
        unchecked.emplace(Target::cpu, [](ContextOptions& options) { options.checked = false; });
    Rig& used = unchecked ? *unchecked : rig;
    std::size_t values = 0;
    for (const std::vector<std::string>& row : table("rtx3060_surface_bounds.tsv")) {
        const auto number = [&](std::size_t field) { return static_cast<std::uint32_t>(std::stoll(row[field])); };
        probes::Probe probe{.name = row[0],
                            .image = numbered_surface(row[0]),
                            .operands = {{number(4), number(5), number(6), number(6), 0xa0, 0xa1, 0xa2, 0xa3}},
                            .surface = true};
        const probes::ShapeForm& shape = probes::form_of(probe.image.desc().shape);
        const bool wide = row[2] == "16";
        const std::string form =
            fmt::format("b.{}{}.b{}.{}", shape.ptx, wide ? ".v4" : "", row[2] == "1" ? 8 : 32, row[3]);
        probe.code = row[1] == "load" ? fmt::format("suld.{} {}, [HANDLE, {}];", form,
                                                    wide ? "{%o0, %o1, %o2, %o3}" : "{%o0}", coordinates(shape))
                                      : fmt::format("sust.{} [HANDLE, {}], {};", form, coordinates(shape),
                                                    wide ? "{%i4, %i5, %i6, %i7}" : "{%i4}");
        const probes::Outcome outcome = run_probe(used.context(), used.options, probe);
        REQUIRE(outcome.error == "");

        std::vector<std::uint32_t> got = values_of<std::uint32_t>(outcome.image);
        const auto changed = std::ranges::find(got, 0xa0);
        if (row[0] == "S2") got = {changed == got.end() ? ~0U : static_cast<std::uint32_t>(changed - got.begin())};
        if (row[1] == "load") got.assign(outcome.results[0].begin(), outcome.results[0].begin() + (wide ? 4 : 1));
        CHECK_MESSAGE(fmt::format("{:x}", fmt::join(got, " ")) == row[7], fmt::format("{}", fmt::join(row, " ")));
        values += got.size();
    }
    CHECK(values == 245);
}

}  // namespace
}  // namespace texelink::test
