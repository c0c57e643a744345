#pragma once

#include <memory>
#include <optional>

#include "inspector/desk.hpp"
#include "texelink/inspector.hpp"

namespace texelink::inspector {

struct LentTexture;

/// A window in the application's Dear ImGui that shows the interface as one picture, and puts its input on a desk. So
/// the application's back end has only to draw a texture, and its fonts and style are left alone.
class GuestWindow {
public:
    /// Throws unless the current context can be given a picture.
    static void require_textures(const LiveInspector::Upload& upload);

    /// Shows this from the next draw() on.
    void set_picture(HostImage picture);
    /// Within a frame of the current context. Returns the pixels that there is room for, or nothing if the user has
    /// closed the window.
    std::optional<Extent> draw(const InspectorOptions& options, Desk& desk, const LiveInspector::Upload& upload);

private:
    void draw_picture(glm::vec2 corner, float density, const LiveInspector::Upload& upload);

    std::optional<HostImage> picture_;
    std::uint64_t uploaded_ = 0;
    bool is_new_ = false;
    std::weak_ptr<LentTexture> lent_;
};

}  // namespace texelink::inspector
