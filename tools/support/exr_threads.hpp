#pragma once

namespace texelink {

/// Has OpenEXR decode on every core from now on. That is a setting of the whole process, so the library leaves it
/// alone.
void decode_exr_on_all_cores();

}  // namespace texelink
