#version 450

layout(local_size_x = 8, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    imageStore(target, at, textureLod(source, mapped(at), 0.0));
}
