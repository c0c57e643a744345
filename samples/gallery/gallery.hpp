#pragma once

// The list of samples.

#include "gallery/layout.hpp"
#include "stage/sample.hpp"

namespace texelink::gallery {

/// The gallery's FOLDER/FOLDER.cu.
KernelFile gallery_kernels(const std::string& folder, std::string_view built);

Sample scene_sample();
Sample address_modes_sample();
Sample surface_bounds_sample();
Sample narrow_formats_sample();
Sample cube_probes_sample();
Sample layers_sample();
Sample gather_sample();
Sample lod_sample();
Sample volume_sample();
Sample motion_sample();

std::vector<Sample> samples();
/// Throws, listing the real ones.
Sample find_sample(std::string_view name);

}  // namespace texelink::gallery
