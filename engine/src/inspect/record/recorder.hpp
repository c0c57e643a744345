#pragma once

#include <memory>

#include "inspect/record/sink.hpp"
#include "interop/recorder.hpp"

namespace texelink::inspect {

/// Sends one context's passes to a sink.
std::unique_ptr<detail::Recorder> make_recorder(std::shared_ptr<CaptureSink> sink);

}  // namespace texelink::inspect
