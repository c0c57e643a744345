#pragma once

// What the host and the kernels of the check of formats pass to each other.

namespace texelink::probes {

/// One texel, and a point near it. For a cube, both positions are directions.
struct TexelQuestion {
    int index[3];
    int layer;  ///< For a cube array, the cube.
    int level;
    float centre[3];
    float point[3];
    float reference;
};

struct TexelAnswer {
    float fetched[4];
    float filtered[4];
    float gathered[4];  ///< Red.
    float compared[6];  ///< In the order of VkCompareOp, from LESS.
};

}  // namespace texelink::probes
