#version 450
#extension GL_ARB_shader_viewport_layer_array : enable

// Two triangles over the columns from `left` to `right` of clip space, counter-clockwise. Each instance adds a quarter
// to red, and with LAYERED goes to a layer of its own.

layout(push_constant) uniform Band { vec4 color; float left; float right; float depth; float slope; } band;
layout(location = 0) flat out vec4 color;

void main() {
    const vec2 corners[] = {{0, -1}, {0, 1}, {1, -1}, {1, -1}, {0, 1}, {1, 1}};
    const vec2 corner = corners[gl_VertexIndex];
    gl_Position = vec4(mix(band.left, band.right, corner.x), corner.y, band.depth + band.slope * corner.x, 1);
    color = band.color + vec4(0.25 * gl_InstanceIndex, 0, 0, 0);
#ifdef LAYERED
    gl_Layer = gl_InstanceIndex;
#endif
}
