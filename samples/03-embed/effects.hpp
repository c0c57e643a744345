#pragma once

#include <texelink/surface.cuh>

struct CUstream_st;

constexpr int stripe_width = 8;

/// Blackens every other stripe, with a <<<>>> launch.
void draw_stripes(CUstream_st* stream, texelink::Surface2D<> image);
