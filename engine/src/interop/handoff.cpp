// The steps of a hand-off, in the order in which they happen.

#include "interop/handoff.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/profiler.hpp"
#include "interop/cuda_memory.hpp"
#include "interop/in_queue/queue_link.hpp"
#include "vulkan/labels.hpp"

namespace texelink {
namespace detail {
namespace {

std::shared_ptr<Resource> resource_of(const Use& use) {
    const std::array given{use.image != nullptr, use.buffer != nullptr, use.memory != nullptr};
    if (std::ranges::count(given, true) != 1)
        fail(ErrorCode::invalid_argument, "a Use names one image or one buffer, or else one CudaMemory");
    if (use.image != nullptr) return Access::state(*use.image);
    if (use.buffer != nullptr) return Access::state(*use.buffer);
    return Access::state(*use.memory);
}

std::shared_ptr<Pass> open_pass(Core& core, ListRef<Use> uses, std::string_view name) {
    core.passes.throw_unheard_fault();
    refuse_handoff_under_capture(core, "a hand-off");
    core.passes.make_room();
    return std::allocate_shared<Pass>(std::pmr::polymorphic_allocator<>(core.passes.pool()), core, uses, name);
}

}  // namespace

bool is_in_place(const Core& core, ListRef<Use> uses) {
    if (!core.traits().works_in_mapped_memory || core.watchers.any()) return false;
    return std::ranges::all_of(uses, [](const Use& use) {
        const std::shared_ptr<Resource> resource = resource_of(use);
        const bool is_shared = resource->transport == Transport::shared && !resource->stand_in.resource;
        return is_shared || is_cuda_memory(*resource);
    });
}

Pass::Pass(Core& owner, ListRef<Use> uses, std::string_view given_name)
    : core(owner), memory(owner.passes.pool()), name(given_name, memory) {
    hold(uses, "released");
    for (const auto& [resource, write] : held) {
        resource->executor_side();
        resource->is_overwritten = true;
    }
    for (const Use& use : uses) resource_of(use)->is_overwritten &= use.write && use.overwrite;
    link = &HandoffLink::choose(core, held);
}

Pass::Pass(Core& owner, ListRef<Use> uses, std::string_view given_name, Link& own_link)
    : core(owner), memory(std::pmr::new_delete_resource()), name(given_name, memory), link(&own_link) {
    hold(uses, "used in the queue");
}

void Pass::hold(ListRef<Use> uses, std::string_view action) {
    core.loss.require_alive();
    for (const Use& use : uses) {
        const std::shared_ptr<Resource> resource = resource_of(use);
        resource->require_vulkan_owns(core, action);
        if (is_empty_memory(*resource)) continue;
        const auto twin = std::ranges::find(held, resource, &Held::resource);
        if (twin == held.end()) {
            held.push_back({resource, use.write});
        } else {
            twin->write |= use.write;
        }
    }
}

Pass::~Pass() {
    for (Held& entry : held) {
        if (!is_cuda_memory(*entry.resource)) core.retired.retire_if_ownerless(std::move(entry.resource));
    }
    for (auto& kernel : kernels) core.retired.retire_if_ownerless(std::move(kernel));
    for (auto& module : modules) core.retired.retire_if_ownerless(std::move(module));
}

const Held* Pass::find(const Resource& resource) const {
    const auto found = std::ranges::find_if(held, [&](const Held& entry) { return entry.resource.get() == &resource; });
    return found == held.end() ? nullptr : &*found;
}

std::string Pass::describe() const {
    std::string text = name.empty() ? "a pass" : fmt::format("pass '{}'", std::string_view(name));
    if (kernels.empty()) return text;
    return fmt::format("{} ({} {})", text, kernels.size() == 1 ? "kernel" : "kernels",
                       join(kernels, [](const auto& kernel) { return kernel->signature.name; }));
}

const char* Pass::title() const {
    if (!name.empty()) return name.c_str();
    return kernels.empty() ? "pass" : kernels.front()->signature.name.c_str();
}

void Pass::expect(Stage wanted, std::string_view step) const {
    if (stream_work.is_in_host_step)
        fail(ErrorCode::invalid_argument, "{} is refused inside a host step of {}", step, describe());
    if (stage == wanted) return;
    fail(ErrorCode::invalid_argument,
         "{} is out of order in {}: the steps are release, submitted, compute and acquire, once each", step,
         describe());
}

void Pass::release(VkCommandBuffer commands) {
    // A change of owner must not pass any use, so it counts as a write. The library submits its own releases at once.
    const bool own_commands = core.devices.submitter.recording_number(commands) != 0;
    for (const auto& [resource, write] : held) {
        if (own_commands) resource->require_application_submitted("released");
        resource->order_use(commands, Effect::writes, "released");
    }

    const vulkan::Label whole(core.devices.device, commands, title());
    const vulkan::Label step(core.devices.device, commands, "release");
    record_release(core.devices.device, commands, held);
    take();
}

void Pass::release_in_place() {
    for (const auto& [resource, write] : held) resource->order_use_now(Effect::writes, "released");
    prepare_writes(held);
    take();
    released.semaphore = VK_NULL_HANDLE;
}

void Pass::take() {
    for (const auto& [resource, write] : held) resource->holder = this;
    released = core.timelines.next_release();
    core.passes.note_open(*this);
}

void Pass::submitted() {
    expect(Stage::recorded, "submitted()");
    if (released.value < core.timelines.released().value) {
        fail(ErrorCode::invalid_argument,
             "{} was submitted after a release that was recorded later; keep them in order", describe());
    }
    core.timelines.note_submitted(released.value);
    stage = Stage::submitted;
    core.collect();
}

void Pass::begin_work() {
    handoff_link().wait_for_release(*this);
    interrupts_before = core.passes.interrupts();
    core.executor->begin_pass();
    try {
        handoff_link().queue_wait(*this);
        queue_copies_in(held);
    } catch (const Error& error) {
        // Some of the copies may be queued, and kernels would find stale contents where others are not.
        core.passes.note_running(shared_from_this());
        core.loss.raise(error);
    }
}

// If this fails the signal may never come, and nothing more can be queued behind it.
void Pass::end_work() {
    stage = Stage::computed;
    core.passes.note_running(shared_from_this());
    // Where nothing stops a store to what is listed under reads(), it lands with every transport.
    for (auto& [resource, write] : held) write |= resource->is_storable && !core.traits().traps_stores_to_reads;
    try {
        stream_work.finish(core);
        queue_copies_out(held);
        done = handoff_link().queue_signal(*this);
        number = core.executor->end_pass();
    } catch (const Error& error) {
        core.loss.raise(error);
    }
}

void Pass::compute(const FunctionRef<void(ComputePass&)>& record) {
    expect(Stage::submitted, "compute()");
    core.loss.require_alive();
    refuse_handoff_under_capture(core, "compute()");
    const ProfilerRange range(title());
    begin_work();
    stage = Stage::computing;
    try {
        // A hand-off within the function of record() has the executor's handles.
        const QueueLink::Scope not_in_queue(nullptr);
        const RecordedScope recorded(*this, false);
        ComputePass pass(*this);
        core.watchers.tell([&](Watcher& watcher) { watcher.before_work(*this, pass); });
        if (core.observer) core.observer(pass, name);
        core.executor->with_context([&] { record(pass); });
    } catch (...) {
        end_work();
        throw;
    }
    end_work();
    stream_work.report_discarded_capture(*this);
}

void Pass::call(const FunctionRef<void(ComputePass&)>& function) {
    ComputePass pass(*this);
    function(pass);
}

RecordedScope::RecordedScope(Pass& pass, bool in_queue) : pass_(pass) {
    if (pass.core.recorder) pass.recorder = pass.core.recorder->follow(pass, in_queue);
}

RecordedScope::~RecordedScope() { pass_.recorder.reset(); }

void Pass::let_go() noexcept {
    stage = Stage::acquired;
    core.passes.note_closed(*this);
    for (const auto& [resource, write] : held) resource->holder = nullptr;
}

void Pass::wait_and_let_go() {
    handoff_link().wait_for_end(*this);
    let_go();
    core.loss.require_alive();
    if (fault) std::rethrow_exception(fault);
}

void Pass::acquire_in_place() {
    expect(Stage::computed, "acquire()");
    wait_and_let_go();
}

TimelinePoint Pass::acquire(VkCommandBuffer commands) {
    expect(Stage::computed, "acquire()");
    if (commands == VK_NULL_HANDLE) fail(ErrorCode::invalid_argument, "acquire() needs a command buffer");

    wait_and_let_go();
    handoff_link().signal_end(*this);

    for (const auto& [resource, write] : held) resource->order_use(commands, Effect::writes, "acquired");
    const vulkan::Label whole(core.devices.device, commands, title());
    const vulkan::Label step(core.devices.device, commands, "acquire");
    record_acquire(core.devices.device, commands, held);
    core.watchers.tell([&](Watcher& watcher) { watcher.after_acquire(*this, commands); });
    mark_acquire(commands);
    return done;
}

void Pass::mark_acquire(VkCommandBuffer commands) {
    const bool own_commands = core.devices.submitter.recording_number(commands) != 0;
    std::optional<vulkan::Markers::Marker> marker = vulkan::Markers::Marker{};
    try {
        if (!own_commands) marker = core.devices.markers.place(commands);
    } catch (const Error& error) {
        marker.reset();
        core.options.log(LogLevel::warning, fmt::format("{} cannot be followed past its acquire, so what it alone "
                                                        "holds is kept until teardown: {}",
                                                        describe(), error.what()));
    }
    Retirement::Objects ownerless;
    for (const auto& [resource, write] : held) {
        if (resource->transport == Transport::none) continue;
        if (!own_commands && marker) resource->application_use = *marker;
        if (!core.retired.is_owned(resource.get())) ownerless.push_back(resource);
    }
    if (!ownerless.empty()) core.retired.retire_after(marker, std::move(ownerless));
}

void Pass::give_back() {
    for (Held& entry : held) entry.write = false;
    let_go();
    vulkan::Recording recording(core.devices.submitter);
    record_acquire(core.devices.device, recording.get(), held);
    recording.submit(std::array{released});
}

void Pass::abandon() noexcept {
    try {
        if (stage == Stage::submitted && is_capturing(core)) give_back();
        if (stage == Stage::submitted) compute([](ComputePass&) {});
        if (stage == Stage::computed) {
            vulkan::Recording recording(core.devices.submitter);
            recording.submit(std::array{acquire(recording.get())});
        }
    } catch (const Error& error) {
        // A lost context throws by itself, and an interrupt is the caller's own doing.
        const bool interrupted = error.code() == ErrorCode::timeout && core.passes.interrupts() != interrupts_before;
        if (!core.loss.is_lost() && !interrupted)
            core.passes.keep_unheard(Error(error.code(), fmt::format("{} was dropped: {}", describe(), error.what())));
    } catch (const std::exception& error) {
        core.options.log(LogLevel::error, fmt::format("{} was dropped: {}", describe(), error.what()));
    }
    if (stage != Stage::acquired) let_go();
}

}  // namespace detail

Handoff Context::release(VkCommandBuffer commands, ListRef<Use> uses, std::string_view name) {
    if (commands == VK_NULL_HANDLE) fail(ErrorCode::invalid_argument, "release() needs a command buffer");
    std::shared_ptr<detail::Pass> pass = detail::open_pass(core(), uses, name);
    pass->release(commands);
    return {core_, std::move(pass)};
}

void Context::compute(ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& record, std::string_view name) {
    core().loss.require_alive();
    core_->passes.require_releases_submitted();
    const bool in_place = detail::is_in_place(*core_, uses);
    const auto release_now = [&] {
        if (in_place && core_->rest.is_at_rest()) {
            std::shared_ptr<detail::Pass> pass = detail::open_pass(*core_, uses, name);
            pass->release_in_place();
            return Handoff(core_, std::move(pass));
        }
        vulkan::Recording before(core_->devices.submitter);
        Handoff released = release(before.get(), uses, name);
        before.submit({}, std::array{released.release_signal()});
        return released;
    };
    Handoff handoff = release_now();
    const detail::QueueRest::Mark mark = core_->rest.mark();
    handoff.submitted();
    handoff.compute(record);
    if (in_place) {
        core_->rest.note_reached(mark);
        handoff.pass().acquire_in_place();
        return;
    }
    vulkan::Recording after(core_->devices.submitter);
    after.submit(std::array{handoff.acquire(after.get())});
}

Handoff::Handoff(std::shared_ptr<detail::Core> core, std::shared_ptr<detail::Pass> pass)
    : core_(std::move(core)), pass_(std::move(pass)) {}

Handoff::Handoff(Handoff&&) noexcept = default;

Handoff& Handoff::operator=(Handoff&& other) noexcept {
    Handoff old(std::move(other));
    core_.swap(old.core_);
    pass_.swap(old.pass_);
    return *this;
}

Handoff::~Handoff() {
    if (!pass_ || pass_->stage == detail::Pass::Stage::acquired) return;
    pass_->abandon();
    core_->retired.retire(std::move(pass_));
}

detail::Pass& Handoff::pass() const {
    if (!pass_) detail::throw_empty();
    return *pass_;
}

TimelinePoint Handoff::release_signal() const { return pass().released; }

void Handoff::submitted() { pass().submitted(); }

void Handoff::compute(const FunctionRef<void(ComputePass&)>& record) { pass().compute(record); }

bool Handoff::ready() const {
    pass().expect(detail::Pass::Stage::computed, "ready()");
    core_->passes.poll();
    return pass_->handoff_link().is_ready(*pass_) || core_->loss.is_lost();
}

TimelinePoint Handoff::acquire(VkCommandBuffer commands) { return pass().acquire(commands); }

}  // namespace texelink
