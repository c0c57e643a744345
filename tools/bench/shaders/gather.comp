#version 450

layout(local_size_x = 8, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    const vec2 from = mapped(at);
    const vec2 texel = 1.0 / vec2(c.width, c.height);
    vec4 sums = vec4(0.0);
    for (int j = -1; j <= 1; j += 2) {
        for (int i = -1; i <= 1; i += 2)
            sums += clamp(8.0 * textureGather(source, from + vec2(i, j) * texel) - 3.5, 0.0, 1.0);
    }
    imageStore(target, at, grey(dot(sums, vec4(1.0 / 16.0))));
}
