#include "parameter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/fail.hpp"
#include "interop/module.hpp"
#include "ptx/number_types.hpp"
#include "ptx/stores.hpp"
#include "texelink/narrow.hpp"

namespace texelink::python {
namespace {

using Kind = NumberType::Kind;

/// CUDA's types of narrow floats, which are structs to the compiler.
struct NarrowType {
    std::string_view name;
    DataType type;
};
constexpr auto narrow_types = std::to_array<NarrowType>({{"__half", DataType::f16},
                                                         {"__nv_bfloat16", DataType::bf16},
                                                         {"__nv_fp8_e4m3", DataType::e4m3},
                                                         {"__nv_fp8_e5m2", DataType::e5m2},
                                                         {"__nv_fp8_e8m0", DataType::ue8m0}});

/// Also for a pair of them, and for a pointer to either.
std::optional<DataType> narrow_type_in(std::string_view source_type) {
    for (const NarrowType& known : narrow_types) {
        if (source_type.starts_with(known.name)) return known.type;
    }
    return std::nullopt;
}

bool points_to_const(std::string_view type) { return type.ends_with(" const*") || type.ends_with(" const volatile*"); }

std::string guess_type(const ptx::Parameter& parameter) {
    if (parameter.handle) return parameter.handle->surface ? "surface" : "texture";
    if (!parameter.uses.empty()) return parameter.uses[0].surface ? "surface" : "texture";
    if (!parameter.source_type.empty()) return parameter.source_type;
    if (parameter.kind == ptx::Parameter::Kind::pointer) return "pointer";
    if (parameter.number_size != parameter.size) return fmt::format("{} bytes", parameter.size);
    const bool is_float = parameter.kind == ptx::Parameter::Kind::floating;
    return fmt::format("{}-bit {}", 8 * parameter.size, is_float ? "float" : "integer");
}

template <class T>
void append_bytes(std::vector<std::byte>& bytes, const T& value, std::size_t size = sizeof(T)) {
    const std::span<const std::byte> own = std::as_bytes(std::span(&value, 1)).first(size);
    bytes.insert(bytes.end(), own.begin(), own.end());
}

/// An object's bytes, by the buffer protocol.
class BufferView {
public:
    explicit BufferView(nb::handle object)
        : is_valid_(PyObject_CheckBuffer(object.ptr()) != 0 &&
                    PyObject_GetBuffer(object.ptr(), &view_, PyBUF_FULL_RO) == 0) {
        PyErr_Clear();
    }
    BufferView(const BufferView&) = delete;
    BufferView& operator=(const BufferView&) = delete;
    ~BufferView() {
        if (is_valid_) PyBuffer_Release(&view_);
    }

    explicit operator bool() const { return is_valid_; }
    [[nodiscard]] std::string_view format() const { return view_.format != nullptr ? view_.format : "B"; }
    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(view_.len); }
    void copy_to(std::byte* to) const {
        if (PyBuffer_ToContiguous(to, &view_, view_.len, 'C') != 0) throw nb::python_error();
    }

private:
    Py_buffer view_{};
    bool is_valid_;
};

}  // namespace

Parameter::Parameter(const Kernel& kernel, std::size_t index) : info_(kernel.parameter(index)) {
    const detail::KernelState& state = *detail::Access::state(kernel);
    const ptx::Parameter& declared = state.signature.parameters[index];
    type_ = guess_type(declared);
    subject_ = escape_controls(fmt::format("argument {} of {} ({})", index + 1, kernel.name(), type_));
    size_ = declared.size;
    is_handle_ = declared.handle || !declared.uses.empty() || declared.type.is_reference();
    is_pointer_ = declared.kind == ptx::Parameter::Kind::pointer;
    const bool is_float = declared.kind == ptx::Parameter::Kind::floating;
    may_be_pointer_ = is_pointer_ || (size_ == sizeof(void*) && info_.type.empty() && !is_handle_ && !is_float);
    may_write_ = may_be_pointer_ && !points_to_const(info_.type) && ptx::may_store_through(state.function, index);
    if (is_pointer_ || is_handle_) return;

    number_ = ptx::number_type_named(info_.type);
    is_sign_known_ = number_.size != 0;
    if (is_sign_known_) return;
    const std::optional<DataType> narrow = narrow_type_in(info_.type);
    const bool is_half = narrow == DataType::f16 || narrow == DataType::bf16;
    number_.size = is_half ? 2 : static_cast<std::uint32_t>(declared.number_size);
    if (number_.size == 0) return;
    number_.kind = is_float || is_half ? Kind::floating : Kind::signed_integer;
    number_.count = static_cast<std::uint32_t>(size_ / number_.size);
}

std::size_t Parameter::alignment() const {
    constexpr std::size_t widest_load = 16;
    const std::size_t size = std::size_t{info_.pointee.size} * info_.pointee.count;
    if (size == 0) return widest_load;
    return std::has_single_bit(size) ? std::min(size, widest_load) : info_.pointee.size;
}

// Integers of either sign pass, since PyTorch has few unsigned types. Bytes may also be the codes of narrow floats.
void Parameter::require_pointee(DataType given) const {
    std::optional<DataType> wanted = narrow_type_in(info_.type);
    if (!wanted) wanted = data_type_of(info_.pointee);
    if (!wanted || wanted == given) return;
    const DataTypeInfo& ours = data_type_info(*wanted);
    const DataTypeInfo& theirs = data_type_info(given);
    const bool takes_bits = ours.kind != Kind::floating && (theirs.kind != Kind::floating || theirs.size == 1);
    if (takes_bits && ours.size == theirs.size) return;
    const std::string message =
        fmt::format("{} points to {}, but the tensor holds {}", subject_, name_of(*wanted), name_of(given));
    throw nb::type_error(message.c_str());
}

void Parameter::refuse(nb::handle value, std::string_view remedy) const {
    const std::string message = fmt::format("{} cannot take a value of type {}{}{}", subject_,
                                            Py_TYPE(value.ptr())->tp_name, remedy.empty() ? "" : "; ", remedy);
    throw nb::type_error(message.c_str());
}

void Parameter::append(nb::handle value, std::vector<std::byte>& bytes) const {
    if (is_handle_) refuse(value, fmt::format("give it an image's {}()", type_));
    if (append_struct(value, bytes)) return;
    if (number_.size == 0) {
        refuse(value, fmt::format("its fields are not known, so give its {} bytes as bytes, a ctypes.Structure or a "
                                  "NumPy value",
                                  size_));
    }
    const std::size_t before = bytes.size();
    append_numbers(value, bytes, 0);
    const std::size_t count = (bytes.size() - before) / number_.size;
    if (count == number_.count) return;
    const std::string message =
        fmt::format("{} takes {} number{}, but got {}", subject_, number_.count, number_.count == 1 ? "" : "s", count);
    throw nb::type_error(message.c_str());
}

bool Parameter::append_struct(nb::handle value, std::vector<std::byte>& bytes) const {
    const BufferView view(value);
    if (!view) return false;
    const bool is_raw = PyBytes_Check(value.ptr()) || PyByteArray_Check(value.ptr()) || view.format().starts_with('T');
    if (number_.size != 0 && !is_raw) return false;
    if (view.format().find_first_of(">!O") != std::string_view::npos && !view.format().starts_with('T'))
        refuse(value, "it holds objects, or is byte-swapped");
    if (view.size() != size_) {
        const std::string message = fmt::format("{} has {} bytes, but got {}", subject_, size_, view.size());
        throw nb::type_error(message.c_str());
    }
    bytes.resize(bytes.size() + size_);
    view.copy_to(&bytes[bytes.size() - size_]);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): a matrix is as deep as it goes.
void Parameter::append_numbers(nb::handle value, std::vector<std::byte>& bytes, int depth) const {
    constexpr int deepest = 2;
    const bool may_be_several = number_.count > 1 && depth < deepest && !PyUnicode_Check(value.ptr());
    const bool has_order = may_be_several && (PySequence_Check(value.ptr()) != 0 || nb::hasattr(value, "__dlpack__"));
    const Py_ssize_t length = has_order ? PyObject_Size(value.ptr()) : -1;
    if (length < 0) {
        PyErr_Clear();
        if (number_.is_float()) {
            append_float(value, bytes);
        } else {
            append_integer(value, bytes);
        }
        return;
    }
    if (std::cmp_greater(length, number_.count)) refuse(value, fmt::format("it has {} numbers", number_.count));
    for (const nb::handle item : value) append_numbers(item, bytes, depth + 1);
}

void Parameter::append_integer(nb::handle value, std::vector<std::byte>& bytes) const {
    const bool is_numpy_bool = std::string_view(Py_TYPE(value.ptr())->tp_name).starts_with("numpy.bool");
    const nb::object whole = nb::steal(is_numpy_bool ? PyNumber_Long(value.ptr()) : PyNumber_Index(value.ptr()));
    if (!whole) {
        PyErr_Clear();
        refuse(value, "it takes an integer");
    }
    const std::uint64_t all_bits = ~std::uint64_t{0} >> (64 - 8 * number_.size);
    const bool is_signed = number_.kind == Kind::signed_integer;
    const std::int64_t lowest = is_signed ? -static_cast<std::int64_t>(all_bits / 2) - 1 : 0;
    std::uint64_t highest = is_signed && is_sign_known_ ? all_bits / 2 : all_bits;
    if (info_.type == "bool") highest = 1;

    std::int64_t negative = 0;
    std::uint64_t positive = 0;
    if (nb::try_cast(whole, positive) && positive <= highest) {
        append_bytes(bytes, positive, number_.size);
    } else if (nb::try_cast(whole, negative) && negative < 0 && negative >= lowest) {
        append_bytes(bytes, negative, number_.size);
    } else {
        fail(ErrorCode::invalid_argument, "{} takes integers from {} to {}, but got {}", subject_, lowest, highest,
             nb::str(whole).c_str());
    }
}

void Parameter::append_float(nb::handle value, std::vector<std::byte>& bytes) const {
    const double exact = PyFloat_AsDouble(value.ptr());
    if (PyErr_Occurred() != nullptr) {
        const bool is_too_large = PyErr_ExceptionMatches(PyExc_OverflowError) != 0;
        PyErr_Clear();
        if (is_too_large) fail(ErrorCode::invalid_argument, "{} cannot hold so large an integer", subject_);
        refuse(value, "it takes a real number");
    }
    if (number_.size == sizeof(double)) {
        append_bytes(bytes, exact);
        return;
    }
    auto rounded = static_cast<float>(exact);
    if (number_.size == sizeof(float)) {
        append_bytes(bytes, rounded);
    } else {
        const narrow::Format format = narrow_type_in(info_.type) == DataType::bf16 ? narrow::bf16 : narrow::f16;
        std::array<std::byte, 2> code{};
        narrow::encode(format, {&rounded, 1}, code);
        narrow::decode(format, code, {&rounded, 1});
        append_bytes(bytes, code);
    }
    if (std::isinf(rounded) && !std::isinf(exact))
        fail(ErrorCode::invalid_argument, "{} cannot hold {}, which is too large", subject_, exact);
}

}  // namespace texelink::python
