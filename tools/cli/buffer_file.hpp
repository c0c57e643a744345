#pragma once

// The files of in: and out:. A .npy file is its elements, an image file its texels, and any other file its bytes.

#include <optional>
#include <string>
#include <vector>

#include "support/spec.hpp"
#include "texelink/module.hpp"

namespace texelink::cli {

/// What a buffer's bytes stand for. Bare bytes have none of this.
struct BufferForm {
    NumberType element{};
    std::vector<std::size_t> shape{};
    std::optional<ImageDesc> image{};
    DataType type = DataType::u8;  ///< Of an array: what its file is to say.
};

/// A texel as a vector of numbers. A packed one is a single word.
NumberType element_in(const FormatInfo& format);

struct BufferFile {
    std::vector<std::byte> bytes{};
    BufferForm form{};
    std::string loss{};  ///< What reading it could not keep.
};

/// Throws if the file holds numbers of another type than the parameter points to.
BufferFile read_buffer_file(const Spec& spec, const ParameterInfo& parameter);

/// The size of an out: buffer. `form` comes in as that of its from=, which has `from_size` bytes, and goes out as that
/// of the file to write.
std::size_t plan_output_buffer(const Spec& spec, const ParameterInfo& parameter, std::size_t from_size,
                               BufferForm& form);

EncodedImage encode_buffer_file(const std::string& path, std::vector<std::byte> bytes, const BufferForm& form,
                                std::optional<TensorLayout> axes);

}  // namespace texelink::cli
