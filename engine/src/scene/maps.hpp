#pragma once

#include <array>
#include <string_view>

#include "texelink/scene/scene_data.hpp"

namespace texelink {

/// One of a material's maps.
struct MapSlot {
    MaterialMap Material::* map;
    std::string_view name;
    std::string_view gltf_name;
    bool in_metal_rough = false;  ///< Whether glTF has it in pbrMetallicRoughness.
};

/// Those that show most come first.
inline constexpr auto map_slots = std::to_array<MapSlot>({
    {&Material::base_color_map, "base_color_map", "baseColorTexture", true},
    {&Material::emissive_map, "emissive_map", "emissiveTexture"},
    {&Material::normal_map, "normal_map", "normalTexture"},
    {&Material::metal_rough_map, "metal_rough_map", "metallicRoughnessTexture", true},
    {&Material::occlusion_map, "occlusion_map", "occlusionTexture"},
});

}  // namespace texelink
