#version 450

layout(push_constant) uniform Paint { vec4 color; };
layout(location = 0) out vec4 pixel;

void main() {
    gl_SampleMask[0] = 1;
    pixel = color;
}
