#pragma once

#include <span>

#include "interop/link.hpp"
#include "texelink/capture_file.hpp"

namespace texelink::inspect {

/// The step for a launch, short of its module and time. `resources` are the pass's, with their handles and addresses;
/// `held_at` says where each of Launch::held stands among them.
CapturedStep describe_launch(const detail::Launch& launch, std::span<const Argument> given,
                             std::span<const CapturedResource> resources, std::span<const std::size_t> held_at);

/// Whether a pointer or handle among its arguments is of something that the pass does not list.
bool has_foreign_argument(const CapturedStep& step);

}  // namespace texelink::inspect
