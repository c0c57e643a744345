// From a tensor to an image, with a thread for each of the image's texels.

#include "tensor/steps.cuh"

namespace texelink::tensor {
namespace {

template <class Stored, class Decode>
TEXELINK_DEVICE uint4 load_each(const char* lowest, unsigned offset, const Elements& elements, Decode decode) {
    const auto load = [&](unsigned channel) {
        return decode(*reinterpret_cast<const Stored*>(lowest + (offset + channel * elements.channel_step)));
    };
    uint4 words{load(0), 0, 0, 0};
    if (elements.channels == 1) return words;
    words.y = load(1);
    if (elements.channels == 2) return words;
    words.z = load(2);
    if (elements.channels == 3) return words;
    words.w = load(3);
    return words;
}

TEXELINK_DEVICE uint4 load_vector(const char* place, unsigned size) {
    if (size == 1) {
        const unsigned word = *reinterpret_cast<const unsigned*>(place);
        return {word & 0xff, word >> 8 & 0xff, word >> 16 & 0xff, word >> 24};
    }
    if (size == 4) return *reinterpret_cast<const uint4*>(place);
    const uint2 pair = *reinterpret_cast<const uint2*>(place);
    return {pair.x & 0xffff, pair.x >> 16, pair.y & 0xffff, pair.y >> 16};
}

/// For elements of up to 4 bytes.
TEXELINK_DEVICE uint4 load_codes(const char* lowest, unsigned offset, const Elements& elements) {
    const auto same = [](unsigned word) { return word; };
    if (elements.are_vectors != 0) return load_vector(lowest + offset, elements.size);
    if (elements.size == 1) return load_each<unsigned char>(lowest, offset, elements, same);
    if (elements.size == 2) return load_each<unsigned short>(lowest, offset, elements, same);
    return load_each<unsigned>(lowest, offset, elements, same);
}

TEXELINK_DEVICE unsigned from_wide(const Job& job, unsigned long long code) {
    const auto signed_code = static_cast<long long>(code);
    if (job.elements.code == Code::ieee) return word_of(static_cast<float>(__longlong_as_double(signed_code)));
    const bool is_negative = job.elements.code == Code::signed_integer && signed_code < 0;
    if (job.values.are_floats != 0)
        return word_of(is_negative ? static_cast<float>(signed_code) : static_cast<float>(code));
    if (is_negative) return static_cast<unsigned>(max(signed_code, static_cast<long long>(job.values.low)));
    return static_cast<unsigned>(min(code, static_cast<unsigned long long>(job.values.high)));
}

/// Floats, or integers within the image's range.
TEXELINK_DEVICE uint4 load(const char* lowest, const Job& job, unsigned x, unsigned y) {
    const Elements& elements = job.elements;
    const unsigned offset = offset_of(elements, x, y);
    if (elements.size == 8) {
        return load_each<unsigned long long>(lowest, offset, elements,
                                             [&](unsigned long long code) { return from_wide(job, code); });
    }
    uint4 words = load_codes(lowest, offset, elements);
    if (elements.code == Code::ieee) {
        if (elements.size == 4) return words;
        return each(words, [](unsigned word) { return word_of(detail::from_half(word)); });
    }
    if (elements.code == Code::bf16) return each(words, [](unsigned word) { return word << 16; });
    if (elements.code == Code::narrow)
        return each(words, [&](unsigned word) { return word_of(narrow::detail::value_of(elements.narrow, word)); });
    if (elements.code == Code::boolean) words = each(words, [](unsigned word) { return min(word, 1U); });
    if (elements.code == Code::signed_integer) {
        const unsigned spare = 32 - 8 * elements.size;
        words = each(
            words, [spare](unsigned word) { return static_cast<unsigned>(static_cast<int>(word << spare) >> spare); });
    }
    if (job.values.are_floats != 0) return integers_to_floats(job.values, words);
    return limit(job.values, job.values.source_is_signed != 0, words);
}

/// One of the two texels that a linear filter reads along an axis. It multiplies `weight` by that texel's share.
TEXELINK_DEVICE unsigned tap_of(const Axis& axis, unsigned at, bool is_second, float& weight) {
    const float place = fmaxf(centre(axis, at) - 0.5F, 0);
    const float first = floorf(place);
    weight *= is_second ? place - first : 1 - (place - first);
    return min(static_cast<unsigned>(first) + (is_second ? 1 : 0), axis.source_size - 1);
}

/// A tensor is no texture, so the filter is arithmetic. One loop serves all cases, to keep one copy of load().
TEXELINK_DEVICE uint4 sample(const char* lowest, const Job& job, unsigned x, unsigned y) {
    uint4 sum{};
#pragma unroll 1
    for (unsigned tap = 0; tap < 4; ++tap) {
        uint2 at{x, y};
        float weight = 1;
        if (job.resize == Resize::nearest) at = {nearest(job.x, x), nearest(job.y, y)};
        if (job.resize == Resize::linear)
            at = {tap_of(job.x, x, tap % 2 != 0, weight), tap_of(job.y, y, tap >= 2, weight)};
        const uint4 words = load(lowest, job, at.x, at.y);
        if (job.resize != Resize::linear) return words;
        // A tap with no weight has no effect, even if it is infinite.
        const auto add = [weight](unsigned total, unsigned word) {
            return word_of(fmaf(weight == 0 ? 0 : number(word), weight, number(total)));
        };
        sum = {add(sum.x, words.x), add(sum.y, words.y), add(sum.z, words.z), add(sum.w, words.w)};
    }
    return sum;
}

TEXELINK_DEVICE uint4 round_to_integers(const Values& values, uint4 words) {
    if (values.low == 0)
        return limit(values, false, each(words, [](unsigned word) { return __float2uint_rn(number(word)); }));
    return limit(values, true,
                 each(words, [](unsigned word) { return static_cast<unsigned>(__float2int_rn(number(word))); }));
}

/// For integers that are within the format's range.
TEXELINK_DEVICE uint4 pack_integers(Format format, uint4 codes) {
    if (detail::bits(format) == 32) return codes;
    if (detail::bits(format) == 16)
        return {(codes.x & 0xffff) | codes.y << 16, (codes.z & 0xffff) | codes.w << 16, 0, 0};
    return {(codes.x & 0xff) | (codes.y & 0xff) << 8 | (codes.z & 0xff) << 16 | codes.w << 24, 0, 0, 0};
}

TEXELINK_DEVICE uint4 pack_floats(const Job& job, Format format, uint4 words) {
    // The usual formats come first, as constants, which leaves only their own arithmetic.
    const float4 value{number(words.x), number(words.y), number(words.z), number(words.w)};
    if (detail::bits(format) == 32) return words;
    if (format == Format::rgba8_unorm) return pack(Format::rgba8_unorm, value);
    if (format == Format::rgba16_float) return pack(Format::rgba16_float, value);
    const uint4 texel = pack(format, value);
    return job.widened != 0 ? pack(Format::rgba16_float, detail::decode_packed(format, texel.x)) : texel;
}

template <class Texel>
TEXELINK_DEVICE void store_as(const Job& job, Texel texel, unsigned x, unsigned y) {
    const auto byte = static_cast<int>(x * sizeof texel);
    const auto row = static_cast<int>(y);
    const auto slice = static_cast<int>(job.first_slice + blockIdx.z);
    switch (static_cast<Geometry>(job.geometry)) {
    case Geometry::d2: surf2Dwrite(texel, job.image, byte, row, cudaBoundaryModeZero); break;
    case Geometry::d3: surf3Dwrite(texel, job.image, byte, row, slice, cudaBoundaryModeZero); break;
    case Geometry::d1: surf1Dwrite(texel, job.image, byte, cudaBoundaryModeZero); break;
    case Geometry::d1_array: surf1DLayeredwrite(texel, job.image, byte, slice, cudaBoundaryModeZero); break;
    default: surf2DLayeredwrite(texel, job.image, byte, row, slice, cudaBoundaryModeZero); break;
    }
}

TEXELINK_DEVICE void store(const Job& job, uint4 texel, unsigned x, unsigned y) {
    switch (job.texel_bytes) {
    case 1: store_as(job, static_cast<unsigned char>(texel.x), x, y); break;
    case 2: store_as(job, static_cast<unsigned short>(texel.x), x, y); break;
    case 4: store_as(job, texel.x, x, y); break;
    case 8: store_as(job, uint2{texel.x, texel.y}, x, y); break;
    default: store_as(job, texel, x, y); break;
    }
}

TEXELINK_DEVICE void convert(const char* lowest, const Job& job, unsigned x, unsigned y) {
    const auto format = static_cast<Format>(job.format);
    const bool takes_integers = element_of(format) != Element::f32;
    uint4 words = scale(job.values, sample(lowest, job, x, y));
    if (takes_integers && job.values.are_floats != 0) words = round_to_integers(job.values, words);
    words = reorder(job.values, words);
    store(job, takes_integers ? pack_integers(format, words) : pack_floats(job, format, words), x, y);
}

}  // namespace

/// `listed` is the surface in the job, given apart so that the launch checks it.
extern "C" __global__ void __launch_bounds__(block_threads)
    to_image(ImageHandle /*listed*/, const char* tensor, const Job job) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < job.x.target_size && y < job.y.target_size) convert(tensor - job.elements.first, job, x, y);
}

}  // namespace texelink::tensor
