#pragma once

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
    [[nodiscard]] Transport transport() const { return desc().transport; }
    [[nodiscard]] const std::string& transport_reason() const;

    [[nodiscard]] DevicePointer pointer(std::size_t offset = 0) const;
    /// The buffer as a row of texels, for tex1Dfetch. See Sampler::read_element.
    [[nodiscard]] Texture texture(VkFormat format, bool read_element = false) const;

    /// Queues a copy behind the work submitted so far.
    void upload(std::span<const std::byte> source, std::size_t offset = 0);
    /// Waits for the work submitted so far.
    [[nodiscard]] std::vector<std::byte> download() const;

    [[nodiscard]] VkBuffer vk_buffer() const;
};

}  // namespace texelink
