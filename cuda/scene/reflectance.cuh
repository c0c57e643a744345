#pragma once

// The terms of glTF's metal-rough model, from appendix B of its specification. `alpha` is the roughness squared.

#include "scene/space.cuh"

namespace texelink::scene {

/// The share of light that a dielectric mirrors at 0 degrees.
inline constexpr float dielectric_gloss = 0.04F;

/// A lamp has no size, so a perfect mirror would show it nowhere, or infinitely bright.
TEXELINK_DEVICE float alpha_of(float roughness) { return fmaxf(roughness * roughness, 0.002F); }

/// Schlick's: how far the reflectance has gone from its value at 0 degrees towards 1.
TEXELINK_DEVICE float fresnel_share(float cosine) {
    const float x = __saturatef(1 - cosine);
    return x * x * x * x * x;
}

/// GGX's density of facets at this angle from the normal.
TEXELINK_DEVICE float facet_density(float cosine, float alpha) {
    const float spread = __saturatef(1 - cosine * cosine) + cosine * cosine * alpha * alpha;
    return alpha * alpha / (pi * spread * spread);
}

/// Smith's masking of one direction, over twice its cosine.
TEXELINK_DEVICE float visibility(float cosine, float alpha) {
    return 1 / (cosine + sqrtf(alpha * alpha + (1 - alpha * alpha) * cosine * cosine));
}

}  // namespace texelink::scene
