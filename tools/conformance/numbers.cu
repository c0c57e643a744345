// The narrow conversions in software, and a kernel for each sad function and each HSAIL builtin.

#include <utility>

#include "texelink/hsail.cuh"
#include "texelink/narrow.cuh"

using namespace texelink;
using namespace texelink::hsail;

extern "C" __global__ void convert(const unsigned* rows, unsigned* results, unsigned count, narrow::detail::Form form) {
    const u64 thread = workitemabsid(0);
    if (thread >= count) return;
    const unsigned* x = rows + 16 * thread;
    results[thread] = narrow::detail::convert(form, {x[0], x[1], x[2], x[3], x[4]});
}

// Each operand, and the result, is the low bytes of a 64-bit word.
template <auto Function, class Result, class... Operands, std::size_t... K>
TEXELINK_DEVICE u64 call(const u64* row, Result (*)(Operands...), std::index_sequence<K...>) {
    const Result result = Function(narrow::detail::same_bits<Operands>(row[K])...);
    u64 bits = 0;
    memcpy(&bits, &result, sizeof result);
    return bits;
}

template <auto Function, class Result, class... Operands>
TEXELINK_DEVICE void evaluate(const u64* rows, u64* results, Result (*signature)(Operands...)) {
    const u64 thread = workitemabsid(0);
    results[thread] = call<Function>(rows + 5 * thread, signature, std::index_sequence_for<Operands...>());
}

// clang-format off
#define KERNEL(name, function) \
    extern "C" __global__ void run_##name(const u64* rows, u64* results) { evaluate<function>(rows, results, function); }
#define H(name) KERNEL(name, hsail::name)
#define BOTH(name, suffix) H(name) H(name##suffix)
#define SAD(name, T, Unsigned) KERNEL(name, (static_cast<Unsigned (*)(T, T, Unsigned)>(sad)))
#define PACKED(lanes) KERNEL(sad_##lanes, sad_##lanes) KERNEL(absdiff_##lanes, absdiff_##lanes)

SAD(sad_s16, short, unsigned short) SAD(sad_u16, unsigned short, unsigned short) SAD(sad_s32, s32, u32)
SAD(sad_u32, u32, u32) SAD(sad_s64, s64, u64) SAD(sad_u64, u64, u64)
PACKED(u8x4) PACKED(s8x4) PACKED(u16x2) PACKED(s16x2)

BOTH(smulhi, l) BOTH(umulhi, l) BOTH(smul24, hi) BOTH(umul24, hi) BOTH(smad24, hi) BOTH(umad24, hi)
BOTH(sbitextract, l) BOTH(ubitextract, l) BOTH(sbitinsert, l) BOTH(ubitinsert, l) BOTH(bitmask, l) BOTH(bitrev, l)
BOTH(bitselect, l) BOTH(sfirstbit, l) BOTH(ufirstbit, l) BOTH(lastbit, l)
BOTH(fadd, f) BOTH(fsub, f) BOTH(fmul, f) BOTH(fdiv, f) BOTH(fsqrt, f) BOTH(ffma, f) BOTH(fmad, f) BOTH(nfma, f)
BOTH(fceil, f) BOTH(ffloor, f) BOTH(frint, f) BOTH(fmax, f) BOTH(fmin, f) BOTH(ffract, f) H(classf) H(classd)
H(nsinf) H(ncosf) H(nexp2f) H(nlog2f) H(nrcpf) H(nrsqrtf) H(nsqrtf)
H(bitalign) H(bytealign) H(lerp) H(packcvt) H(unpackcvt) H(sad_u32_u32) H(sad_u32_u16x2) H(sad_u32_u8x4) H(sadhi)
H(gcn_bfm) H(gcn_msad) H(gcn_qsad) H(gcn_mqsad) H(gcn_sadw) H(gcn_sadd)
    // clang-format on

    /// Writes 64 words a work-item, in the order in which sweep_dispatch() expects them.
    extern "C" __global__ void dispatch(const u64* votes, u64* results) {
    __shared__ u64 board[128];
    const u64 start = hsail::clock();
    const u32 flat = workitemflatid();
    u64* out = results + 64 * workitemflatabsidl();
    const u64 own = votes[workitemflatabsid()];
    for (u32 axis = 0; axis < 3; ++axis) {
        for (const u64 value : {u64{workitemid(axis)}, u64{workgroupid(axis)}, u64{workgroupsize(axis)},
                                u64{currentworkgroupsize(axis)}, u64{gridgroups(axis)}, u64{gridsize(axis)},
                                gridsizel(axis), u64{workitemabsid(axis)}, workitemabsidl(axis)})
            *out++ = value;
    }
    *out++ = flat;
    *out++ = currentworkitemflatid();
    *out++ = laneid();
    *out++ = cuid() <= maxcuid() && waveid() <= maxwaveid() ? 1 : 0;

    u64 stack[2]{own, start};
    const void* const places[]{results, board, stack + own % 2, nullptr};
    for (const u32 segment : {segment_global, segment_group, segment_private}) {
        u64 inside = 0;
        for (const void* place : places) inside = 2 * inside + (segmentp(segment, false, place) ? 1 : 0);
        *out++ = 2 * inside + (segmentp(segment, true, board) ? 1 : 0);
    }

    const u32 size = workgroupsize(0) * workgroupsize(1) * workgroupsize(2);
    board[flat] = own;
    wavebarrier();
    *out++ = board[flat ^ 1];
    for (const u32 scope : {scope_wavefront, scope_workgroup, scope_agent, scope_system})
        memfence(acquire_release, scope);
    barrier();
    *out++ = board[size - 1 - flat];

    const u32 present = __ballot_sync(0xffffffff, 1);
    *out++ = activelanecount(0, own % 2 == 1);
    const u32 some = __ballot_sync(present, own % 3 == 0 ? 1 : 0);
    const u32 lanes = own % 3 == 0 ? some : present & ~some;
    // Each side of the branch has its own copy of these, under its own mask.
    const auto cross = [&](u64 salt) {
        const LaneMask mask = activelanemask(0, own % 2 == 1, lanes);
        *out++ = activelanecount(0, own % 2 == 1, lanes) + salt;
        *out++ = activelaneid(0, lanes);
        *out++ = mask.x | (mask.y | mask.z | mask.w) << 32;
        *out++ = activelanepermute(0, static_cast<u32>(own), lastbit(lanes), 7, own % 5 == 0, lanes);
        *out++ = activelanepermutel(0, own, 31 - ufirstbit(lanes), 9, own % 7 == 0, lanes);
    };
    if (own % 3 == 0) {
        cross(100);
    } else {
        cross(200);
        wavebarrier(lanes);
    }
    *out = start != 0 && hsail::clock() >= start ? 1 : 0;
}
