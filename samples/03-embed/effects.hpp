#pragma once

/// The share of mist at the far plane.
constexpr float thickest_mist = 0.75F;
