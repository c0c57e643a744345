#version 450

layout(local_size_x = 32, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

// 64-bit integers are optional in Vulkan, so these are pairs of words, the low one first.
uvec2 stirred(uvec2 z, int shift) { return z ^ uvec2(z.x >> shift | z.y << (32 - shift), z.y >> shift); }

uvec2 times(uvec2 a, uvec2 b) {
    uvec2 product;
    umulExtended(a.x, b.x, product.y, product.x);
    return uvec2(product.x, product.y + a.x * b.y + a.y * b.x);
}

float corner(uvec2 z) {
    uint carry;
    z.x = uaddCarry(z.x, 0x7f4a7c15u, carry);
    z.y += 0x9e3779b9u + carry;
    z = times(stirred(z, 30), uvec2(0x1ce4e5b9u, 0xbf58476du));
    z = times(stirred(z, 27), uvec2(0x133111ebu, 0x94d049bbu));
    return float(stirred(z, 31).y >> 8) / 16777216.0;
}

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    const uvec2 cell = uvec2(at / 24);
    const vec2 part = vec2(at % 24) / 24.0;
    const float top = mix(corner(cell), corner(cell + uvec2(1, 0)), part.x);
    const float bottom = mix(corner(cell + uvec2(0, 1)), corner(cell + 1u), part.x);
    imageStore(target, at, grey(mix(top, bottom, part.y)));
}
