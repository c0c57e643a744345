#include <texelink/pose.cuh>

/// Mirrors a node in its own x, and lifts it.
__global__ void mirror_and_lift(texelink::Pose* poses, int node, float height) {
    for (auto& row : poses[node].rows) row[0] = -row[0];
    poses[node].rows[1][3] += height;
}
