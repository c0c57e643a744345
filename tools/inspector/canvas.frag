#version 450

// One sheet. As in canvas.cpp.

layout(push_constant) uniform Pane {
    vec4 border;
    vec2 origin;     // The texel at pixel 0.
    vec2 cell;       // The size of a face or a tile.
    vec2 last_cell;  // Its column and row.
    ivec2 address;
    float step;  // Texels a pixel.
    float scale;
    float offset;
    int channel;  // The first that is shown, and how many are.
    int channels;
    int display;
    int flags;
} pane;

const int marks = 1, negatives = 2, cross = 4, gaps = 8, tiles = 16;
// Display and Edge.
const int srgb = 1, signs = 3, false_color = 4;
const int off = 0, clamped = 1, wrap = 2, mirror = 3, border = 4;

layout(binding = 0) uniform sampler2D sheet;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

bool has(int flag) { return (pane.flags & flag) != 0; }

vec2 addressed(vec2 texel, vec2 size) {
    const vec2 twice = texel - 2.0 * size * floor((texel + 0.5) / (2.0 * size));
    vec2 own = mix(texel, clamp(texel, vec2(0.0), size - 1.0), lessThanEqual(pane.address, ivec2(clamped)));
    own = mix(own, twice - size * step(size, twice), equal(pane.address, ivec2(wrap)));
    return mix(own, min(twice, 2.0 * size - 1.0 - twice), equal(pane.address, ivec2(mirror)));
}

vec3 value_at(vec2 place, vec2 size) {
    const vec2 texel = addressed(floor(place), size);
    const vec2 inside = clamp(texel, vec2(0.0), size - 1.0);
    const vec4 stored = texel == inside ? texelFetch(sheet, ivec2(inside), 0) : pane.border;
    return pane.channels > 1 ? stored.rgb : vec3(stored[pane.channel]);
}

// It gets brighter all the way.
vec3 ramp(float share) {
    const float at = 5.0 * share;
    vec3 shown = mix(vec3(0.08, 0.02, 0.20), vec3(0.24, 0.18, 0.66), clamp(at, 0.0, 1.0));
    shown = mix(shown, vec3(0.08, 0.52, 0.76), clamp(at - 1.0, 0.0, 1.0));
    shown = mix(shown, vec3(0.20, 0.76, 0.48), clamp(at - 2.0, 0.0, 1.0));
    shown = mix(shown, vec3(0.94, 0.80, 0.14), clamp(at - 3.0, 0.0, 1.0));
    return mix(shown, vec3(1.00, 0.98, 0.84), clamp(at - 4.0, 0.0, 1.0));
}

vec3 displayed(vec3 share) {
    if (pane.display == srgb) return mix(1.055 * pow(share, vec3(1.0 / 2.4)) - 0.055, 12.92 * share, lessThanEqual(share, vec3(0.0031308)));
    if (pane.display == false_color) return ramp(max(max(share.r, share.g), pane.channels > 2 ? share.b : 0.0));
    if (pane.display == signs && pane.channels == 1)
        return mix(vec3(0.5), share.r < 0.5 ? vec3(0.0, 0.2, 0.8) : vec3(1.0, 0.75, 0.2), abs(2.0 * share.r - 1.0));
    return share;
}

void main() {
    const vec2 place = pane.origin + pane.step * gl_FragCoord.xy;
    const vec2 size = vec2(textureSize(sheet, 0));
    const vec2 texel = floor(place);
    color = vec4(0.055, 0.058, 0.07, 1.0);
    const bvec2 outside = notEqual(texel, clamp(texel, vec2(0.0), size - 1.0));
    if ((outside.x && pane.address.x == off) || (outside.y && pane.address.y == off)) return;
    const vec2 cell = floor((texel + 0.5) / pane.cell);
    if (has(cross) && cell.x != 1.0 && cell.y != 1.0) return;
    if (has(gaps) && cell.y == pane.last_cell.y && cell.x > pane.last_cell.x) return;
    if (has(tiles) && pane.cell.x > 8.0 * pane.step && any(lessThan(place - cell * pane.cell, vec2(pane.step)))) return;

    // Four taps keep a shrunken image from sparkling.
    const int taps = pane.step > 1.001 ? 4 : 1;
    const float reach = taps == 4 ? 0.25 * pane.step : 0.0;
    vec3 sum = vec3(0.0);
    uint largest = 0u;
    bool negative = false;
    for (int tap = 0; tap < taps; ++tap) {
        const vec3 value = value_at(place + reach * vec2(2 * (tap & 1) - 1, (tap & 2) - 1), size);
        sum += clamp(value * pane.scale + pane.offset, 0.0, 1.0);
        // By their bits, since a device need not keep NaN in arithmetic.
        const uvec3 magnitude = floatBitsToUint(value) & 0x7fffffffu;
        largest = max(largest, max(magnitude.x, max(magnitude.y, magnitude.z)));
        negative = negative || any(lessThan(value, vec3(0.0)));
    }
    color.rgb = displayed(sum / taps);
    const bool stripe = (int(gl_FragCoord.x + gl_FragCoord.y) & 4) != 0;
    if (has(negatives) && negative && stripe) color.rgb = mix(color.rgb, vec3(0.1, 0.45, 1.0), 0.7);
    if (has(marks) && largest >= 0x7f800000u) color.rgb = largest > 0x7f800000u ? vec3(1.0, 0.0, 1.0) : vec3(0.0, 1.0, 1.0);
    if (pane.step < 1.0 / 12.0 && any(lessThan(fract(place), vec2(pane.step)))) color.rgb = mix(color.rgb, vec3(0.35), 0.45);
}
