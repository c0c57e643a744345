// convert, diff and info, and the reports that all commands share.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "common/text.hpp"
#include "texelink/compiler.hpp"
#include "texelink/io/files.hpp"

namespace texelink::cli {
namespace {

/// Writes `image` as `target` says, taking from the image whatever keys that lacks.
ImageDesc write_as(const Spec& target, HostImage image) {
    std::string loss;
    if (target.layout() != ImageLayout{}) image = convert_image(image, target.layout(), &loss);
    warn_of_loss(target.name, write_image(target.name, image));
    warn_of_loss(target.name, loss);
    return image.desc();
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

int describe_file(const Common& common, const Spec& spec) {
    ImageSource source;
    const HostImage image = spec.read(&source);
    const FormatInfo& format = format_info(image.desc().format);
    std::vector<double> lowest(format.channels, NAN);
    std::vector<double> highest(format.channels, NAN);
    std::size_t nans = 0;
    for (std::size_t at = 0; at < image.bytes().size(); at += format.texel_bytes()) {
        const Texel texel = decode_texel(format, &image.bytes()[at]);
        for (std::size_t c = 0; c < format.channels; ++c) {
            lowest[c] = std::fmin(lowest[c], texel[c]);
            highest[c] = std::fmax(highest[c], texel[c]);
            if (std::isnan(texel[c])) ++nans;
        }
    }
    if (!common.json) {
        fmt::print("{}: {}, {} bytes\n", escape_controls(spec.name), to_string(image.desc()), image.bytes().size());
        fmt::print("  {}: {}\n", source.type, source.encoding);
        if (!source.loss.empty()) fmt::print("  {}\n", source.loss);
        for (std::size_t c = 0; c < format.channels; ++c)
            fmt::print("  {}  {:g} to {:g}\n", "rgba"[c], lowest[c], highest[c]);
        if (nans > 0) fmt::print("  {} values are NaN\n", nans);
        return 0;
    }
    Json report = to_json(image.desc());
    report.update(Json{{"type", source.type}, {"encoding", source.encoding}, {"loss", source.loss}});
    for (std::size_t c = 0; c < format.channels; ++c) {
        report["min"].push_back(json_number(lowest[c]));
        report["max"].push_back(json_number(highest[c]));
    }
    report["nan_values"] = nans;
    print(report);
    return 0;
}

}  // namespace

void print(const Json& report) { fmt::print("{}\n", report.dump(2, ' ', false, Json::error_handler_t::replace)); }

Json json_number(double value) { return std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value)); }

Json to_json(const ImageDesc& desc) {
    return {{"format", format_info(desc.format).name},
            {"shape", to_string(desc.shape)},
            {"width", desc.extent.width},
            {"height", desc.extent.height},
            {"depth", desc.extent.depth},
            {"layers", desc.layers},
            {"levels", desc.levels}};
}

Json to_json(const ContextInfo& info) {
    return {{"version", TEXELINK_VERSION},
            {"executor", to_string(info.executor)},
            {"executor_device", info.executor_device},
            {"executor_reason", info.executor_reason},
            {"wait", to_string(info.wait)},
            {"wait_reason", info.wait_reason},
            {"vulkan_device", info.vulkan_device},
            {"vulkan_driver", info.vulkan_driver},
            {"other_vulkan_devices", info.other_vulkan_devices}};
}

int convert(const Common& common, const std::vector<std::string>& images) {
    if (images.size() < 2) usage_error("convert takes an input and an output; see texelink convert --help");
    const Spec target(images.back(), image_keys());
    // With the output forgotten, `convert *.png` would replace the last input.
    if (images.size() > 2 && !target.get("shape"))
        usage_error("several inputs need an output with a shape, as in {},shape=cube or 2d_array or 3d", target.name);
    check_encodable(target.name, {});
    OutputFiles::check(target.name);
    std::vector<HostImage> inputs;
    for (std::size_t i = 0; i + 1 < images.size(); ++i)
        inputs.push_back(Spec(images[i], image_keys()).bound_for(target.name).read());
    const ImageDesc desc = write_as(target, inputs.size() == 1 ? std::move(inputs[0]) : stack_images(inputs));
    if (common.json) print(to_json(desc));
    return 0;
}

int diff(const Common& common, const std::string& first, const std::string& second, double tolerance,
         const std::string& output) {
    if (!(tolerance >= 0)) usage_error("--tolerance must be 0 or more, not {}", tolerance);
    const HostImage a = Spec(first, image_keys()).read();
    const HostImage b = Spec(second, image_keys()).read();
    if (a.desc().extent != b.desc().extent || a.desc().layer_count() != b.desc().layer_count() ||
        a.desc().levels != b.desc().levels) {
        fmt::print(stderr, "texelink: the images differ in size: {} against {}\n", to_string(a.desc()),
                   to_string(b.desc()));
        if (common.json) print({{"match", false}, {"first", to_json(a.desc())}, {"second", to_json(b.desc())}});
        return 1;
    }
    std::optional<HostImage> map;
    if (!output.empty()) map.emplace(ImageLayout{.format = VK_FORMAT_R32G32B32A32_SFLOAT}.applied_to(a.desc()));
    const Difference result = compare(a, b, tolerance, map ? &*map : nullptr);
    if (map) {
        const Spec target(output, image_keys());
        write_as(target, picture_of(std::move(*map), result.largest, extension_of(target.name) == ".png"));
    }
    const auto [x, y, slice, level] = result.worst;
    if (common.json) {
        print({{"match", result.outliers == 0},
               {"texels", result.texels},
               {"differing", result.outliers},
               {"tolerance", json_number(tolerance)},
               {"largest", json_number(result.largest)},
               {"rms", json_number(result.rms)},
               {"worst", {{"x", x}, {"y", y}, {"slice", slice}, {"level", level}}}});
    } else if (result.largest == 0) {
        fmt::print("identical: {} texels\n", result.texels);
    } else {
        fmt::print("{} of {} texels differ by more than {:g}; rms {:.4g}, largest {:.6g} at ({}, {}){}\n",
                   result.outliers, result.texels, tolerance, result.rms, result.largest, x, y,
                   slice + level > 0 ? fmt::format(" of slice {}, level {}", slice, level) : "");
    }
    return result.outliers == 0 ? 0 : 1;
}

int info(const Common& common, const std::string& image) {
    if (!image.empty()) return describe_file(common, Spec(image, image_keys()));
    Context context = Context::create(common.context);
    const ContextInfo& chosen = context.info();
    const Image trial = context.create_image({.extent = {256, 256}});
    const std::string nvrtc = nvrtc_version();
    if (common.json) {
        Json report = to_json(chosen);
        report.update(Json{{"transport", to_string(trial.transport())},
                           {"transport_reason", trial.transport_reason()},
                           {"nvrtc", nvrtc.empty() ? Json() : Json(nvrtc)}});
        print(report);
        return 0;
    }
    fmt::print("texelink   {}\nvulkan     {}, {}\n", TEXELINK_VERSION, chosen.vulkan_device, chosen.vulkan_driver);
    for (const std::string& other : chosen.other_vulkan_devices) fmt::print("           not used: {}\n", other);
    fmt::print("executor   {} ({})\n           because {}\n", to_string(chosen.executor), chosen.executor_device,
               chosen.executor_reason);
    fmt::print("transport  {}\n           because {}\n", to_string(trial.transport()), trial.transport_reason());
    fmt::print("wait       {}\n           because {}\n", to_string(chosen.wait), chosen.wait_reason);
    fmt::print("nvrtc       {}\n", nvrtc.empty() ? "absent: .cu files need nvcc" : nvrtc);
    return 0;
}

}  // namespace texelink::cli
