#include "texelink/buffer.hpp"

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "interop/core.hpp"
#include "interop/in_queue/queue_link.hpp"
#include "interop/placement.hpp"

namespace texelink {
namespace {

using detail::Access;

constexpr std::size_t max_linear_texels = 1ULL << 27;

Sampler linear_sampler(bool read_element) {
    return {.filter = Filter::point, .mip_filter = Filter::point, .normalized = false, .read_element = read_element};
}

}  // namespace

namespace detail {

std::string label_for(const BufferDesc& desc) {
    std::string label =
        desc.name.empty() ? fmt::format("the {}-byte buffer", desc.size) : fmt::format("buffer '{}'", desc.name);
    if (desc.size == 0 || desc.size > max_resource_bytes)
        fail(ErrorCode::invalid_argument, "{} has {} bytes; a buffer holds from 1 byte to 4095 MiB", label, desc.size);
    return label;
}

void BufferState::require_room(std::size_t bytes, std::size_t offset) const {
    if (offset > desc.size || bytes > desc.size - offset)
        fail(ErrorCode::invalid_argument, "{} bytes at offset {} do not fit in the {} of {}", bytes, offset, desc.size,
             label);
}

void BufferState::record_copy_to(VkCommandBuffer commands, VkBuffer target) const {
    const VkBufferCopy region{.size = desc.size};
    core.devices.device.vk.CmdCopyBuffer(commands, buffer.handle.get(), target, 1, &region);
}

void BufferState::record_copy_from(VkCommandBuffer commands, VkBuffer source) const {
    const VkBufferCopy region{.size = desc.size};
    core.devices.device.vk.CmdCopyBuffer(commands, source, buffer.handle.get(), 1, &region);
}

void BufferState::record_transition(VkCommandBuffer commands, const vulkan::Transition& change) const {
    vulkan::transition(core.devices.device, commands, buffer.handle.get(), change);
}

}  // namespace detail

Buffer Context::create_buffer(const BufferDesc& desc) {
    std::shared_ptr<detail::BufferState> state = create_plain_buffer(core(), desc, detail::label_for(desc));
    core_->devices.device.name(VK_OBJECT_TYPE_BUFFER, state->buffer.handle.get(), desc.name);
    core_->roster.add({state});
    return Access::make<Buffer>(core_, std::move(state));
}

const BufferDesc& Buffer::desc() const { return state().desc; }

Transport Buffer::transport() const {
    state().settle_transport();
    return desc().transport;
}

const std::string& Buffer::transport_reason() const {
    state().settle_transport();
    return state().reason;
}

DevicePointer Buffer::pointer(std::size_t offset) const {
    if (offset > size())
        fail(ErrorCode::invalid_argument, "offset {} is past the {} bytes of {}", offset, size(), state().label);
    if (auto* link = detail::QueueLink::here(state())) return link->pointer(state(), offset);
    const std::uint64_t address = state().executor_side().address();
    state().is_storable = true;
    return Access::pointer(state().weak_from_this(), address + offset, {.offset = offset});
}

Texture Buffer::texture(VkFormat format, bool read_element) const {
    if (auto* link = detail::QueueLink::here(state())) return link->texture(state(), {});
    const FormatInfo& texels = format_info(format);
    const std::size_t count = size() / texels.texel_bytes();
    if (count == 0 || count > max_linear_texels) {
        fail(ErrorCode::invalid_argument, "{} holds {} texels of {}; a linear texture has from 1 to 2^27",
             state().label, count, texels.name);
    }
    const std::uint64_t handle = state().texture_object(linear_sampler(read_element), format, Geometry::buffer).handle;
    return Access::view<Texture>(state().weak_from_this(), {.handle = handle,
                                                            .width = static_cast<std::uint32_t>(count),
                                                            .height = 1,
                                                            .depth = 1,
                                                            .layers = 1,
                                                            .levels = 1,
                                                            .geometry = Geometry::buffer,
                                                            .format = device_format(texels),
                                                            .element = element_of(texels, read_element),
                                                            .normalized = false});
}

void Buffer::upload(std::span<const std::byte> source, std::size_t offset) {
    state().require_room(source.size(), offset);
    if (source.empty()) return;
    stage_upload(state(), source, [&](VkCommandBuffer commands, VkBuffer bytes) {
        const VkBufferCopy region{0, offset, source.size()};
        state().core.devices.device.vk.CmdCopyBuffer(commands, bytes, state().buffer.handle.get(), 1, &region);
    });
}

std::vector<std::byte> Buffer::download() const {
    if (state().is_wrapped && (desc().usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) == 0)
        fail(ErrorCode::invalid_argument, "{} cannot be downloaded: it lacks the usage TRANSFER_SRC", state().label);
    std::vector<std::byte> bytes(size());
    detail::download(state(), bytes);
    return bytes;
}

VkBuffer Buffer::vk_buffer() const {
    state().expose();
    return state().buffer.handle.get();
}

}  // namespace texelink
