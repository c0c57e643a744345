#pragma once

#include <string>
#include <vector>

#include "engine.hpp"

namespace texelink {
struct ContextOptions;
}

struct Drawn {
    std::vector<Pixel> pixels;
    std::string route;  ///< How the kernel ran, in words.
};

/// Starts the engine, and draws one frame with a CUDA kernel in the middle of it.
Drawn draw_frame(Engine& engine, const texelink::ContextOptions& options);

/// How many pixels are more than one code off what the scene and the kernel's formula give.
int count_wrong(const std::vector<Pixel>& pixels);
