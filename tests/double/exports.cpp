// A Vulkan loader that adds external memory and semaphores to lavapipe, and watches ownership transfers.

#include "double/exports.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <thread>

#include "base/platform.hpp"
#include "double/double.hpp"
#include "vulkan/functions.hpp"
#include "vulkan/recipe.hpp"

namespace texelink::test {
namespace {

struct Shim {
    PFN_vkGetInstanceProcAddr load = nullptr;
    vulkan::Functions vk;
    VkPhysicalDevice real = VK_NULL_HANDLE;
    std::map<VkDevice, std::vector<std::string>> extensions;
    std::map<const void*, std::shared_ptr<Export>> exports;  ///< By image, buffer, memory or semaphore.
    std::map<ino_t, std::shared_ptr<Export>> files;
    std::map<VkCommandBuffer, std::vector<std::pair<std::shared_ptr<Export>, bool>>>
        transfers;  ///< True for a release.
};

Shim& shim() {
    static Shim state;
    return state;
}

template <class T>
T* in_chain(const void* chain, VkStructureType type) {
    return const_cast<T*>(vulkan::in_chain<T>(chain, type));
}

std::shared_ptr<Export> find(const void* handle) {
    const auto found = shim().exports.find(handle);
    return found == shim().exports.end() ? nullptr : found->second;
}

bool is_pretended(std::string_view extension) {
    return extension == platform::external_memory_extension || extension == platform::external_semaphore_extension;
}

VkPhysicalDevice decoy() { return reinterpret_cast<VkPhysicalDevice>(&shim()); }
VkPhysicalDevice real(VkPhysicalDevice device) { return device == decoy() ? shim().real : device; }

namespace hook {
// NOLINTBEGIN(readability-identifier-naming): each is named as the function that it stands in for.

VkResult EnumeratePhysicalDevices(VkInstance instance, std::uint32_t* count, VkPhysicalDevice* out) {
    auto all = vulkan::enumerate<VkPhysicalDevice>("the list of devices", shim().vk.EnumeratePhysicalDevices, instance);
    if (double_settings().decoy_device) {
        shim().real = all.front();
        all.insert(all.begin(), decoy());
    }
    *count = static_cast<std::uint32_t>(all.size());
    if (out != nullptr) std::ranges::copy(all, out);
    return VK_SUCCESS;
}

void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice device, std::uint32_t* count,
                                            VkQueueFamilyProperties* out) {
    shim().vk.GetPhysicalDeviceQueueFamilyProperties(real(device), count, out);
}

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char* layer, std::uint32_t* count,
                                            VkExtensionProperties* out) {
    auto all = vulkan::enumerate<VkExtensionProperties>(
        "the list of extensions", shim().vk.EnumerateDeviceExtensionProperties, real(device), layer);
    all.insert(all.end(),
               {{VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, 1}, {VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME, 1}});
    *count = static_cast<std::uint32_t>(all.size());
    if (out != nullptr) std::ranges::copy(all, out);
    return VK_SUCCESS;
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* out) {
    shim().vk.GetPhysicalDeviceProperties2(real(device), out);
    if (device == decoy()) {
        out->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
        std::ranges::copy("llvmpipe's decoy", std::begin(out->properties.deviceName));
        return;
    }
    auto* identity =
        in_chain<VkPhysicalDeviceIDProperties>(out->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
    if (identity != nullptr) std::ranges::copy(double_uuid, std::begin(identity->deviceUUID));
}

void GetPhysicalDeviceExternalSemaphoreProperties(VkPhysicalDevice, const VkPhysicalDeviceExternalSemaphoreInfo*,
                                                  VkExternalSemaphoreProperties* out) {
    out->externalSemaphoreFeatures = VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT;
}

void GetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice, const VkPhysicalDeviceExternalBufferInfo*,
                                               VkExternalBufferProperties* out) {
    out->externalMemoryProperties.externalMemoryFeatures = VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT;
}

VkResult GetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice device, const VkPhysicalDeviceImageFormatInfo2* info,
                                                 VkImageFormatProperties2* out) {
    VkPhysicalDeviceImageFormatInfo2 plain = *info;
    plain.pNext = nullptr;
    void* chain = std::exchange(out->pNext, nullptr);
    const VkResult result = shim().vk.GetPhysicalDeviceImageFormatProperties2(device, &plain, out);
    out->pNext = chain;
    auto* external =
        in_chain<VkExternalImageFormatProperties>(chain, VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES);
    if (external != nullptr)
        external->externalMemoryProperties.externalMemoryFeatures = VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT;
    return result;
}

VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info, const VkAllocationCallbacks*,
                      VkDevice* out) {
    std::vector<const char*> extensions(info->ppEnabledExtensionNames,
                                        info->ppEnabledExtensionNames + info->enabledExtensionCount);
    const std::vector<std::string> asked(extensions.begin(), extensions.end());
    std::erase_if(extensions, is_pretended);
    VkDeviceCreateInfo plain = *info;
    plain.enabledExtensionCount = static_cast<std::uint32_t>(extensions.size());
    plain.ppEnabledExtensionNames = extensions.data();
    const VkResult result = shim().vk.CreateDevice(physical, &plain, nullptr, out);
    const std::scoped_lock lock(double_mutex());
    shim().extensions[*out] = asked;

#define TEXELINK_LOAD(name) \
    shim().vk.name = reinterpret_cast<PFN_vk##name>(shim().vk.GetDeviceProcAddr(*out, "vk" #name));
    TEXELINK_DEVICE_FUNCTIONS(TEXELINK_LOAD)
#undef TEXELINK_LOAD
    return result;
}

std::vector<LevelLayout> layouts_of_linear(VkDevice device, VkImage image, const VkImageCreateInfo& info) {
    std::vector<LevelLayout> layouts;
    for (std::uint32_t level = 0; level < info.mipLevels; ++level) {
        const VkImageSubresource first{VK_IMAGE_ASPECT_COLOR_BIT, level, 0};
        VkSubresourceLayout layout{};
        shim().vk.GetImageSubresourceLayout(device, image, &first, &layout);
        layouts.push_back({layout.offset, layout.rowPitch,
                           info.imageType == VK_IMAGE_TYPE_3D ? layout.depthPitch : layout.arrayPitch});
    }
    return layouts;
}

// lavapipe has no linear depth images, but lays one out as it would a linear colour image with texels of that size.
std::vector<LevelLayout> layouts_of_depth(VkDevice device, VkImageCreateInfo info) {
    info.format = seen_format(info.format).format;
    info.tiling = VK_IMAGE_TILING_LINEAR;
    info.usage = VK_IMAGE_USAGE_SAMPLED_BIT;
    VkImage colour = VK_NULL_HANDLE;
    shim().vk.CreateImage(device, &info, nullptr, &colour);
    std::vector<LevelLayout> layouts = layouts_of_linear(device, colour, info);
    shim().vk.DestroyImage(device, colour, nullptr);
    return layouts;
}

// An exported image is made linear underneath, so that kernels can find its texels.
VkResult CreateImage(VkDevice device, const VkImageCreateInfo* info, const VkAllocationCallbacks*, VkImage* out) {
    const std::scoped_lock lock(double_mutex());
    VkImageCreateInfo plain = *info;
    plain.pNext = nullptr;
    const bool external = vulkan::is_made_for_export(info->pNext);
    if (external && info->tiling != VK_IMAGE_TILING_OPTIMAL) violation("an exported image must have optimal tiling");
    const bool linear = external && !is_depth(info->format) && info->samples == VK_SAMPLE_COUNT_1_BIT;
    if (linear) plain.tiling = VK_IMAGE_TILING_LINEAR;
    const VkResult result = shim().vk.CreateImage(device, &plain, nullptr, out);
    shim().exports[*out] = external ? std::make_shared<Export>(Export{.image = plain}) : nullptr;
    if (linear) find(*out)->layouts = layouts_of_linear(device, *out, plain);
    if (external && is_depth(info->format) && info->samples == VK_SAMPLE_COUNT_1_BIT)
        find(*out)->layouts = layouts_of_depth(device, plain);
    return result;
}

VkResult CreateBuffer(VkDevice device, const VkBufferCreateInfo* info, const VkAllocationCallbacks*, VkBuffer* out) {
    const std::scoped_lock lock(double_mutex());
    VkBufferCreateInfo plain = *info;
    const bool external = std::exchange(plain.pNext, nullptr) != nullptr;
    const VkResult result = shim().vk.CreateBuffer(device, &plain, nullptr, out);
    shim().exports[*out] = external ? std::make_shared<Export>(Export{.size = info->size}) : nullptr;
    return result;
}

VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks*,
                        VkDeviceMemory* out) {
    const std::scoped_lock lock(double_mutex());
    VkMemoryAllocateInfo plain = *info;
    const bool external =
        in_chain<VkExportMemoryAllocateInfo>(info->pNext, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO) != nullptr;
    if (external) plain.pNext = nullptr;
    const VkResult result = shim().vk.AllocateMemory(device, &plain, nullptr, out);
    shim().exports.erase(*out);
    if (!external || result != VK_SUCCESS) return result;

    const auto* dedicated =
        in_chain<VkMemoryDedicatedAllocateInfo>(info->pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
    std::shared_ptr<Export> owner;
    if (dedicated != nullptr)
        owner = dedicated->image != VK_NULL_HANDLE ? find(dedicated->image) : find(dedicated->buffer);
    if (dedicated != nullptr && !owner) violation("what exported memory is dedicated to must be created as external");
    Export& memory = *(shim().exports[*out] = owner ? owner : std::make_shared<Export>());
    void* mapped = nullptr;
    shim().vk.MapMemory(device, *out, 0, VK_WHOLE_SIZE, 0, &mapped);
    memory.data = static_cast<std::byte*>(mapped);
    memory.size = info->allocationSize;
    memory.dedicated = dedicated != nullptr;
    return result;
}

void note_binding(const void* resource, VkDeviceMemory memory, VkDeviceSize offset) {
    const std::scoped_lock lock(double_mutex());
    const std::shared_ptr<Export> block = find(memory);
    const std::shared_ptr<Export> part = find(resource);
    if (!block || block->dedicated) return;
    if (!part) {
        violation("what is bound to exported memory must be created as external");
        return;
    }
    part->data = block->data + offset;
    part->offset = offset;
    block->bound.push_back(part);
}

VkResult BindImageMemory(VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
    note_binding(image, memory, offset);
    return shim().vk.BindImageMemory(device, image, memory, offset);
}

VkResult BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
    note_binding(buffer, memory, offset);
    return shim().vk.BindBufferMemory(device, buffer, memory, offset);
}

// An import keeps its memory alive, so an application may free that first. The library never needs to.
void forget(const void* handle) {
    const std::scoped_lock lock(double_mutex());
    const std::shared_ptr<Export> object = find(handle);
    const bool may_be_applications = object && object->data != nullptr && !object->dedicated;
    if (object && object->imports > 0 && !may_be_applications)
        violation("Vulkan frees an object that CUDA still has imported");
    if (object) object->released = false;
    shim().exports.erase(handle);
}

void DestroyImage(VkDevice device, VkImage image, const VkAllocationCallbacks*) {
    forget(image);
    shim().vk.DestroyImage(device, image, nullptr);
}

void DestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks*) {
    forget(buffer);
    shim().vk.DestroyBuffer(device, buffer, nullptr);
}

void FreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks*) {
    forget(memory);
    shim().vk.FreeMemory(device, memory, nullptr);
}

VkResult CreateSemaphore(VkDevice device, const VkSemaphoreCreateInfo* info, const VkAllocationCallbacks*,
                         VkSemaphore* out) {
    const std::scoped_lock lock(double_mutex());
    VkSemaphoreCreateInfo plain = *info;
    plain.pNext = in_chain<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    const VkResult result = shim().vk.CreateSemaphore(device, &plain, nullptr, out);
    const bool external =
        in_chain<VkExportSemaphoreCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO) != nullptr;
    shim().exports[*out] =
        plain.pNext != nullptr
            ? std::make_shared<Export>(Export{.device = device, .semaphore = *out, .exportable = external})
            : nullptr;
    return result;
}

void DestroySemaphore(VkDevice device, VkSemaphore semaphore, const VkAllocationCallbacks*) {
    forget(semaphore);
    shim().vk.DestroySemaphore(device, semaphore, nullptr);
}

VkResult open_export(VkDevice device, const char* extension, const void* handle, int* fd) {
    const std::scoped_lock lock(double_mutex());
    if (std::ranges::count(shim().extensions[device], extension) == 0)
        violation(std::string(extension) + " must be enabled");
    if (!find(handle) || !find(handle)->exportable) violation("only what was created for export can be exported");
    *fd = memfd_create("export", MFD_CLOEXEC);
    struct stat status{};
    fstat(*fd, &status);
    shim().files[status.st_ino] = find(handle);
    return VK_SUCCESS;
}

VkResult GetMemoryFdKHR(VkDevice device, const VkMemoryGetFdInfoKHR* info, int* fd) {
    return open_export(device, platform::external_memory_extension, info->memory, fd);
}
VkResult GetSemaphoreFdKHR(VkDevice device, const VkSemaphoreGetFdInfoKHR* info, int* fd) {
    return open_export(device, platform::external_semaphore_extension, info->semaphore, fd);
}

VkResult BeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
    const std::scoped_lock lock(double_mutex());
    shim().transfers.erase(commands);
    return shim().vk.BeginCommandBuffer(commands, info);
}

void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to,
                        VkDependencyFlags flags, std::uint32_t memory_count, const VkMemoryBarrier* memory,
                        std::uint32_t buffer_count, const VkBufferMemoryBarrier* buffers, std::uint32_t image_count,
                        const VkImageMemoryBarrier* images) {
    const std::scoped_lock lock(double_mutex());
    const auto note = [&](const void* handle, const auto& barrier) {
        if (barrier.srcQueueFamilyIndex == barrier.dstQueueFamilyIndex) return false;
        if (find(handle))
            shim().transfers[commands].emplace_back(find(handle),
                                                    barrier.dstQueueFamilyIndex == VK_QUEUE_FAMILY_EXTERNAL);
        return true;
    };
    for (const VkBufferMemoryBarrier& barrier : std::span(buffers, buffer_count)) note(barrier.buffer, barrier);
    for (const VkImageMemoryBarrier& barrier : std::span(images, image_count)) {
        if (!note(barrier.image, barrier) || !find(barrier.image)) continue;
        const VkImageLayout shared =
            barrier.dstQueueFamilyIndex == VK_QUEUE_FAMILY_EXTERNAL ? barrier.newLayout : barrier.oldLayout;
        if (shared != VK_IMAGE_LAYOUT_GENERAL) violation("CUDA must have an image in the GENERAL layout");
        if (barrier.subresourceRange.levelCount < find(barrier.image)->image->mipLevels)
            violation("a transfer must cover all levels");
    }
    shim().vk.CmdPipelineBarrier(commands, from, to, flags, memory_count, memory, buffer_count, buffers, image_count,
                                 images);
}

void check_submit(const VkSubmitInfo& submit) {
    const auto* values =
        in_chain<VkTimelineSemaphoreSubmitInfo>(submit.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    bool waits = false;
    std::vector<Export::Point> signals;
    for (std::uint32_t i = 0; i < submit.waitSemaphoreCount; ++i) {
        const std::shared_ptr<Export> timeline = find(submit.pWaitSemaphores[i]);
        if (timeline && timeline->issued < values->pWaitSemaphoreValues[i])
            violation("Vulkan waits for a signal that has not been issued");
        waits = true;
    }
    for (std::uint32_t i = 0; i < submit.signalSemaphoreCount; ++i) {
        if (!find(submit.pSignalSemaphores[i])) continue;
        signals.push_back({find(submit.pSignalSemaphores[i]), values->pSignalSemaphoreValues[i]});
        if (std::exchange(signals.back().timeline->issued, signals.back().value) >= signals.back().value)
            violation("Vulkan's signal values must increase");
    }
    for (VkCommandBuffer commands : std::span(submit.pCommandBuffers, submit.commandBufferCount)) {
        for (const auto& [memory, release] : shim().transfers[commands]) {
            if (release == memory->released) violation("releases and acquires must alternate");
            if (release ? signals.empty() : !waits)
                violation("a release must be followed by a signal, and an acquire must follow a wait");
            memory->released = release;
            memory->signals = signals;
        }
    }
}

// The layer's synchronization checks crash when a host signal overlaps a submit or a wait on another thread. CUDA's
// signals are host signals here, so all three take the lock.
VkResult WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo* info, std::uint64_t nanoseconds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::nanoseconds(nanoseconds);
    while (true) {
        std::unique_lock lock(double_mutex());
        const VkResult result = shim().vk.WaitSemaphores(device, info, 0);
        lock.unlock();
        if (result != VK_TIMEOUT || std::chrono::steady_clock::now() >= deadline) return result;
        std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
}

VkResult GetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, std::uint64_t* out) {
    const std::scoped_lock lock(double_mutex());
    return shim().vk.GetSemaphoreCounterValue(device, semaphore, out);
}

VkResult SignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
    const std::scoped_lock lock(double_mutex());
    find(info->semaphore)->issued = std::max(find(info->semaphore)->issued, info->value);
    signal(*find(info->semaphore), info->value);
    return find(info->semaphore)->device == device ? VK_SUCCESS : VK_ERROR_UNKNOWN;
}

VkResult QueueSubmit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* submits, VkFence fence) {
    const std::scoped_lock lock(double_mutex());
    ++double_settings().calls["vkQueueSubmit"];
    std::ranges::for_each(std::span(submits, count), check_submit);
    return shim().vk.QueueSubmit(queue, count, submits, fence);
}

VkResult QueueWaitIdle(VkQueue queue) {
    std::unique_lock lock(double_mutex());
    ++double_settings().calls["vkQueueWaitIdle"];
    lock.unlock();
    return shim().vk.QueueWaitIdle(queue);
}

VkResult CreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks*, VkInstance* out) {
    const VkResult result =
        reinterpret_cast<PFN_vkCreateInstance>(shim().load(nullptr, "vkCreateInstance"))(info, nullptr, out);
#define TEXELINK_LOAD(name) shim().vk.name = reinterpret_cast<PFN_vk##name>(shim().load(*out, "vk" #name));
    TEXELINK_INSTANCE_FUNCTIONS(TEXELINK_LOAD)
#undef TEXELINK_LOAD
    return result;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name);

PFN_vkVoidFunction named(std::string_view name) {
    // clang-format off
#define HOOK(function) if (name == "vk" #function) return reinterpret_cast<PFN_vkVoidFunction>(PFN_vk##function{function});
    HOOK(EnumerateDeviceExtensionProperties) HOOK(GetPhysicalDeviceProperties2) HOOK(CreateDevice) HOOK(CreateImage)
    HOOK(GetPhysicalDeviceExternalSemaphoreProperties) HOOK(GetPhysicalDeviceExternalBufferProperties)
    HOOK(GetPhysicalDeviceImageFormatProperties2) HOOK(CreateBuffer) HOOK(AllocateMemory) HOOK(FreeMemory)
    HOOK(CreateSemaphore) HOOK(DestroySemaphore) HOOK(GetMemoryFdKHR) HOOK(GetSemaphoreFdKHR) HOOK(BeginCommandBuffer)
    HOOK(CmdPipelineBarrier) HOOK(QueueSubmit) HOOK(QueueWaitIdle) HOOK(CreateInstance) HOOK(GetDeviceProcAddr)
    HOOK(WaitSemaphores) HOOK(GetSemaphoreCounterValue) HOOK(SignalSemaphore) HOOK(EnumeratePhysicalDevices)
    HOOK(GetPhysicalDeviceQueueFamilyProperties) HOOK(DestroyImage) HOOK(DestroyBuffer) HOOK(BindImageMemory)
    HOOK(BindBufferMemory)
#undef HOOK
    return nullptr;
    // clang-format on
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
    return named(name) != nullptr ? named(name) : shim().vk.GetDeviceProcAddr(device, name);
}

// NOLINTEND(readability-identifier-naming)
}  // namespace hook
}  // namespace

std::recursive_mutex& double_mutex() {
    static std::recursive_mutex mutex;
    return mutex;
}

PFN_vkGetInstanceProcAddr exporting_loader() {
    const platform::Library library(std::array<std::string, 1>{platform::vulkan_library});
    shim() = {reinterpret_cast<PFN_vkGetInstanceProcAddr>(library.symbol("vkGetInstanceProcAddr"))};
    return [](VkInstance instance, const char* name) {
        return hook::named(name) != nullptr ? hook::named(name) : shim().load(instance, name);
    };
}

std::shared_ptr<Export> export_of(int fd) {
    struct stat status{};
    const auto file =
        fstat(fd, &status) == 0 ? shim().files.extract(status.st_ino) : decltype(Shim::files)::node_type();
    return file ? file.mapped() : nullptr;
}

bool wait_briefly(const Export& timeline, std::uint64_t value, std::uint64_t nanoseconds) {
    const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline.semaphore, &value};
    return hook::WaitSemaphores(timeline.device, &info, nanoseconds) == VK_SUCCESS;
}

void signal(const Export& timeline, std::uint64_t value) {
    const std::scoped_lock lock(double_mutex());
    std::uint64_t reached = 0;
    shim().vk.GetSemaphoreCounterValue(timeline.device, timeline.semaphore, &reached);
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline.semaphore, value};
    if (reached < value) shim().vk.SignalSemaphore(timeline.device, &info);
}

}  // namespace texelink::test
