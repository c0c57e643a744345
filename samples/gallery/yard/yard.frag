#version 450

#include "yard.glsl"

layout(binding = 0) uniform sampler2D bricks;
layout(binding = 1) uniform sampler2D photo;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec3 albedo = object.color;
    if ((object.finish & 3) == 1) albedo *= 2.6 * pow(texture(bricks, 0.22 * position.xz).r, 2.0);
    if ((object.finish & 3) == 2) {
        const vec3 codes = texture(photo, vec2(0.17 + 0.667 * uv.x, uv.y)).rgb;
        albedo *= codes * codes;
    }
    const vec3 n = normalize(normal);
    const float direct = 1.25 * max(dot(n, sun), 0.0);
    const float ambient = 0.26 + 0.06 * n.y;
    const float far = smoothstep(9.0, 38.0, length(position.xz));
    color = vec4(mix(albedo * (direct + ambient), haze, far), alpha_of((1.0 - far) * direct / (direct + ambient)));
}
