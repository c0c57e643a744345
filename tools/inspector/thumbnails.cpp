// A strip of what the subject reads and writes.

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"

namespace texelink::inspector {
namespace {

void caption(Area box, const std::string& text, ImU32 color) {
    overlay().PushClipRect(im(box.min), im(box.max), true);
    const float spare = box.size().x - ImGui::CalcTextSize(text.c_str()).x;
    overlay().AddText({std::round(box.min.x + std::max(spare / 2, 0.0F)), box.max.y - 1.15F * em()}, color,
                      text.c_str());
    overlay().PopClipRect();
}

Pane pane_of(const Thumbnail& thumbnail, Area area) {
    Pane pane = fitted(Sheet(thumbnail.image, {}), area);
    pane.tone = Tone::of({}, thumbnail.hint);
    if (thumbnail.hint.fit) pane.tone.fit(thumbnail.lowest, thumbnail.highest);
    return pane;
}

}  // namespace

std::vector<Pane> thumbnail_strip(Look& look, const Result& result, Area& area) {
    const bool flows = !result.inputs.empty() || !result.outputs.empty();
    if (!look.thumbnails || !flows || area.size().y < 16 * em()) return {};
    const Area strip{{area.min.x, std::round(area.max.y - 7 * em())}, area.max};
    area.max.y = strip.min.y;
    const std::vector<Thumbnail>& all = result.thumbnails;
    const float pitch = std::round(7.4F * em());
    const int in_sight = std::max(static_cast<int>((strip.size().x - 2 * em()) / pitch), 1);
    const int count = static_cast<int>(all.size());
    if (pointer_over(strip)) look.thumbnail -= static_cast<int>(std::lround(ImGui::GetIO().MouseWheel));
    if (count > 0) look.thumbnail = std::clamp(look.thumbnail, 0, std::max(count - in_sight, 0));

    ImDrawList& list = overlay();
    list.PushClipRect(im(strip.min), im(strip.max));
    list.AddLine(im(strip.min), {strip.max.x, strip.min.y}, IM_COL32(255, 255, 255, 40));
    std::vector<Pane> panes;
    float left = strip.min.x + std::round(0.6F * em());
    for (int i = look.thumbnail; i < std::min(look.thumbnail + in_sight, count); ++i, left += pitch) {
        const Thumbnail& thumbnail = all[static_cast<std::size_t>(i)];
        if (i == look.thumbnail || thumbnail.output != all[static_cast<std::size_t>(i - 1)].output) {
            if (i != look.thumbnail) left += std::round(em());
            const auto total = static_cast<std::size_t>(std::ranges::count(all, thumbnail.output, &Thumbnail::output));
            const std::string title = (thumbnail.output ? result.outputs_title : "Reads") + " " + std::to_string(total);
            list.AddText({left, strip.min.y + 0.25F * em()}, colors::dim, title.c_str());
        }
        const Area box{{left, strip.min.y + std::round(1.45F * em())},
                       {left + pitch - std::round(0.5F * em()), strip.max.y}};
        const Area picture{box.min, {box.max.x, box.max.y - std::round(1.35F * em())}};
        const bool open = result.entry(look.image) == result.entry(thumbnail.name);
        if (thumbnail.image) panes.push_back(pane_of(thumbnail, picture));
        list.AddRect(im(picture.min - 1.0F), im(picture.max + 1.0F),
                     open ? colors::accent : IM_COL32(255, 255, 255, 40));
        caption(box, result.label(thumbnail.name), open ? colors::accent : colors::text);
        if (pointer_over(box))
            ImGui::SetTooltip("%s\n%s\nClick to open, right-click to compare with", thumbnail.name.c_str(),
                              thumbnail.about.c_str());
        if (clicked(box) && !open) look.open(thumbnail.name);
        if (clicked(box, ImGuiMouseButton_Right)) look.with = look.with == thumbnail.name ? "" : thumbnail.name;
    }
    if (look.thumbnail + in_sight < count) {
        const std::string more = std::to_string(count - look.thumbnail - in_sight) + " more: scroll";
        list.AddText({strip.max.x - ImGui::CalcTextSize(more.c_str()).x - 0.6F * em(), strip.min.y + 0.25F * em()},
                     colors::dim, more.c_str());
    }
    list.PopClipRect();
    return panes;
}

}  // namespace texelink::inspector
