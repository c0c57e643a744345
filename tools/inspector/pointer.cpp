// What the pointer does to the picture.

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "inspector/inspector.hpp"
#include "inspector/widgets.hpp"

namespace texelink::inspector {

glm::ivec2 Inspector::place_at(const Pane& pane, glm::vec2 point) const {
    return glm::floor(pane.to_sheet(point) * size_of(*sheet_).x / size_of(pane.sheet).x);
}

void Inspector::drag(State& state, const Pane& pane, glm::vec2 by, bool steering) {
    Look& look = state.look;
    const Drag& binding = state.subject.drag;
    const glm::vec2 heights = by / (pane.zoom * size_of(pane.sheet).y);
    if (steering && sheet_->is_look_around()) {
        look.yaw = std::remainder(look.yaw - 77 * heights.x, 360.0F);
        look.pitch = std::clamp(look.pitch + 77 * heights.y, -90.0F, 90.0F);
    } else if (steering && !binding.across.empty()) {
        const auto nudge = [&](const std::string& name, double amount, float& remainder) {
            Parameter& parameter = *state.settings.find(name);
            const double wanted = parameter.value + amount + remainder;
            parameter.set(name == "yaw" ? std::remainder(wanted, 360) : wanted);
            remainder = parameter.step > 0 ? static_cast<float>(std::remainder(wanted, parameter.step)) : 0;
        };
        nudge(binding.across, binding.across_rate * heights.x, remainder_.x);
        nudge(binding.down, binding.down_rate * heights.y, remainder_.y);
    } else {
        zoom_by(look, 1);
        look.x -= by.x * density() / look.zoom;
        look.y -= by.y * density() / look.zoom;
    }
}

void Inspector::follow_pointer(State& state, const std::vector<Pane>& panes, Area area) {
    const ImGuiIO& io = ImGui::GetIO();
    Look& look = state.look;
    const glm::vec2 pointer = vec(io.MousePos);
    const bool over = pointer_over(area);
    const auto pane_at = [&](glm::vec2 point) -> const Pane& {
        return panes.back().clip.holds(point) ? panes.back() : panes[0];
    };
    const Pane& pane = pane_at(pointer);
    const bool on_wipe =
        over && other_ && look.compare == Comparison::wipe && std::fabs(pointer.x - panes[0].clip.max.x) < em() / 2;
    if (on_wipe) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Left) || ImGui::IsMouseClicked(ImGuiMouseButton_Right)) {
        grip_ = over ? Grip::picture : Grip::none;
        if (on_wipe) grip_ = Grip::wipe;
        if (over && io.KeyShift) grip_ = Grip::region;
    }
    const bool left = ImGui::IsMouseDragging(ImGuiMouseButton_Left);
    const bool right = ImGui::IsMouseDragging(ImGuiMouseButton_Right);
    if (grip_ == Grip::wipe && ImGui::IsMouseDown(ImGuiMouseButton_Left)) {
        look.wipe = std::clamp((pointer.x - area.min.x) / area.size().x, 0.0F, 1.0F);
    } else if (grip_ == Grip::region && left) {
        const glm::vec2 start = vec(io.MouseClickedPos[ImGuiMouseButton_Left]);
        const auto corner = [&](glm::vec2 point) {
            return glm::clamp(place_at(pane_at(start), point), glm::ivec2(0), glm::ivec2(size_of(*sheet_)) - 1);
        };
        const glm::ivec2 first = glm::min(corner(start), corner(pointer));
        const glm::ivec2 size = glm::abs(corner(start) - corner(pointer)) + 1;
        look.region = {first.x, first.y, size.x, size.y};
    } else if (grip_ == Grip::picture && (left || right)) {
        drag(state, pane, vec(io.MouseDelta), right || look.zoom == 0);
    }
    if (!over) return;

    spot_ = pane.spot_at(glm::floor(pane.to_sheet(pointer)));
    if (clicked(area) && grip_ == Grip::region) look.region = {};
    if (clicked(area) && grip_ == Grip::picture) {
        look.unpick();
        const std::optional<Spot> own = place(*sheet_, look, area).spot_at(place_at(pane, pointer));
        if (own && own->own) {
            look.pick_x = own->own->x;
            look.pick_y = own->own->y;
        }
    }
    if (io.MouseWheel != 0) {
        const glm::vec2 from_middle =
            density() * (pointer - (look.compare == Comparison::side ? pane.clip : area).middle());
        zoom_by(look, std::exp2(io.MouseWheel / 2));
        look.x += from_middle.x * (1 / zoom_ - 1 / look.zoom);
        look.y += from_middle.y * (1 / zoom_ - 1 / look.zoom);
    }
}

}  // namespace texelink::inspector
