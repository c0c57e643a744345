#pragma once

// No document promises that a kernel in the queue reads and writes images as it does on the stream, and sust.b has been
// reported not to. So a context tries each kind of access by value before it offers the link.

#include "texelink/context.hpp"

namespace texelink::detail {

/// Settles whether a new context has the link, and why. Throws only if the trial hangs or loses the device.
void open_queue_link(Context& context);

}  // namespace texelink::detail
