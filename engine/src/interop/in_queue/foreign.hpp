#pragma once

// Handles and addresses that were made for the executor mean nothing in the queue, where using one may lose the device.
// These look for them in an argument of plain bytes. Each returns what it found, or nothing.

#include <span>
#include <string>

#include "interop/transport.hpp"
#include "ptx/signature.hpp"

namespace texelink::detail {

/// Finds a parameter that the kernel uses as a handle, or a typed handle within a struct, that `is_given` denies.
std::string find_foreign_handle(std::span<const Held> held, const ptx::Parameter& parameter, const Argument& plain,
                                const FunctionRef<bool(std::uint64_t)>& is_given);

/// Finds a pointer into the executor's side of a buffer, or the start of that within a struct. Other addresses may be
/// the application's own, from Vulkan.
std::string find_executor_address(std::span<const Held> held, const ptx::Parameter& parameter, const Argument& plain);

}  // namespace texelink::detail
