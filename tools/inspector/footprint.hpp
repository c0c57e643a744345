#pragma once

// A thread's accesses, grouped by what they reach and by the line that makes them.

#include "inspector/look.hpp"
#include "texelink/explain.hpp"

namespace texelink::inspector {

struct AccessGroup {
    std::string name;
    std::vector<std::size_t> accesses{};  ///< Into Explanation::accesses.
};

/// The reads of one image or buffer, or the stores to it.
struct ResourceGroup : AccessGroup {
    std::vector<AccessGroup> lines{};
};

/// Groups and lines are in the order of their first access.
std::vector<ResourceGroup> grouped(const Explanation& explanation);

struct Footprint {
    struct Touched {
        TexelIndex texel;
        double weight = 0;       ///< The sum over all accesses, each of which has 1 to share.
        std::size_t access = 0;  ///< The one that gives it the most.
        Texel value{};
    };
    struct Loaded {
        std::uint64_t offset = 0;
        std::size_t access = 0;  ///< The first.
        std::size_t count = 0;
    };

    std::vector<Touched> texels;  ///< Those with some weight.
    double outside = 0;           ///< The weight of the border, or of stores that were dropped.
    std::vector<Loaded> loads;    ///< Of a buffer, by offset.
    std::string summary;          ///< Such as "49 samples, 64 texels".
};

Footprint footprint_of(const Explanation& explanation, std::span<const std::size_t> accesses);

}  // namespace texelink::inspector
