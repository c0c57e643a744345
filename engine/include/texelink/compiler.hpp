#pragma once

/// @file
/// Compiling CUDA C++ while the program runs.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace texelink {

/// Options for compile_cuda().
struct CompileOptions {
    std::vector<std::filesystem::path> include_dirs{};  ///< The toolkit's headers and texelink's need no entry.
    std::vector<std::string> defines{};                 ///< NAME or NAME=VALUE.
    std::vector<std::string> flags{};                   ///< Passed to NVRTC as they are.
    /// Kernel templates to instantiate, such as "blur<3>". Module::kernel() then finds each by those very words.
    std::vector<std::string> instances{};
};

/// Compiles CUDA C++ to PTX for compute_75 with NVRTC, which is loaded on first use and needs no GPU. `path` names
/// the source in messages, and its folder is searched for includes. The Error of a failure holds the compiler's log.
std::string compile_cuda(std::string_view source, const std::filesystem::path& path = "kernel.cu",
                         const CompileOptions& options = {});

/// Such as "13.0", or empty where NVRTC is absent.
std::string nvrtc_version();

}  // namespace texelink
