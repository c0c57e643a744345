#pragma once

// What stands behind the public owners.

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/executor.hpp"
#include "interop/sampler_cache.hpp"
#include "ptx/signature.hpp"
#include "texelink/context.hpp"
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

enum class Effect : std::uint8_t { reads, writes };

/// What a command buffer of the library's, which may still be open, does with a resource.
struct RecordedUse {
    std::uint64_t recording;
    Effect effect;
};

/// An image or a buffer. `side` comes last, so the executor lets go before Vulkan's memory is freed.
struct Resource : std::enable_shared_from_this<Resource> {
    explicit Resource(Core& owner) : core(owner) {}
    Resource(const Resource&) = delete;
    Resource& operator=(const Resource&) = delete;
    virtual ~Resource() = default;

    Core& core;
    std::string label;  ///< For messages: "image 'scene'".
    Transport transport = Transport::none;
    std::string reason;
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
    std::unique_ptr<ExecutorResource> side;

    /// Throws if a pass has it, or if it was made by another context.
    void require_vulkan_owns(const Core& user, std::string_view action) const;
    /// Before a use is recorded into `commands`: submits the open frames whose work on it must come first, or throws if
    /// one cannot be. `action` goes into the message, as in "downloaded".
    void order_use(VkCommandBuffer commands, Effect effect, std::string_view action);
    /// The same for work that is submitted at once, which also throws if it would pass the application's commands.
    void order_use_now(Effect effect, std::string_view action);
    void require_application_submitted(std::string_view action) const;
    /// Throws if it has the transport none.
    ExecutorResource& executor_side() const;
    /// The cached texture object for this state.
    LeasedTexture texture_object(const Sampler& sampler, VkFormat format, Geometry geometry);

    virtual void record_copy(VkCommandBuffer commands, VkBuffer other, bool to_other) const = 0;
    /// Records a change of owner for the memory that CUDA has imported.
    virtual void record_transfer(VkCommandBuffer commands, const vulkan::Transition& change) const = 0;
    /// Appends its entry, with the contents that the executor sees now.
    virtual void capture(Capture& into, bool writable) const = 0;
};

struct ImageState final : Resource {
    using Resource::Resource;

    ImageDesc desc;
    std::vector<VkBufferImageCopy> regions;  ///< For a copy to or from packed bytes.
    std::map<std::uint32_t, std::uint64_t> surfaces;
    vulkan::DeviceBuffer depth_bounce;

    vulkan::Owned<VkImageView> view;
    std::map<std::pair<std::uint32_t, std::uint32_t>, vulkan::Owned<VkImageView>> slice_views;

    void record_copy(VkCommandBuffer commands, VkBuffer other, bool to_other) const override;
    void record_transfer(VkCommandBuffer commands, const vulkan::Transition& change) const override;
    void capture(Capture& into, bool writable) const override;
};

struct BufferState final : Resource {
    using Resource::Resource;

    BufferDesc desc;

    void record_copy(VkCommandBuffer commands, VkBuffer other, bool to_other) const override;
    void record_transfer(VkCommandBuffer commands, const vulkan::Transition& change) const override;
    void capture(Capture& into, bool writable) const override;
};

struct ModuleState {
    Core& core;
    std::string text;
    std::shared_ptr<const ptx::Module> parsed;
    std::unique_ptr<ExecutorModule> side;
    std::vector<Sampler> samplers{};                     ///< The separate samplers that its kernels were last given.
    std::map<std::string, std::size_t> sampler_slots{};  ///< Into those, by the parameter or variable.
    std::set<std::string> warned{};
    std::map<std::string, std::size_t, std::less<>> variables{};  ///< Those that have been looked up by name.
    /// On a GPU, the first contents of each variable that begins with addresses of other variables or of functions.
    std::map<std::size_t, std::vector<std::byte>> as_loaded{};

    /// Empty for a variable that the executor does not hold.
    [[nodiscard]] std::optional<std::vector<std::byte>> read_variable(std::size_t index) const;
    /// Fills `as_loaded`.
    void note_initial_pointers();
    /// Logs each distinct warning once.
    void warn(const std::string& warning);
};

struct KernelState {
    std::shared_ptr<ModuleState> module;
    const ptx::Function& function;
    ptx::Signature signature;
    std::unique_ptr<ExecutorKernel> side;
    /// Whether it may run a sust.p whose surface does not come straight from a parameter.
    bool has_untraced_formatted_store = false;
};

/// The library's way past the private parts of its public classes.
struct Access {
    template <class Public, class State>
    static Public make(std::shared_ptr<Core> core, std::shared_ptr<State> state) {
        Public owner;
        owner.core_ = std::move(core);
        owner.state_ = std::move(state);
        return owner;
    }
    template <class State>
    static const std::shared_ptr<State>& state(const Owner<State>& owner) {
        if (!owner) throw_empty();
        return owner.state_;
    }
    static Context context(std::shared_ptr<Core> core) { return Context(std::move(core)); }
    static const std::shared_ptr<Core>& core(const Context& context) {
        if (!context.core_) throw_empty();
        return context.core_;
    }

    template <class View>
    static View view(Resource& resource, const ImageHandle& data, std::shared_ptr<const void> lease = {}) {
        View made;
        made.lease_ = std::move(lease);
        made.data_ = data;
        made.resource_ = resource.weak_from_this();
        return made;
    }
    static DevicePointer pointer(Resource& resource, std::uint64_t address) {
        DevicePointer made;
        made.address_ = address;
        made.resource_ = resource.weak_from_this();
        return made;
    }
    template <bool IsSurface>
    static const ImageHandle& data(const ImageView<IsSurface>& view) {
        return view.data_;
    }
    template <class View>
    static std::shared_ptr<Resource> resource(const View& view) {
        return view.resource_.lock();
    }

    template <class T>
    static const T& value(const Argument& argument) {
        return *static_cast<const T*>(argument.value_);
    }
    static std::span<const std::byte> bytes(const Argument& argument) {
        return {static_cast<const std::byte*>(argument.value_), argument.size_};
    }
    static std::size_t number_size(const Argument& argument) { return argument.number_size_; }
};

/// Tries the transports that `wanted` allows, in order, until `attempt` does not throw; then sets the resource's
/// transport and reason. `attempt` creates the Vulkan side in the placements that it is given, and attaches it.
struct Route {
    Transport transport;
    vulkan::Placement own;
    std::optional<vulkan::Placement> staging;
    bool demanded = false;
};
void choose_transport(Resource& resource, Transport wanted, bool is_image,
                      const std::function<void(const Route&)>& attempt);
/// Creates the staging buffer that the route needs, and describes the memory that the executor gets.
Backing back(Resource& resource, const Route& route, const vulkan::Memory& own, std::size_t packed_size);

/// Throws ErrorCode::unsupported unless CUDA and Vulkan agree on where a shared image's texels are. The first image of
/// each kind is tested, which leaves its contents undefined.
void prove_layout(ImageState& image);

/// Queues a copy of `bytes` into a new buffer, which `record` takes on from there.
void stage_upload(Resource& resource, std::span<const std::byte> bytes,
                  const std::function<void(VkCommandBuffer, VkBuffer)>& record);
void download(Resource& resource, std::span<std::byte> to);

}  // namespace texelink::detail
