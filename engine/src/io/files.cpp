#include "texelink/io/files.hpp"

#include <cctype>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "base/fail.hpp"

namespace texelink {
namespace {

namespace fs = std::filesystem;

struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void file_error(std::string_view action, const fs::path& path,
                             std::error_code cause = {errno, std::generic_category()}) {
    fail(ErrorCode::file, "cannot {} {}: {}", action, path.string(), cause.message());
}

/// Errors name `path`, for which `place` stands in.
void write_all(const fs::path& place, const fs::path& path, std::span<const std::byte> bytes) {
    File file(std::fopen(place.c_str(), "wb"));
    if (!file || (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) ||
        std::fclose(file.release()) != 0) {
        file_error("write", path);
    }
}

}  // namespace

std::string extension_of(const fs::path& path) {
    std::string text = path.extension().string();
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return text;
}

std::vector<std::byte> read_file(const fs::path& path) {
    constexpr std::size_t max_bytes = 4ULL << 30;
    const File file(std::fopen(path.c_str(), "rb"));
    if (!file) file_error("read", path);
    std::error_code unknown;
    const std::uintmax_t expected = fs::file_size(path, unknown);
    std::vector<std::byte> bytes;
    // A pipe has no size, so read until the end either way.
    for (std::size_t step = unknown ? 1U << 16 : expected + 1; std::feof(file.get()) == 0; step = bytes.size()) {
        const std::size_t have = bytes.size();
        if (have + step > max_bytes) fail(ErrorCode::file, "cannot read {}: the limit is 4 GiB", path.string());
        bytes.resize(have + step);
        bytes.resize(have + std::fread(&bytes[have], 1, step, file.get()));
        if (std::ferror(file.get()) != 0) file_error("read", path);
    }
    return bytes;
}

std::string read_text_file(const fs::path& path) {
    const std::vector<std::byte> bytes = read_file(path);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

OutputFiles::~OutputFiles() {
    std::error_code ignored;
    for (const auto& [temporary, target] : pending_) fs::remove(temporary, ignored);
}

void OutputFiles::check(const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_other(fs::status(path, ignored))) OutputFiles().add(path, {});
}

void OutputFiles::add(const fs::path& path, std::span<const std::byte> bytes) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (fs::is_directory(status) || !path.has_filename())
        file_error("write", path, std::make_error_code(std::errc::is_a_directory));
    // A device or a pipe cannot be replaced, only written.
    if (fs::is_other(status)) {
        write_all(path, path, bytes);
        return;
    }
    const fs::path target = fs::weakly_canonical(path, error);
    if (error) file_error("write", path, error);
    for (const auto& earlier : pending_) {
        if (earlier.second == target) fail(ErrorCode::invalid_argument, "{} is given for two outputs", path.string());
    }
    const fs::path temporary = target.parent_path() / fmt::format(".texelink-{:08x}", std::random_device()());
    pending_.emplace_back(temporary, target);
    write_all(temporary, path, bytes);
    if (fs::exists(status)) fs::permissions(temporary, status.permissions(), error);
}

void OutputFiles::commit() {
    for (const auto& [temporary, target] : pending_) {
        std::error_code error;
        fs::rename(temporary, target, error);
        if (error) file_error("write", target, error);
    }
    pending_.clear();
}

void write_file(const fs::path& path, std::span<const std::byte> bytes) {
    OutputFiles files;
    files.add(path, bytes);
    files.commit();
}

}  // namespace texelink
