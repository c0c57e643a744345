// What becomes of whatever already stands at an output's path.

#include <fcntl.h>
#include <unistd.h>

#include "harness/rig.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

namespace fs = std::filesystem;

std::span<const std::byte> bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

/// A folder that holds one file, called old.
struct Folder {
    Folder() {
        fs::remove_all(path);
        fs::create_directories(path);
        write_file(old, bytes_of("earlier"));
    }

    [[nodiscard]] std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(path), {}); }

    fs::path path = output_path("kept/x").parent_path();
    fs::path old = path / "old";
};

const char* without_unnamed_files() {
    const int file = open(output_path("x").parent_path().c_str(), O_TMPFILE | O_WRONLY, 0600);
    if (file < 0) return "the file system has no unnamed files";
    close(file);
    return nullptr;
}

TEST_CASE("an output has no name until it is committed, so no interrupt can leave it behind" *
          Unless{without_unnamed_files()}) {
    const Folder folder;
    OutputFiles files;
    files.add(folder.old, bytes_of("new"));
    files.add(folder.path / "other", bytes_of("new"));
    CHECK(folder.entries() == 1);
    files.commit();
    CHECK(folder.entries() == 2);
    CHECK(read_text_file(folder.old) == "new");
}

TEST_CASE("an output keeps its permissions, and a read-only one is refused") {
    const Folder folder;
    constexpr fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(folder.old, private_file);
    write_file(folder.old, bytes_of("new"));
    CHECK(fs::status(folder.old).permissions() == private_file);
    fs::permissions(folder.old, fs::perms::owner_read);
    check_error(ErrorCode::file, {"old", "read-only"}, [&] { OutputFiles::check(folder.old); });
    check_error(ErrorCode::file, {"old", "read-only"}, [&] { write_file(folder.old, bytes_of("newer")); });
    CHECK(read_text_file(folder.old) == "new");
}

TEST_CASE("an output is written through its links") {
    const Folder folder;
    const fs::path twin = folder.path / "twin";
    fs::create_hard_link(folder.old, twin);
    check_error(ErrorCode::invalid_argument, {"two outputs"}, [&] {
        OutputFiles files;
        files.add(folder.old, bytes_of("one"));
        files.add(twin, bytes_of("two"));
    });
    CHECK(read_text_file(twin) == "earlier");
    write_file(folder.old, bytes_of("new"));
    CHECK(read_text_file(twin) == "new");

    fs::create_symlink("unborn", folder.path / "link");
    write_file(folder.path / "link", bytes_of("born"));
    CHECK(fs::is_symlink(folder.path / "link"));
    CHECK(read_text_file(folder.path / "unborn") == "born");
    fs::create_symlink("loop", folder.path / "loop");
    check_error(ErrorCode::file, {"symbolic links"}, [&] { write_file(folder.path / "loop", {}); });
}

TEST_CASE("an output that names a descriptor is added to what that has written") {
    const Folder folder;
    const int log = open(folder.old.c_str(), O_WRONLY | O_APPEND);
    fs::create_symlink(fmt::format("/dev/fd/{}", log), folder.path / "link");
    OutputFiles::check(folder.path / "link");
    write_file(folder.path / "link", bytes_of(", later"));
    close(log);
    CHECK(read_text_file(folder.old) == "earlier, later");
}

TEST_CASE("a full device fails before any file is replaced") {
    const Folder folder;
    check_error(ErrorCode::file, {"/dev/full", "No space"}, [&] {
        OutputFiles files;
        files.add(folder.old, bytes_of("new"));
        files.add("/dev/full", bytes_of("new"));
        files.commit();
    });
    CHECK(read_text_file(folder.old) == "earlier");
}

}  // namespace
}  // namespace texelink::test
