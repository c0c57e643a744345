#version 450

// SHAPE is as texelink::Shape counts.

#include <texelink/narrow.glsl>

#if SHAPE == 1
layout(binding = 0) uniform usampler2D image;
#define AT xy
#elif SHAPE == 2
layout(binding = 0) uniform usampler3D image;
#define AT xyz
#else
layout(binding = 0) uniform usampler2DArray image;
#define AT xyz
#endif

layout(local_size_x = 1) in;
layout(push_constant) uniform Choice { int format, channels; };
layout(binding = 1, std430) readonly buffer Points { vec4 points[]; };
layout(binding = 2, std430) writeonly buffer Results { vec4 results[]; };

void main() {
    const uint i = gl_GlobalInvocationID.x;
    results[i] = narrow_sample(image, format, points[i].AT, 0, channels);
}
