#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/disk_cache.hpp"
#include "driver/includes.hpp"

namespace texelink::driver {

/// All that NVRTC is given.
struct Compilation {
    std::filesystem::path nvrtc;   ///< The library, by its canonical path.
    std::vector<GivenText> texts;  ///< The source, and then the headers that lie in memory.
    SearchPath search;
    std::vector<std::string> flags;  ///< Without those for the search path.
    std::vector<std::string> instances;
};

/// The place of a compilation's PTX in the user's cache. Its key has all that could change the PTX. If that cannot be
/// known, or if the cache is off, it finds nothing and keeps nothing.
class CachedPtx {
public:
    explicit CachedPtx(const Compilation& compilation);

    [[nodiscard]] std::optional<std::string> find() const;
    /// Keeps nothing if a file has changed since the constructor, for the compiler may have seen either state.
    void keep(std::string_view ptx) const;

private:
    const Compilation& compilation_;
    std::optional<platform::DiskCache> cache_;
    std::optional<Includes> includes_;
    std::string key_;
};

}  // namespace texelink::driver
