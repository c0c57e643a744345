// For the tests of capture files: handles and pointers in every place where a kernel can find them.

struct Material {
    cudaTextureObject_t texture;
    const float* gain;
};

struct Scene {
    const Material* materials;
    int count;
    float bias;
};

__constant__ float scale;
__device__ unsigned shaded;

__global__ void shade(Scene scene, const cudaSurfaceObject_t* levels) {
    const auto x = static_cast<int>(threadIdx.x);
    float sum = scene.bias;
    for (int i = 0; i < scene.count; ++i) {
        const Material material = scene.materials[i];
        sum += *material.gain * tex2D<float>(material.texture, (static_cast<float>(x) + 0.5F) / 4, 0.5F);
    }
    surf2Dwrite(scale * sum, levels[0], 4 * x, 0);
    atomicAdd(&shaded, 1U);
}

__global__ void twice(const float* from, float* to) { to[threadIdx.x] = 2 * from[threadIdx.x]; }

__global__ void fetch_row(cudaTextureObject_t row, float* to) {
    to[threadIdx.x] = tex1Dfetch<float>(row, static_cast<int>(threadIdx.x));
}

__global__ void take_turns(unsigned* next, unsigned* turns) { turns[threadIdx.x] = atomicAdd(next, 1U); }
