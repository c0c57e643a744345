#pragma once

#include <optional>
#include <set>
#include <vector>

#include "interop/handoff.hpp"
#include "interop/in_queue/layouts.hpp"
#include "interop/in_queue/timer.hpp"

namespace texelink::detail {

/// The link of one pass in the queue. It collects the pass's launches, records them once all have passed their checks,
/// and then keeps alive what they use. Of its context it touches only what any thread may.
class QueueLink final : public Link {
public:
    QueueLink(std::shared_ptr<Core> core, ListRef<Use> uses, const RecordOptions& options);
    QueueLink(const QueueLink&) = delete;
    QueueLink& operator=(const QueueLink&) = delete;
    ~QueueLink();

    /// The link whose pass's function this thread is in, if that is one of the resource's context. Else null.
    static QueueLink* here(const Resource& resource);

    /// While it lives, here() gives this link, which may be null.
    class Scope {
    public:
        explicit Scope(QueueLink* link);
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope();

    private:
        QueueLink* outer_;
    };

    void collect(const FunctionRef<void(ComputePass&)>& launches);
    void record(VkCommandBuffer commands) const;
    [[nodiscard]] std::optional<double> milliseconds() const;

    // What an Image or a Buffer gives out in the pass's function. These throw unless the pass has the resource.
    Texture texture(Resource& resource, const Sampler& sampler);
    Surface surface(Resource& resource, std::uint32_t level);
    DevicePointer pointer(Resource& resource, std::size_t offset);

    void require_executor(const Pass& pass, std::string_view what) const override;
    ImageHandle handle(const Texture& view) override;
    ImageHandle handle(const Surface& view) override;
    std::uint64_t address(const DevicePointer& given) override;
    [[nodiscard]] std::string find_foreign(const ptx::Parameter& parameter, const Argument& plain) const override;
    DevicePointer scratch(Pass& pass, std::size_t bytes, std::span<const std::byte> contents) override;
    void launch(Pass& pass, const Launch& launch, std::span<const Argument> given) override;

private:
    struct Handle {
        VkImageView view;
        QueuePools::SharedSampler sampler;  ///< Null for a surface.
        std::uint64_t value;
    };
    struct Scratch {
        std::shared_ptr<BufferState> buffer;
        std::vector<std::byte> contents;
    };
    struct Step {
        vulkan::nv::LaunchInfo info;
        std::vector<std::byte> arguments;
        std::vector<const void*> parameters;  ///< Into the arguments.
    };

    [[nodiscard]] const vulkan::Device& device() const { return core_->devices.device; }
    void require_listed(const Resource& resource) const;
    /// Throws unless it is an image of the pass.
    ImageState& image_for(Resource& resource);
    std::uint64_t handle_for(const Resource& resource, VkImageView view, QueuePools::SharedSampler sampler);
    [[nodiscard]] bool has_given(std::uint64_t handle) const;

    std::shared_ptr<Core> core_;
    Pass pass_;
    bool is_timed_;  ///< For the application. A watcher may want the timer too.
    std::unique_ptr<QueueTimer> timer_;
    QueueLayouts layouts_;
    std::set<ImageState*> multisampled_;
    std::vector<Handle> handles_;
    std::vector<Scratch> scratch_;
    std::vector<Step> steps_;
};

}  // namespace texelink::detail
