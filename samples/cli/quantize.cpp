// The quantize command.

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/outputs.hpp"
#include "common/text.hpp"
#include "quantize.ptx.hpp"
#include "texelink/io/files.hpp"
#include "texelink/narrow.hpp"

namespace texelink::cli {
namespace {

struct Converted {
    std::vector<float> values;
    std::vector<std::byte> codes;
    std::vector<std::byte> scales;
    std::vector<std::byte> events;
};

VkFormat floats_like(const FormatInfo& format) {
    if (format.channels == 4) return VK_FORMAT_R32G32B32A32_SFLOAT;
    return format.channels == 2 ? VK_FORMAT_R32G32_SFLOAT : VK_FORMAT_R32_SFLOAT;
}

/// Between the order in which the image stores its channels and red first.
void swap_order(const FormatInfo& format, std::vector<float>& values) {
    for (std::size_t at = 0; format.bgra && at < values.size(); at += 4) std::swap(values[at], values[at + 2]);
}

std::vector<float> values_of(const HostImage& image) {
    const FormatInfo& format = format_info(image.desc().format);
    const HostImage floats = image.converted(floats_like(format));
    std::vector<float> values(floats.bytes().size() / sizeof(float));
    std::memcpy(values.data(), floats.bytes().data(), floats.bytes().size());
    swap_order(format, values);
    return values;
}

Converted run_kernels(Context& context, const Quantizer& quantizer, const std::vector<float>& input) {
    const auto count = static_cast<std::uint32_t>(input.size());
    const std::uint32_t blocks = (count - 1) / static_cast<std::uint32_t>(quantizer.block_size()) + 1;
    Buffer values = context.create_buffer({.size = input.size() * sizeof(float), .name = "the image as floats"});
    const Buffer scales = context.create_buffer({.size = blocks});
    const Buffer codes = context.create_buffer({.size = count * narrow::code_bytes(quantizer.format)});
    const Buffer events = context.create_buffer({.size = count});
    values.upload(std::as_bytes(std::span(input)));
    const Module module = context.load_module(quantize_ptx, "quantize.cu");
    context.compute({writes(values), writes(scales), writes(codes), writes(events)}, [&](ComputePass& pass) {
        if (quantizer.blocking != Blocking::none)
            pass.launch(module.kernel("find_scales"), covering(Extent{blocks}, {256}), quantizer, values.pointer(),
                        count, scales.pointer());
        pass.launch(module.kernel("quantize"), covering(Extent{count}, {256}), quantizer, values.pointer(), count,
                    scales.pointer(), codes.pointer(), events.pointer());
    });
    Converted result{std::vector<float>(count), codes.download(), scales.download(), events.download()};
    std::memcpy(result.values.data(), values.download().data(), values.size());
    return result;
}

void report(const Common& common, const QuantizeCommand& command, const Quantizer& quantizer,
            const QuantizeFigures& figures, ExecutorKind executor) {
    const std::string mode = narrow::to_string(quantizer.mode);
    if (common.json) {
        Json json{{"format", command.choice.format},
                  {"mode", mode},
                  {"block", command.choice.block},
                  {"executor", to_string(executor)},
                  {"values", figures.values},
                  {"psnr", json_number(figures.psnr())},
                  {"peak", figures.peak},
                  {"rms", json_number(figures.rms())},
                  {"largest_error", figures.largest_error},
                  {"saturated", figures.saturated},
                  {"flushed", figures.flushed},
                  {"negative", figures.negative},
                  {"nan", figures.nan},
                  {"infinite", figures.infinite}};
        if (quantizer.scaled) json["scale"] = *command.choice.scale;
        if (quantizer.blocking == Blocking::nvfp4) json["tensor_scale"] = quantizer.tensor_scale;
        print(json);
        return;
    }
    std::string scaling = quantizer.scaled ? fmt::format(", scale 2^{}", *command.choice.scale) : "";
    if (quantizer.blocking != Blocking::none)
        scaling = fmt::format(", {} blocks of {}", command.choice.block, quantizer.block_size());
    fmt::print("{} values to {} ({}{}) on the {} executor\n", figures.values, command.choice.format, mode, scaling,
               to_string(executor));
    if (quantizer.blocking == Blocking::nvfp4) fmt::print("  tensor scale   {}\n", quantizer.tensor_scale);
    fmt::print("  PSNR           {:.2f} dB, against a peak of {:g}\n  largest error  {:g}\n", figures.psnr(),
               figures.peak, figures.largest_error);
    const bool sign_lost = !narrow::info(quantizer.format).is_signed && figures.negative > 0;
    fmt::print(
        "  saturated      {}\n  flushed        {}\n  negative       {}{}\n  NaN            {}\n  infinite       {}\n",
        figures.saturated, figures.flushed, figures.negative, sign_lost ? ", which lost their sign" : "", figures.nan,
        figures.infinite);
}

}  // namespace

int quantize(const Common& common, const QuantizeCommand& command) {
    Quantizer quantizer = make_quantizer(command.choice);
    if (!command.scales.empty() && quantizer.blocking == Blocking::none) usage_error("--scales needs --block");
    const HostImage image = Spec(command.input, image_keys()).read();
    const FormatInfo& format = format_info(image.desc().format);
    const Spec target(command.output, image_keys());
    for (const std::string& path : {target.name, command.codes, command.scales}) {
        if (!path.empty()) check_output(path, Spec(command.input, image_keys()).files());
    }
    const std::vector<float> values = values_of(image);
    fit_to(quantizer, values);
    Context context = Context::create(common.context);
    Converted result = run_kernels(context, quantizer, values);

    QuantizeFigures figures;
    if (format.type != ChannelType::sfloat && !format.is_integer()) figures.peak = 1;
    for (std::size_t i = 0; i < values.size(); ++i)
        figures.add(values[i], result.values[i], static_cast<Quantized::Event>(result.events[i]));

    OutputFiles files;
    if (!command.output.empty()) {
        swap_order(format, result.values);
        const HostImage decoded(ImageLayout{.format = floats_like(format)}.applied_to(image.desc()),
                                std::as_bytes(std::span(result.values)));
        ImageLayout layout = target.layout();
        const bool holds_floats = extension_of(target.name) != ".png" && !is_raw_image(target.name);
        if (!layout.format && !holds_floats) layout.format = format.format;
        std::string clamping;
        const EncodedImage file = encode_image(target.name, convert_image(decoded, layout, &clamping));
        warn_of_loss(target.name, clamping);
        warn_of_loss(target.name, file.loss);
        files.add(target.name, file.bytes);
    }
    if (!command.codes.empty()) files.add(command.codes, result.codes);
    if (!command.scales.empty()) files.add(command.scales, result.scales);
    report(common, command, quantizer, figures, context.info().executor);
    commit_after_report(files);
    return 0;
}

}  // namespace texelink::cli
