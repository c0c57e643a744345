// Block matching, as a video encoder does it: one thread for each candidate shift of a block.

#include <texelink/sad.cuh>

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

constexpr int patch = 16;

/// Each texel gets the brightness of itself and the next three, a byte each, so one sad compares four pixels.
__global__ void pack_rows(Texture2D<> frame, Surface2D<unsigned, Format::r32_uint> rows) {
    __shared__ unsigned char line[256];
    const int x = static_cast<int>(blockIdx.x * (blockDim.x - 3) + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y);
    line[threadIdx.x] = __float2uint_rn(255 * sqrtf(dot(rgb(frame.fetch({x, y})), {0.3F, 0.55F, 0.15F})));
    __syncthreads();
    if (threadIdx.x + 3 >= blockDim.x) return;
    const unsigned char* own = line + threadIdx.x;
    rows.store({own[0] | own[1] << 8U | own[2] << 16U | unsigned{own[3]} << 24U, 0, 0, 0}, x, y);
}

/// A block of threads for each cell. Stores how far its patch has moved, and the sum of differences there.
__global__ void match(Texture2D<unsigned> before, Texture2D<unsigned> after, Surface2D<int> vectors, int cell) {
    __shared__ unsigned wanted[patch * patch / 4];
    __shared__ unsigned best[1024];
    const int reach = static_cast<int>(blockDim.x / 2);
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    const unsigned threads = blockDim.x * blockDim.y;
    const int2 corner{static_cast<int>(blockIdx.x) * cell + (cell - patch) / 2,
                      static_cast<int>(blockIdx.y) * cell + (cell - patch) / 2};
    const auto word = [&](const Texture2D<unsigned>& rows, int i, int dx, int dy) {
        return rows.fetch({corner.x + 4 * (i % 4) + dx, corner.y + i / 4 + dy}).x;
    };
    if (thread < patch * patch / 4) wanted[thread] = word(after, static_cast<int>(thread), 0, 0);
    __syncthreads();

    // A small cost for distance settles flat areas on no motion.
    const int2 shift{static_cast<int>(threadIdx.x) - reach, static_cast<int>(threadIdx.y) - reach};
    unsigned cost = sad(shift.x, 0) + sad(shift.y, 0);
    for (int i = 0; i < patch * patch / 4; ++i) cost = sad_u8x4(wanted[i], word(before, i, -shift.x, -shift.y), cost);
    best[thread] = cost << 10 | thread;
    for (unsigned stride = 512; stride > 0; stride /= 2) {
        __syncthreads();
        if (thread < stride && thread + stride < threads) best[thread] = min(best[thread], best[thread + stride]);
    }
    __syncthreads();
    if (best[0] % 1024 == thread) vectors.store({shift.x, shift.y, static_cast<int>(cost), 1}, blockIdx.x, blockIdx.y);
}

/// Each vector is a line that ends in a dot, twice its true length, in a colour for its direction.
__global__ void draw_vectors(Texture2D<> frame, Texture2D<int> vectors, Picture picture, int cell) {
    int2 at;
    float2 uv;
    if (!thread_of(picture, at, uv)) return;
    const auto size = static_cast<float>(cell);
    const float2 cells{floorf((static_cast<float>(at.x) + 0.5F) / size),
                       floorf((static_cast<float>(at.y) + 0.5F) / size)};
    const int4 found = vectors.fetch({static_cast<int>(cells.x), static_cast<int>(cells.y)});
    const float3 shift{static_cast<float>(found.x), static_cast<float>(found.y), 0};
    const float3 from_tail = float3{static_cast<float>(at.x) + 0.5F - size * (cells.x + 0.5F),
                                    static_cast<float>(at.y) + 0.5F - size * (cells.y + 0.5F), 0} +
                             shift;
    const float along = __saturatef(dot(from_tail, shift) / (2 * dot(shift, shift)));
    const float3 aside = from_tail - 2 * along * shift;
    const float3 from_head = from_tail - 2 * shift;
    const float distance = fminf(sqrtf(dot(aside, aside)) - 0.9F, sqrtf(dot(from_head, from_head)) - 2.4F);
    const float3 ink = mix(hue(atan2f(shift.y, shift.x) / 6.2831853F), grey(1), dot(shift, shift) > 0 ? 0.2F : 1);
    const float3 ground = (0.4F * __saturatef(0.1F + 0.55F * distance)) * rgb(frame.fetch(at));
    picture.store(opaque(found.w == 0 ? 0.4F * rgb(frame.fetch(at)) : mix(ground, ink, __saturatef(0.5F - distance))),
                  at.x, at.y);
}
