// CUDA's own texture and surface functions, so that the executor meets them as nvcc spells them.

struct Objects {
    cudaTextureObject_t row, d1, d2, d3, d1_array, d2_array, cube, cube_array;
    cudaSurfaceObject_t s1, s2, s3, s1_array, s2_array, s_cube, s_cube_array;
};

// Each is read once, in layer 1 if it has layers and on face 2 if it has faces.
__global__ void builtins(Objects o, float* out) {
    const float h = 0.5F;
    const float2 g2{0, 0};
    const float4 g4{0, 0, 0, 0};
    bool resident = false;
    const float results[]{
        tex1Dfetch<float>(o.row, 0),
        tex1D<float>(o.d1, h),
        tex1DLod<float>(o.d1, h, 0),
        tex1DGrad<float>(o.d1, h, 0, 0),
        tex2D<float>(o.d2, h, h),
        tex2DLod<float>(o.d2, h, h, 0),
        tex2DGrad<float>(o.d2, h, h, g2, g2),
        tex2Dgather<float4>(o.d2, h, h, 0).z,
        tex2D<float>(o.d2, h, h, &resident),
        tex3D<float>(o.d3, h, h, h),
        tex3DLod<float>(o.d3, h, h, h, 0),
        tex3DGrad<float>(o.d3, h, h, h, g4, g4),
        tex1DLayered<float>(o.d1_array, h, 1),
        tex1DLayeredLod<float>(o.d1_array, h, 1, 0),
        tex1DLayeredGrad<float>(o.d1_array, h, 1, 0, 0),
        tex2DLayered<float>(o.d2_array, h, h, 1),
        tex2DLayeredLod<float>(o.d2_array, h, h, 1, 0),
        tex2DLayeredGrad<float>(o.d2_array, h, h, 1, g2, g2),
        texCubemap<float>(o.cube, 0, 1, 0),
        texCubemapLod<float>(o.cube, 0, 1, 0, 0),
        texCubemapGrad<float>(o.cube, 0, 1, 0, g4, g4),
        texCubemapLayered<float>(o.cube_array, 0, 1, 0, 1),
        texCubemapLayeredLod<float>(o.cube_array, 0, 1, 0, 1, 0),
        texCubemapLayeredGrad<float>(o.cube_array, 0, 1, 0, 1, g4, g4),
        surf1Dread<float>(o.s1, 4),
        surf2Dread<float>(o.s2, 4, 1),
        surf3Dread<float>(o.s3, 4, 1, 1),
        surf1DLayeredread<float>(o.s1_array, 4, 1),
        surf2DLayeredread<float>(o.s2_array, 4, 1, 1),
        surfCubemapread<float>(o.s_cube, 4, 1, 2),
        surfCubemapLayeredread<float>(o.s_cube_array, 4, 1, 8),
    };
    for (const float result : results) *out++ = resident ? result : -1;
}
