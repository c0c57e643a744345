// Sources: scene/animation.cpp scene/scene_data.cpp scene/validate.cpp scene/gltf/accessor.cpp
// Sources: scene/gltf/animations.cpp scene/gltf/container.cpp scene/gltf/document.cpp scene/gltf/images.cpp
// Sources: scene/gltf/json.cpp scene/gltf/materials.cpp scene/gltf/meshes.cpp scene/gltf/nodes.cpp
// Sources: scene/gltf/reader.cpp scene/gltf/uri.cpp scene/gltf/vertices.cpp scene/gltf/work.cpp
// Sources: io/picture.cpp io/png.cpp io/jpeg.cpp io/exif.cpp io/decoded.cpp base/sampler_rules.cpp
// Sources: base/format.cpp base/host_image.cpp base/image_desc.cpp base/minifloat.cpp
// Sources: base/blocks.cpp base/bptc.cpp base/engine_format.cpp base/error.cpp base/format_names.cpp
// Sources: io/format_change.cpp io/convert.cpp io/cube.cpp
// Libraries: -lpng -ljpeg

#include <cstdlib>

#include "fuzz/target.hpp"
#include "scene/gltf/reader.hpp"
#include "scene/gltf/uri.hpp"
#include "scene/gltf_layouts.hpp"

namespace texelink::fuzz {
namespace {

/// Every name gives the same bytes, and nothing on the disk is read.
struct OneFile final : gltf::Files {
    gltf::Bytes read(std::string_view uri) override {
        if (gltf::paths_of(uri).empty()) fail(ErrorCode::file, "no such file");
        return bytes;
    }

    gltf::Bytes bytes;
};

/// A scene that was read must be fit for use.
void use(SceneData scene) {
    for (const Animation& animation : scene.animations) {
        for (const Track& track : animation.tracks) {
            std::size_t width = track.property == Track::Property::rotation ? 4 : 3;
            if (track.property == Track::Property::weights)
                width = scene.models[*scene.nodes[track.node].model].target_count();
            std::vector<float> value(width);
            track.sample(animation.duration() / 3, value);
        }
    }
    scene.append(scene);
    validate(scene);
}

}  // namespace

std::vector<std::string> seeds() {
    using namespace test;
    const GltfData all = everything_data();
    const GltfData triangle = triangle_data();
    GltfData strided;
    strided.view(std::string(64, 3), R"(,"byteStride":8)");
    strided.accessor("VEC3", i16, 8, R"(,"bufferView":0,"normalized":true)");
    strided.accessor("SCALAR", u8, 4, R"(,"bufferView":0,"byteOffset":6)");
    strided.accessor("VEC4", i8, 8, R"(,"bufferView":0)");
    const std::string strip = R"("mode":5,"indices":1,"attributes":{"POSITION":0,"NORMAL":0,"TANGENT":2,"COLOR_0":2})";
    const std::string extensions = R"(,"extensionsRequired":["KHR_mesh_quantization"],"extensionsUsed":["X"])";
    return {all.glb(everything), all.json(everything, "a%20b.bin") + '\0' + all.buffer,
            strided.json(drawing(strip) + extensions, "file:///a.bin") + '\0' + strided.buffer,
            triangle.json(drawing(), "data:;base64," + std::string(48, 'A'))};
}

/// A GLB, or JSON with the contents of its files after a zero. Changes to that need not mend any length.
void run(std::span<const std::byte> input) {
    const bool is_glb = !input.empty() && input[0] == std::byte{'g'};
    const auto end = is_glb ? input.end() : std::ranges::find(input, std::byte{0});
    OneFile files;
    if (end != input.end()) files.bytes = {end + 1, input.end()};
    const GltfOptions options{.warn = [](std::string_view) {}, .allowance = 1 << 20};
    SceneData scene = gltf::read_scene({input.begin(), end}, "input", files, options, 1);
    try {
        use(std::move(scene));
    } catch (const Error&) {
        std::abort();
    }
}

}  // namespace texelink::fuzz
