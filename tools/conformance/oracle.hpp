#pragma once

// NVIDIA's texture unit as docs/texture-unit.md states it, one fetch at a time in exact arithmetic. It shares no code
// with the cpu executor, so each checks the other. It leaves out seamless cubes and gradients.

#include <optional>

#include "conformance/probe.hpp"

namespace texelink::probes {

struct Lookup {
    std::array<double, 3> at{};  ///< Whole texels for fetch().
    std::uint32_t layer = 0;
    std::optional<double> level{};
    std::array<int, 3> offset{};
};

/// The sampler's border colour must be one that the format holds exactly.
class Oracle {
public:
    Oracle(const HostImage& image, const Sampler& sampler);

    [[nodiscard]] Results sample(const Lookup& lookup) const;
    [[nodiscard]] Results fetch(const Lookup& lookup) const;
    [[nodiscard]] Results gather(const Lookup& lookup, unsigned channel) const;

private:
    using Codes = std::array<std::int64_t, 4>;
    struct Tap {
        Codes codes;
        std::int64_t weight;
    };
    using Footprint = std::vector<Tap>;

    [[nodiscard]] Codes codes_of(const std::byte* texel) const;
    [[nodiscard]] Codes texel(std::uint32_t level, std::array<std::int64_t, 3> index) const;
    [[nodiscard]] std::vector<Footprint> footprints(Lookup lookup, std::uint32_t level, std::int64_t share,
                                                    bool linear) const;
    [[nodiscard]] double float_value(std::int64_t code) const;
    [[nodiscard]] std::uint32_t point(std::int64_t code, unsigned channel) const;
    [[nodiscard]] float blend_floats(const std::vector<Footprint>& taps, unsigned channel) const;
    [[nodiscard]] float blend_codes(const std::vector<Footprint>& taps, unsigned channel) const;
    [[nodiscard]] int bits(unsigned channel) const;

    const HostImage& image_;
    const FormatInfo& format_;
    const ShapeForm& form_;
    Sampler sampler_;
    bool integers_;
    Codes border_{};
};

/// A float's bits as a half's, rounded to nearest. For finite values in a half's range.
std::uint32_t half_bits(std::uint32_t single, bool toward_zero = false);

}  // namespace texelink::probes
