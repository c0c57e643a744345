// Paths on the machine that built the library. They have a source file to themselves, so that a Python wheel can link
// its own in place of it.

#pragma once

namespace texelink::built_with {

/// The pinned tools' folder, or "".
extern const char* const tool_prefix;
extern const char* const nvrtc;

}  // namespace texelink::built_with
