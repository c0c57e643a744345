// Kernels that show what a link hands them, and some that the queue cannot run.

#include <cassert>
#include <cstdio>

__global__ void look_at(cudaTextureObject_t texture, float x, float y, float level, float4* result) {
    *result = tex2DLod<float4>(texture, x, y, level);
}

__global__ void store_word(cudaSurfaceObject_t surface, unsigned word) { surf2Dwrite(word, surface, 4, 0); }

__global__ void store_formatted(cudaSurfaceObject_t surface, float value) {
    asm volatile("sust.p.2d.v4.b32.zero [%0, {%1, %1}], {%2, %2, %2, %2};"
                 :
                 : "l"(surface), "r"(0), "r"(__float_as_uint(value)));
}

__global__ void mark_levels(const cudaSurfaceObject_t* levels) {
    surf2Dwrite(100 + threadIdx.x, levels[threadIdx.x], 0, 0);
}

struct Tally {
    unsigned* counter;
    unsigned* result;
};

__global__ void count(Tally tally) { *tally.result = ++*tally.counter; }

__constant__ unsigned setting = 5;

__global__ void read_setting(unsigned* result) { *result = setting; }

__device__ __noinline__ void greet() { printf("hello\n"); }

__global__ void prints() { greet(); }

__global__ void asserts(int value) { assert(value > 0); }
