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

Route route_for(const Core& core, Transport transport) {
    const bool cpu = core.info.executor == ExecutorKind::cpu;
    if (transport == Transport::host) return {transport, Placement::device, Placement::mapped};
    if (transport == Transport::shared && cpu) return {transport, Placement::mapped, std::nullopt};
    if (!core.export_obstacle.empty()) throw Error(ErrorCode::unsupported, core.export_obstacle);
    if (transport == Transport::shared) return {transport, Placement::exported, std::nullopt};
    return {transport, Placement::device, Placement::exported};
}

}  // namespace

void Resource::require_vulkan_owns(const Core& user, std::string_view action) const {
    if (&user != &core) fail(ErrorCode::invalid_argument, "{} belongs to another context", label);
    if (holder != nullptr)
        fail(ErrorCode::invalid_argument, "{} cannot be {} while {} has it; acquire it first", label, action,
             holder->describe());
}

void Resource::require_back(std::string_view action) const {
    require_vulkan_owns(core, action);
    if (core.submitter.is_unsubmitted(acquired_in))
        fail(ErrorCode::invalid_argument,
             "{} cannot be {} until the frame that takes it back from its pass is submitted", label, action);
}

ExecutorResource& Resource::executor_side() const {
    if (side) return *side;
    fail(ErrorCode::invalid_argument,
         "{} is for Vulkan alone, so kernels cannot use it; a depth image reaches them through copy_depth()", label);
}

std::uint64_t Resource::texture_handle(const Sampler& sampler, VkFormat format, Geometry geometry) {
    for (const TextureObject& texture : textures) {
        if (texture.sampler == sampler && texture.format == format) return texture.handle;
    }
    ExecutorResource& shared = executor_side();

    validate(sampler, geometry);
    const FormatInfo& texels = format_info(format);
    if (sampler.read_element && (texels.type == ChannelType::sfloat || texels.bits == 10)) {
        fail(ErrorCode::invalid_argument,
             "read=element gives the codes of 8-bit and 16-bit normalized formats, and {} is {}", label, texels.name);
    }
    textures.push_back({sampler, format, core.on_executor([&] {
                            return shared.create_texture(hardware_sampler(sampler, texels, geometry), texels);
                        })});
    return textures.back().handle;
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
            attempt(transport == Transport::none ? Route{transport, Placement::device, std::nullopt}
                                                 : route_for(core, transport));
            resource.reason = wanted != Transport::automatic ? "it was asked for" : join(refusals);
            if (resource.reason.empty()) resource.reason = "both sides can use the same memory";
            // A context that cannot share at all says so once; a single resource that falls back is news each time.
            const bool expected = !core.export_obstacle.empty() &&
                                  std::exchange(core.fallback_reported, !refusals.empty() || core.fallback_reported);
            if (!refusals.empty()) {
                core.options.log(expected ? LogLevel::info : LogLevel::warning,
                                 fmt::format("{} is copied by the {} transport; {}", resource.label,
                                             to_string(transport), resource.reason));
            }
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
    resource.require_back("uploaded to");
    core.collect();
    auto source =
        std::make_shared<vulkan::DeviceBuffer>(vulkan::create_buffer(core.device, bytes.size(), 0, Placement::mapped));
    std::ranges::copy(bytes, source->memory.mapped);
    vulkan::Recording recording(core.submitter);
    core.device.barrier(recording.get());
    record(recording.get(), source->handle.get());
    core.device.barrier(recording.get());
    recording.submit();
    core.retired.retire(std::move(source));
}

void download(const Resource& resource, std::span<std::byte> to) {
    Core& core = resource.core;
    resource.require_back("downloaded");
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
        core.retired.retire(std::move(target));
        throw;
    }
    std::memcpy(to.data(), target->memory.mapped, to.size());
}

}  // namespace texelink::detail
