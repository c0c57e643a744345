#include "cpu/jit/site.hpp"

#include "base/shapes.hpp"
#include "cpu/simd/ops.hpp"
#include "cpu/texture/texture_rules.hpp"

namespace texelink::cpu::jit {
namespace {

Binding changed_if(bool bound) { return bound ? Binding::changed : Binding::failed; }

bool holds(const Site& site, std::uint64_t value) { return value - site.valid_from < site.valid_count; }

bool bind_region(Site& site, const Target& target, const Region& region) {
    if (region.size < target.span || region.size > max_resource_bytes || (target.stores && !region.writable))
        return false;
    site.data = region.data;
    site.last = static_cast<std::uint32_t>(region.size - target.span);
    site.shift = target.lowest - region.address;
    site.valid_from = region.address;
    site.valid_count = region.size;
    return true;
}

/// A block's shared or local memory, whose addresses have these upper words.
bool bind_own(Site& site, const Target& target, const Block& block, bool local, std::uint64_t window) {
    site.form = {.local = local};
    site.lanes = static_cast<std::uint32_t>(block.lanes);
    return bind_region(site, target,
                       {.address = window << 32,
                        .size = local ? block.program->local_bytes : block.shared.size(),
                        .data = local ? block.local : block.shared.data(),
                        .writable = true});
}

Binding bind_memory(Site& site, const Target& target, const Block& block) {
    const Op& op = *target.op;
    if (target.origins.empty())
        return site.valid_count != 0 ? Binding::kept
                                     : changed_if(bind_own(site, target, block, op.space == ptx::Space::local, 0));

    const auto address = [&](std::uint32_t index) {
        const Origin origin = target.origins[index];
        return std::uint64_t{block.registers[origin.high][block.first]} << 32 |
               block.registers[origin.low][block.first];
    };
    if (site.valid_count != 0 && holds(site, address(site.origin))) return Binding::kept;
    site.valid_count = 0;
    for (site.origin = 0; site.origin < target.origins.size(); ++site.origin) {
        const std::uint64_t pointer = address(site.origin);
        const ptx::Space space = space_of(op, pointer);
        if (space != ptx::Space::global)
            return changed_if(bind_own(site, target, block, space == ptx::Space::local, pointer >> 32));
        // A loop's pointer often stands outside its memory, by as much as the accesses' offset.
        const Region* region = region_at(block, pointer);
        if (region == nullptr) region = region_at(block, pointer + target.lowest);
        if (region == nullptr) continue;
        site.form = {};
        return changed_if(bind_region(site, target, *region));
    }
    return Binding::failed;
}

bool bind_surface(Site& site, const Op& op, const SurfaceState& surface) {
    const ImageMemory& image = *surface.image;
    const std::uint32_t level = surface.level;
    const std::uint32_t bytes = op.access_bytes();
    const std::uint32_t row_bytes = image.size[0][level] * image.format->texel_bytes() / bytes * bytes;
    const bool allowed = op.code == Opcode::surface_load || surface.writable;
    if (!allowed || row_bytes == 0 || !addresses(op.geometry, image.geometry, true)) return false;
    site.form = {};
    site.data = image.data + image.offset[level];
    site.last = static_cast<std::uint32_t>(image.bytes - image.offset[level] - bytes);
    site.size[0][0] = row_bytes;
    site.size[1][0] = image.size[1][level];
    site.size[2][0] = image.slices(level);
    site.row_pitch[0] = image.row_pitch[level];
    site.slice_pitch[0] = image.slice_pitch[level];
    return true;
}

bool bind_texture(Site& site, const Op& op, const TextureState& texture) {
    const ImageMemory& image = *texture.image;
    const bool suits = addresses(op.geometry, image.geometry, false) &&
                       (image.geometry != Geometry::buffer || op.fetch == Fetch::integer) &&
                       op.type.is_float() == (texture.element == Element::f32);
    if (!suits || image.bytes < image.format->texel_bytes()) return false;
    const Filtering filtering = filtering_of(op, texture);
    site.form = {.format = image.format,
                 .address = filtering.address,
                 .integers = texture.element != Element::f32,
                 .normalized = texture.sampler.normalized,
                 .linear = filtering.linear,
                 .seamless = filtering.seamless,
                 .has_levels = texture.levels > 1,
                 .two_levels = filtering.two_levels};
    site.data = image.data;
    site.last = static_cast<std::uint32_t>(image.bytes - image.format->texel_bytes());
    site.size = image.size;
    site.offset = image.offset;
    site.row_pitch = image.row_pitch;
    site.slice_pitch = image.slice_pitch;
    site.last_layer = image.layers - 1;
    site.last_level = texture.levels - 1;
    site.bias = texture.bias;
    site.min_lod = texture.min_lod;
    site.max_lod = texture.max_lod;
    site.border = texture.border;
    site.srgb = &srgb_table();
    return true;
}

bool same_in_all(const Register& value, const Block& block) {
    if (value.uniform()) return true;
    std::uint32_t differences = 0;
    for (std::size_t lane = block.begin; lane < block.end; ++lane)
        differences |= (value.lanes[lane] ^ value.lanes[block.first]) & block.active[lane];
    return differences == 0;
}

Binding bind_image(Site& site, const Op& op, const Block& block) {
    const Register& handles = block.in(op, ImageOperand::handle);
    if (!same_in_all(handles, block)) return Binding::failed;
    const std::uint32_t handle = handles[block.first];
    if (holds(site, handle)) return Binding::kept;
    bool bound = false;
    if (op.code == Opcode::fetch) {
        const TextureState* texture = find(block.bindings->textures, handle);
        bound = texture != nullptr && bind_texture(site, op, *texture);
    } else {
        const SurfaceState* surface = find(block.bindings->surfaces, handle);
        bound = surface != nullptr && bind_surface(site, op, *surface);
    }
    site.valid_from = handle;
    site.valid_count = bound ? 1 : 0;
    return changed_if(bound);
}

}  // namespace

Binding bind(Site& site, const Target& target, const Block& block) {
    return target.op->access == Access::none ? bind_memory(site, target, block) : bind_image(site, *target.op, block);
}

}  // namespace texelink::cpu::jit
