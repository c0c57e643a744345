#pragma once

/// @file
/// The bytes of a pass's resources, for copies and for code on the host.

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include "texelink/buffer.hpp"
#include "texelink/cuda_memory.hpp"
#include "texelink/image.hpp"

namespace texelink {

namespace detail {
class HostCopies;
struct Operand;
}  // namespace detail

/// An Image, a Buffer or a CudaMemory; or a DevicePointer, which stands for the rest of its buffer. It is made where
/// the call is, so do not keep it.
class ResourceRef {
public:
    // NOLINTBEGIN(google-explicit-constructor)
    ResourceRef(const Image& image);
    ResourceRef(const Buffer& buffer);
    ResourceRef(const CudaMemory& memory);
    ResourceRef(const DevicePointer& pointer);
    // NOLINTEND(google-explicit-constructor)

private:
    friend struct detail::Operand;

    detail::Resource* resource_;
    const DevicePointer* pointer_ = nullptr;
};

/// What the function of ComputePass::host_step() sees. Texels are packed as ImageDesc::level_offset() says, whatever
/// the pitch. The spans last until the function returns.
class HostStep {
public:
    HostStep(const HostStep&) = delete;
    HostStep& operator=(const HostStep&) = delete;
    ~HostStep() = default;

    /// The contents, as the pass's work so far has left them. Throws unless they are a whole number of `T`.
    template <class T = std::byte>
        requires std::is_trivially_copyable_v<T>
    [[nodiscard]] std::span<const T> read(ResourceRef resource) {
        return numbers<T>(resource, false);
    }
    /// The same, to be changed. The pass must list the resource under writes().
    template <class T = std::byte>
        requires std::is_trivially_copyable_v<T>
    [[nodiscard]] std::span<T> write(ResourceRef resource) {
        return numbers<T>(resource, true);
    }

private:
    friend class ComputePass;
    explicit HostStep(detail::HostCopies& copies) : copies_(&copies) {}

    template <class T>
    std::span<T> numbers(ResourceRef resource, bool writes) {
        const std::span<std::byte> all = bytes(resource, writes, sizeof(T), alignof(T));
        return {reinterpret_cast<T*>(all.data()), all.size() / sizeof(T)};
    }
    std::span<std::byte> bytes(ResourceRef resource, bool writes, std::size_t size, std::size_t alignment);

    detail::HostCopies* copies_;
};

}  // namespace texelink
