// From the poses of nodes to where everything is: joints, deformed vertices, instances, lamps and draws.

#include "scene/layout.cuh"

using namespace texelink;
using namespace texelink::scene;

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ Vec3 corner_of(const int (&x)[3], const int (&y)[3], const int (&z)[3]) {
    return {__int_as_float(in_order(x[0])), __int_as_float(in_order(y[1])), __int_as_float(in_order(z[2]))};
}
__device__ Reach nowhere() { return {{INT_MAX, INT_MAX, INT_MAX}, {INT_MIN, INT_MIN, INT_MIN}}; }

__device__ void include(Reach& reach, Vec3 point) {
    if (!isfinite(point.x + point.y + point.z)) return;
    const float along[3]{point.x, point.y, point.z};
    for (int axis = 0; axis < 3; ++axis) {
        reach.low[axis] = min(reach.low[axis], in_order(__float_as_int(along[axis])));
        reach.high[axis] = max(reach.high[axis], in_order(__float_as_int(along[axis])));
    }
}

/// All the threads of a warp call it together.
__device__ void merge(Reach& whole, Reach part) {
    for (int axis = 0; axis < 3; ++axis) {
        for (int distance = 16; distance > 0; distance /= 2) {
            part.low[axis] = min(part.low[axis], __shfl_xor_sync(~0U, part.low[axis], distance));
            part.high[axis] = max(part.high[axis], __shfl_xor_sync(~0U, part.high[axis], distance));
        }
        if (threadIdx.x % 32 != 0) continue;
        atomicMin(&whole.low[axis], part.low[axis]);
        atomicMax(&whole.high[axis], part.high[axis]);
    }
}

/// The reach behind those of the batches is the scene's.
__global__ void forget(const Batch* batches, Reach* reaches, Hands* hands, unsigned count) {
    const unsigned index = thread_index();
    if (index == 0) reaches[count] = nowhere();
    if (index >= count) return;
    hands[index] = {};
    if ((batches[index].flags & Batch::deformed) != 0) reaches[index] = nowhere();
}

/// Those before `first` have been placed.
__global__ void place_nodes(const Link* links, const Pose* poses, Pose* worlds, unsigned first, unsigned end) {
    if (first + thread_index() >= end) return;
    Link link = links[first + thread_index()];
    const unsigned node = link.node;
    Pose world = poses[node];
    while (link.parent != none) {
        const bool placed = link.parent < first;
        link = links[link.parent];
        world = (placed ? worlds : poses)[link.node] * world;
        if (placed) break;
    }
    worlds[node] = world;
}

__global__ void place_joints(const Joint* joints, const Pose* worlds, Pose* bends, unsigned count) {
    const unsigned index = thread_index();
    if (index < count) bends[index] = worlds[joints[index].node] * joints[index].inverse_bind;
}

__device__ Pose blend(const Pull* pulls, unsigned count, const Pose* bends) {
    Pose sum{};
    for (unsigned k = 0; k < count; ++k) {
        const Pose bend = bends[pulls[k].joint];
#pragma unroll
        for (int i = 0; i < 12; ++i) sum.rows[i / 4][i % 4] += pulls[k].weight * bend.rows[i / 4][i % 4];
    }
    return sum;
}

/// Morph targets, and then the skin. It writes the buffer that Vulkan draws from.
__global__ void deform(const Chunk* chunks, const Batch* batches, const Delta* deltas, const float* weights,
                       const Pull* pulls, const Pose* bends, Corner* corners, Extra* extras, Reach* reaches) {
    const Chunk chunk = chunks[blockIdx.x];
    const Batch batch = batches[chunk.batch];
    const unsigned index = chunk.first + threadIdx.x;
    const bool has_tangent = (batch.flags & Batch::has_tangents) != 0;
    Reach reach = nowhere();
    if (index < chunk.vertex_count) {
        Corner corner = corners[chunk.rest_vertex + index];
        Vec3 tangent = has_tangent ? extras[chunk.rest_extra + index].tangent : Vec3{};
        for (unsigned target = 0; target < chunk.target_count; ++target) {
            const float weight = weights[chunk.first_weight + target];
            if (weight == 0) continue;
            const Delta delta = deltas[chunk.first_delta + target * chunk.vertex_count + index];
            corner.position = corner.position + weight * delta.position;
            corner.normal = corner.normal + weight * delta.normal;
            tangent = tangent + weight * delta.tangent;
        }
        if (chunk.pull_count > 0) {
            const unsigned first_pull = chunk.first_pull + index * chunk.pull_count;
            const Pose bend = blend(&pulls[first_pull], chunk.pull_count, &bends[chunk.first_joint]);
            corner.position = map_point(bend, corner.position);
            corner.normal = map_normal(bend, corner.normal);
            tangent = map_direction(bend, tangent);
        }
        corner.normal = unit(corner.normal, {});
        corners[batch.first_vertex + index] = corner;
        if (has_tangent) extras[batch.first_extra + index].tangent = unit(tangent, {});
        include(reach, corner.position);
    }
    merge(reaches[chunk.batch], reach);
}

__global__ void place_instances(const Instance* instances, const Pose* worlds, const Pose* bends, Placement* placements,
                                Hands* hands, Reach* reaches, unsigned batch_count, unsigned count) {
    const unsigned index = thread_index();
    Reach reach = nowhere();
    if (index < count) {
        const Instance instance = instances[index];
        const bool skinned = instance.first_joint != none;
        const Pose world = skinned ? instance.offset : worlds[instance.node] * instance.offset;
        const unsigned mirrored = hand_of(skinned ? world * bends[instance.first_joint] : world) < 0 ? 1 : 0;
        placements[index] = {world, instance.node + 1, instance.batch, mirrored};
        hands[instance.batch].has[mirrored] = 1;
        const Reach own = reaches[instance.batch];
#pragma unroll
        for (int k = 0; k < 8; ++k) {
            const auto side = [&](int bit) -> const int (&)[3] { return (k & bit) != 0 ? own.high : own.low; };
            include(reach, map_point(world, corner_of(side(1), side(2), side(4))));
        }
    }
    merge(reaches[batch_count], reach);
}

__device__ Eye eye_at(Vec3 position, Vec3 forward, float scale) {
    const Vec3 right = perpendicular(forward);
    const Vec3 axes[3]{right, cross(right, forward), -forward};
    Eye eye{.scale = {scale, -scale}};
    for (int k = 0; k < 3; ++k) {
        eye.to_camera.rows[k][0] = axes[k].x;
        eye.to_camera.rows[k][1] = axes[k].y;
        eye.to_camera.rows[k][2] = axes[k].z;
        eye.to_camera.rows[k][3] = -dot(axes[k], position);
    }
    return eye;
}

/// Also places the eyes of their shadow maps, which take in the whole scene.
__global__ void place_lamps(Lamp* lamps, Eye* eyes, const Pose* worlds, const Reach* reach, unsigned count) {
    if (thread_index() >= count) return;
    Lamp& lamp = lamps[thread_index()];
    lamp.position = column(worlds[lamp.node], 3);
    lamp.direction = unit(-column(worlds[lamp.node], 2));

    const bool empty = reach->low[0] > reach->high[0];
    const Vec3 low = empty ? splat(-1) : corner_of(reach->low, reach->low, reach->low);
    const Vec3 high = empty ? splat(1) : corner_of(reach->high, reach->high, reach->high);
    const float radius = fmaxf(0.51F * sqrtf(dot(high - low, high - low)), 1e-15F);
    for (unsigned face = 0; face < lamp.shadow_count; ++face) {
        Eye eye{};
        if (lamp.directional != 0) {
            eye = eye_at(0.5F * (low + high) - 2 * radius * lamp.direction, lamp.direction, 1 / radius);
            eye.orthographic = 1;
            eye.set_planes(radius, 3 * radius);
        } else {
            const float sign = face % 2 == 0 ? 1 : -1;
            const Vec3 axis{face / 2 == 0 ? sign : 0, face / 2 == 1 ? sign : 0, face / 2 == 2 ? sign : 0};
            eye = eye_at(lamp.position, lamp.shadow_count == 1 ? lamp.direction : axis, 1 / lamp.shadow_slope);
            eye.set_planes(1e-7F * radius, 0);
        }
        eyes[lamp.first_shadow + face] = eye;
    }
}

/// Three lists of a draw for each batch: for its instances that are not mirrored, for those that are, and for all.
__global__ void list_draws(const Batch* batches, const Hands* hands, Draw* draws, unsigned cameras, unsigned count) {
    const unsigned index = thread_index();
    if (index >= count) return;
    const Batch batch = batches[index];
    for (unsigned list = 0; list < 3; ++list) {
        const bool any = list == 2 || hands[index].has[list] != 0;
        draws[list * count + index] = {batch.index_count, any ? batch.instance_count * cameras : 0, batch.first_index,
                                       batch.first_vertex, batch.first_instance * cameras};
    }
}

__global__ void keep(const uint4* from, uint4* to, unsigned count) {
    if (thread_index() < count) to[thread_index()] = from[thread_index()];
}
