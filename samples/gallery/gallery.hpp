#pragma once

// The list of samples, and what each is written with.

#include "gallery/layout.hpp"
#include "stage/sample.hpp"

namespace texelink::gallery {

using namespace stage;

inline const Drag orbit_drag{.across = "yaw", .down = "pitch", .across_rate = -180, .down_rate = 120};

Sample scene_sample();
Sample cameras_sample();
Sample address_modes_sample();
Sample surface_bounds_sample();
Sample narrow_formats_sample();
Sample cube_probes_sample();
Sample layers_sample();
Sample gather_sample();
Sample lod_sample();
Sample volume_sample();
Sample motion_sample();

/// The viewer opens with the first.
std::vector<Sample> samples();

}  // namespace texelink::gallery
