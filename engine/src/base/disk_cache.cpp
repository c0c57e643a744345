// An entry is one Zstandard frame, with its checksum, of a heading, the key and the text. It appears by a rename, so no
// reader sees half of one, and no lock is needed.

#include "base/disk_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <vector>

#include "base/platform.hpp"

namespace texelink::platform {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
/// Also of an entry that is still being written, so that one which a killed process left is trimmed too.
constexpr std::string_view ending = ".texelink-cache";
constexpr std::size_t largest_entry = 32U << 20;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File file_of(int descriptor, const char* mode) {
    File file(descriptor >= 0 ? fdopen(descriptor, mode) : nullptr, std::fclose);
    if (!file && descriptor >= 0) close(descriptor);
    return file;
}

std::string start_of_entry(std::string_view key) {
    return fmt::format("texelink cache {}\n{}\n{}", format_version, key.size(), key);
}

/// Both give "" for a failure.
std::string compress(std::string_view plain) {
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context) return "";
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string frame(ZSTD_compressBound(plain.size()), '\0');
    const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), plain.data(), plain.size());
    frame.resize(ZSTD_isError(size) != 0 ? 0 : size);
    return frame;
}

std::string decompress(std::string_view frame) {
    const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
    if (size > largest_entry) return "";
    std::string plain(size, '\0');
    if (ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size()) != size) return "";
    return plain;
}

/// An entry is code that will run, so nobody else may have had a hand in it.
bool is_private_file(const struct stat& status) {
    return S_ISREG(status.st_mode) && status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool is_own_folder(const fs::path& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

void make_private_folders(const fs::path& folder) {
    fs::path part;
    for (const fs::path& name : folder) {
        part /= name;
        mkdir(part.c_str(), 0700);
    }
}

}  // namespace

std::string DiskCache::stem_of(std::string_view key) const {
    return folder_ / fmt::format("{:016x}", std::hash<std::string_view>()(key));
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
    const std::string path = stem_of(key).append(ending);
    const File file = file_of(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK), "rb");
    struct stat status{};
    if (!file || fstat(fileno(file.get()), &status) != 0 || !is_private_file(status)) return std::nullopt;

    std::string frame(std::min(static_cast<std::size_t>(status.st_size), largest_entry), '\0');
    frame.resize(std::fread(frame.data(), 1, frame.size(), file.get()));
    const std::string entry = decompress(frame);
    const std::string start = start_of_entry(key);
    if (!entry.starts_with(start)) return std::nullopt;
    // A file's time is that of its last use.
    futimens(fileno(file.get()), nullptr);
    return entry.substr(start.size());
}

void DiskCache::keep(std::string_view key, std::string_view text) const {
    const std::string entry = start_of_entry(key).append(text);
    const std::string frame = entry.size() <= largest_entry ? compress(entry) : "";
    if (frame.empty()) return;

    make_private_folders(folder_);
    std::string draft = fmt::format("{}-XXXXXX{}", stem_of(key), ending);
    File file = file_of(mkostemps(draft.data(), static_cast<int>(ending.size()), O_CLOEXEC), "wb");
    if (!file) return;
    const bool is_written = std::fwrite(frame.data(), 1, frame.size(), file.get()) == frame.size();
    const bool is_closed = std::fclose(file.release()) == 0;
    const std::string path = stem_of(key).append(ending);
    if (!is_written || !is_closed || std::rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
    trim();
}

void DiskCache::trim() const {
    struct Entry {
        std::pair<std::time_t, long> used;
        std::uintmax_t bytes;
        std::string path;
    };
    std::vector<Entry> entries;
    std::error_code error;
    for (fs::directory_iterator next(folder_, error); next != fs::directory_iterator(); next.increment(error)) {
        const std::string& path = next->path().native();
        struct stat status{};
        if (!path.ends_with(ending) || lstat(path.c_str(), &status) != 0 || status.st_uid != geteuid()) continue;
        entries.push_back(
            {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, static_cast<std::uintmax_t>(status.st_size), path});
    }
    std::ranges::sort(entries, std::greater(), &Entry::used);
    std::uintmax_t bytes = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        bytes += entries[i].bytes;
        if (bytes > limits_.bytes || i >= limits_.entries) unlink(entries[i].path.c_str());
    }
}

fs::path user_cache_folder() {
    fs::path folder = environment("XDG_CACHE_HOME");
    if (!folder.is_absolute()) folder = fs::path(environment("HOME")) / ".cache";
    if (!folder.is_absolute()) return {};
    std::error_code ignored;
    const bool is_own = is_own_folder(fs::exists(folder, ignored) ? folder : folder.parent_path());
    return is_own ? folder : fs::path();
}

}  // namespace texelink::platform
