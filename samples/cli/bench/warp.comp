#version 450

// The same job as warp.cu.

layout(local_size_x = 16, local_size_y = 16) in;

layout(push_constant) uniform Affine { float xx, xy, x0, yx, yy, y0; int width, height; } map;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (at.x >= map.width || at.y >= map.height) return;
    const vec2 uv = vec2(map.xx * at.x + (map.xy * at.y + map.x0), map.yx * at.x + (map.yy * at.y + map.y0));
    imageStore(target, at, textureLod(source, uv, 0.0));
}
