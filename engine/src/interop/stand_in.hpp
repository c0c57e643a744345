#pragma once

// A stand-in is a plain resource of the library's that kernels use in place of one which they cannot reach. Vulkan
// fills it at the release, and copies it back at the acquire.

#include "interop/resource.hpp"

namespace texelink::detail {

/// Gives a resource a stand-in with this transport, and that one's executor side. Throws ErrorCode::unsupported if the
/// resource's usage allows no copy out of it.
void add_stand_in(ImageState& image, Transport transport);
void add_stand_in(BufferState& buffer, Transport transport);

// These two submit nothing, and any thread may call them.
/// The plain image that a multisampled one keeps for its resolve. Throws if its usage allows none.
const ImageState& resolved_image(ImageState& image);
/// Records the resolve into that, which is left in the general layout.
void record_resolve(ImageState& image, VkCommandBuffer commands);

/// A plain image for Vulkan alone, and the step that fills it with the texels that kernels would see in `image`.
StandIn make_conversion(const ImageState& image);
/// The texels of a multisampled image, or of one in an engine's format, as kernels would see them.
HostImage download_converted(ImageState& image);

}  // namespace texelink::detail
