#include "inspector/elements.hpp"

#include <algorithm>
#include <cstring>

#include "support/text.hpp"
#include "texelink/narrow.hpp"

namespace texelink::inspector {
namespace {

template <class Code>
double plain(Code code) {
    return static_cast<double>(code);
}

template <class Code>
double normalized(Code code) {
    return std::max(code / static_cast<double>(std::numeric_limits<Code>::max()), -1.0);
}

/// Every code's value, since looking one up is quicker than decoding it.
template <class Code, narrow::Format Format>
double narrow_value(Code code) {
    static const std::vector<float> values = [] {
        std::vector<float> all(std::size_t{1} << 8 * sizeof(Code));
        for (unsigned one = 0; one < all.size(); ++one) all[one] = narrow::decode(Format, one);
        return all;
    }();
    return values[code];
}

double light(std::uint8_t code) {
    static const std::array<double, 256> values = [] {
        std::array<double, 256> all{};
        for (std::size_t one = 0; one < all.size(); ++one) {
            const std::array<std::byte, 4> texel{static_cast<std::byte>(one)};
            all[one] = decode_texel(format_info(VK_FORMAT_R8G8B8A8_SRGB), texel.data())[0];
        }
        return all;
    }();
    return values[code];
}

template <class Code, double (*Value)(Code)>
void read_codes(const std::byte* from, std::size_t step, std::span<Texel> to, std::size_t channel) {
    for (std::size_t i = 0; i < to.size(); ++i) {
        Code code{};
        std::memcpy(&code, from + i * step, sizeof code);
        to[i][channel] = Value(code);
    }
}

template <class Code, double (*Value)(Code) = plain<Code>>
constexpr ElementType element(std::string_view name, ChannelType kind, bool in_images) {
    return {name, sizeof(Code), kind, in_images, read_codes<Code, Value>};
}

using enum ChannelType;
using std::uint16_t;
using std::uint8_t;

/// Where types share a kind and a size, the usual one is first.
constexpr std::array element_types{
    element<float>("f32", sfloat, true),
    element<uint16_t, narrow_value<uint16_t, narrow::f16>>("f16", sfloat, true),
    element<uint16_t, narrow_value<uint16_t, narrow::bf16>>("bf16", sfloat, false),
    element<double>("f64", sfloat, false),
    element<uint8_t, narrow_value<uint8_t, narrow::e5m2>>("e5m2", sfloat, false),
    element<uint8_t, narrow_value<uint8_t, narrow::e4m3>>("e4m3", sfloat, false),
    element<uint8_t, narrow_value<uint8_t, narrow::ue5m3>>("ue5m3", sfloat, false),
    element<uint8_t, narrow_value<uint8_t, narrow::ue8m0>>("ue8m0", sfloat, false),
    element<uint8_t>("u8", ChannelType::uint, true),
    element<std::int8_t>("i8", sint, true),
    element<uint16_t>("u16", ChannelType::uint, true),
    element<std::int16_t>("i16", sint, true),
    element<std::uint32_t>("u32", ChannelType::uint, true),
    element<std::int32_t>("i32", sint, true),
    element<std::uint64_t>("u64", ChannelType::uint, false),
    element<std::int64_t>("i64", sint, false),
    element<uint8_t, normalized>("unorm8", unorm, true),
    element<std::int8_t, normalized>("snorm8", snorm, true),
    element<uint16_t, normalized>("unorm16", unorm, true),
    element<std::int16_t, normalized>("snorm16", snorm, true),
};

const ElementType* find_element(ChannelType kind, std::uint32_t size) {
    const auto fits = [&](const ElementType& type) { return type.kind == kind && type.size == size; };
    const auto found = std::ranges::find_if(element_types, fits);
    return found == element_types.end() ? nullptr : &*found;
}

}  // namespace

std::vector<std::string> element_names() { return names_of(element_types); }

const ElementType& element_named(std::string_view name) {
    return element_types.at(index_of(name, element_names(), "type"));
}

const ElementType* element_of(NumberType number) {
    if (number.is_float()) return find_element(sfloat, number.size);
    if (!number.is_integer()) return nullptr;
    return find_element(number.kind == NumberType::Kind::signed_integer ? sint : ChannelType::uint, number.size);
}

NumberType number_of(const ElementType& type) {
    using Kind = NumberType::Kind;
    if (type.kind == sfloat) return {type.in_images || type.size == 8 ? Kind::floating : Kind::unknown, type.size};
    return {type.kind == sint || type.kind == snorm ? Kind::signed_integer : Kind::unsigned_integer, type.size};
}

void read_texels(const FormatInfo& format, const std::byte* from, std::span<Texel> to, bool curve) {
    const std::size_t step = format.texel_bytes();
    if (format.bits == 10) {
        for (std::size_t i = 0; i < to.size(); ++i) to[i] = decode_texel(format, from + i * step);
        return;
    }
    if (format.channels < 4) std::ranges::fill(to, Texel{0, 0, 0, 1});
    const ElementType& type = *find_element(format.type == srgb ? unorm : format.type, format.bits / 8);
    for (std::size_t c = 0; c < format.channels; ++c) {
        const auto read = format.type == srgb && curve && c < 3 ? read_codes<uint8_t, light> : type.read;
        read(from + c * type.size, step, to, format.bgra && c < 3 ? 2 - c : c);
    }
}

VkFormat format_of(const ElementType& type, std::uint32_t channels) {
    const ElementType& held = type.in_images ? type : element_types[0];
    const auto fits = [&](const FormatInfo& format) {
        const bool same_type = format.type == held.kind && format.bits == 8 * held.size;
        return same_type && format.channels == (channels == 3 ? 4 : channels) && !format.bgra;
    };
    return std::ranges::find_if(formats(), fits)->format;
}

void write_floats(std::span<const Texel> from, HostImage& to, std::size_t first) {
    const std::size_t channels = format_info(to.desc().format).channels;
    std::byte* place = to.bytes().data() + first * channels * sizeof(float);
    for (const Texel& texel : from) {
        for (std::size_t c = 0; c < channels; ++c, place += sizeof(float)) {
            const auto value = static_cast<float>(texel[c]);
            std::memcpy(place, &value, sizeof value);
        }
    }
}

}  // namespace texelink::inspector
