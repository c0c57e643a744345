#version 450

layout(local_size_x = 256) in;
#include "job.glsl"

layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };

void main() {
    const int i = int(gl_GlobalInvocationID.x);
    if (i >= c.width * c.height) return;
    const int x = i % c.width;
    const int y = i / c.width;
    target[(c.height - 1 - y) * c.width + x] = source[i];
}
