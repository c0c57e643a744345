#version 450
#extension GL_GOOGLE_include_directive : require

#include "props.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;

layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec2 surface_uv;

void main() {
    const Prop prop = props[camera.index];
    world_position = prop.centre + prop.size * turned(position, prop.turn);
    world_normal = turned(normal, prop.turn);
    surface_uv = uv;
    gl_Position = camera.transform * vec4(world_position, 1.0);
}
