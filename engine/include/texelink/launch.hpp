#pragma once

/// @file
/// A launch's grid and arguments.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "texelink/handles.hpp"
#include "texelink/image_desc.hpp"
#include "texelink/sampler.hpp"

namespace texelink {

class Image;

/// Counts along three axes, like CUDA's dim3.
struct Dim3 {
    std::uint32_t x = 1;
    std::uint32_t y = 1;
    std::uint32_t z = 1;

    bool operator==(const Dim3&) const = default;
};

/// What a CUDA launch has between `<<<` and `>>>`, but for the stream.
struct LaunchConfig {
    Dim3 grid{};                     ///< In blocks.
    Dim3 block{};                    ///< In threads.
    std::uint32_t shared_bytes = 0;  ///< Dynamic shared memory.
};

/// Enough blocks for one thread a texel. The last blocks overhang, so the kernel must check its bounds.
LaunchConfig covering(Extent extent, Dim3 block = {16, 16});
/// The same for a level of an image. Layers and faces run along z, or along y for a 1D array.
LaunchConfig covering(const Image& image, Dim3 block = {16, 16}, std::uint32_t level = 0);

namespace detail {

/// What a value is made of, as far as its type tells: an array's elements, a vector's `x`, or else the value itself.
template <class T>
struct Part {
    using Type = T;
};
template <class T>
    requires(std::is_array_v<T>)
struct Part<T> : Part<std::remove_cv_t<std::remove_all_extents_t<T>>> {};
template <class T, std::size_t N>
struct Part<std::array<T, N>> : Part<std::remove_cv_t<T>> {};
template <class T>
    requires(std::is_arithmetic_v<decltype(T::x)> && std::is_same_v<decltype(T::x), decltype(T::y)>)
struct Part<T> {
    using Type = std::remove_cv_t<decltype(T::x)>;
};

}  // namespace detail

/// One kernel argument. Like a string_view it refers to its value, and is made where the call is.
class Argument {
public:
    enum class Kind { bytes, integer, floating, texture, surface, pointer, sampler };

    // NOLINTBEGIN(google-explicit-constructor): arguments convert at the call, as in a CUDA launch.
    Argument(const Texture& texture) : kind_(Kind::texture), value_(&texture) {}
    Argument(const Surface& surface) : kind_(Kind::surface), value_(&surface) {}
    Argument(const DevicePointer& pointer) : kind_(Kind::pointer), value_(&pointer) {}
    /// A separate sampler, for independent-mode PTX on `cpu`.
    Argument(const Sampler& sampler) : kind_(Kind::sampler), value_(&sampler) {}

    /// A number, or a struct with the kernel's layout. A pointer is taken as a device address.
    template <class T>
        requires std::is_trivially_copyable_v<T>
    Argument(const T& value)
        : Argument(kind_of<PartOf<T>>(), static_cast<const void*>(&value), sizeof(T), sizeof(PartOf<T>)) {}
    // NOLINTEND(google-explicit-constructor)

    /// A value whose type is known only at run time; `kind` is bytes, integer or floating. For a vector or an array,
    /// `number_size` is the size of one of its numbers.
    static Argument from_bytes(std::span<const std::byte> bytes, Kind kind = Kind::bytes, std::size_t number_size = 0);

    [[nodiscard]] Kind kind() const { return kind_; }

private:
    friend struct detail::Access;

    template <class T>
    using PartOf = detail::Part<T>::Type;

    Argument(Kind kind, const void* value, std::size_t size, std::size_t number_size)
        : kind_(kind), value_(value), size_(size), number_size_(number_size) {}

    template <class T>
    static constexpr Kind kind_of() {
        if (std::is_floating_point_v<T>) return Kind::floating;
        if (std::is_same_v<T, std::byte>) return Kind::bytes;
        return std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T> ? Kind::integer : Kind::bytes;
    }

    Kind kind_;
    const void* value_;
    std::size_t size_ = 0;
    std::size_t number_size_ = 0;
};

}  // namespace texelink
