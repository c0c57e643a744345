#version 450

layout(local_size_x = 32, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    const vec3 v = 1.0 - exp(-1.5 * texelFetch(source, at, 0).rgb);
    // A storage image cannot be sRGB, so the shader encodes as the kernel's store() does.
    const vec3 encoded = mix(1.055 * pow(v, vec3(1.0 / 2.4)) - 0.055, 12.92 * v, lessThanEqual(v, vec3(0.0031308)));
    imageStore(target, at, vec4(encoded, 1.0));
}
