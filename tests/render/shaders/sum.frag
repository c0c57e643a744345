#version 450

layout(binding = 0) uniform Amount { uint amount; };
layout(binding = 1) readonly buffer Source { uint source; };
layout(binding = 2) buffer Target { uint target; };
layout(location = 0) out vec4 color;

void main() {
    target = source + amount;
    color = vec4(source);
}
