#pragma once

/// @file
/// Memory with a type and a shape, and its conversion to and from images.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "texelink/context.hpp"
#include "texelink/tensor_desc.hpp"

namespace texelink {

/// Memory of the application's, for Tensor::wrap().
struct TensorMemory {
    /// Of the element whose indices are all 0: a device pointer on `cuda`, and host memory on `cpu`. It is a multiple
    /// of the element's size, and may be null if there are no elements.
    const void* address = nullptr;
    bool read_only = false;  ///< A pass that lists it under writes() is refused.
    /// Kept until the tensor is gone and the last pass that listed it has ended, so its deleter may free the memory.
    /// The deleter must not call the library.
    std::shared_ptr<const void> owner{};
    std::string name{};  ///< Shown in errors.
};

/// Memory with a type, a shape and strides. Copies share the memory, and the last to go lets go of it, on any thread.
/// From its lowest element to its highest it may span 4095 MiB.
class Tensor {
public:
    Tensor() = default;
    /// Gives a buffer a shape. The element whose indices are all 0 lies `offset` bytes into it. Throws unless all the
    /// elements lie inside.
    Tensor(Buffer buffer, TensorDesc desc, std::size_t offset = 0);

    /// Zeros in a new buffer, which Vulkan can use too.
    [[nodiscard]] static Tensor create(Context& context, TensorDesc desc, const std::string& name = {});
    /// New memory of the executor's alone, which needs no hand-off, so other libraries may use address() at any time.
    /// It is aligned to 256 bytes, and its contents are undefined. On a GPU, freeing it waits for all streams.
    [[nodiscard]] static Tensor allocate(Context& context, TensorDesc desc, const std::string& name = {});
    /// Lets passes use memory of the application's, with no copy. It is cheap enough to call for each launch. Tensors
    /// may overlap. On `cuda` it throws for host memory, for memory of another GPU, and for an allocation that is too
    /// small. On `cpu`, a kernel that goes below the lowest element or past the highest has a fault.
    [[nodiscard]] static Tensor wrap(Context& context, TensorMemory memory, TensorDesc desc);

    /// False when default-constructed or moved from. Anything else on such an object throws.
    explicit operator bool() const { return buffer_ || memory_; }

    [[nodiscard]] const TensorDesc& desc() const { return desc_; }
    /// The same memory in another shape, whose first element lies `offset` bytes from this one's.
    [[nodiscard]] Tensor view(TensorDesc desc, std::ptrdiff_t offset = 0) const;

    /// The argument for a kernel's pointer parameter: the element whose indices are all 0.
    [[nodiscard]] DevicePointer pointer() const;
    /// The same for other libraries: a device pointer on `cuda`, and host memory on `cpu`. That of a buffer is good
    /// only while a pass has the buffer.
    [[nodiscard]] void* address() const;
    /// Null for memory that Vulkan never sees.
    [[nodiscard]] Buffer* buffer() const { return buffer_.get(); }

private:
    friend Use reads(const Tensor& tensor);

    std::shared_ptr<Buffer> buffer_;
    std::shared_ptr<const CudaMemory> memory_;
    TensorDesc desc_;
    std::size_t offset_ = 0;
};

/// Lists a tensor that a pass's kernels only read.
Use reads(const Tensor& tensor);
/// Lists a tensor that a pass's kernels write.
Use writes(const Tensor& tensor);

/// How to_tensor() and to_image() relate a texel to a tensor's elements.
///
/// An element holds `(value * scale - mean) / deviation`, where `value` is what a shader reads; to_image() undoes that.
/// Beside an image that is not of integers, 8-bit and 16-bit integers are codes: 255 in a `u8` stands for 1. Arithmetic
/// is in 32-bit floats, and rounds to nearest. Integers and 8-bit floats saturate, but `u32` and `i32` keep each
/// other's bits.
struct TensorConversion {
    TensorLayout layout = TensorLayout::hwc;
    /// For each of the tensor's channels, one of the letters r, g, b and a, such as "bgr". By default they are the
    /// first of "rgba", whatever the order in the image's memory, and a single channel is grey beside three colours.
    /// Otherwise a colour that the source lacks is 0, and alpha is 1.
    std::string channels{};
    float scale = 1;
    std::array<float, 4> mean{0, 0, 0, 0};  ///< For each of the tensor's channels.
    /// For each of the tensor's channels. For the fourth, 0 stands for 1, so that three may be given.
    std::array<float, 4> deviation{1, 1, 1, 1};
    /// For an sRGB image: the tensor holds linear light. By default it holds what is stored, as a picture's file does.
    bool linear = false;
    /// Where the height or width differ. Texels' centres are matched, and integer images take the nearest.
    Filter filter = Filter::linear;
    std::uint32_t level = 0;  ///< Of the image.
    /// The layer, face or depth slice for the first of the batch. The others follow it.
    std::uint32_t first_slice = 0;
};

/// Queues one kernel that fills a tensor from an image of any format, resized to the tensor's height and width. The
/// pass lists the image, and lists the tensor under writes(). Throws if two of the tensor's elements share a place.
void to_tensor(ComputePass& pass, const Image& from, const Tensor& to, const TensorConversion& how = {});
/// The same in a pass of its own, as by Context::compute().
void to_tensor(Context& context, const Image& from, const Tensor& to, const TensorConversion& how = {});

/// Queues one kernel that fills an image from a tensor, resized to the image's height and width. The pass lists the
/// tensor, and lists the image under writes(). Kernels cannot store to depth or compressed formats.
void to_image(ComputePass& pass, const Tensor& from, const Image& to, const TensorConversion& how = {});
/// The same in a pass of its own, as by Context::compute().
void to_image(Context& context, const Tensor& from, const Image& to, const TensorConversion& how = {});

}  // namespace texelink
