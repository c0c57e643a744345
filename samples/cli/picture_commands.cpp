// view, list, render and run.

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "common/text.hpp"
#include "texelink/io/files.hpp"
#include "viewer/viewer.hpp"

namespace texelink::cli {
namespace {

/// Images that do not change. Slices are shown as a strip, and integers as codes.
class Stills final : public gallery::Sample {
public:
    Stills(Context& context, const std::vector<HostImage>& contents) {
        for (const HostImage& image : contents) {
            ImageLayout layout{.shape = Shape::d2, .levels = 1};
            const FormatInfo& format = format_info(image.desc().format);
            if (format.is_integer())
                layout.format = format.bits == 8 ? VK_FORMAT_R8G8B8A8_UNORM : VK_FORMAT_R16G16B16A16_UNORM;
            images_.push_back(context.create_image(convert_image(image, layout)));
        }
    }

    const Image& draw(Frame& /*frame*/, const gallery::View& view) override {
        return images_[images_.size() > 1 ? view.settings.choice("image") : 0];
    }

private:
    std::vector<Image> images_;
};

gallery::SampleInfo image_sample(const std::vector<std::string>& specs) {
    std::vector<HostImage> images;
    images.reserve(specs.size());
    for (const std::string& spec : specs) images.push_back(Spec(spec, image_keys()).read());
    gallery::SampleInfo info{specs[0], to_string(images[0].desc())};
    if (specs.size() > 1)
        info = {"images", fmt::format("{} files", specs.size()), {{{"image", "The file to show", 0, 0, 1, specs}}}};
    info.create = [images = std::move(images)](Context& context) { return std::make_unique<Stills>(context, images); };
    return info;
}

gallery::SampleInfo kernel_sample(const KernelCommand& command) {
    return {command.file, "The kernel's first surface", {}, false, [command](Context& context) {
                KernelJob job(context, command);
                if (job.first_surface() == nullptr)
                    usage_error("there is nothing to show: the kernel has no surf: argument");
                job.run();
                return std::make_unique<Stills>(context, std::vector{job.first_surface()->download()});
            }};
}

gallery::SampleInfo subject_of(const KernelCommand& subject) {
    if (is_kernel_file(subject.file)) return kernel_sample(subject);
    const bool like_file = subject.file.find_first_of("./") != std::string::npos || !subject.arguments.empty();
    if (!like_file) return gallery::find_sample(subject.file.empty() ? "scene" : subject.file);
    return image_sample(Keys{subject.file} + subject.arguments);
}

gallery::SampleInfo configured(gallery::SampleInfo sample, const RenderCommand& look) {
    for (const std::string& assignment : look.settings) sample.defaults.assign(assignment);
    return sample;
}

Extent size_of(const RenderCommand& look) {
    if (split(look.size, 'x').size() != 2) usage_error("--size takes WxH, as in 1280x720, not '{}'", look.size);
    const Extent size = parse_extent(look.size, "--size");
    validate({.extent = size, .name = "--size"});
    return size;
}

Json describe(const gallery::Parameter& parameter) {
    Json entry{{"name", parameter.name}, {"help", parameter.help}};
    // Through text, so that 0.16 does not come out as the float nearest to it.
    const auto shortest = [](float value) { return Json::parse(fmt::format("{}", value)); };
    if (parameter.choices.empty()) {
        entry.update(Json{{"default", shortest(parameter.value)},
                          {"min", shortest(parameter.low)},
                          {"max", shortest(parameter.high)}});
    } else {
        entry.update(Json{{"default", parameter.choices[static_cast<std::size_t>(parameter.value)]},
                          {"choices", parameter.choices}});
    }
    return entry;
}

}  // namespace

int view(const Common& common, const KernelCommand& subject, const RenderCommand& look) {
    viewer::show(common.context, configured(subject_of(subject), look), size_of(look));
    return 0;
}

int list(const Common& common, const std::string& sample) {
    Json report = Json::array();
    if (sample.empty()) {
        for (const gallery::SampleInfo& info : gallery::samples()) {
            report.push_back({{"name", info.name}, {"summary", info.summary}});
            if (!common.json) fmt::print("{:<16}{}\n", info.name, info.summary);
        }
    } else {
        const gallery::SampleInfo info = gallery::find_sample(sample);
        for (const gallery::Parameter& parameter : info.defaults.parameters) {
            report.push_back(describe(parameter));
            const bool number = parameter.choices.empty();
            if (common.json) continue;
            fmt::print("{:<13}{:<11}{:<18}{}\n", parameter.name,
                       number ? fmt::format("{}", parameter.value)
                              : parameter.choices[static_cast<std::size_t>(parameter.value)],
                       number ? fmt::format("{} to {}", parameter.low, parameter.high)
                              : fmt::format("{}", fmt::join(parameter.choices, "|")),
                       parameter.help);
        }
    }
    if (common.json) print(report);
    return 0;
}

int render(const Common& common, const RenderCommand& command) {
    const gallery::SampleInfo sample = configured(gallery::find_sample(command.sample), command);
    const viewer::Screenshot shot{size_of(command), command.frames, command.ui};
    check_encodable(command.output, {.extent = shot.size});
    OutputFiles::check(command.output);
    Context context = Context::create(common.context);
    HostImage image = viewer::screenshot(context, sample, shot);
    // Light in a PNG is expected to be sRGB.
    const bool light = format_info(image.desc().format).type == ChannelType::sfloat;
    if (light && extension_of(command.output) == ".png") image = image.converted(VK_FORMAT_R8G8B8A8_SRGB);
    warn_of_loss(command.output, write_image(command.output, image));
    if (common.json)
        print({{"sample", sample.name},
               {"output", command.output},
               {"executor", to_string(context.info().executor)},
               {"image", to_json(image.desc())}});
    return 0;
}

int run(const Common& common, const KernelCommand& command, std::uint32_t repeat) {
    Context context = Context::create(common.context);
    KernelJob job(context, command);
    context.wait();
    const auto start = std::chrono::steady_clock::now();
    job.run(repeat);
    const double each =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / repeat;
    const std::vector<std::string> outputs = job.save();

    const Dim3 grid = job.config().grid;
    const Dim3 block = job.config().block;
    const std::string_view executor = to_string(context.info().executor);
    if (common.json) {
        print({{"kernel", job.kernel().name()},
               {"executor", executor},
               {"grid", {grid.x, grid.y, grid.z}},
               {"block", {block.x, block.y, block.z}},
               {"launches", repeat},
               {"milliseconds_each", each},
               {"outputs", outputs}});
    } else {
        fmt::print("{} on {}: {}x{}x{} blocks of {}x{}x{}, {:.3f} ms{}\n", job.kernel().name(), executor, grid.x,
                   grid.y, grid.z, block.x, block.y, block.z, each,
                   repeat > 1 ? fmt::format(" each over {} launches", repeat) : "");
    }
    return 0;
}

}  // namespace texelink::cli
