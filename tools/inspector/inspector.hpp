#pragma once

#include <future>

#include "inspector/canvas.hpp"
#include "inspector/reader.hpp"
#include "inspector/state.hpp"

namespace texelink::inspector {

/// A value that takes a pass over a whole image, worked out on another thread. It lags behind its key.
template <class Key, class Value>
class Lazy {
public:
    /// Null until there has been a value. With `wait`, it is the one for this key.
    template <class Work>
    const Value* get(const Key& key, bool wait, const Work& work) {
        collect(wait);
        if (key_ != key && !pending_.valid()) {
            key_ = key;
            pending_ = std::async(std::launch::async, work);
        }
        collect(wait);
        return value_ ? &*value_ : nullptr;
    }
    [[nodiscard]] bool working() const {
        return pending_.valid() && pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
    }

private:
    void collect(bool wait) {
        if (pending_.valid() && (wait || !working())) value_ = pending_.get();
    }

    std::optional<Key> key_;
    std::optional<Value> value_;
    std::future<Value> pending_;
};

/// A texel under the pointer.
struct Spot {
    Sheet sheet;
    TexelIndex texel;
};

/// The image in view: where it lies, what the pointer does to it, and its figures.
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

    [[nodiscard]] const std::optional<Sheet>& sheet() const { return sheet_; }
    /// Under the pointer, or else the picked one.
    [[nodiscard]] const std::optional<Spot>& spot() const { return spot_; }
    [[nodiscard]] const Tone& tone() const { return tone_; }
    /// In pixels a texel.
    [[nodiscard]] float zoom() const { return zoom_; }
    /// Whether a difference is in view, which statistics() then describes.
    [[nodiscard]] bool subtracts(const Look& look) const;
    [[nodiscard]] bool working() const { return statistics_.working() || difference_.working(); }

    // Each is null while it is being worked out, and where it does not apply.
    const Statistics* statistics(const Look& look);
    const Difference* difference();

private:
    std::vector<Pane> lay_out(const Look& look, Area area);
    void follow_pointer(State& state, const std::vector<Pane>& panes, Area area);
    void drag(State& state, const Pane& pane, glm::vec2 by, bool steering);

    bool patient_;
    std::optional<Sheet> sheet_;
    std::optional<Sheet> other_;
    std::optional<Spot> spot_;
    Tone tone_;
    float zoom_ = 1;
    bool held_ = false;  ///< A button went down on the image.
    bool wiping_ = false;
    glm::vec2 remainder_{};  ///< Of a drag, on parameters that move in steps.
    Lazy<std::pair<std::vector<Sheet>, Channels>, Statistics> statistics_;
    Lazy<std::pair<Sheet, Sheet>, Difference> difference_;
};

/// Each texel's values, once its square is large enough for them.
void print_values(const Pane& pane);

}  // namespace texelink::inspector
