#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "interop/queue.hpp"
#include "render/marks.hpp"
#include "texelink/render/renderer.hpp"
#include "vulkan/resources.hpp"

namespace texelink::detail {

inline constexpr std::uint32_t max_push_bytes = 128;
inline constexpr std::uint32_t max_bindings = 16;

/// What a graphics pipeline must match, and the size to draw at.
struct TargetKey {
    VkFormat color = VK_FORMAT_UNDEFINED;
    VkFormat depth = VK_FORMAT_UNDEFINED;
    VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
    Extent extent{};
};

/// What tells the variants of one pipeline apart. A compute pipeline leaves the target's part as it is.
struct VariantKey {
    VkFormat color = VK_FORMAT_UNDEFINED;
    VkFormat depth = VK_FORMAT_UNDEFINED;
    VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
    std::size_t binding_count = 0;
    std::array<VkDescriptorType, max_bindings> binding_types{};

    auto operator<=>(const VariantKey&) const = default;
};

struct PipelineState {
    struct Variant {
        vulkan::Owned<VkDescriptorSetLayout> set_layout;
        vulkan::Owned<VkPipelineLayout> layout;
        vulkan::Owned<VkPipeline> pipeline;
    };

    Queue queue;
    PipelineDesc desc;  ///< Without its code.
    vulkan::Owned<VkShaderModule> vertex{};
    vulkan::Owned<VkShaderModule> fragment{};
    vulkan::Owned<VkShaderModule> compute{};
    std::map<VariantKey, Variant> variants{};

    /// `target` is null for compute.
    const Variant& variant(const TargetKey* target, ListRef<ShaderBinding> bindings);
};

/// A depth or multisampled image that lives only within a render pass.
struct Attachment {
    VkFormat format;
    VkSampleCountFlagBits samples;
    Extent extent;
    vulkan::DeviceImage image{};
    vulkan::Owned<VkImageView> view{};
    std::uint64_t last_frame = 0;
};

/// What one frame in flight has to itself.
struct FrameSlot {
    std::uint64_t busy_until = 0;
    std::vector<vulkan::Owned<VkDescriptorPool>> pools;
    std::size_t pool = 0;
    std::uint32_t sets_in_pool = 0;
    std::vector<vulkan::DeviceBuffer> geometry;  ///< The last is the one in use, and the largest.
    std::size_t geometry_size = 0;
    std::size_t geometry_used = 0;
    vulkan::Owned<VkSemaphore> image_acquired;
    Marks marks;
};

/// The open frame. It lies in its renderer, which it keeps alive.
struct FrameState final : vulkan::OpenRecording {
    explicit FrameState(std::shared_ptr<RendererState> state);

    Context context;
    Queue queue;
    std::shared_ptr<RendererState> renderer;
    FrameSlot& slot;
    std::optional<vulkan::Recording> recording;
    bool rendering = false;
    bool lent = false;  ///< Whether the application has been given the open command buffer.

    /// Begins a command buffer if none is open.
    VkCommandBuffer commands();
    void flush(std::span<const TimelinePoint> signals = {});
    /// Submits what is left.
    void finish();
    std::string_view submit_early() override;
    /// Before each use of an image or a buffer is recorded. See Queue::use().
    template <class Used>
    void use(const Used& used, Effect effect, std::string_view action) {
        queue.use(used, commands(), effect, action);
    }
    /// Binds a pipeline and a fresh descriptor set, and returns the layout.
    VkPipelineLayout bind(const Pipeline& pipeline, const TargetKey* target, ListRef<ShaderBinding> bindings);
    void push(VkPipelineLayout layout, std::span<const std::byte> constants);
};

struct RendererState {
    explicit RendererState(Queue owner) : queue(owner) {}
    RendererState(const RendererState&) = delete;
    RendererState& operator=(const RendererState&) = delete;
    /// A frame may outlive its renderer's owner, so this waits for the frames in flight.
    ~RendererState();

    Queue queue;
    std::array<FrameSlot, 2> slots{};
    std::vector<Attachment> attachments{};
    std::uint64_t frames = 0;
    std::vector<TimelinePoint> waits{};  ///< For the commands being recorded.
    std::optional<FrameState> open{};
};

/// Records the copy to the screen, submits the frame's commands, and presents.
void present(FrameState& frame, SwapchainState& swapchain, const Image& image);

}  // namespace texelink::detail
