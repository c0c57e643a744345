#pragma once

// Comes before any Highway header. Code is built for AVX-512, AVX2, NEON and a portable fallback: more targets would
// cost build time and gain nothing, and arrays of vectors rule out the scalable ones.

#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
