// Other threads leave their wishes in an inbox. The context's thread grants them, in poll() and in its passes.

#include "texelink/monitor.hpp"

#include <algorithm>
#include <deque>
#include <list>
#include <mutex>

#include "base/fail.hpp"
#include "inspect/tracing.hpp"
#include "interop/readback.hpp"

namespace texelink {
namespace detail {
namespace {

using Clock = std::chrono::steady_clock;

/// Of runs that wait for a poll() which may never come.
constexpr std::size_t most_runs = 1024;
constexpr std::chrono::milliseconds between_counts{100};

template <class Value>
struct Wish {
    std::string item;
    std::string pass;
    std::promise<Value> promise{};
    Clock::time_point made = Clock::now();
    int polls = 0;

    [[nodiscard]] bool is_overdue() const { return polls >= 8 && Clock::now() - made >= std::chrono::seconds(1); }
    /// `step` says whether it has granted the wish. Returns whether the wish is over, as it also is if that throws.
    template <class Step>
    bool attempt(Step step) {
        try {
            return step();
        } catch (...) {
            promise.set_exception(std::current_exception());
            return true;
        }
    }
};

using ReadWish = Wish<Monitor::Contents>;

struct TraceWish : Wish<Monitor::Trace> {
    std::uint64_t release = 0;  ///< That of the pass which is being traced.
    std::shared_ptr<Tracing> tracing{};
};

/// A hand-off's pass, until its time is known.
struct Run {
    std::uint64_t release;
    Sighting sighting;
    PassTimer timer;
    bool is_acquired = false;
};

/// What other threads reach.
struct Mail {
    std::list<ReadWish> reads;
    std::list<TraceWish> traces;
    std::deque<std::pair<Sighting, std::optional<double>>> in_queue;
    std::vector<Monitor::Item> items;
    std::vector<Monitor::Pass> passes;
};

}  // namespace

class MonitorState final : public Watcher {
public:
    explicit MonitorState(std::shared_ptr<Core> core) : core_(std::move(core)) {}
    MonitorState(const MonitorState&) = delete;
    MonitorState& operator=(const MonitorState&) = delete;
    ~MonitorState() {
        quietly([&] { stop(); });
    }

    void start() {
        if (census_) return;
        census_.emplace(*core_);
        core_->watchers.add(*this);
        poll();
    }

    void stop() {
        core_->watchers.remove(*this);
        for (std::shared_ptr<Readback>& readback : std::exchange(readbacks_, {}))
            Readback::abandon(std::move(readback));
        census_.reset();
        counted_ = {};
        runs_.clear();
        reads_.clear();
        traces_.clear();
        with_mail([](Mail& mail) { mail = {}; });
    }

    void poll() noexcept {
        if (!census_) return;
        quietly([&] { take_stock(); });
        // Asking for a time would spoil the graph.
        quietly([&] {
            if (!is_capturing(*core_)) collect_times();
        });
        reads_.remove_if([&](ReadWish& wish) { return wish.attempt([&] { return read_now(wish); }); });
        traces_.remove_if([](TraceWish& wish) {
            return wish.attempt([&] {
                ++wish.polls;
                if (!wish.is_overdue()) return false;
                fail(ErrorCode::timeout, "no hand-off has written '{}' since it was asked about", wish.item);
            });
        });
        quietly([&] { readbacks_.remove_if([](const auto& readback) { return readback->advance(); }); });
    }

    /// Nothing is submitted under this lock, since a thread that holds the queue's may be waiting for it.
    template <class Action>
    auto with_mail(Action action) -> decltype(action(std::declval<Mail&>())) {
        const std::scoped_lock lock(mutex_);
        return action(mail_);
    }

    void before_work(Pass& pass, ComputePass& work) noexcept override {
        quietly([&] {
            open_mail();
            census_->count_newcomers();
            if (runs_.size() == most_runs) runs_.pop_front();
            for (TraceWish& wish : traces_) begin_trace(wish, pass, work);
            runs_.push_back({pass.released.value, Sighting(pass), work.timer()});
        });
    }

    void after_acquire(const Pass& pass, VkCommandBuffer commands) noexcept override {
        quietly([&] {
            const auto run = std::ranges::find(runs_, pass.released.value, &Run::release);
            if (run == runs_.end()) return;
            // Only now are its kernels known, but on a GPU what it reads has come to count as written.
            Sighting whole(pass);
            whole.uses = std::move(run->sighting.uses);
            run->sighting = std::move(whole);
            run->is_acquired = true;
            reads_.remove_if(
                [&](ReadWish& wish) { return wish.attempt([&] { return read_after(wish, pass, commands); }); });
            const Monitor::Pass seen = census_->note(run->sighting);
            traces_.remove_if(
                [&](TraceWish& wish) { return wish.attempt([&] { return end_trace(wish, pass, seen, commands); }); });
        });
    }

    void after_queue(const Pass& pass, std::optional<double> milliseconds) noexcept override {
        quietly([&] {
            with_mail([&](Mail& mail) {
                if (mail.in_queue.size() == most_runs) mail.in_queue.pop_front();
                mail.in_queue.emplace_back(Sighting(pass), milliseconds);
            });
        });
    }

private:
    /// A failed device is for the application's next call to report.
    template <class Action>
    void quietly(Action action) const noexcept {
        try {
            action();
        } catch (const std::exception& error) {
            core_->options.log(LogLevel::info, error.what());
        }
    }

    void open_mail() {
        with_mail([&](Mail& mail) {
            reads_.splice(reads_.end(), mail.reads);
            traces_.splice(traces_.end(), mail.traces);
        });
    }

    void take_stock() {
        open_mail();
        const bool is_due = Clock::now() - counted_ >= between_counts;
        if (is_due) {
            census_->count();
            counted_ = Clock::now();
        }
        census_->count_newcomers();
        for (const auto& [run, time] : with_mail([](Mail& mail) { return std::exchange(mail.in_queue, {}); })) {
            census_->note(run);
            if (time) census_->note_time(run.name, *time);
        }
        if (!is_due) return;
        with_mail([&](Mail& mail) {
            mail.items = census_->items();
            mail.passes = census_->passes();
        });
    }

    void collect_times() {
        std::erase_if(runs_, [&](const Run& run) {
            const std::optional<double> time = run.is_acquired ? run.timer.milliseconds() : std::nullopt;
            if (time) census_->note_time(run.sighting.name, *time);
            return time.has_value();
        });
    }

    /// Null if there is none, or if its owner is gone.
    [[nodiscard]] std::shared_ptr<Resource> resource_named(const std::string& name) const {
        const Census::Entry* entry = census_->find(name);
        const std::shared_ptr<Resource> resource = entry != nullptr ? entry->resource.lock() : nullptr;
        return core_->retired.is_owned(resource.get()) ? resource : nullptr;
    }

    /// The pass that a wish is waiting for. Empty if any will do.
    template <class Value>
    [[nodiscard]] const std::string& pass_for(const Wish<Value>& wish) const {
        return wish.pass.empty() ? census_->find(wish.item)->item.writer : wish.pass;
    }

    /// Why a submit of the library's own cannot read it now, or nothing.
    [[nodiscard]] std::string_view obstacle_to_reading(const std::string& item) const {
        const std::shared_ptr<Resource> resource = resource_named(item);
        if (!resource) return "there is no such image or buffer";
        if (census_->find(item)->is_wrapped) return "it is wrapped, so it is read in a hand-off, and none has had it";
        if (resource->holder != nullptr) return "a pass has it";
        if (!core_->devices.markers.is_reached(resource->application_use)) return "its last acquire has not run";
        return {};
    }

    bool read_now(ReadWish& wish) {
        core_->loss.require_alive();
        ++wish.polls;
        const bool is_last_chance = wish.is_overdue();
        const std::string_view obstacle = obstacle_to_reading(wish.item);
        if (is_last_chance && !obstacle.empty())
            fail(ErrorCode::timeout, "'{}' cannot be read: {}", wish.item, obstacle);
        if (!obstacle.empty() || (!wish.pass.empty() && !is_last_chance)) return false;

        const std::shared_ptr<Resource> resource = resource_named(wish.item);
        if (!resource) return false;
        try {
            resource->order_use(VK_NULL_HANDLE, Effect::reads, "read");
        } catch (const Error&) {
            if (is_last_chance) throw;
            return false;
        }
        std::list fresh{std::make_shared<Readback>(*resource, wish.item)};
        fresh.front()->submit(*resource, wish.promise);
        readbacks_.splice(readbacks_.end(), fresh);
        return true;
    }

    bool read_after(ReadWish& wish, const Pass& pass, VkCommandBuffer commands) {
        const std::shared_ptr<Resource> resource = resource_named(wish.item);
        if (!resource || pass.find(*resource) == nullptr) return false;
        // Where poll() can read it, that always does, or else Vulkan's work between the two would come and go.
        if (wish.pass.empty() && wish.polls == 0 && !census_->find(wish.item)->is_wrapped) return false;
        // The one that was waited for may have stopped running.
        const bool takes_any = pass_for(wish).empty() || wish.polls >= 4;
        if (pass_for(wish) != pass.title() && !(wish.pass.empty() && takes_any)) return false;
        auto readback = std::make_shared<Readback>(*resource, wish.item);
        // A copy with no marker after it could never be known to have ended, so that comes first.
        const vulkan::Markers::Marker marker = core_->devices.markers.reserve();
        readbacks_.push_back(readback);
        readback->record(*resource, commands, marker, wish.promise);
        return true;
    }

    void begin_trace(TraceWish& wish, Pass& pass, ComputePass& work) {
        const std::shared_ptr<Resource> resource = resource_named(wish.item);
        const Held* held = resource ? pass.find(*resource) : nullptr;
        if (wish.tracing || held == nullptr || !held->write) return;
        wish.pass = std::string(pass_for(wish));
        wish.tracing = Tracing::begin(pass, work, wish.pass);
        wish.release = pass.released.value;
    }

    bool end_trace(TraceWish& wish, const Pass& pass, const Monitor::Pass& seen, VkCommandBuffer commands) {
        if (!wish.tracing || wish.release != pass.released.value) return false;
        const std::shared_ptr<Tracing> tracing = std::exchange(wish.tracing, nullptr);
        if (!wish.pass.empty() && wish.pass != seen.name) return false;
        Monitor::Trace trace{.pass = seen, .launches = tracing->finish(pass, *census_)};
        for (const auto* items : {&seen.reads, &seen.writes}) {
            for (const Monitor::Item& item : *items) {
                ReadWish after{item.name, seen.name};
                std::future<Monitor::Contents> contents = after.promise.get_future();
                if (after.attempt([&] { return read_after(after, pass, commands); }))
                    trace.after.emplace(item.name, std::move(contents));
            }
        }
        wish.promise.set_value(std::move(trace));
        return true;
    }

    const std::shared_ptr<Core> core_;
    std::mutex mutex_;
    Mail mail_;
    std::optional<Census> census_;  ///< Empty while it is stopped.
    Clock::time_point counted_;
    std::deque<Run> runs_;
    std::list<ReadWish> reads_;
    std::list<TraceWish> traces_;
    std::list<std::shared_ptr<Readback>> readbacks_;
};

}  // namespace detail

Monitor::Monitor(Context& context) : state_(std::make_unique<detail::MonitorState>(detail::Access::core(context))) {}
Monitor::Monitor(Monitor&&) noexcept = default;
Monitor& Monitor::operator=(Monitor&&) noexcept = default;
Monitor::~Monitor() = default;

detail::MonitorState& Monitor::state() const {
    if (!state_) detail::throw_empty();
    return *state_;
}

void Monitor::start() { state().start(); }
void Monitor::stop() { state().stop(); }
void Monitor::poll() { state().poll(); }

std::vector<Monitor::Item> Monitor::items() const {
    return state().with_mail([](const detail::Mail& mail) { return mail.items; });
}

std::vector<Monitor::Pass> Monitor::passes() const {
    return state().with_mail([](const detail::Mail& mail) { return mail.passes; });
}

std::future<Monitor::Contents> Monitor::read(const std::string& item, const std::string& pass) const {
    return state().with_mail([&](detail::Mail& mail) {
        mail.reads.push_back({item, pass});
        return mail.reads.back().promise.get_future();
    });
}

std::future<Monitor::Trace> Monitor::trace(const std::string& item, const std::string& pass) const {
    return state().with_mail([&](detail::Mail& mail) {
        mail.traces.push_back({{item, pass}});
        return mail.traces.back().promise.get_future();
    });
}

}  // namespace texelink
