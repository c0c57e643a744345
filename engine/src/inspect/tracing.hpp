#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "inspect/census.hpp"

namespace texelink::detail {

/// The launches of one pass, captured for a monitor. No failure of this reaches the application.
struct Tracing {
    std::vector<Capture> launches;
    std::exception_ptr failure;

    /// Before the pass's function. It captures nothing unless the pass turns out to have this title, or it is empty.
    static std::shared_ptr<Tracing> begin(Pass& pass, ComputePass& work, const std::string& title);
    /// The launches, with their images named as the census has them. Throws the failure, if there was one.
    std::vector<Capture> finish(const Pass& pass, const Census& census);
};

}  // namespace texelink::detail
