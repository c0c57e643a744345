#pragma once

#include <future>
#include <memory>
#include <optional>

#include "interop/resource.hpp"
#include "texelink/monitor.hpp"

namespace texelink::detail {

/// A resource's way to the host, for which the context's thread never waits: the queue copies it into mapped memory,
/// and another thread takes it from there. The resource need only outlive the commands.
class Readback {
public:
    /// Throws if the resource's usage allows no copy.
    Readback(const Resource& resource, std::string name);

    // One of these follows. Each takes the promise over, unless it throws.
    /// Records the copy into commands that someone else submits, and then a marker that has been reserved.
    void record(const Resource& resource, VkCommandBuffer commands, vulkan::Markers::Marker marker,
                std::promise<Monitor::Contents>& promise);
    /// Submits it, after Resource::order_use().
    void submit(const Resource& resource, std::promise<Monitor::Contents>& promise);

    /// Takes the next step that needs no wait. Returns whether it is over, and may be destroyed.
    bool advance();
    /// Leaves one that is not over to its context.
    static void abandon(std::shared_ptr<Readback> readback);

private:
    void record_copy(const Resource& resource, VkCommandBuffer commands) const;
    void deliver() noexcept;

    Core& core_;
    std::optional<ImageDesc> image_;
    std::size_t size_ = 0;
    StandIn conversion_;
    vulkan::DeviceBuffer staging_;
    std::promise<Monitor::Contents> promise_;
    std::optional<vulkan::Markers::Marker> marker_;  ///< Follows the copy in someone else's commands.
    std::optional<std::uint64_t> submit_;            ///< The library's first that stands behind the copy.
    std::future<void> delivery_;
};

}  // namespace texelink::detail
