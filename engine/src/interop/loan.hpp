#pragma once

#include <optional>

#include "texelink/context.hpp"

namespace texelink::detail {

/// A hand-off of one buffer that stays open between calls, so that another library can work in its memory. On `cpu`
/// the host may use that memory at once, and on `cuda` any stream that waits for the context's. Other passes may run
/// meanwhile, and loans may end in any order.
class Loan {
public:
    /// `name` is that of its pass.
    Loan(Context& context, const Buffer& buffer, std::string_view name);

    /// Gives the buffer back to Vulkan, behind the work on the context's stream. Dropping the loan does so too.
    void end();

private:
    Core& core_;
    std::optional<Handoff> handoff_;
};

}  // namespace texelink::detail
