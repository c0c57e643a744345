#include "texelink/handoff.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "interop/pass.hpp"

namespace texelink {
namespace detail {

Pass::Pass(Core& owner, ListRef<Use> uses, std::string_view given_name) : core(owner), name(given_name, &owner.pool) {
    core.require_alive();
    for (const Use& use : uses) {
        if ((use.image == nullptr) == (use.buffer == nullptr))
            fail(ErrorCode::invalid_argument, "a Use names one image or one buffer");
        const std::shared_ptr<Resource> resource =
            use.image != nullptr ? std::shared_ptr<Resource>(Access::state(*use.image)) : Access::state(*use.buffer);
        resource->require_vulkan_owns(core, "released");
        resource->executor_side();
        const auto twin = std::ranges::find(held, resource, &Held::resource);
        if (twin == held.end()) {
            held.push_back({resource, use.write});
        } else {
            twin->write |= use.write;
        }
    }
    on_device = core.info.wait == WaitMode::stream && std::ranges::none_of(held, [](const Held& entry) {
                    return entry.resource->transport == Transport::host;
                });
}

Pass::~Pass() {
    const auto pass_on = [&]<class T>(std::shared_ptr<T>& object) {
        if (object.use_count() == 1)
            core.retired.retire(std::const_pointer_cast<std::remove_const_t<T>>(std::move(object)));
        object.reset();
    };
    for (Held& entry : held) pass_on(entry.resource);
    std::ranges::for_each(kernels, pass_on);
    std::ranges::for_each(modules, pass_on);
}

const Pass::Held* Pass::find(const Resource& resource) const {
    const auto found = std::ranges::find_if(held, [&](const Held& entry) { return entry.resource.get() == &resource; });
    return found == held.end() ? nullptr : &*found;
}

std::string Pass::describe() const {
    std::string text = name.empty() ? "a pass" : fmt::format("pass '{}'", std::string_view(name));
    if (kernels.empty()) return text;
    return fmt::format("{} ({} {})", text, kernels.size() == 1 ? "kernel" : "kernels",
                       join(kernels, [](const auto& kernel) { return kernel->signature.name; }));
}

void Pass::expect(Stage wanted, std::string_view step) const {
    if (stage == wanted) return;
    fail(ErrorCode::invalid_argument,
         "{} is out of order in {}: the steps are release, submitted, compute and acquire, once each", step,
         describe());
}

void Pass::release(VkCommandBuffer commands) {
    // A change of owner must not pass any use, so it counts as a write. The library submits its own releases at once.
    const bool own_commands = core.submitter.recording_number(commands) != 0;
    for (const auto& [resource, write] : held) {
        if (own_commands) resource->require_application_submitted("released");
        resource->order_use(commands, Effect::writes, "released");
    }

    core.device.barrier(commands);
    bool copied = false;
    for (const auto& [resource, write] : held) {
        if (resource->staging.handle) resource->record_copy(commands, resource->staging.handle.get(), true);
        copied |= static_cast<bool>(resource->staging.handle);
    }
    if (copied) core.device.barrier(commands);
    for (const auto& [resource, write] : held) {
        resource->record_transfer(
            commands, {.from_family = core.device.adapter.queue_family, .to_family = VK_QUEUE_FAMILY_EXTERNAL});
        resource->holder = this;
    }
    release_value = ++core.last_release;
    core.open_passes.push_back(this);
}

void Pass::begin_work() {
    if (!on_device) core.wait(core.released, release_value);
    interrupts_before = core.interrupts;
    core.executor->begin_pass();
    try {
        if (on_device) core.executor->device_link()->wait_released(release_value);
        for (const auto& [resource, write] : held) {
            if (resource->staging.handle) resource->side->copy_in();
        }
    } catch (const Error& error) {
        // Some of the copies may be queued, and kernels would find stale contents where others are not.
        core.track(shared_from_this());
        core.lose(error);
        core.require_alive();
    }
}

// If this fails the signal may never come, and nothing more can be queued behind it.
void Pass::end_work() {
    stage = Stage::computed;
    core.track(shared_from_this());
    try {
        for (auto& [resource, write] : held) {
            // Where nothing stops a store to what is listed under reads(), it lands with every transport.
            write |= resource->is_storable && !core.traits.traps_stores_to_reads;
            if (write && resource->staging.handle) resource->side->copy_out();
        }
        if (on_device) {
            core.executor->device_link()->signal_computed(core.last_device_signal + 1);
            done = {core.computed_by_device.handle(), ++core.last_device_signal};
        } else {
            done = {core.computed_by_host.handle(), ++core.last_host_signal};
        }
        number = core.executor->end_pass();
    } catch (const Error& error) {
        core.lose(error);
        core.require_alive();
    }
}

void Pass::compute(const FunctionRef<void(ComputePass&)>& record) {
    expect(Stage::submitted, "compute()");
    core.require_alive();
    begin_work();
    stage = Stage::computing;
    try {
        ComputePass pass(*this);
        if (core.observer) core.observer(pass, name);
        if (DeviceLink* link = core.executor->device_link()) {
            link->with_context([&] { record(pass); });
        } else {
            record(pass);
        }
    } catch (...) {
        end_work();
        throw;
    }
    end_work();
}

void Pass::let_go() noexcept {
    stage = Stage::acquired;
    std::erase(core.open_passes, this);

    for (const auto& [resource, write] : held) resource->holder = nullptr;
}

TimelinePoint Pass::acquire(VkCommandBuffer commands) {
    expect(Stage::computed, "acquire()");
    if (commands == VK_NULL_HANDLE) fail(ErrorCode::invalid_argument, "acquire() needs a command buffer");

    if (!on_device) core.wait_for(*this);
    let_go();
    core.require_alive();
    if (fault) std::rethrow_exception(fault);
    if (!on_device) core.computed_by_host.signal(done.value);

    for (const auto& [resource, write] : held) {
        resource->order_use(commands, Effect::writes, "acquired");
        resource->record_transfer(
            commands, {.from_family = VK_QUEUE_FAMILY_EXTERNAL, .to_family = core.device.adapter.queue_family});
    }
    core.device.barrier(commands);
    bool copied = false;
    for (const auto& [resource, write] : held) {
        if (!write || !resource->staging.handle) continue;
        resource->side->settle();
        resource->record_copy(commands, resource->staging.handle.get(), false);
        copied = true;
    }
    if (copied) core.device.barrier(commands);
    mark_acquire(commands);
    return done;
}

void Pass::mark_acquire(VkCommandBuffer commands) {
    const bool own_commands = core.submitter.recording_number(commands) != 0;
    std::optional<vulkan::Markers::Marker> marker = vulkan::Markers::Marker{};
    try {
        if (!own_commands) marker = core.markers.place(commands);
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
        if (!core.retired.is_owned(dynamic_cast<void*>(resource.get()))) ownerless.push_back(resource);
    }
    if (!ownerless.empty()) core.retired.retire_after(marker, std::move(ownerless));
}

void Pass::abandon() noexcept {
    try {
        if (stage == Stage::submitted) compute([](ComputePass&) {});
        if (stage == Stage::computed) {
            vulkan::Recording recording(core.submitter);
            recording.submit(std::array{acquire(recording.get())});
        }
    } catch (const Error& error) {
        // A lost context throws by itself, and an interrupt is the caller's own doing.
        const bool interrupted = error.code() == ErrorCode::timeout && core.interrupts != interrupts_before;
        if (!core.is_lost() && !interrupted)
            core.keep_unheard(Error(error.code(), fmt::format("{} was dropped: {}", describe(), error.what())));
    } catch (const std::exception& error) {
        core.options.log(LogLevel::error, fmt::format("{} was dropped: {}", describe(), error.what()));
    }
    if (stage != Stage::acquired) let_go();
}

}  // namespace detail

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

TimelinePoint Handoff::release_signal() const { return {pass().core.released.handle(), pass_->release_value}; }

void Handoff::submitted() {
    pass().expect(detail::Pass::Stage::recorded, "submitted()");
    if (pass_->release_value < core_->last_submitted_release) {
        fail(ErrorCode::invalid_argument,
             "{} was submitted after a release that was recorded later; keep them in order", pass_->describe());
    }
    core_->last_submitted_release = pass_->release_value;
    pass_->stage = detail::Pass::Stage::submitted;
    core_->collect();
}

void Handoff::compute(const FunctionRef<void(ComputePass&)>& record) { pass().compute(record); }

bool Handoff::ready() const {
    pass().expect(detail::Pass::Stage::computed, "ready()");
    core_->poll();
    return pass_->on_device || pass_->ended || core_->is_lost();
}

TimelinePoint Handoff::acquire(VkCommandBuffer commands) { return pass().acquire(commands); }

}  // namespace texelink
