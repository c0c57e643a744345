#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 8, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    vec4 v = textureLod(source, mapped(at), 0.0);
    [[unroll]] for (int i = 0; i < 50; ++i) v = v * c.gain + c.lift;
    imageStore(target, at, v);
}
