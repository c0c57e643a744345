#include "texelink/buffer.hpp"

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "interop/core.hpp"
#include "interop/state.hpp"

namespace texelink {
namespace {

using detail::Access;

constexpr std::size_t max_linear_texels = 1ULL << 27;
constexpr VkBufferUsageFlags default_usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                             VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                                             VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;

Sampler linear_sampler(bool read_element) {
    return {.filter = Filter::point, .mip_filter = Filter::point, .normalized = false, .read_element = read_element};
}

}  // namespace

namespace detail {

void BufferState::record_copy(VkCommandBuffer commands, VkBuffer other, bool to_other) const {
    const VkBufferCopy region{0, 0, desc.size};
    core.device.vk.CmdCopyBuffer(commands, to_other ? buffer.handle.get() : other,
                                 to_other ? other : buffer.handle.get(), 1, &region);
}

void BufferState::record_transfer(VkCommandBuffer commands, const vulkan::Transition& change) const {
    if (transport == Transport::shared && buffer.memory.mapped == nullptr)
        vulkan::transition(core.device, commands, buffer.handle.get(), change);
}

void BufferState::capture(Capture& into, bool writable) const {
    Capture::BufferEntry& entry = into.buffers.emplace_back(
        Capture::BufferEntry{label, std::vector<std::byte>(desc.size), writable, side->address()});
    side->read(entry.contents);
    for (const auto& texture : textures.entries())
        entry.textures.push_back({texture.object.handle, texture.format, texture.sampler.read_element});
}

}  // namespace detail

Buffer Context::create_buffer(const BufferDesc& desc) {
    auto state = std::make_shared<detail::BufferState>(core());
    state->label =
        desc.name.empty() ? fmt::format("the {}-byte buffer", desc.size) : fmt::format("buffer '{}'", desc.name);
    if (desc.size == 0 || desc.size > max_resource_bytes)
        fail(ErrorCode::invalid_argument, "{} has {} bytes; a buffer holds from 1 byte to 4095 MiB", state->label,
             desc.size);
    state->desc = desc;
    if (desc.usage == 0) state->desc.usage = default_usage;
    choose_transport(*state, desc.transport, false, [&](const detail::Route& route) {
        state->buffer = vulkan::create_buffer(core_->device, desc.size, state->desc.usage, route.own);
        if (route.transport == Transport::none) return;
        state->side = core_->executor->attach(BufferDesc{.size = desc.size, .name = state->label},
                                              back(*state, route, state->buffer.memory, desc.size));
    });
    state->desc.transport = state->transport;

    core_->device.name(VK_OBJECT_TYPE_BUFFER, state->buffer.handle.get(), desc.name);
    vulkan::Recording recording(core_->submitter);
    core_->device.vk.CmdFillBuffer(recording.get(), state->buffer.handle.get(), 0, VK_WHOLE_SIZE, 0);
    core_->device.barrier(recording.get());
    recording.submit();
    core_->retired.note_owned(state.get());
    return Access::make<Buffer>(core_, std::move(state));
}

const BufferDesc& Buffer::desc() const { return state().desc; }
const std::string& Buffer::transport_reason() const { return state().reason; }

DevicePointer Buffer::pointer(std::size_t offset) const {
    const std::uint64_t address = state().executor_side().address();
    if (offset > size())
        fail(ErrorCode::invalid_argument, "offset {} is past the {} bytes of {}", offset, size(), state().label);
    state().is_storable = true;
    return Access::pointer(state(), address + offset);
}

Texture Buffer::texture(VkFormat format, bool read_element) const {
    const FormatInfo& texels = format_info(format);
    const std::size_t count = size() / texels.texel_bytes();
    if (count == 0 || count > max_linear_texels) {
        fail(ErrorCode::invalid_argument, "{} holds {} texels of {}; a linear texture has from 1 to 2^27",
             state().label, count, texels.name);
    }
    const std::uint64_t handle = state().texture_object(linear_sampler(read_element), format, Geometry::buffer).handle;
    return Access::view<Texture>(state(), {handle, static_cast<std::uint32_t>(count), 1, 1, 1, 1, Geometry::buffer,
                                           device_format(texels), element_of(texels, read_element), false, 0});
}

void Buffer::upload(std::span<const std::byte> source, std::size_t offset) {
    if (offset > size() || source.size() > size() - offset) {
        fail(ErrorCode::invalid_argument, "{} bytes at offset {} do not fit in the {} of {}", source.size(), offset,
             size(), state().label);
    }
    if (source.empty()) return;
    stage_upload(state(), source, [&](VkCommandBuffer commands, VkBuffer bytes) {
        const VkBufferCopy region{0, offset, source.size()};
        state().core.device.vk.CmdCopyBuffer(commands, bytes, vk_buffer(), 1, &region);
    });
}

std::vector<std::byte> Buffer::download() const {
    std::vector<std::byte> bytes(size());
    detail::download(state(), bytes);
    return bytes;
}

VkBuffer Buffer::vk_buffer() const { return state().buffer.handle.get(); }

}  // namespace texelink
