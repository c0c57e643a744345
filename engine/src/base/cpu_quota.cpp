#include "base/cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <string>

namespace texelink::platform {
namespace {

namespace fs = std::filesystem;

constexpr unsigned no_limit = std::numeric_limits<unsigned>::max();

/// Version 2 has one file, where "max" is no limit. Version 1 has two, and -1.
unsigned quota_of(const fs::path& group) {
    std::int64_t time = 0;
    std::int64_t period = 0;
    if (!(std::ifstream(group / "cpu.max") >> time >> period)) {
        std::ifstream(group / "cpu.cfs_quota_us") >> time;
        std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (time <= 0 || period <= 0) return no_limit;
    return static_cast<unsigned>(std::min<std::int64_t>((time - 1) / period + 1, no_limit));
}

}  // namespace

std::optional<unsigned> cpu_quota(const fs::path& root) {
    unsigned least = no_limit;
    std::ifstream groups(root / "proc/self/cgroup");
    std::string number;
    std::string controllers;
    std::string path;
    while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path)) {
        const bool is_version_2 = controllers.empty();
        if (!is_version_2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
        // Each group above this one limits it too. In a container, the top one may be the only one that is there.
        fs::path group = root / (is_version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
        least = std::min(least, quota_of(group));
        for (const fs::path& name : fs::path(path).relative_path()) {
            group /= name;
            least = std::min(least, quota_of(group));
        }
    }
    if (least == no_limit) return std::nullopt;
    return least;
}

}  // namespace texelink::platform
