#version 450

layout(local_size_x = 16, local_size_y = 16) in;
#include "job.glsl"

layout(binding = 0) uniform samplerCube source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    const vec2 p = centred(at);
    imageStore(target, at, textureLod(source, vec3(2.0 * p, 0.5 - 2.0 * dot(p, p)), 0.0));
}
