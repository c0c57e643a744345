#version 450
#extension GL_GOOGLE_include_directive : require

// The cosine-weighted mean of the environment around each direction.

#include "stage.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 direction_at(vec2 at) {
    const float around = 2.0 * pi * (at.x - 0.5);
    return vec3(sin(pi * at.y) * sin(around), cos(pi * at.y), -sin(pi * at.y) * cos(around));
}

void main() {
    const int level = 5;
    const ivec2 size = textureSize(environment, level);
    vec4 sum = vec4(0.0);
    for (int i = 0; i < size.x * size.y; ++i) {
        const ivec2 texel = ivec2(i % size.x, i / size.x);
        const vec2 at = (vec2(texel) + 0.5) / vec2(size);
        const float weight = max(dot(direction_at(uv), direction_at(at)), 0.0) * sin(pi * at.y);
        sum += weight * vec4(texelFetch(environment, texel, level).rgb, 1.0);
    }
    color = sum / sum.a;
}
