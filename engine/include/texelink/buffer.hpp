#pragma once

/// @file
/// Buffers that Vulkan and kernels share.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "texelink/handles.hpp"
#include "texelink/image_desc.hpp"
#include "texelink/owner.hpp"

namespace texelink {

namespace detail {
struct BufferState;
}

/// What Context::create_buffer() is to make.
struct BufferDesc {
    std::size_t size = 0;  ///< In bytes.
    Transport transport = Transport::automatic;
    VkBufferUsageFlags usage = 0;  ///< 0: storage, uniform, vertex, index and indirect.
    std::string name{};            ///< Shown in errors.
};

/// A buffer that Vulkan and kernels both use. It starts as zeros; ownership and lifetime are as for Image.
class Buffer : public detail::Owner<detail::BufferState> {
public:
    /// With the transport and usage that were chosen.
    [[nodiscard]] const BufferDesc& desc() const;
    [[nodiscard]] std::size_t size() const { return desc().size; }
    /// How the contents reach the executor.
    [[nodiscard]] Transport transport() const;
    /// Why it has that transport, in words.
    [[nodiscard]] const std::string& transport_reason() const;

    /// The argument for a kernel's pointer parameter, `offset` bytes into the buffer.
    [[nodiscard]] DevicePointer pointer(std::size_t offset = 0) const;
    /// The buffer as a row of texels, for tex1Dfetch. See Sampler::read_element.
    [[nodiscard]] Texture texture(VkFormat format, bool read_element = false) const;

    /// Copies bytes from the host, to `offset` bytes into the buffer. Queues a copy behind the work submitted so far.
    void upload(std::span<const std::byte> source, std::size_t offset = 0);
    /// Copies the contents to the host. Waits for the work submitted so far.
    [[nodiscard]] std::vector<std::byte> download() const;

    /// For your own Vulkan commands.
    [[nodiscard]] VkBuffer vk_buffer() const;
};

}  // namespace texelink
