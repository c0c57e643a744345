#pragma once

/// @file
/// NumPy's .npy files as plain arrays, for buffers. read_image() takes them as images.

#include <cstddef>
#include <span>
#include <vector>

#include "texelink/tensor_desc.hpp"

namespace texelink {

/// An array of numbers in ordinary memory.
struct HostArray {
    DataType type = DataType::f32;
    std::vector<std::size_t> shape{};
    std::vector<std::byte> bytes{};  ///< Little-endian, with the last axis running fastest.
};

/// From the contents of a .npy file. Elements keep their type. Of those that ml_dtypes adds to NumPy, a file tells
/// only `e5m2` apart: any other of two bytes is taken for `bf16`, and of one byte for `e4m3`.
HostArray decode_array(std::span<const std::byte> bytes);

/// The contents of a .npy file. Throws unless the bytes are as many as the type and the shape say.
std::vector<std::byte> encode_array(const HostArray& array);

}  // namespace texelink
