#pragma once

// The light that a point sends towards the eye.

#include "scene/hit.cuh"
#include "scene/reflectance.cuh"

namespace texelink::scene {

struct Patch {
    Vec3 point;
    Vec3 face;  ///< The triangle's normal, on the side that is seen.
    Vec3 normal;
    Vec3 to_eye;
    Vec3 color;
    float metallic;
    float roughness;
};

TEXELINK_DEVICE float3 in_sky(const Surroundings& around, Vec3 direction) {
    const auto [cosine, sine] = around.turn;
    return {cosine * direction.x - sine * direction.z, direction.y, sine * direction.x + cosine * direction.z};
}

TEXELINK_DEVICE Vec3 glossy_light(const Surroundings& around, Vec3 direction, float roughness) {
    const auto last = static_cast<float>(around.glossy.levels() - 1);
    return around.gain * xyz(around.glossy.sample_level(in_sky(around, direction), roughness * last));
}

TEXELINK_DEVICE Vec3 backdrop(const Surroundings& around, Vec3 direction) {
    if (around.backdrop_blur > 0) return glossy_light(around, direction, around.backdrop_blur);
    return around.gain * xyz(around.sky.sample_level(in_sky(around, direction), 0));
}

/// Karis's split sum, with Fdez-Aguera's term for the light that meets more than one facet, so that none is lost.
TEXELINK_DEVICE Vec3 from_surroundings(const Surroundings& around, const Patch& patch) {
    const float cosine = dot(patch.normal, patch.to_eye);
    const Vec3 glossy = glossy_light(around, 2 * cosine * patch.normal - patch.to_eye, patch.roughness);
    const Vec3 matte = around.gain * xyz(around.matte.sample_level(in_sky(around, patch.normal), 0));
    const auto last = static_cast<float>(around.response.width() - 1);
    const float4 response =
        around.response.sample({__saturatef(fabsf(cosine)) * last + 0.5F, patch.roughness * last + 0.5F});
    const float missed = 1 - response.x - response.y;

    const auto reflected = [&](Vec3 gloss, Vec3 beneath) {
        const Vec3 once = response.x * gloss + splat(response.y);
        const Vec3 mean = mix(gloss, splat(1), 1 / 21.0F);
        const Vec3 again = missed * once * mean / (splat(1) - missed * mean);
        return once * glossy + (again + beneath * (splat(1) - once - again)) * matte;
    };
    return mix(reflected(splat(dielectric_gloss), patch.color), reflected(patch.color, {}), patch.metallic);
}

/// The share of a lamp that a point sees: a tent over 4 by 4 texels of its shadow map, in four gathers.
TEXELINK_DEVICE float unshadowed(const Lamps& lamps, const Lamp& lamp, const Patch& patch, Vec3 to_lamp) {
    unsigned layer = lamp.first_shadow;
    if (lamp.shadow_count == 6) {
        const float largest = fmaxf(fabsf(to_lamp.x), fmaxf(fabsf(to_lamp.y), fabsf(to_lamp.z)));
        const auto face = [&](float along, unsigned first) { return first + (along > 0 ? 1 : 0); };
        unsigned chosen = face(to_lamp.z, 4);
        if (fabsf(to_lamp.y) == largest) chosen = face(to_lamp.y, 2);
        if (fabsf(to_lamp.x) == largest) chosen = face(to_lamp.x, 0);
        layer += chosen;
    }
    const Eye eye = lamps.eyes[layer];
    const auto side = static_cast<float>(lamps.shadows.width());

    // Lifted off its surface by the filter's reach, the point cannot be shadowed by that surface.
    const float texel = 2 / (side * eye.scale.x) * (eye.orthographic != 0 ? 1 : project(eye, patch.point).depth);
    const float cosine = dot(patch.face, row(eye.to_camera, 2));
    const float lift = texel * (0.5F + 2.5F * sqrtf(__saturatef(1 - cosine * cosine)));
    const Projected seen = project(eye, patch.point + lift * patch.face);

    const Vec2 place = 0.5F * side * (seen.place + Vec2{1, 1}) - Vec2{0.5F, 0.5F};
    const Vec2 first{floorf(place.x), floorf(place.y)};
    const Vec2 share = place - first;
    const auto lit = [&](float depth) { return depth == 0 || depth >= seen.depth * 0.99999F ? 1.0F : 0.0F; };
    const auto weights = [](float past, int pair) {
        return pair == 0 ? Vec2{1 - past, 2 - past} : Vec2{1 + past, past};
    };
    float sum = 0;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
        const int right = k % 2;
        const int below = k / 2;
        const float2 between{first.x + 2.0F * static_cast<float>(right), first.y + 2.0F * static_cast<float>(below)};
        const float4 depths = lamps.shadows.gather(between, layer);
        const Vec2 across = weights(share.x, right);
        const Vec2 down = weights(share.y, below);
        sum += down.x * (across.x * lit(depths.w) + across.y * lit(depths.z)) +
               down.y * (across.x * lit(depths.x) + across.y * lit(depths.y));
    }
    return sum / 16;
}

TEXELINK_DEVICE Vec3 from_lamp(const Lamps& lamps, const Lamp& lamp, const Patch& patch) {
    Vec3 to_lamp = -lamp.direction;
    float arriving = lamps.gain;
    if (lamp.directional == 0) {
        const Vec3 offset = lamp.position - patch.point;
        const float square = fmaxf(dot(offset, offset), 1e-30F);
        const float out = square * lamp.inverse_range * lamp.inverse_range;
        to_lamp = rsqrtf(square) * offset;
        const float cone = __saturatef(lamp.cone_shift - lamp.cone_scale * dot(to_lamp, lamp.direction));
        arriving *= cone * cone * __saturatef(1 - out * out) / square;
    }
    const float cosine = dot(patch.normal, to_lamp);
    arriving *= cosine;
    if (!(arriving > 0)) return {};
    if (lamp.shadow_count > 0) arriving *= unshadowed(lamps, lamp, patch, to_lamp);

    const float alpha = alpha_of(patch.roughness);
    const Vec3 half = unit(to_lamp + patch.to_eye, patch.normal);
    const float mirrored = facet_density(__saturatef(dot(patch.normal, half)), alpha) * visibility(cosine, alpha) *
                           visibility(fabsf(dot(patch.normal, patch.to_eye)), alpha);
    const float fresnel = fresnel_share(dot(patch.to_eye, half));
    const Vec3 dielectric =
        mix((1 / pi) * patch.color, splat(mirrored), dielectric_gloss + (1 - dielectric_gloss) * fresnel);
    const Vec3 metal = mirrored * mix(patch.color, splat(1), fresnel);
    return arriving * lamp.color * mix(dielectric, metal, patch.metallic);
}

/// With the share of what lies behind that it hides.
TEXELINK_DEVICE float4 light_of(const Hit& hit, const Coat& coat, const Ray& ray, const Surroundings& around,
                                const Lamps& lamps) {
    const Finish& finish = coat.finish();
    const float4 base = coat.base_color();
    const float cover = coat.is(Finish::blended) ? __saturatef(base.w) : 1;
    if (coat.is(Finish::unlit)) return with_w(xyz(base), cover);

    const float4 packed = coat.sample(Finish::metal_rough);
    const Patch patch{.point = hit.point,
                      .face = hit.side * hit.face,
                      .normal = coat.normal(),
                      .to_eye = -unit(ray.direction),
                      .color = xyz(base),
                      .metallic = __saturatef(finish.metallic * packed.z),
                      .roughness = __saturatef(finish.roughness * packed.y)};
    const float open = 1 + finish.occlusion_strength * (coat.sample(Finish::occlusion).x - 1);
    Vec3 light = finish.emission * xyz(coat.sample(Finish::emissive)) + open * from_surroundings(around, patch);
#pragma unroll 1
    for (unsigned index = 0; index < lamps.count; ++index) light = light + from_lamp(lamps, lamps.table[index], patch);
    return with_w(light, cover);
}

/// Khronos's PBR Neutral curve, which keeps base colours as they are, and bleaches only highlights.
TEXELINK_DEVICE Vec3 neutral(Vec3 light) {
    constexpr float knee = 0.76F;
    const float least = fminf(light.x, fminf(light.y, light.z));
    light = light - splat(least < 0.08F ? least - 6.25F * least * least : 0.04F);
    const float peak = fmaxf(light.x, fmaxf(light.y, light.z));
    if (peak < knee) return light;
    const float new_peak = 1 - (1 - knee) * (1 - knee) / (peak + 1 - 2 * knee);
    return mix(splat(new_peak), (new_peak / peak) * light, 1 / (0.15F * (peak - new_peak) + 1));
}

}  // namespace texelink::scene
