#version 450

layout(location = 0) in float depth;
layout(location = 1) flat in uint node;
layout(location = 0) out float depth_out;
layout(location = 1) out uint id_out;

void main() {
    depth_out = depth;
    id_out = node;
}
