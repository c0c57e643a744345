#pragma once

#include <exception>

#include "cpu/checks/block_races.hpp"
#include "cpu/checks/trial.hpp"

namespace texelink::cpu {

/// What the cores of a checked launch share: the watch over buffers, variables and images.
///
/// A launch first runs as a Trial, on all cores. For most launches that is all. If its blocks prove to depend on each
/// other, or one faults, it is undone and runs again under BlockRaces, in order on one core. Every fault but a
/// time-out comes from that run, so none depends on timing.
class GlobalCheck {
public:
    /// All three must last until end().
    void begin(const Program& program, const Bindings& bindings, std::span<const std::byte> arguments);
    /// Whether the next run must take the blocks in order, on one core.
    [[nodiscard]] bool is_in_order() const { return races_.has_value(); }
    /// After a run, with its fault. If true, the memory is as it was, and the launch must run again.
    bool start_over(const std::exception_ptr& fault);
    void end();

    [[nodiscard]] const WatchedMemory& watched() const { return watched_; }
    /// One of these two is null.
    Trial* trial() { return trial_ ? &*trial_ : nullptr; }
    BlockRaces* races() { return races_ ? &*races_ : nullptr; }

private:
    const Program* program_ = nullptr;
    const Bindings* bindings_ = nullptr;
    std::span<const std::byte> arguments_;
    WatchedMemory watched_;
    TrialMemory memory_;
    std::optional<Trial> trial_;
    std::optional<BlockRaces> races_;
};

}  // namespace texelink::cpu
