#include "texelink/io/screenshot.hpp"

#include "base/fail.hpp"
#include "base/platform.hpp"
#include "base/shapes.hpp"

#include "texelink/io/files.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink {
namespace {

namespace fs = std::filesystem;

void write_making_folders(const fs::path& path, const HostImage& image) {
    // If this fails, so does the write, with a better message.
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    write_file(path, encode_image(path, image).bytes);
}

/// Opaque, with a difference in alpha shown as grey.
HostImage visible(HostImage map) {
    for (std::uint32_t y = 0; y < map.desc().extent.height; ++y) {
        for (std::uint32_t x = 0; x < map.desc().extent.width; ++x) {
            const auto [r, g, b, a] = map.get({x, y});
            map.set({x, y}, {std::max(r, a), std::max(g, a), std::max(b, a), 1});
        }
    }
    return map;
}

}  // namespace

ScreenshotResult check_screenshot(const HostImage& picture, const fs::path& expected,
                                  const ScreenshotOptions& options) {
    if (!(options.tolerance >= 0 && options.outlier_share >= 0 && options.outlier_share < 1)) {
        fail(ErrorCode::invalid_argument,
             "a screenshot's tolerance is at least 0 and its outlier share from 0 to below 1, not {} and {}",
             options.tolerance, options.outlier_share);
    }
    if (is_raw_image(expected))
        fail(ErrorCode::invalid_argument, "{} has no size of its own; keep screenshots as PNG or OpenEXR",
             expected.string());
    // Through the file type and back, so that both sides have met the same conversion.
    const HostImage stored = decode_image(encode_image(expected, picture).bytes);
    if (options.update || platform::environment("TEXELINK_UPDATE_SCREENSHOTS") == "1") {
        write_making_folders(expected, picture);
        return {.matches = true};
    }
    const std::string evidence = (options.evidence.empty() ? expected.stem() : options.evidence).string();
    const fs::path actual = fs::absolute(evidence + ".actual" + extension_of(expected));
    const auto mismatch = [&](const std::string& cause, const Difference& difference = {}) {
        write_making_folders(actual, picture);
        return ScreenshotResult{false, fmt::format("{} {}; see {}", expected.string(), cause, actual.string()),
                                difference};
    };
    if (std::error_code ignored; !fs::exists(expected, ignored))
        return mismatch("does not exist, and TEXELINK_UPDATE_SCREENSHOTS=1 makes it");
    const HostImage wanted = read_image(expected);
    if (!same_size(wanted.desc(), stored.desc()))
        return mismatch(fmt::format("is {}, and the picture {}", to_string(wanted.desc()), to_string(stored.desc())));

    HostImage map({.extent = stored.desc().extent});
    const Difference difference = compare(stored, wanted, options.tolerance, &map);
    if (static_cast<double>(difference.outliers) <= options.outlier_share * static_cast<double>(difference.texels))
        return {.matches = true, .difference = difference};
    write_making_folders(evidence + ".difference.png", visible(std::move(map)));
    return mismatch(fmt::format("differs in {} of {} texels, by up to {:.3g} at ({}, {})", difference.outliers,
                                difference.texels, difference.largest, difference.worst.x, difference.worst.y),
                    difference);
}

}  // namespace texelink
