#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "interop/access.hpp"
#include "vulkan/device.hpp"
#include "vulkan/resources.hpp"

namespace texelink::detail {

enum class Effect : std::uint8_t { reads, writes };

/// A context's Vulkan queue, as the layers above the hand-off see it: enough to record and submit work of their own, in
/// order with the passes. It does not keep the context alive.
class Queue {
public:
    explicit Queue(Core& core) : core_(&core) {}
    explicit Queue(const Context& context) : core_(Access::core(context).get()) {}

    bool operator==(const Queue&) const = default;

    [[nodiscard]] Context context() const;
    [[nodiscard]] const vulkan::Instance& instance() const;
    [[nodiscard]] const vulkan::Device& device() const;
    [[nodiscard]] vulkan::Submitter& submitter() const;
    void log(LogLevel level, std::string_view text) const;

    // Each wait is bounded by the time-out, and throws if the context is lost meanwhile.
    /// For what Submitter::submit() returned.
    void wait(std::uint64_t submit) const;
    /// For all that has been submitted, by the application too.
    void wait_for_submits() const;
    /// The same, and then for presents, which have no timeline.
    void wait_for_presents() const;

    /// Throws the fault of a hand-off that was dropped, waits for an earlier frame's last submit, and frees what the
    /// queue is past.
    void make_room_for_frame(std::uint64_t submit) const;
    /// Before a release that is submitted at once, which must not pass one that was recorded before it.
    void require_releases_submitted() const;

    /// Whether a hand-off of these would record barriers alone, since the executor works in their own memory.
    [[nodiscard]] bool is_handed_over_in_place(ListRef<Use> uses) const;

    /// Before each use is recorded into `commands`. Throws if a pass has the resource, or if work that must come first
    /// cannot be submitted. `action` goes into the message, as in "sampled".
    void use(const Image& image, VkCommandBuffer commands, Effect effect, std::string_view action) const;
    void use(const Buffer& buffer, VkCommandBuffer commands, Effect effect, std::string_view action) const;

    /// Context::vk_sampler(), with anisotropy.
    [[nodiscard]] VkSampler sampler(const Sampler& sampler, VkFormat format, float anisotropy) const;

private:
    Core* core_;
};

/// For messages: "image 'scene'".
const std::string& label_of(const Image& image);
const std::string& label_of(const Buffer& buffer);

// Vulkan's handles, for commands that go through the Submitter.
VkImage raw(const Image& image);
VkBuffer raw(const Buffer& buffer);
VkImageView whole_view(const Image& image);
VkImageView part_view(const Image& image, const vulkan::ViewRange& range);
/// To render into. Throws if the image has no such slices.
VkImageView slice_view(const Image& image, std::uint32_t level, std::uint32_t slice, std::uint32_t count);

/// Throws unless that many bytes can be copied to `offset`.
void require_upload_fits(const Buffer& buffer, std::size_t bytes, std::size_t offset);

}  // namespace texelink::detail
