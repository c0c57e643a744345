#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "inspector/settings.hpp"
#include "stage/kernel_file.hpp"
#include "stage/stage.hpp"

namespace texelink::gallery {

/// What a picture depends on.
struct View {
    Settings settings;
    Extent size;
    double seconds = 0;

    bool operator==(const View&) const = default;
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
