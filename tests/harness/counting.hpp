#pragma once

// The smallest round trip: an image of counters, and a kernel that adds to each.

#include <algorithm>

#include "harness/rig.hpp"
#include "images.ptx.hpp"

namespace texelink::test {

inline ImageDesc counts(Transport transport = Transport::automatic, Extent extent = {33, 9}) {
    return {.format = VK_FORMAT_R32_UINT, .extent = extent, .transport = transport, .name = "counts"};
}

inline Kernel adder(Context& context) { return context.load_module(images_ptx).kernel("add_to"); }

inline std::function<void(ComputePass&)> adding(const Kernel& kernel, const Image& image, unsigned amount) {
    return [&, amount](ComputePass& pass) { pass.launch(kernel, covering(image), image.surface(), amount); };
}

inline bool all_equal(const Image& image, unsigned value) {
    return std::ranges::all_of(values_of<unsigned>(image.download().bytes()),
                               [&](unsigned one) { return one == value; });
}

/// Adds 3 to a fresh image, checks the result, and returns the image's transport.
inline Transport round_trip(Context& context) {
    const Image image = context.create_image(counts());
    context.compute({writes(image)}, adding(adder(context), image, 3));
    CHECK(all_equal(image, 3));
    return image.transport();
}

inline std::ptrdiff_t open_files() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

}  // namespace texelink::test
