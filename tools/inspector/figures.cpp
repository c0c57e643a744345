// The histogram, and the tables of values and of errors.

#include <algorithm>
#include <cmath>

#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

void histogram(const Statistics& found, const Tone& tone) {
    const std::size_t count = found.range.end - found.range.first;
    const Area area = chart(3.6F * em());
    if (ImGui::IsItemHovered()) {
        const double share = (ImGui::GetIO().MousePos.x - area.min.x) / area.size().x;
        ImGui::SetTooltip("%s", number_text(found.ruler.value_at(share), 3).c_str());
    }
    float top = 1;
    for (const auto& bins : found.histogram) top = std::max(top, std::ranges::max(bins));
    for (std::size_t c = 0; c < count; ++c) {
        auto bins = found.histogram.at(c);
        for (float& height : bins) height = std::log1p(height) / std::log1p(top);
        draw_series(area, bins, true, (channel_color(c, count) & ~IM_COL32_A_MASK) | IM_COL32(0, 0, 0, 110));
    }
    for (const float value : tone.ends()) {
        const auto share = static_cast<float>(found.ruler.share_of(value));
        const float x = std::lerp(area.min.x, area.max.x - 1, share);
        if (share >= 0 && share <= 1 && tone.display != Display::ids)
            ImGui::GetWindowDrawList()->AddLine({x, area.min.y}, {x, area.max.y}, colors::accent);
    }
    const std::array values{found.shown.lowest, found.ruler.value_at(0.5), found.shown.highest};
    for (std::size_t i = 0; i < values.size() && values[0] != values[2]; ++i) {
        const std::string text = number_text(values[i], 3);
        const float x =
            area.min.x + 0.5F * static_cast<float>(i) * (area.size().x - ImGui::CalcTextSize(text.c_str()).x);
        ImGui::GetWindowDrawList()->AddText({std::round(x), area.max.y}, colors::dim, text.c_str());
    }
    ImGui::Dummy({0, em() - ImGui::GetStyle().ItemSpacing.y});
}

bool begin_figures(const char* id, std::initializer_list<const char*> titles) {
    if (!ImGui::BeginTable(id, static_cast<int>(titles.size()) + 1,
                           ImGuiTableFlags_SizingStretchProp | ImGuiTableFlags_RowBg))
        return false;
    cell("");
    for (const char* title : titles) cell(title, colors::dim);
    return true;
}

void figure_row(const std::string& name, ImU32 name_color, bool shown, std::initializer_list<std::string> figures) {
    cell(name, name_color);
    for (const std::string& figure : figures) cell(figure, shown ? colors::text : colors::dim);
}

std::string channel_name(std::size_t channel, std::size_t count) {
    return count == 1 ? "" : std::string(1, "rgba"[channel]);
}

void region_note(Look& look, const Sheet& sheet) {
    const Region region = Region::of(sheet, look.region);
    if (region == Region::of(sheet)) return;
    ImGui::AlignTextToFramePadding();
    paragraph(fmt::format("In {}x{} texels from ({}, {})", region.right - region.left, region.bottom - region.top,
                          region.left, region.top),
              colors::accent);
    ImGui::SameLine();
    if (ImGui::Button("All")) look.region = {};
}

}  // namespace

void value_figures(Look& look, Inspector& inspector) {
    const Statistics* found = inspector.statistics(look);
    if (found == nullptr) return;
    row("histogram", "The spacing of the values. Counts are always logarithmic");
    choose_value("histogram", look.histogram, names(look.histogram));
    histogram(*found, inspector.tone());
    if (look.panel == Panel::compare) return;
    region_note(look, *inspector.sheet());
    const std::size_t count = found->channels.size();
    std::size_t hidden = 0;
    if (begin_figures("values", {"lowest", "highest", "mean"})) {
        for (std::size_t c = 0; c < count; ++c) {
            const Figures& figures = found->channels[c];
            const auto text = [&](double value) { return figures.finite > 0 ? number_text(value, 4) : "-"; };
            figure_row(channel_name(c, count), channel_color(c, count), found->range.holds(c),
                       {text(figures.lowest), text(figures.highest), text(figures.mean())});
            if (!found->range.holds(c)) hidden += figures.nan + figures.infinite;
        }
        ImGui::EndTable();
    }
    const Figures& shown = found->shown;
    const bool odd = shown.nan + shown.infinite > 0;
    paragraph(fmt::format("{} negative, {} NaN, {} infinite{}", shown.negative, shown.nan, shown.infinite,
                          odd ? ". J goes there." : ""),
              odd ? colors::alarm : colors::dim);
    if (hidden > 0) paragraph(fmt::format("{} NaN or infinite in other channels", hidden), colors::alarm);
}

void error_figures(Look& look, Inspector& inspector) {
    const Agreement* found = inspector.agreement(look);
    if (found == nullptr) return;
    ImGui::PushID("errors");
    region_note(look, *inspector.sheet());
    ImGui::PopID();
    if (found->differing == 0) {
        paragraph("They are identical.");
        return;
    }
    const auto line = [&](const std::string& name, ImU32 color, bool shown, const Errors& errors) {
        const auto text = [&](double value) { return errors.count > 0 ? number_text(value, 3) : "-"; };
        figure_row(name, color, shown,
                   {text(errors.mean()), text(errors.rms()), text(errors.largest),
                    errors.squares > 0 && found->peak > 0 ? fmt::format("{:.2f}", errors.psnr(found->peak)) : "-"});
    };
    const std::size_t count = found->channels.size();
    if (begin_figures("errors", {"bias", "rms", "largest", "PSNR"})) {
        for (std::size_t c = 0; c < count; ++c)
            line(channel_name(c, count), channel_color(c, count), found->range.holds(c), found->channels[c]);
        if (found->range.end - found->range.first > 1)
            line(std::string("rgb", found->range.end), colors::text, true, found->shown);
        ImGui::EndTable();
    }
    paragraph(fmt::format("{} of {} texels differ. PSNR is in dB, for a peak of {}.", found->differing, found->texels,
                          number_text(found->peak, 4)),
              colors::dim);
    if (found->shown.largest > 0)
        paragraph(fmt::format("The largest is at ({}). K goes there.", fmt::join(found->shown.worst, ", ")),
                  colors::dim);
    if (found->unmatched > 0)
        paragraph(fmt::format("Left out: {} values that differ by a NaN or an infinity.", found->unmatched),
                  colors::alarm);
}

}  // namespace texelink::inspector
