#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

#include "effects.hpp"

using texelink::Surface2D;
using texelink::Texture2D;

/// Tone-maps the scene, and veils it in mist by its depth. The formats make no difference to a kernel.
__global__ void haze(Texture2D<> color, Texture2D<> depth, Texture2D<> mist, Surface2D<> output) {
    const int2 at{static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
                  static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)};
    const float4 light = color.fetch(at);
    const float4 veil = mist.fetch(at);
    const float share = thickest_mist * depth.fetch(at).x;
    const auto blend = [&](float scene, float misty) { return (1 - share) * scene / (1 + scene) + share * misty; };
    output.store({blend(light.x, veil.x), blend(light.y, veil.y), blend(light.z, veil.z), 1}, at.x, at.y);
}
