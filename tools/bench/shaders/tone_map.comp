#version 450

layout(local_size_x = 32, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    const vec3 v = texelFetch(source, at, 0).rgb;
    const vec3 curved = clamp(v * (2.51 * v + 0.03) / (v * (2.43 * v + 0.59) + 0.14), 0.0, 1.0);
    imageStore(target, at, vec4(pow(curved, vec3(1.0 / 2.2)), 1.0));
}
