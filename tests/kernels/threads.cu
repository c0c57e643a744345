// Kernels that show in what order, and how often, blocks run.

__global__ void count_blocks(unsigned* counts) {
    atomicAdd(&counts[blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)], 1);
}

/// Each block waits until `turn` is its number, and passes it on.
__global__ void relay(unsigned* turn) {
    while (atomicCAS(turn, blockIdx.x, blockIdx.x + 1) != blockIdx.x) {
    }
}
