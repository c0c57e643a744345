#pragma once

// Vectors and affine maps, for the host and for kernels.

#include "texelink/image_info.cuh"
#include "texelink/pose.cuh"

namespace texelink::scene {

inline constexpr float pi = 3.14159265F;

struct Vec3 {
    float x, y, z;
};

struct Vec2 {
    float x, y;
};

#ifdef __CUDACC__
TEXELINK_DEVICE Vec2 operator+(Vec2 a, Vec2 b) { return {a.x + b.x, a.y + b.y}; }
TEXELINK_DEVICE Vec2 operator-(Vec2 a, Vec2 b) { return {a.x - b.x, a.y - b.y}; }
TEXELINK_DEVICE Vec2 operator*(float a, Vec2 b) { return {a * b.x, a * b.y}; }

TEXELINK_DEVICE Vec3 splat(float value) { return {value, value, value}; }
TEXELINK_DEVICE Vec3 xyz(float4 value) { return {value.x, value.y, value.z}; }
TEXELINK_DEVICE float4 with_w(Vec3 value, float w) { return {value.x, value.y, value.z, w}; }
TEXELINK_DEVICE Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
TEXELINK_DEVICE Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
TEXELINK_DEVICE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
TEXELINK_DEVICE Vec3 operator*(float a, Vec3 b) { return {a * b.x, a * b.y, a * b.z}; }
TEXELINK_DEVICE Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
TEXELINK_DEVICE Vec3 operator/(Vec3 a, Vec3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
TEXELINK_DEVICE Vec3 mix(Vec3 a, Vec3 b, float share) { return a + share * (b - a); }
TEXELINK_DEVICE float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
TEXELINK_DEVICE Vec3 cross(Vec3 a, Vec3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// `otherwise` is for a vector of no length, or of none that is finite.
TEXELINK_DEVICE Vec3 unit(Vec3 a, Vec3 otherwise = {0, 0, 1}) {
    const float square = dot(a, a);
    return square > 1e-37F && square < 1e37F ? rsqrtf(square) * a : otherwise;
}

/// Some unit vector at a right angle to a unit vector.
TEXELINK_DEVICE Vec3 perpendicular(Vec3 a) { return unit(cross(fabsf(a.y) < 0.9F ? Vec3{0, 1, 0} : Vec3{1, 0, 0}, a)); }

TEXELINK_DEVICE Vec3 row(const Pose& map, int k) { return {map.rows[k][0], map.rows[k][1], map.rows[k][2]}; }
TEXELINK_DEVICE Vec3 column(const Pose& map, int k) { return {map.rows[0][k], map.rows[1][k], map.rows[2][k]}; }

TEXELINK_DEVICE Vec3 map_direction(const Pose& map, Vec3 a) {
    return {dot(row(map, 0), a), dot(row(map, 1), a), dot(row(map, 2), a)};
}
TEXELINK_DEVICE Vec3 map_point(const Pose& map, Vec3 a) { return map_direction(map, a) + column(map, 3); }
/// The inverse of map_direction(), for a map that only turns.
TEXELINK_DEVICE Vec3 turn_back(const Pose& map, Vec3 a) {
    return {dot(column(map, 0), a), dot(column(map, 1), a), dot(column(map, 2), a)};
}

/// -1 for a map that mirrors, and otherwise 1.
TEXELINK_DEVICE float hand_of(const Pose& map) {
    return dot(row(map, 0), cross(row(map, 1), row(map, 2))) < 0 ? -1 : 1;
}

/// Not of unit length. The cofactors stand for the inverse transpose, which a flattening map does not have.
TEXELINK_DEVICE Vec3 map_normal(const Pose& map, Vec3 normal) {
    const Vec3 x = column(map, 0);
    const Vec3 y = column(map, 1);
    const Vec3 z = column(map, 2);
    return hand_of(map) * (normal.x * cross(y, z) + normal.y * cross(z, x) + normal.z * cross(x, y));
}

/// `inner`, and then `outer`.
TEXELINK_DEVICE Pose operator*(const Pose& outer, const Pose& inner) {
    Pose both;
#pragma unroll
    for (int r = 0; r < 3; ++r) {
#pragma unroll
        for (int c = 0; c < 4; ++c) both.rows[r][c] = dot(row(outer, r), column(inner, c));
        both.rows[r][3] += outer.rows[r][3];
    }
    return both;
}
#endif

}  // namespace texelink::scene
