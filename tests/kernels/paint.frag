#version 450

// The pixel's position and a number, from 0 to 255, as a colour.

layout(push_constant) uniform Paint { float number; } paint;
layout(location = 0) out vec4 color;

void main() { color = vec4(floor(gl_FragCoord.xy), paint.number, 255.0) / 255.0; }
