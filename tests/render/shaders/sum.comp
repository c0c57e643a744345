#version 450

layout(binding = 0) uniform Amount { uint amount; };
layout(binding = 1) readonly buffer Source { uint source; };
layout(binding = 2) buffer Target { uint target; };

void main() { target = source + amount; }
