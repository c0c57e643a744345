#version 450
#include "scene/scene.glsl"

// Writes only what is asked for, at the first locations. Kernels work out all else from the triangle.

layout(location = 0) in SEEN seen;

#if HAS(DEPTH)
layout(location = 0) out float depth;
#endif
#if HAS(IDS)
layout(location = VARIANT & DEPTH) out uint id;
#endif
#if HAS(TRIANGLES)
layout(location = (VARIANT & DEPTH) + (VARIANT & IDS) / IDS) out uvec2 triangle;
#endif

#if HAS(CUT)
layout(binding = 4) uniform sampler2D base_color;
layout(location = 4) in vec3 cut;
#endif
#if HAS(PEEL)
layout(binding = 5) uniform sampler2DArray solid_depth;
layout(binding = 6) uniform sampler2DArray last_depth;
#endif

void main() {
#if HAS(CUT)
    if (cut.z * texture(base_color, cut.xy).a < cutoff) discard;
#endif
#if HAS(PEEL)
    // The margins keep a decal that lies on a surface, and drop the surface that the last layer has.
    const ivec3 at = ivec3(gl_FragCoord.xy, seen.camera);
    const float solid = texelFetch(solid_depth, at, 0).x;
    const float last = texelFetch(last_depth, at, 0).x;
    if (solid != 0 && seen.depth > solid * 1.0001) discard;
    if (layer > 0 && (last == 0 || seen.depth <= last * 1.000001)) discard;
#endif
#if HAS(DEPTH)
    depth = seen.depth;
#endif
#if HAS(IDS)
    id = seen.id;
#endif
#if HAS(TRIANGLES)
    triangle = uvec2(seen.instance + 1, gl_PrimitiveID);
#endif
}
