#pragma once

// What the sad functions and HSAIL's builtins give, worked out bit by bit or in wider arithmetic.

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace texelink::probes {

/// Each value is the low bytes of its word.
using Row = std::array<std::uint64_t, 5>;

struct Builtin {
    enum class Type : std::uint8_t { integer, flag, rounding, f32, f64 };

    std::string group;
    std::string name;
    std::vector<Type> operands;
    Type result;
    std::function<std::uint64_t(const Row&)> expected;
    /// For an approximate function: its error, as a share of the result or of 1, whichever is larger; and its domain.
    double tolerance = 0;
    std::array<float, 2> domain{};
};

std::vector<Builtin> builtins();

/// Published results, and ones worked out by hand from the definitions.
struct KnownResult {
    std::string name;
    Row operands;
    std::uint64_t result;
};
std::vector<KnownResult> known_results();

}  // namespace texelink::probes
