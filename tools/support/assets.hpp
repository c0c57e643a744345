#pragma once

#include <filesystem>
#include <string>

namespace texelink {

/// A file in share/texelink/assets, which is found beside the program's bin folder.
std::filesystem::path asset_path(const std::string& name);
/// A folder that is installed with the program.
std::filesystem::path shared_path(const std::string& name);

}  // namespace texelink
