#include "conformance/format_oracle.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "read_blocks.comp.spv.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::probes {
namespace {

/// The blocks that Vulkan decodes make a square of this side.
constexpr std::uint32_t sheet_side = 32;
constexpr std::uint32_t sheet_blocks = sheet_side * sheet_side;

Interval around(double value, double tolerance) { return {value - tolerance, value + tolerance}; }

Allowed exactly(const Rgb& color) { return {around(color[0], 0), around(color[1], 0), around(color[2], 0), {1, 1}}; }

double linear_light(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

bool is_srgb(const EngineFormat& format) { return format.name.ends_with("srgb"); }

/// How far two right decoders may differ. BC6H and BC7 have exact codes; Direct3D allows the others one 8-bit code, and
/// 3% of the distance between their end points.
double block_tolerance(const EngineFormat& format) {
    if (format.name.starts_with("bc6h")) return 0;
    if (format.name.starts_with("bc7")) return 0.49 / 255;
    return (format.name.ends_with("snorm") ? 2 : 1) * (0.03 + 1.0 / 255);
}

/// Random bits, but for those that choose a mode and a partition, which follow from `number`.
std::array<std::uint8_t, 16> make_block(const EngineFormat& format, std::uint32_t number, Random& random) {
    std::array<std::uint8_t, 16> block{};
    for (std::uint8_t& byte : block) byte = static_cast<std::uint8_t>(random.bits());
    const auto set = [&](unsigned first, unsigned count, std::uint32_t value) {
        for (unsigned bit = first; bit < first + count; ++bit, value /= 2) {
            const unsigned others = block.at(bit / 8) & ~(1U << bit % 8);
            block.at(bit / 8) = static_cast<std::uint8_t>(others | (value % 2) << bit % 8);
        }
    };
    if (format.name.starts_with("bc6h")) {
        set(0, 5, number % 32);
        set(77, 5, number / 32);
    } else if (format.name.starts_with("bc7")) {
        const unsigned mode = number % 8;
        set(0, mode + 1, 1U << mode);
        set(mode + 1, 6, number / 8);
    } else if (format.name.ends_with("snorm")) {
        // The order of the end points -127 and -128 is left open.
        for (const std::size_t second : {1U, 9U}) {
            if (block[second - 1] == 0x81 && block[second] == 0x80) block[second] = 0;
        }
    }
    return block;
}

std::vector<std::array<float, 4>> sampled_by_vulkan(Context& context, VkFormat format,
                                                    std::span<const std::byte> blocks) {
    Image sheet = context.create_image(
        {.format = format, .extent = {4 * sheet_side, 4 * sheet_side}, .transport = Transport::none});
    sheet.upload_bytes(blocks);
    std::vector<std::array<float, 4>> texels(std::size_t{16} * sheet_blocks);
    const Buffer results =
        context.create_buffer({.size = texels.size() * sizeof texels[0], .transport = Transport::none});
    const Pipeline pipeline = Pipeline::create(context, {.compute = read_blocks_comp_spv});
    Renderer::create(context).begin_frame().dispatch(pipeline, {sampled(sheet, point_clamp), storage(results)},
                                                     {sheet_side, sheet_side});
    std::memcpy(texels.data(), results.download().data(), texels.size() * sizeof texels[0]);
    return texels;
}

KnownImage known_blocks(Context& context, const EngineFormat& format, Random& random) {
    KnownImage known;
    for (std::uint32_t number = 0; number < sheet_blocks; ++number) {
        const std::array<std::uint8_t, 16> block = make_block(format, number, random);
        const std::span<const std::byte> bytes = std::as_bytes(std::span(block)).first(format.bytes);
        known.bytes.insert(known.bytes.end(), bytes.begin(), bytes.end());
    }
    // Tolerances are of codes, so sRGB blocks are sampled as their linear twin, which Vulkan numbers one lower.
    const auto linear = static_cast<VkFormat>(format.format - (is_srgb(format) ? 1 : 0));
    const double tolerance = block_tolerance(format);
    const bool curved = is_srgb(format);
    for (const std::array<float, 4>& texel : sampled_by_vulkan(context, linear, known.bytes)) {
        Allowed& allowed = known.texels.emplace_back();
        for (std::size_t c = 0; c < 4; ++c) {
            allowed[c] = around(texel[c], tolerance);
            if (curved && c < 3) allowed[c] = {linear_light(allowed[c].low), linear_light(allowed[c].high)};
        }
    }
    return known;
}

/// A float with no sign, and five bits of exponent above its mantissa. It takes infinity and NaN for large numbers.
double small_float(std::uint32_t code, int mantissa_bits) {
    const std::uint32_t steps = 1U << mantissa_bits;
    const auto exponent = static_cast<int>(code / steps);
    const double fraction = static_cast<double>(code % steps) / steps;
    return exponent == 0 ? std::ldexp(fraction, -14) : std::ldexp(1 + fraction, exponent - 15);
}

/// Searches the finite values for the nearest, and of two takes the even code.
double nearest_small_float(double value, int mantissa_bits) {
    std::uint32_t low = 0;
    std::uint32_t high = (31U << mantissa_bits) - 1;
    while (high - low > 1) {
        const std::uint32_t middle = (low + high) / 2;
        if (small_float(middle, mantissa_bits) <= value) {
            low = middle;
        } else {
            high = middle;
        }
    }
    const double between = (small_float(low, mantissa_bits) + small_float(high, mantissa_bits)) / 2;
    const bool goes_up = value > between || (value == between && high % 2 == 0);
    return small_float(goes_up ? high : low, mantissa_bits);
}

}  // namespace

FormatOracle::FormatOracle(Context& context, const EngineFormat& format) : format_(format), random_(format.name) {
    if (format.kind == EngineFormat::Kind::compressed) blocks_ = known_blocks(context, format, random_);
}

KnownImage FormatOracle::image(const ImageDesc& desc) {
    KnownImage known;
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const Extent size = desc.level_extent(level);
        for (std::uint32_t slice = 0; slice < desc.slice_count(level); ++slice) {
            if (format_.kind == EngineFormat::Kind::compressed) {
                add_blocks(known, size);
            } else {
                for (std::uint32_t i = 0; i < size.width * size.height; ++i) add_texel(known);
            }
        }
        // Vulkan starts each level of 16-bit depth at a multiple of four bytes.
        known.bytes.resize((known.bytes.size() + 3) / 4 * 4);
    }
    return known;
}

void FormatOracle::add_texel(KnownImage& image) {
    std::uint32_t code = random_.bits();
    if (format_.kind == EngineFormat::Kind::packed) {
        // An exponent of all ones would be infinity or NaN.
        for (const unsigned exponent : {6U, 17U, 27U}) {
            if (format_.name == "rg11b10_float" && (code >> exponent & 31) == 31) code ^= 16U << exponent;
        }
        image.texels.push_back(exactly(packed_value(format_.format, code)));
    } else if (format_.name.starts_with("d32")) {
        const float depth = random_.real(0, 1);
        code = word(depth);
        image.texels.push_back(exactly({depth, 0, 0}));
    } else {
        const std::uint32_t codes = format_.name.starts_with("d16") ? 1U << 16 : 1U << 24;
        code %= codes;
        // A float's last place, and that of a division.
        image.texels.push_back({around(code / (codes - 1.0), 0x1p-23), Interval{}, Interval{}, Interval{1, 1}});
    }
    for (std::uint32_t k = 0; k < format_.bytes; ++k) image.bytes.push_back(static_cast<std::byte>(code >> 8 * k));
}

void FormatOracle::add_blocks(KnownImage& image, Extent size) {
    const std::size_t across = (size.width + 3) / 4;
    const std::size_t count = across * ((size.height + 3) / 4);
    const auto block = [&](std::size_t k) { return (next_block_ + k) % sheet_blocks; };
    for (std::size_t k = 0; k < count; ++k) {
        const std::span<const std::byte> bytes =
            std::span(blocks_.bytes).subspan(block(k) * format_.bytes, format_.bytes);
        image.bytes.insert(image.bytes.end(), bytes.begin(), bytes.end());
    }
    for (std::size_t y = 0; y < size.height; ++y) {
        for (std::size_t x = 0; x < size.width; ++x)
            image.texels.push_back(blocks_.texels[16 * block(y / 4 * across + x / 4) + y % 4 * 4 + x % 4]);
    }
    next_block_ += count;
}

Rgb packed_value(VkFormat format, std::uint32_t word) {
    if (format == VK_FORMAT_B10G11R11_UFLOAT_PACK32)
        return {small_float(word % 2048, 6), small_float(word / 2048 % 2048, 6), small_float(word / 2048 / 2048, 5)};
    const double unit = std::ldexp(1.0, static_cast<int>(word >> 27) - 15 - 9);
    return {unit * (word % 512), unit * ((word >> 9) % 512), unit * ((word >> 18) % 512)};
}

Rgb packed_rounding(VkFormat format, Rgb value) {
    if (format == VK_FORMAT_B10G11R11_UFLOAT_PACK32)
        return {nearest_small_float(value[0], 6), nearest_small_float(value[1], 6), nearest_small_float(value[2], 5)};
    for (double& channel : value) channel = std::clamp(channel, 0.0, 511.0 * 128);
    // The smallest unit in which every channel has nine bits.
    double unit = 0x1p-24;
    while (std::floor(std::ranges::max(value) / unit + 0.5) > 511) unit *= 2;
    for (double& channel : value) channel = std::floor(channel / unit + 0.5) * unit;
    return value;
}

Rgb video_color(const VideoEncoding& encoding, int bits, const std::array<double, 3>& codes) {
    const double step = std::ldexp(1.0, bits - 8);
    const bool full = encoding.range == VideoRange::full;
    const double y = full ? codes[0] / (256 * step - 1) : (codes[0] / step - 16) / 219;
    const auto difference = [&](double code) { return (code - 128 * step) / (full ? 256 * step - 1 : 224 * step); };
    const double cb = difference(codes[1]);
    const double cr = difference(codes[2]);
    // The inverse matrices, to five places.
    if (encoding.matrix == VideoMatrix::bt601) return {y + 1.402 * cr, y - 0.34414 * cb - 0.71414 * cr, y + 1.772 * cb};
    if (encoding.matrix == VideoMatrix::bt709)
        return {y + 1.5748 * cr, y - 0.18732 * cb - 0.46812 * cr, y + 1.8556 * cb};
    return {y + 1.4746 * cr, y - 0.16455 * cb - 0.57135 * cr, y + 1.8814 * cb};
}

}  // namespace texelink::probes
