#include "inspector/footprint_view.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <glm/common.hpp>

#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

std::optional<glm::vec2> place_on(const Sheet& sheet, const std::optional<TexelIndex>& texel) {
    const auto place = texel ? sheet.place_of(*texel) : std::nullopt;
    return place ? std::optional(glm::vec2((*place)[0], (*place)[1])) : std::nullopt;
}

/// The level and the layer of the heaviest tap, framed about all that was read there.
Pane source_pane(const TapView& view, const std::shared_ptr<const HostImage>& image, Area area) {
    const auto weight = [](const Tap& tap) { return tap.texel ? tap.weight : -1; };
    const bool pointed = view.pointed != nullptr && view.pointed->texel;
    const Tap& main = pointed ? *view.pointed : *std::ranges::max_element(view.access.taps, {}, weight);
    const TexelIndex nearby = view.footprint.texels.empty()
                                  ? TexelIndex{.level = static_cast<std::uint32_t>(view.access.level)}
                                  : view.footprint.texels[0].texel;
    const TexelIndex at = main.texel.value_or(nearby);
    Pane pane = fitted(Sheet(image, {.layer = static_cast<int>(is_cube(image->desc()) ? at.slice / 6 : at.slice),
                                     .level = static_cast<int>(at.level)}),
                       area);
    glm::vec2 low(1e9F);
    glm::vec2 high(-1e9F);
    double lowest = 0;
    double highest = 1;
    const auto include = [&](const std::optional<TexelIndex>& texel, const Texel& value) {
        if (const std::optional<glm::vec2> place = place_on(pane.sheet, texel)) {
            low = glm::min(low, *place);
            high = glm::max(high, *place + 1.0F);
        }
        // Integers, light above white and negative values would otherwise hide the image.
        for (const double one : std::span(value).first(3)) {
            if (std::isfinite(one)) lowest = std::min(lowest, one);
            if (std::isfinite(one)) highest = std::max(highest, one);
        }
    };
    for (const Tap& tap : view.access.taps) include(tap.texel, tap.value);
    for (const Footprint::Touched& touched : view.footprint.texels) include(touched.texel, touched.value);
    pane.tone = {.display = view.display, .marks = true};
    pane.tone.fit(lowest, highest);
    if (low.x > high.x) return pane;
    // The caption takes the top.
    const Area free{{area.min.x, area.min.y + 1.8F * em()}, area.max};
    const glm::vec2 room = free.size() / glm::max(1.04F * (high - low) + 0.6F, 4.0F);
    pane.zoom = std::max(std::min(room.x, room.y), 1e-6F);
    pane.origin = glm::round(free.middle() - pane.zoom * 0.5F * (low + high));
    return pane;
}

void draw_taps(const Pane& pane, const TapView& view) {
    const ImageAccess& access = view.access;
    const bool weighs = access.kind == ImageAccess::Kind::sample && !view.several && pane.zoom >= 2 * em();
    glm::vec2 sum(0);
    float total = 0;
    std::vector<std::pair<glm::vec2, std::string>> weights;
    for (const Tap& tap : access.taps) {
        const std::optional<glm::vec2> place = place_on(pane.sheet, tap.texel);
        if (!place || (view.several && tap.weight == 0 && &tap != view.pointed)) continue;
        const glm::vec2 middle = pane.to_screen(*place + 0.5F);
        outline(overlay(), middle, std::max(pane.zoom / 2 - 1, 0.3F * em()),
                &tap == view.pointed ? colors::text : colors::accent);
        sum += static_cast<float>(tap.weight) * middle;
        total += static_cast<float>(tap.weight);
        if (weighs) weights.emplace_back(middle, fmt::format("{:g}", 256 * tap.weight));
    }
    for (const auto& [middle, text] : weights) plate_clear_of(overlay(), middle, sum / total, text);
    // Where the weights balance is where the sample lies, unless addressing has torn the taps apart.
    if (weighs && access.taps.size() > 1 && total > 0) {
        overlay().AddCircleFilled(im(sum / total), dot_radius(), IM_COL32_BLACK);
        overlay().AddCircleFilled(im(sum / total), 0.2F * em(), colors::text);
    }
}

/// Each texel gets its weight, or where there is no room for that a dot whose area stands for it.
void draw_weights(const Pane& pane, const Footprint& footprint, Look& look) {
    double heaviest = 0;
    for (const Footprint::Touched& touched : footprint.texels) heaviest = std::max(heaviest, touched.weight);
    ImDrawList& list = overlay();
    for (const Footprint::Touched& touched : footprint.texels) {
        const std::optional<glm::vec2> place = place_on(pane.sheet, touched.texel);
        if (!place) continue;
        const glm::vec2 middle = pane.to_screen(*place + 0.5F);
        if (pane.zoom >= 1.45F * em()) {
            std::string text = number_text(std::round(100 * touched.weight) / 100, 3);
            if (text.starts_with("0.")) text.erase(0, 1);
            const float height = std::min(0.48F * pane.zoom, em());
            const glm::vec2 half = 0.5F * vec(ImGui::CalcTextSize(text.c_str())) * height / em();
            list.AddRectFilled(im(middle - half - glm::vec2(2, 0)), im(middle + half + glm::vec2(2, 0)), colors::shade,
                               3);
            list.AddText(ImGui::GetFont(), height, im(glm::round(middle - half)), colors::text, text.c_str());
        } else {
            const float radius =
                std::max(0.35F * pane.zoom * static_cast<float>(std::sqrt(touched.weight / heaviest)), 0.1F * em());
            list.AddCircleFilled(im(middle), radius + 1, IM_COL32_BLACK);
            list.AddCircleFilled(im(middle), radius, colors::text);
        }
        const float reach = std::max(pane.zoom / 2, 0.2F * em());
        const Area box{glm::max(middle - reach, pane.clip.min), glm::min(middle + reach, pane.clip.max)};
        if (pointer_over(box)) {
            const std::string text = fmt::format("({}, {}), weight {:g}\n{}", touched.texel.x, touched.texel.y,
                                                 touched.weight, values_text(touched.value, pane.sheet.channels()));
            ImGui::SetTooltip("%s", text.c_str());
        }
        if (clicked(box)) look.access = static_cast<int>(touched.access);
    }
}

}  // namespace

std::string values_text(std::span<const double> values, std::size_t count, int digits) {
    std::vector<std::string> parts;
    for (const double one : values.first(count)) parts.push_back(number_text(one, digits));
    return fmt::format("{}", fmt::join(parts, "  "));
}

std::string loaded_text(const ImageAccess& access) {
    const BufferRead& read = *access.read;
    std::string text = values_text(read.values, read.values.size(), 6);
    if (!access.instruction.ends_with(".b32")) return text;
    std::vector<float> floats(read.values.size());
    std::memcpy(floats.data(), read.bytes.data(), floats.size() * sizeof(float));
    return fmt::format("{}, or as floats {:.6g}", text, fmt::join(floats, "  "));
}

Pane draw_footprint(const TapView& view, const std::shared_ptr<const HostImage>& image, Look& look, Area area) {
    const Pane pane = source_pane(view, image, area);
    overlay().PushClipRect(im(area.min), im(area.max));
    if (view.several) draw_weights(pane, view.footprint, look);
    draw_taps(pane, view);
    std::string caption = view.access.image_name.substr(view.access.image_name.find_last_of('/') + 1);
    const auto elsewhere = std::ranges::count_if(
        view.footprint.texels, [&](const Footprint::Touched& touched) { return !pane.sheet.place_of(touched.texel); });
    if (image->desc().levels > 1) caption += fmt::format(", level {}", pane.sheet.level());
    if (elsewhere > 0) caption += fmt::format("; {} texels in other levels or layers", elsewhere);
    if (view.several && view.footprint.outside > 0)
        caption += fmt::format("; weight {:.3g} outside", view.footprint.outside);
    plate(overlay(), area.min + 0.3F * em(), caption);
    overlay().PopClipRect();
    return pane;
}

void load_table(const Explanation& explanation, const Footprint& footprint, Look& look, Area area) {
    begin_panel("loads", area);
    if (ImGui::BeginTable("loads", 3, ImGuiTableFlags_SizingFixedFit | ImGuiTableFlags_RowBg)) {
        for (const char* title : {"byte", "times", "value"}) cell(title, colors::dim);
        const std::uint64_t chosen = explanation.accesses[static_cast<std::size_t>(look.access)].read->offset;
        for (const Footprint::Loaded& load : footprint.loads) {
            ImGui::TableNextColumn();
            const std::string label = fmt::format("{}##{}", load.offset, load.access);
            if (ImGui::Selectable(label.c_str(), load.offset == chosen, ImGuiSelectableFlags_SpanAllColumns))
                look.access = static_cast<int>(load.access);
            cell(std::to_string(load.count), colors::dim);
            cell(loaded_text(explanation.accesses[load.access]));
        }
        ImGui::EndTable();
    }
    ImGui::End();
}

}  // namespace texelink::inspector
