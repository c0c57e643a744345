#include "cli/surface_format.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "texelink/io/files.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::cli {
namespace {

[[noreturn]] void ask_for_format(const std::string& path, std::string_view stored) {
    usage_error("surf:{} needs a format, such as r32_sint or rgba32_float: the kernel stores {}", path, stored);
}

VkFormat format_of(const std::string& path, std::uint32_t channels, std::uint32_t size, ChannelType type) {
    for (const FormatInfo& format : formats()) {
        if (format.channels == channels && format.bits == 8 * size && format.type == type) return format.format;
    }
    ask_for_format(path, fmt::format("{} values of {} bits", channels, 8 * size));
}

bool is_png(const std::string& path) { return extension_of(path) == ".png"; }

/// For stores of bare bits, whose size the texel must have.
VkFormat format_for_bits(const std::string& path, NumberType stored, std::span<const VkFormat> inputs) {
    if (stored.count == 0) ask_for_format(path, "texels of several sizes");
    for (const VkFormat input : inputs) {
        const FormatInfo& format = format_info(input);
        const bool other_kind = format.type == ChannelType::sfloat ? stored.is_integer() : stored.is_float();
        if (format.channels == stored.count && format.bits == 8 * stored.size && !other_kind) return input;
    }
    if (stored.is_float()) return format_of(path, stored.count, stored.size, ChannelType::sfloat);
    if (stored.size < 4) return format_of(path, stored.count, stored.size, ChannelType::unorm);
    const bool packed_colour = stored.size == 4 && stored.count == 1 && (is_png(path) || is_raw_image(path));
    if (packed_colour) return VK_FORMAT_R8G8B8A8_UNORM;
    // A raw file has the same bytes whatever they are called, and OpenEXR is a file of floats.
    if (is_raw_image(path) || (extension_of(path) == ".exr" && !stored.is_integer()))
        return format_of(path, stored.count, stored.size, ChannelType::sfloat);
    ask_for_format(path, stored.is_integer() ? "integers, which may be signed, unsigned or packed"
                                             : "bits that may be floats or integers");
}

/// For stores that convert floats to any format.
VkFormat format_for_floats(const std::string& path, std::span<const VkFormat> inputs) {
    const auto any_input = [&](auto test) {
        return std::ranges::any_of(inputs, [&](VkFormat input) { return test(format_info(input)); });
    };
    if (!is_png(path) && !is_raw_image(path)) return VK_FORMAT_R32G32B32A32_SFLOAT;
    if (any_input([](const FormatInfo& input) { return input.type == ChannelType::sfloat; }))
        return VK_FORMAT_R32G32B32A32_SFLOAT;
    if (any_input([](const FormatInfo& input) { return input.bits > 8; })) return VK_FORMAT_R16G16B16A16_UNORM;
    if (any_input([](const FormatInfo& input) { return input.type == ChannelType::srgb; }))
        return VK_FORMAT_R8G8B8A8_SRGB;
    return VK_FORMAT_R8G8B8A8_UNORM;
}

}  // namespace

VkFormat default_surface_format(const std::string& path, const ParameterInfo& parameter,
                                std::span<const VkFormat> inputs) {
    const NumberType stored = parameter.stored;
    if (parameter.format != VK_FORMAT_UNDEFINED) return parameter.format;
    if (stored.size != 0) return format_for_bits(path, stored, inputs);
    if (!stored.is_integer()) return format_for_floats(path, inputs);
    if (is_png(path)) ask_for_format(path, "integers, of which a PNG holds 8 or 16 bits");
    return stored.kind == NumberType::Kind::signed_integer ? VK_FORMAT_R32G32B32A32_SINT : VK_FORMAT_R32G32B32A32_UINT;
}

VkFormat continued_surface_format(const std::string& path, const ParameterInfo& parameter, VkFormat from) {
    if (parameter.format != VK_FORMAT_UNDEFINED) return parameter.format;
    const FormatInfo& format = format_info(from);
    const bool converts_floats = parameter.stored.size == 0 && parameter.stored.is_float();
    const bool normalized = format.type != ChannelType::sfloat && !format.is_integer();
    if (converts_floats && normalized && extension_of(path) == ".exr")
        return format_of(path, format.channels, 4, ChannelType::sfloat);
    return from;
}

}  // namespace texelink::cli
