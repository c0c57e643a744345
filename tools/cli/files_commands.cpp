// convert and info, and the reports that all commands share.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/capture_commands.hpp"
#include "cli/command.hpp"
#include "cli/outputs.hpp"
#include "support/text.hpp"
#include "texelink/capture_file.hpp"
#include "texelink/compiler.hpp"

namespace texelink::cli {
namespace {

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
            {"in_queue", info.in_queue},
            {"in_queue_reason", info.in_queue_reason},
            {"vulkan_device", info.vulkan_device},
            {"vulkan_driver", info.vulkan_driver},
            {"other_vulkan_devices", info.other_vulkan_devices},
            {"other_cuda_devices", info.other_cuda_devices},
            {"problems", info.problems}};
}

int convert(const Common& common, const std::vector<std::string>& images) {
    if (images.size() < 2) usage_error("convert takes an input and an output; see texelink convert --help");
    const Spec target(images.back(), image_keys());
    // With the output forgotten, `convert *.png` would replace the last input.
    if (images.size() > 2 && !target.get("shape"))
        usage_error("several inputs need an output with a shape, as in {},shape=cube or 2d_array or 3d", target.name);
    check_encodable(target.name, {});
    std::vector<Spec> specs;
    for (std::size_t i = 0; i + 1 < images.size(); ++i) specs.emplace_back(images[i], image_keys());
    // Only OpenEXR's reader knows which way round its panorama is, so it is told of the cube.
    if (specs.size() == 1 && extension_of(specs[0].name) == ".exr" && target.get("shape") == "cube") {
        specs[0].values.try_emplace("shape", "cube");
        if (const std::optional<std::string> size = target.get("size")) specs[0].values.try_emplace("size", *size);
    }
    const bool in_place = specs.size() == 1 && same_file(specs[0].name, target.name);
    for (const Spec& spec : specs) check_output(target.name, in_place ? Keys() : spec.files());
    if (in_place && specs[0].get("exr_layer")) check_in_place(target.name, "its other layers are left out");

    std::vector<HostImage> inputs;
    for (const Spec& spec : specs) {
        ImageSource source;
        inputs.push_back(spec.bound_for(target.name).read(&source));
        if (in_place) check_in_place(target.name, source.loss);
        warn_of_loss(spec.name, source.loss);
    }
    const OutputImage result = encode_as(target, inputs.size() == 1 ? std::move(inputs[0]) : stack_images(inputs));
    if (in_place) check_in_place(target.name, result.file.loss);
    OutputFiles files;
    add_output(files, target.name, result.file);
    if (common.json) print(to_json(result.desc));
    commit_after_report(files);
    return 0;
}

int info(const Common& common, const std::string& image) {
    if (is_capture_file(image)) return describe_capture(common, image);
    if (!image.empty()) return describe_file(common, Spec(image, image_keys()));
    // The report has all that the warnings would say.
    ContextOptions options = common.context;
    options.log = [](LogLevel level, std::string_view text) {
        if (level == LogLevel::error) fmt::print(stderr, "texelink: error: {}\n", text);
    };
    Context context = Context::create(options);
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
    for (const std::string& other : chosen.other_cuda_devices) fmt::print("           not used: {}\n", other);
    fmt::print("transport  {}\n           because {}\n", to_string(trial.transport()), trial.transport_reason());
    fmt::print("wait       {}\n           because {}\n", to_string(chosen.wait), chosen.wait_reason);
    if (common.context.in_queue)
        fmt::print("in queue   {}\n           because {}\n", chosen.in_queue ? "yes" : "no", chosen.in_queue_reason);
    fmt::print("nvrtc      {}\n", nvrtc.empty() ? "absent: .cu files need nvcc" : nvrtc);
    for (const std::string& problem : chosen.problems) fmt::print("problem    {}\n", problem);
    return 0;
}

}  // namespace texelink::cli
