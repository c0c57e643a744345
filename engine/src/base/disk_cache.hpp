#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace texelink::platform {

/// Texts that outlast the process, in a folder that several processes may use at once. An entry holds its whole key and
/// a checksum, and is believed only if it is the user's own. Trouble with the disk is never an error: nothing is found,
/// or nothing is kept.
class DiskCache {
public:
    /// Past either, the entries that were used least recently go.
    struct Limits {
        std::uintmax_t bytes;
        std::size_t entries;
    };

    /// The folder is made when it is first needed. Other files in it are left alone.
    DiskCache(std::filesystem::path folder, Limits limits) : folder_(std::move(folder)), limits_(limits) {}

    [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
    void keep(std::string_view key, std::string_view text) const;

private:
    [[nodiscard]] std::string stem_of(std::string_view key) const;
    void trim() const;

    std::filesystem::path folder_;
    Limits limits_;
};

/// Where programs keep this user's caches. Empty if there is no such place, or if it is another user's, as under sudo.
std::filesystem::path user_cache_folder();

}  // namespace texelink::platform
