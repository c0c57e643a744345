// The subjects, the tabs, the subject's controls, and the machine.

#include <algorithm>
#include <cmath>

#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

void subject_panel(State& state, const Result& result, std::optional<std::size_t> highlighted) {
    const Subject& subject = state.subject;
    paragraph(subject.summary);
    ImGui::Spacing();
    const std::vector<std::size_t> controls = state.controls(result);
    for (const std::size_t i : controls) control(state.settings.parameters[i], i == highlighted);
    if (!controls.empty()) {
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

}  // namespace

std::optional<std::string> subject_chooser(const std::string& current, const std::vector<std::string>& subjects) {
    if (subjects.empty()) return std::nullopt;
    const auto before = static_cast<std::size_t>(std::ranges::find(subjects, current) - subjects.begin());
    std::size_t chosen = before;
    if (ImGui::ArrowButton("previous", ImGuiDir_Left)) chosen = (before + subjects.size() - 1) % subjects.size();
    ImGui::SameLine(0, 1);
    if (ImGui::ArrowButton("next", ImGuiDir_Right)) chosen = (before + 1) % subjects.size();
    ImGui::SameLine();
    ImGui::SetNextItemWidth(-1);
    choose_from_list("##subject", chosen, subjects);
    return chosen != before ? std::optional(subjects[chosen]) : std::nullopt;
}

void panel_tabs(State& state) {
    ImGui::SetNextItemWidth(-1);
    choose_value("panel", state.look.panel, {"Controls", "Image", "Compare", "Preview"});
}

void chosen_panel(State& state, const Result& result, Inspector& inspector, std::optional<std::size_t> highlighted) {
    switch (state.look.panel) {
    case Panel::image: image_panel(state.look, result, inspector); break;
    case Panel::compare: compare_panel(state.look, result, inspector); break;
    case Panel::preview: preview_panel(state.look, inspector); break;
    default: subject_panel(state, result, highlighted); break;
    }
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
