#include <fmt/format.h>
#include <fmt/ranges.h>

#include "texelink/error.hpp"
#include "texelink/explain.hpp"

namespace texelink {
namespace {

constexpr auto face_names = std::to_array<std::string_view>({"+x", "-x", "+y", "-y", "+z", "-z"});

std::string_view name_of(AddressMode mode) {
    switch (mode) {
    case AddressMode::wrap: return "wrap";
    case AddressMode::mirror: return "mirror";
    case AddressMode::border: return "border";
    default: return "clamp";
    }
}

std::string_view name_of(ImageAccess::Kind kind) {
    switch (kind) {
    case ImageAccess::Kind::fetch: return "fetch";
    case ImageAccess::Kind::gather: return "gather";
    case ImageAccess::Kind::load: return "load";
    case ImageAccess::Kind::store: return "store";
    case ImageAccess::Kind::read: return "read";
    default: return "sample";
    }
}

std::string axis_line(const ImageAccess& access, std::size_t index) {
    const ImageAccess::Axis& axis = access.axes[index];
    const bool seamless = access.face && access.sampler->seamless;
    const auto name = [&](int texel) { return texel >= 0 || seamless ? std::to_string(texel) : "outside"; };
    const std::string start =
        fmt::format("  {}  {:.3f} texels; {}: {}", "xyz"[index], axis.position,
                    seamless ? "seamless" : name_of(access.sampler->address[index]), name(axis.first));
    if (access.kind == ImageAccess::Kind::sample && access.sampler->filter == Filter::point) return start + "\n";
    return fmt::format("{} and {} at {:g}/256\n", start, name(axis.second), 256 * axis.fraction);
}

std::string read_text(const ImageAccess& access, const BufferRead& read) {
    std::string bytes;
    for (const std::byte byte : read.bytes) bytes += fmt::format(" {:02x}", std::to_integer<int>(byte));
    return fmt::format("read {} at (byte {})\n  {}, {}\n  gives {:.10g}, from bytes{}\n", access.image_name,
                       read.offset, access.source, access.instruction, fmt::join(read.values, " "), bytes);
}

}  // namespace

std::string place_text(const ImageAccess& access, const Tap& tap) {
    if (!tap.texel) return access.sampler ? "border" : "outside, so dropped";
    const auto [x, y, slice, level] = *tap.texel;
    std::string text = fmt::format("({}, {})", x, y);
    if (access.face) text += fmt::format(" {}", face_names[slice % 6]);
    if (!access.face && (access.layer || access.coordinates.size() == 3)) text += fmt::format(" slice {}", slice);
    return level > 0 || access.level > 0 ? fmt::format("{} level {}", text, level) : text;
}

std::string to_string(const ImageAccess& access) {
    if (access.read) return read_text(access, *access.read);
    std::string text =
        fmt::format("{} {} at ({:.7g})", name_of(access.kind), access.image_name, fmt::join(access.coordinates, ", "));
    if (access.layer) text += fmt::format(", layer {}", *access.layer);
    if (access.face) text += fmt::format(", face {}", face_names[*access.face]);
    text += fmt::format(", level {:g}\n  {}, {}\n", access.level, access.source, access.instruction);
    for (std::size_t axis = 0; axis < access.axes.size(); ++axis) text += axis_line(access, axis);
    for (const Tap& tap : access.taps) {
        text += fmt::format("  {} {}", access.sampler ? "tap" : "texel", place_text(access, tap));
        if (access.kind == ImageAccess::Kind::sample) text += fmt::format(", weight {:g}/256", 256 * tap.weight);
        text += fmt::format(": {:.7g}\n", fmt::join(tap.value, " "));
    }
    if (access.sampler) text += fmt::format("  gives {:.7g}\n", fmt::join(access.value, " "));
    return escape_controls(text);
}

std::string to_string(const Explanation& explanation) {
    const auto& [kernel, block, thread, accesses, omitted, result] = explanation;
    std::string text = fmt::format("kernel '{}', block ({}, {}, {}), thread ({}, {}, {})\n", kernel, block.x, block.y,
                                   block.z, thread.x, thread.y, thread.z);
    for (const ImageAccess& access : accesses) {
        if (omitted > 0 && &access == &accesses.back()) text += fmt::format("... and {} more, then:\n", omitted);
        text += to_string(access);
    }
    return text + fmt::format("result {:.7g}\n", fmt::join(result, " "));
}

}  // namespace texelink
