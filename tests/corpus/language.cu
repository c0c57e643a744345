// Kernels that lean on the language and its run-time library.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cassert>
#include <cstdio>

namespace {

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Each call's own array is merged into by its callees.
__device__ __noinline__ void merge_sort(const short* in, short* out, int count) {
    if (count == 1) {
        *out = *in;
        return;
    }
    short halves[16];
    const int half = count / 2;
    merge_sort(in, halves, half);
    merge_sort(in + half, halves + half, count - half);
    for (int i = 0, a = 0, b = half; i < count; ++i)
        out[i] = b == count || (a < half && halves[a] <= halves[b]) ? halves[a++] : halves[b++];
}

struct Parsed {
    int value;
    const char* rest;
};

__device__ __noinline__ Parsed parse_sum(const char* text);

__device__ __noinline__ Parsed parse_factor(const char* text) {
    if (*text != '(') return {*text - '0', text + 1};
    const Parsed inner = parse_sum(text + 1);
    return {inner.value, inner.rest + 1};
}

__device__ __noinline__ Parsed parse_product(const char* text) {
    const Parsed left = parse_factor(text);
    if (*left.rest != '*') return left;
    const Parsed right = parse_product(left.rest + 1);
    return {left.value * right.value, right.rest};
}

__device__ Parsed parse_sum(const char* text) {
    Parsed sum = parse_product(text);
    while (*sum.rest == '+') {
        const Parsed next = parse_product(sum.rest + 1);
        sum = {sum.value + next.value, next.rest};
    }
    return sum;
}

__device__ float doubled(float x) { return 2 * x; }
__device__ float squared(float x) { return x * x; }
__device__ float lowered(float x) { return x - 3; }

struct Shape {
    __device__ virtual float area() const = 0;
};

struct Square : Shape {
    __device__ explicit Square(float length) : side(length) {}
    __device__ float area() const override { return side * side; }
    float side;
};

struct Pair : Shape {
    __device__ Pair(const Shape& a, const Shape& b) : first(a), second(b) {}
    __device__ float area() const override { return first.area() + second.area(); }
    const Shape& first;
    const Shape& second;
};

__device__ __noinline__ int digit_sum_backwards(unsigned number, unsigned base) {
    unsigned count = 1;
    for (unsigned rest = number; rest >= base; rest /= base) ++count;
    auto* digits = static_cast<unsigned*>(__builtin_alloca(count * sizeof(unsigned)));
    for (unsigned i = 0; i < count; ++i, number /= base) digits[i] = number % base;
    unsigned sum = 0;
    for (unsigned i = count; i-- > 0;) sum = sum * 2 + digits[i];
    return static_cast<int>(sum);
}

__device__ __noinline__ int descend(int depth) {
    volatile int kept = depth;
    return depth == 0 ? 0 : descend(depth - 1) + kept;
}

}  // namespace

__global__ void sort_rows(const short* in, short* out) {
    const size_t start = size_t{16} * thread_index();
    merge_sort(in + start, out + start, static_cast<int>(thread_index() % 16) + 1);
}

__global__ void evaluate(const char* texts, int* values) {
    values[threadIdx.x] = parse_sum(texts + size_t{32} * threadIdx.x).value;
}

__device__ float (*operations[])(float) = {doubled, squared, lowered};

__global__ void interpret(const unsigned char* programs, float* results) {
    float stack[4]{1, 2, 3, 4};
    unsigned top = 0;
    for (const unsigned char* code = programs + size_t{8} * thread_index(); *code != 0; ++code) {
        switch (*code) {
        case 1: top = (top + 1) % 4; break;
        case 2: top = (top + 3) % 4; break;
        case 3: stack[top] += stack[(top + 1) % 4]; break;
        case 4: stack[top] = -stack[top]; [[fallthrough]];
        case 5: stack[top] += 1; break;
        case 6: stack[top] = fabsf(stack[top]); break;
        default: stack[top] = operations[*code - 7](stack[top]);
        }
    }
    results[thread_index()] = stack[top];
}

__global__ void areas(float* results) {
    const Square small(static_cast<float>(threadIdx.x));
    const Square large(10);
    const Pair two(small, large);
    const Pair three(two, small);
    const Shape* shapes[]{&small, &two, &three};
    results[threadIdx.x] = shapes[threadIdx.x % 3]->area();
}

__global__ void digits(int* results) {
    results[threadIdx.x] = digit_sum_backwards(threadIdx.x * 1237, 2 + threadIdx.x % 9);
}

/// A warp a row of 64 values.
__global__ void softmax_half(const float2* in, float2* out) {
    const __half2 own = __float22half2_rn(in[thread_index()]);
    __half2 most = __hmax2(own, __lowhigh2highlow(own));
    for (int mask = 16; mask > 0; mask /= 2) most = __hmax2(most, __shfl_xor_sync(0xffffffff, most, mask));
    const __half2 raised = h2exp(own - most);
    __half sum = __low2half(raised) + __high2half(raised);
    for (int mask = 16; mask > 0; mask /= 2) sum += __shfl_xor_sync(0xffffffff, sum, mask);
    const __half2 share = __h2div(raised, __half2half2(sum));
    out[thread_index()] = __half22float2(__hfma2(share, __hge2(own, __float2half2_rn(0)), __float2half2_rn(0)));
}

__global__ void bfloat_layer(const float* in, float* out, __half* count) {
    const __nv_bfloat16 x = __float2bfloat16(in[thread_index()]);
#if __CUDA_ARCH__ >= 800
    const __nv_bfloat162 both = __hfma2(__nv_bfloat162(x, -x), __float2bfloat162_rn(3), __float2bfloat162_rn(1));
#else
    const __nv_bfloat162 both = __floats2bfloat162_rn(3 * __bfloat162float(x) + 1, 3 * __bfloat162float(-x) + 1);
#endif

    out[thread_index()] = __bfloat162float(both.x > both.y ? both.x : __hmul(both.y, __float2bfloat16(0.5F)));
    atomicAdd(count, __float2half(1));
}

__global__ void black_scholes(const double* spots, double* prices, double strike, double rate, double volatility) {
    const double d = (log(spots[thread_index()] / strike) + rate + volatility * volatility / 2) / volatility;
    prices[thread_index()] = spots[thread_index()] * normcdf(d) - strike * exp(-rate) * normcdf(d - volatility);
}

#include "math_library.hpp"

template <class T>
__global__ void math_library(const T* in, T* out) {
    const T x = in[threadIdx.x];
    out += size_t{64} * threadIdx.x;
#define EVALUATE(expression) *out++ = static_cast<T>(expression);
    MATH_LIBRARY(EVALUATE)
}
template __global__ void math_library(const float*, float*);
template __global__ void math_library(const double*, double*);

/// Functions that the host has no twin of, as identities that give x.
__global__ void special_functions(const double* in, double* out) {
    const double x = in[threadIdx.x];
    const auto f = static_cast<float>(x);
    const double all[]{erf(erfinv(x)),
                       erfc(erfcinv(x)),
                       normcdf(normcdfinv(x)),
                       x * erfcx(x) * exp(-x * x) / erfc(x),
                       1 / pow(rcbrt(x), 3),
                       1 / rhypot(x, 0),
                       2 * j1(x) / (j0(x) + jn(2, x)),
                       2 * y1(x) / (y0(x) + yn(2, x)),
                       erff(erfinvf(f)),
                       normcdff(normcdfinvf(f)),
                       2 * j1f(f) / (j0f(f) + jnf(2, f)),
                       log10f(exp10f(f)),
                       __logf(__expf(f)),
                       __powf(__fsqrt_rn(f), 2),
                       atanf(__tanf(f)),
                       __fdividef(1, __frcp_rd(f))};
    for (unsigned i = 0; i < 16; ++i) out[16 * threadIdx.x + i] = all[i];
}

__global__ void greet(const char* name, long long big) {
    if (threadIdx.x == 1)
        printf("%s %d: %5.2f|%-4x|%c|%lld|%e|%3s|%hu|%%|%.*f\n", name, blockIdx.x, 1.5F, 255, 'z', big, 1e-3, "a",
               65537, 1, 0.25);
    if (threadIdx.x == 0) printf("plain\n");
}

__global__ void insist(int limit) { assert(static_cast<int>(threadIdx.x) < limit); }

__global__ void recurse(int* results, int depth) { results[threadIdx.x] = descend(threadIdx.x == 2 ? depth : 3); }

__global__ void call_stray(float* results, float (*function)(float)) { results[0] = function(1); }
