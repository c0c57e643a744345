#include "cli/viewer_times.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "gallery/gallery.hpp"
#include "inspector/screen.hpp"
#include "inspector/worker.hpp"
#include "stage/runner.hpp"
#include "support/exr_threads.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::cli {
namespace {

Extent window_size(std::uint32_t shrink) { return {1280 / shrink, 720 / shrink}; }

/// The viewer's two contexts and two threads, as inspector::show() has them.
class Rehearsal {
public:
    Rehearsal(const ContextOptions& options, const stage::Sample& sample, Extent window)
        : state(sample.subject),
          window_(window),
          context_(Context::create(options)),
          runner_(context_, options, {sample}),
          worker_(runner_, options.timeout, {}),
          display_(Context::create(
              {.executor = ExecutorKind::cpu, .cpu_threads = 1, .vulkan_device = options.vulkan_device})),
          renderer_(Renderer::create(display_)),
          screen_(display_, runner_, state, nullptr, 1) {}

    inspector::State state;
    unsigned revision = 0;

    /// A frame that sees the change, the sample's work, and the frame that shows it.
    std::shared_ptr<const inspector::Result> show(bool whole = false) {
        screen_.update(window_, *worker_.latest());
        inspector::Request request = screen_.request();
        request.revision = revision;
        worker_.ask(request);
        draw();
        std::shared_ptr<const inspector::Result> result = worker_.wait(whole);
        screen_.update(window_, *result);
        draw();
        display_.wait();
        return result;
    }

    /// A frame in which only the look has changed.
    void redraw() {
        screen_.update(window_, *worker_.latest());
        draw();
        display_.wait();
    }

private:
    void draw() {
        Frame frame = renderer_.begin_frame();
        screen_.draw(frame);
    }

    Extent window_;
    Context context_;
    stage::Runner runner_;
    inspector::Worker worker_;
    Context display_;
    Renderer renderer_;
    inspector::Screen screen_;
};

double median(std::vector<double> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
}

/// The next choice, or a tenth of the range towards its middle.
double moved(inspector::Parameter parameter) {
    if (!parameter.choices.empty()) return parameter.value < parameter.high ? parameter.value + 1 : parameter.low;
    const double step = std::max((parameter.high - parameter.low) / 10, parameter.step);
    parameter.set(parameter.value + (2 * parameter.value <= parameter.low + parameter.high ? step : -step));
    return parameter.value;
}

Json time_sample(const ContextOptions& options, const stage::Sample& sample, Extent window, std::uint32_t rounds) {
    const Stopwatch opening;
    Rehearsal viewer(options, sample, window);
    // So that the animation's speed counts as a change.
    viewer.state.seconds = 1;
    if (const auto result = viewer.show(); result->error) throw Error(*result->error);
    Json times{{"sample", sample.subject.name},
               {"open_milliseconds", opening.milliseconds()},
               {"control_milliseconds", 0},
               {"refined_milliseconds", 0}};
    for (inspector::Parameter& parameter : viewer.state.settings.parameters) {
        const std::array values{moved(parameter), parameter.value};
        std::vector<double> shown;
        for (std::uint32_t round = 0; round < rounds; ++round) {
            parameter.value = values.at(round % 2);
            const Stopwatch watch;
            const bool draft = viewer.show()->unfinished;
            shown.push_back(watch.milliseconds());
            if (!draft || round > 0) continue;
            viewer.show(true);
            times["refined_milliseconds"] = std::max(times["refined_milliseconds"].get<double>(), watch.milliseconds());
        }
        parameter.value = values[1];
        viewer.show(true);
        if (median(shown) > times["control_milliseconds"])
            times.update(Json{{"control_milliseconds", median(shown)}, {"slowest_control", parameter.name}});
    }
    const std::uint64_t version = viewer.show()->version;
    times["recomputed_unchanged"] = viewer.show()->version != version;
    if (nvrtc_version().empty()) return times;
    ++viewer.revision;
    const Stopwatch saving;
    if (const auto result = viewer.show(); result->error) throw Error(*result->error);
    times["save_milliseconds"] = saving.milliseconds();
    return times;
}

/// Smooth, with the noise of a render in the low bits of each value.
HostImage float_picture(Extent size) {
    HostImage image({.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = size});
    std::minstd_rand random;
    std::uniform_real_distribution<double> noise(1, 1.02);
    for (std::uint32_t y = 0; y < size.height; ++y) {
        for (std::uint32_t x = 0; x < size.width; ++x) {
            const double across = static_cast<double>(x) / size.width;
            const double down = static_cast<double>(y) / size.height;
            image.set({x, y}, {across * noise(random), down * noise(random), across * down * noise(random), 1});
        }
    }
    return image;
}

Json time_file(const ContextOptions& options, const std::filesystem::path& path) {
    const Stopwatch opening;
    Rehearsal viewer(options, {inspector::files_only()}, window_size(1));
    viewer.state.files = {path.string()};
    // The window shows the picture without waiting for the histogram, as this one would.
    viewer.state.look.panel = inspector::Panel::sample;
    const std::shared_ptr<const inspector::Result> result = viewer.show();
    if (result->error) throw Error(*result->error);
    Json times{{"file", path.filename().string()},
               {"image", to_string(*result->find(""))},
               {"open_milliseconds", opening.milliseconds()}};
    const Stopwatch counting;
    viewer.state.look.panel = inspector::Panel::image;
    viewer.redraw();
    times["figures_milliseconds"] = counting.milliseconds();

    // Shrunken, a pixel takes four taps, so this is the slowest zoom.
    inspector::Look& look = viewer.state.look;
    look.zoom = 0.5F;
    look.y = static_cast<float>(result->find("")->extent.height) / 2;
    std::vector<double> frames;
    for (int frame = 0; frame < 9; ++frame) {
        look.x = static_cast<float>(result->find("")->extent.width) * (0.4F + 0.02F * static_cast<float>(frame));
        const Stopwatch watch;
        viewer.redraw();
        frames.push_back(watch.milliseconds());
    }
    times["pan_milliseconds"] = median(frames);
    return times;
}

}  // namespace

Json time_large_files(const Common& common, std::uint32_t shrink) {
    decode_exr_on_all_cores();
    const HostImage floats = float_picture({3840 / shrink / shrink, 2160 / shrink / shrink});
    const TemporaryFolder folder;
    write_image(folder.path / "floats.npy", floats);
    write_image(folder.path / "floats.exr", floats);
    write_image(folder.path / "halves.exr", floats.converted(VK_FORMAT_R16G16B16A16_SFLOAT));
    if (!common.json) {
        fmt::print(
            "\nviewer: milliseconds for a file of {}x{} texels\n  {:<16}{:>6}{:>9}{:>7}\n  {:<16}{:>6}{:>9}{:>7}\n",
            floats.desc().extent.width, floats.desc().extent.height, "", "open", "figures", "pan", "(budget)", 1000, "",
            33);
    }
    Json report = Json::array();
    for (const char* name : {"floats.npy", "floats.exr", "halves.exr"}) {
        const Json& times = report.emplace_back(time_file(common.context, folder.path / name));
        if (common.json) continue;
        fmt::print("  {:<16}{:>6.0f}{:>9.0f}{:>7.0f}\n", name, times.value("open_milliseconds", 0.0),
                   times.value("figures_milliseconds", 0.0), times.value("pan_milliseconds", 0.0));
    }
    return report;
}

Json time_viewer(const Common& common, std::uint32_t rounds, std::uint32_t shrink) {
    const Extent window = window_size(shrink);
    if (!common.json)
        fmt::print(
            "\nviewer: milliseconds until it shows, at {}x{}\n  {:<16}{:>6}{:>9}{:>7}{:>9}  slowest control\n  "
            "{:<16}{:>6}{:>9}{:>7}\n",
            window.width, window.height, "", "open", "control", "save", "refined", "(budget)", 2000, 250, 1000);
    Json report = Json::array();
    for (const stage::Sample& sample : gallery::samples()) {
        const Json& times = report.emplace_back(time_sample(common.context, sample, window, std::min(rounds, 3U)));
        const auto text = [&](const char* key) {
            return times.value(key, 0.0) > 0 ? fmt::format("{:.0f}", times.value(key, 0.0)) : "-";
        };
        if (common.json) continue;
        fmt::print("  {:<16}{:>6}{:>9}{:>7}{:>9}  {}{}\n", sample.subject.name, text("open_milliseconds"),
                   text("control_milliseconds"), text("save_milliseconds"), text("refined_milliseconds"),
                   times.value("slowest_control", ""),
                   times["recomputed_unchanged"] == true ? "; AN UNCHANGED VIEW WAS RECOMPUTED" : "");
    }
    return report;
}

}  // namespace texelink::cli
