#include "scene/raster.hpp"

#include <cstddef>

#include "base/fail.hpp"
#include "interop/queue.hpp"
#include "scene0.vert.spv.hpp"
#include "scene1.frag.spv.hpp"
#include "scene10.frag.spv.hpp"
#include "scene11.frag.spv.hpp"
#include "scene12.frag.spv.hpp"
#include "scene13.frag.spv.hpp"
#include "scene14.frag.spv.hpp"
#include "scene15.frag.spv.hpp"
#include "scene2.frag.spv.hpp"
#include "scene29.frag.spv.hpp"
#include "scene3.frag.spv.hpp"
#include "scene4.frag.spv.hpp"
#include "scene5.frag.spv.hpp"
#include "scene6.frag.spv.hpp"
#include "scene7.frag.spv.hpp"
#include "scene8.vert.spv.hpp"
#include "scene9.frag.spv.hpp"

namespace texelink::scene {
namespace {

// As in shaders/scene/scene.glsl.
constexpr unsigned writes_depth = 1;
constexpr unsigned writes_ids = 2;
constexpr unsigned writes_triangles = 4;
constexpr unsigned cuts = 8;
constexpr unsigned peels = 16;
constexpr unsigned both_hands = 2;

struct Constants {
    glm::vec3 u_row{0};
    float alpha = 1;
    glm::vec3 v_row{0};
    float cutoff = 0;
    unsigned uv_set = 0;
    unsigned cameras = 1;
    unsigned hand = 0;
    unsigned layer = 0;
};

/// With less alpha than this, a blended surface is not there at all.
constexpr float least_blended_alpha = 0.01F;

std::span<const std::uint32_t> fragment_shader(unsigned variant) {
    const std::array<std::span<const std::uint32_t>, 16> shaders{{{},
                                                                  scene1_frag_spv,
                                                                  scene2_frag_spv,
                                                                  scene3_frag_spv,
                                                                  scene4_frag_spv,
                                                                  scene5_frag_spv,
                                                                  scene6_frag_spv,
                                                                  scene7_frag_spv,
                                                                  {},
                                                                  scene9_frag_spv,
                                                                  scene10_frag_spv,
                                                                  scene11_frag_spv,
                                                                  scene12_frag_spv,
                                                                  scene13_frag_spv,
                                                                  scene14_frag_spv,
                                                                  scene15_frag_spv}};
    if ((variant & peels) != 0) return scene29_frag_spv;
    return shaders.at(variant);
}

bool takes(Sweep::Surfaces surfaces, const Group& group) {
    return surfaces == Sweep::Surfaces::all ||
           (surfaces == Sweep::Surfaces::peeled) == (group.alpha_mode == AlphaMode::blend);
}

unsigned variant_of(const Sweep& sweep, const Group& group) {
    return (sweep.depth != nullptr ? writes_depth : 0) | (sweep.ids != nullptr ? writes_ids : 0) |
           (sweep.triangles != nullptr ? writes_triangles : 0) | (group.alpha_mode != AlphaMode::opaque ? cuts : 0) |
           (sweep.surfaces == Sweep::Surfaces::peeled ? peels : 0);
}

Constants cut_of(const Material& material) {
    const glm::mat2x3 rows = glm::transpose(material.base_color_map.uv_transform);
    return {.u_row = rows[0],
            .alpha = material.base_color.w,
            .v_row = rows[1],
            .cutoff = material.alpha_mode == AlphaMode::mask ? material.alpha_cutoff : least_blended_alpha,
            .uv_set = material.base_color_map.uv_set};
}

}  // namespace

DrawList::DrawList(Context& context, const Geometry& geometry, unsigned camera_count)
    : cameras(camera_count),
      eyes(table_for<Eye>(context, cameras, "cameras")),
      draws(table_for<VkDrawIndexedIndirectCommand>(context, std::size_t{3} * geometry.batch_count, "draws")),
      list_draws_(geometry.module.kernel("list_draws")) {
    if (std::uint64_t{cameras} * geometry.instance_count > INT32_MAX) {
        fail(ErrorCode::unsupported, "{} cameras of {} instances are more than the {} that one call can draw", cameras,
             geometry.instance_count, INT32_MAX);
    }
}

void DrawList::update(Frame& frame, const Geometry& geometry) {
    if (sieve) {
        sieve->update(frame, geometry, eyes);
        return;
    }
    if (version_ == geometry.version()) return;
    const auto launch = [&](ComputePass& pass) {
        pass.launch(list_draws_, for_each(geometry.batch_count), geometry.batches.pointer(), geometry.hands.pointer(),
                    draws.pointer(), cameras, geometry.batch_count);
    };
    frame.compute({reads(geometry.batches), reads(geometry.hands), writes(draws)}, launch, "list draws");
    version_ = geometry.version();
}

void DrawList::draw(RenderPass& pass, const Geometry& geometry, const Group& group, unsigned hand) const {
    if (!sieve) {
        pass.draw_indexed_indirect(draws, group.count, hand * geometry.batch_count + group.first);
        return;
    }
    const unsigned first = geometry.batch_list[group.first].first_instance;
    const Batch& last = geometry.batch_list[group.first + group.count - 1];
    const unsigned count = last.first_instance + last.instance_count - first;
    pass.draw_indexed_indirect(sieve->draws, count * cameras, (hand * geometry.instance_count + first) * cameras);
}

Rasteriser::Rasteriser(Context& context, const Geometry& geometry, Materials& materials)
    : context_(context), geometry_(geometry), materials_(materials) {
    const vulkan::Enabled& enabled = detail::Queue(context).device().enabled;
    for (const auto& [has, name] :
         {std::pair(enabled.primitive_ids, "geometryShader"), std::pair(enabled.output_layer, "shaderOutputLayer"),
          std::pair(enabled.indirect_first_instance, "drawIndirectFirstInstance")}) {
        if (!has) fail(ErrorCode::unsupported, "scenes need a Vulkan device with the feature {}", name);
    }
}

const Pipeline& Rasteriser::pipeline(unsigned variant, unsigned hand) {
    Pipeline& made = pipelines_[{variant, hand}];
    if (made) return made;
    PipelineDesc desc{.vertex = scene0_vert_spv,
                      .fragment = fragment_shader(variant),
                      .vertex_layout = {sizeof(Corner), {{VK_FORMAT_R32G32B32_SFLOAT, offsetof(Corner, position)}}},
                      .depth_test = true,
                      .cull_back = hand != both_hands};
    desc.depth_compare = VK_COMPARE_OP_GREATER_OR_EQUAL;
    desc.front_clockwise = hand == 1;
    if ((variant & cuts) != 0) {
        desc.vertex = scene8_vert_spv;
        desc.vertex_layout.attributes.push_back({VK_FORMAT_R32G32_SFLOAT, offsetof(Corner, uv)});
    }
    made = Pipeline::create(context_, desc);
    return made;
}

void Rasteriser::draw(Frame& frame, const DrawList& list, const Sweep& sweep) {
    while (cutters_.size() < geometry_.groups.size()) {
        const unsigned material = geometry_.groups[cutters_.size()].material;
        cutters_.push_back(material == none ? nullptr : &materials_.base_color(context_, frame, material));
    }
    RenderTarget target{.depth_buffer = true};
    target.layers = list.cameras;
    // Depth is reversed, which gives floats an even precision out to infinity.
    target.clear_depth = 0;
    std::size_t more = 0;
    for (const Image* image : {sweep.depth, sweep.ids, sweep.triangles}) {
        if (image != nullptr) (target.color == nullptr ? target.color : target.more_colors.at(more++)) = image;
    }
    frame.render(target, [&](RenderPass& pass) {
        pass.bind_vertices(geometry_.corners);
        pass.bind_indices(list.sieve ? list.sieve->indices : geometry_.indices);
        for (std::size_t index = 0; index < geometry_.groups.size(); ++index) {
            if (takes(sweep.surfaces, geometry_.groups[index])) draw_group(pass, list, sweep, index);
        }
    });
}

void Rasteriser::draw_group(RenderPass& pass, const DrawList& list, const Sweep& sweep, std::size_t index) {
    const Group& group = geometry_.groups[index];
    const unsigned variant = variant_of(sweep, group);
    std::array<ShaderBinding, 7> bindings{read_only(list.eyes), read_only(geometry_.placements),
                                          read_only(geometry_.batches), read_only(geometry_.extras)};
    std::size_t count = 2;
    Constants constants;
    if ((variant & cuts) != 0) {
        constants = cut_of(materials_[group.material]);
        bindings[4] = sampled(*cutters_[index], materials_[group.material].base_color_map.sampler);
        count = 5;
    }
    if ((variant & peels) != 0) {
        constants.layer = sweep.last_depth != nullptr ? 1 : 0;
        bindings[5] = sampled(*sweep.solid_depth, point_clamp);
        bindings[6] = sampled(sweep.last_depth != nullptr ? *sweep.last_depth : *sweep.solid_depth, point_clamp);
        count = 7;
    }
    constants.cameras = list.cameras;
    const bool culls = !group.double_sided && sweep.surfaces != Sweep::Surfaces::casters;
    for (constants.hand = 0; constants.hand <= both_hands; ++constants.hand) {
        if (culls == (constants.hand == both_hands)) continue;
        pass.bind(pipeline(variant, constants.hand), std::span<const ShaderBinding>(bindings).first(count));
        pass.push(bytes_of(constants));
        list.draw(pass, geometry_, group, constants.hand);
    }
}

}  // namespace texelink::scene
