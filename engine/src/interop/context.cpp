#include "texelink/context.hpp"

#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "interop/pass.hpp"

namespace texelink {

std::string_view to_string(ExecutorKind executor) {
    constexpr std::array<std::string_view, 3> names{"auto", "cuda", "cpu"};
    return names.at(static_cast<std::size_t>(executor));
}

std::string_view to_string(WaitMode mode) {
    constexpr std::array<std::string_view, 3> names{"auto", "stream", "host"};
    return names.at(static_cast<std::size_t>(mode));
}

Context Context::create(const ContextOptions& options) {
    return Context(std::make_shared<detail::Core>(options, nullptr));
}

Context Context::adopt(const ApplicationDevice& device, const ContextOptions& options) {
    const auto require = [](bool holds, std::string_view what) {
        if (!holds) fail(ErrorCode::invalid_argument, "adopt() needs {}", what);
    };
    require(device.vulkan.instance != VK_NULL_HANDLE, "an instance");
    require(device.vulkan.physical_device != VK_NULL_HANDLE, "a physical device");
    require(device.vulkan.device != VK_NULL_HANDLE, "a device");
    require(device.vulkan.queue != VK_NULL_HANDLE, "a queue");
    require(device.create_info != nullptr, "the VkDeviceCreateInfo that the device was created with");
    require(device.api_version >= VK_API_VERSION_1_2, "an instance of Vulkan 1.2 or later");
    require(!device.lock_queue == !device.unlock_queue, "both lock_queue and unlock_queue, or neither");
    require(!options.validation && options.instance_extensions.empty() && options.vulkan_device.empty(),
            "options without validation, instance_extensions or vulkan_device, which the application has chosen");
    return Context(std::make_shared<detail::Core>(options, &device));
}

detail::Core& Context::core() const { return *detail::Access::core(*this); }

Handoff Context::release(VkCommandBuffer commands, ListRef<Use> uses, std::string_view name) {
    if (commands == VK_NULL_HANDLE) fail(ErrorCode::invalid_argument, "release() needs a command buffer");
    core().throw_unheard_fault();
    core_->make_room();
    auto pass = std::allocate_shared<detail::Pass>(std::pmr::polymorphic_allocator<>(&core_->pool), *core_, uses, name);
    pass->release(commands);
    return {core_, std::move(pass)};
}

void Context::compute(ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& record, std::string_view name) {
    core().require_alive();
    core_->require_releases_submitted();
    vulkan::Recording before(core_->submitter);
    Handoff handoff = release(before.get(), uses, name);
    before.submit({}, std::array{handoff.release_signal()});
    handoff.submitted();
    handoff.compute(record);
    vulkan::Recording after(core_->submitter);
    after.submit(std::array{handoff.acquire(after.get())});
}

void Context::observe(PassObserver observer) { core().observer = std::move(observer); }

void Context::wait() {
    core().throw_unheard_fault();
    core_->wait_for_passes();
    core_->collect();

    core_->wait_for_queue();
    core_->collect();
}

void Context::interrupt() const {
    ++core().interrupts;
    core_->executor->interrupt();
}

std::optional<double> Context::progress() const { return core().executor->progress(); }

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
