#version 450

layout(local_size_x = 32, local_size_y = 8) in;
#include "job.glsl"

layout(binding = 0) uniform sampler3D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    const ivec2 at = own_pixel();
    if (outside(at)) return;
    const vec2 p = centred(at);
    float light = 0.0;
    float clear = 1.0;
    for (float z = 1.0 / 32.0; z < 1.0 && clear > 0.02; z += 1.0 / 16.0) {
        const float taken = clear * textureLod(source, vec3(0.5 + p * (0.3 + 0.2 * z), z), 0.0).r;
        light += taken * (1.0 - z);
        clear -= taken;
    }
    imageStore(target, at, grey(light));
}
