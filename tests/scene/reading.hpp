#pragma once

#include <cmath>

#include "harness/rig.hpp"
#include "scene/gltf_layouts.hpp"
#include "texelink/io/files.hpp"
#include "texelink/scene/gltf.hpp"

namespace texelink::test {

/// `name` is in the tests' output folder.
inline std::filesystem::path save(const std::string& name, const std::string& contents) {
    const std::filesystem::path path = output_path("gltf/" + name);
    write_file(path, std::as_bytes(std::span(contents)));
    return path;
}

/// Reads a file with these contents. A warning fails the test, unless there is a place for it.
inline SceneData read(const std::string& contents, std::vector<std::string>* warnings = nullptr) {
    const auto warn = [&](std::string_view text) {
        REQUIRE_MESSAGE(warnings != nullptr, std::string(text));
        warnings->emplace_back(text);
    };
    return read_gltf(save("scene.gltf", contents), {.warn = warn});
}

inline Primitive first_primitive(const SceneData& scene) { return scene.models.at(0).primitives.at(0); }

/// Compares all the floats in a list of floats, vectors or matrices.
template <class T>
void check_floats(const std::vector<T>& list, const std::vector<double>& expected) {
    const std::vector<float> actual = values_of<float>(std::as_bytes(std::span(list)));
    REQUIRE(actual.size() == expected.size());
    for (std::size_t i = 0; i < actual.size(); ++i) {
        INFO("number ", i, " is ", actual[i], ", and should be ", expected[i]);
        CHECK(std::abs(actual[i] - expected[i]) <= 1e-6 * std::max(1.0, std::abs(expected[i])));
    }
}

template <class T>
void check_floats(const T& value, const std::vector<double>& expected) {
    check_floats(std::vector{value}, expected);
}

inline void check_triangle(const SceneData& scene) {
    check_floats(first_primitive(scene).positions, {1, 2, 3, 4, 5, 6, 7, 8, 10});
}

}  // namespace texelink::test
