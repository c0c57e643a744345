#pragma once

// From the triangle that Vulkan found at a pixel to the point on it, and that point's material.

#include "scene/layout.cuh"

namespace texelink::scene {

/// Along `direction`, a unit is a unit of depth. The steps lead to the rays of the next pixels.
struct Ray {
    Vec3 origin;
    Vec3 direction;
    Vec3 step_right;
    Vec3 step_down;
    bool parallel;
};

/// Through the centre of a pixel of an image of this size.
TEXELINK_DEVICE Ray ray_of(const Eye& eye, int x, int y, int width, int height) {
    const Vec2 pixel{2 / static_cast<float>(width), 2 / static_cast<float>(height)};
    const Vec3 right = (1 / eye.scale.x) * row(eye.to_camera, 0);
    const Vec3 down = (1 / eye.scale.y) * row(eye.to_camera, 1);
    const Vec3 across = ((static_cast<float>(x) + 0.5F) * pixel.x - 1 - eye.shift.x) * right +
                        ((static_cast<float>(y) + 0.5F) * pixel.y - 1 - eye.shift.y) * down;
    const Vec3 position = -turn_back(eye.to_camera, column(eye.to_camera, 3));
    const Vec3 forward = -row(eye.to_camera, 2);
    const bool parallel = eye.orthographic != 0;
    return {parallel ? position + across : position, parallel ? forward : forward + across, pixel.x * right,
            pixel.y * down, parallel};
}

struct Projected {
    Vec2 place;  ///< From -1 to 1, rightwards and downwards.
    float depth;
};

TEXELINK_DEVICE Projected project(const Eye& eye, Vec3 point) {
    const Vec3 seen = map_point(eye.to_camera, point);
    const float shrink = eye.orthographic != 0 ? 1 : -1 / seen.z;
    return {shrink * Vec2{eye.scale.x * seen.x, eye.scale.y * seen.y} + eye.shift, -seen.z};
}

/// Values at a triangle's three corners.
template <class T>
struct Three {
    T first, second, third;

    /// How much it changes with the shares of the second and third corners.
    TEXELINK_DEVICE T change(Vec2 shares) const { return shares.x * (second - first) + shares.y * (third - first); }
    TEXELINK_DEVICE T at(Vec2 shares) const { return first + change(shares); }

    template <class Read>
    TEXELINK_DEVICE auto map(Read read) const {
        return Three<decltype(read(first))>{read(first), read(second), read(third)};
    }
};

struct Hit {
    Placement placement;
    Batch batch;
    Three<unsigned> indices;
    Three<Corner> corners;
    Vec3 edges[2];  ///< In the world, as are the next two.
    Vec3 point;
    Vec3 face;   ///< The triangle's unit normal, on its front.
    float side;  ///< 1 if the front is seen, and else -1.
    Vec2 shares;
    Vec2 shares_right;  ///< How they change from one pixel to the next.
    Vec2 shares_down;
};

/// `seen` is as Layers describes it. The grid's z counts the cameras.
TEXELINK_DEVICE Hit hit_of(const World& world, uint4 seen, const Ray& ray) {
    Hit hit;
    hit.placement = world.placements[seen.x - 1];
    hit.batch = world.batches[hit.placement.batch];
    unsigned first = hit.batch.first_index;
    if (world.sifted.address != 0) first = world.sifted[(seen.x - 1) * gridDim.z + blockIdx.z].first_index;
    first += 3 * seen.y;
    hit.indices = {world.indices[first], world.indices[first + 1], world.indices[first + 2]};
    hit.corners = hit.indices.map([&](unsigned index) { return world.corners[hit.batch.first_vertex + index]; });

    const Pose& to_world = hit.placement.to_world;
    const Vec3 start = map_point(to_world, hit.corners.first.position);
    hit.edges[0] = map_direction(to_world, hit.corners.second.position - hit.corners.first.position);
    hit.edges[1] = map_direction(to_world, hit.corners.third.position - hit.corners.first.position);
    const Vec3 area = cross(hit.edges[0], hit.edges[1]);
    const Vec3 normal = unit(area, -unit(ray.direction));
    hit.face = hit.placement.mirrored != 0 ? -normal : normal;
    hit.side = dot(hit.face, ray.direction) > 0 ? -1 : 1;

    const float per_area = 1 / dot(area, normal);
    const Vec3 towards_second = per_area * cross(hit.edges[1], normal);
    const Vec3 towards_third = per_area * cross(normal, hit.edges[0]);
    const auto shares_of = [&](Vec3 offset) { return Vec2{dot(offset, towards_second), dot(offset, towards_third)}; };
    const float per_height = 1 / dot(ray.direction, normal);
    const auto onto_plane = [&](Vec3 offset) { return offset - dot(offset, normal) * per_height * ray.direction; };
    const float spread = ray.parallel ? 1 : dot(start - ray.origin, normal) * per_height;
    hit.shares_right = shares_of(spread * onto_plane(ray.step_right));
    hit.shares_down = shares_of(spread * onto_plane(ray.step_down));

    // The rasteriser rounds the corners, so the ray may pass just outside. Clamping also turns NaN into 0.
    const Vec2 exact = shares_of(onto_plane(ray.origin - start));
    const Vec2 inside{__saturatef(exact.x), __saturatef(exact.y)};
    hit.shares = (1 / fmaxf(inside.x + inside.y, 1)) * inside;
    hit.point = start + hit.shares.x * hit.edges[0] + hit.shares.y * hit.edges[1];
    return hit;
}

/// The material at a hit.
class Coat {
public:
    TEXELINK_DEVICE Coat(const World& world, const Finishes& finishes, const Hit& hit)
        : world_(world),
          hit_(hit),
          finish_(finishes.table[hit.batch.material]),
          flags_(finish_.flags),
          anisotropy_(finishes.anisotropy) {}

    TEXELINK_DEVICE const Finish& finish() const { return finish_; }
    TEXELINK_DEVICE bool is(unsigned flag) const { return (flags_ & flag) != 0; }

    /// White where there is no texture.
    TEXELINK_DEVICE float4 sample(Finish::Slot slot) const {
        return is(1U << slot) ? filter(finish_.maps[slot], uvs(finish_.maps[slot])) : float4{1, 1, 1, 1};
    }

    TEXELINK_DEVICE float4 base_color() const {
        const float4 texel = sample(Finish::base);
        Vec3 color = finish_.color * xyz(texel);
        float alpha = finish_.alpha * texel.w;
        if (hit_.batch.first_extra != none) {
            color = color * extra(&Extra::color).at(hit_.shares);
            alpha *= extra(&Extra::alpha).at(hit_.shares);
        }
        return with_w(color, alpha);
    }

    /// Of unit length, in the world. On a back face it is turned round.
    TEXELINK_DEVICE Vec3 normal() const {
        const Pose& to_world = hit_.placement.to_world;
        Vec3 normal = hit_.face;
        if ((hit_.batch.flags & Batch::has_normals) != 0) {
            const Vec3 own = hit_.corners.map([](const Corner& corner) { return corner.normal; }).at(hit_.shares);
            normal = unit(map_normal(to_world, own), normal);
        }
        if (!is(1U << Finish::normal)) return hit_.side * normal;

        const Three<Vec2> places = uvs(finish_.maps[Finish::normal]);
        const Vec3 bump = 2 * xyz(filter(finish_.maps[Finish::normal], places)) - splat(1);
        Vec3 tangent{};
        float hand = 1;
        if ((hit_.batch.flags & Batch::has_tangents) != 0) {
            tangent = map_direction(to_world, extra(&Extra::tangent).at(hit_.shares));
            hand = (extra(&Extra::hand).first < 0) != (hit_.placement.mirrored != 0) ? -1 : 1;
        } else {
            // The map's x goes with u, and its y against v.
            const Vec2 a = places.second - places.first;
            const Vec2 b = places.third - places.first;
            const float winding = a.x * b.y < a.y * b.x ? -1 : 1;
            tangent = winding * (b.y * hit_.edges[0] - a.y * hit_.edges[1]);
            hand = dot(cross(hit_.edges[0], hit_.edges[1]), normal) < 0 ? winding : -winding;
        }
        tangent = unit(tangent - dot(tangent, normal) * normal, {});
        const Vec3 sideways = bump.x * tangent + bump.y * hand * cross(normal, tangent);
        return hit_.side * unit(finish_.normal_scale * sideways + bump.z * normal, normal);
    }

private:
    template <class T>
    TEXELINK_DEVICE Three<T> extra(T Extra::* member) const {
        return hit_.indices.map([&](unsigned index) { return world_.extras[hit_.batch.first_extra + index].*member; });
    }

    TEXELINK_DEVICE Three<Vec2> uvs(const Map& map) const {
        Three<Vec2> stored = hit_.corners.map([](const Corner& corner) { return corner.uv; });
        if (map.uv_set != 0) stored = hit_.batch.first_extra != none ? extra(&Extra::uv) : Three<Vec2>{};
        return stored.map([&](Vec2 uv) {
            const auto& [u, v] = map.transform;
            return Vec2{u[0] * uv.x + u[1] * uv.y + u[2], v[0] * uv.x + v[1] * uv.y + v[2]};
        });
    }

    /// Trilinear taps along the longer axis of the pixel's footprint.
    TEXELINK_DEVICE float4 filter(const Map& map, const Three<Vec2>& places) const {
        const Texture2D<> texture = map.texture;
        const auto texels = [&](Vec2 step) {
            const Vec2 scaled{step.x * static_cast<float>(texture.width()),
                              step.y * static_cast<float>(texture.height())};
            return sqrtf(scaled.x * scaled.x + scaled.y * scaled.y);
        };
        const Vec2 right = places.change(hit_.shares_right);
        const Vec2 down = places.change(hit_.shares_down);
        const float longer = fmaxf(texels(right), texels(down));
        const float shorter = fmaxf(fminf(texels(right), texels(down)), 1);
        const float taps = fminf(fmaxf(rintf(longer / shorter), 1), anisotropy_);
        const float level = fmaxf(__log2f(longer / taps), 0);
        const Vec2 step = taps > 1 ? (1 / taps) * (texels(right) > texels(down) ? right : down) : Vec2{};

        Vec2 place = places.at(hit_.shares) - 0.5F * (taps - 1) * step;
        Vec3 color{};
        float alpha = 0;
#pragma unroll 1
        for (int left = static_cast<int>(taps); left > 0; --left) {
            const float4 texel = texture.sample_level({place.x, place.y}, level);
            color = color + xyz(texel);
            alpha += texel.w;
            place = place + step;
        }
        return with_w((1 / taps) * color, alpha / taps);
    }

    const World& world_;
    const Hit& hit_;
    const Finish& finish_;
    unsigned flags_;
    float anisotropy_;
};

}  // namespace texelink::scene
