#pragma once

/// @file
/// Reading and writing whole files.

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace texelink {

namespace platform {
class StagedFile;
}

/// A path's extension, with its dot, in lower case.
std::string extension_of(const std::filesystem::path& path);

/// All of a file's bytes.
std::vector<std::byte> read_file(const std::filesystem::path& path);
/// All of a file's text.
std::string read_text_file(const std::filesystem::path& path);

/// Writes several files so that a failure leaves all the old ones as they were. A file keeps its links, owner and
/// permissions, and a read-only one is refused. A device, a pipe or /dev/stdout is written where it stands.
class OutputFiles {
public:
    OutputFiles();
    OutputFiles(const OutputFiles&) = delete;
    OutputFiles& operator=(const OutputFiles&) = delete;
    /// Removes what was not committed.
    ~OutputFiles();

    /// Throws if `path` could not be written, so that long work need not be started.
    static void check(const std::filesystem::path& path);

    /// Sets the bytes aside. Nothing at `path` changes yet.
    void add(const std::filesystem::path& path, std::span<const std::byte> bytes);
    /// Puts them all into place.
    void commit();

private:
    std::vector<std::unique_ptr<platform::StagedFile>> pending_;
};

/// Writes a file, whole or not at all.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

}  // namespace texelink
