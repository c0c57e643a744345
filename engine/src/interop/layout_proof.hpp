#pragma once

#include "interop/resource.hpp"

namespace texelink::detail {

/// Throws ErrorCode::unsupported unless CUDA and Vulkan agree on where a shared image's texels are. The first image of
/// each kind is tested, which leaves its contents undefined.
void prove_layout(ImageState& image);
/// Whether that would leave the image alone, since its kind has been tested.
bool is_layout_known(const ImageState& image);

}  // namespace texelink::detail
