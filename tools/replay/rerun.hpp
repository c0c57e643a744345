#pragma once

#include <map>
#include <memory>
#include <vector>

#include "replay/timeline.hpp"
#include "texelink/replayer.hpp"

namespace texelink::replay {

/// A walk through a capture in which changes flow on to later steps. It runs only the steps that a change reaches, and
/// holds only the contents that differ from the file's. A copy remembers a position.
class Rerun {
public:
    Rerun(const Timeline& timeline, Replayer& replayer) : timeline_(&timeline), replayer_(&replayer) {}

    /// The index of the step that is next.
    [[nodiscard]] std::size_t position() const { return position_; }
    /// Takes the steps before that one.
    void advance_to(std::size_t index);
    /// Takes the next step, with changes of its own. If that throws, the position stays.
    void take(StepChanges changes);

    /// Adds the changed contents that the next step would find.
    [[nodiscard]] StepChanges with_contents(StepChanges changes) const;
    /// A resource as it is at this position, which must be that many steps into its pass.
    [[nodiscard]] std::vector<std::byte> read(const CapturedResource& resource, std::size_t steps_done) const;

private:
    /// It holds for as long as the file has the contents that it took the place of. Once the file has others, Vulkan
    /// or the host has written them, and would have in this run too.
    struct Changed {
        StoredBytes recorded;
        std::shared_ptr<const std::vector<std::byte>> bytes;
    };

    [[nodiscard]] const Changed* find(const CapturedResource& resource, std::size_t steps_done) const;

    const Timeline* timeline_;
    Replayer* replayer_;
    std::size_t position_ = 0;
    std::map<std::uint64_t, Changed> changed_;  ///< By the resource's id.
};

}  // namespace texelink::replay
