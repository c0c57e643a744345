// Decodes and filters images of narrow codes, as <texelink/narrow_image.cuh> does for kernels.

#ifndef TEXELINK_NARROW_GLSL
#define TEXELINK_NARROW_GLSL

// The numbers of texelink::narrow::Format.
const int narrow_ue5m3 = 0, narrow_e4m3 = 1, narrow_e5m2 = 2, narrow_ue8m0 = 3, narrow_e2m3 = 4, narrow_e3m2 = 5,
          narrow_e2m1 = 6, narrow_f16 = 7, narrow_bf16 = 8;

// Exponent bits, mantissa bits, the largest finite code, and whether the code after that is infinity.
uvec4 narrow_layout(int format) {
    switch (format) {
    case narrow_ue5m3: return uvec4(5, 3, 0xfe, 0);
    case narrow_e4m3: return uvec4(4, 3, 0x7e, 0);
    case narrow_e5m2: return uvec4(5, 2, 0x7b, 1);
    case narrow_ue8m0: return uvec4(8, 0, 0xfe, 0);
    case narrow_e2m3: return uvec4(2, 3, 0x1f, 0);
    case narrow_e3m2: return uvec4(3, 2, 0x1f, 0);
    case narrow_e2m1: return uvec4(2, 1, 0x7, 0);
    case narrow_f16: return uvec4(5, 10, 0x7bff, 1);
    }
    return uvec4(8, 7, 0x7f7f, 1);
}

// The bits of the f32 values. They are exact even where the device flushes subnormals or does not keep NaN.
uvec4 narrow_decode_bits(int format, uvec4 codes) {
    const uvec4 from = narrow_layout(format);
    const uint width = from.x + from.y;
    const uint bias = (1u << (from.x - 1u)) - 1u;
    const uvec4 magnitude = codes & ((1u << width) - 1u);
    uvec4 bits = (magnitude << (23u - from.y)) + ((127u - bias) << 23);
    if (from.x < 8u) {
        const vec4 subnormal = vec4(magnitude) * uintBitsToFloat((128u - bias - from.y) << 23);
        bits = mix(bits, floatBitsToUint(subnormal), lessThan(magnitude, uvec4(1u << from.y)));
    }
    if (from.y == 0u) bits = max(bits, 0x400000u);
    bits = mix(bits, uvec4(0x7f800000u), greaterThan(magnitude, from.zzzz));
    if (width != 8u) bits |= codes >> width << 31;
    return mix(bits, uvec4(0x7fffffffu), greaterThan(magnitude, from.zzzz + from.w));
}

vec4 narrow_decode(int format, uvec4 codes) { return uintBitsToFloat(narrow_decode_bits(format, codes)); }
float narrow_decode(int format, uint code) { return narrow_decode(format, uvec4(code)).x; }

// Linear filtering of one level, through a point sampler with normalized coordinates, whose address modes apply.
// `channels` is the image's count; those that it lacks are 0, 0 and 1. An array's layer is the last coordinate.
#define TEXELINK_NARROW_SAMPLE(Sampler, Position, axes, to_vec3, from_vec3)                          \
    vec4 narrow_sample(Sampler image, int format, Position at, int level, int channels) {            \
        level = clamp(level, 0, textureQueryLevels(image) - 1);                                      \
        const vec3 size = vec3(Position(textureSize(image, level)) to_vec3);                         \
        const vec3 given = vec3(at to_vec3);                                                         \
        const vec3 first = floor(given * size - 0.5), share = given * size - 0.5 - first;            \
        vec4 sum = vec4(0.0);                                                                        \
        for (int tap = 0; tap < 1 << axes; ++tap) {                                                  \
            vec3 centre = given;                                                                     \
            float weight = 1.0;                                                                      \
            for (int axis = 0; axis < axes; ++axis) {                                                \
                const bool second = (tap >> axis & 1) != 0;                                          \
                centre[axis] = (first[axis] + (second ? 1.5 : 0.5)) / size[axis];                    \
                weight *= second ? share[axis] : 1.0 - share[axis];                                  \
            }                                                                                        \
            const vec4 value = narrow_decode(format, textureLod(image, centre.from_vec3, level));    \
            if (weight > 0.0) sum += weight * value;                                                 \
        }                                                                                            \
        return mix(vec4(0.0, 0.0, 0.0, 1.0), sum, lessThan(ivec4(0, 1, 2, 3), ivec4(channels)));     \
    }                                                                                                \
    vec4 narrow_sample(Sampler image, int format, Position at) { return narrow_sample(image, format, at, 0, 4); }

TEXELINK_NARROW_SAMPLE(usampler1D, float, 1, .xxx, x)
TEXELINK_NARROW_SAMPLE(usampler2D, vec2, 2, .xyy, xy)
TEXELINK_NARROW_SAMPLE(usampler3D, vec3, 3, .xyz, xyz)
TEXELINK_NARROW_SAMPLE(usampler1DArray, vec2, 1, .xyy, xy)
TEXELINK_NARROW_SAMPLE(usampler2DArray, vec3, 2, .xyz, xyz)
#undef TEXELINK_NARROW_SAMPLE

#endif
