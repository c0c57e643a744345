#include "scene/gltf/folder.hpp"

#include <algorithm>

#include "io/byte_reader.hpp"
#include "scene/gltf/uri.hpp"
#include "texelink/io/files.hpp"

namespace texelink::gltf {

namespace fs = std::filesystem;

std::vector<std::byte> read_plain_file(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (fs::exists(status) && !fs::is_regular_file(status))
        fail(ErrorCode::file, "cannot read {}: it is a folder, a device or a pipe", path.string());
    std::vector<std::byte> bytes = read_file(path);
    if (io::as_text(bytes).starts_with("version https://git-lfs"))
        fail(ErrorCode::file, "{} is a Git LFS pointer; fetch the file with git lfs pull", path.string());
    return bytes;
}

Folder::Folder(const fs::path& scene, bool allow_outside) : allow_outside_(allow_outside) {
    std::error_code error;
    folder_ = fs::canonical(scene.has_parent_path() ? scene.parent_path() : ".", error);
    if (error) fail(ErrorCode::file, "cannot find the folder of {}: {}", scene.string(), error.message());
}

bool Folder::holds(const fs::path& path) const { return std::ranges::mismatch(folder_, path).in1 == folder_.end(); }

fs::path Folder::find(std::string_view uri) const {
    bool outside = false;
    for (const std::string& spelling : paths_of(uri)) {
        const fs::path named = (folder_ / spelling).lexically_normal();
        std::error_code error;
        const fs::path real = fs::weakly_canonical(named, error);
        // The message is the same whether or not there is such a file outside.
        if (!allow_outside_ && !holds(error ? named : real)) {
            outside = true;
        } else if (!error && fs::exists(real, error)) {
            return real;
        }
    }
    const std::string scheme = scheme_of(uri);
    if (!scheme.empty() && scheme != "file")
        fail(ErrorCode::file, "\"{}\" is not read: a URI must name a file or hold its data", shortened(uri));
    if (outside) {
        fail(ErrorCode::file,
             "\"{}\" leads outside the scene's folder, which is read only with allow_outside or --allow-outside",
             shortened(uri));
    }
    fail(ErrorCode::file, "cannot find the file \"{}\"", shortened(uri));
}

Bytes Folder::read(std::string_view uri) {
    const fs::path path = find(uri);
    if (!files_.contains(path)) files_.emplace(path, read_plain_file(path));
    return files_.at(path);
}

}  // namespace texelink::gltf
