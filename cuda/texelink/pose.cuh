#pragma once

/// @file
/// An entry of Scene::poses(), for kernels that move nodes. Plain C++, for nvcc, NVRTC and host compilers.

namespace texelink {

/// The top three rows of the matrix from a node's space to its parent's. So `rows[k][3]` is the translation.
struct alignas(16) Pose {
    float rows[3][4];
};

}  // namespace texelink
