#include "base/built_with.hpp"

namespace texelink::built_with {

const char* const tool_prefix = TEXELINK_TOOL_PREFIX;
const char* const nvrtc = TEXELINK_NVRTC_PATH;

}  // namespace texelink::built_with
