// Following a pass: its resources are read as it begins, and those that may have changed after each step.

#include "inspect/record/recorder.hpp"

#include <algorithm>
#include <exception>

#include "base/fail.hpp"
#include "inspect/contents.hpp"
#include "inspect/record/describe_launch.hpp"
#include "inspect/record/describe_resource.hpp"
#include "inspect/record/identities.hpp"
#include "interop/handoff.hpp"

namespace texelink::inspect {
namespace {

using detail::ImageState;
using detail::ModuleState;
using detail::Resource;
using StepKind = CapturedStep::Kind;

class FollowedPass final : public detail::PassRecorder {
public:
    FollowedPass(std::shared_ptr<Identities> identities, detail::Pass& pass, std::uint64_t number, bool in_queue)
        : identities_(std::move(identities)),
          sink_(*identities_->sink),
          pass_(pass),
          executor_(*pass.core.executor),
          in_queue_(in_queue),
          others_may_write_(executor_.device_link() != nullptr) {
        guarded([&] {
            const ContextInfo& info = pass.core.info();
            record_ = {.name = std::string(pass.name),
                       .number = number,
                       .executor = std::string(to_string(info.executor)),
                       .device = info.executor_device,
                       .checked = pass.core.options.checked,
                       .obstacle = in_queue ? "it ran in Vulkan's queue, where contents cannot be read" : ""};
            add_new_resources();
        });
    }
    FollowedPass(const FollowedPass&) = delete;
    FollowedPass& operator=(const FollowedPass&) = delete;

    ~FollowedPass() override {
        guarded([&] {
            if (!can_read()) return;
            if (!executor_.catch_up()) {
                note_fault(cpu_fault);
                return;
            }
            if (!record_.is_cut) note_outside_changes();
        });
        if (is_broken_) return;
        try {
            const bool is_interrupted = !in_queue_ && pass_.core.passes.interrupts() != pass_.interrupts_before;
            const bool is_failure = !record_.fault.empty() && !is_interrupted;
            const std::string news = sink_.end(std::move(record_), is_failure);
            if (!news.empty()) pass_.core.options.log(LogLevel::warning, news);
        } catch (const std::exception& error) {
            give_up(error);
        }
    }

    void before_launch(const detail::Launch& launch, std::span<const Argument> given) noexcept override {
        guarded([&] {
            if (!prepare_step()) return;
            const std::size_t module = add_module(launch.kernel.module);
            if (can_read()) note_unseen_step(StepKind::set, "set()", [&] { return read_variables(module); });
            for (std::size_t k = 0; k < held_at_.size() && !in_queue_; ++k)
                note_handles(*pass_.held[k].resource, record_.resources[held_at_[k]]);

            CapturedStep step = describe_launch(launch, given, record_.resources, held_at_);
            step.module = module;
            const std::vector<Sampler>& samplers = launch.kernel.module->samplers;
            for (std::size_t i = 0; i < samplers.size(); ++i) step.samplers.push_back({sampler_handle(i), samplers[i]});
            // On `cpu` such an argument is a fault, which a replay meets too.
            if (executor_.device_link() != nullptr && has_foreign_argument(step))
                note_obstacle(fmt::format("kernel '{}' takes a pointer or handle that is not the pass's", step.name));
            start(std::move(step));
        });
    }

    void before_copy(const CopyRequest& request) noexcept override {
        guarded([&] {
            if (!prepare_step()) return;
            start({.kind = StepKind::copy,
                   .name = "copy",
                   .from = end_of(request.from),
                   .to = end_of(request.to),
                   .copied = request.row_bytes * request.rows * request.slices});
        });
    }

    void after_step() noexcept override {
        guarded([&] {
            if (!pending_) return;
            record_.steps.push_back(std::move(*pending_));
            pending_.reset();
            if (!can_read()) return;
            // If a GPU has faulted, any of these calls throws.
            CapturedStep& step = record_.steps.back();
            step.faulted = true;
            const Stamp end = executor_.stamp();
            const bool is_sound = executor_.catch_up();
            step.milliseconds = executor_.milliseconds(*start_, end).value_or(0);
            executor_.recycle(end);
            forget_start();
            if (!is_sound) {
                note_fault(cpu_fault);
                return;
            }
            read_writable();
            if (step.kind == StepKind::launch) read_variables(step.module);
            step.faulted = false;
        });
    }

    void note_outside_work(std::string_view what) noexcept override {
        guarded([&] {
            note_obstacle(fmt::format("it uses {}", what));
            outside_work_ = what;
            others_may_write_ = true;
        });
    }

private:
    static constexpr std::string_view cpu_fault = "a kernel faulted or was stopped; a replay tells where";
    static constexpr std::size_t most_steps = 65536;

    /// A fault ends the pass's record, and is left for the program to meet as it would have. Any other error ends the
    /// capture.
    template <class Action>
    void guarded(Action action) noexcept {
        if (is_broken_ || !record_.fault.empty()) return;
        try {
            action();
        } catch (const Error& error) {
            if (detail::is_sticky(error) || error.code() == ErrorCode::device_lost) {
                note_fault(error.what());
                return;
            }
            give_up(error);
        } catch (const std::exception& error) {
            give_up(error);
        }
    }

    void give_up(const std::exception& error) {
        is_broken_ = true;
        sink_.stop();
        pass_.core.options.log(LogLevel::error, fmt::format("the capture ends here: {}", error.what()));
    }

    void note_fault(std::string_view fault) { record_.fault = fault; }
    void note_obstacle(std::string obstacle) {
        if (record_.obstacle.empty()) record_.obstacle = std::move(obstacle);
    }

    /// Work that goes into a CUDA graph has not run, and a wait would spoil the graph.
    bool can_read() {
        if (in_queue_) return false;
        if (!detail::is_capturing(pass_.core)) return true;
        note_obstacle("it builds a CUDA graph");
        return false;
    }

    /// Brings the record up to date, and says whether the next step goes into it.
    bool prepare_step() {
        pending_.reset();
        forget_start();
        if (!record_.steps.empty() && (record_.steps.size() >= most_steps || !sink_.make_room())) record_.is_cut = true;
        if (record_.is_cut) return false;
        if (can_read()) note_outside_changes();
        add_new_resources();
        return in_queue_ || can_read();
    }

    void start(CapturedStep step) {
        pending_ = std::move(step);
        if (can_read()) start_ = executor_.stamp();
    }

    void forget_start() {
        if (start_) executor_.recycle(*start_);
        start_.reset();
    }

    /// Those that the pass lists, and later its scratch buffers.
    void add_new_resources() {
        const std::size_t first = held_at_.size();
        for (std::size_t k = first; k < pass_.held.size(); ++k) {
            const auto& [resource, write] = pass_.held[k];
            CapturedResource described = describe_resource(*resource, in_queue_);
            // A scratch buffer takes nothing from one pass to the next.
            const bool is_scratch = k >= listed_;
            described.id = is_scratch ? sink_.new_ids(1) : identities_->of(resource, 1);
            if (is_scratch) described.name = "scratch";
            described.writable = write;
            if (!in_queue_ && described.kind != CapturedResource::Kind::image)
                described.address = resource->side->address();
            held_at_.push_back(record_.resources.size());
            record_.resources.push_back(std::move(described));
        }
        for (std::size_t k = first; k < held_at_.size() && can_read(); ++k) read_held(k);
    }

    /// Returns its place in the record.
    std::size_t add_module(const std::shared_ptr<ModuleState>& module) {
        const auto found = std::ranges::find(modules_, module);
        if (found != modules_.end()) return static_cast<std::size_t>(found - modules_.begin());
        record_.modules.push_back(
            {module->parsed->name, sink_.store(record_.number, std::as_bytes(std::span(module->text)))});
        modules_.push_back(module);
        // Now, so that their first contents do not count as a change.
        if (can_read()) read_variables(modules_.size() - 1);
        return modules_.size() - 1;
    }

    /// Notes a resource's contents as of the steps so far, and returns whether they are new.
    bool note_contents(CapturedResource& resource, std::span<const std::byte> bytes) {
        StoredBytes stored = sink_.store(record_.number, bytes);
        if (!resource.versions.empty() && resource.versions.back().bytes == stored) return false;
        resource.versions.push_back({record_.steps.size(), std::move(stored)});
        return true;
    }

    bool read_held(std::size_t k) {
        const Resource& resource = *pass_.held[k].resource;
        CapturedResource& described = record_.resources[held_at_[k]];
        if (const auto* image = dynamic_cast<const ImageState*>(&resource))
            return note_contents(described, contents_of(*image).bytes());
        std::vector<std::byte> bytes(described.size);
        resource.side->read(bytes);
        return note_contents(described, bytes);
    }

    bool read_writable() {
        bool is_changed = false;
        for (std::size_t k = 0; k < held_at_.size(); ++k) {
            if (pass_.held[k].write && read_held(k)) is_changed = true;
        }
        return is_changed;
    }

    bool read_variables(std::size_t module) {
        const ptx::Module& parsed = *modules_[module]->parsed;
        const std::uint64_t first_id = identities_->of(modules_[module], parsed.variables.size());
        bool is_changed = false;
        for (const auto& [symbol, contents] : variables_of(*modules_[module])) {
            if (contents.empty()) continue;
            const auto declared = std::ranges::find(parsed.variables, symbol, &ptx::Variable::name);
            const std::uint64_t id = first_id + static_cast<std::uint64_t>(declared - parsed.variables.begin());
            auto variable = std::ranges::find(record_.resources, id, &CapturedResource::id);
            if (variable == record_.resources.end()) {
                variable = record_.resources.insert(variable, {.kind = CapturedResource::Kind::variable,
                                                               .id = id,
                                                               .name = ptx::source_name(symbol),
                                                               .writable = declared->space == ptx::Space::global,
                                                               .size = contents.size(),
                                                               .module = module,
                                                               .symbol = symbol});
            }
            if (note_contents(*variable, contents)) is_changed = true;
        }
        return is_changed;
    }

    /// Adds a step for what happened since the last one, if `read` finds a change.
    template <class Read>
    bool note_unseen_step(StepKind kind, std::string_view name, Read read) {
        record_.steps.push_back({.kind = kind, .name = std::string(name)});
        if (read()) return true;
        record_.steps.pop_back();
        return false;
    }

    void note_outside_changes() {
        if (!others_may_write_ || !note_unseen_step(StepKind::outside, outside_work_, [&] { return read_writable(); }))
            return;
        note_obstacle("work that is not the library's changed its resources");
    }

    [[nodiscard]] CapturedStep::CopyEnd end_of(const CopyEnd& end) const {
        const auto held = std::ranges::find(pass_.held, end.resource,
                                            [](const detail::Held& entry) { return entry.resource->side.get(); });
        const std::size_t index = held_at_[static_cast<std::size_t>(held - pass_.held.begin())];
        return {index, end.level ? record_.resources[index].desc.level_offset(*end.level) : end.offset};
    }

    std::shared_ptr<Identities> identities_;
    CaptureSink& sink_;
    detail::Pass& pass_;
    Executor& executor_;
    bool in_queue_;
    /// On a GPU the application may have the stream without asking the pass for it.
    bool others_may_write_;
    std::string outside_work_ = "other work";
    bool is_broken_ = false;

    CapturedPass record_;
    std::size_t listed_ = pass_.held.size();
    std::vector<std::size_t> held_at_;  ///< For each that the pass holds, its place in the record.
    std::vector<std::shared_ptr<ModuleState>> modules_;
    std::optional<CapturedStep> pending_;
    std::optional<Stamp> start_;
};

class ContextRecorder final : public detail::Recorder {
public:
    explicit ContextRecorder(std::shared_ptr<CaptureSink> sink)
        : identities_(std::make_shared<Identities>(std::move(sink))) {}

    std::unique_ptr<detail::PassRecorder> follow(detail::Pass& pass, bool in_queue) noexcept override {
        try {
            const std::optional<std::uint64_t> number = identities_->sink->begin(pass.name);
            return number ? std::make_unique<FollowedPass>(identities_, pass, *number, in_queue) : nullptr;
        } catch (const std::bad_alloc&) {
            identities_->sink->stop();
            pass.core.options.log(LogLevel::error, "the capture ends here: out of memory");
            return nullptr;
        }
    }

private:
    std::shared_ptr<Identities> identities_;
};

}  // namespace

std::unique_ptr<detail::Recorder> make_recorder(std::shared_ptr<CaptureSink> sink) {
    return std::make_unique<ContextRecorder>(std::move(sink));
}

}  // namespace texelink::inspect
