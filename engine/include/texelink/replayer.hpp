#pragma once

/// @file
/// Running the steps of a capture file again, as they were or with changes.

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "texelink/capture_file.hpp"
#include "texelink/context.hpp"

namespace texelink {

/// The packed bytes of resources, by their place in CapturedPass::resources.
using ResourceBytes = std::map<std::size_t, std::shared_ptr<const std::vector<std::byte>>>;

/// What a step is to be given in place of what was recorded.
struct StepChanges {
    std::optional<std::vector<std::byte>> arguments{};  ///< As CapturedStep::bytes.
    std::vector<Capture::TextureEntry> samplers{};      ///< For these handles.
    ResourceBytes contents{};
};

/// Runs steps one at a time, each from the contents that were recorded before it. It holds the resources of one step.
class Replayer {
public:
    /// Steps run on `cpu`, with no Vulkan, unless `options` demands `cuda`. The file must outlive this.
    explicit Replayer(const CaptureFile& file, const ContextOptions& options = {});
    Replayer(const Replayer&) = delete;
    Replayer& operator=(const Replayer&) = delete;
    ~Replayer();

    /// The kernels in these modules take the place of recorded ones of the same name, in place of any that did before.
    /// Throws if a module has none of the capture's kernels. Each is a name, for messages, and PTX.
    void replace_kernels(const std::vector<std::pair<std::string, std::string>>& modules);
    [[nodiscard]] bool is_replaced(const CapturedStep& step) const;

    /// A launch with all that it could reach, for explain(). Its images have the names that the pass gives them.
    [[nodiscard]] Capture launch(const CapturedPass& pass, std::size_t step, const StepChanges& changes = {});
    /// Runs a launch or a copy, and returns all that it could have written. Throws a kernel's fault.
    [[nodiscard]] ResourceBytes run(const CapturedPass& pass, std::size_t step, const StepChanges& changes = {});
    /// From any thread: a launch that is running on `cpu` ends early, with ErrorCode::timeout.
    void interrupt();

private:
    class State;

    std::unique_ptr<State> state_;
};

}  // namespace texelink
