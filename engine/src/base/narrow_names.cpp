#include <vector>

#include "base/fail.hpp"
#include "texelink/narrow.hpp"

namespace texelink::narrow {
namespace {

// In the order of their bits.
constexpr auto mode_names = std::to_array<std::string_view>({"rn", "rz", "rm", "rp", "rs", "satfinite", "relu", "pzo"});

}  // namespace

Format format_named(std::string_view name) {
    for (const Format format : formats) {
        if (name == info(format).name) return format;
    }
    fail(ErrorCode::invalid_argument, "unknown narrow format '{}'; there are {}", name,
         join(formats, [](Format format) { return info(format).name; }));
}

std::optional<Mode> mode_named(std::string_view name) {
    for (std::size_t bit = 0; bit < mode_names.size(); ++bit) {
        if (mode_names[bit] == name) return static_cast<Mode>(1U << bit);
    }
    return std::nullopt;
}

std::string to_string(Mode mode) {
    std::vector<std::string_view> names;
    for (std::size_t bit = 0; bit < mode_names.size(); ++bit) {
        if ((mode >> bit & 1) != 0) names.push_back(mode_names[bit]);
    }
    return join(names);
}

void require_support(Format format, Mode mode, bool scaled) {
    if (format >= format_count)
        fail(ErrorCode::invalid_argument, "{} is not a narrow format", static_cast<int>(format));
    if (supports(format, mode, scaled)) return;
    const Info to = info(format);
    const std::string has_modes = fmt::format("it has {}{}", to_string(to.modes),
                                              supports(format, {}, true) ? ", and a scale with rn or rz" : "");
    if (const auto lacking = static_cast<Mode>(mode & ~to.modes); lacking != 0)
        fail(ErrorCode::invalid_argument, "{} has no {}; {}", to.name, to_string(lacking), has_modes);
    if (scaled && !supports(format, {}, true))
        fail(ErrorCode::invalid_argument, "{} has no scaled form; {}", to.name, has_modes);
    fail(ErrorCode::invalid_argument, "{} cannot combine {}{}; {}{}", to.name, to_string(mode),
         scaled ? " and a scale" : "", has_modes, to.bits() == 16 ? ", of which rm and rp stand alone" : "");
}

}  // namespace texelink::narrow
