#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

/// Shows the scene as a wall of round lamps, `pitch` texels apart. Each has the colour of the scene at its centre.
__global__ void dots(texelink::Texture2D<> scene, texelink::Surface2D<> result, int pitch) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    if (x >= result.width() || y >= result.height()) return;

    const int2 lamp{x / pitch * pitch + pitch / 2, y / pitch * pitch + pitch / 2};
    const float4 color = scene.fetch(lamp);
    const float distance = hypotf(static_cast<float>(x - lamp.x), static_cast<float>(y - lamp.y));
    const float light = __saturatef(static_cast<float>(pitch) / 2 - distance);
    result.store({color.x * light, color.y * light, color.z * light, 1}, x, y);
}
