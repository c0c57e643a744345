#pragma once

#include <glm/vec2.hpp>

#include "inspector/sheet.hpp"
#include "inspector/tone.hpp"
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

/// What a pane shows at one place.
struct Spot {
    Sheet sheet;
    glm::ivec2 place;
    std::optional<glm::ivec2> own{};  ///< The place on the sheet that addressing makes of it. Empty for the border.
    TexelIndex texel{};
    Texel value{};
};

/// A sheet on the screen.
struct Pane {
    Sheet sheet;
    Area clip;
    glm::vec2 origin;  ///< Where the sheet's corner lies.
    float zoom;        ///< Units a texel.
    Tone tone{};
    std::array<Edge, 2> address{};
    Texel border{};

    [[nodiscard]] glm::vec2 to_screen(glm::vec2 place) const { return origin + zoom * place; }
    [[nodiscard]] glm::vec2 to_sheet(glm::vec2 point) const { return (point - origin) / zoom; }
    /// Empty where it shows nothing.
    [[nodiscard]] std::optional<Spot> spot_at(glm::ivec2 place) const;
};

inline glm::vec2 size_of(const Sheet& sheet) { return {sheet.size().width, sheet.size().height}; }
/// A whole sheet, as large as fits in the middle of an area.
Pane fitted(const Sheet& sheet, Area area);

/// Draws panes, and keeps their sheets on the device for as long as they are shown.
class Canvas {
public:
    explicit Canvas(Context& context);

    /// Outside a render pass. Throws if the device cannot hold a sheet, and then shows none.
    void show(std::vector<Pane> panes);
    /// `density` is pixels a unit.
    void draw(RenderPass& pass, float density) const;

private:
    /// What is put on the device: a sheet, or with `ids` a colour for each value of that channel.
    struct Content {
        Sheet sheet;
        std::optional<Channels> ids;

        static Content of(const Pane& pane);
        bool operator==(const Content&) const = default;
    };
    struct Loaded {
        Content content;
        Image image;
    };

    Context& context_;
    Pipeline pipeline_;
    std::vector<Pane> panes_;
    std::vector<Loaded> loaded_;
};

}  // namespace texelink::inspector
