#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/quantizer.cuh"

namespace texelink {

/// A quantizer as a user names it.
struct QuantizerChoice {
    std::string format;
    std::string rounding{};  ///< Empty for the format's first.
    bool satfinite = false;
    bool relu = false;
    std::optional<int> scale{};  ///< A power of two.
    std::string block = "none";
    std::uint32_t seed = 0;
};

std::vector<std::string> blocking_names();

/// Throws for a mode that the format lacks, and says which it has.
Quantizer make_quantizer(const QuantizerChoice& choice);
/// The largest finite magnitude that the quantizer would meet.
float largest_of(const Quantizer& quantizer, std::span<const float> values);
/// Sets what depends on the whole image. The largest_of() each of its pieces will do for `values`.
void fit_to(Quantizer& quantizer, std::span<const float> values);

/// What a quantizer did. Errors cover the values that are finite before and after.
struct QuantizeFigures {
    std::size_t values = 0;
    std::size_t saturated = 0;  ///< Beyond the largest finite value, whatever they became.
    std::size_t flushed = 0;    ///< Became zero, other than by relu.
    std::size_t negative = 0;
    std::size_t nan = 0;  ///< These two count results.
    std::size_t infinite = 0;
    double peak = 0;  ///< The largest finite magnitude.
    double largest_error = 0;
    double squared_error = 0;
    std::size_t compared = 0;

    void add(float before, float after, Quantized::Event event);
    [[nodiscard]] double rms() const;
    /// Infinite if there is no error.
    [[nodiscard]] double psnr() const;
};

}  // namespace texelink
