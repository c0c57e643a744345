#include "scene/gltf/reader.hpp"
#include "scene/gltf/vertices.hpp"

namespace texelink::gltf {
namespace {

/// Finds the accessors of one primitive.
class Attributes {
public:
    Attributes(Document& document, std::uint32_t vertices) : document_(&document), vertices_(vertices) {}

    const Accessor* operator()(Value reference, std::initializer_list<std::string_view> types) const {
        const Accessor* accessor = document_->accessor(reference, types);
        if (accessor != nullptr && accessor->count() != vertices_)
            reference.reject("has {} elements, but there are {} positions", accessor->count(), vertices_);
        return accessor;
    }

private:
    Document* document_;
    std::uint32_t vertices_;
};

/// Empty for points and lines.
std::optional<Mode> read_mode(Document& document, Value value) {
    const std::uint32_t mode = value.integer(static_cast<std::uint32_t>(Mode::triangles));
    if (mode > static_cast<std::uint32_t>(Mode::fan)) value.reject("must be from 0 to 6");
    if (mode >= static_cast<std::uint32_t>(Mode::triangles)) return static_cast<Mode>(mode);
    document.warn(mode == 0 ? "points are left out" : "lines are left out");
    return std::nullopt;
}

void find_uvs(Document& document, const Attributes& find, const UvSources& needed, PrimitiveSource& source) {
    for (std::uint32_t set = 0; set < source.uvs.size(); ++set) {
        const Value reference = source.value["attributes"][fmt::format("TEXCOORD_{}", needed[set].value_or(set))];
        source.uvs[set] = find(reference, {"VEC2"});
        if (needed[set] && !reference) document.warn("some primitives lack the coordinates that their textures need");
    }
}

void find_influences(const Attributes& find, PrimitiveSource& source) {
    const Value attributes = source.value["attributes"];
    for (std::size_t set = 0; attributes[fmt::format("JOINTS_{}", set)]; ++set) {
        source.influences.push_back({find(attributes[fmt::format("JOINTS_{}", set)], {"VEC4"}),
                                     find(attributes.required(fmt::format("WEIGHTS_{}", set)), {"VEC4"})});
    }
}

void find_targets(Document& document, const Attributes& find, PrimitiveSource& source) {
    for (const Value value : source.value["targets"].items()) {
        PrimitiveSource::Shape& target = source.targets.emplace_back();
        target.positions = find(value["POSITION"], {"VEC3"});
        if (source.shape.normals != nullptr) target.normals = find(value["NORMAL"], {"VEC3"});
        if (source.shape.tangents != nullptr) target.tangents = find(value["TANGENT"], {"VEC3", "VEC4"});
        for (const auto& member : value.members()) {
            if (member.first.starts_with("COLOR_") || member.first.starts_with("TEXCOORD_"))
                document.warn("morph targets do not change colours or texture coordinates");
        }
    }
}

/// Empty if the primitive has no triangles.
std::optional<PrimitiveSource> find_source(Reading& reading, Value value) {
    Document& document = reading.document;
    const std::optional<Mode> mode = read_mode(document, value["mode"]);
    if (!mode) return std::nullopt;
    const Value attributes = value.required("attributes");
    const Accessor* positions = document.accessor(attributes["POSITION"], {"VEC3"});
    if (positions == nullptr) {
        document.warn("primitives that have no positions are left out");
        return std::nullopt;
    }
    // Its accessors would read as zeros.
    if (value.extension("KHR_draco_mesh_compression") && !positions->has_view())
        value.raise(ErrorCode::unsupported, "KHR_draco_mesh_compression cannot be read; export the scene without that");

    PrimitiveSource source{.value = value, .mode = *mode, .shape = {positions}};
    source.indices = document.accessor(value["indices"], {"SCALAR"});
    if (source.indices != nullptr && !source.indices->is_unsigned())
        value["indices"].reject("must be unsigned integers");
    const std::uint32_t corners = source.corner_count();
    if (corners % 3 != 0 && (mode == Mode::triangles || corners < 3))
        document.warn("vertices that make no whole triangle are left out");
    if (corners < 3) return std::nullopt;

    const Attributes find(document, positions->count());
    source.shape.normals = find(attributes["NORMAL"], {"VEC3"});
    if (source.shape.normals != nullptr) source.shape.tangents = find(attributes["TANGENT"], {"VEC4"});
    source.colors = find(attributes["COLOR_0"], {"VEC3", "VEC4"});
    const std::optional<std::uint32_t> material = document.index("materials", value["material"]);
    find_uvs(document, find, material ? reading.uv_sources[*material] : UvSources{}, source);
    find_influences(find, source);
    find_targets(document, find, source);
    return source;
}

/// Returns the number of morph targets.
std::size_t read_mesh(Reading& reading, Value value, Model& model) {
    const std::vector<Value> primitives = value.required("primitives").items();
    model.primitives.reserve(primitives.size());
    std::size_t targets = 0;
    for (const Value item : primitives) {
        std::optional<PrimitiveSource> source = find_source(reading, item);
        if (!source) continue;
        const std::size_t own = source->targets.size();
        if (own != 0 && targets != 0 && own != targets)
            item["targets"].reject("there are {}, but an earlier primitive has {}", own, targets);
        targets = std::max(targets, own);

        Primitive& primitive = model.primitives.emplace_back();
        primitive.material = reading.document.index("materials", item["material"]);
        const double bytes = source->bytes();
        reading.document.work.add({item, bytes, [found = std::move(*source), &primitive] { found.fill(primitive); }});
    }
    return targets;
}

void read_weights(Document& document, Value value, std::size_t targets, Node& node) {
    const Value own = value["weights"];
    const Value weights = own.size() > 0 ? own : document.item("meshes", value["mesh"])["weights"];
    if (weights.size() == 0) return;
    const auto fill = [weights, targets, &node] { node.weights = weights.numbers(targets); };
    document.work.add({weights, static_cast<double>(targets * sizeof(float)), fill});
}

}  // namespace

void read_meshes(Reading& reading) {
    const Value root = reading.document.root();
    const std::vector<Value> meshes = root["meshes"].items();
    SceneData& scene = reading.scene;
    std::vector<bool> drawn(meshes.size());
    for (const Node& node : scene.nodes) {
        if (node.model) drawn[*node.model] = true;
    }

    scene.models.resize(meshes.size());
    reading.target_counts.resize(meshes.size());
    for (std::size_t i = 0; i < meshes.size(); ++i) {
        scene.models[i].name = meshes[i].name();
        if (drawn[i]) reading.target_counts[i] = read_mesh(reading, meshes[i], scene.models[i]);
    }
    for (std::size_t i = 0; i < scene.nodes.size(); ++i) {
        Node& node = scene.nodes[i];
        const std::size_t targets = node.model ? reading.target_counts[*node.model] : 0;
        if (targets > 0) read_weights(reading.document, root["nodes"].at(i), targets, node);
    }
}

}  // namespace texelink::gltf
