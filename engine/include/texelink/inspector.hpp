#pragma once

/// @file
/// The inspector, inside your own program. Link `texelink::inspector`.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "texelink/context.hpp"
#include "texelink/tensor_desc.hpp"

namespace texelink {

namespace inspector {
class Live;
}

/// Options for a LiveInspector.
struct InspectorOptions {
    std::string title = "texelink";  ///< Of its window, or of its window in Dear ImGui.
    Extent size{1100, 640};          ///< At first.
    /// The Vulkan device, validation and log of the context that it makes to draw itself with.
    ContextOptions display{};
};

/// Numbers in ordinary memory, to be shown as they are, with no sRGB curve. A batch is laid out as tiles.
struct ShownTensor {
    TensorDesc desc{};  ///< It has no gaps, and an element at least.
    std::vector<std::byte> bytes{};
    /// Its last axes: "hwc", "chw", "hw", "wc" or "w", with or without an n in front. By default the shape decides.
    std::string layout{};
    /// "linear", "srgb", "signed", "false" (colour) or "ids". By default the values decide.
    std::string display{};
};

/// A tensor as the inspector would first show it, in RGBA8, at a pixel a texel. It needs no display.
[[nodiscard]] HostImage picture_of(Context& context, ShownTensor tensor);

/// Shows a context's images, buffers and passes as the program runs, and explains their pixels. It starts out closed.
/// Each call is a use of the context, and belongs outside its passes. A window also needs the main thread.
class LiveInspector {
public:
    /// Makes a texture for your Dear ImGui's back end from an RGBA8 picture, and returns its ImTextureID. That is drawn
    /// in every frame until the next call.
    using Upload = std::function<std::uint64_t(const HostImage& picture)>;

    /// It keeps the context alive, as an Image does.
    explicit LiveInspector(Context& context, InspectorOptions options = {});
    /// For what show() is given, alone.
    explicit LiveInspector(InspectorOptions options = {});
    LiveInspector(const LiveInspector&) = delete;
    LiveInspector(LiveInspector&&) noexcept;
    LiveInspector& operator=(const LiveInspector&) = delete;
    LiveInspector& operator=(LiveInspector&&) noexcept;
    ~LiveInspector();

    /// It appears at the next update.
    void open();
    /// Frees all that it has made. The user can close it too.
    void close();
    [[nodiscard]] bool is_open() const;

    /// Lists an image of the host's, in place of the last one with that name. Any thread may call this.
    void show(const std::string& name, HostImage image);
    /// The same for a tensor. Throws if its layout does not suit its shape.
    void show(const std::string& name, ShownTensor tensor);

    // Call one of these once a frame. While it is closed they do nothing. If one throws, it is closed.
    /// Keeps it in a window of its own. This handles GLFW's events, those of your own windows too.
    void update_window();
    /// Keeps it in a window of your current Dear ImGui context, between NewFrame() and Render(). A back end that has
    /// ImGuiBackendFlags_RendererHasTextures needs no `upload`.
    void update_imgui(const Upload& upload = {});

    /// Opens it in a window of its own, and returns when the user closes that.
    void wait();

private:
    [[nodiscard]] inspector::Live& live() const;

    std::unique_ptr<inspector::Live> live_;
};

}  // namespace texelink
