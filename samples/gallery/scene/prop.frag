#version 450
#extension GL_GOOGLE_include_directive : require

// Light from the environment, with shadows, glows and one bounce worked out from the props' shapes.

#include "props.glsl"

layout(binding = 1) uniform sampler2D irradiance;
layout(binding = 2) uniform sampler2D bricks;
layout(binding = 3) uniform sampler2D photo;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 ambient(vec3 n) { return textureLod(irradiance, panorama_uv(n), 0.0).rgb; }
vec3 paving(float grey) { return props[0].color * (0.25 + 3.0 * grey); }
vec2 paving_uv(vec3 p) { return p.xz * 0.28; }
vec2 photo_uv(vec2 face) { return vec2(0.17 + 0.667 * face.x, face.y); }

// The light that reaches a point, with each neighbour taken as a ball that hides some sky or adds its glow.
vec3 diffuse_light(vec3 p, vec3 n, int self) {
    float open = self == 0 ? 1.0 : mix(0.35 + 0.65 * smoothstep(0.0, 0.9, p.y), 1.0, 0.5 + 0.5 * n.y);
    vec3 glow = vec3(0.0);
    for (int i = 1; i < props.length(); ++i) {
        if (i == self || props[i].shape == ring) continue;
        const vec3 to = props[i].centre - p;
        const float radius = props[i].size * (props[i].shape == block ? 1.3 : 1.0);
        const float distance2 = dot(to, to);
        const float cover = min(max(dot(n, to), 0.0) * inversesqrt(distance2) * radius * radius / distance2, 1.0);
        open *= (1.0 - cover) * (1.0 - 0.6 * cover);
        glow += cover * props[i].glow * props[i].color;
    }
    return open * ambient(n) + glow;
}

// What a ray sees: the nearest prop, shaded simply, or the sky.
vec3 trace(vec3 p, vec3 d, float blur, int self) {
    float nearest = 1e9;
    int hit = -1;
    if (self != 0 && d.y < 0.0 && length(p.xz - d.xz * p.y / d.y) < props[0].size) {
        nearest = -p.y / d.y;
        hit = 0;
    }
    for (int i = 1; i < props.length(); ++i) {
        if (i == self || props[i].shape == ring) continue;
        const vec3 to = props[i].centre - p;
        float t;
        if (props[i].shape == ball) {
            const float along = dot(to, d);
            const float inside = props[i].size * props[i].size - dot(to, to) + along * along;
            t = inside > 0.0 ? along - sqrt(inside) : -1.0;
        } else {
            const vec3 per = 1.0 / turned(d, -props[i].turn);
            const vec3 middle = turned(to, -props[i].turn) * per;
            const vec3 enter = middle - props[i].size * abs(per);
            const vec3 leave = middle + props[i].size * abs(per);
            t = max(enter.x, max(enter.y, enter.z));
            if (t > min(leave.x, min(leave.y, leave.z))) t = -1.0;
        }
        if (t > 0.0 && t < nearest) {
            nearest = t;
            hit = i;
        }
    }
    if (hit < 0) return sky(d, blur);

    const Prop prop = props[hit];
    const vec3 at = p + nearest * d;
    const vec3 local = turned(at - prop.centre, -prop.turn) / prop.size;
    vec3 n = hit == 0 ? vec3(0.0, 1.0, 0.0) : normalize(at - prop.centre);
    vec3 albedo = prop.color;
    if (hit == 0) albedo = paving(textureLod(bricks, paving_uv(at), 2.0 + blur).r);
    if (prop.shape == block) {
        const vec3 face = step(0.999, abs(local)) * sign(local);
        n = turned(face, prop.turn);
        const vec2 across = face.y != 0.0 ? local.xz : vec2(local.x * face.z - local.z * face.x, -local.y);
        albedo = textureLod(photo, photo_uv(0.5 + 0.5 * across), 2.0 + blur).rgb;
    }
    const vec3 bounce = reflect(d, n);
    const vec3 mirrored = bounce.y < 0.0 ? props[0].color * ambient(vec3(0.0, 1.0, 0.0)) : sky(bounce, 2.0 + blur);
    return albedo * (prop.glow + mix(diffuse_light(at, n, hit), mirrored, prop.metal));
}

void main() {
    const Prop prop = props[camera.index];
    vec3 albedo = prop.color;
    float roughness = prop.roughness;
    if (prop.shape == table) {
        const float grey = texture(bricks, paving_uv(position)).r;
        albedo = paving(grey);
        roughness += grey;
    }
    if (prop.shape == block) albedo = texture(photo, photo_uv(uv)).rgb;

    const vec3 n = normalize(normal);
    const vec3 view = normalize(position - camera.eye);
    const vec3 facing = mix(vec3(0.04), albedo, prop.metal);
    const vec3 fresnel = facing + (max(vec3(1.0 - roughness), facing) - facing) * pow(1.0 - clamp(-dot(n, view), 0.0, 1.0), 5.0);
    const vec3 diffuse = (1.0 - prop.metal) * (1.0 - fresnel) * albedo * diffuse_light(position, n, camera.index);
    const vec3 specular = fresnel * trace(position, reflect(view, n), 7.0 * roughness, camera.index);
    color = vec4(min(diffuse + specular + prop.glow * albedo, 60000.0), 1.0);
}
