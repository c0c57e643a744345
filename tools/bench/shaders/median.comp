#version 450

layout(local_size_x = 32, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    float window[9];
    int count = 0;
    for (int dy = -1; dy <= 1; ++dy) {
        for (int dx = -1; dx <= 1; ++dx)
            window[count++] = texelFetch(source, clamp(at + ivec2(dx, dy), ivec2(0), ivec2(c.width, c.height) - 1), 0).r;
    }
    for (int i = 1; i < 9; ++i) {
        const float value = window[i];
        int j = i;
        for (; j > 0 && window[j - 1] > value; --j) window[j] = window[j - 1];
        window[j] = value;
    }
    imageStore(target, at, grey(window[4]));
}
