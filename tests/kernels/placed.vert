#version 450

layout(push_constant) uniform Placement { layout(offset = 16) mat4 transform; } placement;
layout(location = 0) in vec3 position;

void main() { gl_Position = placement.transform * vec4(position, 1.0); }
