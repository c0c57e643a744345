#pragma once

#include <span>
#include <string_view>

#include "cpu/run/block.hpp"

namespace texelink::cpu {

/// txq and suq. The level is in ImageOperand::x.
void query_texture(const Op& op, Block& block);
void query_surface(const Op& op, Block& block);

struct QuerySubject {
    const ImageMemory* image;  ///< Null for a separate sampler.
    Sampler sampler;
    std::uint32_t level;
};

struct ImageQuery {
    std::string_view name;
    std::uint32_t (*answer)(const QuerySubject&);
    bool of_sampler = false;
    bool loads_on_gpu = false;
};
std::span<const ImageQuery> image_queries();

}  // namespace texelink::cpu
