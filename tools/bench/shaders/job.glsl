// What the jobs share. jobs.cu has the same in CUDA.

layout(push_constant) uniform Constants { float xx, xy, x0, yx, yy, y0; int width, height; float gain, lift; } c;

ivec2 own_pixel() { return ivec2(gl_GlobalInvocationID.xy); }
bool outside(ivec2 at) { return at.x >= c.width || at.y >= c.height; }
vec2 mapped(vec2 at) { return vec2(c.xx * at.x + (c.xy * at.y + c.x0), c.yx * at.x + (c.yy * at.y + c.y0)); }
vec2 centred(vec2 at) {
    const float step = 2.0 / c.width;
    return vec2((at.x + 0.5) * step - 1.0, (at.y + 0.5 - 0.5 * c.height) * step);
}
vec4 grey(float value) { return vec4(vec3(value), 1.0); }
