#pragma once

/// @file
/// Sums of absolute differences, for nvcc, NVRTC and host compilers. Each is one PTX instruction in a kernel. Only the
/// comparison knows about signs: results are unsigned, and wrap.

#include "texelink/image_info.cuh"

namespace texelink {

namespace detail {

template <class Unsigned, class T>
TEXELINK_HD Unsigned distance(T a, T b) {
    const auto x = static_cast<Unsigned>(a);
    const auto y = static_cast<Unsigned>(b);
    return static_cast<Unsigned>(a < b ? y - x : x - y);
}

/// The distances of the lanes, which are Ts, added to `sum` or each left in its lane.
template <class T>
TEXELINK_HD unsigned lane_distances(unsigned a, unsigned b, unsigned sum, bool add) {
    for (unsigned at = 0; at < 32; at += 8 * sizeof(T))
        sum += distance<unsigned>(static_cast<T>(a >> at), static_cast<T>(b >> at)) << (add ? 0 : at);
    return sum;
}

}  // namespace detail

// clang-format off
#ifdef __CUDA_ARCH__
#define TEXELINK_SAD(instruction, size, portable)                                                  \
    asm(instruction " %0, %1, %2, %0;" : "+" size(sum) : size(a), size(b));                        \
    return sum
#else
#define TEXELINK_SAD(instruction, size, portable) return static_cast<decltype(sum)>(portable)
#endif

// sum + |a - b|
#define TEXELINK_SCALAR(T, Unsigned, type, size)                                                   \
    TEXELINK_HD Unsigned sad(T a, T b, Unsigned sum = 0) {                                         \
        TEXELINK_SAD("sad." type, size, sum + detail::distance<Unsigned>(a, b));                   \
    }
TEXELINK_SCALAR(short, unsigned short, "s16", "h")
TEXELINK_SCALAR(unsigned short, unsigned short, "u16", "h")
TEXELINK_SCALAR(int, unsigned, "s32", "r")
TEXELINK_SCALAR(unsigned, unsigned, "u32", "r")
TEXELINK_SCALAR(long long, unsigned long long, "s64", "l")
TEXELINK_SCALAR(unsigned long long, unsigned long long, "u64", "l")
#ifdef __LP64__
TEXELINK_SCALAR(long, unsigned long, "s64", "l")
TEXELINK_SCALAR(unsigned long, unsigned long, "u64", "l")
#endif

// sad_u8x4(a, b, sum) adds the distances of all lanes to `sum`; absdiff_u8x4(a, b) leaves each in its lane.
#define TEXELINK_PACKED(lanes, T, instruction)                                                     \
    TEXELINK_HD unsigned sad_##lanes(unsigned a, unsigned b, unsigned sum = 0) {                   \
        TEXELINK_SAD(instruction ".add", "r", detail::lane_distances<T>(a, b, sum, true));         \
    }                                                                                              \
    TEXELINK_HD unsigned absdiff_##lanes(unsigned a, unsigned b) {                                 \
        unsigned sum = 0;                                                                          \
        TEXELINK_SAD(instruction, "r", detail::lane_distances<T>(a, b, sum, false));               \
    }
TEXELINK_PACKED(u8x4, unsigned char, "vabsdiff4.u32.u32.u32")
TEXELINK_PACKED(s8x4, signed char, "vabsdiff4.u32.s32.s32")
TEXELINK_PACKED(u16x2, unsigned short, "vabsdiff2.u32.u32.u32")
TEXELINK_PACKED(s16x2, short, "vabsdiff2.u32.s32.s32")
// clang-format on

#undef TEXELINK_SAD
#undef TEXELINK_SCALAR
#undef TEXELINK_PACKED

}  // namespace texelink
