#version 450

layout(location = 0) flat in vec4 color;
layout(location = 0) out vec4 first;
#ifdef MANY
layout(location = 1) out uint id;
layout(location = 2) out ivec2 place;
layout(location = 3) out vec4 last;
#endif

void main() {
    first = color;
#ifdef MANY
    id = 4000000000u + gl_PrimitiveID;
    place = -ivec2(gl_FragCoord.xy);
    last = color.bgra;
#endif
}
