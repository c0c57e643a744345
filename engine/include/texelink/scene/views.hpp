#pragma once

/// @file
/// Drawing a scene with many cameras at once.

#include <memory>
#include <string>
#include <vector>

#include "texelink/render/renderer.hpp"
#include "texelink/scene/environment.hpp"
#include "texelink/scene/scene.hpp"

namespace texelink {

/// What a camera can give. All but `color` are sampled at the pixel's centre, and are 0 where nothing is hit.
enum class Output {
    color,   ///< The shaded picture.
    depth,   ///< r32_float: the distance along the camera's axis.
    normal,  ///< rgba32_float: the unit shading normal in the world, and 1.
    ids,     ///< r32_uint: 1 + the index of the node.
    motion,  ///< rg32_float: the position now less that in the previous frame, in pixels, right and down.
};
std::string_view to_string(Output output);

/// What Views::create() is to make.
struct ViewsDesc {
    Extent size{};
    std::uint32_t cameras = 1;
    std::vector<Output> outputs{Output::color};
    VkFormat color_format = VK_FORMAT_R8G8B8A8_SRGB;
    std::uint32_t samples = 1;     ///< Of `color`, for each pixel: 1, 4, 9 or 16.
    std::uint32_t anisotropy = 4;  ///< The most taps that a texture seen from the side gets: 1 to 16.
    std::string name = "color";    ///< Of the colour image, and of the pass that shades.

    bool operator==(const ViewsDesc&) const = default;
};

/// How `color` is lit and developed.
struct Shading {
    const Environment* environment = nullptr;  ///< Null for Environment::studio().
    float environment_gain = 1;
    float environment_turn = 0;  ///< About the y axis, in radians.
    float backdrop_blur = 0;     ///< As a roughness, from 0 to 1.
    float light_gain = 1;        ///< Of the scene's own lights.
    float exposure = 0;          ///< In stops.
    bool tone_map = true;        ///< With Khronos's PBR Neutral curve. Otherwise the light is stored as it is.
};

/// The images of some cameras of one scene: a 2D array for each output, with a layer for each camera.
class Views {
public:
    /// It keeps the scene's data alive.
    static Views create(Context& context, Scene& scene, const ViewsDesc& desc);

    Views(const Views&) = delete;
    Views(Views&&) noexcept;
    Views& operator=(const Views&) = delete;
    Views& operator=(Views&&) noexcept;
    ~Views();

    /// Records the drawing and the shading of all the cameras. It becomes the previous frame of the next call; the
    /// first call has no motion.
    void render(Frame& frame, ListRef<Camera> cameras, const Shading& shading = {});
    /// Makes the scene as it is now, seen by these cameras, the previous frame. It draws nothing.
    void remember(Frame& frame, ListRef<Camera> cameras);

    /// Throws if the output was not asked for.
    [[nodiscard]] const Image& image(Output output) const;
    /// The outputs, and the images that they were worked out from, for looking at.
    [[nodiscard]] std::vector<const Image*> images() const;
    [[nodiscard]] const ViewsDesc& desc() const;

private:
    class State;
    explicit Views(std::unique_ptr<State> state);
    [[nodiscard]] State& state() const;

    std::unique_ptr<State> state_;
};

}  // namespace texelink
