#include "conformance/builtin_oracle.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace texelink::probes {
namespace {

using u32 = std::uint32_t;
using s32 = std::int32_t;
using u64 = std::uint64_t;
using s64 = std::int64_t;
using Wide = __int128_t;
enum class Rounding : u32 {};

template <class T>
constexpr Builtin::Type type_of() {
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Builtin::Type::f32 : Builtin::Type::f64;
    if (std::is_same_v<T, bool>) return Builtin::Type::flag;
    return std::is_same_v<T, Rounding> ? Builtin::Type::rounding : Builtin::Type::integer;
}

template <class To, class From>
To low_bytes(From from) {
    To to{};
    std::memcpy(&to, &from, std::min(sizeof to, sizeof from));
    return to;
}

template <class T>
bool bit(T value, u64 index) {
    return index < 8 * sizeof(T) && (static_cast<u64>(value) >> index & 1) != 0;
}

template <class T, class Bit>
T from_bits(Bit bit_at) {
    u64 value = 0;
    for (u32 index = 0; index < 8 * sizeof(T); ++index) value |= u64{bit_at(index)} << index;
    return static_cast<T>(value);
}

template <class Lane>
s64 lane(u64 word, std::size_t index) {
    return static_cast<Lane>(word >> 8 * sizeof(Lane) * index);
}

template <class Lane>
u32 lane_sad(u64 a, u32 b, u32 sum, bool masked = false) {
    for (std::size_t k = 0; k < 4 / sizeof(Lane); ++k) {
        if (!masked || lane<Lane>(b, k) != 0) sum += static_cast<u32>(std::abs(lane<Lane>(a, k) - lane<Lane>(b, k)));
    }
    return sum;
}

u64 quad_sad(u64 a, u32 b, u64 sums, bool masked) {
    u64 result = 0;
    for (std::size_t k = 4; k-- > 0;)
        result =
            65536 * result + lane_sad<std::uint8_t>(a >> 8 * k, b, static_cast<u32>(sums >> 16 * k), masked) % 65536;
    return result;
}

template <class T>
T flushed(bool ftz, T value) {
    return ftz && std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(T{0}, value) : value;
}

/// The volatile values keep the arithmetic between the two changes of mode.
template <class T>
T rounded(bool ftz, Rounding rounding, T (*work)(T, T, T), T a, T b = 0, T c = 0) {
    constexpr std::array modes{FE_TONEAREST, FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
    std::fesetround(modes[static_cast<std::size_t>(rounding) - 1]);
    const volatile T x[]{flushed(ftz, a), flushed(ftz, b), flushed(ftz, c)};
    const volatile T result = work(x[0], x[1], x[2]);
    std::fesetround(FE_TONEAREST);
    return flushed<T>(ftz, result);
}

template <class T>
bool in_class(T value, u32 mask) {
    if (std::isnan(value)) return bit(mask, bit(low_bytes<u64>(value), std::numeric_limits<T>::digits - 2) ? 1 : 0);
    constexpr std::array kinds{FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO};
    const auto index = static_cast<u64>(std::ranges::find(kinds, std::fpclassify(value)) - kinds.begin());
    return bit(mask, std::signbit(value) ? 2 + index : 9 - index);
}

class Table {
public:
    std::vector<Builtin> all() {
        group_ = "sad";
        scalar_sad<std::int16_t>("s16");
        scalar_sad<std::uint16_t>("u16");
        scalar_sad<s32>("s32");
        scalar_sad<u32>("u32");
        scalar_sad<s64>("s64");
        scalar_sad<u64>("u64");
        packed_sad<std::uint8_t>("u8x4");
        packed_sad<std::int8_t>("s8x4");
        packed_sad<std::uint16_t>("u16x2");
        packed_sad<std::int16_t>("s16x2");
        group_ = "HSAIL integers and bits";
        products24<s32>("s");
        products24<u32>("u");
        typed_bits<s32>("s", "");
        typed_bits<u32>("u", "");
        typed_bits<s64>("s", "l");
        typed_bits<u64>("u", "l");
        plain_bits<u32>("");
        plain_bits<u64>("l");
        group_ = "HSAIL floats";
        floats<float>("f");
        floats<double>("");
        natives();
        group_ = "HSAIL multimedia and GCN";
        multimedia();
        return std::move(list_);
    }

private:
    template <class Function, class Result, class... Operands>
    Builtin& add(const std::string& name, Function function, Result (Function::* /*call*/)(Operands...) const) {
        const auto expected = [function](const Row& row) {
            return [&]<std::size_t... K>(std::index_sequence<K...>) {
                return low_bytes<u64>(function(low_bytes<Operands>(row[K])...));
            }(std::index_sequence_for<Operands...>());
        };
        return list_.emplace_back(Builtin{group_, name, {type_of<Operands>()...}, type_of<Result>(), expected});
    }

    /// The lambda's types are those of the builtin.
    template <class Function>
    Builtin& add(const std::string& name, Function function) {
        return add(name, function, &Function::operator());
    }

    template <class T>
    void scalar_sad(const std::string& type) {
        add("sad_" + type, [](T a, T b, T sum) { return static_cast<T>(std::max(Wide{a} - b, Wide{b} - a) + sum); });
    }

    template <class Lane>
    void packed_sad(const std::string& lanes) {
        add("sad_" + lanes, [](u32 a, u32 b, u32 sum) { return lane_sad<Lane>(a, b, sum); });
        add("absdiff_" + lanes, [](u32 a, u32 b) {
            constexpr u32 bits = 8 * sizeof(Lane);
            return from_bits<u32>(
                [&](u32 i) { return bit(std::abs(lane<Lane>(a, i / bits) - lane<Lane>(b, i / bits)), i % bits); });
        });
    }

    template <class T>
    static s64 product24(T a, T b) {
        const auto low = [](T x) { return s64{x & 0xffffff} - (std::is_signed_v<T> && bit(x, 23) ? 0x1000000 : 0); };
        return low(a) * low(b);
    }

    template <class T>
    void products24(const std::string& sign) {
        add(sign + "mul24", [](T a, T b) { return static_cast<T>(product24(a, b)); });
        add(sign + "mad24", [](T a, T b, T c) { return static_cast<T>(product24(a, b) + c); });
        add(sign + "mul24hi", [](T a, T b) { return static_cast<T>(product24(a, b) >> 32); });
        add(sign + "mad24hi", [](T a, T b, T c) { return static_cast<T>((product24(a, b) >> 32) + c); });
    }

    // HSAIL leaves a field that runs past the top undefined. These expect what PTX does with one.
    template <class T>
    void typed_bits(const std::string& sign, const std::string& size) {
        static constexpr u32 n = 8 * sizeof(T);
        add(sign + "mulhi" + size, [](T a, T b) {
            return static_cast<T>(static_cast<__uint128_t>(Wide{a}) * static_cast<__uint128_t>(Wide{b}) >> n);
        });
        add(sign + "bitextract" + size, [](T x, u32 offset, u32 width) {
            const u32 end = std::min(offset % n + width % n, n);
            return from_bits<T>([&](u32 i) {
                return offset % n + i < end ? bit(x, offset % n + i)
                                            : std::is_signed_v<T> && width % n > 0 && bit(x, end - 1);
            });
        });
        add(sign + "bitinsert" + size, [](T base, T field, u32 offset, u32 width) {
            return from_bits<T>(
                [&](u32 i) { return i - offset % n < width % n ? bit(field, i - offset % n) : bit(base, i); });
        });
        add(sign + "firstbit" + size, [](T x) {
            u32 count = 0;
            while (count < n && bit(x, n - 1 - count) == (std::is_signed_v<T> && bit(x, n - 1))) ++count;
            return count < n ? count : ~0U;
        });
    }

    template <class T>
    void plain_bits(const std::string& size) {
        static constexpr u32 n = 8 * sizeof(T);
        add("bitmask" + size,
            [](u32 offset, u32 width) { return from_bits<T>([&](u32 i) { return i - offset % n < width % n; }); });
        add("bitrev" + size, [](T x) { return from_bits<T>([&](u32 i) { return bit(x, n - 1 - i); }); });
        add("bitselect" + size,
            [](T mask, T x, T y) { return from_bits<T>([&](u32 i) { return bit(bit(mask, i) ? x : y, i); }); });
        add("lastbit" + size, [](T x) { return x == 0 ? ~0U : static_cast<u32>(std::countr_zero(x)); });
    }

    template <class T>
    void floats(const std::string& size) {
        using Work = T (*)(T, T, T);
        constexpr Rounding nearest{2};
        const Work fused = [](T a, T b, T c) { return std::fma(a, b, c); };
        for (const auto& entry :
             std::initializer_list<std::pair<const char*, Work>>{{"fadd", [](T a, T b, T) { return a + b; }},
                                                                 {"fsub", [](T a, T b, T) { return a - b; }},
                                                                 {"fmul", [](T a, T b, T) { return a * b; }},
                                                                 {"fdiv", [](T a, T b, T) { return a / b; }}}) {
            add(entry.first + size,
                [work = entry.second](bool ftz, Rounding mode, T a, T b) { return rounded(ftz, mode, work, a, b); });
        }
        add("fsqrt" + size, [](bool ftz, Rounding mode, T a) {
            return rounded<T>(ftz, mode, [](T x, T, T) { return std::sqrt(x); }, a);
        });
        for (const char* name : {"ffma", "fmad"})
            add(name + size,
                [=](bool ftz, Rounding mode, T a, T b, T c) { return rounded(ftz, mode, fused, a, b, c); });
        add("nfma" + size, [=](T a, T b, T c) { return fused(a, b, c); });
        const Work fraction = [](T a, T, T) {
            if (std::isinf(a) || a == 0) return std::copysign(T{0}, a);
            return std::isnan(a) ? a : std::min(a - std::floor(a), std::nextafter(T{1}, T{0}));
        };
        for (const auto& entry :
             std::initializer_list<std::pair<const char*, Work>>{{"fceil", [](T a, T, T) { return std::ceil(a); }},
                                                                 {"ffloor", [](T a, T, T) { return std::floor(a); }},
                                                                 {"frint", [](T a, T, T) { return std::nearbyint(a); }},
                                                                 {"ffract", fraction}}) {
            add(entry.first + size, [=, work = entry.second](bool ftz, T a) { return rounded(ftz, nearest, work, a); });
        }
        for (const bool largest : {false, true}) {
            add((largest ? "fmax" : "fmin") + size, [=](bool ftz, T a, T b) {
                const auto key = [&](T x) { return std::pair(flushed(ftz, x), !std::signbit(x)); };
                return flushed(ftz, std::isnan(a) || (!std::isnan(b) && (key(a) < key(b)) == largest) ? b : a);
            });
        }
        add(sizeof(T) == 4 ? "classf" : "classd", [](T x, u32 mask) { return in_class(x, mask); });
    }

    void natives() {
        const auto native = [&](const char* name, double (*exact)(double), float low, float high) {
            Builtin& added = add(name, [=](float x) { return static_cast<float>(exact(x)); });
            added.tolerance = 2e-6;
            added.domain = {low, high};
        };
        native("nsinf", [](double x) { return std::sin(x); }, -3.1415927F, 3.1415927F);
        native("ncosf", [](double x) { return std::cos(x); }, -3.1415927F, 3.1415927F);
        native("nexp2f", [](double x) { return std::exp2(x); }, -4, 100);
        native("nlog2f", [](double x) { return std::log2(x); }, 0, 100);
        native("nrcpf", [](double x) { return 1 / x; }, -2, 2);
        native("nrsqrtf", [](double x) { return 1 / std::sqrt(x); }, 0, 2);
        native("nsqrtf", [](double x) { return std::sqrt(x); }, 0, 1e6);
    }

    void multimedia() {
        using Byte = std::uint8_t;
        add("bitalign", [](u32 low, u32 high, u32 n) { return static_cast<u32>((u64{high} << 32 | low) >> n % 32); });
        add("bytealign",
            [](u32 low, u32 high, u32 n) { return static_cast<u32>((u64{high} << 32 | low) >> 8 * (n % 4)); });
        add("lerp", [](u32 a, u32 b, u32 c) {
            return from_bits<u32>([&](u32 i) {
                return bit((lane<Byte>(a, i / 8) + lane<Byte>(b, i / 8) + lane<Byte>(c, i / 8) % 2) / 2, i % 8);
            });
        });
        add("packcvt", [](float a, float b, float c, float d) {
            u32 packed = 0;
            for (const float x : {d, c, b, a})
                packed = 256 * packed + (x > 0 ? static_cast<u32>(std::nearbyint(std::min(x, 255.0F))) : 0);
            return packed;
        });
        add("unpackcvt", [](u32 x, u32 index) { return static_cast<float>(lane<Byte>(x, index % 4)); });
        for (const char* name : {"sad_u32_u32", "gcn_sadd"})
            add(name, [](u32 a, u32 b, u32 sum) { return lane_sad<u32>(a, b, sum); });
        for (const char* name : {"sad_u32_u16x2", "gcn_sadw"})
            add(name, [](u32 a, u32 b, u32 sum) { return lane_sad<std::uint16_t>(a, b, sum); });
        add("sad_u32_u8x4", [](u32 a, u32 b, u32 sum) { return lane_sad<Byte>(a, b, sum); });
        add("sadhi", [](u32 a, u32 b, u32 sum) { return sum + 65536 * lane_sad<Byte>(a, b, 0); });
        add("gcn_bfm",
            [](u32 width, u32 offset) { return from_bits<u32>([&](u32 i) { return i - offset % 32 < width % 32; }); });
        add("gcn_msad", [](u32 a, u32 b, u32 sum) { return lane_sad<Byte>(a, b, sum, true); });
        add("gcn_qsad", [](u64 a, u32 b, u64 sums) { return quad_sad(a, b, sums, false); });
        add("gcn_mqsad", [](u64 a, u32 b, u64 sums) { return quad_sad(a, b, sums, true); });
    }

    std::string group_;
    std::vector<Builtin> list_;
};

}  // namespace

std::vector<Builtin> builtins() { return Table().all(); }

// Those for bitalign, bytealign, lerp, packcvt and sadhi are from the HSA Foundation's instruction set simulator.
std::vector<KnownResult> known_results() {
    const auto f = [](float value) { return low_bytes<u64>(value); };
    return {
        {"sad_s64", {1ULL << 63, (1ULL << 63) - 1, 0}, ~0ULL},
        {"sad_s32", {0x80000000, 0x7fffffff, 0}, 0xffffffff},
        {"sad_u32", {0x80000000, 0x7fffffff, 0}, 1},
        {"sad_s16", {0x8000, 0x7fff, 2}, 1},
        {"bitalign", {0xa3a2a1a0, 0xb3b2b1b0, 8}, 0xb0a3a2a1},
        {"bitalign", {0xa3a2a1a0, 0xb3b2b1b0, 16}, 0xb1b0a3a2},
        {"bitalign", {0xa3a2a1a0, 0xb3b2b1b0, 24}, 0xb2b1b0a3},
        {"bytealign", {0xa3a2a1a0, 0xb3b2b1b0, 1}, 0xb0a3a2a1},
        {"bytealign", {0xa3a2a1a0, 0xb3b2b1b0, 2}, 0xb1b0a3a2},
        {"bytealign", {0xa3a2a1a0, 0xb3b2b1b0, 3}, 0xb2b1b0a3},
        {"lerp", {0x0e0c0a08, 0x00020507, 0x01000100}, 0x07070807},
        {"packcvt", {f(3.4F), f(-1.6F), f(1.6F), f(256.6F)}, 0xff020003},
        {"sadhi", {0x22232232, 0x11111111, 1}, 0x00550001},
        {"unpackcvt", {0xff020003, 0}, f(3)},
        {"unpackcvt", {0xff020003, 3}, f(255)},
        {"umul24hi", {0xffffff, 0xffffff}, 0xffff},
        {"gcn_msad", {0x04030201, 0x04000205, 0}, 4},
        {"gcn_qsad", {0x0807060504030201, 0x04000201, 0x000300020001ffff}, 0x0012000d00080002},
        {"gcn_mqsad", {0x0807060504030201, 0x04000201, 0x000300020001ffff}, 0x000c00080004ffff},
        {"ffractf", {0, f(-1e-20F)}, 0x3f7fffff},
    };
}

}  // namespace texelink::probes
