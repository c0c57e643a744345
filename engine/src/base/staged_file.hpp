#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

namespace texelink::platform {

/// New contents for a path, which change nothing there until they are committed. Errors are ErrorCode::file.
class StagedFile {
public:
    /// In the order in which several should be committed: the likeliest to fail comes first.
    enum class Way {
        stream,    ///< A device, a pipe, or a descriptor such as /dev/stdout, which is written where it stands.
        in_place,  ///< A file for which no other could stand in, as when it has hard links.
        replace,   ///< A new file is moved over the old one, in one step.
    };

    /// Throws if `path` cannot be written.
    explicit StagedFile(const std::filesystem::path& path);
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;
    ~StagedFile();

    [[nodiscard]] Way way() const { return way_; }
    /// Of the file that takes the new contents, unless the way is `stream`. It is closed by the commit.
    [[nodiscard]] int descriptor() const { return file_; }
    /// Whether one would overwrite the other.
    [[nodiscard]] bool collides_with(const StagedFile& other) const;

    /// Throws if the disk has no room.
    void stage(std::span<const std::byte> bytes);
    void commit();

private:
    StagedFile() = default;

    [[noreturn]] void refuse(int cause) const;
    /// Returns the result of a system call, unless it failed.
    int checked(int result) const;
    void find_target();
    [[nodiscard]] bool open_replacement(unsigned mode);
    void write_all(std::span<const std::byte> bytes) const;
    void close_file();
    void discard() noexcept;

    std::filesystem::path path_;       ///< As it was given.
    std::filesystem::path target_;     ///< With no symbolic links.
    std::filesystem::path temporary_;  ///< Empty while the replacement has no name.
    Way way_ = Way::replace;
    int file_ = -1;
    std::vector<std::byte> bytes_;  ///< What waits for the commit, unless a replacement holds it.
};

}  // namespace texelink::platform
