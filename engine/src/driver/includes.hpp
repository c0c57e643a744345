#pragma once

// NVRTC does not say which files it has read, or where it looked in vain. So they are found from the text, erring
// always on the side of too many: conditions are ignored, and a name is followed into every folder that has it.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace texelink::driver {

/// Text that the compiler is given in memory.
struct GivenText {
    std::filesystem::path name;
    std::string_view text;
};

struct SearchPath {
    std::vector<std::filesystem::path> folders;
    std::filesystem::path toolkit;  ///< Its headers ask whether a file exists only by a name that they spell out.
};

/// All that a compilation could take from the disk.
struct Includes {
    std::string contents;  ///< Each file's path, with a digest().
    std::string times;     ///< When each was last written, which also tells of an edit that was undone.

    bool operator==(const Includes&) const = default;
};

/// Empty if they do not settle the result, as when a macro names a file or the text uses __TIME__.
std::optional<Includes> find_includes(std::span<const GivenText> texts, const SearchPath& search);

/// Tells texts apart that differ by an edit, though not ones that were made to collide.
std::string digest(std::string_view text);

}  // namespace texelink::driver
