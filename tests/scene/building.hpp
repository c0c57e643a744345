#pragma once

// Scenes built in code, and what cameras make of them.

#include <map>

#include "harness/rig.hpp"
#include "texelink/render/mesh.hpp"
#include "texelink/scene/views.hpp"

namespace texelink::test {

inline Primitive primitive_of(const MeshData& mesh, std::optional<std::uint32_t> material = {}) {
    Primitive made{.indices = mesh.indices, .material = material};
    for (const Vertex& vertex : mesh.vertices) {
        made.positions.push_back(vertex.position);
        made.normals.push_back(vertex.normal);
        made.uvs[0].push_back(vertex.uv);
    }
    return made;
}

/// From -1 to 1 in x and y, facing +z, with (0, 0) of its texture at the top left.
inline Primitive square(std::optional<std::uint32_t> material = {}) {
    return {.positions = {{-1, 1, 0}, {-1, -1, 0}, {1, -1, 0}, {1, 1, 0}},
            .indices = {0, 1, 2, 0, 2, 3},
            .uvs = {{{{0, 0}, {0, 1}, {1, 1}, {1, 0}}}},
            .material = material};
}

/// Adds a model, and a node that holds it.
inline Node& add(SceneData& scene, Primitive primitive, const Transform& place = {}) {
    scene.models.push_back({{std::move(primitive)}});
    return scene.nodes.emplace_back(Node{.model = scene.models.size() - 1, .transform = place});
}

inline glm::quat turned(float radians, glm::vec3 axis) { return glm::angleAxis(radians, glm::normalize(axis)); }

/// It sees square() exactly, in a square image.
inline Camera head_on() { return {look_at({0, 0, 5}, {0, 0, 0}), Orthographic{1}}; }

/// Draws into floats, and reads back.
class Studio {
public:
    Studio(Context& context, SceneData data, ViewsDesc desc, const SceneOptions& options = {})
        : scene(Scene::create(context, std::move(data), options)),
          renderer(Renderer::create(context)),
          views(Views::create(context, scene, in_floats(std::move(desc)))) {}

    void draw(ListRef<Camera> cameras, const Shading& shading = {}) {
        Frame frame = renderer.begin_frame();
        views.render(frame, cameras, shading);
        frame.submit();
        images_.clear();
        for (const Output output : views.desc().outputs) images_.emplace(output, views.image(output).download());
    }

    [[nodiscard]] glm::dvec3 at(Output output, TexelIndex index) const {
        const Texel texel = images_.at(output).get(index);
        return {texel[0], texel[1], texel[2]};
    }

    /// Calls `visit` with each pixel of each camera, and with the pixel's centre.
    void for_each_pixel(const std::function<void(TexelIndex, glm::dvec2)>& visit) const {
        const ViewsDesc& desc = views.desc();
        for (std::uint32_t camera = 0; camera < desc.cameras; ++camera) {
            for (std::uint32_t y = 0; y < desc.size.height; ++y) {
                for (std::uint32_t x = 0; x < desc.size.width; ++x) visit({x, y, camera}, {x + 0.5, y + 0.5});
            }
        }
    }

    Scene scene;
    Renderer renderer;
    Views views;

private:
    static ViewsDesc in_floats(ViewsDesc desc) {
        desc.color_format = VK_FORMAT_R32G32B32A32_SFLOAT;
        return desc;
    }

    std::map<Output, HostImage> images_;
};

}  // namespace texelink::test
