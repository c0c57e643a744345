#include "base/growing_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "base/fail.hpp"

namespace texelink::platform {
namespace {

void require_regular(const StagedFile& staged, const std::filesystem::path& path) {
    if (staged.way() == StagedFile::Way::stream)
        fail(ErrorCode::file, "cannot write {}: it must be a regular file, not a pipe or a device", path.string());
}

}  // namespace

void GrowingFile::check(const std::filesystem::path& path) { require_regular(StagedFile(path), path); }

bool GrowingFile::is_in_use(const std::filesystem::path& path) {
    const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return false;
    const bool locked = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return locked;
}

GrowingFile::GrowingFile(const std::filesystem::path& path) : path_(path), staged_(std::in_place, path) {
    require_regular(*staged_, path);
    file_ = fcntl(staged_->descriptor(), F_DUPFD_CLOEXEC, 0);
    if (file_ < 0) refuse();
    // Some file systems have no locks. There the last of several writers keeps the path.
    flock(file_, LOCK_EX | LOCK_NB);
}

GrowingFile::~GrowingFile() { close(file_); }

void GrowingFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
    // A file for which no other could stand in is emptied before the first write, since a later commit would empty it.
    if (staged_ && staged_->way() == StagedFile::Way::in_place) publish();
    while (!bytes.empty()) {
        const ssize_t written = pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) refuse();
        bytes = bytes.subspan(static_cast<std::size_t>(written));
        offset += static_cast<std::uint64_t>(written);
    }
}

void GrowingFile::publish() {
    if (staged_) staged_->commit();
    staged_.reset();
}

void GrowingFile::refuse() const {
    fail(ErrorCode::file, "cannot write {}: {}", path_.string(), std::generic_category().message(errno));
}

std::uint64_t process_id() { return static_cast<std::uint64_t>(getpid()); }

}  // namespace texelink::platform
