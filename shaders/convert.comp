#version 450
#extension GL_EXT_samplerless_texture_functions : require

// Copies one level of an image into another of the same size, converting each texel. VARIANT is made of these bits:
#define AXES (VARIANT & 3)
#define MULTISAMPLED ((VARIANT & 4) != 0)
#define PACKS ((VARIANT & 8) != 0)

layout(local_size_x = 16, local_size_y = 8) in;

// These are not push constants, so that the application's stay as they are.
layout(constant_id = 0) const bool averages = true;  // Otherwise the first sample stands for the texel.
layout(constant_id = 1) const bool encodes_srgb = false;
layout(constant_id = 2) const bool swaps_red_and_blue = false;
layout(constant_id = 3) const bool shares_exponent = false;

#if AXES == 1
#define OF_SHAPE(type) type##1DArray
#define PLACE ivec2(gl_GlobalInvocationID.xy)
#elif AXES == 2
#define OF_SHAPE(type) type##2DArray
#define PLACE ivec3(gl_GlobalInvocationID)
#else
#define OF_SHAPE(type) type##3D
#define PLACE ivec3(gl_GlobalInvocationID)
#endif

#if MULTISAMPLED
layout(binding = 0) uniform texture2DMSArray source;
#else
layout(binding = 0) uniform OF_SHAPE(texture) source;
#endif

#if PACKS
layout(binding = 1, r32ui) uniform writeonly OF_SHAPE(uimage) target;
#else
// The host puts the target's own format in place of this one, which declares all that any of them needs.
layout(binding = 1, r11f_g11f_b10f) uniform writeonly OF_SHAPE(image) target;
#endif

// Both small floats are a half without its sign and last bits.
uint pack_rg11b10(vec3 color) {
    const uvec3 halves = uvec3(packHalf2x16(color.rr), packHalf2x16(color.gg), packHalf2x16(color.bb)) & 0xffff;
    const uvec3 magnitudes = mix(halves & 0x7fff, uvec3(0), lessThan(color, vec3(0)));
    return magnitudes.r >> 4 | (magnitudes.g >> 4) << 11 | (magnitudes.b >> 5) << 22;
}

// Each channel is its 9 bits times 2^(exponent - 24).
uint pack_rgb9e5(vec3 color) {
    const vec3 limited = clamp(mix(color, vec3(0), isnan(color)), 0, 65408);
    const float largest = max(limited.r, max(limited.g, limited.b));
    int exponent = max(int(floatBitsToUint(largest) >> 23) - 127 + 16, 0);
    if (floor(ldexp(largest, 24 - exponent) + 0.5) == 512) ++exponent;
    const uvec3 codes = uvec3(floor(ldexp(limited, ivec3(24 - exponent)) + 0.5));
    return codes.r | codes.g << 9 | codes.b << 18 | uint(exponent) << 27;
}

vec3 to_srgb(vec3 linear) {
    return mix(1.055 * pow(linear, vec3(1 / 2.4)) - 0.055, 12.92 * linear, lessThanEqual(linear, vec3(0.0031308)));
}

void main() {
    if (any(greaterThanEqual(PLACE, imageSize(target)))) return;
    vec4 texel = texelFetch(source, PLACE, 0);
#if MULTISAMPLED
    if (averages) {
        const int samples = textureSamples(source);
        for (int i = 1; i < samples; ++i) texel += texelFetch(source, PLACE, i);
        texel /= samples;
    }
#endif
#if PACKS
    imageStore(target, PLACE, uvec4(shares_exponent ? pack_rgb9e5(texel.rgb) : pack_rg11b10(texel.rgb)));
#else
    if (encodes_srgb) texel.rgb = to_srgb(texel.rgb);
    imageStore(target, PLACE, swaps_red_and_blue ? texel.bgra : texel);
#endif
}
