// `render` of a glTF file, as the command line spells it.

#include "cli/shell.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::test {
namespace {

/// Node 1 is a triangle from (-1, -1) to (3, -1) and (-1, 3) at z = -1, which slides 6 units a second along x.
void put_scene(const Shell& shell, const std::string& name, const std::string& more_nodes = "",
               const std::string& folder = "") {
    const std::array<float, 17> numbers{-1, -1, 0, 3, -1, 0, -1, 3, 0, 0, 1, 0, 0, -1, 6, 0, -1};
    write_file(shell / "numbers.bin", std::as_bytes(std::span(numbers)));
    shell.put(name, R"({"asset": {"version": "2.0"},
        "nodes": [{}, {"mesh": 0, "translation": [0, 0, -1]})" +
                        more_nodes + R"(],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.1, "znear": 0.1}}],
        "animations": [{"channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
                        "samplers": [{"input": 1, "output": 2}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
                      {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 2, "type": "SCALAR"},
                      {"bufferView": 0, "byteOffset": 44, "componentType": 5126, "count": 2, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 68}],
        "buffers": [{"byteLength": 68, "uri": ")" +
                        folder + R"(numbers.bin"}]})");
}

TEST_CASE("render writes each output of a scene") {
    const Shell shell;
    put_scene(shell, "a.gltf");
    const auto drawn = [&](const std::string& words) {
        shell.succeeds("texelink render --size 8x8 -o out.npy " + words);
        HostImage image = read_image(shell / "out.npy");
        CHECK(image.desc().shape == Shape::d2);
        return image;
    };
    // At a depth of 4 and 90 degrees, a pixel is a unit across.
    const std::string view = "a.gltf --eye 0,0,3 --target ' 0, 0, -1' --fov 90 ";
    const HostImage depth = drawn(view + "--aov depth");
    CHECK(depth.get({3, 2})[0] == doctest::Approx(4));
    CHECK(depth.get({3, 5})[0] == 0);
    CHECK(drawn(view + "--aov ids").get({5, 4})[0] == 2);
    CHECK(drawn(view + "--aov normal").get({5, 4})[2] == doctest::Approx(1));
    const HostImage motion = drawn(view + "--aov motion --time 0.5");
    CHECK(motion.get({6, 4})[0] == doctest::Approx(0.1).epsilon(1e-4));
    CHECK(motion.get({5, 4})[0] == 0);

    const HostImage framed = drawn("a.gltf --aov ids");
    CHECK(framed.get({3, 4})[0] == 2);
    for (std::uint32_t k = 0; k < 8; ++k) CHECK(framed.get({k, 0})[0] + framed.get({0, k})[0] == 0);
    put_scene(shell, "b.gltf", R"(, {"camera": 0, "translation": [0, 0, 6]})");
    CHECK(drawn("b.gltf --aov depth").get({0, 0})[0] == doctest::Approx(7));

    HostImage sky({.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = {2, 1}});
    for (const std::uint32_t x : {0U, 1U}) sky.set({x, 0}, {3, 2, 1, 1});
    write_image(shell / "sky.exr", sky);
    CHECK(drawn(view + "--environment sky.exr --set tone_map=off --set exposure=1").get({0, 7})[0] ==
          doctest::Approx(6));
}

TEST_CASE("render of a scene names what is wrong, and keeps the scene's files") {
    const Shell shell;
    put_scene(shell, "a.gltf");
    std::filesystem::create_directory(shell / "inner");
    put_scene(shell, "inner/b.gltf", "", "../");
    for (const auto& [words, part] :
         std::vector<std::pair<std::string, std::string>>{{"a.gltf -o x.png --eye 1,2", "X,Y,Z"},
                                                          {"a.gltf -o x.png --eye 1,2,nan", "finite"},
                                                          {"a.gltf -o x.png --eye 1,2,3 --target 1,2,3", "apart"},
                                                          {"a.gltf -o x.png --fov 180", "degrees"},
                                                          {"a.gltf -o x.png --aov albedo", "motion"},
                                                          {"a.gltf -o numbers.bin", "would replace"},
                                                          {"inner/b.gltf -o x.png", "outside"},
                                                          {"none.glb -o x.png", "none.glb"},
                                                          {"cat.png -o x.png --aov depth", ".gltf"}}) {
        shell.fails(2, "texelink render " + words, {part});
    }
    shell.succeeds("texelink render inner/b.gltf -o x.npy --size 4x4 --aov ids --allow-outside");
}

}  // namespace
}  // namespace texelink::test
