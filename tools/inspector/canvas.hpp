#pragma once

#include <glm/vec2.hpp>

#include "inspector/sheet.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::inspector {

/// In the interface's units, from the window's top left corner.
struct Area {
    glm::vec2 min{};
    glm::vec2 max{};

    [[nodiscard]] glm::vec2 size() const { return max - min; }
    [[nodiscard]] glm::vec2 middle() const { return 0.5F * (min + max); }
    [[nodiscard]] bool holds(glm::vec2 point) const {
        return point.x >= min.x && point.y >= min.y && point.x < max.x && point.y < max.y;
    }
};

/// How values become brightness.
struct Tone {
    Channels channel = Channels::rgb;
    float low = 0;
    float high = 1;
    float exposure = 0;
    bool marks = false;
};

/// A sheet on the screen.
struct Pane {
    Sheet sheet;
    Area clip;
    glm::vec2 origin;  ///< Where the sheet's corner lies.
    float zoom;        ///< Units a texel.
    Tone tone{};
    std::optional<Sheet> minus{};  ///< If given, the pane shows the difference from it.

    [[nodiscard]] glm::vec2 to_screen(glm::vec2 place) const { return origin + zoom * place; }
    [[nodiscard]] glm::vec2 to_sheet(glm::vec2 point) const { return (point - origin) / zoom; }
};

/// Draws panes, and keeps their sheets on the device for as long as they are shown.
class Canvas {
public:
    explicit Canvas(Context& context);

    /// Outside a render pass. Throws if the device cannot hold a sheet, and then shows none.
    void show(std::vector<Pane> panes);
    /// `density` is pixels a unit.
    void draw(RenderPass& pass, float density) const;

private:
    struct Loaded {
        Sheet sheet;
        Image image;
    };

    [[nodiscard]] const Image& image_of(const Sheet& sheet) const;

    Context& context_;
    Pipeline pipeline_;
    std::vector<Pane> panes_;
    std::vector<Loaded> loaded_;
};

}  // namespace texelink::inspector
