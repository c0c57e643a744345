#include "double/kernel_launch.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/platform.hpp"
#include "double/kernel_run.hpp"
#include "ptx/signature.hpp"

namespace texelink::test {
namespace queue {
namespace {

namespace nv = vulkan::nv;
using vulkan::in_chain;

struct ModuleRecord {
    explicit ModuleRecord(std::string_view text)
        : parsed(std::make_shared<const ptx::Module>(ptx::parse(text, "a module in the queue"))), loaded(parsed) {}

    std::shared_ptr<const ptx::Module> parsed;
    cpu::LoadedModule loaded;
};

struct FunctionRecord {
    VkDevice device;
    std::weak_ptr<ModuleRecord> module;
    ptx::Signature signature;
    std::shared_ptr<const cpu::Program> program;
};

/// The commands up to a launch, or up to the end.
struct Piece {
    VkCommandBuffer commands;
    std::vector<std::pair<VkImage, VkImageLayout>> layouts{};
    std::weak_ptr<FunctionRecord> function{};
    cpu::Launch launch{};
};

/// One of the application's command buffers, which is itself the first piece.
struct Plan {
    std::vector<Piece> pieces;
    VkDevice device = VK_NULL_HANDLE;  ///< Known from the first launch.
    vulkan::Owned<VkCommandPool> pool{};
    bool rendering = false;
    bool after_barrier = false;  ///< Nothing has touched memory since a barrier for all commands.
    bool after_launch = false;   ///< There has been no such barrier since one.
};

struct State {
    KernelLaunchDouble settings;
    std::vector<std::string> violations;
    PFN_vkGetInstanceProcAddr load = nullptr;
    VkInstance instance = VK_NULL_HANDLE;  ///< The last that was used.
    Objects objects;
    std::set<VkDeviceMemory> addressable;
    std::map<VkDevice, std::unique_ptr<Host>> hosts;  ///< For the devices that have the extensions.
    std::map<nv::Module, std::shared_ptr<ModuleRecord>> modules;
    std::map<nv::Function, std::shared_ptr<FunctionRecord>> functions;
    std::map<VkCommandBuffer, Plan> plans;
    /// The functions of the loader under it.
    std::map<std::string, PFN_vkVoidFunction, std::less<>> next;
};

std::recursive_mutex mutex;

State& state() {
    static State only;
    return only;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a type.
#define NEXT(name) reinterpret_cast<PFN_vk##name>(state().next.at("vk" #name))

/// Takes the extension's features out of a chain while it lives, since the layers below do not know them.
class HiddenFeatures {
public:
    explicit HiddenFeatures(void* head) {
        for (auto* link = static_cast<VkBaseOutStructure*>(head); link->pNext != nullptr; link = link->pNext) {
            if (link->pNext->sType != nv::LaunchFeatures().sType) continue;
            before_ = link;
            hidden_ = std::exchange(link->pNext, link->pNext->pNext);
            break;
        }
    }
    HiddenFeatures(const HiddenFeatures&) = delete;
    HiddenFeatures& operator=(const HiddenFeatures&) = delete;
    ~HiddenFeatures() {
        if (before_ != nullptr) before_->pNext = hidden_;
    }

    [[nodiscard]] nv::LaunchFeatures* get() const { return reinterpret_cast<nv::LaunchFeatures*>(hidden_); }

private:
    VkBaseOutStructure* before_ = nullptr;
    VkBaseOutStructure* hidden_ = nullptr;
};

Sampler sampler_of(const VkSamplerCreateInfo& info) {
    const auto mode = [](VkSamplerAddressMode given) {
        return std::array{AddressMode::wrap, AddressMode::mirror, AddressMode::clamp, AddressMode::border}.at(given);
    };
    Sampler sampler{.address = {mode(info.addressModeU), mode(info.addressModeV), mode(info.addressModeW)},
                    .filter = info.magFilter == VK_FILTER_LINEAR ? Filter::linear : Filter::point,
                    .mip_filter = info.mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? Filter::linear : Filter::point,
                    .normalized = info.unnormalizedCoordinates == VK_FALSE,
                    .bias = info.mipLodBias,
                    .min_lod = info.minLod,
                    .max_lod = info.maxLod,
                    .seamless = (info.flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) == 0};
    const auto* custom = in_chain<VkSamplerCustomBorderColorCreateInfoEXT>(
        info.pNext, VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT);
    for (std::size_t c = 0; custom != nullptr && c < 4; ++c) {
        const VkClearColorValue& colour = custom->customBorderColor;
        const bool integer = info.borderColor == VK_BORDER_COLOR_INT_CUSTOM_EXT;
        sampler.border[c] = integer ? static_cast<float>(colour.int32[c]) : colour.float32[c];
    }
    return sampler;
}

/// Notes a command other than a barrier or a launch, and returns the piece that it goes into.
VkCommandBuffer note_command(VkCommandBuffer commands, std::string_view name) {
    const std::scoped_lock lock(mutex);
    Plan& plan = state().plans.at(commands);
    ++state().settings.commands;
    for (const std::string_view copy : {"vkCmdCopy", "vkCmdBlit", "vkCmdResolve"})
        state().settings.copies += name.starts_with(copy) ? 1U : 0U;
    if (name.starts_with("vkCmdBeginRender")) plan.rendering = true;
    if (name.starts_with("vkCmdEndRender")) plan.rendering = false;
    expect(!plan.after_launch, "a barrier for all commands must follow a launch");
    plan.after_barrier = false;
    return plan.pieces.back().commands;
}

/// Sends a command to the piece that is open. `Tag` keeps those of the same type apart.
template <class Tag, class Function>
struct Redirect {
    static PFN_vkVoidFunction over(PFN_vkVoidFunction /*function*/, const char* /*called*/) { return nullptr; }
};

template <class Tag, class... Arguments>
struct Redirect<Tag, void (*)(VkCommandBuffer, Arguments...)> {
    static inline void (*next)(VkCommandBuffer, Arguments...) = nullptr;
    static inline const char* name = nullptr;

    static void call(VkCommandBuffer commands, Arguments... arguments) {
        next(note_command(commands, name), arguments...);
    }

    static PFN_vkVoidFunction over(PFN_vkVoidFunction function, const char* called) {
        next = reinterpret_cast<decltype(next)>(function);
        name = called;
        return reinterpret_cast<PFN_vkVoidFunction>(call);
    }
};

/// Returns the piece that it goes into.
template <class ImageBarrier>
VkCommandBuffer note_barrier(VkCommandBuffer commands, bool orders_all, std::span<const ImageBarrier> images) {
    Plan& plan = state().plans.at(commands);
    ++state().settings.commands;
    if (orders_all) {
        plan.after_barrier = true;
        plan.after_launch = false;
    }
    for (const ImageBarrier& image : images) plan.pieces.back().layouts.emplace_back(image.image, image.newLayout);
    return plan.pieces.back().commands;
}

void begin_piece(Plan& plan) {
    const vulkan::Device& device = state().hosts.at(plan.device)->device;
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    if (!plan.pool)
        plan.pool = device.create(device.vk.CreateCommandPool, device.vk.DestroyCommandPool, pool, "a pool");
    const VkCommandBufferAllocateInfo wanted{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = plan.pool.get(),
                                             .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    Piece& piece = plan.pieces.emplace_back();
    vulkan::check(device.vk.AllocateCommandBuffers(plan.device, &wanted, &piece.commands), "a piece's allocation");
    vulkan::check(device.vk.BeginCommandBuffer(piece.commands, &begin), "a piece's beginning");
}

/// Returns whether the device is still alive.
bool run_kernel(VkDevice device, const Piece& piece) {
    const std::shared_ptr<FunctionRecord> function = piece.function.lock();
    const std::shared_ptr<ModuleRecord> module = function ? function->module.lock() : nullptr;
    if (!expect(module != nullptr, "a launch's function and module must live until it has run")) return true;
    try {
        Host& host = *state().hosts.at(device);
        host.run([](VkCommandBuffer) {});
        run_launch(host, state().objects, module->loaded, piece.launch);
        ++state().settings.launches;
        return true;
    } catch (const Error& error) {
        state().settings.fault = error.what();
        return false;
    }
}

/// The first of the submits that it becomes has its waits, and the last its signals.
VkResult submit_in_pieces(VkQueue queue, const VkSubmitInfo& whole, VkFence fence) {
    const auto* given =
        in_chain<VkTimelineSemaphoreSubmitInfo>(whole.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    std::vector<VkCommandBuffer> batch;
    bool is_first = true;
    const auto flush = [&](bool is_last) {
        VkTimelineSemaphoreSubmitInfo values = given != nullptr ? *given : VkTimelineSemaphoreSubmitInfo{};
        VkSubmitInfo part = whole;
        if (given != nullptr) part.pNext = &values;
        if (!is_first) part.waitSemaphoreCount = values.waitSemaphoreValueCount = 0;
        if (!is_last) part.signalSemaphoreCount = values.signalSemaphoreValueCount = 0;
        part.commandBufferCount = static_cast<std::uint32_t>(batch.size());
        part.pCommandBuffers = batch.data();
        const VkResult result = NEXT(QueueSubmit)(queue, 1, &part, is_last ? fence : VK_NULL_HANDLE);
        is_first = false;
        batch.clear();
        return result;
    };
    for (VkCommandBuffer commands : std::span(whole.pCommandBuffers, whole.commandBufferCount)) {
        const Plan& plan = state().plans.at(commands);
        for (const Piece& piece : plan.pieces) {
            batch.push_back(piece.commands);
            for (const auto& [image, layout] : piece.layouts) {
                if (state().objects.images.contains(image)) state().objects.images.at(image).layout = layout;
            }
            if (!piece.launch.program) continue;
            if (const VkResult result = flush(false); result != VK_SUCCESS) return result;
            if (!run_kernel(plan.device, piece)) return VK_ERROR_DEVICE_LOST;
        }
    }
    return flush(true);
}

/// Whether a function has a call to one that the module only declares.
bool calls_external(const ptx::Module& module, const ptx::Function& function) {
    return std::ranges::any_of(function.instructions, [&](const ptx::Instruction& instruction) {
        return instruction.opcode == "call" &&
               std::ranges::any_of(instruction.operands, [&](const ptx::Operand& operand) {
                   return module.function(operand.name) != nullptr && !module.function(operand.name)->defined;
               });
    });
}

namespace hook {
// NOLINTBEGIN(readability-identifier-naming): each is named as the function that it stands in for.

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char* layer, std::uint32_t* count,
                                            VkExtensionProperties* out) {
    const std::scoped_lock lock(mutex);
    auto all = vulkan::enumerate<VkExtensionProperties>("the list of extensions",
                                                        NEXT(EnumerateDeviceExtensionProperties), device, layer);
    if (state().settings.offered)
        all.insert(all.end(), {{"VK_NV_cuda_kernel_launch", 2}, {"VK_NVX_image_view_handle", 2}});
    *count = static_cast<std::uint32_t>(all.size());
    if (out != nullptr) std::ranges::copy(all, out);
    return VK_SUCCESS;
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* out) {
    const std::scoped_lock lock(mutex);
    NEXT(GetPhysicalDeviceProperties2)(device, out);
    if (state().settings.series != 0) out->properties.driverVersion = state().settings.series << 22;
}

void GetPhysicalDeviceFormatProperties(VkPhysicalDevice device, VkFormat format, VkFormatProperties* out) {
    const std::scoped_lock lock(mutex);
    NEXT(GetPhysicalDeviceFormatProperties)(device, format, out);
    if (state().settings.filters_depth && is_depth(format) && out->optimalTilingFeatures != 0)
        out->optimalTilingFeatures |= VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
}

void GetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* out) {
    const std::scoped_lock lock(mutex);
    const HiddenFeatures features(out);
    NEXT(GetPhysicalDeviceFeatures2)(device, out);
    if (features.get() != nullptr && expect(state().settings.offered, "only offered features may be asked about"))
        features.get()->cudaKernelLaunchFeatures = VK_TRUE;
}

VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info, const VkAllocationCallbacks*,
                      VkDevice* out) {
    const std::scoped_lock lock(mutex);
    std::vector<const char*> extensions(info->ppEnabledExtensionNames,
                                        info->ppEnabledExtensionNames + info->enabledExtensionCount);
    const std::size_t asked = std::erase_if(extensions, [](std::string_view name) {
        return name == "VK_NV_cuda_kernel_launch" || name == "VK_NVX_image_view_handle";
    });
    if (asked > 0 && !state().settings.offered) return VK_ERROR_EXTENSION_NOT_PRESENT;
    if (asked > 0 && state().settings.fails_device) return VK_ERROR_INITIALIZATION_FAILED;
    VkDeviceCreateInfo plain = *info;
    plain.enabledExtensionCount = static_cast<std::uint32_t>(extensions.size());
    plain.ppEnabledExtensionNames = extensions.data();
    const HiddenFeatures features(&plain);
    expect(asked > 0 || features.get() == nullptr, "the feature needs its extension");
    const VkResult result = NEXT(CreateDevice)(physical, &plain, nullptr, out);
    const bool launches =
        asked == 2 && features.get() != nullptr && features.get()->cudaKernelLaunchFeatures == VK_TRUE;
    if (result != VK_SUCCESS || !launches) return result;

    ApplicationDevice application{.vulkan = {state().instance, physical, *out}, .create_info = &plain};
    reinterpret_cast<PFN_vkGetDeviceQueue>(NEXT(GetDeviceProcAddr)(*out, "vkGetDeviceQueue"))(
        *out, 0, 0, &application.vulkan.queue);
    state().hosts[*out] = std::make_unique<Host>(state().load, application);
    return result;
}

void DestroyDevice(VkDevice device, const VkAllocationCallbacks*) {
    const std::scoped_lock lock(mutex);
    std::erase_if(state().plans, [&](const auto& entry) { return entry.second.device == device; });
    if (state().hosts.erase(device) > 0 && state().hosts.empty())
        expect(state().modules.empty() && state().functions.empty(), "modules and functions must be destroyed");
    NEXT(DestroyDevice)(device, nullptr);
}

// Images and buffers get the usage that lets the double copy them.
VkResult CreateImage(VkDevice device, const VkImageCreateInfo* info, const VkAllocationCallbacks*, VkImage* out) {
    const std::scoped_lock lock(mutex);
    VkImageCreateInfo copyable = *info;
    if ((info->usage & (VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT)) != 0)
        copyable.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    if ((info->usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0) copyable.usage |= VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    const VkResult result = NEXT(CreateImage)(device, &copyable, nullptr, out);
    if (result == VK_SUCCESS) state().objects.images[*out] = {*info};
    return result;
}

VkResult CreateBuffer(VkDevice device, const VkBufferCreateInfo* info, const VkAllocationCallbacks*, VkBuffer* out) {
    const std::scoped_lock lock(mutex);
    VkBufferCreateInfo copyable = *info;
    // Addresses are the double's own.
    if ((info->usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0) {
        copyable.usage &= ~VkBufferUsageFlags{VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
        copyable.usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    }
    const VkResult result = NEXT(CreateBuffer)(device, &copyable, nullptr, out);
    if (result != VK_SUCCESS) return result;
    state().objects.buffers[*out] = {info->size, info->usage, state().objects.next_address};
    state().objects.next_address += address_spacing;
    return result;
}

VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks*,
                        VkDeviceMemory* out) {
    const std::scoped_lock lock(mutex);
    const VkResult result = NEXT(AllocateMemory)(device, info, nullptr, out);
    if (result != VK_SUCCESS) return result;
    const auto* flags = in_chain<VkMemoryAllocateFlagsInfo>(info->pNext, VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
    state().addressable.erase(*out);
    if (flags != nullptr && (flags->flags & VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT) != 0)
        state().addressable.insert(*out);
    return result;
}

VkResult BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
    const std::scoped_lock lock(mutex);
    if ((state().objects.buffers.at(buffer).usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0)
        expect(state().addressable.contains(memory),
               "a buffer with an address needs memory that was allocated for one");
    return NEXT(BindBufferMemory)(device, buffer, memory, offset);
}

VkDeviceAddress GetBufferDeviceAddress(VkDevice device, const VkBufferDeviceAddressInfo* info) {
    const std::scoped_lock lock(mutex);
    const BufferRecord& buffer = state().objects.buffers.at(info->buffer);
    expect(state().hosts.at(device)->device.enabled.buffer_addresses, "an address needs bufferDeviceAddress");
    expect((buffer.usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0, "an address needs its usage");
    return buffer.address;
}

VkResult CreateImageView(VkDevice device, const VkImageViewCreateInfo* info, const VkAllocationCallbacks*,
                         VkImageView* out) {
    const std::scoped_lock lock(mutex);
    const VkResult result = NEXT(CreateImageView)(device, info, nullptr, out);
    const auto image = state().objects.images.find(info->image);
    if (result != VK_SUCCESS || image == state().objects.images.end()) return result;
    const auto* only =
        in_chain<VkImageViewUsageCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO);
    state().objects.views[*out] = {*info, only != nullptr ? only->usage : image->second.info.usage};
    return result;
}

VkResult CreateSampler(VkDevice device, const VkSamplerCreateInfo* info, const VkAllocationCallbacks*, VkSampler* out) {
    const std::scoped_lock lock(mutex);
    const VkResult result = NEXT(CreateSampler)(device, info, nullptr, out);
    if (result == VK_SUCCESS) state().objects.samplers[*out] = sampler_of(*info);
    return result;
}

void DestroyImage(VkDevice device, VkImage image, const VkAllocationCallbacks*) {
    const std::scoped_lock lock(mutex);
    state().objects.images.erase(image);
    for (auto& [view, record] : state().objects.views) {
        if (record.info.image == image) record.info.image = VK_NULL_HANDLE;
    }
    NEXT(DestroyImage)(device, image, nullptr);
}

void DestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks*) {
    const std::scoped_lock lock(mutex);
    state().objects.buffers.erase(buffer);
    NEXT(DestroyBuffer)(device, buffer, nullptr);
}

void DestroyImageView(VkDevice device, VkImageView view, const VkAllocationCallbacks*) {
    const std::scoped_lock lock(mutex);
    state().objects.views.erase(view);
    std::erase_if(state().objects.handles, [&](const auto& entry) { return entry.second.view == view; });
    NEXT(DestroyImageView)(device, view, nullptr);
}

void DestroySampler(VkDevice device, VkSampler sampler, const VkAllocationCallbacks*) {
    const std::scoped_lock lock(mutex);
    state().objects.samplers.erase(sampler);
    std::erase_if(state().objects.handles, [&](const auto& entry) { return entry.second.sampler == sampler; });
    NEXT(DestroySampler)(device, sampler, nullptr);
}

std::uint32_t GetImageViewHandleNVX(VkDevice, const VkImageViewHandleInfoNVX* info) {
    const std::scoped_lock lock(mutex);
    Objects& objects = state().objects;
    if (!expect(objects.views.contains(info->imageView), "a handle needs a live view")) return 0;
    const auto& [view, usage] = objects.views.at(info->imageView);
    if (!expect(objects.images.contains(view.image), "a handle needs a live image")) return 0;
    expect(objects.images.at(view.image).info.samples == VK_SAMPLE_COUNT_1_BIT, "a kernel cannot read samples");
    expect(std::has_single_bit(view.subresourceRange.aspectMask), "a handle's view must have one aspect");
    const bool is_surface = info->descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    const bool swizzled = std::array{view.components.r, view.components.g, view.components.b, view.components.a} !=
                          std::array<VkComponentSwizzle, 4>{};
    if (is_surface) {
        expect((usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0, "a surface needs storage usage");
        expect(view.subresourceRange.levelCount == 1 && !swizzled, "a surface is one level, with no swizzle");
    } else {
        expect(info->descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, "a texture is a view and a sampler");
        expect((usage & VK_IMAGE_USAGE_SAMPLED_BIT) != 0, "a texture needs sampled usage");
        if (!expect(objects.samplers.contains(info->sampler), "a texture needs a live sampler")) return 0;
        const Sampler& sampler = objects.samplers.at(info->sampler);
        const bool is_plain = view.viewType <= VK_IMAGE_VIEW_TYPE_2D && view.subresourceRange.levelCount == 1;
        expect(sampler.normalized || is_plain, "texel coordinates need a 1D or 2D view of one level");
        expect(!swizzled || sampler.border == std::array<float, 4>{}, "a border colour needs a view with no swizzle");
    }
    const HandleRecord wanted{info->imageView, is_surface ? VK_NULL_HANDLE : info->sampler};
    for (const auto& [value, known] : objects.handles) {
        if (known.view == wanted.view && known.sampler == wanted.sampler) return static_cast<std::uint32_t>(value);
    }
    objects.handles[objects.next_handle] = wanted;
    return objects.next_handle++;
}

VkResult CreateCudaModuleNV(VkDevice, const nv::ModuleInfo* info, const VkAllocationCallbacks*, nv::Module* out) {
    const std::scoped_lock lock(mutex);
    const std::string_view text(static_cast<const char*>(info->ptx), info->size);
    expect(static_cast<int>(info->type) == 1000307000, "a module's info has its own type");
    if (!expect(!text.empty() && text.find('\0') == text.size() - 1, "the size of PTX counts its final NUL"))
        return VK_ERROR_INITIALIZATION_FAILED;
    state().settings.last_ptx = text.substr(0, text.size() - 1);
    const auto module = std::make_shared<ModuleRecord>(state().settings.last_ptx);
    if (state().settings.refuses_externals && !std::ranges::all_of(module->parsed->functions, &ptx::Function::defined))
        return VK_ERROR_INITIALIZATION_FAILED;
    ++state().settings.modules;
    *out = reinterpret_cast<nv::Module>(module.get());
    state().modules[*out] = module;
    return VK_SUCCESS;
}

VkResult CreateCudaFunctionNV(VkDevice device, const nv::FunctionInfo* info, const VkAllocationCallbacks*,
                              nv::Function* out) {
    const std::scoped_lock lock(mutex);
    expect(static_cast<int>(info->type) == 1000307001, "a function's info has its own type");
    const std::shared_ptr<ModuleRecord>& module = state().modules.at(info->module);
    const ptx::Function* kernel = module->parsed->function(info->name);
    if (kernel == nullptr || !kernel->entry) return VK_ERROR_INITIALIZATION_FAILED;
    expect(!calls_external(*module->parsed, *kernel), "a kernel cannot call an external function");
    const auto function = std::make_shared<FunctionRecord>(
        FunctionRecord{device, module, ptx::signature_of(*module->parsed, *kernel), module->loaded.compile(*kernel)});
    *out = reinterpret_cast<nv::Function>(function.get());
    state().functions[*out] = function;
    return VK_SUCCESS;
}

void DestroyCudaModuleNV(VkDevice, nv::Module module, const VkAllocationCallbacks*) {
    const std::scoped_lock lock(mutex);
    expect(state().modules.erase(module) == 1, "only a live module can be destroyed");
}

void DestroyCudaFunctionNV(VkDevice, nv::Function function, const VkAllocationCallbacks*) {
    const std::scoped_lock lock(mutex);
    expect(!state().functions.at(function)->module.expired(), "a function must be destroyed before its module");
    state().functions.erase(function);
}

void CmdCudaLaunchKernelNV(VkCommandBuffer commands, const nv::LaunchInfo* info) {
    const std::scoped_lock lock(mutex);
    Plan& plan = state().plans.at(commands);
    const std::shared_ptr<FunctionRecord>& function = state().functions.at(info->function);
    const ptx::Signature& signature = function->signature;
    const VkPhysicalDeviceLimits& limits = state().hosts.at(function->device)->device.adapter.properties.limits;
    ++state().settings.commands;
    expect(static_cast<int>(info->type) == 1000307002, "a launch's info has its own type");
    expect(plan.after_barrier, "a barrier for all commands must come before a launch");
    expect(info->shared_bytes <= limits.maxComputeSharedMemorySize, "shared memory must be within Vulkan's limit");
    for (std::size_t axis = 0; axis < 3; ++axis)
        expect(info->grid[axis] <= limits.maxComputeWorkGroupCount[axis], "a grid must be within Vulkan's limits");
    if (!expect(!plan.rendering, "a launch must be outside a render pass")) return;
    if (!expect(info->parameter_count == signature.parameters.size() && info->extra_count == 0,
                "a launch has one pointer for each parameter")) {
        return;
    }

    Piece& piece = plan.pieces.back();
    piece.function = function;
    piece.launch = {.program = function->program,
                    .config = {{info->grid[0], info->grid[1], info->grid[2]},
                               {info->block[0], info->block[1], info->block[2]},
                               info->shared_bytes},
                    .arguments = std::vector<std::byte>(signature.size)};
    for (std::size_t i = 0; i < info->parameter_count; ++i) {
        std::copy_n(static_cast<const std::byte*>(info->parameters[i]), signature.parameters[i].size,
                    &piece.launch.arguments[signature.parameters[i].offset]);
    }
    NEXT(EndCommandBuffer)(piece.commands);
    plan.device = function->device;
    plan.after_barrier = false;
    plan.after_launch = true;
    begin_piece(plan);
}

void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to,
                        VkDependencyFlags flags, std::uint32_t memory_count, const VkMemoryBarrier* memory,
                        std::uint32_t buffer_count, const VkBufferMemoryBarrier* buffers, std::uint32_t image_count,
                        const VkImageMemoryBarrier* images) {
    const std::scoped_lock lock(mutex);
    constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    const bool orders_all = (from & to & VK_PIPELINE_STAGE_ALL_COMMANDS_BIT) != 0 && memory_count > 0 &&
                            (memory->srcAccessMask & VK_ACCESS_MEMORY_WRITE_BIT) != 0 &&
                            (memory->dstAccessMask & any_access) == any_access;
    NEXT(CmdPipelineBarrier)(note_barrier(commands, orders_all, std::span(images, image_count)), from, to, flags,
                             memory_count, memory, buffer_count, buffers, image_count, images);
}

void CmdPipelineBarrier2(VkCommandBuffer commands, const VkDependencyInfo* info) {
    const std::scoped_lock lock(mutex);
    const std::span images(info->pImageMemoryBarriers, info->imageMemoryBarrierCount);
    NEXT(CmdPipelineBarrier2)(note_barrier(commands, false, images), info);
}

VkResult BeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
    const std::scoped_lock lock(mutex);
    state().plans[commands] = {.pieces = {{commands}}};
    return NEXT(BeginCommandBuffer)(commands, info);
}

VkResult EndCommandBuffer(VkCommandBuffer commands) {
    const std::scoped_lock lock(mutex);
    const Plan& plan = state().plans.at(commands);
    expect(!plan.after_launch, "a barrier for all commands must follow a launch");
    return NEXT(EndCommandBuffer)(plan.pieces.back().commands);
}

VkResult QueueSubmit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* submits, VkFence fence) {
    const std::scoped_lock lock(mutex);
    if (count == 0) return NEXT(QueueSubmit)(queue, 0, nullptr, fence);
    for (std::uint32_t i = 0; i < count; ++i) {
        const VkResult result = submit_in_pieces(queue, submits[i], i + 1 == count ? fence : VK_NULL_HANDLE);
        if (result != VK_SUCCESS) return result;
    }
    return VK_SUCCESS;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name);

/// What stands in for a function of the loader below.
PFN_vkVoidFunction over(std::string_view name, PFN_vkVoidFunction function) {
    if (function == nullptr) return nullptr;
    state().next[std::string(name)] = function;
    // clang-format off
#define HOOK(call) if (name == "vk" #call) return reinterpret_cast<PFN_vkVoidFunction>(PFN_vk##call{call});
    HOOK(EnumerateDeviceExtensionProperties) HOOK(GetPhysicalDeviceProperties2) HOOK(GetPhysicalDeviceFeatures2)
    HOOK(CreateDevice) HOOK(DestroyDevice) HOOK(GetDeviceProcAddr) HOOK(CreateImage) HOOK(DestroyImage) HOOK(CreateBuffer)
    HOOK(DestroyBuffer) HOOK(AllocateMemory) HOOK(BindBufferMemory) HOOK(GetBufferDeviceAddress) HOOK(CreateImageView)
    HOOK(DestroyImageView) HOOK(CreateSampler) HOOK(DestroySampler) HOOK(BeginCommandBuffer) HOOK(EndCommandBuffer)
    HOOK(CmdPipelineBarrier) HOOK(CmdPipelineBarrier2) HOOK(QueueSubmit) HOOK(GetPhysicalDeviceFormatProperties)
#undef HOOK
    if (!name.starts_with("vkCmd")) return function;
#define REDIRECT(call) if (name == "vk" #call) return Redirect<struct call##_tag, PFN_vk##call>::over(function, "vk" #call);
    TEXELINK_DEVICE_FUNCTIONS(REDIRECT) REDIRECT(CmdUpdateBuffer)
    REDIRECT(CmdBeginRenderPass) REDIRECT(CmdClearAttachments) REDIRECT(CmdEndRenderPass)
#undef REDIRECT
        // clang-format on
        // It would go into the wrong piece.
        return nullptr;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
    const std::scoped_lock lock(mutex);
    const std::string_view wanted = name;
    // clang-format off
#define OFFER(call) if (wanted == "vk" #call) return state().hosts.contains(device) ? reinterpret_cast<PFN_vkVoidFunction>(call) : nullptr;
    OFFER(CreateCudaModuleNV) OFFER(DestroyCudaModuleNV) OFFER(CreateCudaFunctionNV) OFFER(DestroyCudaFunctionNV)
    OFFER(CmdCudaLaunchKernelNV) OFFER(GetImageViewHandleNVX)
#undef OFFER
        // clang-format on
        return over(name, NEXT(GetDeviceProcAddr)(device, name));
}

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name) {
    const std::scoped_lock lock(mutex);
    if (instance != VK_NULL_HANDLE) state().instance = instance;
    return over(name, state().load(instance, name));
}

// NOLINTEND(readability-identifier-naming)
}  // namespace hook

#undef NEXT

}  // namespace

bool expect(bool holds, const std::string& rule) {
    if (!holds) state().violations.push_back(rule);
    return holds;
}

}  // namespace queue

void use_kernel_launch(ContextOptions& options) {
    const platform::Library library(std::array<std::string, 1>{platform::vulkan_library});
    const auto system = reinterpret_cast<PFN_vkGetInstanceProcAddr>(library.symbol("vkGetInstanceProcAddr"));
    const std::scoped_lock lock(queue::mutex);
    queue::state() = {.load = options.vulkan_loader != nullptr ? options.vulkan_loader : system};
    options.vulkan_loader = queue::hook::GetInstanceProcAddr;
    options.vulkan_device = "llvmpipe";
    options.in_queue = true;
}

KernelLaunchDouble& kernel_launch_double() { return queue::state().settings; }

std::vector<std::string> take_kernel_launch_violations() {
    const std::scoped_lock lock(queue::mutex);
    return std::exchange(queue::state().violations, {});
}

}  // namespace texelink::test
