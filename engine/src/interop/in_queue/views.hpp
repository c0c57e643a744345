#pragma once

// The views through which kernels in the queue see an image as they would on the stream.

#include <map>
#include <mutex>
#include <tuple>

#include "texelink/image_info.cuh"
#include "texelink/sampler.hpp"
#include "vulkan/functions.hpp"

namespace texelink::detail {

struct ImageState;

/// A view, and all of its handle but the driver's number.
struct QueueView {
    VkImageView view = VK_NULL_HANDLE;
    ImageHandle facts{};
};

/// Those of one image, made on first use. Any thread may call it.
class QueueViews {
public:
    // These throw, with the cause, if the queue cannot use the image so.
    /// `texels` is the image, or what it is resolved into. `sampler` comes from queue_sampler().
    QueueView sampled(const ImageState& image, const ImageState& texels, const Sampler& sampler);
    QueueView storage(const ImageState& image, std::uint32_t level);

private:
    /// Its usage, first level, count of levels, and whether it is swizzled.
    using Key = std::tuple<VkImageUsageFlags, std::uint32_t, std::uint32_t, bool>;

    VkImageView view(const ImageState& image, const ImageState& texels, const Key& key, VkFormat format);

    std::mutex mutex_;
    std::map<Key, vulkan::Owned<VkImageView>> views_;
};

/// The state of the Vulkan sampler that does what `sampler` does on the stream. Throws if Vulkan has none.
Sampler queue_sampler(const ImageState& image, const ImageState& texels, Sampler sampler);

/// Whether sust.p, which converts by the storage view's format, would store other bytes than on the stream.
bool converts_differently_in_queue(const ImageState& image);

}  // namespace texelink::detail
