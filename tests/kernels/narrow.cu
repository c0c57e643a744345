// Narrow images, and a few conversions whose instructions differ from one target to the next.

#include "texelink/narrow_image.cuh"

using namespace texelink;

__global__ void pack(const float4* values, unsigned* results) {
    const float4 x = values[0];
    results[0] = narrow::encode2<narrow::e4m3, narrow::relu>(x.x, x.y);
    results[1] = narrow::encode2<narrow::e2m1>(x.x, x.y);
    results[2] = narrow::encode4<narrow::e5m2>(x.x, x.y, x.z, x.w, narrow::RandomBits{0});
    results[3] = narrow::encode2<narrow::ue5m3>(x.x, x.y);
}

template <int F, Geometry G>
__global__ void fill(TypedSurface<G, Element::u32> image, const float4* values, float4* loaded) {
    constexpr auto format = static_cast<narrow::Format>(F);
    const unsigned i = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    const auto both = [&](auto... at) {
        narrow::store<format>(image, values[i], at...);
        loaded[i] = narrow::load(image, format, at...);
    };
    if constexpr (G == Geometry::d2) {
        both(threadIdx.x, threadIdx.y);
    } else {
        both(threadIdx.x, threadIdx.y, threadIdx.z);
    }
}

template __global__ void fill<narrow::ue5m3>(Surface2D<unsigned>, const float4*, float4*);
template __global__ void fill<narrow::e2m1>(Surface2D<unsigned>, const float4*, float4*);
template __global__ void fill<narrow::bf16>(Surface2DArray<unsigned>, const float4*, float4*);
template __global__ void fill<narrow::e4m3>(Surface3D<unsigned>, const float4*, float4*);

template <Geometry G>
__global__ void filter(TypedTexture<G, Element::u32> image, narrow::Format format, const float4* points,
                       float4* results) {
    const float4 at = points[threadIdx.x];
    if constexpr (G == Geometry::d2) results[threadIdx.x] = narrow::sample(image, format, {at.x, at.y});
    if constexpr (G == Geometry::d3) results[threadIdx.x] = narrow::sample(image, format, {at.x, at.y, at.z});
    if constexpr (G == Geometry::d2_array) results[threadIdx.x] = narrow::sample(image, format, {at.x, at.y}, at.z);
}

template __global__ void filter(Texture2D<unsigned>, narrow::Format, const float4*, float4*);
template __global__ void filter(Texture3D<unsigned>, narrow::Format, const float4*, float4*);
template __global__ void filter(Texture2DArray<unsigned>, narrow::Format, const float4*, float4*);
