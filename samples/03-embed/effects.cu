#include <texelink/texture.cuh>

#include "effects.hpp"

__global__ void invert(texelink::Texture2D<> source, texelink::Surface2D<> target) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    const float4 color = source.fetch({x, y});
    target.store({1 - color.x, 1 - color.y, 1 - color.z, 1}, x, y);
}

__global__ void stripes(texelink::Surface2D<> image) {
    const int x = static_cast<int>(threadIdx.x);
    if (x / stripe_width % 2 == 1) image.store({0, 0, 0, 1}, x, static_cast<int>(blockIdx.x));
}

void draw_stripes(CUstream_st* stream, texelink::Surface2D<> image) {
    stripes<<<image.height(), image.width(), 0, stream>>>(image);
}
