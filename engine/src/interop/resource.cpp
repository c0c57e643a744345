// What images and buffers have in common: the order of their uses, their texture objects, and copies to and from the
// host.

#include "interop/resource.hpp"

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "interop/handoff.hpp"

namespace texelink::detail {
namespace {

/// A texture object that its resource has let go, until no work can use it.
class RetiredTexture {
public:
    RetiredTexture(Resource& resource, std::uint64_t handle) : resource_(resource.weak_from_this()), handle_(handle) {}
    RetiredTexture(const RetiredTexture&) = delete;
    RetiredTexture& operator=(const RetiredTexture&) = delete;
    ~RetiredTexture() {
        if (const std::shared_ptr<Resource> resource = resource_.lock()) resource->side->destroy_texture(handle_);
    }

private:
    std::weak_ptr<Resource> resource_;
    std::uint64_t handle_;
};

}  // namespace

void Resource::require_vulkan_owns(const Core& user, std::string_view action) const {
    if (&user != &core) fail(ErrorCode::invalid_argument, "{} belongs to another context", label);
    if (holder != nullptr)
        fail(ErrorCode::invalid_argument, "{} cannot be {} while {} has it; acquire it first", label, action,
             holder->describe());
}

void Resource::order_use(VkCommandBuffer commands, Effect effect, std::string_view action) {
    require_vulkan_owns(core, action);
    const std::uint64_t recording = core.devices.submitter.recording_number(commands);
    if (recording != 0 || commands == VK_NULL_HANDLE) is_used_by_library = true;
    if (recording == 0 && commands != VK_NULL_HANDLE) core.devices.submitter.submit_batch();
    for (const RecordedUse& earlier : recorded_uses) {
        if (earlier.recording == recording || (effect == Effect::reads && earlier.effect == Effect::reads)) continue;
        const std::string_view obstacle = core.devices.submitter.submit_early(earlier.recording);
        if (obstacle.empty()) continue;
        fail(ErrorCode::invalid_argument, "{} cannot be {} until the frame that uses it is submitted: {}", label,
             action, obstacle);
    }
    std::erase_if(recorded_uses,
                  [&](const RecordedUse& use) { return !core.devices.submitter.is_open(use.recording); });
    if (recording == 0) return;
    const auto own = std::ranges::find(recorded_uses, recording, &RecordedUse::recording);
    if (own == recorded_uses.end()) {
        recorded_uses.push_back({recording, effect});
    } else if (effect == Effect::writes) {
        own->effect = effect;
    }
}

void Resource::order_use_now(Effect effect, std::string_view action) {
    core.passes.throw_unheard_fault();
    order_use(VK_NULL_HANDLE, effect, action);
    require_application_submitted(action);
}

// Vulkan cannot say whether a command buffer has been submitted, only whether it has run. So this waits for the queue.
void Resource::require_application_submitted(std::string_view action) const {
    if (core.devices.markers.is_reached(application_use)) return;
    core.loss.require_alive();
    core.queue().wait_for_submits();
    if (core.devices.markers.is_reached(application_use)) return;
    fail(ErrorCode::invalid_argument,
         "{} cannot be {} until your command buffer with its last acquire() or copy() is submitted", label, action);
}

// Context::record() may use any resource from any thread, where the batch cannot be submitted. So a context that has
// it keeps none.
void Resource::expose() {
    if (core.options.in_queue) return;
    const bool was_exposed = is_exposed.exchange(true);
    if (!was_exposed) core.devices.submitter.submit_batch();
}

void Resource::queue_fill(std::size_t bytes, const std::function<void(VkCommandBuffer)>& record) const {
    core.devices.submitter.add_to_batch(bytes, record);
    if (is_exposed || core.options.in_queue) core.devices.submitter.submit_batch();
}

void Resource::require_takes_uploads() const {
    if (!takes_copies())
        fail(ErrorCode::invalid_argument, "{} cannot be uploaded to: it lacks the usage TRANSFER_DST", label);
}

void Resource::settle_transport() {
    if (!attach) return;
    attach();
    attach = nullptr;
}

ExecutorResource& Resource::executor_side() {
    settle_transport();
    if (side) return *side;
    fail(ErrorCode::invalid_argument, "{} has the transport none, so it is for Vulkan alone", label);
}

LeasedTexture Resource::texture_object(const Sampler& sampler, VkFormat format, Geometry geometry) {
    auto& entry = textures.get(sampler, format, [&] {
        ExecutorResource& shared = executor_side();
        validate(sampler, geometry);
        const FormatInfo& texels = format_info(format);
        if (sampler.read_element && (texels.type == ChannelType::sfloat || texels.bits == 10)) {
            fail(ErrorCode::invalid_argument,
                 "read=element gives the codes of 8-bit and 16-bit normalized formats, and {} is {}", label,
                 texels.name);
        }
        return TextureObject{core.on_executor(
            [&] { return shared.create_texture(hardware_sampler(sampler, texels, geometry), texels); })};
    });
    LeasedTexture texture{entry.object.handle, entry.object.lease.lock()};
    if (entry.stays || texture.lease) return texture;
    texture.lease = std::make_shared<bool>();
    entry.object.lease = texture.lease;
    textures.trim([&](const TextureObject& old) {
        if (!old.lease.expired()) return false;
        core.retired.retire(std::make_shared<RetiredTexture>(*this, old.handle));
        return true;
    });
    return texture;
}

void stage_upload(Resource& resource, std::span<const std::byte> bytes,
                  const std::function<void(VkCommandBuffer, VkBuffer)>& record) {
    Core& core = resource.core;
    resource.require_takes_uploads();
    resource.order_use_now(Effect::writes, "uploaded to");
    core.collect();
    auto source = std::make_shared<vulkan::DeviceBuffer>(
        vulkan::create_buffer(core.devices.device, bytes.size(), 0, vulkan::Placement::mapped));
    std::ranges::copy(bytes, source->memory.mapped);
    resource.queue_fill(bytes.size(), [&](VkCommandBuffer commands) { record(commands, source->handle.get()); });
    core.retired.retire_submitted(std::move(source));
}

void download(Resource& resource, std::span<std::byte> to) {
    Core& core = resource.core;
    resource.order_use_now(Effect::reads, "downloaded");
    core.loss.require_alive();
    auto target = std::make_shared<vulkan::DeviceBuffer>(
        vulkan::create_buffer(core.devices.device, to.size(), 0, vulkan::Placement::mapped));
    vulkan::Recording recording(core.devices.submitter);
    core.devices.device.barrier(recording.get());
    resource.record_copy_to(recording.get(), target->handle.get());
    core.devices.device.barrier(recording.get());
    const std::uint64_t value = recording.submit();
    try {
        core.queue().wait(value);
    } catch (...) {
        core.retired.retire_submitted(std::move(target));
        throw;
    }
    std::memcpy(to.data(), target->memory.mapped, to.size());
}

}  // namespace texelink::detail
