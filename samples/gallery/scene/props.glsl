#extension GL_EXT_control_flow_attributes : require

#include "stage.glsl"

const int ball = 0, block = 1, stage = 2, ring = 3;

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

// Constants, in loops that unroll: a software rasteriser reads a buffer one lane at a time.
#define PROP(x, y, z, size, r, g, b, roughness, metal, glow, turn, shape) \
    Prop(vec3(x, y, z), size, vec3(r, g, b), roughness, metal, glow, turn, shape),
const Prop props[] = {
#include "props.inc"
};

Prop drawn_prop() {
    Prop prop = props[0];
    [[unroll]] for (int i = 1; i < props.length(); ++i) {
        if (i == camera.index) prop = props[i];
    }
    return prop;
}

vec3 turned(vec3 v, float angle) { return vec3(cos(angle) * v.x + sin(angle) * v.z, v.y, cos(angle) * v.z - sin(angle) * v.x); }
