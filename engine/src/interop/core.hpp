#pragma once

#include <exception>
#include <map>
#include <memory>
#include <memory_resource>
#include <vector>

#include "base/executor.hpp"
#include "interop/retirement.hpp"
#include "interop/sampler_cache.hpp"
#include "interop/watchdog.hpp"
#include "texelink/context.hpp"
#include "vulkan/device.hpp"

namespace texelink::detail {

struct BufferState;
struct Pass;
struct Pairing;

/// The devices, timelines and bookkeeping that a context's objects share. Members are in the order of their
/// dependence, so teardown frees resources, then the executor, then Vulkan.
class Core : public std::enable_shared_from_this<Core> {
public:
    /// `adopted` may be null.
    Core(ContextOptions given, const ApplicationDevice* adopted);
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    ~Core();

    const ContextOptions options;
    /// For what each pass needs anew, so that steady frames reuse it.
    std::pmr::unsynchronized_pool_resource pool{{.largest_required_pool_block = 1U << 16}};
    vulkan::Instance instance;

private:
    std::unique_ptr<Pairing> pairing_;

public:
    ContextInfo info;
    vulkan::Device device;
    vulkan::Submitter submitter;
    vulkan::Markers markers;
    /// Why memory cannot be exported to the executor; empty if it can.
    const std::string export_obstacle;
    bool fallback_reported = false;
    /// For each kind of image that has been tried, what was wrong with its layout, or nothing.
    std::map<std::vector<std::uint32_t>, std::string> layout_verdicts;
    /// For each normalized format that has been tried, what was wrong with sust.p to it, or nothing.
    std::map<VkFormat, std::string> store_verdicts;

    // One timeline for each signaller, so that the host can always signal without passing a pending value.
    vulkan::Timeline released;
    vulkan::Timeline computed_by_device;
    vulkan::Timeline computed_by_host;
    std::uint64_t last_release = 0;
    std::atomic<std::uint64_t> last_submitted_release = 0;
    std::atomic<std::uint64_t> last_device_signal = 0;
    std::uint64_t last_host_signal = 0;

    std::unique_ptr<Executor> executor;
    const ExecutorTraits traits;
    std::atomic<std::uint64_t> interrupts = 0;
    /// The buffers behind ComputePass::scratch(), each with the release that last took it.
    std::vector<std::pair<std::shared_ptr<BufferState>, std::uint64_t>> scratch;
    /// Those between release and acquire.
    std::vector<const Pass*> open_passes;
    Retirement retired;
    PassObserver observer;

    /// Throws on `cpu`, with `what` and `remedy` in the message.
    DeviceLink& cuda(std::string_view what, std::string_view remedy = "use the cuda executor") const;
    VkSampler sampler(const Sampler& sampler, VkFormat format);

    /// Bounded. Watches the executor meanwhile, since a fault there would leave Vulkan waiting for ever.
    void wait(const vulkan::Timeline& timeline, std::uint64_t value);
    void wait_for_queue();
    /// The same, and then for presents, which have no timeline.
    void wait_for_presents();
    /// Blocks until the executor has done a pass. Its fault, if any, is left in it.
    void wait_for(Pass& pass);
    void wait_for_passes();

    /// Waits for the oldest pass while many are queued, since a full queue would block in the driver with no time-out.
    void make_room();
    /// For a release that is submitted at once, which must not pass one that was recorded before it.
    void require_releases_submitted() const;

    /// Calls into the executor. A GPU may report an earlier pass's fault at any call, and that pass is then named.
    template <class Call>
    auto on_executor(Call call) {
        require_alive();
        try {
            return call();
        } catch (const Error& error) {
            const bool sticky = error.code() == ErrorCode::kernel_fault || error.code() == ErrorCode::timeout;
            if (sticky && traits.faults_are_fatal) lose(error);
            require_alive();
            throw;
        }
    }

    void track(std::shared_ptr<Pass> pass) { running_.push_back(std::move(pass)); }
    /// Notes the passes that have ended, without blocking.
    void poll();
    /// The same, and frees what was retired, once the queue is past it. Throws if the context is lost.
    void collect();

    /// Gives up on the devices. Later calls throw `cause`, with the passes that were under way, and Vulkan is released
    /// from its waits.
    void lose(const Error& cause) noexcept;
    void require_alive() const;
    /// Keeps the fault of a hand-off that was dropped, for throw_unheard_fault() or else for the log at teardown.
    void keep_unheard(const Error& fault);
    void throw_unheard_fault();
    [[nodiscard]] bool is_lost() const { return lost_ != nullptr; }

private:
    void choose_wait_mode();
    void heed_watchdog();
    bool settle(Pass& pass, std::chrono::duration<double> patience);
    [[nodiscard]] std::string passes_under_way() const;

    void finish_queue() noexcept;

    SamplerCache<vulkan::Owned<VkSampler>> samplers_;
    std::optional<Error> unheard_fault_;
    std::exception_ptr lost_;
    int frees_put_off_ = 0;
    std::vector<std::shared_ptr<Pass>> running_;
    std::optional<Watchdog> watchdog_;
};

}  // namespace texelink::detail
