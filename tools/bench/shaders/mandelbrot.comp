#version 450

layout(local_size_x = 8, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    const vec2 start = 1.8 * centred(at) - vec2(0.6, 0.0);
    vec2 z = start;
    int steps = 0;
    for (; steps < 255 && dot(z, z) < 4.0; ++steps) z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + start;
    imageStore(target, at, grey(steps / 255.0));
}
