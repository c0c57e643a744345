#include "stage.glsl"

const int ball = 0, block = 1, table = 2, ring = 3;

struct Prop {
    vec3 centre;
    float size;
    vec3 color;
    float roughness;
    float metal;
    float glow;
    float turn;  // About y.
    int shape;
};

layout(binding = 4, std430) readonly buffer Props { Prop props[]; };

vec3 turned(vec3 v, float angle) { return vec3(cos(angle) * v.x + sin(angle) * v.z, v.y, cos(angle) * v.z - sin(angle) * v.x); }
