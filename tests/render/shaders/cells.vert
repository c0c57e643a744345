#version 450

// For a row of 8 pixels. Positions count pixels, and each instance has a column and a value.

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 cell;
layout(location = 0) flat out vec4 color;

void main() {
    gl_Position = vec4((position.x + cell.x) / 4 - 1, position.y * 2 - 1, 0, 1);
    color = vec4(cell.y);
}
