#include "texelink/io/screenshot.hpp"

#include "base/fail.hpp"
#include "base/platform.hpp"
#include "base/shapes.hpp"
#include "io/likeness.hpp"
#include "texelink/capture_passes.hpp"
#include "texelink/io/files.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink {
namespace {

namespace fs = std::filesystem;

void write_making_folders(const fs::path& path, std::span<const std::byte> bytes) {
    // If this fails, so does the write, with a better message.
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    write_file(path, bytes);
}

void check_options(const ScreenshotOptions& options, const fs::path& expected) {
    if (!(options.tolerance >= 0 && options.outlier_share >= 0 && options.outlier_share < 1)) {
        fail(ErrorCode::invalid_argument,
             "a screenshot's tolerance is at least 0 and its outlier share from 0 to below 1, not {} and {}",
             options.tolerance, options.outlier_share);
    }
    if (!(options.outlier_reach >= 0 && options.cluster_share >= 0 && options.drift >= 0)) {
        fail(ErrorCode::invalid_argument,
             "a screenshot's outlier reach, cluster share and drift are at least 0, not {}, {} and {}",
             options.outlier_reach, options.cluster_share, options.drift);
    }
    if (is_raw_image(expected))
        fail(ErrorCode::invalid_argument, "{} has no size of its own; keep screenshots as PNG, OpenEXR or KTX2",
             expected.string());
}

/// Whether the picture can be had again from a file's bytes.
bool keeps(std::span<const std::byte> file, const HostImage& picture) {
    const ImageDesc& desc = picture.desc();
    ImageSource heard;
    const ImageLayout layout{.format = desc.format,
                             .shape = desc.shape,
                             .extent = desc.extent,
                             .layers = desc.layers,
                             .levels = desc.levels};
    const HostImage again = decode_image(file, layout, &heard);
    return compare(again, picture).outliers == 0;
}

}  // namespace

ScreenshotOptions across_rasterisers(ScreenshotOptions options) {
    options.tolerance = 8.5 / 255;
    options.outlier_share = 0.03;
    options.outlier_reach = 64.0 / 255;
    options.cluster_share = 0.5;
    options.drift = 1.0 / 255;
    return options;
}

ScreenshotResult check_screenshot(const HostImage& picture, const fs::path& expected,
                                  const ScreenshotOptions& options) {
    check_options(options, expected);
    const std::string evidence = (options.evidence.empty() ? expected.stem() : options.evidence).string();
    const auto mismatch = [&](const std::string& cause, const std::string& extension) {
        const fs::path actual = fs::absolute(evidence + ".actual" + extension);
        write_making_folders(actual, encode_image(actual, picture).bytes);
        std::string message = fmt::format("{} {}; see {}", expected.string(), cause, actual.string());
        for (const fs::path& capture : save_failure_captures())
            message += fmt::format(" and the capture {}", capture.string());
        return ScreenshotResult{false, message};
    };
    const std::vector<std::byte> file = encode_image(expected, picture).bytes;
    if (!keeps(file, picture)) {
        return mismatch(fmt::format("cannot keep this picture ({}) exactly; name a .ktx2 file, or .exr for floats",
                                    to_string(picture.desc())),
                        ".ktx2");
    }
    if (options.update || platform::environment("TEXELINK_UPDATE_SCREENSHOTS") == "1") {
        write_making_folders(expected, file);
        return {.matches = true};
    }
    const std::string extension = extension_of(expected);
    if (std::error_code ignored; !fs::exists(expected, ignored))
        return mismatch("does not exist, and TEXELINK_UPDATE_SCREENSHOTS=1 makes it", extension);

    // Through the file type and back, so that both sides have met the same conversion.
    const HostImage stored = decode_image(file);
    const HostImage wanted = read_image(expected);
    if (!same_size(wanted.desc(), stored.desc())) {
        return mismatch(fmt::format("is {}, and the picture {}", to_string(wanted.desc()), to_string(stored.desc())),
                        extension);
    }
    const io::Likeness likeness = io::judge(stored, wanted, format_info(picture.desc().format), options);
    if (likeness.objection.empty()) return {.matches = true, .difference = likeness.difference};
    const fs::path map = evidence + (stored.desc().slice_count() == 1 ? ".difference.png" : ".difference.ktx2");
    write_making_folders(map, encode_image(map, likeness.map).bytes);
    ScreenshotResult result = mismatch(likeness.objection, extension);
    result.difference = likeness.difference;
    return result;
}

}  // namespace texelink
