#version 450

// A metal ball that reflects its own probe, from a level that its roughness chooses.

#include "../yard/yard.glsl"

layout(binding = 0) uniform samplerCubeArray probes;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    const vec3 direction = reflect(normalize(position - object.eye), normalize(normal));
    color = vec4(object.color * textureLod(probes, vec4(direction, object.probe), object.roughness).rgb, 1.0);
}
