#include "scene/lighting.hpp"

#include <cmath>

namespace texelink::scene {
namespace {

constexpr unsigned most_shadow_maps = 256;
constexpr std::uint64_t most_shadow_texels = std::uint64_t{1} << 24;
/// A spot that is wider than this, in radians from its axis, takes a cube of shadow maps.
constexpr float widest_flat_spot = 1;

Lamp lamp_of(const Light& light, unsigned node) {
    Lamp lamp{.color = on_device(light.intensity * light.color),
              .node = node,
              .directional = light.kind == Light::Kind::directional ? 1U : 0U,
              .inverse_range = light.range > 0 ? 1 / light.range : 0,
              .cone_shift = 1,
              .shadow_count = light.kind == Light::Kind::directional ? 1U : 6U,
              .shadow_slope = 1};
    if (light.kind != Light::Kind::spot) return lamp;
    lamp.cone_scale = 1 / std::max(std::cos(light.inner_cone) - std::cos(light.outer_cone), 0.001F);
    lamp.cone_shift = -std::cos(light.outer_cone) * lamp.cone_scale;
    if (light.outer_cone <= widest_flat_spot) {
        lamp.shadow_count = 1;
        lamp.shadow_slope = std::tan(std::max(light.outer_cone, 0.001F));
    }
    return lamp;
}

}  // namespace

Lighting::Lighting(Context& context, const Geometry& geometry, const SceneData& data, unsigned shadow_size)
    : place_lamps_(geometry.module.kernel("place_lamps")) {
    std::vector<Lamp> lamps;
    for (unsigned node = 0; node < data.nodes.size(); ++node) {
        if (!data.nodes[node].light) continue;
        Lamp& lamp = lamps.emplace_back(lamp_of(data.lights[*data.nodes[node].light], node));
        if (shadow_size == 0 || shadow_count_ + lamp.shadow_count > most_shadow_maps) lamp.shadow_count = 0;
        lamp.first_shadow = shadow_count_;
        shadow_count_ += lamp.shadow_count;
    }
    unsigned side = shadow_count_ > 0 ? shadow_size : 1;
    while (shadow_count_ > 1 && std::uint64_t{side} * side * shadow_count_ > most_shadow_texels) side /= 2;
    // A margin keeps the filter, and the lift of its point, inside the map.
    for (Lamp& lamp : lamps) lamp.shadow_slope *= 1 + 16 / static_cast<float>(side);

    const unsigned layers = std::max(shadow_count_, 1U);
    count_ = count_of(lamps);
    lamps_ = table_of(context, lamps, "lights");
    shadows_ = context.create_image({.format = VK_FORMAT_R32_SFLOAT,
                                     .extent = {side, side},
                                     .shape = Shape::d2_array,
                                     .layers = layers,
                                     .name = "shadows"});
    list_.emplace(context, geometry, layers);
}

void Lighting::update(Frame& frame, const Geometry& geometry, Rasteriser& rasteriser) {
    if (count_ == 0 || version_ == geometry.version()) return;
    const auto launch = [&](ComputePass& pass) {
        pass.launch(place_lamps_, for_each(count_), lamps_.pointer(), list_->eyes.pointer(), geometry.worlds.pointer(),
                    geometry.reach(), count_);
    };
    frame.compute({writes(lamps_), writes(list_->eyes), reads(geometry.worlds), reads(geometry.reaches)}, launch,
                  "place lights");
    if (shadow_count_ > 0) {
        list_->update(frame, geometry);
        rasteriser.draw(frame, *list_, {.surfaces = Sweep::Surfaces::casters, .depth = &shadows_});
    }
    version_ = geometry.version();
}

void Lighting::list(std::vector<Use>& uses) const {
    uses.insert(uses.end(), {reads(lamps_), reads(list_->eyes), reads(shadows_)});
}

Lamps Lighting::lamps(float gain) const {
    return {table_in<Lamp>(lamps_), table_in<Eye>(list_->eyes),
            shadows_.texture({.filter = Filter::point, .mip_filter = Filter::point, .normalized = false})
                .as<Texture2DArray<>>(),
            count_, gain};
}

}  // namespace texelink::scene
