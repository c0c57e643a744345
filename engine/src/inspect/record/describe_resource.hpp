#pragma once

#include "interop/resource.hpp"
#include "texelink/capture_file.hpp"

namespace texelink::inspect {

/// Its kind, name and shape.
CapturedResource describe_resource(const detail::Resource& resource, bool in_queue);
/// Adds its handles. They are made on first use, so there may be more at each launch.
void note_handles(const detail::Resource& resource, CapturedResource& described);

}  // namespace texelink::inspect
