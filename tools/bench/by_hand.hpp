#pragma once

// Work done with bare Vulkan and driver calls on the context's devices, as baselines.

#include <memory>

#include "bench/race.hpp"

namespace texelink::cli {

/// Vulkan copies a photograph into one image, the warp kernel turns that into another, and Vulkan copies that out.
class RoundTrip {
public:
    RoundTrip() = default;
    RoundTrip(const RoundTrip&) = delete;
    RoundTrip& operator=(const RoundTrip&) = delete;
    virtual ~RoundTrip() = default;

    /// Keeps two frames in flight.
    virtual void frame() = 0;
};

// `photo` and `shown` are the two ends, and are for Vulkan alone.
std::unique_ptr<RoundTrip> trip_by_library(const Track& track, const Image& photo, const Image& shown,
                                           Transport transport);
/// With command buffers that are recorded once. `staged` passes the images through host memory that Vulkan maps and
/// CUDA pins, and throws ErrorCode::unsupported if CUDA cannot.
std::unique_ptr<RoundTrip> trip_by_hand(const Track& track, const Image& photo, const Image& shown, bool staged);

/// Gives a function that queues the driver's own copy on a pass's stream.
std::function<void(ComputePass&, const Buffer& from, const Buffer& to)> device_copier(const Track& track);

}  // namespace texelink::cli
