// Small programs, each of which leans on one part of an executor.

__device__ int thread_number() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void collatz(int* steps, int count) {
    const int i = thread_number();
    if (i >= count) return;
    int taken = 0;
    for (unsigned long long n = i + 1; n != 1; ++taken) {
        if (n % 2 == 0) {
            n /= 2;
        } else {
            n = 3 * n + 1;
            if (n % 1000 == 0) break;
        }
    }
    steps[i] = taken;
}

__global__ void prefix_sums(int* values) {
    extern __shared__ int sums[];
    __shared__ int first;
    const unsigned i = threadIdx.x;
    sums[i] = values[thread_number()];
    if (i == 0) first = sums[0];
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        const int before = i >= step ? sums[i - step] : 0;
        __syncthreads();
        sums[i] += before;
    }
    values[thread_number()] = sums[i] - first;
}

// Threads leave before the barrier, and the rest reach it by different ways.
__global__ void reverse_some(int* values, unsigned count) {
    __shared__ int stored[256];
    const unsigned i = threadIdx.x;
    if (i >= count) return;
    int value = values[i];
    for (unsigned k = 0; k < i % 5; ++k) value = 3 * value + values[count + k];
    stored[i] = value;
    __syncthreads();
    values[i] = stored[count - 1 - i];
}

struct Pair {
    short low;
    double high;
};

__device__ __noinline__ int triple(int value) { return 3 * value; }

__device__ __noinline__ Pair mix(Pair pair, int* counter) {
    if (pair.low % 3 == 0) return pair;
    *counter += triple(pair.low);
    return {static_cast<short>(-pair.low), pair.high + *counter};
}

// The pointer is generic: global in some threads, and local in others.
__global__ void call(double* results, int* counters) {
    const int i = thread_number();
    int own = 1;
    Pair pair{static_cast<short>(i), 0.5};
    if (i % 2 == 0) pair = mix(pair, i % 4 == 0 ? &own : &counters[i]);
    pair = mix(pair, &own);
    results[i] = pair.high + pair.low + triple(own);
}

__constant__ int weights[4] = {1, 10, 100, 1000};
__device__ int offset = 7;
__device__ int* offset_pointer = &offset;

struct Table {
    unsigned char keys[12];
};

// Sorts in a local array, and indexes a parameter and constant memory.
__global__ void sort_keys(int* results, Table table) {
    const int i = thread_number();
    unsigned char keys[12];
    const int count = 4 + i % 9;
    for (int k = 0; k < count; ++k) {
        const unsigned char key = table.keys[(k + i) % 12];
        int place = k;
        for (; place > 0 && keys[place - 1] > key; --place) keys[place] = keys[place - 1];
        keys[place] = key;
    }
    results[i] = keys[i % count] * weights[i % 4] + *offset_pointer;
}

// The first warp spins until the last has written.
__global__ void wait_for_flag(int* results) {
    __shared__ volatile int flag;
    if (threadIdx.x == 0) flag = 0;
    __syncthreads();
    if (threadIdx.x < 32) {
        while (flag == 0) {
        }
        results[threadIdx.x] = flag;
    } else if (threadIdx.x == blockDim.x - 1) {
        flag = results[32];
    }
}

__global__ void math(float4* values) {
    const float x = values[thread_number()].x;
    values[thread_number()] = {sinf(x), expf(x / 1e5F), powf(fabsf(x), 0.3F), atan2f(x, 2)};
}

__global__ void positions(uint4* results) {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    unsigned lane = 0;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    results[block * blockDim.x * blockDim.y * blockDim.z + thread] = {block, thread, lane, gridDim.z};
}

__global__ void store_at(int* values, long long index) { values[index + threadIdx.x] = 1; }

__global__ void spin(const volatile int* flag) {
    while (*flag == 0) {
    }
}

__global__ void copy_floats(float* to, const float* from) { to[threadIdx.x] = from[threadIdx.x]; }

template <int Factor>
__global__ void scale(float* values, float extra) {
    values[thread_number()] = values[thread_number()] * Factor + extra;
}
template __global__ void scale<2>(float*, float);
template __global__ void scale<3>(float*, float);
