// One thread's accesses: their groups, and the stages of the one that is chosen.

#include <algorithm>
#include <cmath>

#include "inspector/footprint_view.hpp"
#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

/// What a click in the table of taps leads to, and the tap under the pointer.
struct TapChoice {
    const Tap* pointed = nullptr;
    const Tap* followed = nullptr;
};

TapChoice tap_table(const ImageAccess& access, std::size_t channels, bool can_follow) {
    TapChoice choice;
    const bool weighted = access.kind == ImageAccess::Kind::sample;
    if (!ImGui::BeginTable("taps", weighted ? 3 : 2, ImGuiTableFlags_SizingFixedFit | ImGuiTableFlags_RowBg))
        return choice;
    cell(access.sampler ? "tap" : "texel", colors::dim);
    if (weighted) cell("/256", colors::dim);
    cell("value", colors::dim);
    for (const Tap& tap : access.taps) {
        const ImU32 color = tap.weight > 0 ? colors::text : colors::dim;
        ImGui::TableNextColumn();
        ImGui::PushID(&tap);
        ImGui::PushStyleColor(ImGuiCol_Text, color);
        const bool pressed =
            ImGui::Selectable(place_text(access, tap).c_str(), false, ImGuiSelectableFlags_SpanAllColumns);
        ImGui::PopStyleColor();
        ImGui::PopID();
        if (ImGui::IsItemHovered()) choice.pointed = &tap;
        if (pressed && can_follow && tap.texel) choice.followed = &tap;
        if (weighted) cell(fmt::format("{:g}", 256 * tap.weight), tap.weight > 0 ? colors::accent : color);
        cell(values_text(tap.value, channels, channels > 2 ? 3 : 6), color);
    }
    ImGui::EndTable();
    return choice;
}

bool holds(const AccessGroup& group, int access) {
    return std::ranges::binary_search(group.accesses, static_cast<std::size_t>(access));
}

/// A row for each image and buffer, and beneath the chosen one a row for each of its lines.
void group_list(Look& look, const Result& result, const Explanation& explanation,
                const std::vector<ResourceGroup>& groups) {
    const ResourceGroup& open =
        *std::ranges::find_if(groups, [&](const AccessGroup& one) { return holds(one, look.access); });
    const float rows = std::min(static_cast<float>(groups.size() + open.lines.size()), 9.5F);
    ImGui::BeginChild("groups", {0, rows * ImGui::GetTextLineHeightWithSpacing()});
    const Scope scope = look.footprint;
    const int chosen = look.access;
    const auto line = [&](const AccessGroup& group, const std::string& name, Scope own) {
        const glm::vec2 corner = vec(ImGui::GetCursorScreenPos());
        const float right = corner.x + ImGui::GetContentRegionAvail().x;
        ImGui::PushID(static_cast<int>(2 * group.accesses[0]) + (own == Scope::line ? 1 : 0));
        if (ImGui::Selectable("##group", holds(group, chosen) && (scope == Scope::image) == (own == Scope::image))) {
            look.footprint = own;
            if (!holds(group, chosen)) look.access = static_cast<int>(group.accesses[0]);
        }
        ImGui::PopID();
        if (!ImGui::IsItemVisible()) return;
        const std::string summary = footprint_of(explanation, group.accesses).summary;
        const float start = right - ImGui::CalcTextSize(summary.c_str()).x - 0.2F * em();
        ImDrawList& list = *ImGui::GetWindowDrawList();
        list.AddText({start, corner.y}, colors::dim, summary.c_str());
        list.PushClipRect(im(corner), {start - 0.5F * em(), corner.y + 2 * em()}, true);
        list.AddText({corner.x + (own == Scope::line ? 1.2F : 0.2F) * em(), corner.y},
                     own == Scope::line ? colors::dim : colors::text, name.c_str());
        list.PopClipRect();
    };
    for (const ResourceGroup& group : groups) {
        line(group, result.label(group.name), Scope::image);
        if (&group != &open) continue;
        if (ImGui::IsWindowAppearing()) ImGui::SetScrollHereY(0.2F);
        for (const AccessGroup& one : group.lines) line(one, one.name, Scope::line);
    }
    ImGui::EndChild();
}

/// The group of the chosen access, as wide as the look asks. For one access alone, it is that of its line.
const AccessGroup& chosen_group(const Look& look, const std::vector<ResourceGroup>& groups) {
    const auto has_it = [&](const AccessGroup& one) { return holds(one, look.access); };
    const ResourceGroup& resource = *std::ranges::find_if(groups, has_it);
    return look.footprint == Scope::image ? resource : *std::ranges::find_if(resource.lines, has_it);
}

void step_through(Look& look, const AccessGroup& group) {
    const std::size_t count = group.accesses.size();
    if (count == 1) return;
    auto at = static_cast<std::size_t>(std::ranges::find(group.accesses, static_cast<std::size_t>(look.access)) -
                                       group.accesses.begin());
    if (ImGui::ArrowButton("previous", ImGuiDir_Left)) at = (at + count - 1) % count;
    ImGui::SameLine(0, 1);
    if (ImGui::ArrowButton("next", ImGuiDir_Right)) at = (at + 1) % count;
    look.access = static_cast<int>(group.accesses[at]);
    ImGui::SameLine();
    paragraph(fmt::format("{} of {}", at + 1, count));
    ImGui::SameLine(9 * em());
    if (bool alone = look.footprint == Scope::access; ImGui::Checkbox("draw it alone", &alone))
        look.footprint = alone ? Scope::access : Scope::line;
}

/// Returns the tap under the pointer, if one is.
const Tap* describe_access(State& state, const Result& result, const ImageAccess& access, const HostImage* image) {
    // The text has the operands, the source line, then each axis or what a read gave.
    const std::vector<std::string> lines = split(to_string(access), '\n');
    paragraph(access.read ? fmt::format("Byte {} of {}", access.read->offset, result.label(access.image_name))
                          : "A" + lines[0].substr(lines[0].rfind(" at (") + 2));
    for (std::size_t axis = 0; axis < access.axes.size(); ++axis) paragraph(lines[2 + axis].substr(2));
    const std::size_t channels = image != nullptr ? format_info(image->desc().format).channels : 4;
    const bool reads_image = access.image && access.kind != ImageAccess::Kind::store;
    const std::optional<Origin> origin = reads_image ? result.picked->origins[*access.image] : std::nullopt;
    TapChoice choice = access.read ? TapChoice() : tap_table(access, channels, origin.has_value());
    if (access.read) paragraph("Gives  " + loaded_text(access), colors::accent);
    if (access.sampler)
        paragraph("Gives  " + values_text(access.value, access.kind == ImageAccess::Kind::gather ? 4 : channels),
                  colors::accent);
    paragraph(access.source.substr(access.source.find_last_of("/\\") + 1) + ", " + access.instruction, colors::dim);
    if (!origin || access.taps.empty()) return choice.pointed;

    const Tap& heaviest =
        *std::ranges::max_element(access.taps, {}, [](const Tap& tap) { return tap.texel ? tap.weight : -1; });
    if (heaviest.texel) {
        const std::string target =
            origin->subject == state.subject.name ? result.label(origin->image) : origin->subject;
        if (ImGui::Button(fmt::format("Follow {} to {}###follow", place_text(access, heaviest), target).c_str()))
            choice.followed = &heaviest;
        if (ImGui::IsItemHovered())
            ImGui::SetTooltip("Opens that texel where it was written. A click on any tap follows that one.");
    }
    if (choice.followed != nullptr) state.lead = Lead{*origin, image->desc().shape, *choice.followed->texel};
    return choice.pointed;
}

std::optional<Pane> explain_thread(State& state, const Result& result, Area picture) {
    Look& look = state.look;
    const PickResult& picked = *result.picked;
    const Explanation& explanation = *picked.explanation;
    const auto& [kernel, block, thread, accesses, omitted, modelled] = explanation;
    paragraph(fmt::format("{}: block ({}, {}, {}), thread ({}, {}, {})", kernel, block.x, block.y, block.z, thread.x,
                          thread.y, thread.z));
    const std::shared_ptr<const HostImage> target = result.read(picked.pick.image);
    if (result.machine.executor == ExecutorKind::cuda && target) {
        const std::uint32_t count = format_info(target->desc().format).channels;
        paragraph(fmt::format("Modelled on the cpu executor: {}\nThe GPU's value: {}", values_text(modelled, count),
                              values_text(target->get(picked.pick.texel), count)),
                  colors::accent);
    }
    look.access = std::clamp(look.access, 0, static_cast<int>(accesses.size()) - 1);
    const std::vector<ResourceGroup> groups = grouped(explanation);
    ImGui::Separator();
    group_list(look, result, explanation, groups);
    if (omitted > 0) paragraph(fmt::format("{} more accesses were not kept.", omitted), colors::alarm);
    ImGui::Separator();
    const AccessGroup& group = chosen_group(look, groups);
    step_through(look, group);

    const auto chosen = static_cast<std::size_t>(look.access);
    const ImageAccess& access = accesses[chosen];
    std::shared_ptr<const HostImage> image = access.image ? picked.sources[*access.image] : nullptr;
    if (access.kind == ImageAccess::Kind::store && target && access.image_name == picked.pick.image) image = target;
    const Tap* pointed = describe_access(state, result, access, image.get());

    const bool several = look.footprint != Scope::access && group.accesses.size() > 1;
    const Footprint footprint = footprint_of(explanation, several ? group.accesses : std::vector{chosen});
    if (access.read) load_table(explanation, footprint, look, picture);
    if (!image || access.taps.empty()) return std::nullopt;
    return draw_footprint({access, footprint, several, pointed, result.hint(access.image_name).display}, image, look,
                          picture);
}

}  // namespace

std::optional<Pane> explain_panel(State& state, const Result& result, const std::optional<Pick>& pick, Area area) {
    const bool answered = pick && result.picked && result.picked->pick == *pick;
    const bool explained = answered && result.picked->explanation;
    const float split_at = std::round(area.min.y + (explained ? std::min(0.36F * area.size().y, area.size().x) : 0));
    begin_panel("explain", {{area.min.x, split_at}, area.max});
    const bool closed = ImGui::Button("Close");
    if (!state.trail.empty()) {
        ImGui::SameLine(0, 0.25F * em());
        if (ImGui::Button("Back")) state.going_back = true;
        if (ImGui::IsItemHovered()) ImGui::SetTooltip("To %s", state.trail.back().subject.name.c_str());
    }
    ImGui::SameLine();
    if (pick) {
        paragraph(fmt::format("Texel ({}, {}) of {}", pick->texel.x, pick->texel.y, result.label(pick->image)),
                  colors::accent);
    } else {
        paragraph(result.read(state.look.image) ? "Outside the image" : "Reading the image...", colors::accent);
    }
    std::optional<Pane> pane;
    if (explained) {
        pane = explain_thread(state, result, {area.min, {area.max.x, split_at}});
    } else if (pick) {
        paragraph(answered ? "No kernel wrote this texel." : "Replaying the launch...", colors::dim);
    }
    ImGui::End();
    if (closed) state.look.unpick();
    return pane;
}

}  // namespace texelink::inspector
