#include "texelink/scene/gltf.hpp"

#include <new>

#include "base/platform.hpp"
#include "scene/gltf/folder.hpp"
#include "scene/gltf/reader.hpp"

namespace texelink {

SceneData read_gltf(const std::filesystem::path& path, const GltfOptions& options) {
    try {
        const std::vector<std::byte> file = gltf::read_plain_file(path);
        gltf::Folder folder(path, options.allow_outside);
        SceneData scene = gltf::read_scene(file, path.string(), folder, options, platform::core_count());
        if (options.opened) {
            options.opened(path);
            for (const auto& [name, bytes] : folder.files()) options.opened(name);
        }
        return scene;
    } catch (const std::bad_alloc&) {
        fail(ErrorCode::out_of_memory, "{}: there is not enough memory for the scene", path.string());
    }
}

}  // namespace texelink
