// What the scene's shaders share. The layouts match scene.cpp.

layout(push_constant) uniform Camera {
    mat4 transform;  // From world to clip space; for the sky, the other way.
    vec3 eye;
    int index;  // Of the prop that is being drawn.
} camera;

layout(binding = 0) uniform sampler2D environment;

const float pi = 3.14159265;

vec2 panorama_uv(vec3 direction) {
    return vec2(atan(direction.x, -direction.z) / (2.0 * pi) + 0.135, acos(clamp(direction.y, -1.0, 1.0)) / pi);
}

vec3 sky(vec3 direction, float blur) { return textureLod(environment, panorama_uv(direction), blur).rgb; }
