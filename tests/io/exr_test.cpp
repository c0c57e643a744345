// What an OpenEXR header says about its texels: their place, their layers and their alpha.

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfOutputFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>

#include <algorithm>

#include "io/fixtures.hpp"

namespace texelink::test {
namespace {

/// An uncompressed file of float channels, with one letter for each name. `texels` has the rows of the data window.
std::string exr_file(Imf::Header header, const std::string& names, const std::vector<float>& texels) {
    header.compression() = Imf::NO_COMPRESSION;
    Imf::FrameBuffer buffer;
    for (std::size_t c = 0; c < names.size(); ++c) {
        header.channels().insert(names.substr(c, 1), Imf::Channel(Imf::FLOAT));
        buffer.insert(names.substr(c, 1),
                      Imf::Slice::Make(Imf::FLOAT, &texels[c], header.dataWindow(), names.size() * sizeof(float)));
    }
    Imf::StdOSStream stream;
    {
        Imf::OutputFile file(stream, header);
        file.setFrameBuffer(buffer);
        file.writePixels(header.dataWindow().size().y + 1);
    }
    return stream.str();
}

TEST_CASE("an OpenEXR image is its display window, with the data in its place") {
    const Imath::Box2i frame({10, 20}, {12, 21});
    const Imath::Box2i patch({11, 21}, {12, 21});
    check_holds(decoded(exr_file({frame, patch}, "Y", {1, 2})), "3x2 r32_float 2d", packed<float>({0, 0, 0, 0, 1, 2}));
    const std::vector<float> ones(8, 1);
    CHECK(decoded(exr_file({frame, patch}, "RGB", ones)).get({}) == Texel{0, 0, 0, 1});
    CHECK(decoded(exr_file({frame, patch}, "RGBA", ones)).get({}) == Texel{0, 0, 0, 0});

    // Texels outside the frame are kept, and a vast frame is not made.
    for (const Imath::Box2i& other : {Imath::Box2i({0, 0}, {11, 21}), Imath::Box2i({0, 0}, {29999, 29999})}) {
        ImageSource source;
        check_holds(decoded(exr_file({other, patch}, "Y", {1, 2}), {}, &source), "2x1 r32_float 2d",
                    packed<float>({1, 2}));
        check_mentions(source.loss, {"place at 11, 21"});
    }
}

TEST_CASE("an uncompressed OpenEXR file is an error if its last row is cut") {
    const std::string file = exr_file({600, 2}, "Y", std::vector<float>(1200, 1));
    CHECK(decoded(file).get({599, 1})[0] == 1);
    for (const std::size_t missing : {1U, 1000U, 2400U, 2404U})
        check_refused(file.substr(0, file.size() - missing), ErrorCode::file, {"bad OpenEXR"});
}

TEST_CASE("an OpenEXR panorama becomes a cube by its own directions") {
    Imf::Header header(32, 16);
    Imf::addEnvmap(header, Imf::ENVMAP_LATLONG);
    std::vector<float> texels;
    for (int i = 0; i < 32 * 16; ++i) {
        const Imath::V3f way = Imf::LatLongMap::direction(header.dataWindow(), Imath::V2f(Imath::V2i(i % 32, i / 32)));
        texels.insert(texels.end(), {way.x, way.y, way.z});
    }
    const HostImage cube = decoded(exr_file(header, "RGB", texels), {.shape = Shape::cube});
    for (std::uint32_t face = 0; face < 6; ++face)
        CHECK(cube.get({4, 4, face}).at(face / 2) * (face % 2 == 0 ? 1 : -1) > 0.9);
}

TEST_CASE("an OpenEXR cube of its own directions has them where Vulkan looks") {
    constexpr int side = 3;
    Imf::Header header(side, 6 * side);
    Imf::addEnvmap(header, Imf::ENVMAP_CUBE);
    std::vector<float> texels(std::size_t{3} * 6 * side * side);
    for (int i = 0; i < 6 * side * side; ++i) {
        const auto face = static_cast<Imf::CubeMapFace>(i / side / side);
        const Imath::V2f in_face(Imath::V2i(i % side, i / side % side));
        const Imath::V2i at(Imf::CubeMap::pixelPosition(face, header.dataWindow(), in_face));
        const Imath::V3f way = Imf::CubeMap::direction(face, header.dataWindow(), in_face);
        std::ranges::copy(std::array{way.x, way.y, way.z}, texels.begin() + std::ptrdiff_t{3} * (at.y * side + at.x));
    }
    const HostImage cube = decoded(exr_file(header, "RGB", texels), {.shape = Shape::cube});
    for (std::uint32_t i = 0; i < 6 * side * side; ++i) {
        const TexelIndex at{i % side, i / side % side, i / side / side};
        const auto [x, y, z, alpha] = cube.get(at);
        const std::array<std::array<double, 3>, 6> rule{
            {{-z, -y, x}, {z, -y, -x}, {x, z, y}, {x, -z, -y}, {x, -y, z}, {-x, -y, -z}}};
        CHECK(rule.at(at.slice) == std::array{at.x - 1.0, at.y - 1.0, 1.0});
    }
}

TEST_CASE("a layer, a channel or a part of an OpenEXR file is picked by its name") {
    struct Pick {
        std::string file;
        std::string name;
        std::string format;
        std::uint32_t first_channel;
    };
    for (const auto& [file, name, format, first_channel] :
         {Pick{"passes.exr", "View.AO", "rgba16_float", 3}, Pick{"passes.exr", "View.AO.G", "r16_float", 4},
          Pick{"mixed.exr", "Z", "r32_float", 4}, Pick{"parts.exr", "second", "rgba16_float", 0},
          Pick{"parts.exr", "B", "r16_float", 2}}) {
        INFO(name);
        ImageSource source;
        const HostImage image = decoded(fixture(file), {.exr_layer = name}, &source);
        CHECK(to_string(image.desc()) == "9x5 " + format + " 2d");
        CHECK(image.get({8, 4})[0] == pattern(8, 4, first_channel, 8));
        CHECK(source.loss == "");
    }
    check_error(ErrorCode::invalid_argument, {"'AO'", "View.AO, View.Combined"},
                [] { decoded(fixture("passes.exr"), {.exr_layer = "AO"}); });
    check_error(ErrorCode::invalid_argument, {"this is PNG"}, [] { decoded(fixture("rgb8.png"), {.exr_layer = "R"}); });
}

TEST_CASE("a deep part among several is refused") {
    std::string file = fixture("parts.exr");
    file.replace(file.find("scanlineimage") - 4, 17,
                 words({12}) + "deepscanline" + std::string("version\0int\0", 12) + words({4, 1}));
    file.replace(file.find("compression") + 28, 1, octets({2}));
    check_refused(file, ErrorCode::unsupported, {"deep"});
}

TEST_CASE("alpha is kept as it is stored, unless the other kind is asked for") {
    const std::vector<float> stored{0.125, 0.25, 0.5, 0.5, 3, 0, 0, 0};
    const std::string file = exr_file({2, 1}, "RGBA", stored);
    CHECK(values_of<float>(decoded(file).bytes()) == stored);
    CHECK(values_of<float>(decoded(file, {.alpha = alpha_of_output("a.exr")}).bytes()) == stored);
    ImageSource source;
    CHECK(values_of<float>(decoded(file, {.alpha = alpha_of_output("a.png")}, &source).bytes()) ==
          std::vector<float>{0.25, 0.5, 1, 0.5, 3, 0, 0, 0});
    check_mentions(source.loss, {"1 texels have colour but no alpha"});
    CHECK(values_of<float>(decoded(exr_file({2, 1}, "XYZW", stored), {.alpha = Alpha::straight}).bytes()) == stored);

    const Texel multiplied = decoded(fixture("rgba8.png"), {.alpha = Alpha::premultiplied}, &source).get({});
    CHECK(multiplied[1] == doctest::Approx(pattern(0, 0, 1, 8) * pattern(0, 0, 3, 8) / 65025.0));
    const std::string marked = dx10_file({}, {28}, octets({10, 20, 51, 51})).replace(144, 4, words({2}));
    check_holds(decoded(marked, {.alpha = Alpha::straight}), "1x1 rgba8_unorm 2d", octets({50, 100, 255, 51}));
}

}  // namespace
}  // namespace texelink::test
