#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "texelink/compiler.hpp"

namespace texelink::stage {

/// A .cu or .ptx file, which the viewer loads again when it is saved.
struct KernelFile {
    std::filesystem::path path{};
    std::string_view built{};  ///< Its PTX as of the build, if it has any.
    CompileOptions options{};
    std::vector<std::filesystem::path> inputs{};  ///< Other files whose saves count, such as a kernel's images.

    /// From the file as it is now.
    [[nodiscard]] std::string ptx() const;
    /// The file, and every place where it or its headers may find an #include. Some do not exist.
    [[nodiscard]] std::vector<std::filesystem::path> sources() const;
};

/// A file of the samples that are installed with the program, by its path among them.
KernelFile sample_kernels(const std::filesystem::path& file, std::string_view built);

/// Counts the saves of kernel files, of the headers that they include in quotes, and of their inputs.
class SaveWatcher {
public:
    unsigned revision(const KernelFile& file);

private:
    struct Watched {
        std::map<std::filesystem::path, std::filesystem::file_time_type> times;
        unsigned revision = 0;
    };
    std::map<std::filesystem::path, Watched> watched_;
};

}  // namespace texelink::stage
