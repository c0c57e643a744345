#include "interop/placement.hpp"

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "interop/core.hpp"
#include "interop/layout_proof.hpp"
#include "interop/stand_in.hpp"
#include "interop/stream_work.hpp"
#include "interop/transport.hpp"

namespace texelink::detail {
namespace {

using vulkan::Placement;

void attach(ImageState& image, const Route& route, VkFormat format) {
    Core& core = image.core;
    Backing backing = back(image, route, image.image.memory, image.desc.packed_size());
    backing.layouts = route.own == Placement::mapped
                          ? vulkan::linear_layouts(core.devices.device, image.desc, image.image.handle.get())
                          : packed_layouts(image.desc);
    image.attached = image.desc;
    image.attached.format = format;
    image.attached.name = image.label;
    image.side = core.executor->attach(image.attached, std::move(backing));
}

void attach(BufferState& buffer, const Route& route) {
    const std::size_t size = buffer.desc.size;
    buffer.side = buffer.core.executor->attach(BufferDesc{.size = size, .name = buffer.label},
                                               back(buffer, route, buffer.buffer.memory, size));
}

void log_warning_of_side(const Resource& resource) {
    if (resource.side && !resource.side->warning().empty())
        resource.core.options.log(LogLevel::warning, resource.side->warning());
}

void clear_new_image(const ImageState& image) {
    Core& core = image.core;
    const vulkan::Device& device = core.devices.device;
    const VkImageSubresourceRange range = vulkan::whole_range(image.desc);
    VkImage handle = image.image.handle.get();
    std::shared_ptr<vulkan::DeviceBuffer> zeros;
    if (is_compressed(image.desc.format)) {
        zeros = std::make_shared<vulkan::DeviceBuffer>(
            vulkan::create_buffer(device, image.desc.packed_size(), 0, Placement::device));
    }
    image.queue_fill(zeros ? image.desc.packed_size() : 0, [&](VkCommandBuffer commands) {
        vulkan::transition(device, commands, handle, range, {.from = VK_IMAGE_LAYOUT_UNDEFINED});
        const VkClearValue zero{};
        if (is_depth(image.desc.format)) {
            device.vk.CmdClearDepthStencilImage(commands, handle, VK_IMAGE_LAYOUT_GENERAL, &zero.depthStencil, 1,
                                                &range);
        } else if (zeros) {
            device.vk.CmdFillBuffer(commands, zeros->handle.get(), 0, VK_WHOLE_SIZE, 0);
            device.barrier(commands);
            image.record_copy_from(commands, zeros->handle.get());
        } else {
            device.vk.CmdClearColorImage(commands, handle, VK_IMAGE_LAYOUT_GENERAL, &zero.color, 1, &range);
        }
    });
    if (zeros) core.retired.retire_submitted(std::move(zeros));
}

std::shared_ptr<ImageState> new_image(Core& core, const ImageDesc& desc, std::string label) {
    auto image = std::make_shared<ImageState>(core);
    image->label = std::move(label);
    image->desc = desc;
    image->regions = vulkan::packed_regions(desc);
    return image;
}

/// Why no executor could use such an image's own texels, or nothing.
std::string_view needs_conversion(const ImageState& image) {
    if (image.samples != VK_SAMPLE_COUNT_1_BIT) return "its samples must be resolved";
    const VkFormat format = image.desc.format;
    const bool is_simple_depth = format == VK_FORMAT_D16_UNORM || format == VK_FORMAT_D32_SFLOAT;
    return is_packed(format) || (is_depth(format) && !is_simple_depth) ? "CUDA has no such format" : "";
}

/// The proof destroys an image's contents, so it is made on a twin: another image, created and bound in the same way.
void prove_layout_on_twin(ImageState& image, const Route& route) {
    if (is_layout_known(image)) {
        prove_layout(image);
        return;
    }
    Core& core = image.core;
    const std::shared_ptr<ImageState> twin = new_image(core, image.desc, image.label);
    twin->recipe = image.recipe;
    twin->image = vulkan::create_exported_like(core.devices.device, *image.recipe, image.image.memory);
    attach(*twin, route, image.desc.format);
    // A proof that is cut short may leave work behind.
    core.retired.retire(twin);
    prove_layout(*twin);
}

void require_shareable(const Resource& resource, const Route& route) {
    if (route.own == Placement::mapped)
        throw Error(ErrorCode::unsupported, "the cpu executor shares only plain images and buffers of the library's");
    if (!resource.sharing_obstacle.empty()) throw Error(ErrorCode::unsupported, resource.sharing_obstacle);
}

void attach_existing(ImageState& image, const Route& route) {
    if (const std::string_view why = needs_conversion(image); !why.empty())
        throw Error(ErrorCode::unsupported, std::string(why));
    if (route.transport == Transport::shared) {
        require_shareable(image, route);
        if (image.core.options.prove_layouts) prove_layout_on_twin(image, route);
    } else if (is_depth(image.desc.format)) {
        throw Error(ErrorCode::unsupported, "depth is not copied as it is");
    } else if ((image.desc.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) == 0) {
        throw Error(ErrorCode::unsupported, "it was created without VK_IMAGE_USAGE_TRANSFER_SRC_BIT");
    }
    attach(image, route, image.desc.format);
}

void attach_existing(BufferState& buffer, const Route& route) {
    if (route.transport == Transport::shared) {
        require_shareable(buffer, route);
    } else if ((buffer.desc.usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) == 0) {
        throw Error(ErrorCode::unsupported, "it was created without VK_BUFFER_USAGE_TRANSFER_SRC_BIT");
    }
    attach(buffer, route);
}

/// One way to reach a resource that exists: its own transport, or that of a stand-in.
struct Candidate {
    Transport transport;
    bool by_stand_in = false;
};

/// Cheapest first. A transport that the context demands may be that of a stand-in, but not a resource's own `shared`.
std::vector<Candidate> candidates_for(const Core& core, Transport wanted, bool is_image, bool is_compressed) {
    if (wanted == Transport::buffer && !is_image) wanted = Transport::shared;
    if (wanted == Transport::shared) return {{Transport::shared}};
    if (wanted == Transport::stand_in) return {{Transport::shared, true}};
    if (wanted == Transport::automatic) wanted = core.options.transport;
    if (wanted == Transport::buffer && !is_image) wanted = Transport::shared;
    if (wanted != Transport::automatic) return {{wanted}, {wanted, true}};
    // Its own decoder gives the same texels on every machine.
    if (is_compressed && core.traits().works_in_mapped_memory) return {{Transport::host}, {Transport::automatic, true}};
    std::vector<Candidate> all{{Transport::shared}, {Transport::shared, true}};
    if (is_image) all.push_back({Transport::buffer});
    all.insert(all.end(), {{Transport::host}, {Transport::automatic, true}});
    return all;
}

void report_copy(const Resource& resource, Transport transport) {
    const Core& core = resource.core;
    const bool was_meant_to_share =
        (resource.was_given_memory || resource.sharing_obstacle.empty()) && core.devices.memory_obstacle().empty();
    core.options.log(
        was_meant_to_share ? LogLevel::warning : LogLevel::info,
        fmt::format("{} is copied by the {} transport; {}", resource.label, to_string(transport), resource.reason));
}

template <class State>
void attach_now(State& resource, Transport wanted, const std::vector<Candidate>& candidates) {
    Core& core = resource.core;
    // A proof waits for the stream, and must not be taken to have failed.
    refuse_under_capture(core, "choosing the transport of " + resource.label);
    core.collect();
    std::vector<std::string> refusals;
    for (const auto& [transport, by_stand_in] : candidates) {
        try {
            if (by_stand_in) {
                add_stand_in(resource, transport);
            } else {
                resource.transport = transport;
                attach_existing(resource, route_for(core, transport));
            }
            break;
        } catch (const Error& error) {
            undo_attachment(resource, error);
            core.passes.poll();
            core.loss.require_alive();
            const std::string refusal =
                fmt::format("not {}: {}", to_string(by_stand_in ? Transport::stand_in : transport), error.what());
            if (std::ranges::find(refusals, refusal) == refusals.end()) refusals.push_back(refusal);
            if (is_sticky(error) || &transport == &candidates.back().transport)
                fail(error.code(), "{} cannot reach kernels; {}", resource.label, join(refusals));
        }
    }
    const bool is_stood_in = resource.stand_in.resource && resource.transport == Transport::shared;
    resource.desc.transport = is_stood_in ? Transport::stand_in : resource.transport;
    resource.reason = join(refusals);
    if (refusals.empty()) resource.reason = wanted != Transport::automatic ? "it was asked for" : "it is the cheapest";
    if (resource.desc.transport != Transport::shared && wanted == Transport::automatic)
        report_copy(resource, resource.desc.transport);
    log_warning_of_side(resource);
}

template <class State>
void plan_attachment(State& resource, Transport wanted, std::vector<Candidate> candidates) {
    if (wanted == Transport::automatic && resource.core.options.transport == Transport::none) wanted = Transport::none;
    resource.desc.transport = wanted;
    if (wanted == Transport::none) {
        resource.reason = "it was asked for";
    } else if (wanted != Transport::automatic) {
        attach_now(resource, wanted, candidates);
    } else {
        resource.attach = [&resource, wanted, candidates = std::move(candidates)] {
            attach_now(resource, wanted, candidates);
        };
    }
}

}  // namespace

std::shared_ptr<ImageState> create_plain_image(Core& core, const ImageDesc& desc, VkFormat attached_format,
                                               std::string label) {
    const vulkan::Device& device = core.devices.device;
    if (desc.transport != Transport::none) refuse_under_capture(core, "making an image");
    std::shared_ptr<ImageState> image = new_image(core, desc, std::move(label));
    choose_transport(*image, desc.transport, [&](const Route& route) {
        if (route.own == Placement::mapped && !route.demanded) vulkan::require_linear_loses_nothing(device, desc);
        image->desc.usage = vulkan::image_usage(device, desc, route.own);
        image->image = vulkan::create_image(device, image->desc, route.own);
        if (route.transport == Transport::none) return;
        attach(*image, route, attached_format);
        if (route.own == Placement::exported && core.options.prove_layouts) prove_layout(*image);
    });
    log_warning_of_side(*image);
    image->desc.transport = image->transport;
    clear_new_image(*image);
    return image;
}

std::shared_ptr<BufferState> create_plain_buffer(Core& core, const BufferDesc& desc, std::string label) {
    constexpr VkBufferUsageFlags default_usage =
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
        VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
    const vulkan::Device& device = core.devices.device;
    auto buffer = std::make_shared<BufferState>(core);
    buffer->label = std::move(label);
    buffer->desc = desc;
    if (desc.usage == 0) buffer->desc.usage = default_usage;
    if (core.info().in_queue) buffer->desc.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    choose_transport(*buffer, desc.transport, [&](const Route& route) {
        buffer->buffer = vulkan::create_buffer(device, desc.size, buffer->desc.usage, route.own);
        if (route.transport != Transport::none) attach(*buffer, route);
    });
    buffer->desc.transport = buffer->transport;
    buffer->queue_fill(0, [&](VkCommandBuffer commands) {
        device.vk.CmdFillBuffer(commands, buffer->buffer.handle.get(), 0, VK_WHOLE_SIZE, 0);
    });
    return buffer;
}

std::shared_ptr<ImageState> create_engine_image(Core& core, const ImageDesc& desc, std::string label) {
    const vulkan::Device& device = core.devices.device;
    core.collect();
    std::shared_ptr<ImageState> image = new_image(core, desc, std::move(label));
    image->desc.usage = vulkan::image_usage(device, desc, Placement::device);
    const bool may_share = desc.transport == Transport::automatic || desc.transport == Transport::shared;
    image->sharing_obstacle = may_share ? std::string(needs_conversion(*image)) : "it was not asked for";
    if (image->sharing_obstacle.empty()) image->sharing_obstacle = core.devices.memory_obstacle();
    try {
        if (image->sharing_obstacle.empty()) {
            image->recipe = vulkan::recipe_for(device, image->desc);
            image->image = vulkan::create_image(device, image->desc, Placement::exported);
        }
    } catch (const Error& error) {
        image->sharing_obstacle = error.what();
    }
    try {
        if (!image->image.handle) image->image = vulkan::create_image(device, image->desc, Placement::device);
    } catch (const Error& error) {
        fail(error.code(), "{} cannot be created; {}", image->label, error.what());
    }
    try {
        attach_later(*image, desc.transport);
        clear_new_image(*image);
    } catch (...) {
        // The clearing of its stand-in may be queued.
        core.retired.retire(std::move(image));
        throw;
    }
    return image;
}

void attach_later(ImageState& image, Transport wanted) {
    plan_attachment(image, wanted, candidates_for(image.core, wanted, true, is_compressed(image.desc.format)));
}

void attach_later(BufferState& buffer, Transport wanted) {
    plan_attachment(buffer, wanted, candidates_for(buffer.core, wanted, false, false));
}

}  // namespace texelink::detail
