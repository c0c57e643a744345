#version 450

layout(local_size_x = 16, local_size_y = 16) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

const int side = 16;
const int taps = 9;
const int span = side + taps - 1;
const float weights[taps] = {1, 8, 28, 56, 70, 56, 28, 8, 1};
shared vec3 tile[span * span];
shared vec3 rows[span * side];

void main() {
    const int own = int(gl_LocalInvocationIndex);
    const ivec2 corner = ivec2(gl_WorkGroupID.xy) * side - taps / 2;
    for (int i = own; i < span * span; i += side * side) {
        const ivec2 from = clamp(corner + ivec2(i % span, i / span), ivec2(0), ivec2(c.width, c.height) - 1);
        tile[i] = texelFetch(source, from, 0).rgb;
    }
    barrier();
    for (int i = own; i < span * side; i += side * side) {
        vec3 sum = vec3(0.0);
        for (int k = 0; k < taps; ++k) sum += weights[k] / 256.0 * tile[i / side * span + i % side + k];
        rows[i] = sum;
    }
    barrier();
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    vec3 sum = vec3(0.0);
    for (int k = 0; k < taps; ++k) sum += weights[k] / 256.0 * rows[own + k * side];
    imageStore(target, at, vec4(sum, 1.0));
}
