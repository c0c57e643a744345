#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace texelink {

/// With its dot, in lower case.
std::string extension_of(const std::filesystem::path& path);

std::vector<std::byte> read_file(const std::filesystem::path& path);
std::string read_text_file(const std::filesystem::path& path);

/// Writes several files so that a failure leaves all the old ones as they were.
class OutputFiles {
public:
    OutputFiles() = default;
    OutputFiles(const OutputFiles&) = delete;
    OutputFiles& operator=(const OutputFiles&) = delete;
    /// Removes what was not committed.
    ~OutputFiles();

    /// Throws if `path` could not be written, so that long work need not be started.
    static void check(const std::filesystem::path& path);

    /// Writes the bytes beside `path`.
    void add(const std::filesystem::path& path, std::span<const std::byte> bytes);
    /// Moves them all into place.
    void commit();

private:
    std::vector<std::pair<std::filesystem::path, std::filesystem::path>> pending_;
};

/// Whole or not at all.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

}  // namespace texelink
