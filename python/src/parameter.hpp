#pragma once

// Python's values as a kernel's parameters take them.

#include "array.hpp"

namespace texelink::python {

/// What a kernel's name and code tell of one parameter.
class Parameter {
public:
    Parameter(const Kernel& kernel, std::size_t index);

    /// Such as "argument 2 of blur (float const*)".
    [[nodiscard]] const std::string& subject() const { return subject_; }
    /// As in the source, or else as well as the PTX tells.
    [[nodiscard]] const std::string& type() const { return type_; }

    /// Whether it is an address, and whether it could be one.
    [[nodiscard]] bool is_pointer() const { return is_pointer_; }
    [[nodiscard]] bool may_be_pointer() const { return may_be_pointer_; }
    [[nodiscard]] bool takes_surfaces() const { return info_.is_surface_array; }
    /// Whether the kernel may store through it. It is trusted not to if it is const.
    [[nodiscard]] bool may_write() const { return may_write_; }
    /// What an address must be a multiple of.
    [[nodiscard]] std::size_t alignment() const;
    /// Raises TypeError unless it can point to elements of that type.
    void require_pointee(DataType given) const;

    /// Appends the bytes of a number, a vector or a struct. Raises TypeError, or ValueError for one out of range.
    void append(nb::handle value, std::vector<std::byte>& bytes) const;
    /// Raises TypeError.
    [[noreturn]] void refuse(nb::handle value, std::string_view remedy = {}) const;

private:
    void append_numbers(nb::handle value, std::vector<std::byte>& bytes, int depth) const;
    void append_integer(nb::handle value, std::vector<std::byte>& bytes) const;
    void append_float(nb::handle value, std::vector<std::byte>& bytes) const;
    /// False if the value has no bytes to give, or is numbers that the parameter's type should convert.
    bool append_struct(nb::handle value, std::vector<std::byte>& bytes) const;

    ParameterInfo info_;
    std::string type_;
    std::string subject_;
    std::size_t size_;
    NumberType number_;  ///< Of a number or a vector. Its size is 0 for anything else.
    bool is_sign_known_ = false;
    bool is_handle_ = false;
    bool is_pointer_ = false;
    bool may_be_pointer_ = false;
    bool may_write_ = false;
};

}  // namespace texelink::python
