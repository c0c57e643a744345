#pragma once

/// @file
/// NumPy's .npy files as plain arrays, for buffers. read_image() takes them as images.

#include <cstddef>
#include <span>
#include <vector>

#include "texelink/numbers.hpp"

namespace texelink {

/// An array of numbers in ordinary memory.
struct HostArray {
    NumberType element{};  ///< Its count is 1.
    std::vector<std::size_t> shape{};
    std::vector<std::byte> bytes{};  ///< Little-endian, with the last axis running fastest.
};

/// From the contents of a .npy file. Elements keep their type, but bool counts as uint8. Those of one or two bytes that
/// NumPy has no type for, such as bfloat16, are of an unknown kind.
HostArray decode_array(std::span<const std::byte> bytes);

/// The contents of a .npy file. Throws unless the bytes are as many as the element and the shape say.
std::vector<std::byte> encode_array(const HostArray& array);

}  // namespace texelink
