#pragma once

// The steps of a capture in one row, with what each one reads and writes.

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "texelink/capture_file.hpp"

namespace texelink::replay {

/// A launch, a copy, or outside work. Resources are named by their place in the pass.
struct Step {
    const CapturedPass& pass;
    std::size_t place;  ///< In the pass.
    std::size_t index;  ///< In the timeline. Users count from 1.

    [[nodiscard]] const CapturedStep& recorded() const { return pass.steps[place]; }
    [[nodiscard]] bool is_launch() const { return recorded().kind == CapturedStep::Kind::launch; }
    [[nodiscard]] bool is_replayable() const {
        return pass.obstacle.empty() && recorded().kind != CapturedStep::Kind::outside;
    }
    /// "2 blur"
    [[nodiscard]] std::string title() const;
    /// "step 2 (blur, in pass 'glow')"
    [[nodiscard]] std::string description() const;

    [[nodiscard]] std::vector<std::size_t> inputs() const;
    /// With those that it wrote to no effect, as far as that can be told.
    [[nodiscard]] std::vector<std::size_t> outputs() const;
    [[nodiscard]] std::optional<std::size_t> first_output_image() const;
    /// What a buffer holds, if a parameter's type says.
    [[nodiscard]] NumberType element_of(std::size_t resource) const;
    /// The handle in a texture, surface or sampler argument.
    [[nodiscard]] std::uint64_t handle_in(const CapturedArgument& argument) const;
};

/// "pass 'glow'", or "pass 7" if it has no name.
std::string pass_title(const CapturedPass& pass);

/// One resource, as a step left it.
struct Written {
    std::size_t step;
    std::size_t resource;
};

/// The file must outlive it.
class Timeline {
public:
    explicit Timeline(const CaptureFile& file);

    [[nodiscard]] const CaptureFile& file() const { return file_; }
    [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
    /// By the number that users see. Throws if there is none.
    [[nodiscard]] const Step& numbered(std::size_t number) const;
    /// Where to begin: a step that faulted, or else the last that wrote an image, or else the last. Throws if there
    /// is none.
    [[nodiscard]] const Step& conclusion() const;

    /// Who gave a resource the contents that a step found. Empty if that was Vulkan or the host, or before the capture.
    [[nodiscard]] std::optional<Written> writer_before(const Step& step, std::size_t resource) const;
    /// The images that later steps make from this one's results, each as the first pass to write it leaves it.
    [[nodiscard]] std::vector<Written> images_downstream(const Step& step) const;
    /// Whether a step after this one has the resource.
    [[nodiscard]] bool is_used_after(const Step& step, std::uint64_t id) const { return last_use_.at(id) > step.index; }

private:
    const CaptureFile& file_;
    std::vector<Step> steps_;
    std::map<std::uint64_t, std::size_t> last_use_;
};

}  // namespace texelink::replay
