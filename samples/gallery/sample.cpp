#include "gallery/sample.hpp"

#include <algorithm>
#include <fstream>

#include "common/assets.hpp"
#include "common/nvcc.hpp"
#include "common/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink::gallery {

std::string KernelFile::ptx() const {
    const std::string text = read_text_file(path);
    return extension_of(path) == ".ptx" ? text : compile_kernel_file(text, path, options);
}

std::vector<std::filesystem::path> KernelFile::sources() const {
    std::vector<std::filesystem::path> found{path.lexically_normal()};
    for (std::size_t i = 0; i < found.size(); ++i) {
        // A pipe can be read only once.
        if (std::error_code missing; !std::filesystem::is_regular_file(found[i], missing)) continue;
        std::vector folders{found[i].parent_path()};
        folders.insert(folders.end(), options.include_dirs.begin(), options.include_dirs.end());
        std::ifstream text(found[i]);
        for (std::string line; std::getline(text, line);) {
            const std::size_t open = line.find_first_of("\"<", line.find("#include"));
            if (open == std::string::npos) continue;
            const std::string name = line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1);
            for (const std::filesystem::path& folder : folders) {
                const std::filesystem::path header = (folder / name).lexically_normal();
                if (std::ranges::count(found, header) == 0) found.push_back(header);
            }
        }
    }
    return found;
}

KernelFile gallery_kernels(const std::string& folder, std::string_view built) {
    const std::filesystem::path root = std::filesystem::weakly_canonical(shared_path("samples"));
    return {root / "gallery" / folder / (folder + ".cu"), built, {.include_dirs = {root}}};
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
