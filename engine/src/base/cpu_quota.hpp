#pragma once

#include <filesystem>
#include <optional>

namespace texelink::platform {

/// How many cores' worth of time this process's control groups allow it, rounded up. Empty if they set no limit.
/// `root` holds `proc` and `sys`.
std::optional<unsigned> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace texelink::platform
