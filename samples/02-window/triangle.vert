#version 450

layout(push_constant) uniform Pose {
    float angle;
    float aspect;  // Width over height.
};

layout(location = 0) out vec3 color;

// y points down, so the red corner starts at the top.
const vec2 corners[3] = {{0.0, -0.9}, {-0.78, 0.45}, {0.78, 0.45}};
const vec3 colors[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

void main() {
    const vec2 turned = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * corners[gl_VertexIndex];
    gl_Position = vec4(turned.x / aspect, turned.y, 0, 1);
    color = colors[gl_VertexIndex];
}
