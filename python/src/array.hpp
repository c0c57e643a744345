#pragma once

// Any library's array, as the binding sees it, and its way through DLPack.

#include <string_view>

#include "session.hpp"
#include "texelink/tensor_desc.hpp"

namespace texelink::python {

/// Strided memory on the host or on any GPU. It belongs to no context, and may be dropped on any thread.
struct Array {
    std::byte* data = nullptr;  ///< The element whose indices are all 0.
    int device = host;
    TensorDesc desc{};
    std::shared_ptr<const void> owner{};
    /// Why it must not be written, such as "is read-only". Empty if it may be.
    std::string write_obstacle{};

    /// For another library's memory on a GPU: the stream that it works on, if that is known.
    std::optional<CUstream> stream{};
    /// For memory of ours on a GPU. It lives as long as `owner`.
    Borrowers* borrowers = nullptr;
};

/// Types by PyTorch's names, such as "float16".
std::string_view name_of(DataType type);
/// Raises TypeError, and lists the names.
DataType data_type_named(std::string_view name);

/// A NumPy array, or a tensor with DLPack's C interface, such as PyTorch's. Empty for anything else, and for the odd
/// ones among those, which texelink/_arrays.py takes.
std::optional<Array> import_quickly(nb::handle object);

void bind_arrays(nb::module_& module);

}  // namespace texelink::python
