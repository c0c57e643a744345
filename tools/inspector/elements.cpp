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

using enum ChannelType;
using std::uint16_t;
using std::uint8_t;

template <class Code, double (*Value)(Code) = plain<Code>>
ElementType element(DataType stored, bool in_images) {
    const DataTypeInfo& info = data_type_info(stored);
    const ChannelType whole = info.kind == NumberType::Kind::signed_integer ? sint : ChannelType::uint;
    const ChannelType kind = info.kind == NumberType::Kind::floating ? sfloat : whole;
    return {info.name, stored, info.size, kind, in_images, read_codes<Code, Value>};
}

template <class Code>
ElementType normalized_element(std::string_view name, DataType stored) {
    return {
        name, stored, sizeof(Code), std::is_signed_v<Code> ? snorm : unorm, true, read_codes<Code, normalized<Code>>};
}

/// Where types share a kind and a size, the usual one is first.
const auto& element_types() {
    using enum DataType;
    static const std::array types{
        element<float>(f32, true),
        element<uint16_t, narrow_value<uint16_t, narrow::f16>>(f16, true),
        element<uint16_t, narrow_value<uint16_t, narrow::bf16>>(bf16, false),
        element<double>(f64, false),
        element<uint8_t, narrow_value<uint8_t, narrow::e5m2>>(e5m2, false),
        element<uint8_t, narrow_value<uint8_t, narrow::e4m3>>(e4m3, false),
        element<uint8_t, narrow_value<uint8_t, narrow::ue5m3>>(ue5m3, false),
        element<uint8_t, narrow_value<uint8_t, narrow::ue8m0>>(ue8m0, false),
        element<uint8_t>(u8, true),
        element<std::int8_t>(i8, true),
        element<uint16_t>(u16, true),
        element<std::int16_t>(i16, true),
        element<std::uint32_t>(u32, true),
        element<std::int32_t>(i32, true),
        element<std::uint64_t>(u64, false),
        element<std::int64_t>(i64, false),
        normalized_element<uint8_t>("unorm8", u8),
        normalized_element<std::int8_t>("snorm8", i8),
        normalized_element<uint16_t>("unorm16", u16),
        normalized_element<std::int16_t>("snorm16", i16),
    };
    return types;
}

const ElementType* find_element(ChannelType kind, std::uint32_t size) {
    const auto fits = [&](const ElementType& type) { return type.kind == kind && type.size == size; };
    const auto found = std::ranges::find_if(element_types(), fits);
    return found == element_types().end() ? nullptr : &*found;
}

}  // namespace

std::vector<std::string> element_names() { return names_of(element_types()); }

const ElementType& element_named(std::string_view name) {
    return element_types().at(index_of(name, element_names(), "type"));
}

const ElementType& element_of(DataType type) {
    return *std::ranges::find(element_types(), type == DataType::boolean ? DataType::u8 : type, &ElementType::stored);
}

const ElementType* element_of(NumberType number) {
    const std::optional<DataType> type = data_type_of(number);
    return type ? &element_of(*type) : nullptr;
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
    const ElementType& held = type.in_images ? type : element_types()[0];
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
