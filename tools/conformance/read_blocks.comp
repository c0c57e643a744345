#version 450

// A work group gives the 16 texels of one block, as Vulkan's sampler decodes them.

layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0) uniform sampler2D blocks;
layout(binding = 1, std430) writeonly buffer Texels { vec4 texels[]; };

void main() {
    const uint block = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    texels[16 * block + gl_LocalInvocationIndex] = texelFetch(blocks, ivec2(gl_GlobalInvocationID.xy), 0);
}
