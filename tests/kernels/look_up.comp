#version 450

// Vulkan's own sampler, for SHAPE as texelink::Shape counts. A point is x, y, z and the layer, then the level.

layout(local_size_x = 1) in;
layout(binding = 1, std430) readonly buffer Points { vec4 points[]; };
layout(binding = 2, std430) writeonly buffer Results { vec4 results[]; };

#if SHAPE == 0
layout(binding = 0) uniform sampler1D image;
#define AT x
#elif SHAPE == 1
layout(binding = 0) uniform sampler2D image;
#define AT xy
#elif SHAPE == 2
layout(binding = 0) uniform sampler3D image;
#define AT xyz
#elif SHAPE == 3
layout(binding = 0) uniform sampler1DArray image;
#define AT xw
#elif SHAPE == 4
layout(binding = 0) uniform sampler2DArray image;
#define AT xyw
#elif SHAPE == 5
layout(binding = 0) uniform samplerCube image;
#define AT xyz
#else
layout(binding = 0) uniform samplerCubeArray image;
#define AT xyzw
#endif

void main() {
    const uint i = gl_GlobalInvocationID.x;
    results[i] = textureLod(image, points[4 * i].AT, points[4 * i + 1].x);
}
