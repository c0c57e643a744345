#pragma once

/// @file
/// A tensor's type, shape and strides.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texelink/image_desc.hpp"
#include "texelink/numbers.hpp"

namespace texelink {

/// The type of a tensor's elements. `e4m3` is PyTorch's float8_e4m3fn, and a `boolean` is a byte of 0 or 1.
enum class DataType : std::uint8_t {
    f32,
    f16,
    bf16,
    f64,
    e5m2,
    e4m3,
    ue5m3,
    ue8m0,
    u8,
    i8,
    u16,
    i16,
    u32,
    i32,
    u64,
    i64,
    boolean
};

/// What is known of a DataType.
struct DataTypeInfo {
    DataType type = DataType::f32;
    std::string_view name;                              ///< Such as "bf16".
    std::uint32_t size = 0;                             ///< In bytes.
    NumberType::Kind kind = NumberType::Kind::unknown;  ///< A boolean counts as unsigned.
};

/// Every type. Where several have the same kind and size, the usual one is first.
std::span<const DataTypeInfo> data_types();
/// Describes a type.
const DataTypeInfo& data_type_info(DataType type);
/// The type of a kernel's `float`, `__half` or `int`, say; or of one number of its `float4`. Empty if it is unknown.
std::optional<DataType> data_type_of(NumberType number);

/// What a tensor holds, and where each element lies.
struct TensorDesc {
    DataType type = DataType::f32;
    std::vector<std::size_t> shape{};  ///< With no axes, it is one number.
    /// For each axis, the step to the next element along it, in elements. They may be negative or 0. Empty: there are
    /// no gaps, and the last axis runs fastest.
    std::vector<std::ptrdiff_t> strides{};

    [[nodiscard]] std::size_t element_count() const;
    /// The bytes of all the elements, with no gaps.
    [[nodiscard]] std::size_t packed_size() const;
    /// The stride of an axis, also where `strides` is empty.
    [[nodiscard]] std::ptrdiff_t stride(std::size_t axis) const;
    /// Whether the elements lie as they would with no `strides`.
    [[nodiscard]] bool is_packed() const;

    bool operator==(const TensorDesc&) const = default;
};

/// For example "3x224x224 f16".
std::string to_string(const TensorDesc& desc);

/// How a tensor's axes are those of an image. With two axes it is (H, W), of one channel, in either of the first two.
enum class TensorLayout : std::uint8_t {
    hwc,  ///< (H, W, C), or a batch (N, H, W, C).
    chw,  ///< (C, H, W), or a batch (N, C, H, W).
    nhw,  ///< (N, H, W): a batch of one channel, such as depths.
};
std::string_view to_string(TensorLayout layout);

/// An image of a tensor's size: 2D, or a 2D array for a batch. Three channels become four. 8-bit and 16-bit integers
/// become `_unorm` or `_snorm`, wider ones 32-bit `_uint` or `_sint`, and floats the narrowest format that holds them,
/// up to 32 bits. Throws unless the shape suits the layout, with 1 to 4 channels.
ImageDesc image_for(const TensorDesc& tensor, TensorLayout layout = TensorLayout::hwc);

/// A packed tensor for all the channels of a level of an image, in the type that holds its codes. Layers, faces and
/// depth slices are its batch axis, which a plain 1D or 2D image has only in `nhw`.
TensorDesc tensor_for(const ImageDesc& image, TensorLayout layout = TensorLayout::hwc, std::uint32_t level = 0);

}  // namespace texelink
