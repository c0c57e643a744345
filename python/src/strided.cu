#include "strided.cuh"

using texelink::python::Walk;

template <class T>
__device__ void move(const char* from, char* to) {
    *reinterpret_cast<T*>(to) = *reinterpret_cast<const T*>(from);
}

/// One thread an element.
__global__ void copy_strided(const char* from, char* to, Walk walk) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= walk.count) return;
#pragma unroll
    for (int axis = 0; axis < Walk::most_axes; ++axis) {
        if (axis == walk.axes) break;
        const unsigned along = index % walk.lengths[axis];
        index /= walk.lengths[axis];
        from += along * walk.from_steps[axis];
        to += along * walk.to_steps[axis];
    }
    switch (walk.element_size) {
    case 1: move<char>(from, to); break;
    case 2: move<short>(from, to); break;
    case 4: move<int>(from, to); break;
    default: move<long long>(from, to); break;
    }
}
