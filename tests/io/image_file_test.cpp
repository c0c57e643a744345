#include "texelink/io/image_file.hpp"

#include <algorithm>
#include <cmath>

#include "harness/lookups.hpp"
#include "support/assets.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("files from other programs are read with the values that ImageMagick reports") {
    const HostImage coffee = read_image(asset_path("coffee.png"));
    CHECK(to_string(coffee.desc()) == "600x400 rgba8_unorm 2d");
    CHECK(coffee.get({300, 200}) == Texel{248.0 / 255, 250.0 / 255, 255.0 / 255, 1});
    const HostImage brick = read_image(asset_path("brick.png"));
    CHECK(to_string(brick.desc()) == "512x512 r8_unorm 2d");
    CHECK(brick.get({10, 500})[0] == 152.0 / 255);
    CHECK(std::ranges::equal(read_image(asset_path("coffee.png"), {.format = VK_FORMAT_R8G8B8A8_SRGB}).bytes(),
                             coffee.bytes()));
    CHECK(read_image(asset_path("brick.png"), {.format = VK_FORMAT_R32_UINT}).get({10, 500})[0] == 152);
    CHECK(read_image(asset_path("forest.exr")).desc().extent == Extent{1024, 512});
}

TEST_CASE("every format goes through every file type, whole or with a word about the loss") {
    probes::Random random("files");
    for (const FormatInfo& format : formats()) {
        const HostImage image = random_image(random, probes::describe(Shape::cube_array, format.format, {5, 5}));
        for (const std::string extension : {"bin", "exr", "npy", "png"}) {
            INFO(std::string(format.name), " as ", extension);
            const fs::path path = output_path("files/round trip, é." + extension);
            std::string loss;
            write_image(path, image, &loss);
            const bool normalized = !format.is_integer() && format.type != ChannelType::sfloat;
            const bool holds = extension == "png"
                                   ? format.bits < 32 && (format.type == ChannelType::uint ||
                                                          (normalized && format.type != ChannelType::snorm))
                                   : extension != "exr" || format.type != ChannelType::sint || format.bits < 32;
            const std::string strip = "the 18 faces became one vertical strip; .ktx2 keeps them apart";
            const std::string of_shape = extension == "png" || extension == "exr" ? strip : "";
            CHECK(loss.ends_with(of_shape));
            CHECK((loss == of_shape) == holds);
            if (holds)
                CHECK(compare(read_image(path, {format.format, Shape::cube_array, Extent{5, 5}, 3}), image).outliers ==
                      0);
        }
    }
}

TEST_CASE("a strip becomes slices, and levels are averaged in linear light") {
    const HostImage strip = image_of({.format = VK_FORMAT_R8_UINT, .extent = {1, 12}},
                                     std::vector<std::uint8_t>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
    const HostImage cubes = convert_image(strip, {.shape = Shape::cube_array});
    CHECK(to_string(cubes.desc()) == "1x1 r8_uint cube_array, 2 cubes");
    CHECK(cubes.get({0, 0, 7})[0] == 7);
    CHECK(convert_image(strip, {.shape = Shape::d2_array, .layers = 4}).get({0, 1, 2})[0] == 7);
    CHECK(convert_image(cubes, {.shape = Shape::d2}).desc().extent == Extent{1, 12});
    check_error(ErrorCode::invalid_argument, {"nothing is resampled"},
                [&] { convert_image(strip, {.extent = Extent{2, 2}}); });

    const HostImage pair =
        image_of({.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = {2, 1}}, std::vector<std::uint32_t>{0, 0xfeffffff});
    CHECK(values_of<std::uint32_t>(convert_image(pair, {.levels = 2}).bytes())[2] == 0x7fbcbcbc);
}

TEST_CASE("a change of format says what did not fit") {
    const auto loss_of = [](const HostImage& image, VkFormat format) {
        std::string loss = "stale";
        convert_image(image, {.format = format}, &loss);
        return loss;
    };
    const HostImage floats = image_of({VK_FORMAT_R32_SFLOAT, {5, 1}}, std::vector{-0.5F, 1.0F, 2.0F, 1e5F, INFINITY});
    check_mentions(loss_of(floats, VK_FORMAT_R8_UNORM), {"4 texels", "range of r8_unorm", "clamped"});
    check_mentions(loss_of(floats, VK_FORMAT_R8_SNORM), {"3 texels"});
    check_mentions(loss_of(floats, VK_FORMAT_R16_SFLOAT), {"1 texels", "overflow"});
    CHECK(loss_of(floats, VK_FORMAT_R32G32_SFLOAT) == "");
    const HostImage codes = image_of({VK_FORMAT_R16_UNORM, {2, 1}}, std::vector<std::uint16_t>{255, 256});
    check_mentions(loss_of(codes, VK_FORMAT_R8_UINT), {"1 texels"});
    CHECK(loss_of(codes, VK_FORMAT_R8_UNORM) == "");
}

TEST_CASE("a file cut short anywhere is an error that names it") {
    probes::Random random("cut");
    const HostImage image = random_image(random, {.extent = {4, 3}});
    for (const std::string name : {"cut.png", "cut.exr"}) {
        const fs::path path = output_path("files/" + name);
        const std::vector<std::byte> bytes = encode_image(path, image).bytes;
        for (std::size_t size = 0; size < bytes.size(); ++size) {
            write_file(path, std::span(bytes).first(size));
            check_error(ErrorCode::file, {name}, [&] { read_image(path); });
        }
    }
}

TEST_CASE("outputs are written all or none") {
    const fs::path folder = output_path("outputs/x").parent_path();
    fs::remove_all(folder);
    fs::create_directories(folder);
    write_file(folder / "old.bin", std::as_bytes(std::span("old", 3)));
    check_error(ErrorCode::file, {"missing/new.bin"}, [&] {
        OutputFiles files;
        files.add(folder / "old.bin", std::as_bytes(std::span("new", 3)));
        files.add(folder / "missing/new.bin", {});
        files.commit();
    });
    CHECK(read_text_file(folder / "old.bin") == "old");
    CHECK(std::distance(fs::directory_iterator(folder), {}) == 1);
}

}  // namespace
}  // namespace texelink::test
