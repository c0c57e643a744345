#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "scene/gltf/document.hpp"

namespace texelink::gltf {

/// All of a file. Devices and pipes are refused, since they may never end, and so are Git LFS pointers.
std::vector<std::byte> read_plain_file(const std::filesystem::path& path);

/// The files beside a scene. Each is read once, however many URIs lead to it.
class Folder final : public Files {
public:
    Folder(const std::filesystem::path& scene, bool allow_outside);

    Bytes read(std::string_view uri) override;
    [[nodiscard]] const auto& files() const { return files_; }

private:
    /// With no symbolic links left in it.
    [[nodiscard]] std::filesystem::path find(std::string_view uri) const;
    [[nodiscard]] bool holds(const std::filesystem::path& path) const;

    std::filesystem::path folder_;
    bool allow_outside_;
    std::map<std::filesystem::path, std::vector<std::byte>> files_;
};

}  // namespace texelink::gltf
