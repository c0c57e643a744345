#pragma once

/// @file
/// An image's shape, size and format.

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace texelink {

/// An image's axes. It is never inferred: a 3D image of depth 1 is laid out differently from a 2D one.
enum class Shape { d1, d2, d3, d1_array, d2_array, cube, cube_array };

/// How a resource's contents get between Vulkan and the executor.
enum class Transport {
    automatic,  ///< The first of the next three that works.
    shared,     ///< Both sides use the same memory.
    buffer,     ///< Device copies through a shared buffer; `cuda` only.
    host,       ///< Copies through host memory.
    none,       ///< For Vulkan alone, such as a depth buffer. Kernels cannot use it.
};

std::string_view to_string(Shape shape);
std::string_view to_string(Transport transport);

/// A size in texels. It never counts layers or faces.
struct Extent {
    std::uint32_t width = 1;
    std::uint32_t height = 1;
    std::uint32_t depth = 1;

    bool operator==(const Extent&) const = default;
};

/// What Context::create_image() is to make, or what an image is.
struct ImageDesc {
    VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    Extent extent{};
    Shape shape = Shape::d2;
    std::uint32_t layers = 1;                    ///< Array length; for a cube array, the number of cubes.
    std::uint32_t levels = 1;                    ///< Of mips; see full_mip_count().
    Transport transport = Transport::automatic;  ///< Anything else is demanded: creation fails if it is not to be had.
    VkImageUsageFlags usage = 0;  ///< 0: sampled, storage and attachment, as far as the format and shape allow.
    bool gather = false;  ///< Asks CUDA for its gather flag, which is documented as needed for tld4 on plain 2D images.
    std::string name{};   ///< Shown in errors.

    /// The size of a mip level.
    [[nodiscard]] Extent level_extent(std::uint32_t level) const;
    /// Vulkan's count of array layers, in which a cube is six.
    [[nodiscard]] std::uint32_t layer_count() const;
    /// The depth slices, layers or faces of a level.
    [[nodiscard]] std::uint32_t slice_count(std::uint32_t level = 0) const {
        return level_extent(level).depth * layer_count();
    }
    /// Where a level starts when texels are tightly packed by level, layer or face, z, y, x.
    [[nodiscard]] std::size_t level_offset(std::uint32_t level) const;
    /// The bytes of all levels, tightly packed.
    [[nodiscard]] std::size_t packed_size() const { return level_offset(levels); }
};

/// The length of the mip chain that ends at one texel.
std::uint32_t full_mip_count(Extent extent);

/// Throws unless the format, extent, layers and levels suit the shape and lie within the library's limits.
void validate(const ImageDesc& desc);

/// For example "515x201 rgba8_unorm 2d_array, 3 layers".
std::string to_string(const ImageDesc& desc);

}  // namespace texelink
