#pragma once

// What is shown, as the contents of files that keep every value.

#include "inspector/sheet.hpp"

namespace texelink::inspector {

/// The sheet as it lies. Throws if OpenEXR would round a value.
std::vector<std::byte> as_exr(const Sheet& sheet);
/// A whole tensor in the shape and type that it is shown with, or all slices of an image's level. A preview or a
/// difference is the sheet as floats, and types that NumPy lacks become floats too.
std::vector<std::byte> as_npy(const Sheet& sheet);

}  // namespace texelink::inspector
