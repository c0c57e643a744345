#version 450
#extension GL_ARB_shader_viewport_layer_array : require
#include "scene/scene.glsl"

// Each instance of the scene is drawn once for each camera, into that camera's layer.

// As in cuda/scene/layout.cuh.
struct Eye { mat3x4 to_camera; vec2 scale; vec2 shift; float z_scale; float z_shift; uint orthographic; };
struct Placement { mat3x4 to_world; uint id; uint batch; uint mirrored; };
struct Batch { uint first_index; uint first_vertex; uint first_extra; uint material; uvec4 rest; };
struct Extra { vec4 tangent; vec4 color; vec2 uv; };

layout(binding = 0) readonly buffer Eyes { Eye eyes[]; };
layout(binding = 1) readonly buffer Placements { Placement placements[]; };
layout(location = 0) in vec3 position;
layout(location = 0) out SEEN seen;
invariant gl_Position;

#if HAS(CUT)
layout(binding = 2) readonly buffer Batches { Batch batches[]; };
layout(binding = 3) readonly buffer Extras { Extra extras[]; };
layout(location = 1) in vec2 uv;
layout(location = 4) out vec3 cut;

vec3 place_and_alpha(Batch batch) {
    Extra extra = Extra(vec4(0), vec4(1), vec2(0));
    if (batch.first_extra != ~0u) extra = extras[batch.first_extra + gl_VertexIndex - batch.first_vertex];
    const vec3 stored = vec3(uv_set == 0 ? uv : extra.uv, 1);
    return vec3(dot(u_row, stored), dot(v_row, stored), alpha * extra.color.a);
}
#endif

void main() {
    const uint instance = gl_InstanceIndex / cameras;
    const uint camera = gl_InstanceIndex % cameras;
    const Placement placement = placements[instance];
    const Eye eye = eyes[camera];
    const vec3 point = vec4(vec4(position, 1) * placement.to_world, 1) * eye.to_camera;
    const float w = eye.orthographic != 0 ? 1 : -point.z;
    const bool drawn = hand == 2 || hand == placement.mirrored;
    gl_Position = drawn ? vec4(eye.scale * point.xy + eye.shift * w, eye.z_shift - eye.z_scale * point.z, w)
                        : vec4(0, 0, -1, 1);
    gl_Layer = int(camera);
    seen.depth = -point.z;
    seen.id = placement.id;
    seen.instance = instance;
    seen.camera = camera;
#if HAS(CUT)
    cut = place_and_alpha(batches[placement.batch]);
#endif
}
