#version 450

layout(local_size_x = 32, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    const vec3 color = texelFetch(source, at, 0).rgb;
    const vec2 p = centred(at);
    const float vignette = exp(-0.6 * dot(p, p));
    const vec3 contrast = exp(1.2 * log(color + 0.01));
    const vec3 toned = contrast + 0.05 * sin(6.2831853 * color + vec3(0.0, 2.0, 4.0));
    imageStore(target, at, vec4(clamp(toned * vignette, 0.0, 1.0), 1.0));
}
