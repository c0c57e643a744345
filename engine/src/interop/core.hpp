#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "base/executor.hpp"
#include "texelink/context.hpp"
#include "vulkan/device.hpp"

namespace texelink::detail {

struct Pass;
struct Pairing;

/// The devices, timelines and bookkeeping that a context's objects share. Members are in the order of their
/// dependence, so teardown frees resources, then the executor, then Vulkan.
class Core : public std::enable_shared_from_this<Core> {
public:
    explicit Core(ContextOptions given);
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    ~Core();

    const ContextOptions options;
    ContextInfo info;
    vulkan::Instance instance;

private:
    std::unique_ptr<Pairing> pairing_;

public:
    vulkan::Device device;
    vulkan::Submitter submitter;
    /// Why memory cannot be exported to the executor; empty if it can.
    std::string export_obstacle;
    bool fallback_reported = false;

    // One timeline for each signaller, so that the host can always signal without passing a pending value.
    vulkan::Timeline released;
    vulkan::Timeline computed_by_device;
    vulkan::Timeline computed_by_host;
    std::uint64_t last_release = 0;
    std::uint64_t last_submitted_release = 0;
    std::uint64_t last_device_signal = 0;
    std::uint64_t last_host_signal = 0;

    std::unique_ptr<Executor> executor;

    /// Throws on `cpu`, with `what` and `remedy` in the message.
    DeviceLink& cuda(std::string_view what, std::string_view remedy = "use the cuda executor") const;
    VkSampler sampler(const Sampler& sampler, VkFormat format);

    /// Bounded. Watches the executor meanwhile, since a fault there would leave Vulkan waiting for ever.
    void wait(const vulkan::Timeline& timeline, std::uint64_t value);
    void wait_for_queue();
    /// Blocks until the executor has done a pass. Its fault, if any, is left in it.
    void wait_for(Pass& pass);
    void wait_for_passes();

    void track(std::shared_ptr<Pass> pass) { running_.push_back(std::move(pass)); }
    /// Notes the passes that have ended, without blocking.
    void poll();
    /// Gives up on the GPU: later passes throw `cause`, and Vulkan is released from its waits.
    void lose(std::exception_ptr cause) noexcept;
    void require_alive() const;
    [[nodiscard]] bool is_lost() const { return lost_ != nullptr; }

    void retire(std::shared_ptr<void> object) { unstamped_.push_back(std::move(object)); }
    [[nodiscard]] bool is_retired(const void* object) const;
    /// Frees what was retired, once the queue is past it.
    void collect();

private:
    bool settle(Pass& pass, std::chrono::duration<double> patience);

    struct CachedSampler {
        Sampler state;
        VkFormat format;
        vulkan::Owned<VkSampler> handle;
    };

    std::vector<CachedSampler> samplers_;
    std::exception_ptr lost_;
    std::deque<std::shared_ptr<Pass>> running_;
    std::vector<std::shared_ptr<void>> unstamped_;
    std::deque<std::pair<std::uint64_t, std::vector<std::shared_ptr<void>>>> stamped_;
};

}  // namespace texelink::detail
