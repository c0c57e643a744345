#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "inspector/source.hpp"
#include "stage/kernel_file.hpp"
#include "stage/stage.hpp"

namespace texelink::stage {

// What a sample describes itself and its results with.
using inspector::BitFields;
using inspector::choice;
using inspector::Drag;
using inspector::Parameter;
using inspector::Plot;
using inspector::Settings;
using inspector::toggle;
using inspector::View;

struct Sample {
    inspector::Subject subject;
    KernelFile kernels{};  ///< With no path, it has none of its own.
    /// Records and submits one frame of Stage::renderer(). Empty for a subject with no images.
    std::function<void(Stage&, const View&)> draw{};
    /// For settings in which a kernel faults on purpose, from which a GPU would not recover.
    std::function<bool(const Settings&)> needs_cpu{};
};

std::vector<std::string> sample_names(const std::vector<Sample>& samples);
/// Throws, listing the real ones.
Sample find_sample(const std::vector<Sample>& samples, std::string_view name);

}  // namespace texelink::stage
