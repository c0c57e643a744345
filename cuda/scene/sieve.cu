// Picks out the triangles that may cover the centre of a pixel, so that the rasteriser need not meet the others.

#include "scene/hit.cuh"

using namespace texelink;
using namespace texelink::scene;

namespace {

__device__ float sum_of_sizes(Vec3 a) { return fabsf(a.x) + fabsf(a.y) + fabsf(a.z); }
__device__ float least(float a, float b, float c) { return fminf(a, fminf(b, c)); }
__device__ float most(float a, float b, float c) { return fmaxf(a, fmaxf(b, c)); }

/// One instance as one camera sees it.
class Sight {
public:
    __device__ Sight(const Eye& eye, const Pose& to_world, const Reach& reach, const Grid& grid)
        : eye_(eye), grid_(grid) {
        eye_.to_camera = eye.to_camera * to_world;
        // The vertex shader rounds otherwise, by a few ulps of the largest number on its way.
        float largest = sum_of_sizes(column(to_world, 3)) + sum_of_sizes(column(eye.to_camera, 3));
#pragma unroll
        for (int axis = 0; axis < 3; ++axis) {
            const float low = __int_as_float(in_order(reach.low[axis]));
            const float high = __int_as_float(in_order(reach.high[axis]));
            largest += fmaxf(fabsf(low), fabsf(high)) * sum_of_sizes(column(to_world, axis));
        }
        const float slope = eye.orthographic != 0 ? 0 : 2 + fabsf(eye.shift.x) + fabsf(eye.shift.y);
        const float pixels =
            fmaxf(grid.size.x * (fabsf(eye.scale.x) + slope), grid.size.y * (fabsf(eye.scale.y) + slope));
        rounding_ = 1e-6F * largest * 0.5F * pixels;
    }

    /// False only if it is certain to cover no centre.
    __device__ bool may_cover(const Three<Vec3>& corners) const {
        const auto [a, b, c] = corners.map([&](Vec3 corner) { return in_pixels(corner); });
        const float nearest = eye_.orthographic != 0 ? 1 : least(a.depth, b.depth, c.depth);
        const float margin = grid_.step + rounding_ / nearest;
        const Vec2 low{least(a.place.x, b.place.x, c.place.x) - margin,
                       least(a.place.y, b.place.y, c.place.y) - margin};
        const Vec2 high{most(a.place.x, b.place.x, c.place.x) + margin, most(a.place.y, b.place.y, c.place.y) + margin};
        const Vec2 first{ceilf(low.x), ceilf(low.y)};
        const Vec2 last{floorf(high.x), floorf(high.y)};
        const bool box_is_empty = most(fmaxf(first.x, 0) - fminf(last.x, grid_.size.x - 1),
                                       fmaxf(first.y, 0) - fminf(last.y, grid_.size.y - 1), 0) > 0;

        // A box with one centre in it is the usual one. That centre is outside if it is on both sides of the edges.
        const auto side = [&](Vec2 from, Vec2 to) {
            return (from.x - first.x) * (to.y - first.y) - (from.y - first.y) * (to.x - first.x);
        };
        const Vec3 sides{side(a.place, b.place), side(b.place, c.place), side(c.place, a.place)};
        const float doubt = 2 * margin * (high.x - low.x + high.y - low.y);
        const bool has_one = fmaxf(last.x - first.x, last.y - first.y) == 0;
        const bool is_outside = fminf(most(sides.x, sides.y, sides.z), -least(sides.x, sides.y, sides.z)) > doubt;

        if (nearest <= 0) return most(a.depth, b.depth, c.depth) > 0;
        return !box_is_empty && !(has_one && is_outside);
    }

private:
    /// With the centres of pixels at whole numbers.
    __device__ Projected in_pixels(Vec3 point) const {
        const auto [place, depth] = project(eye_, point);
        const Vec2 half = 0.5F * grid_.size;
        return {{place.x * half.x + (half.x - 0.5F), place.y * half.y + (half.y - 0.5F)}, depth};
    }

    Eye eye_;
    Grid grid_;
    float rounding_;  ///< In pixels, at a depth of 1.
};

struct Rank {
    unsigned before;
    unsigned all;
};

/// Counts the threads of the block that say yes.
__device__ Rank rank_of(bool yes) {
    constexpr unsigned warps = Chunk::size / 32;
    __shared__ unsigned counts[warps];
    const unsigned lane = threadIdx.x % 32;
    const unsigned warp = threadIdx.x / 32;
    const unsigned votes = __ballot_sync(~0U, yes ? 1 : 0);
    if (lane == 0) counts[warp] = __popc(votes);
    __syncthreads();
    Rank rank{static_cast<unsigned>(__popc(votes & ((1U << lane) - 1))), 0};
#pragma unroll
    for (unsigned other = 0; other < warps; ++other) {
        rank.before += other < warp ? counts[other] : 0;
        rank.all += counts[other];
    }
    __syncthreads();
    return rank;
}

}  // namespace

/// A block has an instance and a camera. It keeps the triangles' order, which decides between equal depths.
/// `starts` counts the indices of the instances before each. `draws` gets three lists, as from list_draws().
__global__ void sift(World world, const Reach* reaches, const unsigned* starts, Grid grid, unsigned* kept,
                     Draw* draws) {
    const unsigned instance = blockIdx.x;
    const unsigned camera = blockIdx.y;
    const Placement placement = world.placements[instance];
    const Batch batch = world.batches[placement.batch];
    const Sight sight(world.eyes[camera], placement.to_world, reaches[placement.batch], grid);
    const unsigned start = starts[instance] * gridDim.y + camera * batch.index_count;

    unsigned end = start;
#pragma unroll 1
    for (unsigned done = 0; done < batch.index_count; done += 3 * Chunk::size) {
        const unsigned own = done + 3 * threadIdx.x;
        const unsigned* three = &world.indices[batch.first_index + min(own, batch.index_count - 3)];
        const Three<unsigned> indices{three[0], three[1], three[2]};
        const auto position = [&](unsigned index) { return world.corners[batch.first_vertex + index].position; };
        const bool is_kept = sight.may_cover(indices.map(position)) && own < batch.index_count;
        const Rank rank = rank_of(is_kept);
        if (is_kept) {
            unsigned* to = &kept[end + 3 * rank.before];
            to[0] = indices.first;
            to[1] = indices.second;
            to[2] = indices.third;
        }
        end += 3 * rank.all;
    }

    const unsigned list = threadIdx.x;
    if (list >= 3) return;
    const unsigned pair = instance * gridDim.y + camera;
    const bool is_drawn = end > start && (list == 2 || list == placement.mirrored);
    draws[list * gridDim.x * gridDim.y + pair] = {end - start, is_drawn ? 1U : 0U, start, batch.first_vertex, pair};
}
