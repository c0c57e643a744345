#pragma once

// Creating the two sides of a resource. A plain one is made where its transport wants it. The memory of a wrapped one,
// or of an image in an engine's format, is there first, and its executor side follows when a pass needs it.

#include "interop/resource.hpp"

namespace texelink::detail {

/// `desc.format` is one of formats(). The executor is told `attached_format`, which has the same layout.
std::shared_ptr<ImageState> create_plain_image(Core& core, const ImageDesc& desc, VkFormat attached_format,
                                               std::string label);
std::shared_ptr<BufferState> create_plain_buffer(Core& core, const BufferDesc& desc, std::string label);
/// `desc.format` is one of engine_formats().
std::shared_ptr<ImageState> create_engine_image(Core& core, const ImageDesc& desc, std::string label);

/// For a resource whose Vulkan side exists. Anything but `automatic` is chosen at once.
void attach_later(ImageState& image, Transport wanted);
void attach_later(BufferState& buffer, Transport wanted);

}  // namespace texelink::detail
