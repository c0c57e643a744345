// The bytes of glTF files: containers, URIs, images and limits.

#include <fmt/ranges.h>
#include <sys/stat.h>
#include <zlib.h>

#include "io/fixtures.hpp"
#include "scene/reading.hpp"

namespace texelink::test {
namespace {

namespace fs = std::filesystem;

/// `item` that many times, with commas between. A # in it becomes the number of the next one.
std::string repeated(const std::string& item, std::size_t count) {
    const std::size_t mark = item.find('#');
    std::string text;
    for (std::size_t i = 0; i < count; ++i) {
        if (i > 0) text += ',';
        text += mark == std::string::npos ? item : std::string(item).replace(mark, 1, std::to_string(i + 1));
    }
    return text;
}

/// A material for each image.
std::string showing(const std::vector<std::string>& images) {
    std::vector<std::string> textures;
    std::vector<std::string> materials;
    for (std::size_t i = 0; i < images.size(); ++i) {
        textures.push_back(fmt::format(R"({{"source":{}}})", i));
        materials.push_back(fmt::format(R"({{"emissiveTexture":{{"index":{}}}}})", i));
    }
    return fmt::format(R"("images":[{}],"textures":[{}],"materials":[{}])", fmt::join(images, ","),
                       fmt::join(textures, ","), fmt::join(materials, ","));
}

HostImage read_embedded(const std::string& image) {
    GltfData data;
    data.view(image);
    return read(data.glb(showing({R"({"bufferView":0,"mimeType":"image/png"})"}))).images.at(0);
}

std::string big_endian(std::uint64_t value) {
    const std::string bytes = words({static_cast<std::uint32_t>(value)});
    return {bytes.rbegin(), bytes.rend()};
}

std::string png_chunk(const std::string& type, const std::string& contents) {
    const std::string summed = type + contents;
    const auto* bytes = reinterpret_cast<const Bytef*>(summed.data());
    return big_endian(contents.size()) + summed + big_endian(crc32(0, bytes, static_cast<uInt>(summed.size())));
}

constexpr std::size_t png_header_end = 33;

TEST_CASE("glTF: the tea set, as Blender wrote it") {
    std::vector<double> shares;
    const SceneData scene = read_gltf(source_path("../assets/tea_set/tea_set_01_1k.gltf"),
                                      {.progress = [&](double share) { shares.push_back(share); }});
    // The figures are from Python's json, NumPy and Pillow.
    std::size_t indices = 0;
    glm::dvec3 sum(0);
    for (const Model& model : scene.models) {
        const Primitive& primitive = model.primitives.at(0);
        indices += primitive.indices.size();
        for (const std::uint32_t index : primitive.indices) sum += primitive.positions[index];
    }
    CHECK(indices == 120888);
    check_floats(glm::vec3(sum), {-0.0150867176, 5483.97165, -282.445127});
    CHECK(scene.nodes.at(5).name == "tea_set_01_teapot_01");
    const HostImage& colour = scene.images.at(scene.materials.at(0).base_color_map.image.value());
    CHECK(to_string(colour.desc()) == "1024x1024 rgba8_unorm 2d");
    CHECK(values_of<std::uint8_t>(colour.bytes().subspan(std::size_t{4} * (300 * 1024 + 200), 4)) ==
          std::vector<std::uint8_t>{214, 202, 186, 255});
    CHECK(shares.size() > 4);
    CHECK((shares.front() == 0 && shares.back() == 1 && std::ranges::is_sorted(shares)));
}

TEST_CASE("glTF: what the progress callback throws ends the reading, unchanged") {
    const auto cancel = [](double share) {
        if (share > 0.3) throw Error(ErrorCode::timeout, "enough");
    };
    const fs::path table = source_path("../assets/wooden_table/wooden_table_02_1k.gltf");
    CHECK_THROWS_WITH(read_gltf(table, {.progress = cancel}), "enough");
}

TEST_CASE("glTF: containers as exporters and editors write them") {
    const GltfData data = triangle_data();
    const std::string json = padded(data.json(drawing()), ' ') + ' ';
    const std::string text = glb_chunk("JSON", padded(json, ' '));
    const std::string binary = bin_chunk(data.buffer);
    const std::string unknown = glb_chunk("XTRA", "12345678");
    save("triangle.bin", data.buffer + "more");
    const std::vector<std::string> files{
        glb_of_chunks(glb_chunk("JSON", padded(json)) + binary),
        glb_of_chunks(glb_chunk("JSON", json) + binary),
        glb_of_chunks(glb_chunk("JSON", json) + "   " + binary),
        glb_of_chunks(text + unknown + binary + unknown),
        glb_of_chunks(text + bin_chunk(data.buffer + "beyond the buffer...")),
        glb_of_chunks(text + binary) + "\r\n",
        glb_of_chunks(glb_chunk("JSON", padded("\xEF\xBB\xBF" + data.json(drawing(), "triangle.bin"), ' '))),
        "\xEF\xBB\xBF\r\n " + data.json(drawing(), "triangle.bin") + "\r\n"};
    for (std::size_t i = 0; i < files.size(); ++i) {
        INFO("file ", i);
        check_triangle(read(files[i]));
    }
}

TEST_CASE("glTF: files that are cut short, or are something else") {
    const std::string whole = triangle_data().glb(drawing());
    for (std::size_t size = 0; size < whole.size(); size += size < 24 ? 1 : 7) {
        std::string cut = whole.substr(0, size);
        check_error(ErrorCode::file, {"scene.gltf"}, [&] { read(cut); });
        if (size < 12) continue;
        cut.replace(8, 4, words({static_cast<std::uint32_t>(size)}));
        check_error(ErrorCode::file, {"scene.gltf"}, [&] { read(cut); });
    }
    const std::vector<std::pair<std::string, std::string>> others{
        {"v 1 2 3\n", "not a glTF"},
        {{"\xFF\xFE{\0}\0", 6}, "UTF-16"},
        {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
        {"{\n\"asset\":\"caf\xE9\"}", "line 2"},
        {glb_of_chunks(bin_chunk("1234")), "first chunk"}};
    for (const auto& other : others)
        check_error(ErrorCode::file, {"scene.gltf", other.second}, [&] { read(other.first); });
    check_error(ErrorCode::unsupported, {"GLB version 1"}, [] { read("glTF" + words({1, 12})); });
    check_error(ErrorCode::file, {"absent.gltf"}, [] { read_gltf(output_path("gltf/absent.gltf")); });
}

TEST_CASE("glTF: data URIs") {
    GltfData data;
    data.add("VEC3", u8, 3, octets({251, 239, 255, 1, 2, 3, 65, 66, 67}));
    data.buffer.resize(10);
    // From Python's base64.
    for (const char* uri :
         {"data:application/octet-stream;base64,++//AQIDQUJDAA==", "DATA:;BASE64,--__AQIDQUJDAA",
          R"(data:application/gltf-buffer;base64,%2B%2b\/\/AQID\r\nQUJDAA%3D%3D)", "data:,%fb%EF%ff%01%02%03ABC%00"}) {
        INFO(std::string(uri));
        check_floats(first_primitive(read(data.json(drawing(), uri))).positions, {251, 239, 255, 1, 2, 3, 65, 66, 67});
    }
    for (const char* uri : {"data:;base64,++//A*IDQUJDAA==", "data:;base64", "data:;base64,++//AQID"})
        check_error(ErrorCode::file, {"buffers[0]"}, [&] { read(data.json(drawing(), uri)); });
}

TEST_CASE("glTF: names of files, escaped or not") {
    const GltfData data = triangle_data();
    const std::vector<std::pair<std::string, std::string>> names{
        {"a%20b+c.bin", "a b+c.bin"},     {"a b.bin", "a b.bin"},         {"gr%C3%BCn.bin", "grün.bin"},
        {"茶\\u00e9.bin", "茶é.bin"},     {"100%.bin", "100%.bin"},       {"50%25.bin", "50%.bin"},
        {"my%20own.bin", "my%20own.bin"}, {"#1?.bin", "#1?.bin"},         {"x.bin?v=2", "x.bin"},
        {"in\\\\y.bin", "in/y.bin"},      {".%5Cin%5Cy.bin", "in/y.bin"}, {"./in/../..z.bin", "..z.bin"},
        {"rig:skin.bin", "rig:skin.bin"}};
    for (const auto& [uri, name] : names) {
        const fs::path path = save(name, data.buffer);
        check_triangle(read(data.json(drawing(), uri)));
        fs::remove(path);
    }
}

TEST_CASE("glTF: a URI stays inside the scene's folder unless it is allowed out") {
    const GltfData data = triangle_data();
    fs::remove_all(output_path("gltf/house"));
    const fs::path secret = save("house/room-next-door/secret.bin", data.buffer);
    const fs::path inside = save("house/room/own.bin", data.buffer);
    const fs::path room = inside.parent_path();
    fs::create_symlink(secret, room / "link.bin");
    fs::create_symlink("own.bin", room / "alias.bin");
    fs::create_directory_symlink(secret.parent_path(), room / "door");
    fs::create_directory_symlink(room, room.parent_path() / "shortcut");
    REQUIRE(mkfifo((room / "pipe").c_str(), 0600) == 0);
    const auto load = [&](const std::string& uri, bool allow_outside) {
        return read_gltf(save("house/shortcut/scene.gltf", data.json(drawing(), uri)),
                         {.allow_outside = allow_outside});
    };

    for (const std::string& uri : std::vector<std::string>{"alias.bin", "../room/own.bin", inside})
        check_triangle(load(uri, false));
    for (const std::string& uri : std::vector<std::string>{
             "../room-next-door/secret.bin", "%2e%2E%2Froom-next-door/secret.bin", R"(..\\room-next-door\\secret.bin)",
             secret, "file://" + secret.string(), "FILE://localhost" + secret.string(), "link.bin", "door/secret.bin",
             "absent/../link.bin"}) {
        INFO(uri);
        check_error(ErrorCode::file, {"buffers[0].uri", "outside the scene's folder"}, [&] { load(uri, false); });
        check_triangle(load(uri, true));
    }
    for (const char* uri : {"../absent.bin", "door/absent.bin"})
        check_error(ErrorCode::file, {"outside the scene's folder"}, [&] { load(uri, false); });

    const std::vector<std::pair<std::string, std::string>> refused{
        {"https://example.invalid/own.bin", "must name a file"},
        {"file://example.invalid/own.bin", "another host"},
        {"pipe", "a pipe"},
        {".", "a folder"},
        {"own.bin%00.png", "cannot find"},
        {"own.bin\\u0000.png", "cannot find"}};
    for (const auto& one : refused)
        check_error(ErrorCode::file, {"buffers[0].uri", one.second}, [&] { load(one.first, true); });
    check_error(ErrorCode::file, {"a pipe"}, [&] { read_gltf(room / "pipe"); });
    fs::remove_all(room.parent_path());
}

TEST_CASE("glTF: images of every kind become their stored codes in 8 bits") {
    struct Kind {
        std::string file;
        std::uint32_t bits;
        std::string channels;  ///< For each of the image's: the pattern's channel, or - for opaque.
    };
    for (const Kind& kind : std::vector<Kind>{{"grey2.png", 2, "000-"},
                                              {"grey8.png", 8, "000-"},
                                              {"grey16.png", 16, "000-"},
                                              {"grey-alpha16.png", 16, "0001"},
                                              {"rgb16.png", 16, "012-"},
                                              {"rgba8.png", 8, "0123"}}) {
        std::string expected;
        for (std::uint32_t i = 0; i < 9 * 5 * 4; ++i) {
            const char channel = kind.channels[i % 4];
            const double code = pattern(i / 4 % 9, i / 4 / 9, static_cast<std::uint32_t>(channel - '0'), kind.bits);
            expected += static_cast<char>(channel == '-' ? 255 : std::lround(code * 255 / (std::exp2(kind.bits) - 1)));
        }
        INFO(kind.file);
        check_holds(read_embedded(fixture(kind.file)), "9x5 rgba8_unorm 2d", expected);
    }
    std::string colours;
    for (std::uint32_t i = 0; i < 9 * 5; ++i) {
        const auto entry = static_cast<std::uint8_t>(pattern(i % 9, i / 9, 0, 4));
        colours += octets({entry, static_cast<std::uint8_t>(255 - entry), 7, static_cast<std::uint8_t>(entry / 2)});
    }
    check_holds(read_embedded(fixture("palette4.png")), "9x5 rgba8_unorm 2d", colours);
    std::string greys;
    for (const char grey : fixture("grey.jpg.bin")) greys += {grey, grey, grey, '\xff'};
    check_holds(read_embedded(fixture("grey.jpg")), "9x5 rgba8_unorm 2d", greys);
}

TEST_CASE("glTF: an image's orientation and gamma are ignored") {
    // This is baseline.jpg with an orientation.
    check_holds(read_embedded(fixture("turned.jpg")), "9x5 rgba8_unorm 2d", fixture("baseline.jpg.bin"));
    std::string png = fixture("rgb8.png");
    const std::string plain = text_of(read_embedded(png).bytes());
    png.insert(png_header_end,
               png_chunk("eXIf", exif_segment(6, true).substr(6)) + png_chunk("gAMA", big_endian(100'000)));
    REQUIRE(decoded(png).desc().extent.width == 5);
    check_holds(read_embedded(png), "9x5 rgba8_unorm 2d", plain);
}

TEST_CASE("glTF: only the images that materials use are read, each once") {
    save("dot.png", tiny_png());
    save("cut.png", tiny_png().substr(0, 50));
    const SceneData scene = read(GltfData().json(R"(
        "images":[{"uri":"absent.png"},{"uri":"dot.png"},{"uri":"./dot.png"},{"uri":"cut.png"}],
        "textures":[{"source":0},{"source":1},{"source":2},{"source":1}],
        "materials":[{"emissiveTexture":{"index":1},"normalTexture":{"index":2},"occlusionTexture":{"index":3}}])"));
    REQUIRE(scene.images.size() == 1);
    check_holds(scene.images[0], "1x1 rgba8_unorm 2d", octets({10, 20, 30, 255}));
    CHECK(scene.materials[0].normal_map.image == 0);
    check_error(ErrorCode::file, {"images[1]", "cut.png", "bad PNG"},
                [] { read(GltfData().json(showing({R"({"uri":"dot.png"})", R"({"uri":"cut.png"})"}))); });
}

TEST_CASE("glTF: depth has limits") {
    const auto nested = [](std::size_t depth) {
        return GltfData().json(R"("nodes":[{"name":"\"\\)" + std::string(999, '[') + R"("}],"extras":)" +
                               std::string(depth - 1, '[') + std::string(depth - 1, ']'));
    };
    CHECK(read(nested(256)).nodes.size() == 1);
    for (const std::size_t depth : {257U, 1'000'000U})
        check_error(ErrorCode::file, {"nested", "256"}, [&] { read(nested(depth)); });
    const auto chain = [](std::size_t count) {
        return GltfData().json(R"("scenes":[{"nodes":[0]}],"nodes":[)" + repeated(R"({"children":[#]})", count - 1) +
                               ",{}]");
    };
    CHECK(read(chain(10'000)).nodes.back().parent == 9'998);
    check_error(ErrorCode::file, {"nodes[10000]", "limit is 10000"}, [&] { read(chain(100'000)); });
}

TEST_CASE("glTF: small files that claim to be huge are refused before anything is made") {
    GltfData data = triangle_data();
    data.accessor("VEC3", f32, 4'294'967'295);
    data.add("VEC3", u8, 30'000, std::string(90'000, 0));
    data.add("SCALAR", u8, 30'000, std::string(30'000, 0));
    data.accessor("SCALAR", u32, 4'294'967'295);
    const std::string png = tiny_png();
    const std::string header = png_chunk("IHDR", big_endian(30'000) + big_endian(30'000) + png.substr(24, 5));
    data.view(png.substr(0, 8) + header + png.substr(png_header_end));

    const std::string large = R"({"attributes":{"POSITION":2}})";
    const std::string small = R"({"attributes":{"POSITION":0}})";
    const auto scene = [](const std::string& nodes, const std::string& primitives, const std::string& more = "") {
        return fmt::format(R"("nodes":[{}],"meshes":[{{"primitives":[{}]{}}}])", nodes, primitives, more);
    };
    const std::string node = R"({"mesh":0})";
    const std::string instanced = R"({"mesh":0,"extensions":{"EXT_mesh_gpu_instancing":{"attributes":{"SCALE":2}}}})";
    const std::string targets = R"({"attributes":{"POSITION":0},"targets":[)" + repeated("{}", 20'000) + "]}";
    const std::vector<std::pair<std::string, std::string>> bombs{
        {drawing(R"("attributes":{"POSITION":1})"), "meshes[0].primitives[0]"},
        {drawing(R"("attributes":{"POSITION":0},"indices":4)"), "meshes[0].primitives[0]"},
        {scene(node, repeated(large, 5'000)), "meshes[0].primitives[0]"},
        {drawing(R"("attributes":{"POSITION":2},"targets":[)" + repeated(R"({"POSITION":2})", 5'000) + "]"),
         "meshes[0]"},
        {scene(repeated(instanced, 1'000), small), "nodes[0].extensions"},
        {scene(repeated(node, 20'000), targets, R"(,"weights":[)" + repeated("0", 20'000) + "]"), "meshes[0].weights"},
        {R"("nodes":[{}],"animations":[{"samplers":[{"input":3,"output":2}],"channels":[)" +
             repeated(R"({"sampler":0,"target":{"node":0,"path":"scale"}})", 5'000) + "]}]",
         "animations[0].channels[0]"},
        {showing({R"({"bufferView":3})"}), "images[0]"},
        {scene(repeated(node, 5'000), repeated(small, 5'000)), "nodes: they draw"},
        {scene(repeated(node, 5'000), R"({"attributes":{"POSITION":2},"targets":[{}]})"), "nodes: they skin or morph"}};
    for (const auto& bomb : bombs)
        check_error(ErrorCode::file, {bomb.second, "limit"}, [&] { read(data.glb(bomb.first)); });
}

TEST_CASE("glTF: a file counts once towards what a scene may take, and the caller can allow more") {
    constexpr std::size_t names = 100;
    save("shared.bin", std::string(90'000, 0));
    std::string buffers = R"({"uri":"shared.bin","byteLength":90000})";
    std::string spelling = "shared.bin";
    for (std::size_t i = 0; i < names; ++i)
        buffers += fmt::format(R"(,{{"uri":"{}","byteLength":90000}})", spelling.insert(0, "./"));
    const std::string json = fmt::format(
        R"({{"asset":{{"version":"2.0"}},"buffers":[{}],"bufferViews":[{{}},{}],"accessors":[{{}},{}],
             "nodes":[{{"mesh":0}}],"meshes":[{{"primitives":[{}]}}]}})",
        buffers, repeated(R"({"buffer":#,"byteLength":90000})", names),
        repeated(R"({"bufferView":#,"type":"VEC3","componentType":5126,"count":7500})", names),
        repeated(R"({"attributes":{"POSITION":#}})", names));
    const fs::path path = save("scene.gltf", json);
    // It takes 12 MB, and its files of 0.12 MB explain under 4.
    check_error(ErrorCode::file, {"geometry", "limit"}, [&] { read_gltf(path, {.allowance = 7'000'000}); });
    CHECK(read_gltf(path, {.allowance = 9'000'000}).models.at(0).primitives.size() == names);
}

TEST_CASE("glTF: images cannot overlap without end") {
    GltfData data;
    data.view(tiny_png() + std::string(10'000, 0));
    std::vector<std::string> images;
    for (int i = 1; i < 10; ++i) {
        data.views += fmt::format(R"(,{{"buffer":0,"byteLength":{}}})", 10'000 - i);
        images.push_back(fmt::format(R"({{"bufferView":{}}})", i));
    }
    check_error(ErrorCode::file, {"overlap"}, [&] { read(data.glb(showing(images))); });
}

}  // namespace
}  // namespace texelink::test
