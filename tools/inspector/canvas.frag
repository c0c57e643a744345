#version 450

// One sheet, or the difference of two. As in canvas.cpp.

layout(push_constant) uniform Pane {
    vec2 origin;  // The texel at pixel 0.
    float step;   // Texels a pixel.
    int channel;  // -1 for colour.
    float scale;
    float offset;
    int flags;
} pane;

const int linear_light = 1, marks = 2, difference = 4, cross = 8;

layout(binding = 0) uniform sampler2D first;
layout(binding = 1) uniform sampler2D second;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

bool has(int flag) { return (pane.flags & flag) != 0; }

vec3 shown_at(ivec2 texel) {
    vec4 stored = texelFetch(first, texel, 0);
    if (has(difference)) {
        const vec4 other = texelFetch(second, texel, 0);
        stored = mix(abs(stored - other), vec4(0.0), equal(floatBitsToUint(stored), floatBitsToUint(other)));
    }
    const vec3 value = pane.channel < 0 ? stored.rgb : vec3(stored[pane.channel]);
    vec3 shown = clamp(value * pane.scale + pane.offset, 0.0, 1.0);
    if (has(linear_light)) shown = mix(1.055 * pow(shown, vec3(1.0 / 2.4)) - 0.055, 12.92 * shown, lessThanEqual(shown, vec3(0.0031308)));
    if (has(marks)) {
        // By their bits, since a device need not keep NaN in arithmetic.
        const uvec3 size = floatBitsToUint(value) & 0x7fffffffu;
        const uint largest = max(size.x, max(size.y, size.z));
        const bool stripe = (int(gl_FragCoord.x + gl_FragCoord.y) & 4) != 0;
        if (stripe && any(lessThan(value, vec3(0.0)))) shown = mix(shown, vec3(0.1, 0.45, 1.0), 0.7);
        if (largest >= 0x7f800000u) shown = largest > 0x7f800000u ? vec3(1.0, 0.0, 1.0) : vec3(0.0, 1.0, 1.0);
    }
    return shown;
}

void main() {
    const vec2 place = pane.origin + pane.step * gl_FragCoord.xy;
    const ivec2 size = textureSize(first, 0);
    const ivec2 texel = ivec2(floor(place));
    color = vec4(0.055, 0.058, 0.07, 1.0);
    if (any(lessThan(texel, ivec2(0))) || any(greaterThanEqual(texel, size))) return;
    if (has(cross) && texel.x / (size.x / 4) != 1 && texel.y / (size.y / 3) != 1) return;

    // Four taps keep a shrunken image from sparkling.
    const int taps = pane.step > 1.001 ? 4 : 1;
    const float reach = taps == 4 ? 0.25 * pane.step : 0.0;
    vec3 sum = vec3(0.0);
    for (int tap = 0; tap < taps; ++tap)
        sum += shown_at(clamp(ivec2(floor(place + reach * vec2(2 * (tap & 1) - 1, (tap & 2) - 1))), ivec2(0), size - 1));
    color.rgb = sum / taps;
    if (pane.step < 1.0 / 12.0 && any(lessThan(fract(place), vec2(pane.step)))) color.rgb = mix(color.rgb, vec3(0.35), 0.45);
}
