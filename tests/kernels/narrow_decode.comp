#version 450

#include <texelink/narrow.glsl>

layout(local_size_x = 256) in;
layout(push_constant) uniform Choice { int format; };
layout(binding = 0, std430) writeonly buffer Results { uint results[]; };

void main() { results[gl_GlobalInvocationID.x] = narrow_decode_bits(format, gl_GlobalInvocationID.xxxx).y; }
