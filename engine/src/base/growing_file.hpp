#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "base/staged_file.hpp"

namespace texelink::platform {

/// A new file that takes its path's place when it is published, and can still be written after that. Errors are
/// ErrorCode::file.
class GrowingFile {
public:
    /// Throws unless one could be made. It changes nothing.
    static void check(const std::filesystem::path& path);
    /// Whether another one, in any process, still has that path.
    static bool is_in_use(const std::filesystem::path& path);

    explicit GrowingFile(const std::filesystem::path& path);
    GrowingFile(const GrowingFile&) = delete;
    GrowingFile& operator=(const GrowingFile&) = delete;
    ~GrowingFile();

    void write(std::uint64_t offset, std::span<const std::byte> bytes);
    void publish();

private:
    [[noreturn]] void refuse() const;

    std::filesystem::path path_;
    std::optional<StagedFile> staged_;  ///< Until it is published.
    int file_ = -1;
};

std::uint64_t process_id();

}  // namespace texelink::platform
