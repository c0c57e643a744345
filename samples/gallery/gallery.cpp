#include "gallery/gallery.hpp"

#include "support/assets.hpp"
#include "support/text.hpp"

namespace texelink::gallery {

KernelFile gallery_kernels(const std::string& folder, std::string_view built) {
    const std::filesystem::path root = std::filesystem::weakly_canonical(shared_path("samples"));
    return {root / "gallery" / folder / (folder + ".cu"),
            built,
            {.include_dirs = {root, std::filesystem::weakly_canonical(shared_path("tools"))}}};
}

std::vector<Sample> samples() {
    return {scene_sample(),       address_modes_sample(), surface_bounds_sample(), narrow_formats_sample(),
            cube_probes_sample(), layers_sample(),        gather_sample(),         lod_sample(),
            volume_sample(),      motion_sample()};
}

Sample find_sample(std::string_view name) {
    const std::vector<Sample> all = samples();
    return all[index_of(name, names_of(all), "sample")];
}

}  // namespace texelink::gallery
