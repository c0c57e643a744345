#version 450

layout(local_size_x = 16, local_size_y = 16) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    const vec2 p = centred(at);
    const float away = 1.0 / (p.y + 0.1 * p.x + 0.8);
    imageStore(target, at, textureLod(source, vec2(p.x * away, away), log2(3.0 * away)));
}
