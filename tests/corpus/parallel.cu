// The classic parallel algorithms.

namespace {
constexpr unsigned whole_warp = 0xffffffff;
__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T>
__device__ T warp_sum(T value) {
    for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_down_sync(whole_warp, value, step);
    return value;
}
}  // namespace

/// Blelloch's exclusive scan of twice the block's size.
__global__ void scan(int* values) {
    extern __shared__ int tree[];
    const unsigned count = 2 * blockDim.x;
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) tree[i] = values[i];
    for (unsigned stride = 1; stride < count; stride *= 2) {
        __syncthreads();
        if (const unsigned i = (2 * threadIdx.x + 2) * stride - 1; i < count) tree[i] += tree[i - stride];
    }
    if (threadIdx.x == 0) tree[count - 1] = 0;
    for (unsigned stride = count / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (const unsigned i = (2 * threadIdx.x + 2) * stride - 1; i < count) {
            const int left = tree[i - stride];
            tree[i - stride] = tree[i];
            tree[i] += left;
        }
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) values[i] = tree[i];
}

__global__ void bitonic_sort(long long* keys) {
    __shared__ long long own[256];
    own[threadIdx.x] = keys[threadIdx.x];
    for (unsigned run = 2; run <= 256; run *= 2) {
        for (unsigned step = run / 2; step > 0; step /= 2) {
            __syncthreads();
            const unsigned partner = threadIdx.x ^ step;
            if (partner < threadIdx.x || (own[threadIdx.x] > own[partner]) != ((threadIdx.x & run) == 0)) continue;
            const long long kept = own[threadIdx.x];
            own[threadIdx.x] = own[partner];
            own[partner] = kept;
        }
    }
    __syncthreads();
    keys[threadIdx.x] = own[threadIdx.x];
}

__global__ void fft(float2* signal) {
    __shared__ float2 own[256];
    for (unsigned i = threadIdx.x; i < 256; i += 128) own[__brev(i) >> 24] = signal[i];
    for (unsigned half = 1; half < 256; half *= 2) {
        __syncthreads();
        const unsigned k = threadIdx.x % half;
        const unsigned i = threadIdx.x / half * 2 * half + k;
        float sine = 0;
        float cosine = 0;
        sincosf(-3.14159265F * static_cast<float>(k) / static_cast<float>(half), &sine, &cosine);
        const float2 a = own[i];
        const float2 b{own[i + half].x * cosine - own[i + half].y * sine,
                       own[i + half].x * sine + own[i + half].y * cosine};
        own[i] = {a.x + b.x, a.y + b.y};
        own[i + half] = {a.x - b.x, a.y - b.y};
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < 256; i += 128) signal[i] = own[i];
}

__device__ unsigned blocks_done = 0;

/// The last block to finish adds up the others' sums.
__global__ void total(const double* values, volatile double* sums) {
    __shared__ double by_warp[4];
    __shared__ bool last;
    const double part = warp_sum(values[thread_index()]);
    if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = part;
    __syncthreads();
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = by_warp[0] + by_warp[1] + by_warp[2] + by_warp[3];
        __threadfence();
        last = atomicInc(&blocks_done, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!last || threadIdx.x >= 32) return;
    const double all = warp_sum(threadIdx.x < gridDim.x ? sums[threadIdx.x] : 0.0);
    if (threadIdx.x == 0) sums[0] = all;
}

__global__ void keep_positive(const int* values, int* kept, unsigned* count) {
    const int value = values[thread_index()];
    const unsigned keepers = __ballot_sync(whole_warp, value > 0);
    if (value <= 0) return;
    const unsigned lane = threadIdx.x % 32;
    const int leader = __ffs(static_cast<int>(keepers)) - 1;
    const unsigned start = __shfl_sync(keepers, lane == leader ? atomicAdd(count, __popc(keepers)) : 0, leader);
    kept[start + __popc(keepers & ((1U << lane) - 1))] = value;
}

/// Stable, four bits a pass, for a block of 128.
__global__ void radix_sort(unsigned short* keys) {
    __shared__ unsigned counts[16][4];
    __shared__ unsigned short moved[128];
    unsigned short key = keys[threadIdx.x];
    for (int shift = 0; shift < 16; shift += 4) {
        if (threadIdx.x < 64) counts[threadIdx.x / 4][threadIdx.x % 4] = 0;
        __syncthreads();
        const unsigned digit = key >> shift & 15;
        const unsigned alike = __match_any_sync(whole_warp, digit);
        counts[digit][threadIdx.x / 32] = __popc(alike);
        __syncthreads();
        unsigned place = __popc(alike & ((1U << threadIdx.x % 32) - 1));
        for (unsigned i = 0; i < digit * 4 + threadIdx.x / 32; ++i) place += counts[i / 4][i % 4];
        moved[place] = key;
        __syncthreads();
        key = moved[threadIdx.x];
    }
    keys[threadIdx.x] = key;
}

template <int Tile>
__global__ void multiply_matrices(const float* a, const float* b, float* c, unsigned side) {
    __shared__ float left[Tile][Tile];
    __shared__ float right[Tile][Tile];
    const unsigned x = blockIdx.x * Tile + threadIdx.x;
    const unsigned y = blockIdx.y * Tile + threadIdx.y;
    float sum = 0;
    for (unsigned start = 0; start < side; start += Tile) {
        left[threadIdx.y][threadIdx.x] = a[y * side + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + x];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < Tile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
#ifndef WITHOUT_BARRIER
        __syncthreads();
#endif
    }
    c[y * side + x] = sum;
}
template __global__ void multiply_matrices<16>(const float*, const float*, float*, unsigned);

__global__ void attract(const float4* bodies, float4* pulls, unsigned count) {
    extern __shared__ float4 near[];
    const float4 own = bodies[thread_index()];
    float4 pull{};
    for (unsigned start = 0; start < count; start += blockDim.x) {
        __syncthreads();
        near[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
        for (unsigned i = 0; i < blockDim.x; ++i) {
            const float3 d{near[i].x - own.x, near[i].y - own.y, near[i].z - own.z};
            const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01F);
            const float strength = near[i].w * inverse * inverse * inverse;
            pull = {pull.x + strength * d.x, pull.y + strength * d.y, pull.z + strength * d.z, 0};
        }
    }
    pulls[thread_index()] = pull;
}

/// A warp a row.
__global__ void sparse_product(const int* starts, const int* columns, const int* entries, const int* x, int* y) {
    const unsigned row = thread_index() / 32;
    int sum = 0;
    for (int i = starts[row] + static_cast<int>(threadIdx.x % 32); i < starts[row + 1]; i += 32)
        sum += entries[i] * x[columns[i]];
    for (int apart = 16; apart > 0; apart /= 2) sum += __shfl_xor_sync(whole_warp, sum, apart);
    if (threadIdx.x % 32 == 31) y[row] = sum;
}

/// Open addressing. No key is 0.
__global__ void count_keys(const unsigned long long* keys, unsigned long long* table, unsigned* counts, unsigned size) {
    const unsigned long long key = keys[thread_index()];
    auto slot = static_cast<unsigned>(__umul64hi(key * 0x9e3779b97f4a7c15ULL, size));
    for (unsigned long long found = 0; (found = atomicCAS(&table[slot], 0, key)) != 0 && found != key;)
        slot = (slot + 1) % size;
    atomicAdd(&counts[slot], 1);
}

/// A thread a node, each with two edges out.
__global__ void breadth_first(const int2* edges, int* depths, int* reached) {
    __shared__ int depth[128];
    depth[threadIdx.x] = threadIdx.x == 0 ? 0 : 1 << 20;
    __syncthreads();
    for (int level = 0;; ++level) {
        const bool frontier = depth[threadIdx.x] == level;
        if (__syncthreads_or(frontier) == 0) break;
        if (frontier) {
            atomicMin(&depth[edges[threadIdx.x].x], level + 1);
            atomicMin(&depth[edges[threadIdx.x].y], level + 1);
        }
        __syncthreads();
    }
    depths[threadIdx.x] = depth[threadIdx.x];
    reached[0] = __syncthreads_count(depth[threadIdx.x] < 1 << 20);
    reached[1] = __syncthreads_and(depth[threadIdx.x] < 1 << 20);
    reached[2] = __syncthreads_and(depth[threadIdx.x] >= 0);
}

/// Two pairs of warps, each a producer and a consumer with barriers of their own.
__global__ void pipeline(const int* in, int* out, int rounds) {
    __shared__ int slots[2][32];
    const unsigned pair = threadIdx.x / 64;
    const unsigned lane = threadIdx.x % 32;
    const unsigned full = 1 + 2 * pair;
    const unsigned empty = full + 1;
    int sum = 0;
    for (int round = 0; round < rounds; ++round) {
        if (threadIdx.x % 64 < 32) {
            if (round > 0) asm volatile("bar.sync %0, 64;" ::"r"(empty) : "memory");
            slots[pair][lane] = in[(round * 2 + pair) * 32 + lane];
            asm volatile("bar.arrive %0, 64;" ::"r"(full) : "memory");
        } else {
            asm volatile("bar.sync %0, 64;" ::"r"(full) : "memory");
            sum = sum * 3 + slots[pair][31 - lane];
            if (round + 1 < rounds) asm volatile("bar.arrive %0, 64;" ::"r"(empty) : "memory");
        }
    }
    if (threadIdx.x % 64 >= 32) out[pair * 32 + lane] = sum;
}

__global__ void count_under_lock(int* totals) {
    __shared__ int lock;
    __shared__ int count;
    if (threadIdx.x == 0) lock = count = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1) != 0) __nanosleep(20);
    __threadfence_block();
    count += static_cast<int>(threadIdx.x);
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    totals[blockIdx.x] = count;
}

struct Summary {
    long long least;
    double sum;
    float halves;
    int most;
    unsigned any, all, parity, countdown;
    int balance;
    unsigned short ticket;
};

__global__ void summarise(const int* values, Summary* summary) {
    const int value = values[thread_index()];
    atomicMin(&summary->least, value * (1LL << 32));
    atomicAdd(&summary->sum, static_cast<double>(value));
    atomicAdd(&summary->halves, 0.5F);
    atomicMax(&summary->most, value);
    atomicOr(&summary->any, value & 0xf0f0);
    atomicAnd(&summary->all, value | 0x0ff0);
    atomicXor(&summary->parity, value);
    atomicDec(&summary->countdown, 99);
    atomicSub(&summary->balance, value);
    for (unsigned short seen = 0, expected = 1; seen != expected;) {
        expected = seen;
        seen = atomicCAS(&summary->ticket, expected, static_cast<unsigned short>(expected + 1));
    }
}

/// 64 by 64 bits into 128, by words.
__global__ void multiply_wide(const uint4* factors, uint4* products) {
    const uint4 f = factors[thread_index()];
    uint4 p{};
    asm("mul.lo.u32 %0, %4, %6; mul.hi.u32 %1, %4, %6;"
        "mad.lo.cc.u32 %1, %5, %6, %1; madc.hi.u32 %2, %5, %6, 0;"
        "mad.lo.cc.u32 %1, %4, %7, %1; madc.hi.cc.u32 %2, %4, %7, %2; addc.u32 %3, 0, 0;"
        "mad.lo.cc.u32 %2, %5, %7, %2; madc.hi.u32 %3, %5, %7, %3;"
        : "+r"(p.x), "+r"(p.y), "+r"(p.z), "+r"(p.w)
        : "r"(f.x), "r"(f.y), "r"(f.z), "r"(f.w));
    products[thread_index()] = p;
}

/// A layer of 8-bit weights over 16 inputs, which are stored big-endian.
__global__ void quantized_layer(const int* weights, const int* inputs, int* outputs) {
    int sum = 0;
    for (unsigned i = 0; i < 4; ++i)
        sum = __dp4a(weights[4 * thread_index() + i], static_cast<int>(__byte_perm(inputs[i], 0, 0x0123)), sum);
    outputs[thread_index()] = max(sum, 0);
}
