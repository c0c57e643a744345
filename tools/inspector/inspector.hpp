#pragma once

#include <tuple>

#include "inspector/canvas.hpp"
#include "inspector/difference.hpp"
#include "inspector/lazy.hpp"
#include "inspector/narrowing.hpp"
#include "inspector/reader.hpp"
#include "inspector/state.hpp"

namespace texelink::inspector {

/// The image in view: what is made of it, where it lies, what the pointer does to it, and its figures.
class Inspector {
public:
    /// With `patient`, figures are waited for, so that a screenshot has them.
    explicit Inspector(bool patient) : patient_(patient) {}

    /// Handles the pointer and draws the overlays. Returns the panes for the canvas.
    std::vector<Pane> update(State& state, const Result& result, Area area);
    /// About the middle of the view.
    void zoom_by(Look& look, float factor) const;
    /// In pixels a texel; 0 fits the image.
    void zoom_to(Look& look, float zoom) const;

    // These pick a texel and bring it into view, and return what to tell the user.
    /// The next NaN or infinity after the pick, in any layer; with a `direction` of -1, the one before.
    std::string go_to_odd_value(Look& look, const Result& result, int direction) const;
    /// The largest error, or with nothing to compare with the largest magnitude. Each call in a row gives the next.
    std::string go_to_largest(Look& look);

    /// What is shown: the image, what a narrow format makes of it, or a difference.
    [[nodiscard]] const std::optional<Sheet>& sheet() const { return sheet_; }
    /// What that is compared with: Look::with, or else the original of a narrow format.
    [[nodiscard]] const std::optional<Sheet>& other() const { return other_; }
    /// Under the pointer, or else the picked one.
    [[nodiscard]] const std::optional<Spot>& spot() const { return spot_; }
    /// The values that a narrowed or subtracted spot comes from, each with its name.
    [[nodiscard]] std::vector<std::pair<std::string, Spot>> operands() const;
    /// The texel to explain, if any.
    [[nodiscard]] const std::optional<Pick>& pick() const { return pick_; }
    [[nodiscard]] const Tone& tone() const { return tone_; }
    [[nodiscard]] bool fitting() const { return fitting_; }
    /// In pixels a texel.
    [[nodiscard]] float zoom() const { return zoom_; }
    /// Whether a difference is in view, which statistics() then describes.
    [[nodiscard]] bool subtracts() const { return subtracts_; }
    /// Whether there is anything beyond the sheet's edges for an address mode to give.
    [[nodiscard]] bool can_address() const;
    [[nodiscard]] bool working() const { return lagging() || statistics_.working() || agreement_.working(); }
    /// Whether the picture itself is still that of earlier settings.
    [[nodiscard]] bool lagging() const { return narrowing_.working() || difference_.working(); }
    /// Why a preview or a difference could not be made. Empty if it could.
    [[nodiscard]] std::string error() const;

    // Each is null while it is first worked out, and where it does not apply.
    const Statistics* statistics(const Look& look);
    const Agreement* agreement(const Look& look);
    [[nodiscard]] const Narrowed* narrowed_sheet() const { return narrowed_; }

private:
    void derive(const Look& look, const Result& result);
    void choose_tone(const Look& look, const Result& result);
    [[nodiscard]] Pane place(const Sheet& sheet, const Look& look, Area area) const;
    std::vector<Pane> lay_out(const Look& look, Area area);
    void annotate(const Pane& pane, const Look& look, const Result& result) const;
    void follow_pointer(State& state, const std::vector<Pane>& panes, Area area);
    void drag(State& state, const Pane& pane, glm::vec2 by, bool steering);
    /// From a point of any pane to the sheet in view.
    [[nodiscard]] glm::ivec2 place_at(const Pane& pane, glm::vec2 point) const;

    enum class Grip : std::uint8_t { none, picture, wipe, region };

    bool patient_;
    std::optional<Sheet> sheet_;
    std::optional<Sheet> first_;  ///< `sheet_` before any subtraction.
    std::optional<Sheet> other_;
    std::array<std::string, 2> names_;  ///< Of those two.
    const Narrowed* narrowed_ = nullptr;
    bool subtracts_ = false;
    std::optional<Spot> spot_;
    std::optional<Pick> pick_;
    Tone tone_;
    bool fitting_ = false;
    float zoom_ = 1;
    Grip grip_ = Grip::none;
    glm::vec2 remainder_{};  ///< Of a drag, on parameters that move in steps.
    std::optional<glm::ivec2> last_largest_;
    Lazy<std::pair<Sheet, Narrowing>, Narrowed> narrowing_;
    Lazy<std::tuple<Sheet, Sheet, Metric>, Sheet> difference_;
    Lazy<std::tuple<Sheet, Channels, Region, Spacing>, Statistics> statistics_;
    Lazy<std::tuple<Sheet, Sheet, Channels, Region>, Agreement> agreement_;
};

}  // namespace texelink::inspector
