// view, list and render.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/capture_commands.hpp"
#include "cli/command.hpp"
#include "cli/kernel_sample.hpp"
#include "cli/outputs.hpp"
#include "cli/scene_sample.hpp"
#include "gallery/gallery.hpp"
#include "inspector/screenshot.hpp"
#include "inspector/viewer.hpp"
#include "stage/runner.hpp"
#include "support/exr_threads.hpp"
#include "support/text.hpp"

namespace texelink::cli {
namespace {

/// A bare word is a sample's name before it is a file's.
bool names_file(const std::string& word) {
    std::error_code ignored;
    return word.find_first_of("./") != std::string::npos ||
           (std::filesystem::is_regular_file(word, ignored) &&
            std::ranges::count(stage::sample_names(gallery::samples()), word) == 0);
}

/// What the viewer offers, and where it starts.
struct Opening {
    std::vector<stage::Sample> samples;
    inspector::State state;
    Keys scene_files;
};

/// What the command names, unless that is a sample of the gallery. `files` gains those of a scene.
std::optional<stage::Sample> own_sample(const KernelCommand& subject, const RenderCommand& command,
                                        const OpenedCapture& capture, bool in_window, Keys& files) {
    const bool scene = !capture.source && is_scene_file(subject.file);
    if (!scene && command.scene.any_given())
        usage_error("--eye, --target, --fov, --aov, --environment and --allow-outside are for a .gltf or .glb file");
    if (capture.source) return stage::Sample{capture.first};
    if (is_kernel_file(subject.file)) return kernel_sample(subject);
    if (!scene) return {};
    if (!subject.arguments.empty()) usage_error("a scene stands alone; give images with --open");
    SceneCommand wanted = command.scene;
    wanted.plays |= in_window || command.frames > 1;
    wanted.inspected = in_window || command.ui || !command.look.empty();
    return scene_file_sample(subject.file, wanted, files);
}

Opening opening_of(const KernelCommand& subject, const RenderCommand& command, const OpenedCapture& capture,
                   bool in_window) {
    Keys scene_files;
    std::optional<stage::Sample> own = own_sample(subject, command, capture, in_window, scene_files);
    const bool files = !own && (names_file(subject.file) || !subject.arguments.empty());
    if (files) own = stage::Sample{inspector::files_only()};
    std::vector<stage::Sample> samples = gallery::samples();
    if (own) samples.insert(samples.begin(), *own);
    const bool named = !own && !subject.file.empty();
    inspector::State state(named ? stage::find_sample(samples, subject.file).subject : samples.front().subject);
    state.files = files ? Keys{subject.file} + subject.arguments + command.files : command.files;
    if (!std::isfinite(command.seconds)) usage_error("--time must be finite");
    state.seconds = command.seconds;
    for (const std::string& assignment : command.settings) state.settings.assign(assignment);
    for (const std::string& assignment : command.look) state.look.assign(assignment);
    return {std::move(samples), std::move(state), std::move(scene_files)};
}

Extent size_of(const RenderCommand& look) {
    if (split(look.size, 'x').size() != 2) usage_error("--size takes WxH, as in 1280x720, not '{}'", look.size);
    const Extent size = parse_extent(look.size, "--size");
    validate({.extent = size, .name = "--size"});
    return size;
}

Json describe(const inspector::Parameter& parameter) {
    Json entry{{"name", parameter.name}, {"help", parameter.help}};
    if (!parameter.choices.empty()) {
        entry.update(Json{{"default", parameter.text()}, {"choices", parameter.choices}});
        return entry;
    }
    entry.update(Json{{"default", parameter.value}, {"min", parameter.low}, {"max", parameter.high}});
    if (parameter.step > 0) entry["step"] = parameter.step;
    return entry;
}

Json list_samples(const Common& common) {
    Json report = Json::array();
    for (const stage::Sample& sample : gallery::samples()) {
        report.push_back({{"name", sample.subject.name}, {"summary", sample.subject.summary}});
        if (!common.json) fmt::print("{:<16}{}\n", sample.subject.name, sample.subject.summary);
    }
    return report;
}

Json list_parameters(const Common& common, const std::string& name) {
    Json report = Json::array();
    const stage::Sample sample = stage::find_sample(gallery::samples(), name);
    for (const inspector::Parameter& parameter : sample.subject.defaults.parameters) {
        report.push_back(describe(parameter));
        const std::string range = parameter.choices.empty() ? fmt::format("{} to {}", parameter.low, parameter.high)
                                                            : fmt::format("{}", fmt::join(parameter.choices, "|"));
        if (!common.json) fmt::print("{:<13}{:<9}{:<25} {}\n", parameter.name, parameter.text(), range, parameter.help);
    }
    return report;
}

}  // namespace

int view(const Common& common, const KernelCommand& subject, const RenderCommand& look) {
    const OpenedCapture capture = open_capture(common, subject, look.capture, names_file(subject.file));
    auto [samples, state, scene_files] = opening_of(subject, look, capture, true);
    decode_exr_on_all_cores();
    // A file that cannot be read at the start is bad usage, not something to show.
    state.open_files();
    // First, so that a missing display is reported before any driver is loaded.
    const Window window("texelink", size_of(look));
    Context context = Context::create(common.context);
    stage::Runner runner(context, common.context, std::move(samples));
    inspector::show(window, capture.source ? *capture.source : runner, common.context, std::move(state), look.scale);
    return 0;
}

int list(const Common& common, const std::string& sample) {
    const Json report = sample.empty() ? list_samples(common) : list_parameters(common, sample);
    if (common.json) print(report);
    return 0;
}

int render(const Common& common, const KernelCommand& subject, const RenderCommand& command) {
    using Content = inspector::Screenshot::Content;
    const OpenedCapture capture = open_capture(common, subject, command.capture, names_file(subject.file));
    const auto [samples, state, scene_files] = opening_of(subject, command, capture, false);
    const Content bare = command.look.empty() ? Content::picture : Content::view;
    const inspector::Screenshot shot{size_of(command), command.frames, command.ui ? Content::window : bare,
                                     command.scale > 0 ? command.scale : 1};
    const Spec target(command.output, image_keys());
    check_encodable(target.name, {.extent = shot.size});
    Keys inputs =
        !capture.source && is_kernel_file(subject.file) ? files_read_by(subject) : capture.files + scene_files;
    for (const std::string& file : state.files) inputs = inputs + Spec(file, image_keys()).files();
    check_output(target.name, inputs);
    Context context = Context::create(common.context);
    stage::Runner runner(context, common.context, samples);
    if (capture.source) require_picture(capture);
    inspector::Source& source = capture.source ? *capture.source : runner;
    HostImage picture = inspector::screenshot(source, context, common.context, state, shot);
    // A scene's images are arrays, with a layer for the one camera.
    if (!scene_files.empty()) picture = convert_image(picture, {.shape = Shape::d2});
    const OutputImage result = encode_as(target, std::move(picture));
    OutputFiles files;
    add_output(files, target.name, result.file);
    if (common.json)
        print({{"sample", state.subject.name},
               {"output", target.name},
               {"executor", to_string(context.info().executor)},
               {"image", to_json(result.desc)}});
    commit_after_report(files);
    return 0;
}

}  // namespace texelink::cli
