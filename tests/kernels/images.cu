// Kernels on images, with plain CUDA objects and with the typed handles.

#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

using namespace texelink;

__device__ int2 position() {
    return {static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
            static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)};
}

__global__ void invert(cudaTextureObject_t source, cudaSurfaceObject_t target, int width, int height) {
    const auto [x, y] = position();
    if (x >= width || y >= height) return;
    const auto color = tex2D<float4>(source, (static_cast<float>(x) + 0.5F) / static_cast<float>(width),
                                     (static_cast<float>(y) + 0.5F) / static_cast<float>(height));
    const auto code = [](float value) { return static_cast<unsigned char>(__float2uint_rn(255 - 255 * value)); };
    surf2Dwrite(make_uchar4(code(color.x), code(color.y), code(color.z), 255), target, 4 * x, y);
}

__global__ void store_in_texels(cudaSurfaceObject_t target) { surf2Dwrite(1U, target, position().x, position().y); }
__global__ void store_unchecked(cudaSurfaceObject_t target) { surf2Dwrite(1U, target, 4 * position().x, position().y); }

extern "C" __global__ void add_to(Surface2D<unsigned, Format::r32_uint> image, unsigned amount) {
    const auto [x, y] = position();
    image.store({image.load(x, y).x + amount, 0, 0, 0}, x, y);
}

__global__ void scale_texels(Texture2D<> source, Surface2D<> target, float factor) {
    const auto [x, y] = position();
    const float4 color = source.fetch({x, y});
    target.store({factor * color.x, factor * color.y, factor * color.z, color.w}, x, y);
}

__global__ void store_values(Surface1D<> image, const float4* values) { image.store(values[threadIdx.x], threadIdx.x); }

__global__ void bounds(Surface2D<int> image, int4* results) {
    results[0] = image.load(-1, 0);
    results[1] = image.load<Bounds::clamp>(100, -3);
    results[2] = image.load(1 << 30, 0);
    results[3] = image.load<Bounds::trap>(1, 1);
    image.store({-200, 200, 0, 0}, 1 << 30, 0);
    image.store<Bounds::clamp>({-200, 200, 0, 0}, -5, 9);
}

__global__ void describe(TextureCubeArray<> texture, Surface3D<unsigned> surface, int* facts) {
    const int all[]{
        texture.width(), texture.height(2), texture.layers(), texture.levels(),
        surface.width(), surface.height(),  surface.depth(),  surface.format() == Format::rg16_uint ? 1 : 0};
    for (const int fact : all) *facts++ = fact;
}

struct Choices {
    Texture2D<> textures[3];
};

__global__ void choose_sampler(Choices choices, float* results) {
    results[threadIdx.x] = choices.textures[threadIdx.x % 3].sample({1.375F, 0.5F}).x;
}

__global__ void read_row(TextureBuffer<int> row, int4* results) {
    results[threadIdx.x] = row.fetch(static_cast<int>(threadIdx.x) - 1);
}

/// A point is x, y, z and the layer. For each, eight results: plain, level 1, gradients for level 1, the four gathers,
/// and a shadow comparison with 0.5.
template <int Shape>
__global__ void look_up(TypedTexture<Geometry(Shape), Element::f32> texture, const float4* points, float4* results) {
    constexpr auto geometry = static_cast<Geometry>(Shape);
    const float4 point = points[threadIdx.x];
    float4* out = results + 8 * static_cast<size_t>(threadIdx.x);
    typename decltype(texture)::Position at{};
    decltype(at) step{};
    memcpy(&at, &point, sizeof at);
    // A cube's point is on an x face, or its gradient result is not used.
    const float3 across = detail::is_cube(geometry) ? float3{0, 4.0F / static_cast<float>(texture.width()), 0}
                                                    : float3{2.0F / static_cast<float>(texture.width()), 0, 0};
    memcpy(&step, &across, sizeof step);
    const auto run = [&](auto... layer) {
        out[0] = texture.sample(at, layer...);
        out[1] = texture.sample_level(at, 1, layer...);
        out[2] = texture.sample_gradient(at, step, {}, layer...);
        if constexpr (detail::axes(geometry) == 2) {
            out[3] = texture.template gather<Channel::r>(at, layer...);
            out[4] = texture.template gather<Channel::g>(at, layer...);
            out[5] = texture.template gather<Channel::b>(at, layer...);
            out[6] = texture.template gather<Channel::a>(at, layer...);
            out[7].x = texture.compare(at, 0.5F, layer...);
        }
    };
    if constexpr (detail::is_array(geometry)) {
        run(static_cast<int>(point.w));
    } else {
        run();
    }
}

#define LOOK_UP(shape) \
    template __global__ void look_up<shape>(TypedTexture<Geometry(shape), Element::f32>, const float4*, float4*);
LOOK_UP(0)
LOOK_UP(1)
LOOK_UP(2)
LOOK_UP(3)
LOOK_UP(4)
LOOK_UP(5)
LOOK_UP(6)
