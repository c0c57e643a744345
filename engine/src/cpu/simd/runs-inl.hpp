// Reads a run of bytes for each lane, as words. Texture fetches and loads both end here.

#if defined(TEXELINK_RUNS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXELINK_RUNS_INL
#undef TEXELINK_RUNS_INL
#else
#define TEXELINK_RUNS_INL
#endif

#include <cstring>

#include "base/bits.hpp"
#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {

struct Runs {
    std::span<const std::byte> memory;  ///< At least one run long.
    const std::uint32_t* offsets;       ///< One that is past the memory gives unspecified words.
    std::size_t lanes;
    std::array<std::uint32_t*, 4> words{};  ///< Where each lane's first word goes, its second, and so on.
};

/// Parts one vector of runs that lie end to end.
template <std::size_t Words>
HWY_INLINE void transpose(const void* from, const std::array<std::uint32_t*, 4>& to, std::size_t lane) {
    const auto* words = static_cast<const std::uint32_t*>(from);
    std::array<U, Words> part;
    if constexpr (Words == 2) {
        hn::LoadInterleaved2(du, words, part[0], part[1]);
    } else {
        hn::LoadInterleaved4(du, words, part[0], part[1], part[2], part[3]);
    }
#pragma GCC unroll 4
    for (std::size_t w = 0; w < Words; ++w) hn::Store(part[w], du, to[w] + lane);
}

/// One load serves a vector whose runs lie together, and a plain copy a lane beats a gather instruction. Copies are
/// read back in a later loop, since a vector load would stall behind the stores.
template <std::size_t Bytes>
HWY_NOINLINE void read_runs_of(const Runs& given) {
    constexpr std::size_t words = (Bytes + 3) / 4;
    const auto [memory, offsets, lanes, to] = given;
    const std::byte* data = memory.data();
    const U last = u(static_cast<std::uint32_t>(memory.size() - Bytes));
    const U steps = hn::Iota(du, 0) * u(Bytes);
    HWY_ALIGN std::array<std::uint32_t, words == 1 ? 1 : words * max_lanes> copies;
    std::array<std::size_t, words == 1 ? 1 : max_lanes / width> copied;
    std::size_t count = 0;
    for (std::size_t lane = 0; lane < lanes; lane += width) {
        const U offset = hn::Load(du, offsets + lane);
        const std::uint32_t first = offsets[lane];
        const U apart = offset - u(first);
        if (first + width * words * 4 <= memory.size()) {
            if constexpr (words > 1) {
                if (hn::AllTrue(du, apart == steps)) {
                    transpose<words>(data + first, to, lane);
                    continue;
                }
            } else if (hn::AllTrue(du, (apart & u(~static_cast<std::uint32_t>(4 * width - Bytes))) == u(0))) {
                U word = hn::TableLookupLanes(hn::LoadU(du, reinterpret_cast<const std::uint32_t*>(data + first)),
                                              hn::IndicesFromVec(du, hn::ShiftRight<2>(apart)));
                if constexpr (Bytes < 4) word = word >> hn::ShiftLeft<3>(apart & u(3)) & u((1U << 8 * Bytes) - 1);
                hn::Store(word, du, to[0] + lane);
                continue;
            }
        }
        HWY_ALIGN std::array<std::uint32_t, width> inside;
        const bool outside = !hn::AllTrue(du, hn::Min(offset, last) == offset);
        if (outside) hn::Store(hn::Min(offset, last), du, inside.data());
        std::uint32_t* target = words == 1 ? to[0] + lane : &copies[count * words * width];
        // Otherwise the compiler moves offsets and words between vector and scalar registers, which is slower.
        const volatile std::uint32_t* each = outside ? inside.data() : offsets + lane;
#pragma GCC unroll 16
        for (std::size_t i = 0; i < width; ++i) {
            if constexpr (words == 1) {
                target[i] = read_bytes<hwy::UnsignedFromSize<Bytes>>(data + each[i]);
            } else {
                std::memcpy(target + words * i, data + each[i], Bytes);
            }
        }
        if constexpr (words > 1) copied[count++] = lane;
    }
    if constexpr (words > 1) {
        for (std::size_t i = 0; i < count; ++i) transpose<words>(&copies[i * words * width], to, copied[i]);
    }
}

/// The loop above also reads bytes that no lane keeps, which another block may be writing. That does no harm, but
/// ThreadSanitizer cannot tell it from a kernel's own race.
HWY_INLINE void read_runs_exactly(const Runs& runs, std::size_t bytes) {
    for (std::size_t lane = 0; lane < runs.lanes; ++lane) {
        std::array<std::uint32_t, 4> run{};
        if (runs.offsets[lane] <= runs.memory.size() - bytes)
            std::memcpy(run.data(), &runs.memory[runs.offsets[lane]], bytes);
        for (std::size_t w = 0; 4 * w < bytes; ++w) runs.words[w][lane] = run[w];
    }
}

/// Of 1, 2, 4, 8 or 16 bytes. A run that is shorter than a word is extended with zeros.
HWY_INLINE void read_runs(const Runs& runs, std::size_t bytes) {
    if constexpr (HWY_IS_TSAN != 0) {
        read_runs_exactly(runs, bytes);
    } else {
        switch (bytes) {
        case 1: read_runs_of<1>(runs); break;
        case 2: read_runs_of<2>(runs); break;
        case 4: read_runs_of<4>(runs); break;
        case 8: read_runs_of<8>(runs); break;
        default: read_runs_of<16>(runs);
        }
    }
}

}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
