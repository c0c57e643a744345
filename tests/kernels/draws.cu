// A kernel that writes all that a draw reads, for cells.vert.

/// Thread i writes instance i, and a command that draws it if i is odd. The triangle covers one pixel.
extern "C" __global__ void write_draws(float2* vertices, unsigned* indices, float2* instances, unsigned* commands,
                                       float base) {
    const unsigned i = threadIdx.x;
    if (i < 3) {
        vertices[i] = make_float2(i == 1 ? 1.2F : 0, i == 2 ? 2 : 0);
        indices[i] = 2 - i;
    }
    instances[i] = make_float2(static_cast<float>(i), base + static_cast<float>(i));
    unsigned* command = commands + 5 * static_cast<size_t>(i);
    command[0] = 3;
    command[1] = i % 2;
    command[2] = 0;
    command[3] = 0;
    command[4] = i;
}
