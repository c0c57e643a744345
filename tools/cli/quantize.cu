// The kernels of the quantize command.

#include "support/quantizer.cuh"

using namespace texelink;

__global__ void find_scales(Quantizer quantizer, const float* values, unsigned count, unsigned char* scales) {
    const unsigned block = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned first = block * quantizer.block_size();
    if (first >= count) return;
    float amax = 0;
    for (unsigned i = first; i < min(first + quantizer.block_size(), count); ++i)
        amax = quantizer.widen(amax, values[i]);
    scales[block] = quantizer.block_scale(amax);
}

/// Replaces each value with what it decodes to. `before` counts the values of the image that come before these.
__global__ void quantize(Quantizer quantizer, float* values, unsigned count, unsigned before,
                         const unsigned char* scales, void* codes, unsigned char* events) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const Quantized result = quantizer.apply(values[i], before + i, scales[i / quantizer.block_size()]);
    values[i] = result.value;
    events[i] = result.event;
    if (narrow::info(quantizer.format).bits() > 8) {
        static_cast<unsigned short*>(codes)[i] = result.code;
    } else {
        static_cast<unsigned char*>(codes)[i] = result.code;
    }
}
