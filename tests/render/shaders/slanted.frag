#version 450

// One sample, as of a pixel that covers `footprint` of the image.

layout(push_constant) uniform Sample { vec2 place; vec2 footprint; };
layout(binding = 0) uniform sampler2D image;
layout(location = 0) out vec4 color;

void main() { color = textureGrad(image, place, vec2(footprint.x, 0), vec2(0, footprint.y)); }
