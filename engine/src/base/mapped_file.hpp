#pragma once

#include <filesystem>

namespace texelink::platform {

/// Whether the code at that address was loaded from the file that has this canonical path now. It was not if the file
/// has been replaced since, as by an upgrade.
bool is_loaded_from(const void* address, const std::filesystem::path& file);

}  // namespace texelink::platform
