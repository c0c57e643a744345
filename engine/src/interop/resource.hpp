#pragma once

// What stands behind an Image and a Buffer.

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/executor.hpp"
#include "interop/in_queue/views.hpp"
#include "interop/queue.hpp"
#include "interop/sampler_cache.hpp"
#include "vulkan/markers.hpp"
#include "vulkan/resources.hpp"

namespace texelink::detail {

struct Pass;

struct TextureObject {
    std::uint64_t handle;
    std::weak_ptr<const void> lease{};  ///< Lives while a Texture needs the object.
};

struct LeasedTexture {
    std::uint64_t handle;
    std::shared_ptr<const void> lease;
};

/// What a command buffer of the library's, which may still be open, does with a resource.
struct RecordedUse {
    std::uint64_t recording;
    Effect effect;
};

using CopyStep = std::function<void(VkCommandBuffer)>;

/// Another resource that takes one's place, and the copies between the two. See stand_in.hpp.
struct StandIn {
    std::shared_ptr<Resource> resource{};
    CopyStep fill{};
    std::function<CopyStep()> make_write_back{};  ///< Empty if there is no way back.
    CopyStep write_back{};                        ///< Made for the first pass that writes.
};

/// An image or a buffer. `side` comes last, so the executor lets go before Vulkan's memory is freed.
struct Resource : std::enable_shared_from_this<Resource> {
    explicit Resource(Core& owner) : core(owner) {}
    Resource(const Resource&) = delete;
    Resource& operator=(const Resource&) = delete;
    virtual ~Resource() = default;

    Core& core;
    std::string label;                      ///< For messages: "image 'scene'".
    Transport transport = Transport::none;  ///< Its own, or that of its stand-in.
    std::string reason;
    /// Set while its Vulkan side is all that there is. It chooses the transport.
    std::function<void()> attach;
    std::string sharing_obstacle;   ///< Why memory that was there first cannot be shared in place, or nothing.
    bool was_given_memory = false;  ///< Whether wrap() was told where it is bound.
    /// Whether the library has recorded commands of its own for it. Any thread may read this.
    std::atomic<bool> is_used_by_library = false;
    /// Whether the application has a Vulkan handle of it, and so may use it in a submit that the library never sees.
    std::atomic<bool> is_exposed = false;
    bool is_overwritten = false;   ///< Whether the pass that has it needs nothing of what it held.
    const Pass* holder = nullptr;  ///< The pass that has it, from release to acquire.
    std::vector<RecordedUse> recorded_uses;
    /// Follows its last use in a command buffer of the application's.
    vulkan::Markers::Marker application_use;
    /// Whether a handle that kernels can store through has been given out.
    bool is_storable = false;
    SamplerCache<TextureObject> textures;
    vulkan::DeviceImage image;
    vulkan::DeviceBuffer buffer;
    vulkan::DeviceBuffer staging;
    StandIn stand_in;
    std::unique_ptr<ExecutorResource> side;

    /// Throws if a pass has it, or if it was made by another context.
    void require_vulkan_owns(const Core& user, std::string_view action) const;
    /// Before a use is recorded into `commands`: submits the open frames whose work on it must come first, or throws if
    /// one cannot be. `action` goes into the message, as in "downloaded".
    void order_use(VkCommandBuffer commands, Effect effect, std::string_view action);
    /// The same for work that is submitted at once, which also throws if it would pass the application's commands.
    void order_use_now(Effect effect, std::string_view action);
    void require_application_submitted(std::string_view action) const;
    /// Before a Vulkan handle of it is given to the application.
    void expose();
    /// Queues a job that fills it, which may wait in the Submitter's batch unless it is exposed.
    void queue_fill(std::size_t bytes, const std::function<void(VkCommandBuffer)>& record) const;
    /// Chooses the transport, if that has been put off.
    void settle_transport();
    /// The same, and throws if it is none.
    ExecutorResource& executor_side();
    /// Why kernels could never store to it, or nothing.
    [[nodiscard]] virtual std::string_view store_obstacle() const { return {}; }
    /// Whether it has the usage for record_copy_from().
    [[nodiscard]] virtual bool takes_copies() const = 0;
    void require_takes_uploads() const;
    /// The cached texture object for this state.
    LeasedTexture texture_object(const Sampler& sampler, VkFormat format, Geometry geometry);

    // These record a copy of all of it, to or from packed bytes.
    virtual void record_copy_to(VkCommandBuffer commands, VkBuffer target) const = 0;
    virtual void record_copy_from(VkCommandBuffer commands, VkBuffer source) const = 0;
    /// Records a change of owner for its own memory.
    virtual void record_transition(VkCommandBuffer commands, const vulkan::Transition& change) const = 0;
};

struct ImageState final : Resource {
    using Resource::Resource;

    ImageDesc desc;
    ImageDesc attached;  ///< What the executor has: the same, or a plain format in place of an engine's.
    std::optional<vulkan::ImageRecipe> recipe;  ///< If its memory was there before its transport.
    // These differ only for an image of the application's.
    VkImageLayout resting_layout = VK_IMAGE_LAYOUT_GENERAL;  ///< Its layout outside passes.
    VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
    std::optional<std::uint32_t> plane;      ///< Of a planar image. `desc` then describes that plane.
    std::vector<VkBufferImageCopy> regions;  ///< For a copy to or from packed bytes.
    std::map<std::uint32_t, std::uint64_t> surfaces;
    vulkan::DeviceBuffer depth_bounce;
    StandIn resolved;  ///< See record_resolve().
    std::mutex making_resolved;

    QueueViews queue_views;
    vulkan::Owned<VkImageView> view;
    std::map<vulkan::ViewRange, vulkan::Owned<VkImageView>> part_views;

    // Each view is made on first use.
    VkImageView whole_view();
    VkImageView part_view(const vulkan::ViewRange& range);
    /// To render into. Throws if the image has no such slices.
    VkImageView slice_view(std::uint32_t level, std::uint32_t slice, std::uint32_t count);

    /// What `resting_layout` holds for. Depth and stencil go together, unless it is a layout for depth alone.
    [[nodiscard]] VkImageSubresourceRange resting_range() const;
    // The library's own commands use every image in the general layout.
    void enter_general_layout(VkCommandBuffer commands) const;
    void leave_general_layout(VkCommandBuffer commands) const;
    /// For commands that take the image as it rests. `action` goes into the message, as in "sampled".
    void require_plain_rest(std::string_view action) const;

    [[nodiscard]] std::string_view store_obstacle() const override;
    [[nodiscard]] bool takes_copies() const override { return (desc.usage & VK_IMAGE_USAGE_TRANSFER_DST_BIT) != 0; }
    void record_copy_to(VkCommandBuffer commands, VkBuffer target) const override;
    void record_copy_from(VkCommandBuffer commands, VkBuffer source) const override;
    void record_transition(VkCommandBuffer commands, const vulkan::Transition& change) const override;
};

struct BufferState final : Resource {
    using Resource::Resource;

    BufferDesc desc;
    bool is_wrapped = false;  ///< The library's own have the transfer usages, whatever `desc` says.

    /// Throws unless an upload of that many bytes fits.
    void require_room(std::size_t bytes, std::size_t offset) const;
    [[nodiscard]] bool takes_copies() const override {
        return !is_wrapped || (desc.usage & VK_BUFFER_USAGE_TRANSFER_DST_BIT) != 0;
    }
    void record_copy_to(VkCommandBuffer commands, VkBuffer target) const override;
    void record_copy_from(VkCommandBuffer commands, VkBuffer source) const override;
    void record_transition(VkCommandBuffer commands, const vulkan::Transition& change) const override;
};

/// "image 'scene'", or what it is if it has no name.
std::string label_for(const ImageDesc& desc);
/// The same, and throws if the size is past the library's limits.
std::string label_for(const BufferDesc& desc);
/// A HostImage of the same size and name.
ImageDesc host_desc(const ImageDesc& desc, VkFormat format);

/// Queues a copy of `bytes` into a new buffer, which `record` takes on from there.
void stage_upload(Resource& resource, std::span<const std::byte> bytes,
                  const std::function<void(VkCommandBuffer, VkBuffer)>& record);
void download(Resource& resource, std::span<std::byte> to);

}  // namespace texelink::detail
