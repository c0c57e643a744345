// Two kernels that show how the cpu executor uses its cores: one is bound by arithmetic, and one by memory.

__global__ void iterate(float* values) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const float growth = 3 + static_cast<float>(i % 1000) / 1000;
    float share = 0.5F;
    for (int step = 0; step < 200; ++step) share = growth * share * (1 - share);
    values[i] = share;
}

__global__ void scale_and_add(float* values) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = values[i] / 2 + static_cast<float>(threadIdx.x);
}
