#include "vulkan/device.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace texelink::vulkan {
namespace {

constexpr std::uint64_t being_recorded = ~0ULL;

}  // namespace

Device::Device(const Instance& instance, Adapter chosen, const ApplicationDevice* adopted, bool for_kernels)
    : vk(instance.functions()), adapter(std::move(chosen)) {
    if (adopted != nullptr) enabled = Enabled(*adopted->create_info);
    VkDevice device = adopted != nullptr ? adopted->vulkan.device : create_device(instance, for_kernels);
#define TEXELINK_LOAD(name) vk.name = reinterpret_cast<PFN_vk##name>(vk.GetDeviceProcAddr(device, "vk" #name));
    TEXELINK_DEVICE_FUNCTIONS(TEXELINK_LOAD)
#undef TEXELINK_LOAD
    device_ = {device, [this, own = adopted == nullptr](VkDevice held) {
                   if (own && !abandoned) vk.DestroyDevice(held, nullptr);
               }};
    if (!for_kernels) kernel_launch_obstacle_ = "it was not asked for";
    if (kernel_launch_obstacle_.empty()) load_kernel_launch();
    vk.GetPhysicalDeviceMemoryProperties(adapter.handle, &memory_);
    if (adopted == nullptr) {
        vk.GetDeviceQueue(device, adapter.queue_family, 0, &queue_);
        return;
    }
    queue_ = adopted->vulkan.queue;
    lock_queue_ = adopted->lock_queue;
    unlock_queue_ = adopted->unlock_queue;
}

VkDevice Device::create_device(const Instance& instance, bool for_kernels) {
    VkDevice device = VK_NULL_HANDLE;
    const auto attempt = [&](const DeviceRecipe& recipe) {
        enabled = Enabled(recipe.info());
        return vk.CreateDevice(adapter.handle, &recipe.info(), nullptr, &device);
    };
    if (for_kernels) {
        if (const DeviceRecipe recipe(instance, adapter, true); recipe.launches_kernels()) {
            const VkResult result = attempt(recipe);
            if (result == VK_SUCCESS) return device;
            kernel_launch_obstacle_ = fmt::format(
                "vkCreateDevice failed with VkResult {} when given {}, as it does where /dev/nvidia-uvm is missing",
                static_cast<int>(result), join(nv::extensions));
        }
    }
    check(attempt(DeviceRecipe(instance, adapter)), "vkCreateDevice");
    return device;
}

void Device::load_kernel_launch() {
    std::vector<const char*> absent(nv::extensions.begin(), nv::extensions.end());
    std::erase_if(absent, [&](const char* name) { return adapter.has(name); });
    if (!absent.empty()) {
        kernel_launch_obstacle_ = fmt::format("{} lacks {}", adapter.name, join(absent));
        return;
    }
    if (const std::vector<const char*> missing = enabled.missing_for_kernels(); !missing.empty()) {
        kernel_launch_obstacle_ = fmt::format("the device was created without {}", join(missing));
        return;
    }
#define TEXELINK_LOAD(name)                                                                    \
    nv.name = reinterpret_cast<decltype(nv.name)>(vk.GetDeviceProcAddr(handle(), "vk" #name)); \
    if (nv.name == nullptr) kernel_launch_obstacle_ = "the driver has no vk" #name;
    TEXELINK_KERNEL_LAUNCH_FUNCTIONS(TEXELINK_LOAD)
#undef TEXELINK_LOAD
}

void Device::check_progress(VkResult result, std::string_view call) const {
    try {
        check(result, call);
    } catch (const Error& error) {
        if (on_failure) on_failure(error);
        throw;
    }
}

bool Device::exports_timelines() const {
    if (!enabled.has(platform::external_semaphore_extension)) return false;
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkPhysicalDeviceExternalSemaphoreInfo info{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO,
                                                     .pNext = &type,
                                                     .handleType = platform::semaphore_handle_type};
    VkExternalSemaphoreProperties properties{.sType = VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES};
    vk.GetPhysicalDeviceExternalSemaphoreProperties(adapter.handle, &info, &properties);
    return (properties.externalSemaphoreFeatures & VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT) != 0;
}

void Device::barrier(VkCommandBuffer commands) const {
    const VkMemoryBarrier all{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                              .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT |
                                               VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT};
    vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr, 0,
                          nullptr);
}

Timeline::Timeline(const Device& device, const std::string& name, bool exportable) : device_(device) {
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkExportSemaphoreCreateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
                                               .pNext = &type,
                                               .handleTypes = platform::semaphore_handle_type};
    const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                     .pNext = exportable ? static_cast<const void*>(&exported) : &type};
    semaphore_ = device.create(device.vk.CreateSemaphore, device.vk.DestroySemaphore, info, "vkCreateSemaphore");
    device.name(VK_OBJECT_TYPE_SEMAPHORE, handle(), "texelink " + name);
}

platform::ExternalHandle Timeline::export_handle() const {
    const VkSemaphoreGetFdInfoKHR info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR,
                                       .semaphore = handle(),
                                       .handleType = platform::semaphore_handle_type};
    int fd = -1;
    check(device_.vk.GetSemaphoreFdKHR(device_.handle(), &info, &fd), "vkGetSemaphoreFdKHR");
    return platform::ExternalHandle(fd);
}

std::uint64_t Timeline::value() const {
    std::uint64_t reached = 0;
    device_.check_progress(device_.vk.GetSemaphoreCounterValue(device_.handle(), handle(), &reached),
                           "vkGetSemaphoreCounterValue");
    return reached;
}

bool Timeline::wait(std::uint64_t wanted, std::chrono::nanoseconds time) const {
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = semaphore_.address(),
                                   .pValues = &wanted};
    const VkResult result =
        device_.vk.WaitSemaphores(device_.handle(), &info, static_cast<std::uint64_t>(time.count()));
    device_.check_progress(result, "vkWaitSemaphores");
    return result == VK_SUCCESS;
}

void Timeline::signal(std::uint64_t wanted) const { device_.check_progress(try_signal(wanted), "vkSignalSemaphore"); }

std::optional<std::uint64_t> Timeline::peek() const noexcept {
    std::uint64_t reached = 0;
    if (device_.vk.GetSemaphoreCounterValue(device_.handle(), handle(), &reached) == VK_ERROR_DEVICE_LOST)
        return std::nullopt;
    return reached;
}

VkResult Timeline::try_signal(std::uint64_t wanted) const noexcept {
    const std::scoped_lock lock(signalling_);
    const VkSemaphoreSignalInfo info{
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = handle(), .value = wanted};
    return peek().value_or(0) < wanted ? device_.vk.SignalSemaphore(device_.handle(), &info) : VK_SUCCESS;
}

Submitter::Submitter(const Device& device) : device_(device), progress_(device, "progress") {
    const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                       .queueFamilyIndex = device.adapter.queue_family};
    pool_ = device.create(device.vk.CreateCommandPool, device.vk.DestroyCommandPool, info, "vkCreateCommandPool");
}

VkCommandBuffer Submitter::begin(OpenRecording* owner) {
    const std::uint64_t done = progress_.value();
    auto entry = std::ranges::find_if(entries_, [&](const Entry& candidate) { return candidate.busy_until <= done; });
    if (entry == entries_.end()) {
        const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandPool = pool_.get(),
                                               .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                               .commandBufferCount = 1};
        VkCommandBuffer commands = VK_NULL_HANDLE;
        check(device_.vk.AllocateCommandBuffers(device_.handle(), &info, &commands), "vkAllocateCommandBuffers");
        entry = entries_.insert(entries_.end(), {commands, 0});
    }
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(device_.vk.BeginCommandBuffer(entry->commands, &info), "vkBeginCommandBuffer");
    entry->busy_until = being_recorded;
    entry->number = ++begun_;
    entry->owner = owner;
    return entry->commands;
}

void Submitter::discard(VkCommandBuffer commands) noexcept {
    if (commands == VK_NULL_HANDLE) return;
    device_.vk.ResetCommandBuffer(commands, 0);
    std::ranges::find(entries_, commands, &Entry::commands)->busy_until = 0;
}

void Submitter::add_to_batch(std::size_t bytes, const std::function<void(VkCommandBuffer)>& record) {
    constexpr std::size_t most_jobs = 512;
    constexpr std::size_t most_bytes = 8U << 20;
    if (batch_.commands == VK_NULL_HANDLE) {
        batch_.commands = begin(nullptr);
        device_.barrier(batch_.commands);
    }
    record(batch_.commands);
    device_.barrier(batch_.commands);
    ++batch_.jobs;
    batch_.bytes += bytes;
    if (batch_.jobs >= most_jobs || batch_.bytes >= most_bytes) submit_batch();
}

void Submitter::submit_batch() {
    if (batch_.commands == VK_NULL_HANDLE) return;
    const Batch full = std::exchange(batch_, {});
    submit_alone(full.commands, {}, {});
}

std::uint64_t Submitter::submit(VkCommandBuffer commands, std::span<const TimelinePoint> waits,
                                std::span<const TimelinePoint> signals) {
    try {
        submit_batch();
    } catch (...) {
        discard(commands);
        throw;
    }
    return submit_alone(commands, waits, signals);
}

std::uint64_t Submitter::submit_alone(VkCommandBuffer commands, std::span<const TimelinePoint> waits,
                                      std::span<const TimelinePoint> signals) {
    struct Points {
        std::array<VkSemaphore, 4> semaphores{};
        std::array<std::uint64_t, 4> values{};
        std::uint32_t count = 0;

        void add(TimelinePoint point) {
            semaphores.at(count) = point.semaphore;
            values.at(count++) = point.value;
        }
    };
    Points before;
    Points after;
    for (const TimelinePoint& point : waits) before.add(point);
    for (const TimelinePoint& point : signals) after.add(point);
    after.add({progress_.handle(), submitted_ + 1});
    std::array<VkPipelineStageFlags, 4> stages{};
    stages.fill(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);

    const auto require = [&](VkResult result, std::string_view call) {
        if (result < 0) discard(commands);
        device_.check_progress(result, call);
    };
    if (commands != VK_NULL_HANDLE) require(device_.vk.EndCommandBuffer(commands), "vkEndCommandBuffer");

    const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .waitSemaphoreValueCount = before.count,
                                               .pWaitSemaphoreValues = before.values.data(),
                                               .signalSemaphoreValueCount = after.count,
                                               .pSignalSemaphoreValues = after.values.data()};
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &values,
                            .waitSemaphoreCount = before.count,
                            .pWaitSemaphores = before.semaphores.data(),
                            .pWaitDstStageMask = stages.data(),
                            .commandBufferCount = commands != VK_NULL_HANDLE ? 1U : 0U,
                            .pCommandBuffers = &commands,
                            .signalSemaphoreCount = after.count,
                            .pSignalSemaphores = after.semaphores.data()};
    require(device_.with_queue([&](VkQueue queue) { return device_.vk.QueueSubmit(queue, 1, &info, VK_NULL_HANDLE); }),
            "vkQueueSubmit");
    ++submitted_;
    if (commands != VK_NULL_HANDLE) std::ranges::find(entries_, commands, &Entry::commands)->busy_until = submitted_;
    return submitted_;
}

std::uint64_t Submitter::recording_number(VkCommandBuffer commands) const {
    const auto entry = std::ranges::find(entries_, commands, &Entry::commands);
    return entry != entries_.end() ? entry->number : 0;
}

bool Submitter::is_open(std::uint64_t recording) const {
    const auto entry = std::ranges::find(entries_, recording, &Entry::number);
    return entry != entries_.end() && entry->busy_until == being_recorded;
}

// The batch does not count, since no submit can pass it.
bool Submitter::is_any_open_up_to(std::uint64_t recording) const {
    return std::ranges::any_of(entries_, [&](const Entry& entry) {
        return entry.busy_until == being_recorded && entry.number <= recording && entry.commands != batch_.commands;
    });
}

std::string_view Submitter::submit_early(std::uint64_t recording) {
    if (!is_open(recording)) return {};
    OpenRecording* const owner = std::ranges::find(entries_, recording, &Entry::number)->owner;
    return owner != nullptr ? owner->submit_early() : "its commands are not submitted yet";
}

}  // namespace texelink::vulkan
