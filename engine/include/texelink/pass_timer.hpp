#pragma once

/// @file
/// How long a pass took on the executor.

#include <memory>
#include <optional>

#include "texelink/owner.hpp"

namespace texelink {

namespace detail {
struct TimerState;
/// Vulkan never has it, so it does not wait for the queue.
void retire(Core& core, std::shared_ptr<TimerState> timer) noexcept;
}  // namespace detail

/// Made by ComputePass::timer(). Use it, and destroy it, on the thread that has the context.
class PassTimer : public detail::Owner<detail::TimerState> {
public:
    /// Empty until the pass's work has ended. It never blocks.
    [[nodiscard]] std::optional<double> milliseconds() const;
};

}  // namespace texelink
