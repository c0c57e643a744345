#include <cmath>

#include "scene/gltf/reader.hpp"
#include "scene/maps.hpp"

namespace texelink::gltf {
namespace {

struct FilterCode {
    std::uint32_t key;
    Filter filter;
    std::optional<Filter> mip_filter{};
};

constexpr std::uint32_t trilinear = 9987;
constexpr auto filter_codes = std::to_array<FilterCode>({
    {9728, Filter::point},
    {9729, Filter::linear},
    {9984, Filter::point, Filter::point},
    {9985, Filter::linear, Filter::point},
    {9986, Filter::point, Filter::linear},
    {trilinear, Filter::linear, Filter::linear},
});

struct WrapCode {
    std::uint32_t key;
    AddressMode mode;
};

constexpr std::uint32_t repeat = 10497;
constexpr auto wrap_codes =
    std::to_array<WrapCode>({{repeat, AddressMode::wrap}, {33071, AddressMode::clamp}, {33648, AddressMode::mirror}});

struct AlphaName {
    std::string_view key;
    AlphaMode mode;
};

constexpr auto alpha_names =
    std::to_array<AlphaName>({{"OPAQUE", AlphaMode::opaque}, {"MASK", AlphaMode::mask}, {"BLEND", AlphaMode::blend}});

Sampler read_sampler(Value value) {
    const auto address = [](Value code) { return code.one_of(wrap_codes, code.integer(repeat)).mode; };
    const Value min_code = value["minFilter"];
    const Value mag_code = value["magFilter"];
    const FilterCode& minified = min_code.one_of(filter_codes, min_code.integer(trilinear));
    Sampler sampler = linear_wrap;
    sampler.address[0] = address(value["wrapS"]);
    sampler.address[1] = address(value["wrapT"]);
    // CUDA has one filter for both, and that for magnifying shows more.
    sampler.filter = mag_code.one_of(filter_codes, mag_code.integer(minified.key)).filter;
    sampler.mip_filter = minified.mip_filter.value_or(Filter::point);
    if (!minified.mip_filter) sampler.max_lod = 0;
    return sampler;
}

/// Scaled, then turned counter-clockwise with v pointing down, then offset.
glm::mat3x2 read_uv_transform(Value value) {
    const glm::vec2 scale = value["scale"].vector(glm::vec2(1));
    const float angle = value["rotation"].number();
    const float cosine = std::cos(angle);
    const float sine = std::sin(angle);
    return {scale.x * glm::vec2(cosine, -sine), scale.y * glm::vec2(sine, cosine),
            value["offset"].vector(glm::vec2(0))};
}

/// Which of our two sets is to hold TEXCOORD_n: its own, if that is free. Empty if both hold others.
std::optional<std::uint32_t> take_uv_set(UvSources& sources, std::uint32_t n) {
    for (std::uint32_t set = 0; set < 2; ++set) {
        if (sources[set] == n) return set;
    }
    const std::uint32_t preferred = std::min(n, 1U);
    for (const std::uint32_t set : {preferred, 1 - preferred}) {
        if (sources[set]) continue;
        sources[set] = n;
        return set;
    }
    return std::nullopt;
}

MaterialMap read_map(Reading& reading, Value value, UvSources& sources) {
    if (!value) return {};
    Document& document = reading.document;
    const Value texture = document.item("textures", value.required("index"));
    if (!texture["source"]) {
        document.warn("textures that have no PNG or JPEG image are left out");
        return {};
    }
    const Value transform = value.extension("KHR_texture_transform");
    const std::uint32_t n = transform["texCoord"].integer(value["texCoord"].integer());
    const std::optional<std::uint32_t> set = take_uv_set(sources, n);
    if (!set) {
        document.warn("textures that need a third set of coordinates in one material are left out");
        return {};
    }
    return {.image = reading.images.use(document, texture["source"]),
            .sampler = read_sampler(document.item("samplers", texture["sampler"])),
            .uv_set = *set,
            .uv_transform = read_uv_transform(transform)};
}

Material read_material(Reading& reading, Value value, UvSources& sources) {
    const Value metal_rough = value["pbrMetallicRoughness"];
    const Value alpha_mode = value["alphaMode"];
    const float strength = value.extension("KHR_materials_emissive_strength")["emissiveStrength"].number(1);
    Material material{.base_color = metal_rough["baseColorFactor"].vector(glm::vec4(1)),
                      .metallic = metal_rough["metallicFactor"].number(1),
                      .roughness = metal_rough["roughnessFactor"].number(1),
                      .emissive = strength * value["emissiveFactor"].vector(glm::vec3(0)),
                      .normal_scale = value["normalTexture"]["scale"].number(1),
                      .occlusion_strength = value["occlusionTexture"]["strength"].number(1),
                      .alpha_mode = alpha_mode.one_of(alpha_names, alpha_mode.text("OPAQUE")).mode,
                      .alpha_cutoff = value["alphaCutoff"].number(0.5F),
                      .double_sided = value["doubleSided"].flag(),
                      .unlit = static_cast<bool>(value.extension("KHR_materials_unlit")),
                      .name = value.name()};
    for (const MapSlot& slot : map_slots) {
        const Value owner = slot.in_metal_rough ? metal_rough : value;
        material.*slot.map = read_map(reading, owner[slot.gltf_name], sources);
    }
    return material;
}

}  // namespace

void read_materials(Reading& reading) {
    for (const Value value : reading.document.root()["materials"].items())
        reading.scene.materials.push_back(read_material(reading, value, reading.uv_sources.emplace_back()));
}

}  // namespace texelink::gltf
