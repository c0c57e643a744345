// Image kernels as people write them, on plain arrays.

namespace {
__device__ int column() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }
__device__ int row() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }
__device__ int clamped(int value, int size) { return min(max(value, 0), size - 1); }
}  // namespace

struct Plane {
    float* values;
    int width;
    int height;

    __device__ float at(int x, int y) const { return values[clamped(y, height) * width + clamped(x, width)]; }
    __device__ bool has(int x, int y) const { return x < width && y < height; }
    __device__ void set(int x, int y, float value) const { values[y * width + x] = value; }
};

__constant__ float weights[7];

template <int StepX, int StepY>
__global__ void blur(Plane in, Plane out) {
    constexpr int radius = 3;
    __shared__ float tile[16 + 2 * radius * StepY][16 + 2 * radius * StepX];
    const int tx = static_cast<int>(threadIdx.x);
    const int ty = static_cast<int>(threadIdx.y);
    for (int y = ty; y < 16 + 2 * radius * StepY; y += 16) {
        for (int x = tx; x < 16 + 2 * radius * StepX; x += 16)
            tile[y][x] = in.at(column() - tx + x - radius * StepX, row() - ty + y - radius * StepY);
    }
    __syncthreads();
    float sum = 0;
    for (int k = 0; k <= 2 * radius; ++k) sum += weights[k] * tile[ty + k * StepY][tx + k * StepX];
    if (out.has(column(), row())) out.set(column(), row(), sum);
}
template __global__ void blur<1, 0>(Plane, Plane);
template __global__ void blur<0, 1>(Plane, Plane);

__global__ void bilateral(Plane in, Plane out, float space, float range) {
    if (!out.has(column(), row())) return;
    float sum = 0;
    float total = 0;
    for (int dy = -2; dy <= 2; ++dy) {
        for (int dx = -2; dx <= 2; ++dx) {
            const float value = in.at(column() + dx, row() + dy);
            const float step = value - in.at(column(), row());
            const float weight = expf(-static_cast<float>(dx * dx + dy * dy) / space) * __expf(-step * step / range);
            sum += weight * value;
            total += weight;
        }
    }
    out.set(column(), row(), sum / total);
}

__global__ void median(Plane in, Plane out, int radius) {
    if (!out.has(column(), row())) return;
    float sorted[25];
    int count = 0;
    for (int dy = -radius; dy <= radius; ++dy) {
        for (int dx = -radius; dx <= radius; ++dx) {
            const float value = in.at(column() + dx, row() + dy);
            int place = count++;
            for (; place > 0 && sorted[place - 1] > value; --place) sorted[place] = sorted[place - 1];
            sorted[place] = value;
        }
    }
    out.set(column(), row(), sorted[count / 2]);
}

__global__ void edge_angles(Plane in, Plane out) {
    if (!out.has(column(), row())) return;
    const auto p = [&](int dx, int dy) { return in.at(column() + dx, row() + dy); };
    const float across = p(1, -1) + 2 * p(1, 0) + p(1, 1) - p(-1, -1) - 2 * p(-1, 0) - p(-1, 1);
    const float down = p(-1, 1) + 2 * p(0, 1) + p(1, 1) - p(-1, -1) - 2 * p(0, -1) - p(1, -1);
    out.set(column(), row(), hypotf(across, down) * cosf(atan2f(down, across)));
}

__global__ void histogram(const unsigned char* codes, int count, unsigned* bins) {
    __shared__ unsigned own[256];
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) own[i] = 0;
    __syncthreads();
    for (int i = column(); i < count; i += static_cast<int>(gridDim.x * blockDim.x)) atomicAdd(&own[codes[i]], 1);
    __syncthreads();
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&bins[i], own[i]);
}

__global__ void transpose(Plane in, Plane out) {
    __shared__ float tile[16][17];
    tile[threadIdx.y][threadIdx.x] = in.at(column(), row());
#ifndef WITHOUT_BARRIER
    __syncthreads();
#endif
    const int x = static_cast<int>(blockIdx.y * 16 + threadIdx.x);
    const int y = static_cast<int>(blockIdx.x * 16 + threadIdx.y);
    if (out.has(x, y)) out.set(x, y, tile[threadIdx.x][threadIdx.y]);
}

/// A seed at (-1, -1) is none.
__global__ void jump_flood(const short2* in, short2* out, int side, int step) {
    short2 best = make_short2(-1, -1);
    int nearest = 1 << 30;
    for (int i = 0; i < 9; ++i) {
        const int x = column() + (i % 3 - 1) * step;
        const int y = row() + (i / 3 - 1) * step;
        if (x < 0 || y < 0 || x >= side || y >= side) continue;
        const short2 seed = in[y * side + x];
        const int distance = (seed.x - column()) * (seed.x - column()) + (seed.y - row()) * (seed.y - row());
        if (seed.x < 0 || distance >= nearest) continue;
        nearest = distance;
        best = seed;
    }
    out[row() * side + column()] = best;
}

__global__ void advect(Plane dye, Plane out, const float2* __restrict__ velocity, float time) {
    if (!out.has(column(), row())) return;
    const float2 v = __ldg(&velocity[row() * dye.width + column()]);
    const float x = static_cast<float>(column()) - time * v.x;
    const float y = static_cast<float>(row()) - time * v.y;
    const int i = __float2int_rd(x);
    const int j = __float2int_rd(y);
    const auto mix = [](float a, float b, float t) { return fmaf(t, b - a, a); };
    out.set(column(), row(),
            mix(mix(dye.at(i, j), dye.at(i + 1, j), x - floorf(x)),
                mix(dye.at(i, j + 1), dye.at(i + 1, j + 1), x - floorf(x)), y - floorf(y)));
}

/// Red-black sweeps over a 16 by 16 grid whose outside is 0.
__global__ void relax_pressure(Plane divergence, Plane out, int sweeps) {
    __shared__ float p[18][18];
    for (unsigned i = threadIdx.y * 16 + threadIdx.x; i < 18 * 18; i += 256) p[i / 18][i % 18] = 0;
    const unsigned x = threadIdx.x + 1;
    const unsigned y = threadIdx.y + 1;
    for (unsigned half = 0; half < 2U * sweeps; ++half) {
        __syncthreads();
        if ((x + y + half) % 2 == 0)
            p[y][x] = (p[y][x - 1] + p[y][x + 1] + p[y - 1][x] + p[y + 1][x] - divergence.at(column(), row())) / 4;
    }
    out.set(column(), row(), p[y][x]);
}

__global__ void cosine_transform(Plane in, Plane out) {
    __shared__ float block[2][8][8];
    const auto basis = [](unsigned k, unsigned n) {
        return (k == 0 ? rsqrtf(8) : 0.5F) * cospif(static_cast<float>((2 * n + 1) * k) / 16);
    };
    block[0][threadIdx.y][threadIdx.x] = in.at(column(), row());
    float sum = 0;
    for (int pass = 0; pass < 2; ++pass) {
        __syncthreads();
        sum = 0;
        for (unsigned n = 0; n < 8; ++n) sum += basis(threadIdx.y, n) * block[pass][threadIdx.x][n];
        if (pass == 0) block[1][threadIdx.y][threadIdx.x] = sum;
    }
    out.set(column(), row(), sum);
}

__global__ void life(const bool* in, bool* out, int side) {
    int neighbours = 0;
    for (int i = 0; i < 9; ++i)
        neighbours +=
            i != 4 && in[(row() + side + i / 3 - 1) % side * side + (column() + side + i % 3 - 1) % side] ? 1 : 0;
    out[row() * side + column()] = neighbours == 3 || (neighbours == 2 && in[row() * side + column()]);
}

__global__ void mandelbrot(unsigned short* escapes, int side) {
    const double cx = __dmul_rn(column(), 0.0625) - 2;
    const double cy = __dmul_rn(row(), 0.0625) - 1;
    double2 z{0, 0};
    unsigned short steps = 0;
    for (; steps < 100 && __dmul_rn(z.x, z.x) + __dmul_rn(z.y, z.y) <= 4; ++steps)
        z = {__dmul_rn(z.x, z.x) - __dmul_rn(z.y, z.y) + cx, __dmul_rn(2 * z.x, z.y) + cy};
    escapes[row() * side + column()] = steps;
}

namespace {

struct Vector {
    float x, y, z;

    __device__ Vector operator+(Vector o) const { return {x + o.x, y + o.y, z + o.z}; }
    __device__ Vector operator*(float k) const { return {x * k, y * k, z * k}; }
    __device__ float dot(Vector o) const { return x * o.x + y * o.y + z * o.z; }
    __device__ Vector unit() const { return *this * rnorm3df(x, y, z); }
};

struct Random {
    unsigned long long state;

    __device__ float next() {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        return static_cast<float>(state >> 40) * 0x1p-24F;
    }
};

/// A matt unit ball of albedo 0.5 under a sky whose light is 1 + y.
__device__ __noinline__ float radiance(Vector from, Vector along, Random& random, int bounces) {
    const float middle = -from.dot(along);
    const float square = middle * middle - from.dot(from) + 1;
    if (square < 0 || middle <= 0) return 1 + along.y;
    if (bounces == 0) return 0;
    const Vector normal = (from + along * (middle - sqrtf(square))).unit();
    const float height = 2 * random.next() - 1;
    float sine = 0;
    float cosine = 0;
    sincospif(2 * random.next(), &sine, &cosine);
    const Vector scatter = Vector{cosine, 0, sine} * sqrtf(1 - height * height) + Vector{0, height, 0};
    return 0.5F * radiance(normal * 1.001F, (normal * 1.0001F + scatter).unit(), random, bounces - 1) +
           1e-9F * static_cast<float>(bounces);
}

}  // namespace

__global__ void path_trace(Plane out, int samples) {
    Random random{static_cast<unsigned long long>(row() * out.width + column()) * 0x9e3779b97f4a7c15ULL};
    const Vector from{(static_cast<float>(column()) - 3.5F) / 3, (static_cast<float>(row()) - 3.5F) / 3, 5};
    float sum = 0;
    for (int i = 0; i < samples; ++i) sum += radiance(from, {0, 0, -1}, random, 4);
    out.set(column(), row(), sum / static_cast<float>(samples));
}
