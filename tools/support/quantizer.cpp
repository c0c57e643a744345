#include "support/quantizer.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"
#include "texelink/narrow.hpp"

namespace texelink {

std::vector<std::string> blocking_names() { return {"none", "mx", "mx-up", "nvfp4"}; }

Quantizer make_quantizer(const QuantizerChoice& choice) {
    using namespace narrow;
    Quantizer made{.format = format_named(choice.format),
                   .blocking = static_cast<Blocking>(index_of(choice.block, blocking_names(), "block scaling")),
                   .scaled = choice.scale.has_value(),
                   .seed = choice.seed};
    if (!choice.rounding.empty())
        made.mode = static_cast<Mode>(1U << index_of(choice.rounding, {"rn", "rz", "rm", "rp", "rs"}, "rounding"));
    if (choice.satfinite) made.mode = made.mode | satfinite;
    if (choice.relu) made.mode = made.mode | relu;
    require_support(made.format, made.mode, made.scaled);
    made.mode = resolve(made.format, made.mode);

    const int exponent = choice.scale.value_or(0);
    if (exponent < -127 || exponent > 127) usage_error("a scale is a power of two from -127 to 127, not {}", exponent);
    made.scale = {static_cast<unsigned char>(exponent + 127)};
    if (made.blocking == Blocking::none) return made;
    if (made.scaled) usage_error("block scaling chooses its own scales, so it takes no other");
    if (made.blocking == Blocking::nvfp4 && made.format != e2m1)
        usage_error("nvfp4 is for e2m1 alone, not {}", choice.format);
    if (!info(made.format).is_signed || info(made.format).bits() > 8)
        usage_error("{} has no block scaling; mx and mx-up are for e4m3, e5m2, e2m3, e3m2 and e2m1", choice.format);
    return made;
}

float largest_of(const Quantizer& quantizer, std::span<const float> values) {
    float amax = 0;
    for (const float value : values) amax = std::isfinite(value) ? quantizer.widen(amax, value) : amax;
    return amax;
}

void fit_to(Quantizer& quantizer, std::span<const float> values) {
    if (quantizer.blocking == Blocking::nvfp4)
        quantizer.tensor_scale = narrow::nvfp4_tensor_scale(largest_of(quantizer, values));
}

void QuantizeFigures::add(float before, float after, Quantized::Event event) {
    ++values;
    if (event == Quantized::saturated) ++saturated;
    if (event == Quantized::flushed) ++flushed;
    if (before < 0) ++negative;
    if (std::isnan(after)) ++nan;
    if (std::isinf(after)) ++infinite;
    if (std::isfinite(before)) peak = std::max<double>(peak, std::fabs(before));
    if (!std::isfinite(before) || !std::isfinite(after)) return;
    const double error = std::fabs(double{after} - before);
    largest_error = std::max(largest_error, error);
    squared_error += error * error;
    ++compared;
}

double QuantizeFigures::rms() const {
    return compared == 0 ? NAN : std::sqrt(squared_error / static_cast<double>(compared));
}
double QuantizeFigures::psnr() const { return rms() == 0 ? HUGE_VAL : 20 * std::log10(peak / rms()); }

}  // namespace texelink
