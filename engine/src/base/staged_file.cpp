#include "base/staged_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <random>

#include "base/fail.hpp"

namespace texelink::platform {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_descriptors = "/proc/self/fd";

/// While it lives, signals to this thread wait, so that an interrupt does not leave a step half done.
class SignalsHeld {
public:
    SignalsHeld() {
        sigset_t all{};
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    SignalsHeld(const SignalsHeld&) = delete;
    SignalsHeld& operator=(const SignalsHeld&) = delete;
    ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

/// The number of the descriptor that a path such as /dev/fd/1 names, or -1.
int descriptor_named(const fs::path& path) {
    std::error_code ignored;
    const std::string name = path.filename();
    int number = -1;
    if (fs::equivalent(path.parent_path(), own_descriptors, ignored))
        std::from_chars(name.data(), std::to_address(name.end()), number);
    return number;
}

fs::path name_beside(const fs::path& path) {
    return path.parent_path() / fmt::format(".texelink-{:08x}", std::random_device()());
}

}  // namespace

// By way of the other constructor, so that the destructor runs if this one throws.
StagedFile::StagedFile(const fs::path& path) : StagedFile() {
    path_ = path;
    find_target();
    if (const int descriptor = descriptor_named(target_); descriptor >= 0) {
        way_ = Way::stream;
        file_ = checked(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
        if ((fcntl(file_, F_GETFL) & O_ACCMODE) == O_RDONLY) refuse(EBADF);
        return;
    }
    struct stat old{};
    if (stat(target_.c_str(), &old) != 0) {
        if (errno != ENOENT || !open_replacement(0666)) refuse(errno);
        return;
    }
    if (S_ISDIR(old.st_mode)) refuse(EISDIR);
    // The system would let root write even a file that is marked read-only.
    if ((old.st_mode & 0222) == 0) fail(ErrorCode::file, "cannot write {}: it is read-only", path_.string());
    checked(faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS));
    if (!S_ISREG(old.st_mode)) {
        // It is opened at the commit, since a pipe waits for its reader.
        way_ = Way::stream;
        return;
    }
    struct stat fresh{};
    const bool replaceable = old.st_nlink == 1 && open_replacement(0600) && fstat(file_, &fresh) == 0 &&
                             fresh.st_dev == old.st_dev && fchown(file_, old.st_uid, old.st_gid) == 0 &&
                             fchmod(file_, old.st_mode & 07777) == 0;
    if (replaceable) return;
    discard();
    way_ = Way::in_place;
    file_ = checked(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
}

StagedFile::~StagedFile() { discard(); }

bool StagedFile::collides_with(const StagedFile& other) const {
    if (way_ == Way::stream && other.way_ == Way::stream) return false;
    std::error_code missing;
    return target_ == other.target_ || fs::equivalent(target_, other.target_, missing);
}

void StagedFile::stage(std::span<const std::byte> bytes) {
    if (way_ == Way::replace) {
        write_all(bytes);
        return;
    }
    bytes_.assign(bytes.begin(), bytes.end());
    if (way_ == Way::stream || bytes.empty()) return;
    // Room is set aside now, where the file system can, so that the old contents are not lost to a full disk.
    const bool reserved = fallocate(file_, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes.size())) == 0;
    if (!reserved && errno != EOPNOTSUPP) refuse(errno);
}

void StagedFile::commit() {
    if (way_ == Way::stream) {
        // What the program has printed may be bound for the same place.
        static_cast<void>(std::fflush(stdout));
        if (file_ < 0) file_ = checked(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
        write_all(bytes_);
        close_file();
        return;
    }
    const SignalsHeld held;
    if (way_ == Way::in_place) {
        write_all(bytes_);
        checked(ftruncate(file_, static_cast<off_t>(bytes_.size())));
        close_file();
        return;
    }
    if (temporary_.empty()) {
        const fs::path name = name_beside(target_);
        const std::string unnamed = fmt::format("{}/{}", own_descriptors, file_);
        checked(linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW));
        temporary_ = name;
    }
    close_file();
    checked(std::rename(temporary_.c_str(), target_.c_str()));
    temporary_.clear();
}

void StagedFile::refuse(int cause) const {
    fail(ErrorCode::file, "cannot write {}: {}", path_.string(), std::generic_category().message(cause));
}

int StagedFile::checked(int result) const {
    if (result < 0) refuse(errno);
    return result;
}

/// Follows symbolic links, even to a file that is yet to be made, but not through a descriptor to its file.
void StagedFile::find_target() {
    constexpr int most_links = 40;
    target_ = path_;
    for (int links = 0; links <= most_links; ++links) {
        if (!target_.has_filename()) refuse(EISDIR);
        std::error_code error;
        const fs::path folder = fs::canonical(target_.has_parent_path() ? target_.parent_path() : ".", error);
        if (error) refuse(error.value());
        target_ = folder / target_.filename();
        const fs::path next = fs::read_symlink(target_, error);
        if (error || descriptor_named(target_) >= 0) return;
        // Another process's pipe is a link that names no file.
        if (fs::is_fifo(target_, error) && !fs::exists(folder / next, error)) return;
        target_ = folder / next;
    }
    refuse(ELOOP);
}

/// A file with no name vanishes however the process ends. Some file systems have none, and get a hidden one.
bool StagedFile::open_replacement(unsigned mode) {
    if (access(own_descriptors, F_OK) == 0)
        file_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (file_ >= 0) return true;
    fs::path name = name_beside(target_);
    file_ = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (file_ >= 0) temporary_ = std::move(name);
    return file_ >= 0;
}

void StagedFile::write_all(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t written = write(file_, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes = bytes.subspan(static_cast<std::size_t>(written));
        } else if (errno == EAGAIN) {
            // Whoever handed us the descriptor made it non-blocking.
            pollfd room{.fd = file_, .events = POLLOUT};
            poll(&room, 1, -1);
        } else if (errno != EINTR) {
            refuse(errno);
        }
    }
}

/// A network file system may report a failed write only now.
void StagedFile::close_file() { checked(close(std::exchange(file_, -1))); }

void StagedFile::discard() noexcept {
    if (file_ >= 0) close(file_);
    file_ = -1;
    if (!temporary_.empty()) unlink(temporary_.c_str());
    temporary_.clear();
}

}  // namespace texelink::platform
