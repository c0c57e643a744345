#version 450

// One level of a mip chain from the one before it. Each texel is the mean of the box that it covers, so at an odd size
// a texel on the edge between two boxes counts for a part in each.

layout(local_size_x = 8, local_size_y = 8) in;
// A layer counts as one more axis, which does not shrink.
layout(push_constant) uniform Sizes { ivec4 from; ivec4 to; };

#if AXES == 1
layout(binding = 0) uniform sampler1DArray source;
layout(binding = 1, rgba32f) uniform writeonly image1DArray target;
#define PLACE(at) at.xy
#elif AXES == 2
layout(binding = 0) uniform sampler2DArray source;
layout(binding = 1, rgba32f) uniform writeonly image2DArray target;
#define PLACE(at) at
#else
layout(binding = 0) uniform sampler3D source;
layout(binding = 1, rgba32f) uniform writeonly image3D target;
#define PLACE(at) at
#endif

void main() {
    const ivec3 here = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(here, to.xyz))) return;
    // The box's ends, in parts of a source texel of which there are `to`.
    const ivec3 low = here * from.xyz;
    const ivec3 high = low + from.xyz;
    const ivec3 first = low / to.xyz;
    const ivec3 last = (high - 1) / to.xyz;
    vec4 sum = vec4(0);
    for (int z = first.z; z <= last.z; ++z) {
        for (int y = first.y; y <= last.y; ++y) {
            for (int x = first.x; x <= last.x; ++x) {
                const ivec3 at = ivec3(x, y, z);
                const vec3 share = vec3(min((at + 1) * to.xyz, high) - max(at * to.xyz, low)) / vec3(from.xyz);
                sum += share.x * share.y * share.z * texelFetch(source, PLACE(at), 0);
            }
        }
    }
    imageStore(target, PLACE(here), sum);
}
