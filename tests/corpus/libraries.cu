// Kernels built on cooperative groups and CUB. Each has blocks of 128.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

namespace cg = cooperative_groups;

__global__ void group_sums(const int* in, int4* out) {
    __shared__ cg::block_tile_memory<128> scratch;
    __shared__ int values[128];
    const cg::thread_block block = cg::this_thread_block(scratch);
    cg::memcpy_async(block, values, in, sizeof values);
    cg::wait(block);
    const int value = values[127 - cg::thread_block::thread_rank()];
    int4 result{cg::reduce(cg::tiled_partition<8>(block), value, cg::plus<int>()),
                cg::inclusive_scan(cg::tiled_partition<32>(block), value),
                cg::reduce(cg::tiled_partition<64>(block), value, cg::greater<int>()), 0};
    const cg::coalesced_group alike = cg::labeled_partition(cg::tiled_partition<32>(block), value & 3);
    result.w = cg::reduce(alike, value, cg::plus<int>()) + alike.shfl(value, static_cast<int>(alike.size()) - 1);
    out[127 - cg::thread_block::thread_rank()] = result;
}

__global__ void cub_reduce(const int* in, long long* out, int count) {
    __shared__ cub::BlockReduce<long long, 128>::TempStorage by_warps;
    __shared__ cub::BlockReduce<int, 128, cub::BLOCK_REDUCE_RAKING>::TempStorage raking;
    __shared__ cub::WarpReduce<int>::TempStorage warps[4];
    const int value = in[threadIdx.x];
    const long long sum = cub::BlockReduce<long long, 128>(by_warps).Sum(value, count);
    const int most = cub::BlockReduce<int, 128, cub::BLOCK_REDUCE_RAKING>(raking).Reduce(
        value, [](int a, int b) { return max(a, b); });
    const int segment =
        cub::WarpReduce<int>(warps[threadIdx.x / 32]).HeadSegmentedSum(value, threadIdx.x % 16 == 0 ? 1 : 0);
    if (threadIdx.x % 16 == 0) out[2 + threadIdx.x / 16] = segment;
    if (threadIdx.x != 0) return;
    out[0] = sum;
    out[1] = most;
}

__global__ void cub_scan(int* values, int* by_warp) {
    using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Scan = cub::BlockScan<int, 128>;
    using Store = cub::BlockStore<int, 128, 4, cub::BLOCK_STORE_TRANSPOSE>;
    __shared__ union {
        Load::TempStorage load;
        Scan::TempStorage scan;
        Store::TempStorage store;
    } storage;
    __shared__ cub::WarpScan<int>::TempStorage warps[4];
    cub::WarpScan<int>(warps[threadIdx.x / 32]).InclusiveSum(values[threadIdx.x], by_warp[threadIdx.x]);
    int items[4];
    Load(storage.load).Load(values, items);
    __syncthreads();
    Scan(storage.scan).ExclusiveSum(items, items);
    __syncthreads();
    Store(storage.store).Store(values, items);
}

__global__ void cub_sort(float* by_radix, float* by_merge) {
    __shared__ cub::BlockRadixSort<float, 128, 4>::TempStorage radix;
    __shared__ cub::BlockMergeSort<float, 128, 4>::TempStorage merge;
    const int rank = static_cast<int>(threadIdx.x);
    float keys[4];
    cub::LoadDirectBlocked(rank, by_radix, keys);
    cub::BlockRadixSort<float, 128, 4>(radix).Sort(keys);
    cub::StoreDirectBlocked(rank, by_radix, keys);
    cub::BlockMergeSort<float, 128, 4>(merge).Sort(keys, [](float a, float b) { return a > b; });
    cub::StoreDirectBlocked(rank, by_merge, keys);
}

__global__ void cub_histogram(const unsigned char* codes, unsigned* bins) {
    using Histogram = cub::BlockHistogram<unsigned char, 128, 4, 256>;
    __shared__ Histogram::TempStorage storage;
    unsigned char own[4];
    cub::LoadDirectStriped<128>(static_cast<int>(threadIdx.x), codes, own);
    Histogram(storage).Histogram(own, bins);
}
