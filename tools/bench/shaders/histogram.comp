#version 450

layout(local_size_x = 256) in;
#include "job.glsl"

layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Bins { uint bins[]; };

shared uint counts[256];

void main() {
    const uint own = gl_LocalInvocationID.x;
    counts[own] = 0;
    barrier();
    for (uint i = gl_GlobalInvocationID.x; i < c.width * c.height; i += gl_NumWorkGroups.x * 256) {
        const uint color = source[i];
        atomicAdd(counts[(77 * (color & 255) + 150 * (color >> 8 & 255) + 29 * (color >> 16 & 255)) / 256], 1);
    }
    barrier();
    atomicAdd(bins[own], counts[own]);
}
