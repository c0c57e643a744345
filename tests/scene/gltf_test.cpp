// What the JSON of a glTF file means. Expected values are worked out from the specification.

#include "scene/reading.hpp"

namespace texelink::test {
namespace {

using Indices = std::vector<std::uint32_t>;

const std::string normalized = R"(,"normalized":true)";
const double root_half = std::sqrt(0.5);

/// Accessor 0 has vertex i at (i, 0, 0).
GltfData row_data(std::uint8_t count) {
    std::string bytes;
    for (std::uint8_t i = 0; i < count; ++i) bytes += octets({i, 0, 0});
    GltfData data;
    data.add("VEC3", u8, count, bytes);
    return data;
}

/// The x of each corner, which in row_data() is its vertex's index in the file.
Indices corners_of(const Primitive& primitive) {
    Indices corners;
    for (const std::uint32_t index : primitive.indices)
        corners.push_back(static_cast<std::uint32_t>(primitive.positions.at(index).x));
    return corners;
}

/// Texture 0 is there for these materials.
std::string with_texture(GltfData& data, const std::string& materials) {
    data.view(tiny_png());
    return fmt::format(R"("images":[{{"bufferView":{}}}],"textures":[{{"source":0}}],"materials":[{}])",
                       data.view_count - 1, materials);
}

TEST_CASE("glTF: interleaved and quantized attributes") {
    // A vertex is three shorts, three signed bytes, two unsigned shorts and three bytes, with gaps.
    const auto vertex = [](std::int16_t x, std::int8_t n, std::uint16_t u, std::uint8_t red) {
        return packed<std::int16_t>({x, -2, 300, 99}) + packed<std::int8_t>({n, 0, 127, 99}) +
               packed<std::uint16_t>({u, 65535}) + octets({red, 51, 255, 99});
    };
    GltfData data;
    const std::string bytes =
        "skip" + vertex(-32768, -128, 0, 0) + vertex(0, -127, 13107, 102) + vertex(7, 127, 0, 255);
    // The view ends with the last number, and not with a whole stride.
    data.view(bytes.substr(0, bytes.size() - 1), R"(,"byteStride":20)");
    data.accessor("VEC3", i16, 3, R"(,"bufferView":0,"byteOffset":4)");
    data.accessor("VEC3", i8, 3, R"(,"bufferView":0,"byteOffset":12)" + normalized);
    data.accessor("VEC2", u16, 3, R"(,"bufferView":0,"byteOffset":16)" + normalized);
    data.accessor("VEC3", u8, 3, R"(,"bufferView":0,"byteOffset":20)" + normalized);
    data.accessor("VEC2", u16, 3, R"(,"bufferView":0,"byteOffset":16)");
    data.add("VEC4", i16, 3, packed<std::int16_t>({32767, 0, 0, -32768, 0, 32767, 0, 32767, 0, 0, -32767, 32767}),
             normalized);
    // An attribute of the application's own, whose columns are padded.
    data.add("MAT3", u8, 3, std::string(36, 1));
    const Primitive primitive = first_primitive(read(data.glb(
        drawing(
            R"("attributes":{"POSITION":0,"NORMAL":1,"TEXCOORD_0":2,"COLOR_0":3,"TEXCOORD_1":4,"TANGENT":5,"_M":6})") +
        R"(,"extensionsUsed":["KHR_mesh_quantization"],"extensionsRequired":["KHR_mesh_quantization"])")));
    check_floats(primitive.positions, {-32768, -2, 300, 0, -2, 300, 7, -2, 300});
    check_floats(primitive.normals, {-1, 0, 1, -1, 0, 1, 1, 0, 1});
    check_floats(primitive.uvs[0], {0, 1, 0.2, 1, 0, 1});
    check_floats(primitive.uvs[1], {0, 65535, 13107, 65535, 0, 65535});
    check_floats(primitive.colors, {0, 0.2, 1, 1, 0.4, 0.2, 1, 1, 1, 0.2, 1, 1});
    check_floats(primitive.tangents, {1, 0, 0, -1, 0, 1, 0, 1, 0, 0, -1, 1});
    CHECK(primitive.indices == Indices{0, 1, 2});
    CHECK(!primitive.material);
}

TEST_CASE("glTF: colours with alpha, and tangents with no normals") {
    GltfData data = triangle_data();
    data.add("VEC4", u8, 3, octets({255, 0, 0, 51, 0, 255, 0, 102, 0, 0, 255, 0}));
    const Primitive primitive =
        first_primitive(read(data.glb(drawing(R"("attributes":{"POSITION":0,"COLOR_0":1,"TANGENT":1})"))));
    check_floats(primitive.colors, {1, 0, 0, 0.2, 0, 1, 0, 0.4, 0, 0, 1, 0});
    CHECK(primitive.normals.empty());
    CHECK(primitive.tangents.empty());
}

TEST_CASE("glTF: sparse accessors, over a view or over zeros") {
    GltfData data = row_data(6);
    data.view("pad." + packed<std::uint16_t>({1, 2, 5}));
    data.view("." + octets({21, 0, 0, 22, 0, 0, 25, 0, 0}));
    const std::string sparse = R"(,"sparse":{"count":3,"indices":{"bufferView":1,"byteOffset":4,"componentType":5123},
                                              "values":{"bufferView":2,"byteOffset":1}})";
    data.accessor("VEC3", u8, 6, R"(,"bufferView":0)" + sparse);
    data.accessor("VEC3", u8, 6, sparse);
    data.add("SCALAR", u8, 3, octets({5, 0, 3}));
    data.add("SCALAR", u8, 3, octets({4, 3, 2}));
    const auto corners = [&](const std::string& members) {
        return corners_of(first_primitive(read(data.glb(drawing(members)))));
    };
    CHECK(corners(R"("attributes":{"POSITION":1})") == Indices{0, 21, 22, 3, 4, 25});
    CHECK(corners(R"("attributes":{"POSITION":2})") == Indices{0, 21, 22, 0, 0, 25});
    CHECK(corners(R"("attributes":{"POSITION":1},"indices":3)") == Indices{25, 0, 3});
    CHECK(corners(R"("attributes":{"POSITION":1},"indices":4)") == Indices{4, 3, 22});
}

TEST_CASE("glTF: indices of each size, as triangles, strips and fans") {
    GltfData data = row_data(6);
    data.add("SCALAR", u8, 6, octets({5, 4, 3, 2, 1, 0}));
    data.add("SCALAR", u16, 6, packed<std::uint16_t>({5, 4, 3, 2, 1, 0}));
    data.add("SCALAR", u32, 6, words({5, 4, 3, 2, 1, 0}));
    const std::vector<std::pair<int, Indices>> modes{
        {4, {5, 4, 3, 2, 1, 0}}, {5, {5, 4, 3, 4, 2, 3, 3, 2, 1, 2, 0, 1}}, {6, {4, 3, 5, 3, 2, 5, 2, 1, 5, 1, 0, 5}}};
    for (auto [mode, expected] : modes) {
        const std::string members = fmt::format(R"("attributes":{{"POSITION":0}},"mode":{})", mode);
        for (const char* indices : {R"(,"indices":1)", R"(,"indices":2.0)", R"(,"indices":3e0)"})
            CHECK(first_primitive(read(data.glb(drawing(members + indices)))).indices == expected);
        for (std::uint32_t& index : expected) index = 5 - index;
        CHECK(first_primitive(read(data.glb(drawing(members)))).indices == expected);
    }
}

TEST_CASE("glTF: primitives that share a long accessor take only their own vertices") {
    for (const Indices& corners : {Indices{101, 100, 102, 102, 100, 103}, Indices{199, 7, 50, 50, 7, 0}}) {
        GltfData data = row_data(200);
        data.add("SCALAR", u8, 6, std::string(corners.begin(), corners.end()));
        const Primitive primitive = first_primitive(
            read(data.glb(drawing(R"("attributes":{"POSITION":0},"indices":1,"targets":[{"POSITION":0}])"))));
        CHECK(corners_of(primitive) == corners);
        CHECK(primitive.positions.size() == 4);
        CHECK(primitive.targets.at(0).positions == primitive.positions);
    }
}

TEST_CASE("glTF: nodes have their parents, matrices and unit rotations") {
    const SceneData scene = read(triangle_data().glb(R"("nodes":[
        {"name":"hand","translation":[1,2,3],"rotation":[0,0,3,3],"scale":[-2,3,4]},
        {"children":[2],"matrix":[1,2,3,0,4,5,6,0,7,8,9,0,10,11,12,1],"name":null},
        {"children":[0],"rotation":[0,0,0,0],"translation":[5,0,0],"matrix":[1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1]}])"));
    REQUIRE(scene.nodes.size() == 3);
    CHECK(scene.nodes[0].name == "hand");
    CHECK(scene.nodes[0].parent == 2);
    CHECK(!scene.nodes[1].parent);
    CHECK(scene.nodes[2].parent == 1);
    CHECK(scene.nodes[0].transform.rotation.z == doctest::Approx(root_half));
    // A quarter turn about z takes x to y, and y to -x.
    check_floats(scene.nodes[0].transform.matrix(), {0, -2, 0, 0, -3, 0, 0, 0, 0, 0, 4, 0, 1, 2, 3, 1});
    CHECK(scene.nodes[1].matrix.value() * glm::vec4(0, 1, 0, 1) == glm::vec4(14, 16, 18, 1));
    CHECK(!scene.nodes[2].matrix);
    check_floats(scene.nodes[2].transform.matrix(), {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1});
}

TEST_CASE("glTF: only the nodes of the default scene hold anything") {
    const std::string nodes = R"("meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],
        "nodes":[{"mesh":0},{"mesh":0,"children":[2]},{"mesh":0},{"mesh":0}])";
    const std::string scenes = R"(,"scenes":[{"nodes":[0]},{"nodes":[1]},{}])";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "1111"}, {scenes, "1000"}, {scenes + R"(,"scene":1)", "0110"}, {scenes + R"(,"scene":2)", "0000"}};
    for (const auto& [more, expected] : cases) {
        std::string holding;
        for (const Node& node : read(triangle_data().glb(nodes + more)).nodes) holding += node.model ? '1' : '0';
        CHECK(holding == expected);
    }
}

TEST_CASE("glTF: instances") {
    GltfData data = triangle_data();
    data.add("VEC3", f32, 2, floats({1, 2, 3, 4, 5, 6}));
    data.add("VEC4", i8, 2, packed<std::int8_t>({0, 0, 0, 127, 90, 0, 0, 90}), normalized);
    data.add("VEC3", f32, 2, floats({2, 2, 2, 1, 2, 3}));
    const SceneData scene = read(data.glb(R"("meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],"nodes":[
        {"mesh":0,"extensions":{"EXT_mesh_gpu_instancing":{"attributes":{"TRANSLATION":1,"ROTATION":2,"SCALE":3}}}},
        {"mesh":0,"extensions":{"EXT_mesh_gpu_instancing":{"attributes":{"SCALE":3}}}}])"));
    REQUIRE(scene.nodes[0].instances.size() == 2);
    check_floats(scene.nodes[0].instances[0], {2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 1, 2, 3, 1});
    check_floats(scene.nodes[0].instances[1], {1, 0, 0, 0, 0, 0, 2, 0, 0, -3, 0, 0, 4, 5, 6, 1});
    check_floats(scene.nodes[1].instances.at(1), {1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 3, 0, 0, 0, 0, 1});
}

TEST_CASE("glTF: cameras and lights") {
    const SceneData scene = read(triangle_data().glb(R"(
        "cameras":[{"type":"perspective","perspective":{"yfov":0.5,"znear":0.25,"aspectRatio":2}},
                   {"type":"orthographic","orthographic":{"xmag":9,"ymag":3,"znear":0,"zfar":7}}],
        "extensions":{"KHR_lights_punctual":{"lights":[{"type":"directional"},
            {"type":"point","color":[1,0.5,0],"intensity":40,"range":3.402823466e+38},
            {"type":"spot","range":6,"spot":{"innerConeAngle":0.25,"outerConeAngle":1.5707963267948966}}]}},
        "nodes":[{"camera":1,"extensions":{"KHR_lights_punctual":{"light":2}}}])"));
    const auto numbers = [](const Lens& lens) {
        return std::vector{lens.orthographic ? lens.half_height : -lens.vertical_fov, lens.near_plane, lens.far_plane};
    };
    check_floats(numbers(scene.cameras.at(0)), {-0.5, 0.25, 0});
    check_floats(numbers(scene.cameras.at(1)), {3, 0, 7});
    REQUIRE(scene.lights.size() == 3);
    CHECK(scene.lights[0].kind == Light::Kind::directional);
    CHECK(scene.lights[1].kind == Light::Kind::point);
    CHECK(scene.lights[2].kind == Light::Kind::spot);
    check_floats(glm::vec4(scene.lights[0].color, scene.lights[0].intensity), {1, 1, 1, 1});
    check_floats(glm::vec4(scene.lights[1].color, scene.lights[1].intensity), {1, 0.5, 0, 40});
    const Light& spot = scene.lights[2];
    check_floats(std::vector{spot.range, spot.inner_cone, spot.outer_cone}, {6, 0.25, std::acos(0.0)});
    CHECK(scene.nodes[0].camera == 1);
    CHECK(scene.nodes[0].light == 2);
}

TEST_CASE("glTF: a material's factors, and their defaults") {
    GltfData data;
    const std::string materials = with_texture(data, R"({},{"alphaMode":"BLEND"},
        {"name":"é","pbrMetallicRoughness":{"baseColorFactor":[0.1,0.2,0.3,0.4],"metallicFactor":0,"roughnessFactor":0.6},
         "emissiveFactor":[1,0.5,0],"alphaMode":"MASK","alphaCutoff":0.25,"doubleSided":true,
         "normalTexture":{"index":0,"scale":-2},"occlusionTexture":{"index":0,"strength":0.75},
         "extensions":{"KHR_materials_unlit":{},"KHR_materials_emissive_strength":{"emissiveStrength":8}}})");
    const SceneData scene = read(data.glb(materials));
    const auto factors = [](const Material& m) {
        return std::vector{m.base_color, glm::vec4(m.emissive, m.alpha_cutoff),
                           glm::vec4(m.metallic, m.roughness, m.normal_scale, m.occlusion_strength)};
    };
    const Material& plain = scene.materials.at(0);
    check_floats(factors(plain), {1, 1, 1, 1, 0, 0, 0, 0.5, 1, 1, 1, 1});
    CHECK((plain.alpha_mode == AlphaMode::opaque && !plain.double_sided && !plain.unlit && !plain.normal_map.image));
    CHECK(scene.materials.at(1).alpha_mode == AlphaMode::blend);
    const Material& full = scene.materials.at(2);
    check_floats(factors(full), {0.1, 0.2, 0.3, 0.4, 8, 4, 0, 0.25, 0, 0.6, -2, 0.75});
    CHECK((full.alpha_mode == AlphaMode::mask && full.double_sided && full.unlit));
    CHECK((full.normal_map.image == 0 && full.occlusion_map.image == 0 && !full.base_color_map.image));
    CHECK(full.normal_map.sampler == linear_wrap);
    CHECK(full.name == "é");
}

TEST_CASE("glTF: samplers") {
    using enum AddressMode;
    using enum Filter;
    const std::vector<std::pair<std::string, Sampler>> cases{
        {"", linear_wrap},
        {R"("wrapS":33071,"wrapT":33648)", {.address = {clamp, mirror, wrap}}},
        {R"("minFilter":9729)", {.address = linear_wrap.address, .mip_filter = point, .max_lod = 0}},
        {R"("minFilter":9728)", {.address = linear_wrap.address, .filter = point, .mip_filter = point, .max_lod = 0}},
        {R"("minFilter":9985)", {.address = linear_wrap.address, .mip_filter = point}},
        {R"("minFilter":9986,"magFilter":9729)", linear_wrap},
        {R"("minFilter":9984,"magFilter":9728)", point_clamp.with(wrap)},
        {R"("magFilter":9728)", {.address = linear_wrap.address, .filter = point}}};
    GltfData data;
    data.view(tiny_png());
    for (const auto& [members, expected] : cases) {
        const SceneData scene = read(data.glb(R"("images":[{"bufferView":0}],"textures":[{"source":0,"sampler":0}],
            "materials":[{"emissiveTexture":{"index":0}}],"samplers":[{)" +
                                              members + "}]"));
        CHECK_MESSAGE(scene.materials[0].emissive_map.sampler == expected, members);
    }
}

TEST_CASE("glTF: texture transforms") {
    GltfData data;
    const std::string materials = with_texture(data, R"({"emissiveTexture":{"index":0,"extensions":
        {"KHR_texture_transform":{"offset":[0,1],"rotation":1.57079632679,"scale":[0.5,0.25]}}}})");
    const glm::mat3x2 transform = read(data.glb(materials)).materials[0].emissive_map.uv_transform;
    // As in the extension's example, a quarter turn from the lower left corner stays inside the image.
    check_floats(transform * glm::vec3(0, 0, 1), {0, 1});
    check_floats(transform * glm::vec3(1, 0, 1), {0, 0.5});
    check_floats(transform * glm::vec3(0, 1, 1), {0.25, 1});
}

TEST_CASE("glTF: each map gets the coordinates that it names") {
    GltfData data = triangle_data();
    for (std::uint8_t n = 0; n < 4; ++n) data.add("VEC2", u8, 3, std::string(6, static_cast<char>(n)));
    const std::string primitive =
        R"("material":0,"attributes":{"POSITION":0,"TEXCOORD_0":1,"TEXCOORD_1":2,"TEXCOORD_2":3,"TEXCOORD_3":4})";
    const std::string material = R"({{"pbrMetallicRoughness":{{"baseColorTexture":{{"index":0,"texCoord":{}}}}},
        "normalTexture":{{"index":0,"texCoord":9,"extensions":{{"KHR_texture_transform":{{"texCoord":{}}}}}}}}})";
    for (int colour = 0; colour < 4; ++colour) {
        for (int normal = 0; normal < 4; ++normal) {
            const std::string materials = with_texture(data, fmt::format(fmt::runtime(material), colour, normal));
            const SceneData scene = read(data.glb(materials + "," + drawing(primitive)));
            const auto uvs = first_primitive(scene).uvs;
            CHECK(uvs.at(scene.materials[0].base_color_map.uv_set).at(0).x == colour);
            CHECK(uvs.at(scene.materials[0].normal_map.uv_set).at(0).x == normal);
        }
    }
}

TEST_CASE("glTF: skins with two sets of joints") {
    GltfData data = triangle_data();
    data.add("VEC4", u8, 3, octets({0, 1, 200, 200, 1, 255, 255, 255, 77, 77, 77, 77}));
    data.add("VEC4", u8, 3, octets({51, 102, 0, 0, 255, 0, 0, 0, 0, 0, 0, 0}), normalized);
    data.add("VEC4", u16, 3, packed<std::uint16_t>({9, 2, 9, 9, 65535, 9, 9, 9, 9, 9, 9, 9}));
    data.add("VEC4", f32, 3, floats({0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
    std::string matrices;
    for (int i = 0; i < 64; ++i) matrices += floats({static_cast<float>(i)});
    data.add("MAT4", f32, 4, matrices);
    const SceneData scene = read(data.glb(R"("nodes":[{"mesh":0,"skin":1},{},{},{}],
        "skins":[{"joints":[1]},{"joints":[3,1,2],"inverseBindMatrices":5}],"meshes":[{"primitives":[
        {"attributes":{"POSITION":0,"JOINTS_0":1,"WEIGHTS_0":2,"JOINTS_1":3,"WEIGHTS_1":4}}]}])"));
    const std::vector<Influence> influences = first_primitive(scene).influences;
    REQUIRE(influences.size() == 24);
    std::vector<float> shares(9);
    for (std::size_t i = 0; i < 24; ++i) shares.at(i / 8 * 3 + influences[i].joint) += influences[i].weight;
    // The first vertex has 0.2, 0.4 and 1, and the last no weight at all.
    check_floats(shares, {0.125, 0.25, 0.625, 0, 1, 0, 1, 0, 0});
    CHECK(scene.nodes[0].skin == 1);
    CHECK(scene.skins[0].inverse_binds == std::vector{glm::mat4(1)});
    CHECK(scene.skins[1].joints == Indices{3, 1, 2});
    REQUIRE(scene.skins[1].inverse_binds.size() == 3);
    check_floats(scene.skins[1].inverse_binds[2][1], {36, 37, 38, 39});
}

TEST_CASE("glTF: morph targets, with the weights of the mesh or the node") {
    GltfData data = triangle_data();
    data.add("VEC3", i8, 3, packed<std::int8_t>({127, 0, 0, 0, -127, 0, 0, 0, 0}), normalized);
    data.add("VEC4", u8, 3, std::string(12, 1), normalized);
    const SceneData scene = read(data.glb(R"("nodes":[{"mesh":0},{"mesh":0,"weights":[1,-1]}],
        "meshes":[{"weights":[0.25,0.5],"primitives":[
        {"attributes":{"POSITION":0,"NORMAL":0,"TANGENT":2},"targets":[{"POSITION":1},{"NORMAL":1,"TANGENT":0}]},
        {"attributes":{"POSITION":0}}]}])"));
    const std::vector<MorphTarget> targets = first_primitive(scene).targets;
    REQUIRE(targets.size() == 2);
    check_floats(targets[0].positions, {1, 0, 0, 0, -1, 0, 0, 0, 0});
    check_floats(targets[1].normals, {1, 0, 0, 0, -1, 0, 0, 0, 0});
    check_floats(targets[1].tangents, {1, 2, 3, 4, 5, 6, 7, 8, 10});
    CHECK((targets[0].normals.empty() && targets[1].positions.empty()));
    check_floats(scene.nodes[0].weights, {0.25, 0.5});
    check_floats(scene.nodes[1].weights, {1, -1});
}

TEST_CASE("glTF: animations") {
    GltfData data = triangle_data();
    data.add("SCALAR", f32, 2, floats({1, 3}));
    data.add("VEC4", i16, 2, packed<std::int16_t>({0, 0, 0, 32767, 0, -32768, 0, 0}), normalized);
    data.add("SCALAR", u8, 4, octets({0, 51, 255, 102}), normalized);
    data.add("SCALAR", f32, 1, floats({4}));
    const SceneData scene = read(data.glb(R"(
        "meshes":[{"primitives":[{"attributes":{"POSITION":0},"targets":[{"POSITION":0},{"POSITION":0}]}]}],
        "nodes":[{"mesh":0},{"matrix":[0,-2,0,0,-3,0,0,0,0,0,4,0,1,2,3,1]}],
        "animations":[{"name":"wave","samplers":[{"input":1,"output":2},{"input":1,"output":3,"interpolation":"STEP"},
                                                 {"input":4,"output":0,"interpolation":"CUBICSPLINE"}],
        "channels":[{"sampler":0,"target":{"node":0,"path":"rotation"}},{"sampler":1,"target":{"node":0,"path":"weights"}},
                    {"sampler":2,"target":{"node":1,"path":"translation"}},{"sampler":2,"target":{"node":0,"path":"scale"}},
                    {"sampler":0,"target":{"path":"pointer"}},{"sampler":1,"target":{"node":1,"path":"weights"}}]}])"));
    const Animation& animation = scene.animations.at(0);
    CHECK(animation.name == "wave");
    CHECK(animation.duration() == 4);
    REQUIRE(animation.tracks.size() == 4);
    const auto sampled = [&](std::size_t index, std::uint32_t node, Track::Property property, std::size_t width) {
        const Track& track = animation.tracks[index];
        CHECK((track.node == node && track.property == property));
        std::vector<float> value(width);
        track.sample(2, value);
        return value;
    };
    check_floats(sampled(0, 0, Track::Property::rotation, 4), {0, -root_half, 0, root_half});
    check_floats(sampled(1, 0, Track::Property::weights, 2), {0, 0.2});
    check_floats(sampled(2, 1, Track::Property::translation, 3), {4, 5, 6});
    check_floats(sampled(3, 0, Track::Property::scale, 3), {4, 5, 6});
    // The matrix mirrors, and was taken apart so that a track can move it.
    CHECK(!scene.nodes[1].matrix);
    check_floats(scene.nodes[1].transform.matrix(), {0, -2, 0, 0, -3, 0, 0, 0, 0, 0, 4, 0, 1, 2, 3, 1});
}

TEST_CASE("glTF: each kind of thing that is left out gets one warning") {
    GltfData data = row_data(4);
    data.view(tiny_png());
    const std::string file = data.glb(R"(
        "extensionsUsed":["KHR_materials_sheen","KHR_materials_unlit","KHR_xmp_json_ld","X\u001b[2J"],
        "images":[{"bufferView":1}],"textures":[{"source":0},{}],
        "materials":[{"emissiveTexture":{"index":0},"normalTexture":{"index":0,"texCoord":1},
                      "occlusionTexture":{"index":0,"texCoord":2}},{"normalTexture":{"index":1}}],
        "nodes":[{"mesh":0}],"meshes":[{"primitives":[{"mode":0},{"mode":0},{"mode":1},{"mode":2},{"mode":3},
        {"attributes":{}},{"attributes":{"POSITION":0},"material":0,"targets":[{"COLOR_0":0}]}]}])");
    std::vector<std::string> warnings;
    const SceneData scene = read(file, &warnings);
    const std::vector<std::string> expected{"KHR_materials_sheen",
                                            "X\\x1b[2J",
                                            "third set",
                                            "no PNG or JPEG",
                                            "points",
                                            "lines",
                                            "no positions",
                                            "no whole triangle",
                                            "lack the coordinates",
                                            "morph targets"};
    REQUIRE(warnings.size() == expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) check_mentions(warnings[i], {"scene.gltf: ", expected[i]});
    CHECK(scene.models[0].primitives.size() == 1);
    CHECK(first_primitive(scene).indices == Indices{0, 1, 2});
    CHECK(!scene.materials[0].occlusion_map.image);
}

struct Damage {
    std::string before;
    std::string after;
    std::vector<std::string> message;
    ErrorCode code = ErrorCode::file;
};

const std::vector<Damage> damages{
    {R"("2.0")", R"("1.0")", {"asset.version", "glTF 1.0"}, ErrorCode::unsupported},
    {R"("2.0")", R"("2.1","minVersion":"2.1")", {"asset.minVersion"}, ErrorCode::unsupported},
    {R"("scene":0)",
     R"("extensionsRequired":["KHR_materials_unlit","KHR_texture_basisu","EXT_meshopt_compression"])",
     {"extensionsRequired: KHR_texture_basisu, EXT_meshopt_compression"},
     ErrorCode::unsupported},
    {R"("attributes":{"POSITION":0,)",
     R"("extensions":{"KHR_draco_mesh_compression":{}},"attributes":{"POSITION":7,)",
     {"meshes[0].primitives[0]: KHR_draco_mesh_compression"},
     ErrorCode::unsupported},
    {R"("asset")", R"("assets")", {R"("asset" is missing)"}},
    {R"("scene":0)", R"("scene":NaN)", {"bad JSON", "line 1"}},
    {R"("scene":0)", R"("scene":1e999)", {"bad JSON", "1e999"}},
    {R"("scene":0)", R"("scene":1)", {"scene: is 1, but there are 1 scenes"}},
    {R"("nodes":[0])", R"("nodes":[-1])", {"scenes[0].nodes[0]", "whole number"}},
    {R"("nodes":[0])", R"("nodes":{})", {"scenes[0].nodes", "array"}},
    {R"("children":[1,2])", R"("children":[1,3])", {"nodes[0].children[1]", "3 nodes"}},
    {R"("children":[1,2])", R"("children":[1,2,0])", {"nodes[0]", "cycle"}},
    {R"("camera":0)", R"("children":[0])", {"nodes[0]", "cycle"}},
    {R"("camera":0)", R"("children":[2])", {"nodes[1].children[0]", "already a child of node 0"}},
    {R"("camera":0)", R"("camera":0.5)", {"nodes[1].camera", "whole number"}},
    {R"("camera":0)", R"("camera":"0")", {"nodes[1].camera", "whole number"}},
    {R"("camera":0)", R"("weights":[1,2])", {"nodes[1].weights", "2 numbers in place of 1"}},
    {R"("camera":0)", R"("matrix":[1,0,0,5,0,1,0,6,0,0,1,7,0,0,0,1])", {"nodes[1]", "column by column"}},
    {R"("skin":0)", R"("skin":1)", {"nodes[1].skin"}},
    {"[2,0,0,0,0,2", "[2,0,0,0,1,2", {"animations[0].channels[0].target.node", "cannot be animated"}},
    {R"("scale":[1,2,3])", R"("scale":[1,2])", {"nodes[2].scale", "in place of 3"}},
    {R"("scale":[1,2,3])", R"("scale":[1,1e39,3])", {"nodes[2].scale[1]", "too large"}},
    {R"("light":0)", R"("light":1)", {"nodes[2].extensions.KHR_lights_punctual.light"}},
    {R"("SCALE":7)", R"("ROTATION":5)", {"EXT_mesh_gpu_instancing.attributes", "3 instances"}},
    {R"("mode":4)", R"("mode":7)", {"meshes[0].primitives[0].mode"}},
    {R"("indices":1,)", R"("indices":4,)", {"meshes[0].primitives[0].indices", "unsigned"}},
    {R"("indices":1,)", R"("indices":8,)", {"meshes[0].primitives[0].indices", "8 accessors"}},
    {R"("count":3,"bufferView":1)", R"("count":3,"bufferView":7)", {"meshes[0].primitives[0].indices", "3 vertices"}},
    {R"("material":0)", R"("material":1)", {"meshes[0].primitives[0].material"}},
    {R"("NORMAL":0)", R"("NORMAL":2)", {"attributes.NORMAL", "is VEC2", "VEC3"}},
    {R"("NORMAL":0)", R"("COLOR_0":5)", {"attributes.COLOR_0", "2 elements", "3 positions"}},
    {R"(,"WEIGHTS_0":3)", "", {"attributes", "WEIGHTS_0"}},
    {R"("WEIGHTS_0":3}})",
     R"("WEIGHTS_0":3}},{"attributes":{"POSITION":0},"targets":[{},{}]})",
     {"primitives[1].targets"}},
    {R"("count":3,"bufferView":0)", R"("count":4,"bufferView":0)", {"accessors[0]", "48 bytes", "has 36"}},
    {R"("count":3,"bufferView":0)", R"("count":4294967295,"bufferView":0)", {"accessors[0]", "has 36"}},
    {R"("count":3,"bufferView":0)", R"("count":3,"byteOffset":4294967295,"bufferView":0)", {"accessors[0]"}},
    {R"("count":3,"bufferView":0)", R"("bufferView":0)", {"accessors[0]", "count"}},
    {R"("componentType":5126)", R"("componentType":5130)", {"accessors[0].componentType", "5126"}},
    {R"("type":"VEC3")", R"("type":"VEC5")", {"accessors[0].type", "VEC4"}},
    {R"("byteLength":36)", R"("byteLength":36,"byteStride":8)", {"accessors[0]", "stride is 8"}},
    {R"("byteLength":36)", R"("byteLength":3600)", {"bufferViews[0]", "3600 bytes"}},
    {R"("buffers":[{"byteLength":)", R"("buffers":[{"byteLength":9)", {"buffers[0]", "cut short"}},
    {R"("sparse":{"count":2)", R"("sparse":{"count":4)", {"accessors[7].sparse.indices", "8 bytes"}},
    {R"({"bufferView":1,"comp)", R"({"bufferView":4,"comp)", {"accessors[7].sparse.indices", "must rise"}},
    {R"({"bufferView":1,"comp)", R"({"bufferView":7,"comp)", {"accessors[7].sparse.indices", "3 elements"}},
    {R"("MASK")", R"("mask")", {"materials[0].alphaMode", "OPAQUE, MASK, BLEND"}},
    {R"("doubleSided":true)", R"("doubleSided":"no")", {"materials[0].doubleSided"}},
    {R"("index":0)", R"("index":1)", {"materials[0].normalTexture.index"}},
    {R"("wrapS":33071)", R"("wrapS":1)", {"samplers[0].wrapS"}},
    {R"([{"bufferView":7}])", R"([{"bufferView":0}])", {"images[0]", "not a PNG or JPEG"}},
    {R"([{"bufferView":7}])", R"([{"uri":"lost.png"}])", {"images[0].uri", "cannot find", "lost.png"}},
    {R"("joints":[0,2])", R"("joints":[0])", {"nodes[1]", "joint 1", "skin has 1"}},
    {R"("joints":[0,2])", R"("joints":[0,1,2])", {"skins[0].inverseBindMatrices", "3 joints"}},
    {R"("yfov":1)", R"("yfov":45)", {"cameras[0]", "radians"}},
    {R"("intensity":2)", R"("intensity":-2)", {"lights[0]", "negative"}},
    {R"("LINEAR")", R"("CUBICSPLINE")", {"animations[0].samplers[0].output", "need 6"}},
    {R"("sampler":1)", R"("sampler":2)", {"animations[0].channels[1].sampler"}},
    {R"("path":"rotation")", R"("path":"scale")", {"animations[0].samplers[0].output", "VEC3"}},
    {R"("count":2,"bufferView":4)", R"("count":2,"byteOffset":12,"bufferView":5)", {"samplers[0].input", "must rise"}},
};

TEST_CASE("glTF: an error names the file and the place of the damage") {
    GltfData data = everything_data();
    const std::string whole = data.json(everything);
    CHECK(read(glb_file(whole, data.buffer)).animations.at(0).tracks.size() == 2);
    for (Damage damage : damages) {
        INFO(damage.after);
        std::string json = whole;
        json.replace(json.find(damage.before), damage.before.size(), damage.after);
        damage.message.emplace_back("scene.gltf: ");
        check_error(damage.code, damage.message, [&] { read(glb_file(json, data.buffer)); });
    }
    data.buffer.replace(28, 4, floats({NAN}));
    check_error(ErrorCode::file, {"accessors[0]: element 2", "not finite"}, [&] { read(data.glb(everything)); });
}

}  // namespace
}  // namespace texelink::test
