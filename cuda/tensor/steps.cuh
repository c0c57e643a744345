#pragma once

// The steps that both directions share. A uint4 holds four channels, as integers or as the bits of floats.

#include "tensor/job.cuh"
#include "texelink/texel.cuh"

namespace texelink::tensor {

template <class Step>
TEXELINK_DEVICE uint4 each(uint4 words, Step step) {
    return {step(words.x), step(words.y), step(words.z), step(words.w)};
}

TEXELINK_DEVICE float number(unsigned word) { return __uint_as_float(word); }
TEXELINK_DEVICE unsigned word_of(float value) { return __float_as_uint(value); }

/// The centre of a target texel, in the source's texels.
TEXELINK_DEVICE float centre(const Axis& axis, unsigned at) { return (static_cast<float>(at) + 0.5F) * axis.ratio; }

TEXELINK_DEVICE unsigned nearest(const Axis& axis, unsigned at) {
    return min(static_cast<unsigned>(centre(axis, at)), axis.source_size - 1);
}

/// From the lowest element to a texel's first.
TEXELINK_DEVICE unsigned offset_of(const Elements& elements, unsigned x, unsigned y) {
    return elements.first + blockIdx.z * elements.z_step + y * elements.y_step + x * elements.x_step;
}

/// Gives the correctly rounded quotient of a code of up to 16 bits, with no division.
TEXELINK_DEVICE uint4 integers_to_floats(const Values& values, uint4 words) {
    if (values.source_is_signed != 0) {
        words = each(words, [](unsigned word) { return word_of(static_cast<float>(static_cast<int>(word))); });
    } else {
        words = each(words, [](unsigned word) { return word_of(static_cast<float>(word)); });
    }
    return each(words, [&](unsigned word) {
        return word_of(fmaf(number(word), values.unit, number(word) * values.unit_rest));
    });
}

TEXELINK_DEVICE uint4 limit(const Values& values, bool is_signed, uint4 words) {
    if (!is_signed) return each(words, [&](unsigned word) { return min(word, values.high); });
    const auto high = static_cast<int>(min(values.high, 0x7fffffffU));
    return each(words, [&](unsigned word) {
        return static_cast<unsigned>(max(min(static_cast<int>(word), high), values.low));
    });
}

TEXELINK_DEVICE uint4 scale(const Values& values, uint4 words) {
    if (values.is_scaled == 0) return words;
    const auto one = [&](unsigned word, int k) {
        return word_of(fmaf(number(word), values.gain[k], values.offset[k]));
    };
    return {one(words.x, 0), one(words.y, 1), one(words.z, 2), one(words.w, 3)};
}

TEXELINK_DEVICE uint4 reorder(const Values& values, uint4 words) {
    if (values.is_reordered == 0) return words;
    const auto one = [&](int k) {
        const unsigned pick = values.pick[k];
        const unsigned even = (pick & 2) != 0 ? words.z : words.x;
        const unsigned odd = (pick & 2) != 0 ? words.w : words.y;
        const unsigned picked = (pick & 1) != 0 ? odd : even;
        return pick == pick_fill ? values.fill[k] : picked;
    };
    return {one(0), one(1), one(2), one(3)};
}

}  // namespace texelink::tensor
