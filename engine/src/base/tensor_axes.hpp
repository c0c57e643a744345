#pragma once

// Where a tensor's elements lie, and how its axes are those of an image.

#include "texelink/tensor_desc.hpp"

namespace texelink {

/// The bytes from a tensor's lowest element to the end of its highest.
struct TensorSpan {
    std::size_t before = 0;  ///< Those below the element whose indices are all 0.
    std::size_t size = 0;    ///< 0 if there are no elements.
};

/// Throws unless there is a stride for each axis or for none, and the span is within the library's limit.
TensorSpan span_of(const TensorDesc& desc);

/// False only if every element has a place of its own.
bool may_overlap_itself(const TensorDesc& desc);

struct TensorAxes {
    /// One that the tensor lacks has size 1.
    struct Axis {
        std::size_t size = 1;
        std::ptrdiff_t stride = 0;
    };

    Axis batch;
    Axis height;
    Axis width;
    Axis channels;
    bool has_batch = false;
};

/// Throws unless the shape suits the layout, with 1 to 4 channels.
TensorAxes axes_of(const TensorDesc& desc, TensorLayout layout);

}  // namespace texelink
