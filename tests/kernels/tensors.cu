// Kernels that take tensors.

// Where `from` and `to` are the same memory, the second store adds the new value.
__global__ void add_twice(const float* from, float* to, int count) {
    const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (i >= count) return;
    to[i] += from[i];
    to[i] += from[i];
}

__global__ void read_at(const float* from, float* to, int index) { *to = from[index]; }

__global__ void copy_quads(const float4* from, float4* to) { to[threadIdx.x] = from[threadIdx.x]; }
