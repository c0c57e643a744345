#pragma once

#include "cli/command.hpp"

namespace texelink::cli {

/// Times the viewer at 1280x720 over `shrink`, from a change to the finished frame that shows it, with no window.
/// Prints a table unless JSON is wanted, and returns the figures.
Json time_viewer(const Common& common, std::uint32_t rounds, std::uint32_t shrink);
/// Opening and panning a 4K image of floats. `shrink` divides each side by its square.
Json time_large_files(const Common& common, std::uint32_t shrink);

}  // namespace texelink::cli
