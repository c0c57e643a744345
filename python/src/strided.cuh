#pragma once

// The argument of strided.cu's kernel.

namespace texelink::python {

/// The elements of two tensors of one shape, from the finest axis. Steps are in bytes.
struct Walk {
    static constexpr int most_axes = 12;

    // NOLINTBEGIN(modernize-avoid-c-arrays): the kernel has no std::array.
    long long from_steps[most_axes];
    long long to_steps[most_axes];
    unsigned lengths[most_axes];
    // NOLINTEND(modernize-avoid-c-arrays)
    int axes;
    unsigned count;
    unsigned element_size;
};

}  // namespace texelink::python
