#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <vector>

#include "texelink/sampler.hpp"

namespace texelink::detail {

/// Objects by sampler and format, in bounded number. The first ones stay for good, so that a program may keep the bare
/// handles of its fixed samplers. Of the later ones, which are mostly the steps of an animation, the latest stay.
template <class Object>
class SamplerCache {
public:
    static constexpr std::size_t lasting = 256;
    static constexpr std::size_t recent = 256;

    struct Entry {
        Sampler sampler;
        VkFormat format;
        Object object;
        bool stays = false;
    };

    /// The entry for this state, from `make` if there is none. It is valid until the next call.
    template <class Make>
    Entry& get(const Sampler& sampler, VkFormat format, Make make) {
        const auto found = std::ranges::find_if(
            entries_, [&](const Entry& entry) { return entry.format == format && entry.sampler == sampler; });
        if (found == entries_.end()) {
            entries_.push_back({sampler, format, make(), entries_.size() < lasting});
            return entries_.back();
        }
        if (found->stays) return *found;
        std::rotate(found, found + 1, entries_.end());
        return entries_.back();
    }

    /// Offers `take` each object that need not stay. It returns whether it took it.
    template <class Take>
    void trim(Take take) {
        for (std::size_t i = lasting; i + recent < entries_.size();) {
            if (take(entries_[i].object)) {
                entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(i));
            } else {
                ++i;
            }
        }
    }

    [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

private:
    std::vector<Entry> entries_;  ///< The lasting ones, then the others from the least recently used.
};

}  // namespace texelink::detail
