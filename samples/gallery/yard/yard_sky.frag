#version 450

#include "yard.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    const vec4 near = object.transform * vec4(2.0 * uv - 1.0, 0.0, 1.0);
    const vec4 far = object.transform * vec4(2.0 * uv - 1.0, 1.0, 1.0);
    const vec3 direction = normalize(far.xyz / far.w - near.xyz / near.w);
    const float up = max(direction.y, 0.0);
    const vec3 blue = mix(haze, vec3(0.08, 0.24, 0.7), 1.3 * up / (up + 0.3));
    color = vec4(blue + vec3(14.0, 12.0, 9.0) * smoothstep(0.985, 0.995, dot(direction, sun)), alpha_of(0.0));
}
