#pragma once

// A stand-in is a plain resource of the library's that kernels use in place of one which they cannot reach. Vulkan
// fills it at the release, and copies it back at the acquire.

#include "interop/resource.hpp"

namespace texelink::detail {

/// Gives a resource a stand-in with this transport, and that one's executor side. Throws ErrorCode::unsupported if the
/// resource's usage allows no copy out of it.
void add_stand_in(ImageState& image, Transport transport);
void add_stand_in(BufferState& buffer, Transport transport);

/// Records the resolve of a multisampled image into one that it keeps for this, which is left in the general layout.
/// It submits nothing, and uses nothing else of the context's that another thread could.
std::shared_ptr<ImageState> record_resolve(ImageState& image, VkCommandBuffer commands);

/// The texels of a multisampled image, or of one in an engine's format, as kernels would see them.
HostImage download_converted(ImageState& image);

}  // namespace texelink::detail
