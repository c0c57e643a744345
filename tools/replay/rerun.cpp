#include "replay/rerun.hpp"

namespace texelink::replay {

void Rerun::advance_to(std::size_t index) {
    while (position_ < index) take({});
}

void Rerun::take(StepChanges changes) {
    const Step& step = timeline_->steps()[position_];
    changes = with_contents(std::move(changes));
    const bool is_reached = changes.arguments || !changes.samplers.empty() || !changes.contents.empty() ||
                            replayer_->is_replaced(step.recorded());
    std::map<std::uint64_t, Changed> changed = changed_;
    if (position_ > 0) {
        const Step& last = timeline_->steps()[position_ - 1];
        std::erase_if(changed, [&](const auto& entry) { return !timeline_->is_used_after(last, entry.first); });
    }
    if (is_reached && step.is_replayable()) {
        for (auto& [r, bytes] : replayer_->run(step.pass, step.place, changes)) {
            const CapturedResource& resource = step.pass.resources[r];
            const StoredBytes& recorded = *resource.at(step.place + 1);
            changed.erase(resource.id);
            if (*bytes != timeline_->file().read(recorded)) changed.emplace(resource.id, Changed{recorded, bytes});
        }
    }
    changed_ = std::move(changed);
    ++position_;
}

StepChanges Rerun::with_contents(StepChanges changes) const {
    const Step& step = timeline_->steps()[position_];
    for (std::size_t r = 0; r < step.pass.resources.size(); ++r) {
        if (const Changed* changed = find(step.pass.resources[r], step.place)) changes.contents[r] = changed->bytes;
    }
    return changes;
}

std::vector<std::byte> Rerun::read(const CapturedResource& resource, std::size_t steps_done) const {
    const Changed* changed = find(resource, steps_done);
    return changed != nullptr ? *changed->bytes : timeline_->file().read(*resource.at(steps_done));
}

const Rerun::Changed* Rerun::find(const CapturedResource& resource, std::size_t steps_done) const {
    const auto found = changed_.find(resource.id);
    const StoredBytes* recorded = resource.at(steps_done);
    const bool holds = found != changed_.end() && recorded != nullptr && found->second.recorded == *recorded;
    return holds ? &found->second : nullptr;
}

}  // namespace texelink::replay
