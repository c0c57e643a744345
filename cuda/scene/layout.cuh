#pragma once

// A scene as it lies in buffers. shaders/scene/scene.vert repeats Eye, Placement, Batch and Extra.

#include "scene/space.cuh"
#include "texelink/surface.cuh"
#include "texelink/texture.cuh"

namespace texelink::scene {

inline constexpr unsigned none = ~0U;

/// A buffer's address inside a struct of arguments.
template <class T>
struct Table {
    unsigned long long address;

#ifdef __CUDACC__
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the host has the address as a number.
    TEXELINK_DEVICE T& operator[](unsigned index) const { return reinterpret_cast<T*>(address)[index]; }
#endif
};

struct alignas(16) Corner {
    Vec3 position;
    Vec3 normal;
    Vec2 uv;
};

/// What few vertices have.
struct alignas(16) Extra {
    Vec3 tangent;
    float hand;
    Vec3 color;
    float alpha;
    Vec2 uv;
};

/// One primitive, and the instances that draw it. A node that deforms a primitive has a batch to itself.
struct alignas(16) Batch {
    unsigned first_index;
    unsigned first_vertex;
    unsigned first_extra;  ///< Or none.
    unsigned material;
    unsigned index_count;
    unsigned first_instance;
    unsigned instance_count;
    unsigned flags;

    static constexpr unsigned has_normals = 1;
    static constexpr unsigned has_tangents = 2;
    static constexpr unsigned deformed = 4;
};

struct Instance {
    Pose offset;
    unsigned node;
    unsigned batch;
    unsigned first_joint;  ///< None, unless its vertices are skinned, and so in the world's space.
};

/// Where an instance is now.
struct Placement {
    Pose to_world;
    unsigned id;
    unsigned batch;
    unsigned mirrored;
};

/// Each float is an int of the same order, for atomicMin and atomicMax.
struct Reach {
    int low[3];
    int high[3];
};

/// Between a float's bits and that int. It is its own inverse.
TEXELINK_HD int in_order(int bits) { return bits < 0 ? bits ^ 0x7fffffff : bits; }

/// Which hands a batch's instances have.
struct Hands {
    unsigned has[2];
};

/// A node, in a list where parents come before their children.
struct Link {
    unsigned node;
    unsigned parent;  ///< Its place in the list, or none.
};

struct Joint {
    Pose inverse_bind;
    unsigned node;
};

struct Pull {
    unsigned joint;
    float weight;
};

struct Delta {
    Vec3 position;
    Vec3 normal;
    Vec3 tangent;
};

/// The vertices that one block deforms, which are of one batch.
struct Chunk {
    unsigned batch;
    unsigned first;  ///< Within the primitive.
    unsigned vertex_count;
    unsigned rest_vertex;
    unsigned rest_extra;
    unsigned first_delta;  ///< By target, and then by vertex.
    unsigned first_weight;
    unsigned target_count;
    unsigned first_pull;
    unsigned pull_count;  ///< For each vertex.
    unsigned first_joint;

    static constexpr unsigned size = 256;
};

/// A camera. At `depth` along its axis, clip x is scale.x * x + shift.x * w, where w is the depth, or 1 if
/// orthographic. Clip z is z_scale * depth + z_shift, which puts the near plane at 1 and the far one at 0.
struct Eye {
    Pose to_camera;
    Vec2 scale;
    Vec2 shift;
    float z_scale;
    float z_shift;
    unsigned orthographic;

    /// A far plane of 0 is infinitely far, which an orthographic one cannot be.
    TEXELINK_HD void set_planes(float near_plane, float far_plane) {
        const float reach = orthographic != 0 ? 1 : near_plane;
        z_scale = far_plane > 0 ? -reach / (far_plane - near_plane) : 0;
        z_shift = far_plane > 0 ? -z_scale * far_plane : near_plane;
    }
};

struct Lamp {
    Vec3 color;  ///< Times its intensity.
    unsigned node;
    unsigned directional;
    float inverse_range;
    float cone_scale;  ///< A spot's share is cone_scale * cosine + cone_shift, clamped and squared.
    float cone_shift;
    unsigned first_shadow;
    unsigned shadow_count;  ///< 0, 1, or the 6 faces of a cube.
    float shadow_slope;     ///< The tangent of half the angle that a shadow map covers.
    Vec3 position;
    Vec3 direction;
};

struct alignas(16) Map {
    Texture2D<> texture;
    float transform[2][3];
    unsigned uv_set;
};

struct alignas(16) Finish {
    enum Slot : unsigned char { base, metal_rough, normal, occlusion, emissive, slot_count };
    static constexpr unsigned unlit = 1U << slot_count;
    static constexpr unsigned blended = 2U << slot_count;

    Vec3 color;
    float alpha;
    Vec3 emission;
    unsigned flags;  ///< A bit for each slot that has a texture, and those above.
    float metallic;
    float roughness;
    float normal_scale;
    float occlusion_strength;
    Map maps[slot_count];
};

/// As VkDrawIndexedIndirectCommand.
struct Draw {
    unsigned index_count, instance_count, first_index, first_vertex, first_instance;
};

/// The pixels of a view.
struct Grid {
    Vec2 size;
    float step;  ///< The rasteriser rounds corners to multiples of this part of a pixel.
};

/// What a kernel needs to find the surface behind a pixel.
struct World {
    Table<const Corner> corners;
    Table<const Extra> extras;
    Table<const unsigned> indices;
    Table<const Batch> batches;
    Table<const Placement> placements;
    Table<const Eye> eyes;
    /// Null, unless a Sieve has chosen the triangles. Then `indices` are its own, and these are its draws.
    Table<const Draw> sifted{};
};

/// The previous frame, for motion.
struct Past {
    Table<const Corner> corners;  ///< The deformed ones alone, which are the last of all.
    Table<const Placement> placements;
    Table<const Eye> eyes;
    unsigned first_deformed;
};

struct Finishes {
    Table<const Finish> table;
    float anisotropy;
};

struct Surroundings {
    TextureCube<> sky;
    TextureCube<> glossy;  ///< Its levels go evenly from a roughness of 0 to one of 1.
    TextureCube<> matte;
    Texture2D<> response;  ///< By the view's cosine and the roughness: the scale and shift of the colour at 0 degrees.
    Vec2 turn;             ///< A cosine and a sine.
    float gain;
    float backdrop_blur;
};

struct Lamps {
    Table<const Lamp> table;
    Table<const Eye> eyes;
    Texture2DArray<> shadows;  ///< Depths along each eye's axis, and 0 where nothing is hit.
    unsigned count;
    float gain;
};

/// For each sample: 1 + the instance, and the triangle. Blended surfaces come first, from the front, and then the rest.
struct Layers {
    static constexpr unsigned most = 5;

    Texture2DArray<unsigned> seen[most];
    unsigned count;
    unsigned samples_across;
};

struct Film {
    float gain;
    unsigned tone_map;
};

}  // namespace texelink::scene
