#include "scene/gltf/reader.hpp"

namespace texelink::gltf {
namespace {

constexpr auto supported_extensions = std::to_array<std::string_view>(
    {"EXT_mesh_gpu_instancing", "KHR_lights_punctual", "KHR_materials_emissive_strength", "KHR_materials_unlit",
     "KHR_mesh_quantization", "KHR_texture_transform"});

/// Where these are optional, the scene looks the same without them: they hold notes, or the same data in another form.
constexpr auto harmless_extensions = std::to_array<std::string_view>(
    {"EXT_meshopt_compression", "EXT_texture_avif", "EXT_texture_webp", "KHR_draco_mesh_compression",
     "KHR_meshopt_compression", "KHR_texture_basisu", "KHR_xmp", "KHR_xmp_json_ld", "MSFT_lod", "MSFT_texture_dds"});

void check_version(Value root) {
    const Value version = root.required("asset").required("version");
    const Value least = root["asset"]["minVersion"];
    const auto refuse = [](Value value) {
        value.raise(ErrorCode::unsupported,
                    fmt::format("glTF {} cannot be read; only 2.0 can", shortened(value.text())));
    };
    if (version.text() != "2" && !version.text().starts_with("2.")) refuse(version);
    if (least.text("2.0") != "2.0") refuse(least);
}

void check_extensions(Document& document) {
    const Value required = document.root()["extensionsRequired"];
    std::vector<std::string_view> lacking;
    for (const Value name : required.items()) {
        if (std::ranges::count(supported_extensions, name.text()) == 0) lacking.push_back(name.text());
    }
    if (!lacking.empty()) {
        required.raise(ErrorCode::unsupported,
                       fmt::format("{} cannot be read; export the scene without that", shortened(join(lacking))));
    }
    for (const Value name : document.root()["extensionsUsed"].items()) {
        const std::string_view text = name.text();
        if (std::ranges::count(supported_extensions, text) + std::ranges::count(harmless_extensions, text) == 0)
            document.warn(fmt::format("the extension {} is ignored, so the scene may look different", shortened(text)));
    }
}

/// Nodes share their models here, but a renderer keeps a record for each primitive that a node draws, and a copy of
/// each vertex that a node deforms.
void check_drawing(const SceneData& scene, Value root) {
    constexpr std::size_t max_draws = 1U << 24;
    constexpr std::size_t max_deformed = 1U << 26;
    std::vector<std::size_t> deformable;
    for (const Model& model : scene.models) {
        std::size_t& count = deformable.emplace_back();
        for (const Primitive& primitive : model.primitives) {
            if (!primitive.targets.empty() || !primitive.influences.empty()) count += primitive.positions.size();
        }
    }
    std::size_t draws = 0;
    std::size_t deformed = 0;
    for (const Node& node : scene.nodes) {
        if (!node.model) continue;
        draws += scene.models[*node.model].primitives.size() * std::max<std::size_t>(node.instances.size(), 1);
        deformed += deformable[*node.model];
        if (draws > max_draws) root["nodes"].reject("they draw more primitives than the limit of {}", max_draws);
        if (deformed > max_deformed)
            root["nodes"].reject("they skin or morph more vertices than the limit of {}", max_deformed);
    }
}

}  // namespace

SceneData read_scene(Bytes file, const std::string& name, Files& files, const GltfOptions& options, unsigned threads) {
    const auto progress = [&](double share) {
        if (options.progress) options.progress(share);
    };
    progress(0);
    Document document(file, name, files, options);
    check_version(document.root());
    check_extensions(document);
    progress(0.1);

    Reading reading{document};
    read_materials(reading);
    read_nodes(reading);
    read_meshes(reading);
    read_skins(reading);
    read_animations(reading);
    document.work.check_cost(document.file_bytes(), options.allowance);
    progress(0.2);

    document.work.run(threads, [&](double share) { progress(0.2 + 0.75 * share); });
    reading.scene.images = reading.images.take();
    try {
        validate(reading.scene);
    } catch (const Error& error) {
        document.root().reject("{}", error.what());
    }
    check_drawing(reading.scene, document.root());
    progress(1);
    return std::move(reading.scene);
}

}  // namespace texelink::gltf
