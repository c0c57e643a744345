#version 450

#include "yard.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;

layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec2 surface_uv;

void main() {
    const float c = cos(object.turn), s = sin(object.turn);
    const mat3 turned = mat3(c, 0.0, -s, 0.0, 1.0, 0.0, s, 0.0, c);
    world_position = object.centre + turned * (object.size * position);
    world_normal = turned * normal;
    surface_uv = uv;
    gl_Position = object.transform * vec4(world_position, 1.0);
}
