#version 450

layout(local_size_x = 8, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform usampler2D source;
layout(binding = 1, r32ui) uniform writeonly uimage2D target;

shared uint now[16][4];
shared uint before[24][8];
shared uint best;

uvec2 words(uvec2 at, ivec2 shift) {
    const ivec2 from = ivec2(uvec2(4, 16) * gl_WorkGroupID.xy + at) + shift;
    return texelFetch(source, clamp(from, ivec2(0), textureSize(source, 0) - 1), 0).xy;
}

// The distances of two bytes at once, one in each half of the word.
uint distances(uint a, uint b) {
    const uint both = ((a & 0x00ff00ffu) | 0x01000100u) - (b & 0x00ff00ffu);
    const uint negative = ~both >> 8 & 0x00010001u;
    return ((both ^ negative * 255u) & 0x00ff00ffu) + negative;
}

void main() {
    const uvec2 thread = gl_LocalInvocationID.xy;
    const uint own = gl_LocalInvocationIndex;
    if (own == 0) best = ~0u;
    now[own / 4][own % 4] = words(uvec2(own % 4, own / 4), ivec2(0)).x;
    for (uint y = thread.y; y < 24; y += 8) before[y][thread.x] = words(uvec2(thread.x, y), ivec2(-1, -4)).y;
    barrier();
    const uint shift = 8 * (thread.x % 4);
    uint sums = 0;
    for (uint y = 0; y < 16; ++y) {
        uint low = before[y + thread.y][thread.x / 4];
        for (uint x = 0; x < 4; ++x) {
            const uint high = before[y + thread.y][thread.x / 4 + x + 1];
            const uint moved = low >> shift | high << 1 << (31 - shift);
            sums += distances(now[y][x], moved) + distances(now[y][x] >> 8, moved >> 8);
            low = high;
        }
    }
    atomicMin(best, ((sums & 0xffffu) + (sums >> 16)) << 8 | own);
    barrier();
    if (own == 0) imageStore(target, ivec2(gl_WorkGroupID.xy), uvec4(best));
}
