// Prefilters a cube of light, so that shading takes three fetches in place of an integral.

#include "scene/layout.cuh"
#include "scene/reflectance.cuh"

using namespace texelink;
using namespace texelink::scene;

using Faces = SurfaceCube<float, Format::rgba32_float>;

/// To the centre of a texel of a cube whose faces are at a distance of 1.
__device__ Vec3 towards(int x, int y, int face, int side) {
    const float s = static_cast<float>(2 * x + 1) / static_cast<float>(side) - 1;
    const float t = static_cast<float>(2 * y + 1) / static_cast<float>(side) - 1;
    const float sign = face % 2 == 0 ? 1 : -1;
    if (face < 2) return {sign, -t, -sign * s};
    return face < 4 ? Vec3{s, sign, sign * t} : Vec3{sign * s, -t, sign};
}

__device__ int2 texel_of_thread() {
    return {static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
            static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)};
}

/// Hammersley's points in the unit square.
__device__ Vec2 spread_point(unsigned index, unsigned count) {
    return {(static_cast<float>(index) + 0.5F) / static_cast<float>(count),
            static_cast<float>(__brev(index)) * 0x1p-32F};
}

/// The light that a rough mirror gathers when it is seen along its normal. Each sample reads the level of the sky whose
/// texels are as large as its share of the lobe.
__global__ void filter_glossy(TextureCube<> sky, Faces target, float roughness, unsigned samples) {
    const int2 at = texel_of_thread();
    if (at.x >= target.width() || at.y >= target.height()) return;
    const Vec3 normal = unit(towards(at.x, at.y, static_cast<int>(blockIdx.z), target.width()));
    const Vec3 tangent = perpendicular(normal);
    const Vec3 bitangent = cross(normal, tangent);
    const float alpha = alpha_of(roughness);
    const auto side = static_cast<float>(sky.width());
    const float sky_texel = 4 * pi / (6 * side * side);
    const float least_level = __log2f(side / static_cast<float>(target.width()));

    Vec3 sum{};
    float weights = 0;
    for (unsigned index = 0; index < samples; ++index) {
        const Vec2 point = spread_point(index, samples);
        const float facet = roughness > 0 ? sqrtf((1 - point.x) / (1 + (alpha * alpha - 1) * point.x)) : 1;
        const float cosine = 2 * facet * facet - 1;
        if (cosine <= 0) continue;
        const float sine = sqrtf(1 - cosine * cosine);
        const Vec3 direction =
            cosine * normal + sine * __cosf(2 * pi * point.y) * tangent + sine * __sinf(2 * pi * point.y) * bitangent;
        const float share = 4 / (static_cast<float>(samples) * facet_density(facet, alpha));
        const float level = roughness > 0 ? fmaxf(0.5F * __log2f(share / sky_texel) + 0.5F, least_level) : least_level;
        sum = sum + cosine * xyz(sky.sample_level({direction.x, direction.y, direction.z}, level));
        weights += cosine;
    }
    target.store(with_w((1 / weights) * sum, 1), at.x, at.y, blockIdx.z);
}

/// The light that a matte white surface gives back: a sum over all the texels of a small level of the sky.
__global__ void filter_matte(TextureCube<> sky, Faces target, int level) {
    const int2 at = texel_of_thread();
    if (at.x >= target.width() || at.y >= target.height()) return;
    const Vec3 normal = unit(towards(at.x, at.y, static_cast<int>(blockIdx.z), target.width()));
    const int side = sky.width(level);
    Vec3 sum{};
    float weights = 0;
    for (int index = 0; index < 6 * side * side; ++index) {
        const Vec3 way = towards(index % side, index / side % side, index / (side * side), side);
        // A texel's solid angle falls with the cube of its distance.
        const float weight = fmaxf(dot(way, normal), 0) / (dot(way, way) * dot(way, way));
        sum = sum + weight * xyz(sky.sample_level({way.x, way.y, way.z}, static_cast<float>(level)));
        weights += weight;
    }
    target.store(with_w((1 / weights) * sum, 1), at.x, at.y, blockIdx.z);
}

/// Surroundings::response. It draws only facets that the eye can see, by Dupuy and Benyoub's spherical caps.
__global__ void tabulate_response(Surface2D<float, Format::rg32_float> table, unsigned samples) {
    const int2 at = texel_of_thread();
    if (at.x >= table.width() || at.y >= table.height()) return;
    const auto last = static_cast<float>(table.width() - 1);
    const float cosine = fmaxf(static_cast<float>(at.x) / last, 0.004F);
    const float alpha = alpha_of(static_cast<float>(at.y) / last);
    const Vec3 to_eye{sqrtf(1 - cosine * cosine), 0, cosine};
    const Vec3 stretch{alpha, alpha, 1};
    const Vec3 stretched = unit(stretch * to_eye);

    Vec2 sum{};
    for (unsigned index = 0; index < samples; ++index) {
        const Vec2 point = spread_point(index, samples);
        const float height = (1 - point.x) * (1 + stretched.z) - stretched.z;
        const float radius = sqrtf(__saturatef(1 - height * height));
        const Vec3 on_cap{radius * __cosf(2 * pi * point.y), radius * __sinf(2 * pi * point.y), height};
        const Vec3 facet = unit(stretch * (on_cap + stretched));
        const float rise = 2 * dot(to_eye, facet) * facet.z - to_eye.z;
        if (rise <= 0) continue;
        const float fresnel = fresnel_share(dot(to_eye, facet));
        sum = sum + 2 * rise * visibility(rise, alpha) * Vec2{1 - fresnel, fresnel};
    }
    table.store({sum.x / static_cast<float>(samples), sum.y / static_cast<float>(samples), 0, 0}, at.x, at.y);
}
