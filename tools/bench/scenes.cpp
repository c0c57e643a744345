// Batches of cameras against other ways to draw them, and scenes against ten scenes of a tenth of the size.

#include <cmath>
#include <nlohmann/json.hpp>

#include "bench/cameras_by_hand.hpp"
#include "bench/race.hpp"
#include "support/assets.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"
#include "texelink/render/mesh.hpp"
#include "texelink/scene/gltf.hpp"
#include "texelink/scene/views.hpp"

namespace texelink::cli {
namespace {

constexpr int times_larger = 10;

SceneData tea_set() { return read_gltf(asset_path("tea_set/tea_set_01_1k.gltf")); }

/// On a spiral around the origin, from low to high.
std::vector<Camera> spiral(std::uint32_t count, float distance) {
    std::vector<Camera> cameras;
    for (std::uint32_t index = 0; index < count; ++index) {
        const float yaw = 2.4F * static_cast<float>(index);
        const float pitch = 0.2F + (static_cast<float>(index) + 0.5F) / static_cast<float>(count);
        const glm::vec3 way(std::cos(pitch) * std::sin(yaw), std::sin(pitch), std::cos(pitch) * std::cos(yaw));
        cameras.push_back({look_at(distance * way, glm::vec3(0))});
    }
    return cameras;
}

/// Some cameras of a scene, ready to draw.
struct Batch {
    Batch(const Track& track, Scene& scene, std::vector<Camera> given, bool color)
        : cameras(std::move(given)),
          renderer(Renderer::create(track.context)),
          views(make_views(track, scene, color)) {}

    [[nodiscard]] Views make_views(const Track& track, Scene& scene, bool color) const {
        ViewsDesc desc{.size = {128 / track.shrink, 128 / track.shrink},
                       .cameras = static_cast<std::uint32_t>(cameras.size()),
                       .outputs = {Output::depth, Output::ids}};
        if (color) desc.outputs.push_back(Output::color);
        return Views::create(track.context, scene, desc);
    }

    void draw() {
        Frame frame = renderer.begin_frame();
        views.render(frame, cameras);
        frame.submit();
    }

    [[nodiscard]] HostImage layer(Output output, std::size_t index) const {
        const HostImage all = views.image(output).download();
        const ImageDesc one{.format = all.desc().format, .extent = all.desc().extent};
        return {one, all.bytes().subspan(index * one.packed_size(), one.packed_size())};
    }

    std::vector<Camera> cameras;
    Renderer renderer;
    Views views;
};

std::uint32_t shrunk(const Track& track, std::uint32_t count) {
    return std::max(count / (track.shrink * track.shrink * track.shrink), 1U);
}

std::string describe(const Batch& batch, std::string_view outputs) {
    const Extent size = batch.views.desc().size;
    return fmt::format("{} cameras of {}x{} on the tea set, with {}", batch.cameras.size(), size.width, size.height,
                       outputs);
}

Measurement cameras(const Track& track) {
    Scene scene = Scene::create(track.context, tea_set());
    Batch all(track, scene, spiral(shrunk(track, 256), 0.9F), true);
    Batch one(track, scene, {Camera()}, true);
    const auto in_turn = [&] {
        for (const Camera& camera : all.cameras) {
            one.cameras[0] = camera;
            one.draw();
            track.context.wait();
        }
    };
    Measurement measured{describe(all, "colour, depth and ids"), "one submit and wait for each camera",
                         track.race([&] { all.draw(); }, in_turn)};
    for (const Output output : all.views.desc().outputs)
        measured.disagreement += disagreement(all.layer(output, all.cameras.size() - 1), one.layer(output, 0));
    return measured;
}

Measurement cameras_by_hand(const Track& track) {
    const SceneData data = tea_set();
    Scene scene = Scene::create(track.context, data);
    Batch all(track, scene, spiral(shrunk(track, 256), 0.9F), false);
    CamerasByHand by_hand(track.context, track.options, data, all.cameras, all.views.desc().size);
    // The two round their matrices differently, which moves a few edges across a pixel's centre.
    return {describe(all, "depth and ids"), "the same in plain Vulkan",
            track.race([&] { all.draw(); }, [&] { by_hand.frame(); }),
            disagreement(all.views.image(Output::ids).download(), by_hand.ids.download(), 0, 1e-3) +
                disagreement(all.views.image(Output::depth).download(), by_hand.depth.download(), 1e-3, 1e-3)};
}

std::function<void()> ten_times(std::function<void()> job) {
    return [job = std::move(job)] {
        for (int k = 0; k < times_larger; ++k) job();
    };
}

Measurement more_cameras(const Track& track) {
    Scene scene = Scene::create(track.context, tea_set());
    Batch few(track, scene, spiral(shrunk(track, 25), 0.9F), true);
    std::vector<Camera> repeated;
    for (int k = 0; k < times_larger; ++k) repeated.insert(repeated.end(), few.cameras.begin(), few.cameras.end());
    Batch many(track, scene, repeated, true);
    return {describe(many, "colour, depth and ids"), "ten frames of a tenth of the cameras",
            track.race([&] { many.draw(); }, ten_times([&] { few.draw(); })),
            disagreement(many.layer(Output::color, few.cameras.size()), few.layer(Output::color, 0))};
}

/// A glTF file of `copies` balls in one place: as nodes that share one, or as one mesh.
std::filesystem::path write_balls(const std::filesystem::path& folder, std::uint32_t copies, bool as_nodes) {
    const MeshData ball = make_sphere(1, as_nodes ? 6 : 32);
    std::vector<glm::vec3> positions;
    std::vector<std::uint32_t> indices;
    for (std::uint32_t copy = 0; copy < (as_nodes ? 1 : copies); ++copy) {
        for (const std::uint32_t index : ball.indices)
            indices.push_back(index + static_cast<std::uint32_t>(positions.size()));
        for (const Vertex& vertex : ball.vertices) positions.push_back(vertex.position);
    }
    nlohmann::json file = nlohmann::json::parse(
        R"({"asset": {"version": "2.0"}, "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}]})");
    const auto add = [&](std::span<const std::byte> bytes, std::size_t count, int component, const char* type) {
        const std::size_t index = file["buffers"].size();
        const std::string name = fmt::format("{}-{}.bin", copies, index);
        write_file(folder / name, bytes);
        file["buffers"].push_back({{"uri", name}, {"byteLength", bytes.size()}});
        file["bufferViews"].push_back({{"buffer", index}, {"byteLength", bytes.size()}});
        file["accessors"].push_back(
            {{"bufferView", index}, {"count", count}, {"componentType", component}, {"type", type}});
    };
    add(std::as_bytes(std::span(positions)), positions.size(), 5126, "VEC3");
    add(std::as_bytes(std::span(indices)), indices.size(), 5125, "SCALAR");
    for (std::uint32_t node = 0; node < (as_nodes ? copies : 1); ++node)
        file["nodes"].push_back({{"mesh", 0}, {"scale", {0.3, 0.3, 0.3}}});
    const std::filesystem::path path = folder / fmt::format("{}.gltf", copies);
    const std::string text = file.dump();
    write_file(path, std::as_bytes(std::span(text)));
    return path;
}

template <bool AsNodes, bool Loading>
Measurement larger(const Track& track) {
    const TemporaryFolder folder;
    const std::uint32_t copies = shrunk(track, AsNodes ? 2000 : 100);
    const std::array files{write_balls(folder.path, times_larger * copies, AsNodes),
                           write_balls(folder.path, copies, AsNodes)};
    const auto load = [&](std::size_t side) { return Scene::create(track.context, read_gltf(files.at(side))); };
    std::array scenes{load(0), load(1)};
    Batch large(track, scenes[0], spiral(1, 0.9F), true);
    Batch small(track, scenes[1], spiral(1, 0.9F), true);
    large.draw();
    small.draw();
    return {fmt::format("{} a glTF scene of {} {}", Loading ? "loading" : "drawing",
                        times_larger * copies * (AsNodes ? 1 : 1024), AsNodes ? "nodes" : "triangles"),
            "ten times the same with a tenth of them",
            Loading ? track.race([&] { load(0); }, ten_times([&] { load(1); }))
                    : track.race([&] { large.draw(); }, ten_times([&] { small.draw(); })),
            disagreement(large.layer(Output::color, 0), small.layer(Output::color, 0))};
}

}  // namespace

std::vector<Benchmark> scene_benchmarks() {
    using enum Benchmark::Needs;
    constexpr double a_tenth_slower = 1 / 1.1;
    return {{"cameras", cameras, nothing, 1, 4},
            {"cameras-by-hand", cameras_by_hand, nothing, a_tenth_slower},
            {"more-cameras", more_cameras, nothing, a_tenth_slower},
            {"load-nodes", larger<true, true>, nothing, a_tenth_slower},
            {"draw-nodes", larger<true, false>, nothing, a_tenth_slower},
            {"load-triangles", larger<false, true>, nothing, a_tenth_slower},
            {"draw-triangles", larger<false, false>, nothing, a_tenth_slower}};
}

}  // namespace texelink::cli
