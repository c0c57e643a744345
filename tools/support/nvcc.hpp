#pragma once

#include <filesystem>
#include <string>

#include "texelink/compiler.hpp"

namespace texelink {

/// Compiles with NVRTC, which is quick, or else with nvcc, which also takes system headers and host code, and says so.
std::string compile_kernel_file(std::string_view source, const std::filesystem::path& path,
                                const CompileOptions& options);

}  // namespace texelink
