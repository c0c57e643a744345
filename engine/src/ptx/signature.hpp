#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ptx/module.hpp"
#include "texelink/launch.hpp"
#include "texelink/numbers.hpp"

namespace texelink::ptx {

/// A texture or surface instruction that takes its handle straight from a parameter.
struct HandleUse {
    bool surface = false;
    std::optional<Geometry> geometry{};
    bool float_result = false;
    bool integer_result = false;
    bool stores = false;
    bool formatted = false;  ///< sust.p
    std::string where{};     ///< The instruction and its line.
    NumberType stored{};     ///< By a store that does not convert.
};

struct Parameter {
    enum class Kind : std::uint8_t { unknown, integer, floating, pointer };

    std::size_t offset = 0;
    std::size_t size = 0;
    Type type{};
    Kind kind = Kind::unknown;                ///< For a vector, that of its numbers.
    std::size_t number_size = 0;              ///< Of an integer or a float, or of each in a vector.
    bool addressed = false;                   ///< Whether the kernel is seen to use it as an address.
    std::string source_type{};                ///< From the mangled name, if there is one.
    std::optional<HandleSignature> handle{};  ///< For the typed handles of the device headers.
    std::vector<HandleUse> uses{};
};

/// What can be told about a kernel's parameters without running it.
struct Signature {
    std::string name;  ///< As in the source.
    std::vector<Parameter> parameters{};
    std::size_t size = 0;
    /// Surface instructions whose handle comes from memory or through a call, so that it could be any.
    std::vector<HandleUse> untraced_surface_uses{};
};

/// What the PTX type alone tells.
Parameter parameter_of(const Variable& variable);
Signature signature_of(const Module& module, const Function& kernel);

/// Throws for a grid or block that NVIDIA's GPUs, or the kernel's own launch bounds, do not allow.
void check_launch(const Function& kernel, const LaunchConfig& config);

/// "ns::blur<3>" for a mangled function or variable; other names are returned as they are.
std::string source_name(const std::string& symbol);

/// The kernel with this name in the source or in the PTX, or the only one for "". Otherwise throws, listing them.
const Function& find_kernel(const Module& module, std::string_view name);
/// The same for a `__device__` or `__constant__` variable or a reference; returns its index.
std::size_t find_variable(const Module& module, std::string_view name);

}  // namespace texelink::ptx
