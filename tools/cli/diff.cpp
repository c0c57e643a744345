// The diff command.

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/outputs.hpp"
#include "support/text.hpp"

namespace texelink::cli {
namespace {

struct Side {
    explicit Side(const std::string& text) : spec(text, image_keys()), image(spec.read(&source)) {
        warn_of_loss(spec.name, source.loss);
    }

    Spec spec;
    ImageSource source;
    HostImage image;
};

/// How far the file's values may lie from those that were read.
double uncertainty(const Side& side) {
    if (side.source.loss.empty()) return 0;
    if (!side.source.only_rounded) return HUGE_VAL;
    const FormatInfo& format = format_info(side.image.desc().format);
    const std::span<const std::byte> bytes = side.image.bytes();
    double largest = std::numeric_limits<float>::min();
    for (std::size_t at = 0; at < bytes.size(); at += format.texel_bytes()) {
        const Texel texel = decode_texel(format, &bytes[at]);
        for (const double value : std::span(texel).first(format.channels)) {
            if (std::isfinite(value)) largest = std::max(largest, std::fabs(value));
        }
    }
    // Half a unit in the last place of a 32-bit float.
    return std::ldexp(largest, -24);
}

bool same_bytes(const std::string& first, const std::string& second) {
    // A pipe cannot be read again.
    const bool regular = std::filesystem::is_regular_file(first) && std::filesystem::is_regular_file(second);
    return regular && read_file(first) == read_file(second);
}

/// Whether what reading lost could hide a difference of more than `margin`.
bool may_hide_difference(const Side& a, const Side& b, double margin) {
    const double most_hidden = uncertainty(a) + uncertainty(b);
    if (most_hidden == 0 || most_hidden <= margin) return false;
    return a.spec.values != b.spec.values || !std::ranges::equal(a.spec.files(), b.spec.files(), same_bytes);
}

/// Opaque, with a difference in alpha added to all three colours. In a PNG the largest difference is full brightness.
HostImage picture_of(HostImage map, double largest, bool stretch) {
    const FormatInfo& format = format_info(map.desc().format);
    const double scale = stretch && largest > 0 && std::isfinite(largest) ? 1 / largest : 1;
    for (std::size_t at = 0; at < map.bytes().size(); at += format.texel_bytes()) {
        const auto [red, green, blue, alpha] = decode_texel(format, &map.bytes()[at]);
        const auto shown = [&, floor = alpha](double value) {
            return std::min(scale * std::max(value, floor), stretch ? 1 : HUGE_VAL);
        };
        encode_texel(format, {shown(red), shown(green), shown(blue), 1}, &map.bytes()[at]);
    }
    return stretch ? map.converted(VK_FORMAT_R8G8B8A8_UNORM) : map;
}

void report(const Common& common, const Difference& result, double tolerance, bool hidden, bool exact) {
    const auto [x, y, slice, level] = result.worst;
    if (common.json) {
        print({{"match", result.outliers == 0 && !hidden},
               {"texels", result.texels},
               {"differing", result.outliers},
               {"tolerance", json_number(tolerance)},
               {"largest", json_number(result.largest)},
               {"rms", json_number(result.rms)},
               {"worst", {{"x", x}, {"y", y}, {"slice", slice}, {"level", level}}},
               {"undecided", hidden}});
    } else if (hidden) {
        fmt::print("undecided: the {} texels agree as they were read, but what reading lost may differ\n",
                   result.texels);
    } else if (exact) {
        fmt::print("identical: {} texels\n", result.texels);
    } else {
        fmt::print("{} of {} texels differ by more than {:g}; rms {:.4g}, largest {:.6g} at ({}, {}){}\n",
                   result.outliers, result.texels, tolerance, result.rms, result.largest, x, y,
                   slice + level > 0 ? fmt::format(" of slice {}, level {}", slice, level) : "");
    }
}

}  // namespace

int diff(const Common& common, const std::string& first, const std::string& second, double tolerance,
         const std::string& output) {
    if (!(tolerance >= 0)) usage_error("--tolerance must be 0 or more, not {}", tolerance);
    const Side a(first);
    const Side b(second);
    const Spec target(output, image_keys());
    if (!output.empty()) check_output(target.name, a.spec.files() + b.spec.files());
    const ImageDesc& desc = a.image.desc();
    const ImageDesc& other = b.image.desc();
    if (desc.extent != other.extent || desc.layer_count() != other.layer_count() || desc.levels != other.levels) {
        fmt::print(stderr, "texelink: the images differ in size: {} against {}\n", to_string(desc), to_string(other));
        if (common.json) print({{"match", false}, {"first", to_json(desc)}, {"second", to_json(other)}});
        return 1;
    }
    std::optional<HostImage> map;
    if (!output.empty()) map.emplace(ImageLayout{.format = VK_FORMAT_R32G32B32A32_SFLOAT}.applied_to(desc));
    const Difference result = compare(a.image, b.image, tolerance, map ? &*map : nullptr);
    const bool hidden = result.outliers == 0 && may_hide_difference(a, b, tolerance - result.largest);
    const bool exact = result.largest == 0 && !may_hide_difference(a, b, 0);
    OutputFiles files;
    if (map) {
        HostImage picture = picture_of(std::move(*map), result.largest, extension_of(target.name) == ".png");
        add_output(files, target.name, encode_as(target, std::move(picture)).file);
    }
    report(common, result, tolerance, hidden, exact);
    commit_after_report(files);
    return result.outliers == 0 && !hidden ? 0 : 1;
}

}  // namespace texelink::cli
