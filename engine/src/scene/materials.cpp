#include "scene/materials.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace texelink::scene {
namespace {

struct Slot {
    MaterialMap Material::* map;
    bool is_color;
};

/// In the order of Finish::Slot.
constexpr std::array<Slot, Finish::slot_count> slots{{{&Material::base_color_map, true},
                                                      {&Material::metal_rough_map, false},
                                                      {&Material::normal_map, false},
                                                      {&Material::occlusion_map, false},
                                                      {&Material::emissive_map, true}}};

Finish factors_of(const Material& material) {
    return {
        .color = on_device(glm::vec3(material.base_color)),
        .alpha = material.base_color.w,
        .emission = on_device(material.emissive),
        .flags = (material.unlit ? Finish::unlit : 0) | (material.alpha_mode == AlphaMode::blend ? Finish::blended : 0),
        .metallic = material.metallic,
        .roughness = material.roughness,
        .normal_scale = material.normal_scale,
        .occlusion_strength = material.occlusion_strength};
}

}  // namespace

Materials::Materials(std::vector<Material> materials, std::vector<HostImage> images)
    : materials_(std::move(materials)), sources_(std::move(images)) {
    materials_.emplace_back();
}

const Image& Materials::image(Context& context, Frame& frame, unsigned index, bool is_color) {
    if (const auto found = images_.find({index, is_color}); found != images_.end()) return found->second;
    const HostImage& source = sources_[index];
    ImageDesc desc = source.desc();
    if (is_color && desc.format == VK_FORMAT_R8G8B8A8_UNORM) desc.format = VK_FORMAT_R8G8B8A8_SRGB;
    desc.levels = full_mip_count(desc.extent);
    desc.name = fmt::format("image {}{}", index, is_color ? " as colour" : "");
    std::vector<std::byte> texels(desc.packed_size());
    std::ranges::copy(source.bytes(), texels.begin());
    Image made = context.create_image(desc);
    made.upload_bytes(texels);
    if (source.desc().levels < desc.levels) frame.generate_mips(made);
    return images_.emplace(std::pair(index, is_color), std::move(made)).first->second;
}

const Image& Materials::base_color(Context& context, Frame& frame, unsigned index) {
    if (const auto source = materials_[index].base_color_map.image) return image(context, frame, *source, true);
    if (!white_) {
        HostImage white({.transport = Transport::none, .name = "white"});
        white.set({}, {1, 1, 1, 1});
        white_ = context.create_image(white);
    }
    return white_;
}

void Materials::prepare(Context& context, Frame& frame, bool for_color) {
    if (table_ && (has_color_ || !for_color)) return;
    std::vector<Finish> finishes;
    for (const Material& material : materials_) {
        Finish& finish = finishes.emplace_back(factors_of(material));
        for (unsigned slot = 0; slot < slots.size(); ++slot) {
            const MaterialMap& map = material.*slots[slot].map;
            if (!map.image || (!for_color && slot != Finish::normal)) continue;
            textures_.push_back(image(context, frame, *map.image, slots[slot].is_color).texture(map.sampler));
            const glm::mat3x2& by = map.uv_transform;
            finish.flags |= 1U << slot;
            finish.maps[slot] = {textures_.back().as<Texture2D<>>(),
                                 {{by[0].x, by[1].x, by[2].x}, {by[0].y, by[1].y, by[2].y}},
                                 map.uv_set};
        }
    }
    table_ = table_of(context, finishes, "materials");
    has_color_ = for_color;
}

void Materials::list(std::vector<Use>& uses) const {
    uses.push_back(reads(table_));
    for (const auto& [key, image] : images_) uses.push_back(reads(image));
}

}  // namespace texelink::scene
