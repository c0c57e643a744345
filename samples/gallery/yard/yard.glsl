// As in yard.hpp.

layout(push_constant) uniform Object {
    mat4 transform;  // From world to clip space; for the sky, the other way.
    vec3 centre;
    float turn;
    vec3 size;
    int finish;  // With sun_in_alpha in its upper half.
    vec3 color;
    float roughness;
    vec3 eye;
    float probe;
} object;

const vec3 sun = vec3(-0.66, 0.6, 0.452);
const vec3 haze = vec3(0.72, 0.78, 0.86);

float alpha_of(float sun_share) { return object.finish >> 16 != 0 ? sun_share : 1.0; }
