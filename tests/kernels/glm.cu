// glm's constructors and operators, like much of the standard library, are constexpr functions of the host.

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>

__global__ void measure(float* to, float x, float y) {
    const glm::vec3 way = glm::vec3(x, y, 0) * 2.0F + glm::vec3(0, 0, 24);
    to[0] = glm::length(way);
    to[1] = std::max(x, y);
}
