// The replay command.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/capture_commands.hpp"
#include "replay/capture_source.hpp"
#include "replay/comparison.hpp"
#include "support/text.hpp"
#include "texelink/explain.hpp"

namespace texelink::cli {
namespace {

using replay::Step;

/// A texel of one of a launch's images.
struct Question {
    const Step* step;
    std::size_t image;
    TexelIndex texel;
};

/// The level that the launch was given a surface of.
std::uint32_t level_written(const Step& step, std::size_t image) {
    const std::vector<Capture::SurfaceEntry>& surfaces = step.pass.resources[image].surfaces;
    for (const CapturedArgument& argument : step.recorded().arguments) {
        if (argument.kind != CapturedArgument::Kind::surface || argument.resource != image || !argument.stores)
            continue;
        const auto surface = std::ranges::find(surfaces, step.handle_in(argument), &Capture::SurfaceEntry::handle);
        if (surface != surfaces.end()) return surface->level;
    }
    return 0;
}

/// Of the last launch among these that writes an image, or the image of that name.
Question question_of(std::span<const Step> steps, const ReplayCommand& command) {
    const std::vector<std::string> parts = split(command.explain, ',');
    if (parts.size() < 2 || parts.size() > 3)
        usage_error("--explain takes X,Y or X,Y,SLICE, not '{}'", command.explain);
    const auto part = [&](std::size_t i) {
        return i < parts.size() ? parse_number<std::uint32_t>(parts[i], "--explain") : 0;
    };
    for (std::size_t index = steps.size(); index-- > 0;) {
        const Step* step = &steps[index];
        for (const std::size_t r : step->outputs()) {
            const CapturedResource& image = step->pass.resources[r];
            const bool is_wanted = command.image.empty() || image.name == command.image;
            if (!step->is_launch() || !image.is_image() || image.at(step->place) == nullptr || !is_wanted) continue;
            // As in a launch, a 1D array's layers run along y.
            const bool rows = image.desc.shape == Shape::d1_array && parts.size() == 2;
            const TexelIndex texel{part(0), rows ? 0 : part(1), part(rows ? 1 : 2), level_written(*step, r)};
            const Extent size = image.desc.level_extent(texel.level);
            if (texel.x >= size.width || texel.y >= size.height || texel.slice >= image.desc.slice_count(texel.level)) {
                usage_error("--explain {} is outside level {} of '{}', which is {}", command.explain, texel.level,
                            image.name, to_string(image.desc));
            }
            return {step, r, texel};
        }
    }
    usage_error("--explain needs a launch that writes {}",
                command.image.empty() ? "an image" : fmt::format("the image '{}'", command.image));
}

class Replay {
public:
    Replay(const Common& common, const KernelCommand& subject, const ReplayCommand& command)
        : common_(common),
          command_(command),
          file_(subject.file),
          timeline_(file_),
          replayer_(file_, common.context),
          executor_(common.context.executor == ExecutorKind::cuda ? "cuda" : "cpu") {
        file_.verify();
        replayer_.replace_kernels(replay::compile_sources(file_, source_files(subject, command.capture)));
    }

    int run() {
        std::span<const Step> steps = timeline_.steps();
        if (command_.capture.step) steps = {&timeline_.numbered(*command_.capture.step), 1};
        const std::optional question =
            command_.explain.empty() ? std::nullopt : std::optional(question_of(steps, command_));
        for (const CapturedPass& pass : file_.passes()) {
            if (!command_.capture.step || &pass == &steps[0].pass) note_obstacle(pass);
        }
        for (const Step& step : steps) {
            // A GPU runs nothing after a fault.
            if (step.is_replayable() && !(fault_ && executor_ == "cuda")) check(step);
        }
        if (question && !fault_) explain_texel(*question);
        summarise();
        if (fault_) throw Error(*fault_);
        if (replayed_ == 0 && !question) throw Error(ErrorCode::unsupported, "there is nothing that can be replayed");
        return differing_ > 0 ? 1 : 0;
    }

private:
    void say(const std::string& line) const {
        if (!common_.json) fmt::print("{}\n", line);
    }

    void note_obstacle(const CapturedPass& pass) {
        if (pass.obstacle.empty()) return;
        say(fmt::format("{} is not replayable: {}", replay::pass_title(pass), pass.obstacle));
        report_["not_replayable"].push_back({{"pass", pass.number}, {"name", pass.name}, {"obstacle", pass.obstacle}});
    }

    void check(const Step& step) {
        ++replayed_;
        ResourceBytes results;
        try {
            results = replayer_.run(step.pass, step.place);
        } catch (const Error& error) {
            const bool is_fault = error.code() == ErrorCode::kernel_fault || error.code() == ErrorCode::timeout;
            const std::string_view how = step.recorded().faulted ? "faults, as it did when it was recorded" : "faults";
            const Error named(error.code(), fmt::format("{} {}: {}", step.description(),
                                                        is_fault ? how : "cannot be replayed", error.what()));
            if (!is_fault) throw Error(named);
            ++faulting_;
            report_["faults"].push_back({{"step", step.index + 1}, {"message", error.what()}});
            if (fault_) {
                say(named.what());
            } else {
                fault_ = named;
            }
            return;
        }
        if (step.recorded().faulted) {
            ++differing_;
            say(fmt::format("{} ends here, but faulted when it was recorded: {}", step.description(), step.pass.fault));
            report_["differences"].push_back({{"step", step.index + 1}, {"recorded_fault", step.pass.fault}});
            return;
        }
        report_mismatches(step, replay::compare_results(file_, step, results, command_.tolerance));
    }

    void report_mismatches(const Step& step, const std::vector<replay::Mismatch>& mismatches) {
        if (mismatches.empty()) return;
        ++differing_;
        const bool depends_on_order = step.recorded().depends_on_order;
        for (const replay::Mismatch& mismatch : mismatches) {
            say(fmt::format("{}: {}", step.description(), to_string(mismatch)));
            report_["differences"].push_back({{"step", step.index + 1},
                                              {"resource", mismatch.resource},
                                              {"unit", mismatch.unit},
                                              {"outliers", mismatch.outliers},
                                              {"compared", mismatch.compared},
                                              {"largest", json_number(mismatch.largest)},
                                              {"worst", mismatch.worst},
                                              {"depends_on_order", depends_on_order}});
        }
        if (depends_on_order) say("  its atomics depend on the order of threads, which differs from run to run");
        if (step.pass.executor != executor_ && command_.tolerance == 0)
            say(fmt::format("  it was recorded on {}, whose rounding may differ; see --tolerance", step.pass.executor));
    }

    std::optional<Explanation> explain_in(const Step& step, std::size_t image, TexelIndex texel, Capture& launch) {
        launch = replayer_.launch(step.pass, step.place);
        const auto entry = std::ranges::find(launch.images, step.pass.resources[image].name,
                                             [](const Capture::ImageEntry& one) { return one.contents.desc().name; });
        return explain(launch, static_cast<std::size_t>(entry - launch.images.begin()), texel, common_.context.timeout);
    }

    void explain_texel(Question question) {
        const CapturedResource& asked = question.step->pass.resources[question.image];
        const auto [x, y, slice, level] = question.texel;
        const Texel recorded =
            HostImage(asked.desc, file_.read(*asked.at(question.step->place + 1))).get(question.texel);
        Capture launch;
        std::optional<Explanation> found = explain_in(*question.step, question.image, question.texel, launch);
        // A launch may write only a part of its image.
        while (!found && !command_.capture.step) {
            const std::optional<replay::Written> earlier = timeline_.writer_before(*question.step, question.image);
            if (!earlier || !timeline_.steps()[earlier->step].is_launch()) break;
            question = {&timeline_.steps()[earlier->step], earlier->resource, question.texel};
            found = explain_in(*question.step, question.image, question.texel, launch);
        }
        Json& json = report_["explanation"];
        if (!found) {
            say(fmt::format("no thread wrote texel ({}, {}) of '{}'", x, y, asked.name));
            return;
        }

        json = {{"step", question.step->index + 1},
                {"image", asked.name},
                {"block", {found->block.x, found->block.y, found->block.z}},
                {"thread", {found->thread.x, found->thread.y, found->thread.z}},
                {"result", json_numbers(found->result)},
                {"stored", json_numbers(recorded)},
                {"omitted", found->omitted}};
        for (const ImageAccess& access : found->accesses) json["accesses"].push_back(to_json(access));
        say(fmt::format("texel ({}, {}) of '{}', from {}", x, y, asked.name, question.step->description()));
        say(escape_controls(fmt::format("{}recorded {:.7g}", to_string(*found), fmt::join(recorded, " "))));
        report_origins(*question.step, *found);
    }

    void report_origins(const Step& step, const Explanation& explanation) {
        std::set<std::string> read;
        for (const ImageAccess& access : explanation.accesses) {
            if (access.kind != ImageAccess::Kind::store) read.insert(access.image_name);
        }
        for (std::size_t r = 0; r < step.pass.resources.size(); ++r) {
            const std::string& name = step.pass.resources[r].name;
            if (!read.contains(name)) continue;
            const std::optional<replay::Written> written = timeline_.writer_before(step, r);
            report_["explanation"]["origins"][name] = written ? Json(written->step + 1) : Json();
            say(written ? fmt::format("'{}' comes from {}", name, timeline_.steps()[written->step].description())
                        : fmt::format("'{}' comes from Vulkan or the host, or from before the capture", name));
        }
    }

    void summarise() {
        report_.update(Json{{"executor", executor_},
                            {"steps", timeline_.steps().size()},
                            {"replayed", replayed_},
                            {"differing", differing_}});
        if (common_.json) {
            print(report_);
            return;
        }
        std::string verdict = command_.tolerance > 0 ? "within the tolerance" : "as recorded";
        if (differing_ + faulting_ > 0) verdict = fmt::format("{} differing, {} faulting", differing_, faulting_);
        if (replayed_ > 0)
            fmt::print("{} of {} steps replayed on {}: {}\n", replayed_, timeline_.steps().size(), executor_, verdict);
    }

    const Common& common_;
    const ReplayCommand& command_;
    const CaptureFile file_;
    const replay::Timeline timeline_;
    Replayer replayer_;
    std::string executor_;
    std::size_t replayed_ = 0;
    std::size_t differing_ = 0;
    std::size_t faulting_ = 0;
    std::optional<Error> fault_;  ///< The first.
    Json report_{{"differences", Json::array()}, {"faults", Json::array()}, {"not_replayable", Json::array()}};
};

}  // namespace

int replay_capture(const Common& common, const KernelCommand& subject, const ReplayCommand& command) {
    if (!(command.tolerance >= 0)) usage_error("--tolerance starts at 0, not at {}", command.tolerance);
    if (!command.image.empty() && command.explain.empty()) usage_error("--image chooses the image for --explain");
    return Replay(common, subject, command).run();
}

}  // namespace texelink::cli
