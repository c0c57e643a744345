#include "texelink/io/files.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "base/fail.hpp"
#include "base/staged_file.hpp"

namespace texelink {
namespace {

namespace fs = std::filesystem;

struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void cannot_read(const fs::path& path) {
    fail(ErrorCode::file, "cannot read {}: {}", path.string(), std::generic_category().message(errno));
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
    if (!file) cannot_read(path);
    std::error_code unknown;
    const std::uintmax_t expected = fs::file_size(path, unknown);
    std::vector<std::byte> bytes;
    // A pipe has no size, so read until the end either way.
    for (std::size_t step = unknown ? 1U << 16 : expected + 1; std::feof(file.get()) == 0; step = bytes.size()) {
        const std::size_t have = bytes.size();
        if (have + step > max_bytes) fail(ErrorCode::file, "cannot read {}: the limit is 4 GiB", path.string());
        bytes.resize(have + step);
        bytes.resize(have + std::fread(&bytes[have], 1, step, file.get()));
        if (std::ferror(file.get()) != 0) cannot_read(path);
    }
    return bytes;
}

std::string read_text_file(const fs::path& path) {
    const std::vector<std::byte> bytes = read_file(path);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

OutputFiles::OutputFiles() = default;
OutputFiles::~OutputFiles() = default;

void OutputFiles::check(const fs::path& path) { const platform::StagedFile trial(path); }

void OutputFiles::add(const fs::path& path, std::span<const std::byte> bytes) {
    auto file = std::make_unique<platform::StagedFile>(path);
    for (const auto& earlier : pending_) {
        if (earlier->collides_with(*file))
            fail(ErrorCode::invalid_argument, "{} is given for two outputs", path.string());
    }
    file->stage(bytes);
    pending_.push_back(std::move(file));
}

void OutputFiles::commit() {
    std::ranges::stable_sort(pending_, {}, &platform::StagedFile::way);
    for (const auto& file : pending_) file->commit();
    pending_.clear();
}

void write_file(const fs::path& path, std::span<const std::byte> bytes) {
    OutputFiles files;
    files.add(path, bytes);
    files.commit();
}

}  // namespace texelink
