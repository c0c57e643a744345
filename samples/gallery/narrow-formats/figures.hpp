#pragma once

#include "gallery/gallery.hpp"
#include "support/quantizer.hpp"

namespace texelink::gallery {

/// The three images that the narrow-formats kernels fill, read back.
struct Conversion {
    std::shared_ptr<const HostImage> original;
    HostImage codes;
    HostImage decoded;

    [[nodiscard]] QuantizeFigures figures(Tile tile) const;
    [[nodiscard]] Plot code_histogram(Tile tile, narrow::Format format) const;
    [[nodiscard]] std::vector<BitFields> bits(std::uint32_t x, std::uint32_t y) const;
};

/// What each magnitude becomes, on logarithmic axes that reach a little beyond the format's range.
Plot transfer_curve(Quantizer quantizer);

}  // namespace texelink::gallery
