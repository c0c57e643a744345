#include "inspector/widgets.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace texelink::inspector {
namespace {

constexpr ImU32 fill = IM_COL32(214, 128, 38, 135);
constexpr ImU32 hovered_fill = IM_COL32(214, 128, 38, 180);

glm::vec2 plate_padding() { return {0.4F * em(), 0.15F * em()}; }

}  // namespace

bool choose_from_list(const char* id, std::size_t& chosen, const std::vector<std::string>& names) {
    if (!ImGui::BeginCombo(id, chosen < names.size() ? names[chosen].c_str() : "", ImGuiComboFlags_HeightLarge))
        return false;
    // Only one list is open at a time.
    static thread_local std::array<char, 64> wanted;
    if (ImGui::IsWindowAppearing()) wanted = {};
    const bool searchable = names.size() > 20;
    if (searchable) {
        if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
        ImGui::SetNextItemWidth(22 * em());
        ImGui::InputTextWithHint("##search", "Search", wanted.data(), wanted.size());
        ImGui::BeginChild("names", {22 * em(), 21 * em()});
    }
    const ImGuiTextFilter filter(wanted.data());
    const std::size_t before = chosen;
    bool pressed = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (!filter.PassFilter(names[i].c_str())) continue;
        if (ImGui::Selectable(fmt::format("{}##{}", names[i], i).c_str(), i == before)) {
            chosen = i;
            pressed = true;
        }
        if (i == before && ImGui::IsWindowAppearing()) ImGui::SetScrollHereY();
    }
    if (searchable) ImGui::EndChild();
    if (searchable && pressed) ImGui::CloseCurrentPopup();
    ImGui::EndCombo();
    return chosen != before;
}

ImDrawList& overlay() { return *ImGui::GetBackgroundDrawList(); }

bool pointer_over(Area area) { return area.holds(vec(ImGui::GetIO().MousePos)) && !ImGui::GetIO().WantCaptureMouse; }

bool clicked(Area area, ImGuiMouseButton button) {
    const bool dragged = vec(ImGui::GetMouseDragDelta(button)) != glm::vec2(0);
    return ImGui::IsMouseReleased(button) && !dragged && pointer_over(area);
}

bool held(Area area) {
    const glm::vec2 start = vec(ImGui::GetIO().MouseClickedPos[ImGuiMouseButton_Left]);
    const bool on_canvas = pointer_over({glm::vec2(-1e9F), glm::vec2(1e9F)});
    return ImGui::IsMouseDown(ImGuiMouseButton_Left) && area.holds(start) && on_canvas;
}

void begin_panel(const char* name, Area area, ImGuiWindowFlags more) {
    ImGui::SetNextWindowPos(im(area.min));
    ImGui::SetNextWindowSize(im(area.size()));
    ImGui::Begin(name, nullptr,
                 more | ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove |
                     ImGuiWindowFlags_NoNav | ImGuiWindowFlags_NoFocusOnAppearing);
}

void paragraph(const std::string& text, ImU32 color) {
    ImGui::PushStyleColor(ImGuiCol_Text, color);
    ImGui::PushTextWrapPos();
    ImGui::TextUnformatted(text.c_str());
    ImGui::PopTextWrapPos();
    ImGui::PopStyleColor();
}

void heading(const std::string& text) {
    ImGui::Spacing();
    paragraph(text, colors::accent);
}

bool cell(const std::string& text, ImU32 color) {
    ImGui::TableNextColumn();
    ImGui::TextColored(ImGui::ColorConvertU32ToFloat4(color), "%s", text.c_str());
    return ImGui::IsItemHovered();
}

void row(const std::string& name, const std::string& help, bool highlighted) {
    const float start = ImGui::GetCursorPosX();
    ImGui::AlignTextToFramePadding();
    ImGui::TextColored(ImGui::ColorConvertU32ToFloat4(highlighted ? colors::accent : colors::dim), "%s", name.c_str());
    if (!help.empty() && ImGui::IsItemHovered()) ImGui::SetTooltip("%s", help.c_str());
    // A long name gets a line of its own.
    if (ImGui::GetItemRectSize().x < 5.6F * em()) ImGui::SameLine();
    ImGui::SetCursorPosX(start + 5.8F * em());
    ImGui::SetNextItemWidth(-1);
}

bool choose(const std::string& id, std::size_t& chosen, const std::vector<std::string>& names) {
    const auto count = static_cast<float>(names.size());
    float spare = ImGui::CalcItemWidth() + 1 - count;
    for (std::size_t i = 0; i < names.size() && spare > 0; ++i) spare -= ImGui::CalcTextSize(names[i].c_str()).x;
    ImGui::PushID(id.c_str());
    bool changed = false;
    if (spare < 0.55F * em() * count || names.size() > 6 || names.empty()) {
        changed = choose_from_list("##list", chosen, names);
    } else {
        ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, ImVec2(0, ImGui::GetStyle().FramePadding.y));
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (i > 0) ImGui::SameLine(0, 1);
            ImGui::PushStyleColor(ImGuiCol_Button, i == chosen ? fill : ImGui::GetColorU32(ImGuiCol_FrameBg));
            ImGui::PushStyleColor(ImGuiCol_ButtonHovered,
                                  i == chosen ? hovered_fill : ImGui::GetColorU32(ImGuiCol_FrameBgHovered));
            if (ImGui::Button(names[i].c_str(), {ImGui::CalcTextSize(names[i].c_str()).x + spare / count, 0})) {
                changed = chosen != i;
                chosen = i;
            }
            ImGui::PopStyleColor(2);
        }
        ImGui::PopStyleVar();
    }
    ImGui::PopID();
    return changed;
}

bool control(Parameter& parameter, bool highlighted) {
    row(parameter.name, parameter.help, highlighted);
    if (!parameter.choices.empty()) return choose_value(parameter.name, parameter.value, parameter.choices);
    const std::string id = "##" + parameter.name;
    const bool whole = parameter.step == 1;
    double value = parameter.value;
    bool changed = false;
    if (parameter.high - parameter.low > 1e5) {
        const auto speed = static_cast<float>(std::max(std::fabs(value) / 200, whole ? 0.1 : 0.002));
        changed = ImGui::DragScalar(id.c_str(), ImGuiDataType_Double, &value, speed, nullptr, nullptr,
                                    whole ? "%.0f" : "%.6g");
    } else {
        const glm::vec2 corner = vec(ImGui::GetCursorScreenPos());
        const auto share =
            static_cast<float>(std::clamp((value - parameter.low) / (parameter.high - parameter.low), 0.0, 1.0));
        ImGui::GetWindowDrawList()->AddRectFilled(
            im(corner),
            im(corner +
               glm::vec2(std::max(share * (ImGui::GetContentRegionAvail().x - 1), 3.0F), ImGui::GetFrameHeight())),
            fill, ImGui::GetStyle().FrameRounding);
        const char* fraction = parameter.high - parameter.low < 1 ? "%.3f" : "%.2f";
        changed = ImGui::SliderScalar(id.c_str(), ImGuiDataType_Double, &value, &parameter.low, &parameter.high,
                                      whole ? "%.0f" : fraction);
    }
    if (changed) parameter.set(value);
    return changed;
}

Area chart(float height) {
    const glm::vec2 corner = vec(ImGui::GetCursorScreenPos());
    const Area area{corner, corner + glm::vec2(ImGui::GetContentRegionAvail().x, height)};
    ImGui::GetWindowDrawList()->AddRectFilled(im(area.min), im(area.max), IM_COL32(0, 0, 0, 90), 3);
    ImGui::Dummy(im(area.size()));
    return area;
}

void draw_series(Area area, std::span<const float> values, bool bars, ImU32 color) {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const float step = area.size().x / static_cast<float>(values.size());
    const auto top = [&](std::size_t i) {
        return ImVec2(area.min.x + step * static_cast<float>(i), area.max.y - (area.size().y - 2) * values[i]);
    };
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (bars) list.AddRectFilled(top(i), {top(i).x + step - (step > 5 ? 1.0F : 0.0F), area.max.y}, color);
        if (!bars && i > 0) list.AddLine(top(i - 1), top(i), color, em() / 11);
    }
}

void plate(ImDrawList& list, glm::vec2 corner, const std::string& text, ImU32 color) {
    const glm::vec2 padding = plate_padding();
    list.AddRectFilled(im(corner), im(corner + vec(ImGui::CalcTextSize(text.c_str())) + 2.0F * padding), colors::shade,
                       0.25F * em());
    list.AddText(im(corner + padding), color, text.c_str());
}

void outline(ImDrawList& list, glm::vec2 middle, float reach, ImU32 color) {
    list.AddRect(im(middle - reach), im(middle + reach), IM_COL32_BLACK, 0, 0, em() / 3.5F);
    list.AddRect(im(middle - reach), im(middle + reach), color, 0, 0, em() / 8);
}

void plate_clear_of(ImDrawList& list, glm::vec2 middle, glm::vec2 dot, const std::string& text) {
    const glm::vec2 half = 0.5F * vec(ImGui::CalcTextSize(text.c_str())) + plate_padding();
    const glm::vec2 clearance = half + dot_radius();
    if (std::fabs(middle.x - dot.x) < clearance.x && std::fabs(middle.y - dot.y) < clearance.y)
        middle.y = dot.y + std::copysign(clearance.y, middle.y - dot.y);
    plate(list, middle - half, text);
}

std::string number_text(double value, int digits) {
    if (std::isnan(value)) return "NaN";
    return value == std::floor(value) && std::fabs(value) < 0x1p32 ? fmt::format("{:.0f}", value)
                                                                   : fmt::format("{:.{}g}", value, digits);
}

}  // namespace texelink::inspector
