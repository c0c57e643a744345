// The outputs that kernels work out from what Vulkan saw. Each thread has a pixel, and blockIdx.z is the camera.

#include "scene/light.cuh"

using namespace texelink;
using namespace texelink::scene;

template <class Image>
__device__ bool pixel_of(const Image& image, int3& at) {
    at = {static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
          static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y), static_cast<int>(blockIdx.z)};
    return at.x < image.width() && at.y < image.height();
}

__global__ void find_normals(World world, Finishes finishes, Texture2DArray<unsigned> triangles,
                             Surface2DArray<float, Format::rgba32_float> normals) {
    int3 at;
    if (!pixel_of(normals, at)) return;
    const uint4 seen = triangles.fetch({at.x, at.y}, at.z);
    float4 normal{};
    if (seen.x != 0) {
        const Hit hit = hit_of(world, seen, ray_of(world.eyes[at.z], at.x, at.y, normals.width(), normals.height()));
        normal = with_w(Coat(world, finishes, hit).normal(), 1);
    }
    normals.store(normal, at.x, at.y, at.z);
}

__global__ void find_motion(World world, Past past, Texture2DArray<unsigned> triangles,
                            Surface2DArray<float, Format::rg32_float> motion) {
    int3 at;
    if (!pixel_of(motion, at)) return;
    const uint4 seen = triangles.fetch({at.x, at.y}, at.z);
    Vec2 moved{};
    if (seen.x != 0) {
        const Hit hit = hit_of(world, seen, ray_of(world.eyes[at.z], at.x, at.y, motion.width(), motion.height()));
        const bool deformed = (hit.batch.flags & Batch::deformed) != 0;
        const Table<const Corner> old_corners = deformed ? past.corners : world.corners;
        const unsigned old_first = hit.batch.first_vertex - (deformed ? past.first_deformed : 0);

        // One piece of code serves both frames, so that what has not moved gives exactly 0.
        Projected now{};
        Projected before{};
#pragma unroll 1
        for (int frame = 0; frame < 2; ++frame) {
            const bool old = frame == 1;
            const Corner* corners = old ? &old_corners[old_first] : &world.corners[hit.batch.first_vertex];
            const Vec3 point = hit.indices.map([&](unsigned index) { return corners[index].position; }).at(hit.shares);
            const Pose& to_world = (old ? past.placements : world.placements)[seen.x - 1].to_world;
            now = before;
            before = project((old ? past.eyes : world.eyes)[at.z], map_point(to_world, point));
        }
        if (before.depth > 0) moved = 0.5F * (now.place - before.place);
    }
    motion.store({moved.x * static_cast<float>(motion.width()), moved.y * static_cast<float>(motion.height()), 0, 0},
                 at.x, at.y, at.z);
}

__global__ void shade(World world, Finishes finishes, const __grid_constant__ Layers layers, Surroundings around,
                      Lamps lamps, Film film, Surface2DArray<> color) {
    int3 at;
    if (!pixel_of(color, at)) return;
    const auto across = static_cast<int>(layers.samples_across);
    Vec3 sum{};
#pragma unroll 1
    for (int sample = 0; sample < across * across; ++sample) {
        const int2 place{at.x * across + sample % across, at.y * across + sample / across};
        const Ray ray = ray_of(world.eyes[at.z], place.x, place.y, color.width() * across, color.height() * across);
        Vec3 light{};
        float open = 1;
#pragma unroll 1
        for (unsigned layer = 0; layer < layers.count; ++layer) {
            const uint4 seen = layers.seen[layer].fetch(place, at.z);
            if (seen.x == 0) continue;
            const Hit hit = hit_of(world, seen, ray);
            const float4 own = light_of(hit, Coat(world, finishes, hit), ray, around, lamps);
            light = light + open * own.w * xyz(own);
            open *= 1 - own.w;
        }
        if (open > 0) light = light + open * backdrop(around, ray.direction);
        sum = sum + (film.tone_map != 0 ? neutral(film.gain * light) : film.gain * light);
    }
    const Vec3 mean = (1 / static_cast<float>(across * across)) * sum;
    const float most = color.format() == Format::rgba16_float ? 65504 : 3e38F;
    color.store({fminf(mean.x, most), fminf(mean.y, most), fminf(mean.z, most), 1}, at.x, at.y, at.z);
}
