// The subject's controls, the image's, and the machine.

#include <algorithm>
#include <cmath>

#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

void part_controls(Look& look, const ImageDesc& desc) {
    look.level = std::min(look.level, static_cast<int>(desc.levels) - 1);
    const auto layers = static_cast<int>(layer_choices(desc, static_cast<std::uint32_t>(look.level)));
    look.layer = std::min(look.layer, layers - 1);
    if (desc.levels > 1) slider("level", "The mip level", look.level, 0, desc.levels - 1);
    if (layers > 1)
        slider(desc.shape == Shape::d3 ? "slice" : "layer", "The layer, cube or depth slice", look.layer, 0,
               layers - 1);
    if (!is_cube(desc)) return;
    row("cube", "Drag to look around");
    if (choose_value("cube", look.cube, names(look.cube))) look.zoom = 0;
    if (look.cube != CubeLayout::face) return;
    row("face");
    choose_value("face", look.face, {"+x", "-x", "+y", "-y", "+z", "-z"});
}

void tone_controls(Look& look, const Tone& tone) {
    row("channel");
    choose_value("channel", look.channel, names(look.channel));
    slider("exposure", "In stops", look.exposure, -16, 16);
    row("range", "The values that are black and white");
    ImGui::SetNextItemWidth(-3.2F * em());
    std::array range{tone.low, tone.high};
    if (ImGui::DragFloat2("##range", range.data(), std::max(std::fabs(tone.high - tone.low), 1e-6F) / 200, 0, 0,
                          "%.4g") &&
        std::isfinite(range[0] + range[1])) {
        look.low = range[0];
        look.high = range[1];
        look.fit = false;
    }
    ImGui::SameLine();
    ImGui::Checkbox("fit", &look.fit);
    row("marks", "NaN is magenta, infinity cyan, and a negative value striped blue");
    choose_value("marks", look.marks, {"off", "NaN, Inf, below 0"});
}

void histogram(const Statistics& found, const Tone& tone) {
    const bool colour = found.channels > 1;
    const Area area = chart(4.2F * em());
    float top = 1;
    for (const auto& bins : found.histogram) top = std::max(top, std::ranges::max(bins));
    for (std::size_t c = 0; c < (colour ? 3 : 1); ++c) {
        auto bins = found.histogram.at(c);
        for (float& count : bins) count = std::log1p(count) / std::log1p(top);
        draw_series(area, bins, true,
                    (colors::channels.at(colour ? c : 3) & ~IM_COL32_A_MASK) | IM_COL32(0, 0, 0, 110));
    }
    for (const float value : {tone.low, tone.high}) {
        const auto share = static_cast<float>((value - found.lowest) / (found.highest - found.lowest));
        const float x = std::lerp(area.min.x, area.max.x - 1, share);
        if (share >= 0 && share <= 1)
            ImGui::GetWindowDrawList()->AddLine({x, area.min.y}, {x, area.max.y}, colors::accent);
    }
    paragraph(fmt::format("From {} to {}, mean {:.4g}", number_text(found.lowest, 4), number_text(found.highest, 4),
                          found.mean),
              colors::dim);
    paragraph(fmt::format("{} NaN, {} infinite, {} negative", found.nan, found.infinite, found.negative),
              found.nan + found.infinite > 0 ? colors::alarm : colors::dim);
}

void comparison_controls(Look& look, const Result& result, Inspector& inspector) {
    heading("Compare");
    std::vector<std::string> others{"nothing"};
    for (const ImageDesc& desc : result.images) others.push_back(desc.name);
    auto chosen = static_cast<std::size_t>(std::find(others.begin() + 1, others.end(), look.with) - others.begin()) %
                  others.size();
    row("with");
    if (choose("with", chosen, others)) look.with = chosen == 0 ? "" : others[chosen];
    if (look.with.empty() || !result.read(look.with) || !inspector.sheet()) return;
    ImGui::SetNextItemWidth(-1);
    if (choose_value("compare", look.compare, names(look.compare))) look.fit = look.compare == Comparison::difference;
    if (look.compare == Comparison::flip) paragraph("Hold X to see the other.", colors::dim);
    const Extent theirs = Sheet(result.read(look.with), look).size();
    if (theirs != inspector.sheet()->size()) {
        paragraph(fmt::format("It is {}x{}, so there is no difference to take.", theirs.width, theirs.height),
                  colors::alarm);
    } else if (const Difference* apart = inspector.difference(); apart != nullptr && apart->outliers == 0) {
        paragraph("They are identical.");
    } else if (apart != nullptr) {
        paragraph(fmt::format("{} of {} texels differ; rms {:.4g}; largest {:.4g}, at ({}, {}).", apart->outliers,
                              apart->texels, apart->rms, apart->largest, apart->worst.x, apart->worst.y));
    }
}

}  // namespace

void subject_panel(State& state, const Result& result, std::optional<std::size_t> highlighted) {
    const Subject& subject = state.subject;
    paragraph(subject.summary);
    ImGui::Spacing();
    for (std::size_t i = 0; i < state.settings.parameters.size(); ++i)
        control(state.settings.parameters[i], i == highlighted);
    if (!state.settings.parameters.empty()) {
        row("");
        if (ImGui::Button("Reset")) {
            state.settings = subject.defaults;
            state.seconds = 0;
        }
    }
    if (subject.animated) {
        ImGui::SameLine();
        if (ImGui::Button(state.paused ? "Play" : "Pause")) state.paused = !state.paused;
        ImGui::SameLine();
        if (ImGui::Button("Step")) state.step();
    }
    for (const std::string& note : result.report.notes) paragraph(note);
    for (const Plot& plot : result.report.plots) {
        paragraph(plot.title, colors::dim);
        draw_series(chart(3.8F * em()), plot.values, plot.bars, colors::accent);
    }
    ImGui::Spacing();
    paragraph(subject.look_at, colors::dim);
}

void image_panel(State& state, const Result& result, Inspector& inspector) {
    Look& look = state.look;
    const ImageDesc* desc = result.find(look.image);
    std::size_t chosen = desc != nullptr ? static_cast<std::size_t>(desc - result.images.data()) : result.images.size();
    row("image");
    if (choose("image", chosen, names_of(result.images))) look.open(result.images[chosen].name);
    if (desc == nullptr) return;
    paragraph(to_string(*desc), colors::dim);
    part_controls(look, *desc);
    heading(inspector.subtracts(look) ? "Display of the difference" : "Display");
    tone_controls(look, inspector.tone());
    if (const Statistics* found = inspector.statistics(look)) histogram(*found, inspector.tone());
    comparison_controls(look, result, inspector);
}

void machine_panel(const State& state, const Result& result) {
    const ImageDesc* desc = result.find(state.look.image);
    const bool shared = desc != nullptr && desc->transport != Transport::automatic;
    if (result.machine.executor_device.empty()) return;
    paragraph(fmt::format("Executor {}{}", to_string(result.machine.executor),
                          shared ? fmt::format(", transport {}", to_string(desc->transport)) : ""));
    if (ImGui::IsItemHovered())
        ImGui::SetTooltip("%s, because %s\nVulkan on %s", result.machine.executor_device.c_str(),
                          result.machine.executor_reason.c_str(), result.machine.vulkan_device.c_str());
    const float right = ImGui::GetCursorScreenPos().x + ImGui::GetContentRegionAvail().x;
    for (const PassTime& pass : result.report.passes) {
        const std::string text =
            fmt::format("{} {:.{}f} ms", pass.name, pass.milliseconds, pass.milliseconds < 10 ? 1 : 0);
        const bool first = &pass == result.report.passes.data();
        if (!first && ImGui::GetItemRectMax().x + ImGui::CalcTextSize(text.c_str()).x + 0.8F * em() < right)
            ImGui::SameLine(0, 0.8F * em());
        ImVec4 color = ImGui::ColorConvertU32ToFloat4(colors::channels.at(pass.kernels ? 1 : 2));
        if (pass.reused) color.w = 0.55F;
        ImGui::TextColored(color, "%s", text.c_str());
        if (ImGui::IsItemHovered())
            ImGui::SetTooltip("%s%s", pass.kernels ? "Kernels, with their hand-off" : "Vulkan",
                              pass.reused ? "; unchanged, so not run again" : "");
    }
}

}  // namespace texelink::inspector
