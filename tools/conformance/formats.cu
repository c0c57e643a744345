// The kernels of the check of formats. They use the typed handles alone.

#include <texelink/surface.cuh>
#include <texelink/video.cuh>

#include "formats.cuh"

using namespace texelink;
using probes::TexelAnswer;
using probes::TexelQuestion;

template <int Shape>
using TextureOf = TypedTexture<Geometry(Shape), Element::f32>;
template <int Shape, int F>
using SurfaceOf = TypedSurface<Geometry(Shape), Element::f32, Format(F)>;

/// As many of the numbers as a T has.
template <class T, class Number>
__device__ T first_of(const Number (&numbers)[3]) {
    T value;
    memcpy(&value, numbers, sizeof value);
    return value;
}

__device__ void put(float (&to)[4], float4 value) {
    to[0] = value.x;
    to[1] = value.y;
    to[2] = value.z;
    to[3] = value.w;
}

template <int Shape, class... Layer>
__device__ void ask(const TextureOf<Shape>& linear, const TextureOf<Shape>& nearest, const TexelQuestion& question,
                    TexelAnswer& answer, Layer... layer) {
    constexpr auto geometry = static_cast<Geometry>(Shape);
    using Position = typename TextureOf<Shape>::Position;
    const auto point = first_of<Position>(question.point);
    const auto level = static_cast<float>(question.level);
    if constexpr (detail::is_cube(geometry)) {
        put(answer.fetched, nearest.sample_level(first_of<Position>(question.centre), level, layer...));
    } else {
        const auto index = first_of<typename TextureOf<Shape>::Index>(question.index);
        put(answer.fetched, nearest.fetch_level(index, question.level, layer...));
    }
    put(answer.filtered, linear.sample_level(point, level, layer...));
    if constexpr (detail::axes(geometry) == 2) put(answer.gathered, linear.gather(point, layer...));
    if constexpr (geometry != Geometry::d3) {
        answer.compared[0] = linear.template compare<Compare::less>(point, question.reference, layer...);
        answer.compared[1] = linear.template compare<Compare::equal>(point, question.reference, layer...);
        answer.compared[2] = linear.compare(point, question.reference, layer...);
        answer.compared[3] = linear.template compare<Compare::greater>(point, question.reference, layer...);
        answer.compared[4] = linear.template compare<Compare::not_equal>(point, question.reference, layer...);
        answer.compared[5] = linear.template compare<Compare::greater_or_equal>(point, question.reference, layer...);
    }
}

template <int Shape>
__global__ void read_texels(TextureOf<Shape> linear, TextureOf<Shape> nearest, const TexelQuestion* questions,
                            TexelAnswer* answers, unsigned count) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const TexelQuestion question = questions[i];
    if constexpr (detail::is_array(static_cast<Geometry>(Shape))) {
        ask<Shape>(linear, nearest, question, answers[i], question.layer);
    } else {
        ask<Shape>(linear, nearest, question, answers[i]);
    }
}

/// Swaps the texels of a level for `values`, and leaves the old ones in `old`. A block is a row; y, then the slice.
template <int Shape, int F>
__global__ void swap_texels(SurfaceOf<Shape, F> surface, const float4* values, float4* old) {
    constexpr auto geometry = static_cast<Geometry>(Shape);
    const unsigned i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    const auto swap_at = [&](auto... at) {
        old[i] = surface.load(at...);
        surface.store(values[i], at...);
    };
    if constexpr (geometry == Geometry::d1) {
        swap_at(threadIdx.x);
    } else if constexpr (geometry == Geometry::d1_array) {
        swap_at(threadIdx.x, blockIdx.y);
    } else if constexpr (geometry == Geometry::d2) {
        swap_at(threadIdx.x, blockIdx.x);
    } else {
        swap_at(threadIdx.x, blockIdx.x, blockIdx.y);
    }
}

/// A block is a row. Each pixel gives its fetch, and a sample a quarter of a texel to the right and down.
__global__ void read_video(Texture2D<> luma, Texture2D<> chroma, VideoEncoding encoding, float4* colors) {
    const VideoFrame frame{luma, chroma, encoding};
    const int2 at{static_cast<int>(threadIdx.x), static_cast<int>(blockIdx.x)};
    float4* own = colors + 2 * static_cast<size_t>(at.y * frame.width() + at.x);
    own[0] = frame.fetch(at);
    own[1] = frame.sample({(static_cast<float>(at.x) + 0.75F) / static_cast<float>(frame.width()),
                           (static_cast<float>(at.y) + 0.75F) / static_cast<float>(frame.height())});
}

#define SWAP(shape, format) \
    template __global__ void swap_texels<shape, format>(SurfaceOf<shape, format>, const float4*, float4*);
#define KERNELS(shape)                                                                                    \
    template __global__ void read_texels<shape>(TextureOf<shape>, TextureOf<shape>, const TexelQuestion*, \
                                                TexelAnswer*, unsigned);                                  \
    SWAP(shape, 0)
KERNELS(0)
KERNELS(1)
KERNELS(2)
KERNELS(3)
KERNELS(4)
KERNELS(5)
KERNELS(6)
SWAP(1, static_cast<int>(Format::rg11b10_float))
SWAP(1, static_cast<int>(Format::rgb9e5_float))
