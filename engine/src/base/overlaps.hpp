#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/shapes.hpp"

namespace texelink {

/// Makes one range of any that overlap, as two tensors over one allocation may. A Range has an `address` and a `size`.
/// `absorb(lower, upper)` is called before `lower` grows and `upper` goes. The rest keep their order.
template <class Range, class Absorb>
void merge_overlaps(std::vector<Range>& ranges, Absorb absorb) {
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        for (std::size_t k = 0; k < ranges.size();) {
            Range& lower = ranges[i];
            const Range& upper = ranges[k];
            const std::uint64_t offset = upper.address - lower.address;
            if (k == i || offset >= lower.size || offset + upper.size > max_resource_bytes) {
                ++k;
                continue;
            }
            absorb(lower, upper);
            lower.size = std::max<std::uint64_t>(lower.size, offset + upper.size);
            ranges.erase(ranges.begin() + static_cast<std::ptrdiff_t>(k));
            if (k < i) --i;
            // It may now reach one that it has passed.
            k = 0;
        }
    }
}

}  // namespace texelink
