#include "texelink/context.hpp"

#include "base/sampler_rules.hpp"
#include "interop/pass.hpp"

namespace texelink {

std::string_view to_string(ExecutorKind executor) {
    constexpr std::array<std::string_view, 3> names{"auto", "cuda", "cpu"};
    return names.at(static_cast<std::size_t>(executor));
}

Context Context::create(const ContextOptions& options) { return Context(std::make_shared<detail::Core>(options)); }

detail::Core& Context::core() const { return *detail::Access::core(*this); }

Handoff Context::release(VkCommandBuffer commands, const std::vector<Use>& uses, std::string_view name) {
    core().poll();
    auto pass = std::make_shared<detail::Pass>(*core_, uses, name);
    pass->release(commands);
    return {core_, std::move(pass)};
}

void Context::compute(const std::vector<Use>& uses, const std::function<void(ComputePass&)>& record,
                      std::string_view name) {
    core().collect();
    vulkan::Recording before(core_->submitter);
    Handoff handoff = release(before.get(), uses, name);
    before.submit({}, std::array{handoff.release_signal()});
    handoff.submitted();
    handoff.compute(record);
    vulkan::Recording after(core_->submitter);
    after.submit(std::array{handoff.acquire(after.get())});
}

void Context::wait() {
    core().wait_for_passes();
    core_->wait_for_queue();
    core_->require_alive();
}

void Context::interrupt() const { core().executor->interrupt(); }

const ContextInfo& Context::info() const { return core().info; }

VulkanHandles Context::vulkan() const {
    const vulkan::Device& device = core().device;
    return {core_->instance.handle(), device.adapter.handle, device.handle(), device.queue(),
            device.adapter.queue_family};
}

VkSampler Context::vk_sampler(const Sampler& sampler, VkFormat format) const {
    validate(sampler, Geometry::d2);
    return core().sampler(sampler, format);
}

void* Context::cuda_context() const { return core().cuda("cuda_context()").context(); }

}  // namespace texelink
