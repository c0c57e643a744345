#include "stage/kernel_file.hpp"

#include <algorithm>
#include <fstream>

#include "support/assets.hpp"
#include "support/nvcc.hpp"
#include "support/process.hpp"
#include "texelink/io/files.hpp"

namespace texelink::stage {
namespace {

namespace fs = std::filesystem;

fs::file_time_type time_of(const fs::path& path) {
    std::error_code missing;
    return fs::last_write_time(path, missing);
}

std::map<fs::path, fs::file_time_type> times_of(const KernelFile& file) {
    std::map<fs::path, fs::file_time_type> times;
    for (const fs::path& path : file.sources()) times.emplace(path, time_of(path));
    for (const fs::path& path : file.inputs) times.emplace(path, time_of(path));
    return times;
}

}  // namespace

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

KernelFile sample_kernels(const fs::path& file, std::string_view built) {
    const fs::path root = fs::weakly_canonical(shared_path("samples"));
    return {root / file, built, {.include_dirs = {root, fs::weakly_canonical(shared_path("tools"))}}};
}

unsigned SaveWatcher::revision(const KernelFile& file) {
    if (file.path.empty()) return 0;
    const auto [entry, fresh] = watched_.try_emplace(file.path);
    Watched& watched = entry->second;
    const auto saved = [](const auto& known) { return time_of(known.first) != known.second; };
    if (!fresh && std::ranges::none_of(watched.times, saved)) return watched.revision;
    watched.times = times_of(file);
    if (!fresh || time_of(file.path) > time_of(program_path())) ++watched.revision;
    return watched.revision;
}

}  // namespace texelink::stage
