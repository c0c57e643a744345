#pragma once

// A sheet as it would be after a narrow format, with the values that `texelink quantize` gives.

#include "inspector/sheet.hpp"

namespace texelink::inspector {

/// The members of a look that choose a quantizer.
struct Narrowing {
    std::string format;
    std::string round{};
    std::string block = "none";
    int scale = 0;
    bool satfinite = false;
    bool relu = false;

    static Narrowing of(const Look& look) {
        return {look.narrow, look.round, look.block, look.scale, look.satfinite, look.relu};
    }
    /// Throws unless the format has these modes.
    void check() const;
    bool operator==(const Narrowing&) const = default;
};

struct Narrowed {
    Sheet sheet;
    Sheet original;
    std::string format;
    std::size_t saturated = 0;  ///< These count the values of the sheet.
    std::size_t flushed = 0;
};

/// Blocks run along the memory of the whole image or tensor, whatever part of it the sheet shows.
Narrowed narrowed(const Sheet& sheet, const Narrowing& choice);

}  // namespace texelink::inspector
