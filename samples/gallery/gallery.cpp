#include "gallery/gallery.hpp"

namespace texelink::gallery {

std::vector<Sample> samples() {
    return {scene_sample(),          cameras_sample(),        address_modes_sample(),
            surface_bounds_sample(), narrow_formats_sample(), cube_probes_sample(),
            layers_sample(),         gather_sample(),         lod_sample(),
            volume_sample(),         motion_sample()};
}

}  // namespace texelink::gallery
