#version 450

// The same coordinates as address-modes.cu.

layout(push_constant) uniform Window { vec2 centre, span; };
layout(binding = 0) uniform sampler2D card;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() { color = textureLod(card, centre + span * (uv - 0.5), 0.0); }
