#include "texelink/context.hpp"

#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "interop/core.hpp"
#include "interop/in_queue/proof.hpp"

namespace texelink {
namespace {

Context make_context(const ContextOptions& options, const ApplicationDevice* adopted) {
    // A bad request is told before any driver is loaded, and the library's own trials stay out of the capture.
    std::unique_ptr<detail::Recorder> recorder = detail::recorder_from_environment();
    Context context = detail::Access::context(std::make_shared<detail::Core>(options, adopted));
    detail::open_queue_link(context);
    detail::Access::core(context)->recorder = std::move(recorder);
    return context;
}

}  // namespace

std::string_view to_string(ExecutorKind executor) {
    switch (executor) {
    case ExecutorKind::cuda: return "cuda";
    case ExecutorKind::cpu: return "cpu";
    default: return "auto";
    }
}

std::string_view to_string(WaitMode mode) {
    switch (mode) {
    case WaitMode::stream: return "stream";
    case WaitMode::host: return "host";
    default: return "auto";
    }
}

Context Context::create(const ContextOptions& options) { return make_context(options, nullptr); }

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
    return make_context(options, &device);
}

detail::Core& Context::core() const { return *detail::Access::core(*this); }

void Context::observe(PassObserver observer) { core().observer = std::move(observer); }

void Context::wait() {
    core().passes.throw_unheard_fault();
    core_->passes.wait_for_all();
    core_->collect();
    core_->queue().wait_for_submits();
    core_->collect();
}

void Context::interrupt() const { core().passes.interrupt(); }

std::optional<double> Context::progress() const { return core().executor->progress(); }

const ContextInfo& Context::info() const { return core().info(); }

VulkanHandles Context::vulkan() const {
    core().rest.note_lent();
    const vulkan::Device& device = core_->devices.device;
    return {core_->devices.instance.handle(), device.adapter.handle, device.handle(), device.queue(),
            device.adapter.queue_family};
}

VkSampler Context::vk_sampler(const Sampler& sampler, VkFormat format) const {
    validate(sampler, Geometry::d2);
    return core().caches.sampler(sampler, format);
}

void* Context::cuda_context() const { return core().cuda("cuda_context()").context(); }

}  // namespace texelink
