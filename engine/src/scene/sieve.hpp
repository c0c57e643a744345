#pragma once

// Leaves out, for each camera, the triangles that cover no pixel's centre. In small views of a detailed scene that is
// most of them, and a software rasteriser sets up each triangle on one thread. The pictures do not change.

#include "scene/geometry.hpp"

namespace texelink::scene {

class Sieve {
public:
    /// Whether it saves time for cameras of that size, and its lists are small enough to keep.
    static bool is_worthwhile(Context& context, const Geometry& geometry, unsigned cameras, Extent size);

    Sieve(Context& context, const Geometry& geometry, unsigned cameras, Extent size);

    /// After Geometry::update(), and once `eyes` has the cameras.
    void update(Frame& frame, const Geometry& geometry, const Buffer& eyes);

    const Buffer indices;
    /// Three lists, as a DrawList has, of a draw for each instance and then for each camera.
    const Buffer draws;

private:
    const unsigned cameras_;
    const Grid grid_;
    const Buffer starts_;
    const Kernel sift_;
    std::vector<Use> uses_;
};

}  // namespace texelink::scene
