// A launch of the application's own, through CUDA's runtime, on a pass's stream.

#include <texelink/surface.cuh>

using Counts = texelink::Surface2D<unsigned, texelink::Format::r32_uint>;

__global__ void number(Counts image) {
    image.store({threadIdx.y * blockDim.x + threadIdx.x, 0, 0, 0}, threadIdx.x, threadIdx.y);
}

void launch_with_chevrons(cudaStream_t stream, Counts image) {
    number<<<1, dim3(image.width(), image.height()), 0, stream>>>(image);
}
