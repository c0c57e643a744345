// By the chapter "BPTC Compressed Texture Image Formats" of the Khronos Data Format Specification, which fixes every
// bit of the result.

#include "base/bptc.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/bits.hpp"

namespace texelink {
namespace {

/// Takes a block's bits from the lowest up.
class BitReader {
public:
    explicit BitReader(const std::byte* block)
        : low_(read_bytes<std::uint64_t>(block)), high_(read_bytes<std::uint64_t>(block + 8)) {}

    /// From 0 to 32 bits.
    std::uint32_t take(unsigned count) {
        const auto value = static_cast<std::uint32_t>(low_ & ((1ULL << count) - 1));
        low_ = low_ >> count | high_ << 1 << (63 - count);
        high_ >>= count;
        return value;
    }

private:
    std::uint64_t low_;
    std::uint64_t high_;
};

// clang-format off
/// For each partition, the subset of each texel: one bit each, with the first texel lowest.
constexpr std::array<std::uint16_t, 64> two_subsets{
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800, 0xffe8, 0xff00, 0xfff0, 0xf000,
    0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c,
    0xaaaa, 0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660,
    0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6, 0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};
/// The same with two bits each.
constexpr std::array<std::uint32_t, 64> three_subsets{
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};

// Each subset has an anchor: a texel whose index lacks its top bit. That of the first subset is texel 0.
constexpr std::array<std::uint8_t, 64> second_anchor_of_two{
    15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15,
    15,  2,  8,  2,  2,  8,  8, 15,  2,  8,  2,  2,  8,  8,  2,  2,
    15, 15,  6,  8,  2,  8, 15, 15,  2,  8,  2,  2,  2, 15, 15,  6,
     6,  2,  6,  8, 15, 15,  2,  2, 15, 15, 15, 15, 15,  2,  2, 15};
constexpr std::array<std::uint8_t, 64> second_anchor_of_three{
     3,  3, 15, 15,  8,  3, 15, 15,  8,  8,  6,  6,  6,  5,  3,  3,
     3,  3,  8, 15,  3,  3,  6, 10,  5,  8,  8,  6,  8,  5, 15, 15,
     8, 15,  3,  5,  6, 10,  8, 15, 15,  3, 15,  5, 15, 15, 15, 15,
     3, 15,  5,  5,  5,  8,  5, 10,  5, 10,  8, 13, 15, 12,  3,  3};
constexpr std::array<std::uint8_t, 64> third_anchor_of_three{
    15,  8,  8,  3, 15, 15,  3,  8, 15, 15, 15, 15, 15, 15, 15,  8,
    15,  8, 15,  3, 15,  8, 15,  8,  3, 15,  6, 10, 15, 15, 10,  8,
    15,  3, 15, 10, 10,  8,  9, 10,  6, 15,  8, 15,  3,  6,  6,  8,
    15,  3, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15,  3, 15, 15,  8};
// clang-format on

/// How a block's texels are divided among pairs of end points.
class Partition {
public:
    Partition(unsigned subsets, std::uint32_t number) : bits_each_(subsets - 1) {
        if (subsets == 2) {
            members_ = two_subsets[number];
            anchors_ |= 1U << second_anchor_of_two[number];
        } else if (subsets == 3) {
            members_ = three_subsets[number];
            anchors_ |= 1U << second_anchor_of_three[number] | 1U << third_anchor_of_three[number];
        }
    }

    [[nodiscard]] std::size_t subset(unsigned texel) const {
        return members_ >> bits_each_ * texel & ((1U << bits_each_) - 1);
    }
    [[nodiscard]] bool is_anchor(unsigned texel) const { return (anchors_ >> texel & 1) != 0; }

private:
    unsigned bits_each_;
    std::uint32_t members_ = 0;
    std::uint32_t anchors_ = 1;
};

/// For each texel, the share of its second end point, in 64ths.
using Weights = std::array<std::uint8_t, 16>;

Weights take_weights(BitReader& bits, unsigned index_bits, const Partition& partition) {
    // For indices of 2, 3 and 4 bits.
    static constexpr std::array<Weights, 3> by_index{{{0, 21, 43, 64},
                                                      {0, 9, 18, 27, 37, 46, 55, 64},
                                                      {0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64}}};
    Weights weights{};
    for (unsigned texel = 0; texel < 16; ++texel)
        weights[texel] = by_index[index_bits - 2][bits.take(partition.is_anchor(texel) ? index_bits - 1 : index_bits)];
    return weights;
}

int blend(int first, int second, int weight) { return ((64 - weight) * first + weight * second + 32) >> 6; }

struct Bc7Mode {
    unsigned subsets = 1;
    unsigned partition_bits = 0;
    unsigned rotation_bits = 0;
    unsigned selector_bits = 0;
    unsigned color_bits = 0;
    unsigned alpha_bits = 0;
    /// So many end points in a row share one more bit, below those of each channel. 0 if there is none.
    unsigned low_bit_sharers = 0;
    unsigned index_bits = 0;
    unsigned second_index_bits = 0;
};

// clang-format off
constexpr auto bc7_modes = std::to_array<Bc7Mode>({
    {.subsets = 3, .partition_bits = 4, .color_bits = 4, .low_bit_sharers = 1, .index_bits = 3},
    {.subsets = 2, .partition_bits = 6, .color_bits = 6, .low_bit_sharers = 2, .index_bits = 3},
    {.subsets = 3, .partition_bits = 6, .color_bits = 5, .index_bits = 2},
    {.subsets = 2, .partition_bits = 6, .color_bits = 7, .low_bit_sharers = 1, .index_bits = 2},
    {.rotation_bits = 2, .selector_bits = 1, .color_bits = 5, .alpha_bits = 6, .index_bits = 2, .second_index_bits = 3},
    {.rotation_bits = 2, .color_bits = 7, .alpha_bits = 8, .index_bits = 2, .second_index_bits = 2},
    {.color_bits = 7, .alpha_bits = 7, .low_bit_sharers = 1, .index_bits = 4},
    {.subsets = 2, .partition_bits = 6, .color_bits = 5, .alpha_bits = 5, .low_bit_sharers = 1, .index_bits = 2},
});
// clang-format on

using Rgba = std::array<std::uint8_t, 4>;

/// Two for each subset.
std::array<Rgba, 6> take_bc7_ends(BitReader& bits, const Bc7Mode& mode) {
    const unsigned count = 2 * mode.subsets;
    const std::array widths{mode.color_bits, mode.color_bits, mode.color_bits, mode.alpha_bits};
    std::array<Rgba, 6> ends{};
    for (unsigned c = 0; c < 4; ++c) {
        for (unsigned end = 0; end < count; ++end) ends[end][c] = static_cast<std::uint8_t>(bits.take(widths[c]));
    }
    const unsigned low_bits = mode.low_bit_sharers != 0 ? 1 : 0;
    std::uint32_t low_bit = 0;
    for (unsigned end = 0; end < count; ++end) {
        if (low_bits != 0 && end % mode.low_bit_sharers == 0) low_bit = bits.take(1);
        for (unsigned c = 0; c < 4; ++c) {
            const unsigned width = widths[c] + low_bits;
            const std::uint32_t at_top = (std::uint32_t{ends[end][c]} << low_bits | low_bit) << (8 - width);
            ends[end][c] = static_cast<std::uint8_t>(at_top | at_top >> width);
        }
        if (mode.alpha_bits == 0) ends[end][3] = 255;
    }
    return ends;
}

/// The channels of BC6H's four end points.
enum Field : std::uint8_t { r0, g0, b0, r1, g1, b1, r2, g2, b2, r3, g3, b3 };

/// Bits that lie together both in the block and in a field.
struct Run {
    constexpr Run() = default;
    constexpr Run(Field of, unsigned bit) : Run(of, bit, bit) {}
    constexpr Run(Field of, unsigned highest, unsigned lowest)
        : field(of), shift(lowest), count(highest - lowest + 1) {}

    Field field = r0;
    unsigned shift = 0;
    unsigned count = 0;
};

struct Bc6hMode {
    std::uint32_t number;
    unsigned end_bits;
    /// Of red, green and blue in the end points after the first. Where they are fewer, they hold a difference from it.
    std::array<unsigned, 3> later_bits;
    std::array<Run, 24> layout;  ///< After the mode's own bits. The last ones may be empty.

    [[nodiscard]] unsigned subsets() const { return number % 4 == 3 ? 1 : 2; }
};

// clang-format off
constexpr auto bc6h_modes = std::to_array<Bc6hMode>({
    {0, 10, {5, 5, 5}, {{{g2, 4}, {b2, 4}, {b3, 4}, {r0, 9, 0}, {g0, 9, 0}, {b0, 9, 0}, {r1, 4, 0}, {g3, 4}, {g2, 3, 0},
        {g1, 4, 0}, {b3, 0}, {g3, 3, 0}, {b1, 4, 0}, {b3, 1}, {b2, 3, 0}, {r2, 4, 0}, {b3, 2}, {r3, 4, 0}, {b3, 3}}}},
    {1, 7, {6, 6, 6}, {{{g2, 5}, {g3, 5, 4}, {r0, 6, 0}, {b3, 1, 0}, {b2, 4}, {g0, 6, 0}, {b2, 5}, {b3, 2}, {g2, 4},
        {b0, 6, 0}, {b3, 3}, {b3, 5}, {b3, 4}, {r1, 5, 0}, {g2, 3, 0}, {g1, 5, 0}, {g3, 3, 0}, {b1, 5, 0}, {b2, 3, 0},
        {r2, 5, 0}, {r3, 5, 0}}}},
    {2, 11, {5, 4, 4}, {{{r0, 9, 0}, {g0, 9, 0}, {b0, 9, 0}, {r1, 4, 0}, {r0, 10}, {g2, 3, 0}, {g1, 3, 0}, {g0, 10},
        {b3, 0}, {g3, 3, 0}, {b1, 3, 0}, {b0, 10}, {b3, 1}, {b2, 3, 0}, {r2, 4, 0}, {b3, 2}, {r3, 4, 0}, {b3, 3}}}},
    {6, 11, {4, 5, 4}, {{{r0, 9, 0}, {g0, 9, 0}, {b0, 9, 0}, {r1, 3, 0}, {r0, 10}, {g3, 4}, {g2, 3, 0}, {g1, 4, 0},
        {g0, 10}, {g3, 3, 0}, {b1, 3, 0}, {b0, 10}, {b3, 1}, {b2, 3, 0}, {r2, 3, 0}, {b3, 0}, {b3, 2}, {r3, 3, 0},
        {g2, 4}, {b3, 3}}}},
    {10, 11, {4, 4, 5}, {{{r0, 9, 0}, {g0, 9, 0}, {b0, 9, 0}, {r1, 3, 0}, {r0, 10}, {b2, 4}, {g2, 3, 0}, {g1, 3, 0},
        {g0, 10}, {b3, 0}, {g3, 3, 0}, {b1, 4, 0}, {b0, 10}, {b2, 3, 0}, {r2, 3, 0}, {b3, 2, 1}, {r3, 3, 0}, {b3, 4},
        {b3, 3}}}},
    {14, 9, {5, 5, 5}, {{{r0, 8, 0}, {b2, 4}, {g0, 8, 0}, {g2, 4}, {b0, 8, 0}, {b3, 4}, {r1, 4, 0}, {g3, 4}, {g2, 3, 0},
        {g1, 4, 0}, {b3, 0}, {g3, 3, 0}, {b1, 4, 0}, {b3, 1}, {b2, 3, 0}, {r2, 4, 0}, {b3, 2}, {r3, 4, 0}, {b3, 3}}}},
    {18, 8, {6, 5, 5}, {{{r0, 7, 0}, {g3, 4}, {b2, 4}, {g0, 7, 0}, {b3, 2}, {g2, 4}, {b0, 7, 0}, {b3, 4, 3}, {r1, 5, 0},
        {g2, 3, 0}, {g1, 4, 0}, {b3, 0}, {g3, 3, 0}, {b1, 4, 0}, {b3, 1}, {b2, 3, 0}, {r2, 5, 0}, {r3, 5, 0}}}},
    {22, 8, {5, 6, 5}, {{{r0, 7, 0}, {b3, 0}, {b2, 4}, {g0, 7, 0}, {g2, 5}, {g2, 4}, {b0, 7, 0}, {g3, 5}, {b3, 4},
        {r1, 4, 0}, {g3, 4}, {g2, 3, 0}, {g1, 5, 0}, {g3, 3, 0}, {b1, 4, 0}, {b3, 1}, {b2, 3, 0}, {r2, 4, 0}, {b3, 2},
        {r3, 4, 0}, {b3, 3}}}},
    {26, 8, {5, 5, 6}, {{{r0, 7, 0}, {b3, 1}, {b2, 4}, {g0, 7, 0}, {b2, 5}, {g2, 4}, {b0, 7, 0}, {b3, 5}, {b3, 4},
        {r1, 4, 0}, {g3, 4}, {g2, 3, 0}, {g1, 4, 0}, {b3, 0}, {g3, 3, 0}, {b1, 5, 0}, {b2, 3, 0}, {r2, 4, 0}, {b3, 2},
        {r3, 4, 0}, {b3, 3}}}},
    {30, 6, {6, 6, 6}, {{{r0, 5, 0}, {g3, 4}, {b3, 1, 0}, {b2, 4}, {g0, 5, 0}, {g2, 5}, {b2, 5}, {b3, 2}, {g2, 4},
        {b0, 5, 0}, {g3, 5}, {b3, 3}, {b3, 5}, {b3, 4}, {r1, 5, 0}, {g2, 3, 0}, {g1, 5, 0}, {g3, 3, 0}, {b1, 5, 0},
        {b2, 3, 0}, {r2, 5, 0}, {r3, 5, 0}}}},
    {3, 10, {10, 10, 10}, {{{r0, 9, 0}, {g0, 9, 0}, {b0, 9, 0}, {r1, 9, 0}, {g1, 9, 0}, {b1, 9, 0}}}},
    {7, 11, {9, 9, 9}, {{{r0, 9, 0}, {g0, 9, 0}, {b0, 9, 0}, {r1, 8, 0}, {r0, 10}, {g1, 8, 0}, {g0, 10}, {b1, 8, 0},
        {b0, 10}}}},
    {11, 12, {8, 8, 8}, {{{r0, 9, 0}, {g0, 9, 0}, {b0, 9, 0}, {r1, 7, 0}, {r0, 11}, {r0, 10}, {g1, 7, 0}, {g0, 11},
        {g0, 10}, {b1, 7, 0}, {b0, 11}, {b0, 10}}}},
    {15, 16, {4, 4, 4}, {{{r0, 9, 0}, {g0, 9, 0}, {b0, 9, 0},
        {r1, 3, 0}, {r0, 15}, {r0, 14}, {r0, 13}, {r0, 12}, {r0, 11}, {r0, 10},
        {g1, 3, 0}, {g0, 15}, {g0, 14}, {g0, 13}, {g0, 12}, {g0, 11}, {g0, 10},
        {b1, 3, 0}, {b0, 15}, {b0, 14}, {b0, 13}, {b0, 12}, {b0, 11}, {b0, 10}}}},
});
// clang-format on

/// Stretches an end point of `bits` to the 16 in which they are blended.
int unquantized(std::uint32_t code, unsigned bits, bool has_sign) {
    const int value = has_sign ? static_cast<int>(sign_extend(code, bits)) : static_cast<int>(code);
    if (bits == 16 || value == 0) return value;
    const unsigned sign_bits = has_sign ? 1 : 0;
    const bool is_largest = std::abs(value) >= static_cast<int>(low_mask(bits - sign_bits));
    const int magnitude = is_largest ? 0xffff >> sign_bits : (2 * std::abs(value) + 1) << (15 - bits);
    return value < 0 ? -magnitude : magnitude;
}

/// By Field.
std::array<int, 12> take_bc6h_ends(BitReader& bits, const Bc6hMode& mode, bool has_sign) {
    std::array<std::uint32_t, 12> fields{};
    for (const Run& run : mode.layout) fields[run.field] |= bits.take(run.count) << run.shift;
    std::array<int, 12> ends{};
    for (unsigned field = 0; field < 6 * mode.subsets(); ++field) {
        const unsigned channel = field % 3;
        std::uint32_t code = fields[field];
        if (field >= r1 && mode.later_bits[channel] < mode.end_bits) {
            const auto difference = static_cast<std::uint32_t>(sign_extend(code, mode.later_bits[channel]));
            code = (fields[channel] + difference) & static_cast<std::uint32_t>(low_mask(mode.end_bits));
        }
        ends[field] = unquantized(code, mode.end_bits, has_sign);
    }
    return ends;
}

/// The scale keeps the bits below those of infinity.
std::uint16_t as_half(int blended, bool has_sign) {
    const int magnitude = std::abs(blended) * 31 >> (has_sign ? 5 : 6);
    return static_cast<std::uint16_t>(blended < 0 ? magnitude | 0x8000 : magnitude);
}

}  // namespace

void decode_bc6h(const std::byte* block, bool has_sign, std::byte* texels) {
    constexpr std::uint16_t one = 0x3c00;
    std::array<std::array<std::uint16_t, 4>, 16> result{};
    result.fill({0, 0, 0, one});
    BitReader bits(block);
    std::uint32_t number = bits.take(2);
    if (number >= 2) number |= bits.take(3) << 2;
    const auto* mode = std::ranges::find(bc6h_modes, number, &Bc6hMode::number);
    if (mode != bc6h_modes.end()) {
        const std::array<int, 12> ends = take_bc6h_ends(bits, *mode, has_sign);
        const bool divided = mode->subsets() == 2;
        const Partition partition(mode->subsets(), bits.take(divided ? 5 : 0));
        const Weights weights = take_weights(bits, divided ? 3 : 4, partition);
        for (unsigned texel = 0; texel < 16; ++texel) {
            const std::size_t first = 6 * partition.subset(texel);
            for (std::size_t c = 0; c < 3; ++c)
                result[texel][c] = as_half(blend(ends[first + c], ends[first + 3 + c], weights[texel]), has_sign);
        }
    }
    write_bytes(texels, result);
}

void decode_bc7(const std::byte* block, std::byte* texels) {
    std::array<Rgba, 16> result{};
    const auto number = static_cast<unsigned>(std::countr_zero(std::to_integer<std::uint8_t>(block[0])));
    if (number < bc7_modes.size()) {
        const Bc7Mode& mode = bc7_modes[number];
        BitReader bits(block);
        bits.take(number + 1);
        const Partition partition(mode.subsets, bits.take(mode.partition_bits));
        const std::uint32_t rotation = bits.take(mode.rotation_bits);
        const bool swaps_indices = bits.take(mode.selector_bits) != 0;
        const std::array<Rgba, 6> ends = take_bc7_ends(bits, mode);
        Weights color = take_weights(bits, mode.index_bits, partition);
        Weights alpha = mode.second_index_bits != 0 ? take_weights(bits, mode.second_index_bits, partition) : color;
        if (swaps_indices) std::swap(color, alpha);
        for (unsigned texel = 0; texel < 16; ++texel) {
            const Rgba& first = ends[2 * partition.subset(texel)];
            const Rgba& second = ends[2 * partition.subset(texel) + 1];
            const auto channel = [&](std::size_t c, const Weights& weights) {
                return static_cast<std::uint8_t>(blend(first[c], second[c], weights[texel]));
            };
            result[texel] = {channel(0, color), channel(1, color), channel(2, color), channel(3, alpha)};
            if (rotation != 0) std::swap(result[texel][rotation - 1], result[texel][3]);
        }
    }
    write_bytes(texels, result);
}

}  // namespace texelink
