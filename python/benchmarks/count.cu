// Next to no work, with one argument of each common kind. Each launch adds `step` to the first texel.
__global__ void count(cudaTextureObject_t start, cudaSurfaceObject_t total, float step) {
    surf2Dwrite(tex2D<float>(start, 0, 0) + surf2Dread<float>(total, 0, 0) + step, total, 0, 0);
}
