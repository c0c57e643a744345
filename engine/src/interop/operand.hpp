#pragma once

#include <optional>
#include <string_view>

#include "interop/resource.hpp"
#include "texelink/host_step.hpp"

namespace texelink::detail {

/// A resource that a copy or a host step was given, as plain bytes.
struct Operand {
    /// Throws, naming `step`, unless the pass lists the resource for that, and its bytes are those of its format.
    Operand(const Pass& pass, ResourceRef given, Effect effect, std::string_view step);

    Resource* resource;
    /// Of an image or of CUDA memory, without a name.
    std::optional<ImageDesc> texels;
    /// Of CUDA memory alone.
    std::optional<std::size_t> pitch;
    std::size_t size = 0;  ///< Of the whole resource, packed.
    /// Where a DevicePointer points, in a buffer.
    std::optional<std::size_t> offset;

    [[nodiscard]] bool is_image() const { return texels && !pitch; }
};

}  // namespace texelink::detail
