#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "stage/settings.hpp"
#include "stage/stage.hpp"
#include "texelink/compiler.hpp"

namespace texelink::gallery {

/// What a picture depends on.
struct View {
    Settings settings;
    Extent size;
    double seconds = 0;

    bool operator==(const View&) const = default;
};

/// A .cu or .ptx file, which the viewer loads again when it is saved.
struct KernelFile {
    std::filesystem::path path{};
    std::string_view built{};  ///< Its PTX as of the build, if it has any.
    CompileOptions options{};

    /// From the file as it is now.
    [[nodiscard]] std::string ptx() const;
    /// The file, and every place where it or its headers may find an #include. Some do not exist.
    [[nodiscard]] std::vector<std::filesystem::path> sources() const;
};

/// The parameters that a drag on the picture moves, by so much for each height of the picture.
struct Drag {
    std::string across{};
    std::string down{};
    double across_rate = 0;
    double down_rate = 0;
};
inline const Drag orbit_drag{"yaw", "pitch", -180, 120};

struct Sample {
    std::string name;
    std::string summary;
    std::string look_at{};
    KernelFile kernels{};
    std::function<void(Stage&, const View&)> draw{};
    Settings defaults{};
    bool animated = false;
    Drag drag{};
    /// For settings in which a kernel faults on purpose, from which a GPU would not recover.
    std::function<bool(const Settings&)> needs_cpu{};
    /// How `render` is told of it, if not by its name.
    std::vector<std::string> command{};
};

}  // namespace texelink::gallery
