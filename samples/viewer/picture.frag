#version 450

// An image in the middle of the screen, as large as fits.

layout(push_constant) uniform Fit {
    vec2 scale;
    int linear_light;
    int grey;
} fit;

layout(binding = 0) uniform sampler2D picture;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    const vec2 at = 0.5 + (uv - 0.5) * fit.scale;
    vec3 value = clamp(textureLod(picture, at, 0.0).rgb, 0.0, 1.0);
    if (fit.grey != 0) value = value.rrr;
    if (fit.linear_light != 0) value = mix(1.055 * pow(value, vec3(1.0 / 2.4)) - 0.055, 12.92 * value, lessThanEqual(value, vec3(0.0031308)));
    color = vec4(at == clamp(at, 0.0, 1.0) ? value : vec3(0.09), 1.0);
}
