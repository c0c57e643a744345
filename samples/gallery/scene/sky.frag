#version 450
#extension GL_GOOGLE_include_directive : require

#include "stage.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

// A cubic B-spline from four linear fetches, so that the magnified panorama looks out of focus and not blocky.
void main() {
    const vec4 far = camera.transform * vec4(2.0 * uv - 1.0, 1.0, 1.0);
    const vec2 size = vec2(textureSize(environment, 0));
    const vec2 at = panorama_uv(normalize(far.xyz / far.w - camera.eye)) * size - 0.5;
    const vec2 t = fract(at);
    const vec2 w0 = (1.0 - t) * (1.0 - t) * (1.0 - t) / 6.0;
    const vec2 w1 = 2.0 / 3.0 - t * t * (1.0 - 0.5 * t);
    const vec2 w3 = t * t * t / 6.0;
    const vec2 share = 1.0 - w0 - w1;
    const vec2 low = (floor(at) - 0.5 + w1 / (w0 + w1)) / size;
    const vec2 high = (floor(at) + 1.5 + w3 / share) / size;
    const vec3 upper = mix(textureLod(environment, low, 0.0).rgb, textureLod(environment, vec2(high.x, low.y), 0.0).rgb, share.x);
    const vec3 lower = mix(textureLod(environment, vec2(low.x, high.y), 0.0).rgb, textureLod(environment, high, 0.0).rgb, share.x);
    color = vec4(mix(upper, lower, share.y), 1.0);
}
