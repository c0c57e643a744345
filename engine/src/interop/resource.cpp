// What images and buffers have in common: the choice of transport, ownership, and copies to and from the host.

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "interop/pass.hpp"

namespace texelink::detail {
namespace {

using vulkan::Placement;

struct Remains {
    vulkan::DeviceImage image;
    vulkan::DeviceBuffer buffer;
    vulkan::DeviceBuffer staging;
    std::unique_ptr<ExecutorResource> side;
};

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

Route route_for(const Core& core, Transport transport) {
    if (transport == Transport::none) return {transport, Placement::device, std::nullopt};
    if (transport == Transport::host) return {transport, Placement::device, Placement::mapped};
    if (transport == Transport::shared && core.traits.works_in_mapped_memory)
        return {transport, Placement::mapped, std::nullopt};
    if (!core.export_obstacle.empty()) throw Error(ErrorCode::unsupported, core.export_obstacle);
    if (transport == Transport::shared) return {transport, Placement::exported, std::nullopt};
    return {transport, Placement::device, Placement::exported};
}

/// A context that cannot share at all says so once; a single resource that falls back is news each time.
void report_fallback(const Resource& resource) {
    Core& core = resource.core;
    const bool known = core.fallback_reported && !core.export_obstacle.empty();
    core.fallback_reported = true;
    core.options.log(known ? LogLevel::info : LogLevel::warning,
                     fmt::format("{} is copied by the {} transport; {}", resource.label, to_string(resource.transport),
                                 resource.reason));
}

}  // namespace

void Resource::require_vulkan_owns(const Core& user, std::string_view action) const {
    if (&user != &core) fail(ErrorCode::invalid_argument, "{} belongs to another context", label);
    if (holder != nullptr)
        fail(ErrorCode::invalid_argument, "{} cannot be {} while {} has it; acquire it first", label, action,
             holder->describe());
}

void Resource::order_use(VkCommandBuffer commands, Effect effect, std::string_view action) {
    require_vulkan_owns(core, action);
    const std::uint64_t recording = core.submitter.recording_number(commands);
    for (const RecordedUse& earlier : recorded_uses) {
        if (earlier.recording == recording || (effect == Effect::reads && earlier.effect == Effect::reads)) continue;
        const std::string_view obstacle = core.submitter.submit_early(earlier.recording);
        if (obstacle.empty()) continue;
        fail(ErrorCode::invalid_argument, "{} cannot be {} until the frame that uses it is submitted: {}", label,
             action, obstacle);
    }
    std::erase_if(recorded_uses, [&](const RecordedUse& use) { return !core.submitter.is_open(use.recording); });
    if (recording == 0) return;
    const auto own = std::ranges::find(recorded_uses, recording, &RecordedUse::recording);
    if (own == recorded_uses.end()) {
        recorded_uses.push_back({recording, effect});
    } else if (effect == Effect::writes) {
        own->effect = effect;
    }
}

void Resource::order_use_now(Effect effect, std::string_view action) {
    core.throw_unheard_fault();
    order_use(VK_NULL_HANDLE, effect, action);
    require_application_submitted(action);
}

// Vulkan cannot say whether a command buffer has been submitted, only whether it has run. So this waits for the queue.
void Resource::require_application_submitted(std::string_view action) const {
    if (core.markers.is_reached(application_use)) return;
    core.require_alive();
    core.wait_for_queue();
    if (core.markers.is_reached(application_use)) return;
    fail(ErrorCode::invalid_argument,
         "{} cannot be {} until your command buffer with its last acquire() or copy() is submitted", label, action);
}

ExecutorResource& Resource::executor_side() const {
    if (side) return *side;
    fail(ErrorCode::invalid_argument,
         "{} is for Vulkan alone, so kernels cannot use it; a depth image reaches them through copy_depth()", label);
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

void choose_transport(Resource& resource, Transport wanted, bool is_image,
                      const std::function<void(const Route&)>& attempt) {
    Core& core = resource.core;
    core.collect();
    if (wanted == Transport::automatic) wanted = core.options.transport;
    std::vector candidates{wanted};
    if (wanted == Transport::automatic) candidates = {Transport::shared, Transport::host};
    if (wanted == Transport::automatic && is_image && core.export_obstacle.empty())
        candidates.insert(candidates.begin() + 1, Transport::buffer);
    // A buffer is its own shared buffer.
    if (wanted == Transport::buffer && !is_image) candidates = {Transport::shared};

    std::vector<std::string> refusals;
    for (const Transport transport : candidates) {
        try {
            resource.transport = transport;
            Route route = route_for(core, transport);
            route.demanded = wanted != Transport::automatic;
            attempt(route);
            resource.reason = wanted != Transport::automatic ? "it was asked for" : join(refusals);
            if (resource.reason.empty()) resource.reason = "both sides can use the same memory";
            if (!refusals.empty()) report_fallback(resource);
            return;
        } catch (const Error& error) {
            // A proof that was cut short may have left work behind.
            const auto remains =
                std::make_shared<Remains>(Remains{std::exchange(resource.image, {}), std::exchange(resource.buffer, {}),
                                                  std::exchange(resource.staging, {}), std::move(resource.side)});
            if (remains->side || error.code() == ErrorCode::timeout) core.retired.retire(remains);
            core.poll();
            core.require_alive();

            refusals.push_back(fmt::format("not {}: {}", to_string(transport), error.what()));
            const bool sticky = error.code() == ErrorCode::kernel_fault || error.code() == ErrorCode::timeout;
            if (sticky || transport == candidates.back())
                fail(error.code(), "{} cannot be created; {}", resource.label, join(refusals));
        }
    }
}

Backing back(Resource& resource, const Route& route, const vulkan::Memory& own, std::size_t packed_size) {
    if (route.staging) resource.staging = vulkan::create_buffer(resource.core.device, packed_size, 0, *route.staging);
    const vulkan::Memory& memory = route.staging ? resource.staging.memory : own;
    return {route.transport, memory.mapped,
            memory.mapped != nullptr ? platform::ExternalHandle() : memory.export_handle(resource.core.device),
            memory.size};
}

void stage_upload(Resource& resource, std::span<const std::byte> bytes,
                  const std::function<void(VkCommandBuffer, VkBuffer)>& record) {
    Core& core = resource.core;
    resource.order_use_now(Effect::writes, "uploaded to");
    core.collect();
    auto source =
        std::make_shared<vulkan::DeviceBuffer>(vulkan::create_buffer(core.device, bytes.size(), 0, Placement::mapped));
    std::ranges::copy(bytes, source->memory.mapped);
    vulkan::Recording recording(core.submitter);
    core.device.barrier(recording.get());
    record(recording.get(), source->handle.get());
    core.device.barrier(recording.get());
    recording.submit();
    core.retired.retire_submitted(std::move(source));
}

void download(Resource& resource, std::span<std::byte> to) {
    Core& core = resource.core;
    resource.order_use_now(Effect::reads, "downloaded");
    core.require_alive();
    auto target =
        std::make_shared<vulkan::DeviceBuffer>(vulkan::create_buffer(core.device, to.size(), 0, Placement::mapped));
    vulkan::Recording recording(core.submitter);
    core.device.barrier(recording.get());
    resource.record_copy(recording.get(), target->handle.get(), true);
    core.device.barrier(recording.get());
    const std::uint64_t value = recording.submit();
    try {
        core.wait(core.submitter.progress(), value);
    } catch (...) {
        core.retired.retire_submitted(std::move(target));
        throw;
    }
    std::memcpy(to.data(), target->memory.mapped, to.size());
}

}  // namespace texelink::detail
