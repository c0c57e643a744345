#pragma once

// glTF files laid out as the specification says, for the tests and as seeds for the fuzzer.

#include <fmt/format.h>

#include "io/layouts.hpp"

namespace texelink::test {

inline std::string floats(std::initializer_list<float> values) { return packed(values); }

inline std::string padded(std::string bytes, char fill = '\0') {
    bytes.resize((bytes.size() + 3) / 4 * 4, fill);
    return bytes;
}

inline std::string glb_chunk(const std::string& type, const std::string& contents) {
    return words({static_cast<std::uint32_t>(contents.size())}) + type + contents;
}
inline std::string bin_chunk(const std::string& contents) { return glb_chunk({"BIN\0", 4}, contents); }

inline std::string glb_of_chunks(const std::string& chunks) {
    return "glTF" + words({2, static_cast<std::uint32_t>(12 + chunks.size())}) + chunks;
}

inline std::string glb_file(const std::string& json, const std::string& buffer) {
    return glb_of_chunks(glb_chunk("JSON", padded(json, ' ')) + bin_chunk(padded(buffer)));
}

enum Component { i8 = 5120, u8 = 5121, i16 = 5122, u16 = 5123, u32 = 5125, f32 = 5126 };

/// Collects one buffer, with views and accessors that are numbered as they are added. `more` is further members, each
/// after a comma.
struct GltfData {
    void view(const std::string& bytes, const std::string& more = "") {
        views += fmt::format(R"({}{{"buffer":0,"byteOffset":{},"byteLength":{}{}}})", views.empty() ? "" : ",",
                             buffer.size(), bytes.size(), more);
        buffer += padded(bytes);
        ++view_count;
    }

    void accessor(const std::string& type, Component component, std::size_t count, const std::string& more = "") {
        accessors += fmt::format(R"({}{{"type":"{}","componentType":{},"count":{}{}}})", accessors.empty() ? "" : ",",
                                 type, static_cast<int>(component), count, more);
    }

    /// An accessor with a view of its own.
    void add(const std::string& type, Component component, std::size_t count, const std::string& bytes,
             const std::string& more = "") {
        accessor(type, component, count, fmt::format(R"(,"bufferView":{}{})", view_count, more));
        view(bytes);
    }

    /// With no `uri`, it is for a GLB.
    [[nodiscard]] std::string json(const std::string& rest, const std::string& uri = "") const {
        const std::string source = uri.empty() ? "" : fmt::format(R"("uri":"{}",)", uri);
        return fmt::format(
            R"({{"asset":{{"version":"2.0"}},"buffers":[{{{}"byteLength":{}}}],"bufferViews":[{}],"accessors":[{}],{}}})",
            source, buffer.size(), views, accessors, rest);
    }

    [[nodiscard]] std::string glb(const std::string& rest) const { return glb_file(json(rest), buffer); }

    std::string buffer;
    std::string views;
    std::string accessors;
    int view_count = 0;
};

/// One texel of red 10, green 20 and blue 30, from Pillow.
inline std::string tiny_png() {
    return octets({137, 80,  78,  71, 13, 10,  26,  10, 0,   0,  0,   13,  73,  72, 68,  82, 0,  0,
                   0,   1,   0,   0,  0,  1,   8,   2,  0,   0,  0,   144, 119, 83, 222, 0,  0,  0,
                   12,  73,  68,  65, 84, 120, 156, 99, 224, 18, 145, 3,   0,   0,  104, 0,  61, 84,
                   8,   163, 247, 0,  0,  0,   0,   73, 69,  78, 68,  174, 66,  96, 130});
}

/// Accessor 0 is the positions of a triangle.
inline GltfData triangle_data() {
    GltfData data;
    data.add("VEC3", f32, 3, floats({1, 2, 3, 4, 5, 6, 7, 8, 10}));
    return data;
}

/// One node that draws one primitive with these members.
inline std::string drawing(const std::string& primitive = R"("attributes":{"POSITION":0})") {
    return R"("nodes":[{"mesh":0}],"meshes":[{"primitives":[{)" + primitive + "}]}]";
}

/// The data of `everything`.
inline GltfData everything_data() {
    GltfData data = triangle_data();
    data.add("SCALAR", u16, 3, packed<std::uint16_t>({0, 1, 2}));
    data.add("VEC2", u8, 3, octets({0, 0, 255, 0, 0, 255}), R"(,"normalized":true)");
    data.add("VEC4", u8, 3, octets({1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0}));
    data.add("SCALAR", f32, 2, floats({0, 1}));
    data.add("VEC4", f32, 2, floats({0, 0, 0, 1, 0, 1, 0, 0}));
    data.add("MAT4", i8, 2, std::string(32, 1));
    data.view(tiny_png());
    data.accessor("VEC3", f32, 3,
                  R"(,"sparse":{"count":2,"indices":{"bufferView":1,"componentType":5123},"values":{"bufferView":0}})");
    return data;
}

/// A valid scene with one of each thing.
inline const std::string everything = R"("scene":0,"scenes":[{"nodes":[0]}],
"nodes":[{"children":[1,2],"matrix":[2,0,0,0,0,2,0,0,0,0,2,0,1,2,3,1]},{"mesh":0,"skin":0,"camera":0},
{"mesh":0,"scale":[1,2,3],"extensions":{"KHR_lights_punctual":{"light":0},
"EXT_mesh_gpu_instancing":{"attributes":{"TRANSLATION":0,"SCALE":7}}}}],
"meshes":[{"weights":[0.5],"primitives":[{"mode":4,"indices":1,"material":0,"targets":[{"POSITION":7}],
"attributes":{"POSITION":0,"NORMAL":0,"TEXCOORD_0":2,"JOINTS_0":3,"WEIGHTS_0":3}}]}],
"materials":[{"alphaMode":"MASK","doubleSided":true,"normalTexture":{"index":0,
"extensions":{"KHR_texture_transform":{"rotation":1}}}}],
"textures":[{"source":0,"sampler":0}],"samplers":[{"wrapS":33071,"minFilter":9729}],"images":[{"bufferView":7}],
"skins":[{"joints":[0,2],"inverseBindMatrices":6}],"cameras":[{"type":"perspective","perspective":{"yfov":1,"znear":1}}],
"extensions":{"KHR_lights_punctual":{"lights":[{"type":"spot","intensity":2}]}},
"animations":[{"samplers":[{"input":4,"output":5,"interpolation":"LINEAR"},{"input":4,"output":4}],
"channels":[{"sampler":0,"target":{"node":0,"path":"rotation"}},{"sampler":1,"target":{"node":1,"path":"weights"}}]}])";

}  // namespace texelink::test
