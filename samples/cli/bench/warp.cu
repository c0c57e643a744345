// The same job as warp.comp: a rotation and zoom with bilinear filtering, in plain CUDA.

struct Affine {
    float xx, xy, x0, yx, yy, y0;
};

__global__ void warp(cudaTextureObject_t source, cudaSurfaceObject_t target, int width, int height, Affine map) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    if (x >= width || y >= height) return;
    const auto fx = static_cast<float>(x);
    const auto fy = static_cast<float>(y);
    const auto color =
        tex2D<float4>(source, map.xx * fx + (map.xy * fy + map.x0), map.yx * fx + (map.yy * fy + map.y0));
    const auto code = [](float value) { return static_cast<unsigned char>(__float2uint_rn(255 * value)); };
    surf2Dwrite(make_uchar4(code(color.x), code(color.y), code(color.z), code(color.w)), target, 4 * x, y);
}
