#version 450

layout(push_constant) uniform Screen { vec2 size; } screen;

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 tint;
layout(location = 0) out vec2 font_uv;
layout(location = 1) out vec4 font_tint;

void main() {
    font_uv = uv;
    font_tint = tint;
    gl_Position = vec4(2.0 * position / screen.size - 1.0, 0.0, 1.0);
}
