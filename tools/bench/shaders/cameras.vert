#version 450
#extension GL_ARB_shader_viewport_layer_array : require

layout(binding = 0) readonly buffer Cameras { mat4 world_to_clip[]; };
layout(push_constant) uniform Node { mat4 to_world; uint id; };
layout(location = 0) in vec3 position;
layout(location = 0) out float depth;
layout(location = 1) flat out uint node;

void main() {
    gl_Position = world_to_clip[gl_InstanceIndex] * (to_world * vec4(position, 1));
    gl_Layer = gl_InstanceIndex;
    depth = gl_Position.w;
    node = id;
}
