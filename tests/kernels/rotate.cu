// The rotation of NVIDIA's simpleTexture sample, with each product rounded, so that no compiler may fuse them.

__global__ void rotate(cudaTextureObject_t source, cudaSurfaceObject_t target, float cosine, float sine) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    const auto u = static_cast<float>(x - 256);
    const auto v = static_cast<float>(y - 256);
    const float across = __fmul_rn(u, cosine) - __fmul_rn(v, sine);
    const float down = __fmul_rn(v, cosine) + __fmul_rn(u, sine);
    const auto value = tex2D<float>(source, across / 512 + 0.5F, down / 512 + 0.5F);
    surf2Dwrite(static_cast<unsigned char>(value * 255), target, x, y);
}
