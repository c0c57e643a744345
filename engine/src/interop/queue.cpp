#include "interop/queue.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "interop/handoff.hpp"

namespace texelink::detail {
namespace {

void use_resource(const Core& core, Resource& resource, VkCommandBuffer commands, Effect effect,
                  std::string_view action) {
    resource.require_vulkan_owns(core, action);
    resource.order_use(commands, effect, action);
}

}  // namespace

Context Queue::context() const { return Access::context(core_->shared_from_this()); }
const vulkan::Instance& Queue::instance() const { return core_->devices.instance; }
const vulkan::Device& Queue::device() const { return core_->devices.device; }
vulkan::Submitter& Queue::submitter() const { return core_->devices.submitter; }
void Queue::log(LogLevel level, std::string_view text) const { core_->options.log(level, text); }

void Queue::wait(std::uint64_t submit) const { core_->passes.wait(submitter().progress(), submit); }

void Queue::wait_for_submits() const { wait(submitter().submit(VK_NULL_HANDLE)); }

// vkQueueWaitIdle has no time-out, so it is left nothing but presents to wait for.
void Queue::wait_for_presents() const {
    if (device().abandoned) return;
    wait_for_submits();
    device().check_progress(device().with_queue(device().vk.QueueWaitIdle), "vkQueueWaitIdle");
}

void Queue::make_room_for_frame(std::uint64_t submit) const {
    core_->passes.throw_unheard_fault();
    wait(submit);
    core_->collect();
}

void Queue::require_releases_submitted() const { core_->passes.require_releases_submitted(); }

bool Queue::is_handed_over_in_place(ListRef<Use> uses) const { return is_in_place(*core_, uses); }

void Queue::use(const Image& image, VkCommandBuffer commands, Effect effect, std::string_view action) const {
    Access::state(image)->require_plain_rest(action);
    use_resource(*core_, *Access::state(image), commands, effect, action);
}

void Queue::use(const Buffer& buffer, VkCommandBuffer commands, Effect effect, std::string_view action) const {
    use_resource(*core_, *Access::state(buffer), commands, effect, action);
}

VkSampler Queue::sampler(const Sampler& sampler, VkFormat format, float anisotropy) const {
    validate(sampler, Geometry::d2);
    if (!(anisotropy >= 1)) fail(ErrorCode::invalid_argument, "anisotropy is 1 or more, not {}", anisotropy);
    if (anisotropy > 1) {
        if (!sampler.normalized) fail(ErrorCode::invalid_argument, "anisotropy needs normalized coordinates");
        device().enabled.require(&vulkan::Enabled::anisotropy, "anisotropy");
        anisotropy = std::min(anisotropy, device().adapter.properties.limits.maxSamplerAnisotropy);
    }
    return core_->caches.sampler(sampler, format, static_cast<unsigned>(anisotropy));
}

const std::string& label_of(const Image& image) { return Access::state(image)->label; }
const std::string& label_of(const Buffer& buffer) { return Access::state(buffer)->label; }

VkImage raw(const Image& image) { return Access::state(image)->image.handle.get(); }
VkBuffer raw(const Buffer& buffer) { return Access::state(buffer)->buffer.handle.get(); }
VkImageView whole_view(const Image& image) { return Access::state(image)->whole_view(); }

VkImageView part_view(const Image& image, const vulkan::ViewRange& range) {
    return Access::state(image)->part_view(range);
}

VkImageView slice_view(const Image& image, std::uint32_t level, std::uint32_t slice, std::uint32_t count) {
    return Access::state(image)->slice_view(level, slice, count);
}

void require_upload_fits(const Buffer& buffer, std::size_t bytes, std::size_t offset) {
    Access::state(buffer)->require_room(bytes, offset);
    Access::state(buffer)->require_takes_uploads();
}

}  // namespace texelink::detail
