#pragma once

// One choice of narrow format, mode and scaling, as `quantize` and the narrow-formats sample apply it to each value.

#include "texelink/narrow.cuh"

namespace texelink {

enum class Blocking : unsigned char { none, mx, mx_up, nvfp4 };

struct Quantized {
    enum Event : unsigned char { none, saturated, flushed };

    unsigned code;
    float value;
    Event event;
};

struct Quantizer {
    narrow::Format format;
    narrow::Mode mode;
    Blocking blocking;
    bool scaled;
    narrow::Scale scale;
    unsigned seed;
    float tensor_scale;  ///< For NVFP4.

    TEXELINK_HD int block_size() const { return blocking == Blocking::nvfp4 ? narrow::nvfp4_block : narrow::mx_block; }

    /// The largest magnitude so far, of the values that relu leaves.
    TEXELINK_HD float widen(float amax, float value) const {
        return has(mode, narrow::relu) && value < 0 ? amax : narrow::larger_magnitude(amax, value);
    }

    TEXELINK_HD unsigned char block_scale(float amax) const {
        if (blocking == Blocking::nvfp4) return narrow::nvfp4_scale(amax, tensor_scale).block;
        return narrow::mx_scale(format, amax, blocking == Blocking::mx ? narrow::MxRule::floor : narrow::MxRule::up)
            .code;
    }

    /// Each quad or pair of neighbours shares a random word, as in one cvt.rs.
    TEXELINK_HD unsigned random_for(unsigned index) const {
        const unsigned shift = narrow::info(format).bits() == 16 ? 1 : 2;
        unsigned bits = (index >> shift) + 0x9e3779b9 * (seed + 1);
        bits = (bits ^ bits >> 16) * 0x85ebca6b;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35;
        return narrow::random_for(format, {bits ^ bits >> 16}, static_cast<int>(~index & ((1U << shift) - 1)));
    }

    TEXELINK_HD float decode(unsigned code, unsigned char block) const {
        if (blocking == Blocking::nvfp4) return narrow::nvfp4_decode(code, {tensor_scale, block});
        if (blocking != Blocking::none) return narrow::decode(format, code, {block});
        return scaled ? narrow::decode(format, code, scale) : narrow::decode(format, code);
    }

    /// `index` counts values in memory order, and `block` is the scale of the block that this one is in.
    TEXELINK_HD Quantized apply(float value, unsigned index, unsigned char block) const {
        const unsigned random = has(mode, narrow::rs) ? random_for(index) : 0;
        unsigned code = 0;
        if (blocking == Blocking::nvfp4) {
            code = narrow::nvfp4_encode(value, {tensor_scale, block}, mode, random);
        } else if (blocking != Blocking::none) {
            code = narrow::mx_encode(format, value, {block}, mode, random);
        } else {
            code = scaled ? narrow::encode(format, value, scale, mode) : narrow::encode(format, value, mode, random);
        }
        const float result = decode(code, block);
        const float size = widen(0, value);
        const float limit = decode(narrow::info(format).largest, block);
        if (size > 0 && result == 0) return {code, result, Quantized::flushed};
        return {code, result, size > limit ? Quantized::saturated : Quantized::none};
    }
};

}  // namespace texelink
