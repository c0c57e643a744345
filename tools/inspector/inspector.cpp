#include "inspector/inspector.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>

#include "inspector/widgets.hpp"

namespace texelink::inspector {
namespace {

glm::vec2 size_of(const Sheet& sheet) { return {sheet.size().width, sheet.size().height}; }
float density() { return ImGui::GetIO().DisplayFramebufferScale.x; }
float limited_zoom(float zoom) { return std::clamp(zoom, 1.0F / 256, 512.0F); }

/// `like` is the sheet that the look's zoom and centre count in; `sheet` is stretched to its width.
Pane place(const Sheet& sheet, const Sheet& like, const Look& look, Area area) {
    const glm::vec2 room = area.size() / size_of(like);
    const float zoom = look.zoom > 0 ? limited_zoom(look.zoom) / density() : std::max(std::min(room.x, room.y), 1e-6F);
    const glm::vec2 centre = look.zoom > 0 ? glm::vec2(look.x, look.y) : 0.5F * size_of(like);
    return {sheet, area, glm::round(area.middle() - zoom * centre), zoom * size_of(like).x / size_of(sheet).x};
}

void draw_labels(const Pane& pane, const Report& report) {
    for (const Label& label : report.labels)
        plate(*ImGui::GetBackgroundDrawList(), pane.to_screen({label.x, label.y}) + 0.3F * em(), label.text);
}

void draw_pick(const Pane& pane, const Look& look) {
    const glm::vec2 middle = pane.to_screen(glm::vec2(look.pick_x, look.pick_y) + 0.5F);
    const float reach = std::max(pane.zoom / 2, 0.4F * em());
    outline(*ImGui::GetBackgroundDrawList(), middle, reach, colors::accent);
}

}  // namespace

void print_values(const Pane& pane) {
    if (pane.zoom < 3.4F * em()) return;
    ImDrawList& list = *ImGui::GetBackgroundDrawList();
    const std::uint32_t channels = format_info(pane.sheet.image().desc().format).channels;
    const float height = std::min(pane.zoom / 4.6F, em());
    const glm::ivec2 first(glm::floor(glm::clamp(pane.to_sheet(pane.clip.min), glm::vec2(0), size_of(pane.sheet))));
    const glm::ivec2 last(glm::floor(glm::clamp(pane.to_sheet(pane.clip.max), glm::vec2(-1), size_of(pane.sheet))));
    for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) {
            const std::optional<TexelIndex> texel = pane.sheet.texel_at(x, y);
            if (!texel) continue;
            const Texel value = pane.sheet.image().get(*texel);
            const std::optional<TexelIndex> twin = pane.minus ? pane.minus->texel_at(x, y) : std::nullopt;
            const glm::vec2 middle = pane.to_screen(glm::vec2(x, y) + 0.5F);
            const glm::vec2 half(std::min(0.45F * pane.zoom, 2.4F * height), height * static_cast<float>(channels) / 2);
            list.AddRectFilled(im(middle - half), im(middle + half), IM_COL32(0, 0, 0, 150), 3);
            for (std::uint32_t c = 0; c < channels; ++c) {
                const std::string text =
                    number_text(twin ? std::fabs(value[c] - pane.minus->image().get(*twin)[c]) : value[c],
                                pane.zoom > 5 * em() ? 4 : 3);
                const float width = ImGui::CalcTextSize(text.c_str()).x * height / em();
                list.AddText(ImGui::GetFont(), height,
                             {middle.x - width / 2, middle.y - half.y + height * static_cast<float>(c)},
                             channels == 1 ? colors::text : colors::channels.at(c), text.c_str());
            }
        }
    }
}

bool Inspector::subtracts(const Look& look) const {
    return sheet_ && other_ && look.compare == Comparison::difference && other_->size() == sheet_->size();
}

const Statistics* Inspector::statistics(const Look& look) {
    if (!sheet_) return nullptr;
    std::vector sheets{*sheet_};
    if (subtracts(look)) sheets.push_back(*other_);
    return statistics_.get({sheets, look.channel}, patient_, [sheets, channel = look.channel] {
        return sheets.size() == 1 ? sheets[0].statistics(channel) : sheets[0].statistics(channel, sheets[1]);
    });
}

const Difference* Inspector::difference() {
    if (!sheet_ || !other_ || sheet_->size() != other_->size()) return nullptr;
    return difference_.get({*sheet_, *other_}, patient_,
                           [a = *sheet_, b = *other_] { return compare(*a.pixels(), *b.pixels()); });
}

std::vector<Pane> Inspector::lay_out(const Look& look, Area area) {
    tone_ = {look.channel, look.low, look.high, look.exposure, look.marks};
    // From 0 to 1, an image of integers would be all white.
    const bool fits =
        look.fit || (format_info(sheet_->image().desc().format).is_integer() && look.low == 0 && look.high == 1);
    if (const Statistics* found = fits ? statistics(look) : nullptr) {
        tone_.low = subtracts(look) ? 0 : static_cast<float>(found->lowest);
        tone_.high = static_cast<float>(found->highest);
    }

    std::vector panes{
        place(other_ && look.compare == Comparison::flip && look.flipped ? *other_ : *sheet_, *sheet_, look, area)};
    if (subtracts(look)) panes[0].minus = other_;
    if (other_ && look.compare == Comparison::wipe) {
        panes.push_back(place(*other_, *sheet_, look, area));
        panes[0].clip.max.x = panes[1].clip.min.x =
            std::round(std::lerp(area.min.x, area.max.x, std::clamp(look.wipe, 0.0F, 1.0F)));
    } else if (other_ && look.compare == Comparison::side) {
        const float middle = std::round(area.middle().x);
        panes = {place(*sheet_, *sheet_, look, {area.min, {middle, area.max.y}}),
                 place(*other_, *sheet_, look, {{middle, area.min.y}, area.max})};
    }
    for (Pane& pane : panes) pane.tone = tone_;
    zoom_ = panes[0].zoom * density() * size_of(panes[0].sheet).x / size_of(*sheet_).x;
    return panes;
}

void Inspector::zoom_by(Look& look, float factor) const {
    if (!sheet_) return;
    if (look.zoom == 0) {
        look.x = size_of(*sheet_).x / 2;
        look.y = size_of(*sheet_).y / 2;
    }
    look.zoom = limited_zoom((look.zoom > 0 ? look.zoom : zoom_) * factor);
}

void Inspector::zoom_to(Look& look, float zoom) const {
    // A fitted image has no centre yet, and this gives it one.
    zoom_by(look, 1);
    look.zoom = zoom;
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
    const bool over = area.holds(pointer) && !io.WantCaptureMouse;
    const Pane& pane = panes.back().clip.holds(pointer) ? panes.back() : panes[0];
    const bool on_wipe =
        over && other_ && look.compare == Comparison::wipe && std::fabs(pointer.x - panes[0].clip.max.x) < em() / 2;
    if (on_wipe) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Left) || ImGui::IsMouseClicked(ImGuiMouseButton_Right)) {
        held_ = over;
        wiping_ = on_wipe;
    }
    const bool right = ImGui::IsMouseDragging(ImGuiMouseButton_Right);
    if (held_ && wiping_ && ImGui::IsMouseDown(ImGuiMouseButton_Left)) {
        look.wipe = std::clamp((pointer.x - area.min.x) / area.size().x, 0.0F, 1.0F);
    } else if (held_ && (right || ImGui::IsMouseDragging(ImGuiMouseButton_Left))) {
        drag(state, pane, vec(io.MouseDelta), right || look.zoom == 0);
    }
    if (!over) return;

    const glm::ivec2 place(glm::floor(pane.to_sheet(pointer)));
    if (const std::optional<TexelIndex> texel = pane.sheet.texel_at(place.x, place.y)) spot_ = {pane.sheet, *texel};
    const bool clicked = ImGui::IsMouseReleased(ImGuiMouseButton_Left) &&
                         glm::length(vec(ImGui::GetMouseDragDelta(ImGuiMouseButton_Left))) == 0;
    if (clicked && held_ && !wiping_) {
        look.unpick();
        const glm::ivec2 own(glm::floor(pane.to_sheet(pointer) * size_of(*sheet_).x / size_of(pane.sheet).x));
        if (sheet_->texel_at(own.x, own.y)) {
            look.pick_x = own.x;
            look.pick_y = own.y;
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

std::vector<Pane> Inspector::update(State& state, const Result& result, Area area) {
    const Look& look = state.look;
    sheet_.reset();
    other_.reset();
    spot_.reset();
    if (const auto image = result.read(look.image)) sheet_.emplace(image, look);
    if (const auto image = look.with.empty() ? nullptr : result.read(look.with)) other_.emplace(image, look);
    if (!sheet_) return {};
    if (const std::optional<TexelIndex> texel = sheet_->texel_at(look.pick_x, look.pick_y)) spot_ = {*sheet_, *texel};
    follow_pointer(state, lay_out(look, area), area);

    const std::vector<Pane> panes = lay_out(look, area);
    ImDrawList& list = *ImGui::GetBackgroundDrawList();
    for (const Pane& pane : panes) {
        list.PushClipRect(im(pane.clip.min), im(pane.clip.max));
        print_values(pane);
        const bool own = pane.sheet == *sheet_;
        if (&pane.sheet.image() == result.read("").get()) draw_labels(pane, result.report);
        if (own && look.picked()) draw_pick(pane, look);
        if (other_) {
            const std::string name = result.find(own ? look.image : look.with)->name;
            plate(list, {pane.clip.min.x + 0.5F * em(), pane.clip.max.y - 1.8F * em()},
                  pane.minus ? "|" + name + " - " + look.with + "|" : name, colors::accent);
        }
        list.PopClipRect();
    }
    if (panes.size() > 1)
        list.AddLine(im(panes[1].clip.min), {panes[1].clip.min.x, area.max.y}, colors::text, em() / 8);
    return panes;
}

}  // namespace texelink::inspector
