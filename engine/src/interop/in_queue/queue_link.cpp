#include "interop/in_queue/queue_link.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/profiler.hpp"
#include "interop/in_queue/foreign.hpp"
#include "interop/in_queue/kernels.hpp"
#include "interop/stand_in.hpp"
#include "vulkan/labels.hpp"

namespace texelink::detail {
namespace {

// Image::texture() and its like take no pass, and must give each link's own handles.
thread_local QueueLink* collecting = nullptr;

template <class View>
std::shared_ptr<Resource> resource_of(const View& view) {
    std::shared_ptr<Resource> resource = Access::resource(view);
    if (!resource) fail(ErrorCode::invalid_argument, "this handle is of something that has been destroyed");
    return resource;
}

void require_same_formatted_stores(const KernelState& kernel, std::span<const Argument> given) {
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (given[i].kind() != Argument::Kind::surface) continue;
        if (std::ranges::none_of(kernel.signature.parameters[i].uses, &ptx::HandleUse::formatted)) continue;
        const auto& image = dynamic_cast<const ImageState&>(*resource_of(Access::value<Surface>(given[i])));
        if (!converts_differently_in_queue(image)) continue;
        fail(ErrorCode::unsupported,
             "kernel '{}' writes {} with sust.p, which would convert differently in the queue; use a typed surface",
             kernel.signature.name, image.label);
    }
}

}  // namespace

QueueLink::Scope::Scope(QueueLink* link) : outer_(std::exchange(collecting, link)) {}
QueueLink::Scope::~Scope() { collecting = outer_; }

QueueLink* QueueLink::here(const Resource& resource) {
    return collecting != nullptr && collecting->core_.get() == &resource.core ? collecting : nullptr;
}

QueueLink::QueueLink(std::shared_ptr<Core> core, ListRef<Use> uses, const RecordOptions& options)
    : core_(std::move(core)), pass_(*core_, uses, options.name, *this), is_timed_(options.timed) {
    for (const auto& [resource, write] : pass_.held) {
        if (resource->image.handle || resource->buffer.handle) continue;
        fail(ErrorCode::unsupported, "{} is not in Vulkan's memory, so the queue cannot reach it; use a hand-off",
             resource->label);
    }
    const bool has_clock = device().adapter.properties.limits.timestampComputeAndGraphics == VK_TRUE;
    if (is_timed_ || (has_clock && core_->watchers.any())) timer_ = std::make_unique<QueueTimer>(device());
}

QueueLink::~QueueLink() {
    core_->watchers.tell([&](Watcher& watcher) {
        try {
            if (pass_.stage != Pass::Stage::computed) return;
            watcher.after_queue(pass_, timer_ ? timer_->milliseconds() : std::nullopt);
        } catch (const std::exception& error) {
            core_->options.log(LogLevel::info, error.what());
        }
    });
    for (Scratch& scratch : scratch_) {
        std::erase_if(pass_.held, [&](const Held& held) { return held.resource == scratch.buffer; });
        core_->queue_pools.return_scratch(std::move(scratch.buffer));
    }
}

void QueueLink::collect(const FunctionRef<void(ComputePass&)>& launches) {
    const ProfilerRange range(pass_.title());
    const Scope scope(this);
    pass_.stage = Pass::Stage::computing;
    const RecordedScope recorded(pass_, true);
    pass_.call(launches);
    pass_.stage = Pass::Stage::computed;
}

void QueueLink::record(VkCommandBuffer commands) const {
    const vulkan::Label label(device(), commands, pass_.title());
    if (timer_) timer_->record_start(commands);
    for (ImageState* image : multisampled_) record_resolve(*image, commands);
    layouts_.record_entry(device(), commands);
    for (const auto& [buffer, contents] : scratch_) {
        if (contents.empty()) {
            device().vk.CmdFillBuffer(commands, buffer->buffer.handle.get(), 0, VK_WHOLE_SIZE, 0);
        } else {
            device().nv.CmdUpdateBuffer(commands, buffer->buffer.handle.get(), 0, contents.size(), contents.data());
        }
    }
    for (const Step& step : steps_) {
        if (&step != &steps_.front() || !scratch_.empty()) device().barrier(commands);
        vulkan::nv::LaunchInfo info = step.info;
        info.parameter_count = step.parameters.size();
        info.parameters = step.parameters.data();
        device().nv.CmdCudaLaunchKernelNV(commands, &info);
    }
    layouts_.record_exit(device(), commands);
    if (timer_) timer_->record_stop(commands);
}

std::optional<double> QueueLink::milliseconds() const {
    if (!is_timed_) fail(ErrorCode::invalid_argument, "{} has no time; record it with .timed = true", pass_.describe());
    return timer_->milliseconds();
}

void QueueLink::require_listed(const Resource& resource) const {
    pass_.expect(Pass::Stage::computing, "a use of the ComputePass");
    if (pass_.find(resource) != nullptr) return;
    fail(ErrorCode::invalid_argument, "{} cannot use {}. List it under reads() or writes()", pass_.describe(),
         resource.label);
}

ImageState& QueueLink::image_for(Resource& resource) {
    require_listed(resource);
    auto* image = dynamic_cast<ImageState*>(&resource);
    if (image == nullptr) {
        fail(ErrorCode::unsupported,
             "{} cannot be a texture in the queue, where only images have handles; read it through pointer()",
             resource.label);
    }
    return *image;
}

std::uint64_t QueueLink::handle_for(const Resource& resource, VkImageView view, QueuePools::SharedSampler sampler) {
    for (const Handle& known : handles_) {
        if (known.view == view && known.sampler == sampler) return known.value;
    }
    const VkImageViewHandleInfoNVX info{
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_HANDLE_INFO_NVX,
        .imageView = view,
        .descriptorType = sampler ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
        .sampler = sampler ? sampler->get() : VK_NULL_HANDLE};
    const std::uint32_t value = device().nv.GetImageViewHandleNVX(device().handle(), &info);
    if (value == 0) fail(ErrorCode::unsupported, "vkGetImageViewHandleNVX gives no handle for {}", resource.label);
    handles_.push_back({view, std::move(sampler), value});
    return value;
}

bool QueueLink::has_given(std::uint64_t handle) const {
    return std::ranges::count(handles_, handle, &Handle::value) > 0;
}

Texture QueueLink::texture(Resource& resource, const Sampler& sampler) {
    ImageState& image = image_for(resource);
    const bool is_multisampled = image.samples != VK_SAMPLE_COUNT_1_BIT;
    const ImageState& texels = is_multisampled ? resolved_image(image) : image;
    const Sampler state = queue_sampler(image, texels, sampler);
    auto [view, facts] = image.queue_views.sampled(image, texels, state);
    facts.handle = handle_for(resource, view, core_->queue_pools.sampler(state, texels.desc.format));
    layouts_.add(texels, false);
    if (is_multisampled) multisampled_.insert(&image);
    return Access::view<Texture>(resource.weak_from_this(), facts, {}, {.sampler = sampler, .in_queue = true});
}

Surface QueueLink::surface(Resource& resource, std::uint32_t level) {
    ImageState& image = image_for(resource);
    auto [view, facts] = image.queue_views.storage(image, level);
    facts.handle = handle_for(resource, view, nullptr);
    layouts_.add(image, true);
    return Access::view<Surface>(resource.weak_from_this(), facts, {}, {.level = level, .in_queue = true});
}

DevicePointer QueueLink::pointer(Resource& resource, std::size_t offset) {
    require_listed(resource);
    const auto& buffer = dynamic_cast<const BufferState&>(resource);
    if ((buffer.desc.usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) == 0) {
        fail(ErrorCode::unsupported,
             "{} has no address in the queue: it was created without VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT",
             buffer.label);
    }
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer.buffer.handle.get()};
    const VkDeviceAddress start = device().nv.GetBufferDeviceAddress(device().handle(), &info);
    return Access::pointer(resource.weak_from_this(), start + offset, {.offset = offset, .in_queue = true});
}

void QueueLink::require_executor(const Pass& pass, std::string_view what) const {
    fail(ErrorCode::unsupported,
         "{} needs the executor, and {} runs in the Vulkan queue; use a hand-off, as Context::release() begins", what,
         pass.describe());
}

ImageHandle QueueLink::handle(const Texture& view) {
    return Access::data(texture(*resource_of(view), Access::origin(view).sampler));
}

ImageHandle QueueLink::handle(const Surface& view) {
    return Access::data(surface(*resource_of(view), Access::origin(view).level));
}

std::uint64_t QueueLink::address(const DevicePointer& given) {
    return Access::address(pointer(*resource_of(given), Access::origin(given).offset));
}

std::string QueueLink::find_foreign(const ptx::Parameter& parameter, const Argument& plain) const {
    std::string found =
        find_foreign_handle(pass_.held, parameter, plain, [&](std::uint64_t handle) { return has_given(handle); });
    return found.empty() ? find_executor_address(pass_.held, parameter, plain) : found;
}

DevicePointer QueueLink::scratch(Pass& pass, std::size_t bytes, std::span<const std::byte> contents) {
    scratch_.push_back({core_->queue_pools.take_scratch(bytes), {contents.begin(), contents.end()}});
    pass.held.push_back({scratch_.back().buffer, true});
    return pointer(*scratch_.back().buffer, 0);
}

void QueueLink::launch(Pass& /*pass*/, const Launch& launch, std::span<const Argument> given) {
    const KernelState& kernel = launch.kernel;
    require_same_formatted_stores(kernel, given);
    const auto& [grid, block, shared_bytes] = launch.config;
    Step step{.info = {.function = kernel.module->in_queue->function_for(kernel, launch.config),
                       .grid = {grid.x, grid.y, grid.z},
                       .block = {block.x, block.y, block.z},
                       .shared_bytes = shared_bytes},
              .arguments = {launch.arguments.begin(), launch.arguments.end()}};
    for (const ptx::Parameter& parameter : kernel.signature.parameters)
        step.parameters.push_back(&step.arguments[parameter.offset]);
    steps_.push_back(std::move(step));
}

}  // namespace texelink::detail
