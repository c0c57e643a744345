#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

/// Turns the picture about its middle: by `twist` radians there, and less and less toward the edge.
__global__ void swirl(texelink::Texture2D<> source, texelink::Surface2D<> target, float twist) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    if (x >= target.width() || y >= target.height()) return;

    // From the middle of the image to the centre of this texel, where the whole image is 1 across.
    const float u = (static_cast<float>(x) + 0.5F) / static_cast<float>(target.width()) - 0.5F;
    const float v = (static_cast<float>(y) + 0.5F) / static_cast<float>(target.height()) - 0.5F;
    const float angle = twist * fmaxf(0, 1 - 2 * sqrtf(u * u + v * v));
    const float2 from{0.5F + u * cosf(angle) - v * sinf(angle), 0.5F + u * sinf(angle) + v * cosf(angle)};
    target.store(source.sample(from), x, y);
}
