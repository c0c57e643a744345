// From an image to a tensor, with a thread for each of the tensor's texels.

#include "tensor/steps.cuh"

namespace texelink::tensor {
namespace {

/// By Vulkan's table of faces. `u` and `v` run from 0 to 1.
TEXELINK_DEVICE float3 direction(unsigned face, float u, float v) {
    const float s = 2 * u - 1;
    const float t = 2 * v - 1;
    const float sign = face % 2 == 0 ? 1 : -1;
    if (face < 2) return {sign, -t, -sign * s};
    if (face < 4) return {s, sign, sign * t};
    return {sign * s, -t, sign};
}

template <class Vector>
TEXELINK_DEVICE Vector sample(const Job& job, float u, float v) {
    const unsigned slice = job.first_slice + blockIdx.z;
    const auto layer = static_cast<int>(slice);
    switch (static_cast<Geometry>(job.geometry)) {
    case Geometry::d2: return tex2D<Vector>(job.image, u, v);
    case Geometry::d2_array: return tex2DLayered<Vector>(job.image, u, v, layer);
    case Geometry::d3: return tex3D<Vector>(job.image, u, v, (static_cast<float>(slice) + 0.5F) * job.inverse_depth);
    case Geometry::d1: return tex1D<Vector>(job.image, u);
    case Geometry::d1_array: return tex1DLayered<Vector>(job.image, u, layer);
    default: break;
    }
    const float3 way = direction(slice % 6, u, v);
    if (static_cast<Geometry>(job.geometry) == Geometry::cube)
        return texCubemap<Vector>(job.image, way.x, way.y, way.z);
    return texCubemapLayered<Vector>(job.image, way.x, way.y, way.z, layer / 6);
}

TEXELINK_DEVICE uint4 fetch_by_index(const Job& job, unsigned x, unsigned y) {
    uint4 words{};
    if (job.gives_integers != 0) {
        asm volatile("tex.2d.v4.u32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
                     : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                     : "l"(job.image), "r"(x), "r"(y));
    } else {
        asm volatile("tex.2d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
                     : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                     : "l"(job.image), "r"(x), "r"(y));
    }
    return words;
}

TEXELINK_DEVICE uint4 fetch(const Job& job, unsigned x, unsigned y) {
    // The texture unit's own choice of the nearest would waver where a centre falls between two texels.
    if (job.resize == Resize::nearest) {
        x = nearest(job.x, x);
        y = nearest(job.y, y);
    }
    if (job.takes_texel_indices != 0) return fetch_by_index(job, x, y);
    const bool blends = job.resize == Resize::linear;
    const float u = (static_cast<float>(x) + 0.5F) * (blends ? job.x.ratio * job.x.inverse : job.x.inverse);
    const float v = (static_cast<float>(y) + 0.5F) * (blends ? job.y.ratio * job.y.inverse : job.y.inverse);
    if (job.gives_integers != 0) return sample<uint4>(job, u, v);
    const auto value = sample<float4>(job, u, v);
    return {word_of(value.x), word_of(value.y), word_of(value.z), word_of(value.w)};
}

TEXELINK_DEVICE uint4 apply_curve(Curve curve, uint4 words) {
    const auto one = [curve](unsigned word) {
        const float light = number(word);
        const float stored = light <= 0.0031308F ? 12.92F * light : 1.055F * __powf(light, 1 / 2.4F) - 0.055F;
        return word_of(curve == Curve::encode_to_code ? rintf(stored * 255) / 255 : stored);
    };
    return {one(words.x), one(words.y), one(words.z), words.w};
}

TEXELINK_DEVICE unsigned to_bf16(unsigned word) {
    const unsigned rounded = (word + 0x7fff + (word >> 16 & 1)) >> 16;
    return isnan(number(word)) ? 0x7fff : rounded;
}

/// For elements of up to 4 bytes.
TEXELINK_DEVICE uint4 encode_floats(const Job& job, uint4 words) {
    const Elements& elements = job.elements;
    if (elements.code == Code::ieee) {
        if (elements.size == 4) return words;
        return each(words, [](unsigned word) { return detail::to_half(number(word)); });
    }
    if (elements.code == Code::bf16) return each(words, to_bf16);
    if (elements.code == Code::boolean) return each(words, [](unsigned word) { return number(word) != 0 ? 1U : 0U; });
    if (elements.code == Code::narrow) {
        return each(words, [&](unsigned word) {
            return narrow::detail::round(elements.narrow, number(word), narrow::satfinite, 0, 0);
        });
    }
    if (elements.code == Code::unsigned_integer)
        return limit(job.values, false, each(words, [](unsigned word) { return __float2uint_rn(number(word)); }));
    return limit(job.values, true,
                 each(words, [](unsigned word) { return static_cast<unsigned>(__float2int_rn(number(word))); }));
}

TEXELINK_DEVICE unsigned long long widen(const Job& job, unsigned word) {
    if (job.values.are_floats == 0)
        return job.values.source_is_signed != 0 ? static_cast<long long>(static_cast<int>(word)) : word;
    if (job.elements.code == Code::ieee) return __double_as_longlong(number(word));
    // For NaN these two give the top bit alone.
    const float value = isnan(number(word)) ? 0 : number(word);
    return job.elements.code == Code::signed_integer ? __float2ll_rn(value) : __float2ull_rn(value);
}

template <class Stored, class Encode>
TEXELINK_DEVICE void store_each(char* lowest, unsigned offset, const Elements& elements, uint4 words, Encode encode) {
    const auto store = [&](unsigned channel, unsigned word) {
        *reinterpret_cast<Stored*>(lowest + (offset + channel * elements.channel_step)) =
            static_cast<Stored>(encode(word));
    };
    store(0, words.x);
    if (elements.channels == 1) return;
    store(1, words.y);
    if (elements.channels == 2) return;
    store(2, words.z);
    if (elements.channels == 3) return;
    store(3, words.w);
}

TEXELINK_DEVICE void store_vector(char* place, unsigned size, uint4 codes) {
    if (size == 1) {
        const unsigned low = (codes.x & 0xff) | (codes.y & 0xff) << 8;
        *reinterpret_cast<unsigned*>(place) = low | (codes.z & 0xff) << 16 | codes.w << 24;
    } else if (size == 2) {
        *reinterpret_cast<uint2*>(place) = {(codes.x & 0xffff) | codes.y << 16, (codes.z & 0xffff) | codes.w << 16};
    } else {
        *reinterpret_cast<uint4*>(place) = codes;
    }
}

TEXELINK_DEVICE void convert(char* lowest, const Job& job, unsigned x, unsigned y) {
    const Elements& elements = job.elements;
    const Values& values = job.values;
    uint4 words = fetch(job, x, y);
    if (job.curve != Curve::none) words = apply_curve(job.curve, words);
    if (job.gives_integers != 0 && values.are_floats != 0) words = integers_to_floats(values, words);
    words = reorder(values, words);
    words = values.are_floats != 0 ? scale(values, words) : limit(values, values.source_is_signed != 0, words);

    const unsigned offset = offset_of(elements, x, y);
    if (elements.size == 8) {
        store_each<unsigned long long>(lowest, offset, elements, words,
                                       [&](unsigned word) { return widen(job, word); });
        return;
    }
    if (values.are_floats != 0) words = encode_floats(job, words);
    const auto same = [](unsigned word) { return word; };
    if (elements.are_vectors != 0) {
        store_vector(lowest + offset, elements.size, words);
    } else if (elements.size == 2) {
        store_each<unsigned short>(lowest, offset, elements, words, same);
    } else if (elements.size == 4) {
        store_each<unsigned>(lowest, offset, elements, words, same);
    } else {
        store_each<unsigned char>(lowest, offset, elements, words, same);
    }
}

}  // namespace

/// `listed` is the texture in the job, given apart so that the launch checks it.
extern "C" __global__ void __launch_bounds__(block_threads)
    to_tensor(ImageHandle /*listed*/, char* tensor, const Job job) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < job.x.target_size && y < job.y.target_size) convert(tensor - job.elements.first, job, x, y);
}

}  // namespace texelink::tensor
