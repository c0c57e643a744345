#pragma once

/// @file
/// HSAIL's builtins for nvcc and NVRTC: __builtin_hsail_NAME becomes hsail::NAME, with the same arguments. A last `l`
/// is the 64-bit form, and a last `f` is f32. Lane 0 is the least significant, and integers wrap.

#include "texelink/sad.cuh"

#ifdef __CUDACC__
namespace texelink::hsail {

using u32 = unsigned;
using s32 = int;
using u64 = unsigned long long;
using s64 = long long;

// BRIG's numbers, which is what ported code passes.
enum Rounding : u32 { round_default = 1, round_near_even, round_zero, round_up, round_down };
enum Order : u32 { acquire = 2, release, acquire_release };
enum Scope : u32 { scope_wavefront = 2, scope_workgroup, scope_agent, scope_system };
enum Segment : u32 { segment_global = 2, segment_group = 5, segment_private = 6 };

// Multiplication. The 24-bit forms use the low 24 bits of a and b, and their `hi` is the product from bit 32 up.

TEXELINK_DEVICE s32 smulhi(s32 a, s32 b) { return __mulhi(a, b); }
TEXELINK_DEVICE u32 umulhi(u32 a, u32 b) { return __umulhi(a, b); }
TEXELINK_DEVICE s64 smulhil(s64 a, s64 b) { return __mul64hi(a, b); }
TEXELINK_DEVICE u64 umulhil(u64 a, u64 b) { return __umul64hi(a, b); }
TEXELINK_DEVICE s32 smul24(s32 a, s32 b) { return __mul24(a, b); }
TEXELINK_DEVICE u32 umul24(u32 a, u32 b) { return __umul24(a, b); }
TEXELINK_DEVICE u32 umul24hi(u32 a, u32 b) { return __umulhi(a << 8, b << 8) >> 16; }
TEXELINK_DEVICE s32 smul24hi(s32 a, s32 b) {
    return __mulhi(static_cast<s32>(static_cast<u32>(a) << 8), static_cast<s32>(static_cast<u32>(b) << 8)) >> 16;
}
TEXELINK_DEVICE u32 umad24(u32 a, u32 b, u32 c) { return umul24(a, b) + c; }
TEXELINK_DEVICE u32 umad24hi(u32 a, u32 b, u32 c) { return umul24hi(a, b) + c; }
TEXELINK_DEVICE s32 smad24(s32 a, s32 b, s32 c) {
    return static_cast<s32>(static_cast<u32>(smul24(a, b)) + static_cast<u32>(c));
}
TEXELINK_DEVICE s32 smad24hi(s32 a, s32 b, s32 c) {
    return static_cast<s32>(static_cast<u32>(smul24hi(a, b)) + static_cast<u32>(c));
}

// Bit strings. Offsets and widths are taken modulo the size, so a field as wide as its word is empty.

// clang-format off
#define TEXELINK_BITS(name, T, type, bits, size)                                                                      \
    TEXELINK_DEVICE T name##bitextract##bits(T x, u32 offset, u32 width) {                                            \
        constexpr u32 last = 8 * sizeof(T) - 1;                                                                       \
        asm("bfe." #name type " %0, %0, %1, %2;" : "+" size(x) : "r"(offset & last), "r"(width & last));              \
        return x;                                                                                                     \
    }                                                                                                                 \
    TEXELINK_DEVICE T name##bitinsert##bits(T base, T field, u32 offset, u32 width) {                                 \
        constexpr u32 last = 8 * sizeof(T) - 1;                                                                       \
        asm("bfi.b" type " %0, %1, %0, %2, %3;" : "+" size(base) : size(field), "r"(offset & last), "r"(width & last)); \
        return base;                                                                                                  \
    }                                                                                                                 \
    /* The leading bits that are 0, or for a negative value 1; 0xffffffff if they all are. */                         \
    TEXELINK_DEVICE u32 name##firstbit##bits(T x) {                                                                   \
        u32 count = 0;                                                                                                \
        asm("bfind.shiftamt." #name type " %0, %1;" : "=r"(count) : size(x));                                         \
        return count;                                                                                                 \
    }
// sbitextract, sbitinsert and sfirstbit; the same with u; and each with l.
TEXELINK_BITS(s, s32, "32", , "r")
TEXELINK_BITS(u, u32, "32", , "r")
TEXELINK_BITS(s, s64, "64", l, "l")
TEXELINK_BITS(u, u64, "64", l, "l")
#undef TEXELINK_BITS
// clang-format on

TEXELINK_DEVICE u32 bitmask(u32 offset, u32 width) { return ((1U << width % 32) - 1) << offset % 32; }
TEXELINK_DEVICE u64 bitmaskl(u32 offset, u32 width) { return ((1ULL << width % 64) - 1) << offset % 64; }
TEXELINK_DEVICE u32 bitrev(u32 x) { return __brev(x); }
TEXELINK_DEVICE u64 bitrevl(u64 x) { return __brevll(x); }
TEXELINK_DEVICE u32 bitselect(u32 mask, u32 ones, u32 zeros) { return (ones & mask) | (zeros & ~mask); }
TEXELINK_DEVICE u64 bitselectl(u64 mask, u64 ones, u64 zeros) { return (ones & mask) | (zeros & ~mask); }
/// The trailing zeros; 0xffffffff for 0.
TEXELINK_DEVICE u32 lastbit(u32 x) { return static_cast<u32>(__ffs(static_cast<s32>(x)) - 1); }
TEXELINK_DEVICE u32 lastbitl(u64 x) { return static_cast<u32>(__ffsll(static_cast<s64>(x)) - 1); }

// Floats. With `ftz`, subnormal operands and a result that is subnormal after rounding become zeros of their sign.
// These are written as PTX and bit tests, so that no compiler flag changes them.

namespace detail {

TEXELINK_DEVICE u32 bits(float x) { return __float_as_uint(x); }
TEXELINK_DEVICE u64 bits(double x) { return static_cast<u64>(__double_as_longlong(x)); }

/// The number of the class bit: sNaN, qNaN, then from -infinity up to +infinity.
template <class Bits>
TEXELINK_DEVICE u32 class_of(Bits x) {
    constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    constexpr Bits normal = Bits{1} << (sizeof(Bits) == 4 ? 23 : 52);
    constexpr Bits infinity = sign - normal;
    const Bits size = x & ~sign;
    if (size > infinity) return (size & normal / 2) != 0 ? 1 : 0;
    const u32 rank = (size != 0 ? 1 : 0) + (size >= normal ? 1 : 0) + (size == infinity ? 1 : 0);
    return x == size ? 6 + rank : 5 - rank;
}

template <class T>
TEXELINK_DEVICE T flush(bool ftz, T x) {
    if (ftz && class_of(bits(x)) == 4) return -T{0};
    return ftz && class_of(bits(x)) == 7 ? T{0} : x;
}

}  // namespace detail

// clang-format off
#define TEXELINK_PTX(instruction, operands, size)                                                                     \
    asm(instruction " %0, " operands ";" : "=" size(result) : size(x), size(y), size(z))
#define TEXELINK_FLUSHED(T, a, b, c, work)                                                                            \
    const T x = detail::flush<T>(ftz, a), y = detail::flush<T>(ftz, b), z = detail::flush<T>(ftz, c);                 \
    T result{};                                                                                                       \
    work;                                                                                                             \
    return detail::flush(ftz, result)
#define TEXELINK_ROUNDED(opcode, type, operands, size)                                                                \
    switch (rounding) {                                                                                               \
    case round_zero: TEXELINK_PTX(opcode ".rz" type, operands, size); break;                                          \
    case round_up: TEXELINK_PTX(opcode ".rp" type, operands, size); break;                                            \
    case round_down: TEXELINK_PTX(opcode ".rm" type, operands, size); break;                                          \
    default: TEXELINK_PTX(opcode ".rn" type, operands, size); break;                                                  \
    }
#define TEXELINK_BINARY(name, T, opcode, type, size)                                                                  \
    TEXELINK_DEVICE T name(bool ftz, u32 rounding, T a, T b) {                                                        \
        TEXELINK_FLUSHED(T, a, b, 0, TEXELINK_ROUNDED(opcode, type, "%1, %2", size));                                 \
    }
#define TEXELINK_FLOATS(f, T, type, size, below_one)                                                                  \
    TEXELINK_BINARY(fadd##f, T, "add", type, size)                                                                    \
    TEXELINK_BINARY(fsub##f, T, "sub", type, size)                                                                    \
    TEXELINK_BINARY(fmul##f, T, "mul", type, size)                                                                    \
    TEXELINK_BINARY(fdiv##f, T, "div", type, size)                                                                    \
    TEXELINK_DEVICE T fsqrt##f(bool ftz, u32 rounding, T a) {                                                         \
        TEXELINK_FLUSHED(T, a, 0, 0, TEXELINK_ROUNDED("sqrt", type, "%1", size));                                     \
    }                                                                                                                 \
    TEXELINK_DEVICE T ffma##f(bool ftz, u32 rounding, T a, T b, T c) {                                                \
        TEXELINK_FLUSHED(T, a, b, c, TEXELINK_ROUNDED("fma", type, "%1, %2, %3", size));                              \
    }                                                                                                                 \
    /* HSAIL lets a device choose whether to fuse this, and here it is fused. */                                      \
    TEXELINK_DEVICE T fmad##f(bool ftz, u32 rounding, T a, T b, T c) { return ffma##f(ftz, rounding, a, b, c); }      \
    TEXELINK_DEVICE T nfma##f(T a, T b, T c) { return ffma##f(false, round_near_even, a, b, c); }                     \
    TEXELINK_DEVICE T fceil##f(bool ftz, T a) { TEXELINK_FLUSHED(T, a, 0, 0, TEXELINK_PTX("cvt.rpi" type type, "%1", size)); }  \
    TEXELINK_DEVICE T ffloor##f(bool ftz, T a) { TEXELINK_FLUSHED(T, a, 0, 0, TEXELINK_PTX("cvt.rmi" type type, "%1", size)); } \
    TEXELINK_DEVICE T frint##f(bool ftz, T a) { TEXELINK_FLUSHED(T, a, 0, 0, TEXELINK_PTX("cvt.rni" type type, "%1", size)); }  \
    /* A NaN operand is ignored, and -0 is below +0. */                                                               \
    TEXELINK_DEVICE T fmax##f(bool ftz, T a, T b) { TEXELINK_FLUSHED(T, a, b, 0, TEXELINK_PTX("max" type, "%1, %2", size)); }   \
    TEXELINK_DEVICE T fmin##f(bool ftz, T a, T b) { TEXELINK_FLUSHED(T, a, b, 0, TEXELINK_PTX("min" type, "%1, %2", size)); }   \
    /* a - floor(a), rounded to nearest but always below 1. Zeros and infinities give a zero of their sign. */        \
    TEXELINK_DEVICE T ffract##f(bool ftz, T a) {                                                                      \
        const u32 kind = detail::class_of(detail::bits(detail::flush(ftz, a)));                                       \
        if (kind == 2 || kind == 5) return -static_cast<T>(0);                                                        \
        if (kind == 9) return 0;                                                                                      \
        return kind < 2 ? a : fmin##f(false, fsub##f(ftz, round_near_even, a, ffloor##f(ftz, a)), below_one);         \
    }
// NOLINTBEGIN(readability-isolate-declaration, modernize-use-auto)
TEXELINK_FLOATS(f, float, ".f32", "f", 0x1.fffffep-1F)
TEXELINK_FLOATS(, double, ".f64", "d", 0x1.fffffffffffffp-1)
// NOLINTEND(readability-isolate-declaration, modernize-use-auto)

// The native functions are CUDA's approximate instructions, with their errors.
#define TEXELINK_NATIVE(name, opcode)                                                                                 \
    TEXELINK_DEVICE float name(float x) {                                                                             \
        asm(opcode ".approx.f32 %0, %0;" : "+f"(x));                                                                  \
        return x;                                                                                                     \
    }
TEXELINK_NATIVE(nsinf, "sin")
TEXELINK_NATIVE(ncosf, "cos")
TEXELINK_NATIVE(nexp2f, "ex2")
TEXELINK_NATIVE(nlog2f, "lg2")
TEXELINK_NATIVE(nrcpf, "rcp")
TEXELINK_NATIVE(nrsqrtf, "rsqrt")
TEXELINK_NATIVE(nsqrtf, "sqrt")
// clang-format on
#undef TEXELINK_PTX
#undef TEXELINK_FLUSHED
#undef TEXELINK_ROUNDED
#undef TEXELINK_BINARY
#undef TEXELINK_FLOATS
#undef TEXELINK_NATIVE

/// Bits 0 to 9 of the mask: sNaN, qNaN, -inf, -normal, -subnormal, -0, +0, +subnormal, +normal, +inf.
TEXELINK_DEVICE bool classf(float x, u32 mask) { return (mask >> detail::class_of(detail::bits(x)) & 1) != 0; }
/// HSAIL's `class`.
TEXELINK_DEVICE bool classd(double x, u32 mask) { return (mask >> detail::class_of(detail::bits(x)) & 1) != 0; }

// Multimedia.

TEXELINK_DEVICE u32 bitalign(u32 low, u32 high, u32 bits) { return __funnelshift_r(low, high, bits); }
TEXELINK_DEVICE u32 bytealign(u32 low, u32 high, u32 bytes) { return bitalign(low, high, 8 * bytes); }

/// Each byte is (a + b + the lowest bit of c) / 2.
TEXELINK_DEVICE u32 lerp(u32 a, u32 b, u32 c) {
    return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & c & 0x01010101);
}

/// To nearest, clamped to 0..255, with 0 for NaN.
TEXELINK_DEVICE u32 packcvt(float x0, float x1, float x2, float x3) {
    const auto byte = [](float x) { return min(__float2uint_rn(x), 255U); };
    return byte(x0) | byte(x1) << 8 | byte(x2) << 16 | byte(x3) << 24;
}
TEXELINK_DEVICE float unpackcvt(u32 x, u32 index) { return static_cast<float>(x >> 8 * (index % 4) & 255); }

TEXELINK_DEVICE u32 sad_u32_u32(u32 a, u32 b, u32 sum) { return sad(a, b, sum); }
TEXELINK_DEVICE u32 sad_u32_u16x2(u32 a, u32 b, u32 sum) { return sad_u16x2(a, b, sum); }
TEXELINK_DEVICE u32 sad_u32_u8x4(u32 a, u32 b, u32 sum) { return sad_u8x4(a, b, sum); }
TEXELINK_DEVICE u32 sadhi(u32 a, u32 b, u32 sum) { return sum + (sad_u8x4(a, b) << 16); }

// GCN.

TEXELINK_DEVICE u32 gcn_bfm(u32 width, u32 offset) { return bitmask(offset, width); }
TEXELINK_DEVICE u32 gcn_sadw(u32 a, u32 b, u32 sum) { return sad_u16x2(a, b, sum); }
TEXELINK_DEVICE u32 gcn_sadd(u32 a, u32 b, u32 sum) { return sad(a, b, sum); }

/// Leaves out the bytes in which `reference` is zero.
TEXELINK_DEVICE u32 gcn_msad(u32 a, u32 reference, u32 sum) {
    const u32 nonzero = (((reference & 0x7f7f7f7f) + 0x7f7f7f7f) | reference) >> 7 & 0x01010101;
    return sad_u8x4(a & nonzero * 255, reference, sum);
}

namespace detail {

template <bool Masked>
TEXELINK_DEVICE u64 quad_sad(u64 a, u32 reference, u64 sums) {
    u64 result = 0;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
        const auto window = static_cast<u32>(a >> 8 * k);
        const auto sum = static_cast<u32>(sums >> 16 * k);
        result |= u64{(Masked ? gcn_msad(window, reference, sum) : sad_u8x4(window, reference, sum)) & 0xffff}
                  << 16 * k;
    }
    return result;
}

}  // namespace detail

/// 16-bit lane k of `sums`, plus the distance of `reference` from bytes k to k + 3 of a.
TEXELINK_DEVICE u64 gcn_qsad(u64 a, u32 reference, u64 sums) { return detail::quad_sad<false>(a, reference, sums); }
TEXELINK_DEVICE u64 gcn_mqsad(u64 a, u32 reference, u64 sums) { return detail::quad_sad<true>(a, reference, sums); }

// Memory and barriers. A wavefront is a warp of 32 lanes. Each `width` is a hint, and changes nothing.

TEXELINK_DEVICE bool segmentp(u32 segment, bool nonull, const void* pointer) {
    if (!nonull && pointer == nullptr) return true;
    if (segment == segment_group) return __isShared(pointer) != 0;
    if (segment == segment_private) return __isLocal(pointer) != 0;
    return segment == segment_global && __isShared(pointer) == 0 && __isLocal(pointer) == 0;
}

/// Every order gets the strongest fence, as HSAIL's are all sequentially consistent.
TEXELINK_DEVICE void memfence(u32 /*order*/, u32 scope) {
    if (scope == scope_system) {
        asm volatile("fence.sc.sys;" ::: "memory");
    } else if (scope == scope_agent) {
        asm volatile("fence.sc.gpu;" ::: "memory");
    } else {
        asm volatile("fence.sc.cta;" ::: "memory");
    }
}

TEXELINK_DEVICE void barrier(u32 /*width*/ = 0) { __syncthreads(); }
TEXELINK_DEVICE void wavebarrier(u32 lanes = 0xffffffff) { __syncwarp(lanes); }

// Machine queries. A warp's unit and number may change while it runs.

// NOLINTBEGIN(bugprone-macro-parentheses): asm takes a bare string.
#define TEXELINK_SPECIAL(name, T, size, move, offset) \
    TEXELINK_DEVICE T name() {                        \
        T value = 0;                                  \
        asm volatile(move : "=" size(value));         \
        return value - (offset);                      \
    }
// NOLINTEND(bugprone-macro-parentheses)
TEXELINK_SPECIAL(clock, u64, "l", "mov.u64 %0, %%globaltimer;", 0)
TEXELINK_SPECIAL(cuid, u32, "r", "mov.u32 %0, %%smid;", 0)
TEXELINK_SPECIAL(maxcuid, u32, "r", "mov.u32 %0, %%nsmid;", 1)
TEXELINK_SPECIAL(waveid, u32, "r", "mov.u32 %0, %%warpid;", 0)
TEXELINK_SPECIAL(maxwaveid, u32, "r", "mov.u32 %0, %%nwarpid;", 1)
TEXELINK_SPECIAL(laneid, u32, "r", "mov.u32 %0, %%laneid;", 0)
#undef TEXELINK_SPECIAL

// Cross-lane operations. `lanes` has a bit for each active lane. Pass it wherever lanes may have diverged, from a
// ballot taken before the branch: the default need not follow the source's control flow.

TEXELINK_DEVICE u32 activelanecount(u32 /*width*/, bool condition, u32 lanes = __activemask()) {
    return static_cast<u32>(__popc(__ballot_sync(lanes, condition ? 1 : 0)));
}
TEXELINK_DEVICE u32 activelaneid(u32 /*width*/, u32 lanes = __activemask()) {
    return static_cast<u32>(__popc(lanes & bitmask(0, laneid())));
}

/// Only the low half of `x` can be set.
struct LaneMask {
    u64 x, y, z, w;
};
TEXELINK_DEVICE LaneMask activelanemask(u32 /*width*/, bool condition, u32 lanes = __activemask()) {
    return {__ballot_sync(lanes, condition ? 1 : 0), 0, 0, 0};
}

/// `identity` if `use_identity`, else the x of `lane`, which must be active.
TEXELINK_DEVICE u32 activelanepermute(u32 /*width*/, u32 x, u32 lane, u32 identity, bool use_identity,
                                      u32 lanes = __activemask()) {
    const u32 theirs = __shfl_sync(lanes, x, static_cast<s32>(lane));
    return use_identity ? identity : theirs;
}
TEXELINK_DEVICE u64 activelanepermutel(u32 /*width*/, u64 x, u32 lane, u64 identity, bool use_identity,
                                       u32 lanes = __activemask()) {
    const u64 theirs = __shfl_sync(lanes, x, static_cast<s32>(lane));
    return use_identity ? identity : theirs;
}

// The dispatch, along axis 0, 1 or 2. CUDA has no partial blocks, so the grid is whole groups.

namespace detail {

template <class Vector>
TEXELINK_DEVICE u32 along(const Vector& vector, u32 axis) {
    if (axis == 0) return vector.x;
    return axis == 1 ? vector.y : vector.z;
}

}  // namespace detail

TEXELINK_DEVICE u32 workitemid(u32 axis) { return detail::along(threadIdx, axis); }
TEXELINK_DEVICE u32 workgroupid(u32 axis) { return detail::along(blockIdx, axis); }
TEXELINK_DEVICE u32 workgroupsize(u32 axis) { return detail::along(blockDim, axis); }
TEXELINK_DEVICE u32 currentworkgroupsize(u32 axis) { return workgroupsize(axis); }
TEXELINK_DEVICE u32 gridgroups(u32 axis) { return detail::along(gridDim, axis); }
/// In work-items.
TEXELINK_DEVICE u64 gridsizel(u32 axis) { return u64{gridgroups(axis)} * workgroupsize(axis); }
TEXELINK_DEVICE u32 gridsize(u32 axis) { return static_cast<u32>(gridsizel(axis)); }
TEXELINK_DEVICE u64 workitemabsidl(u32 axis) { return u64{workgroupid(axis)} * workgroupsize(axis) + workitemid(axis); }
TEXELINK_DEVICE u32 workitemabsid(u32 axis) { return static_cast<u32>(workitemabsidl(axis)); }
TEXELINK_DEVICE u32 workitemflatid() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
TEXELINK_DEVICE u32 currentworkitemflatid() { return workitemflatid(); }
/// Row by row through the whole grid, not group by group.
TEXELINK_DEVICE u64 workitemflatabsidl() {
    return workitemabsidl(0) + gridsizel(0) * (workitemabsidl(1) + gridsizel(1) * workitemabsidl(2));
}
TEXELINK_DEVICE u32 workitemflatabsid() { return static_cast<u32>(workitemflatabsidl()); }

// These have no meaning in CUDA, so a use is a compile error that points here.

__device__ void imagefence() = delete;       // Nothing orders a store before a fetch within a launch; use two launches.
__device__ u32 dim() = delete;               // A launch always has three axes; pass the count as an argument.
__device__ u64 packetid() = delete;          // There is no queue that a kernel can see.
__device__ void* groupbaseptr() = delete;    // Shared memory has no one start; declare an extern __shared__ array.
__device__ void* kernargbaseptr() = delete;  // Take the address of a __grid_constant__ parameter.

}  // namespace texelink::hsail
#endif
