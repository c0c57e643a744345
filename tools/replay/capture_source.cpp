#include "replay/capture_source.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "inspector/failure.hpp"
#include "replay/controls.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink::replay {
namespace {

using inspector::failure_of;

/// A template is compiled only on request, so those of the capture that a source mentions are asked for.
std::vector<std::string> instances_in(const CaptureFile& file, const stage::KernelFile& source) {
    const std::string text = read_text_file(source.path);
    std::set<std::string> instances;
    for (const CapturedPass& pass : file.passes()) {
        for (const CapturedStep& step : pass.steps) {
            if (!step.name.ends_with('>')) continue;
            // The name goes to the compiler, so it must be no more than a name.
            constexpr std::string_view punctuation = "_:<>,()*&- ";
            const auto is_plain = [&](unsigned char c) {
                return std::isalnum(c) != 0 || punctuation.find(static_cast<char>(c)) != std::string_view::npos;
            };
            const std::string scoped = step.name.substr(0, step.name.find('<'));
            const std::string bare = scoped.substr(scoped.rfind(':') + 1);
            if (std::ranges::all_of(step.name, is_plain) && text.find(" " + bare + "(") != std::string::npos)
                instances.insert(step.name);
        }
    }
    return {instances.begin(), instances.end()};
}

std::string summary_of(const Step& step) {
    const CapturedStep& recorded = step.recorded();
    const std::string where = fmt::format("In {}, recorded on {}", pass_title(step.pass), step.pass.executor);
    if (!step.is_launch()) return where + ".";
    const auto& [grid, block, shared_bytes] = recorded.config;
    return fmt::format("{}: {}x{}x{} blocks of {}x{}x{}.", where, grid.x, grid.y, grid.z, block.x, block.y, block.z);
}

}  // namespace

std::vector<std::pair<std::string, std::string>> compile_sources(const CaptureFile& file,
                                                                 const std::vector<stage::KernelFile>& sources) {
    std::vector<std::pair<std::string, std::string>> modules;
    for (stage::KernelFile source : sources) {
        if (source.options.instances.empty()) source.options.instances = instances_in(file, source);
        modules.emplace_back(source.path.filename().string(), source.ptx());
    }
    return modules;
}

CaptureSource::CaptureSource(const std::filesystem::path& path, const ContextOptions& options,
                             std::vector<stage::KernelFile> sources, std::vector<std::string> command)
    : file_(path),
      timeline_(file_),
      replayer_(file_, options),
      sources_(std::move(sources)),
      command_(std::move(command)),
      before_(timeline_, replayer_) {
    for (const Step& step : timeline_.steps()) titles_.push_back(step.title());
    overview_.machine = {.executor = options.executor == ExecutorKind::cuda ? ExecutorKind::cuda : ExecutorKind::cpu,
                         .executor_device = "A replay",
                         .executor_reason = "a capture is replayed on cpu unless --executor cuda is given",
                         .vulkan_device = "the window's device"};
}

inspector::Subject CaptureSource::describe(const std::string& subject) const {
    const Step& step = step_named(subject);
    inspector::Subject described{
        .name = subject, .summary = summary_of(step), .defaults = Controls(step).defaults(), .command = command_};
    if (!described.defaults.parameters.empty())
        described.look_at = "A change runs this step again. Images marked (later) show where it leads.";
    described.command.insert(described.command.end(), {"--step", std::to_string(step.index + 1)});
    return described;
}

unsigned CaptureSource::revision(const std::string& /*subject*/) {
    unsigned saves = 0;
    for (const stage::KernelFile& source : sources_) saves += watcher_.revision(source);
    return saves;
}

void CaptureSource::interrupt() {
    interrupted_ = true;
    replayer_.interrupt();
}

inspector::Overview CaptureSource::update(const inspector::Query& query) {
    interrupted_ = false;
    const Step& step = step_named(query.subject);
    if (revision_ != query.revision) {
        load_sources();
        revision_ = query.revision;
    }
    if (step_ == &step && settings_ == query.view.settings) return overview_;

    step_ = nullptr;
    changes_ = Controls(step).changes(query.view.settings);
    const std::optional<Error> error = run(step, changes_);
    const bool is_changed = after_ && (changes_.arguments || !changes_.samplers.empty() || !sources_.empty());
    overview_ = {.version = overview_.version + 1, .machine = overview_.machine};
    overview_.error = source_error_ ? source_error_ : error;
    list_resources(step, is_changed);
    add_notes(step, is_changed);
    settings_ = query.view.settings;
    step_ = &step;
    return overview_;
}

HostImage CaptureSource::read(const std::string& image) {
    const Shown& shown = shown_named(image);
    ImageDesc desc = shown.captured().desc;
    desc.name = image;
    return {desc, contents_of(shown)};
}

std::vector<std::byte> CaptureSource::read_buffer(const std::string& buffer) {
    return contents_of(shown_named(buffer));
}

std::vector<Capture> CaptureSource::launches(const std::string& image) {
    const Shown& shown = shown_named(image);
    traced_ = shown.when == Shown::When::before ? timeline_.writer_before(*shown.step, shown.resource)
                                                : Written{shown.step->index, shown.resource};
    traced_name_ = image;
    if (!traced_) return {};
    const Step& writer = timeline_.steps()[traced_->step];
    // Then what is shown is the recorded kernel's work, which the new one cannot explain.
    const bool shows_recorded = shown.when == Shown::When::recorded || !after_ || !writer.is_replayable();
    if (!writer.is_launch() || (shows_recorded && replayer_.is_replaced(writer.recorded()))) return {};

    StepChanges changes;
    if (!shows_recorded) changes = walk_to(writer.index).with_contents(&writer == step_ ? changes_ : StepChanges{});
    std::vector<Capture> launch;
    launch.push_back(replayer_.launch(writer.pass, writer.place, changes));
    for (Capture::ImageEntry& entry : launch[0].images) {
        ImageDesc desc = entry.contents.desc();
        if (desc.name != writer.pass.resources[traced_->resource].name || desc.name == image) continue;
        desc.name = image;
        entry.contents = HostImage(desc, entry.contents.bytes());
    }
    return launch;
}

std::optional<inspector::Origin> CaptureSource::origin(const std::string& image) {
    if (!traced_) return std::nullopt;
    const Step& reader = timeline_.steps()[traced_->step];
    const auto found = std::ranges::find(reader.pass.resources, image, &CapturedResource::name);
    if (image != traced_name_ && found == reader.pass.resources.end()) return std::nullopt;
    const std::size_t resource =
        image == traced_name_ ? traced_->resource : static_cast<std::size_t>(found - reader.pass.resources.begin());
    const std::optional<Written> written = timeline_.writer_before(reader, resource);
    if (!written) return std::nullopt;
    const Step& writer = timeline_.steps()[written->step];
    return inspector::Origin{writer.title(), writer.pass.resources[written->resource].name};
}

const Step& CaptureSource::step_named(const std::string& subject) const {
    return timeline_.numbered(parse_number<std::size_t>(subject.substr(0, subject.find(' ')), "a step"));
}

const CaptureSource::Shown& CaptureSource::shown_named(const std::string& name) const {
    const auto found = shown_.find(name);
    if (step_ == nullptr || found == shown_.end()) usage_error("this step has nothing named '{}'", name);
    return found->second;
}

// A source that does not compile leaves the last ones that did.
void CaptureSource::load_sources() {
    source_error_ = failure_of([&] { replayer_.replace_kernels(compile_sources(file_, sources_)); });
    before_ = Rerun(timeline_, replayer_);
    step_ = nullptr;
}

std::optional<Error> CaptureSource::run(const Step& step, const StepChanges& changes) {
    after_.reset();
    ahead_.reset();
    if (before_.position() > step.index) before_ = Rerun(timeline_, replayer_);
    std::optional<Error> error = failure_of([&] {
        before_.advance_to(step.index);
        Rerun after = before_;
        after.take(changes);
        after_ = std::move(after);
    });
    if (error && interrupted_) throw Error(*error);
    return error;
}

void CaptureSource::list(const std::string& name, const Shown& shown) {
    const CapturedResource& resource = shown.captured();
    if (resource.at(shown.step->place) == nullptr || !shown_.emplace(name, shown).second) return;
    if (resource.is_image()) {
        overview_.images.emplace_back(resource.desc).name = name;
    } else {
        overview_.buffers.push_back({name, resource.size, shown.step->element_of(shown.resource)});
    }
}

void CaptureSource::list_resources(const Step& step, bool is_changed) {
    using When = Shown::When;
    shown_.clear();
    const std::vector<CapturedResource>& resources = step.pass.resources;
    const std::vector<std::size_t> outputs = step.outputs();
    const auto is_output = [&](std::size_t r) { return std::ranges::count(outputs, r) > 0; };
    const auto name_before = [&](std::size_t r) { return resources[r].name + (is_output(r) ? " (before)" : ""); };
    const auto note = [&](std::vector<std::string>& names, const std::string& name) {
        if (shown_.contains(name)) names.push_back(name);
    };
    for (const std::size_t r : outputs) {
        list(resources[r].name, {&step, r, When::after});
        note(overview_.outputs, resources[r].name);
    }
    for (const std::size_t r : step.inputs()) {
        list(name_before(r), {&step, r, When::before});
        note(overview_.inputs, name_before(r));
    }
    for (const std::size_t r : outputs) {
        list(name_before(r), {&step, r, When::before});
        if (is_changed && !step.recorded().faulted) list(resources[r].name + " (recorded)", {&step, r, When::recorded});
    }
    for (const auto& [index, r] : timeline_.images_downstream(step)) {
        const Step& later = timeline_.steps()[index];
        list(later.pass.resources[r].name + " (later)", {&later, r, When::after});
    }
    for (std::size_t r = 0; r < resources.size(); ++r) {
        // The compiler's own variables, such as the text of a printf, begin with $.
        const bool is_relevant = resources[r].kind != CapturedResource::Kind::variable ||
                                 (resources[r].module == step.recorded().module && !resources[r].name.starts_with('$'));
        if (is_relevant) list(resources[r].name, {&step, r, When::before});
    }
    if (!overview_.buffers.empty()) overview_.report.picture = overview_.buffers[0].name;
    if (!overview_.images.empty()) overview_.report.picture = overview_.images[0].name;
}

void CaptureSource::add_notes(const Step& step, bool is_changed) {
    inspector::Report& report = overview_.report;
    if (step.recorded().milliseconds > 0) report.passes.push_back({"as recorded", true, step.recorded().milliseconds});
    if (!step.pass.obstacle.empty()) report.notes.push_back(fmt::format("Not replayable: {}.", step.pass.obstacle));
    if (step.pass.is_cut) report.notes.emplace_back("The capture was full before the end of this pass.");
    if (!after_) report.notes.emplace_back("This is what was recorded, since the step could not be run again.");
    if (!step.recorded().faulted || is_changed) return;
    std::optional<Error> fault;
    if (step.is_replayable()) fault = failure_of([&] { static_cast<void>(replayer_.run(step.pass, step.place)); });
    if (fault && interrupted_) throw Error(*fault);
    report.notes.push_back(fmt::format("It faulted, so its outputs are shown as they were before it: {}",
                                       fault ? fault->what() : step.pass.fault));
}

Rerun CaptureSource::walk_to(std::size_t index) {
    if (index == step_->index) return before_;
    if (index < step_->index) {
        Rerun earlier(timeline_, replayer_);
        earlier.advance_to(index);
        return earlier;
    }
    if (!ahead_ || ahead_->position() > index) ahead_ = after_.value();
    ahead_->advance_to(index);
    return *ahead_;
}

std::vector<std::byte> CaptureSource::contents_of(const Shown& shown) {
    const std::size_t past = shown.when == Shown::When::before ? 0 : 1;
    const std::size_t steps_done = shown.step->place + past;
    if (shown.when == Shown::When::recorded || !after_) return file_.read(*shown.captured().at(steps_done));
    return walk_to(shown.step->index + past).read(shown.captured(), steps_done);
}

}  // namespace texelink::replay
