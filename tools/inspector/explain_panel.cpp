// One thread's accesses, with the taps of the chosen one drawn on their image.

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

std::string values_text(const Texel& value, std::size_t count, int digits = 4) {
    std::vector<std::string> parts;
    for (const double one : std::span(value).first(count)) parts.push_back(number_text(one, digits));
    return fmt::format("{}", fmt::join(parts, "  "));
}

/// Around the heaviest tap, with the others that lie on the same sheet.
std::optional<Pane> source_pane(const ImageAccess& access, const std::shared_ptr<const HostImage>& image,
                                const Tap* wanted, Area area) {
    const auto weight = [](const Tap& tap) { return tap.texel ? tap.weight : -1; };
    const Tap& main = wanted != nullptr && wanted->texel ? *wanted : *std::ranges::max_element(access.taps, {}, weight);
    const TexelIndex at = main.texel.value_or(TexelIndex{.level = static_cast<std::uint32_t>(access.level)});
    const Sheet sheet(image, {.layer = static_cast<int>(is_cube(image->desc()) ? at.slice / 6 : at.slice),
                              .level = static_cast<int>(at.level)});
    glm::vec2 low(1e9F);
    glm::vec2 high(-1e9F);
    for (const Tap& tap : access.taps) {
        const auto place = tap.texel ? sheet.place_of(*tap.texel) : std::nullopt;
        if (!place) continue;
        low = glm::min(low, glm::vec2((*place)[0], (*place)[1]));
        high = glm::max(high, glm::vec2((*place)[0], (*place)[1]) + 1.0F);
    }
    if (!main.texel) {
        low = glm::vec2(0);
        high = glm::vec2(sheet.size().width, sheet.size().height);
    }
    const glm::vec2 room = area.size() / glm::max(1.15F * (high - low) + 1.0F, 5.0F);
    Pane pane{sheet, area, {}, std::min(room.x, room.y)};
    pane.origin = glm::round(area.middle() - pane.zoom * 0.5F * (low + high));
    // Integers, and light above white, would otherwise hide the image.
    for (const Tap& tap : access.taps)
        pane.tone.high = std::max({pane.tone.high, static_cast<float>(tap.value[0]), static_cast<float>(tap.value[1])});
    if (!std::isfinite(pane.tone.high)) pane.tone.high = 1;
    return pane;
}

void draw_taps(const Pane& pane, const ImageAccess& access, const Tap* wanted) {
    ImDrawList& list = *ImGui::GetBackgroundDrawList();
    list.PushClipRect(im(pane.clip.min), im(pane.clip.max));
    glm::vec2 sum(0);
    float total = 0;
    std::vector<std::pair<glm::vec2, std::string>> weights;
    for (const Tap& tap : access.taps) {
        const auto place = tap.texel ? pane.sheet.place_of(*tap.texel) : std::nullopt;
        if (!place) continue;
        const glm::vec2 middle = pane.to_screen(glm::vec2((*place)[0], (*place)[1]) + 0.5F);
        const float reach = std::max(pane.zoom / 2 - 1, 0.3F * em());
        outline(list, middle, reach, &tap == wanted ? colors::text : colors::accent);
        sum += static_cast<float>(tap.weight) * middle;
        total += static_cast<float>(tap.weight);
        if (access.kind != ImageAccess::Kind::sample || pane.zoom < 2 * em()) continue;
        weights.emplace_back(middle, fmt::format("{:g}", 256 * tap.weight));
    }
    for (const auto& [middle, text] : weights) plate_clear_of(list, middle, sum / total, text);
    // Where the weights balance is where the sample lies, unless addressing has torn the taps apart.
    if (access.kind == ImageAccess::Kind::sample && access.taps.size() > 1 && total > 0 && pane.zoom >= 2 * em()) {
        list.AddCircleFilled(im(sum / total), dot_radius(), IM_COL32_BLACK);
        list.AddCircleFilled(im(sum / total), 0.2F * em(), colors::text);
    }
    plate(list, pane.clip.min + 0.4F * em(), access.image_name);
    list.PopClipRect();
}

/// Returns the tap under the pointer, if one is.
const Tap* tap_table(const ImageAccess& access, std::size_t channels) {
    const Tap* pointed = nullptr;
    const bool weighted = access.kind == ImageAccess::Kind::sample;
    if (!ImGui::BeginTable("taps", weighted ? 3 : 2, ImGuiTableFlags_SizingFixedFit | ImGuiTableFlags_RowBg))
        return nullptr;
    const auto cell = [](const std::string& text, ImU32 color) {
        ImGui::TableNextColumn();
        ImGui::TextColored(ImGui::ColorConvertU32ToFloat4(color), "%s", text.c_str());
        return ImGui::IsItemHovered();
    };
    cell(access.sampler ? "tap" : "texel", colors::dim);
    if (weighted) cell("/256", colors::dim);
    cell("value", colors::dim);
    for (const Tap& tap : access.taps) {
        const ImU32 color = tap.weight > 0 ? colors::text : colors::dim;
        if (cell(place_text(access, tap), color)) pointed = &tap;
        if (weighted && cell(fmt::format("{:g}", 256 * tap.weight), tap.weight > 0 ? colors::accent : color))
            pointed = &tap;
        if (cell(values_text(tap.value, channels, channels > 2 ? 3 : 6), color)) pointed = &tap;
    }
    ImGui::EndTable();
    return pointed;
}

const ImageAccess& choose_access(Look& look, const Explanation& explanation) {
    std::vector<std::string> titles;
    for (const ImageAccess& access : explanation.accesses) {
        const std::string text = to_string(access);
        titles.push_back(fmt::format("{}. {}", titles.size() + 1, text.substr(0, text.find(" at ("))));
    }
    const auto last = static_cast<int>(titles.size()) - 1;
    if (ImGui::ArrowButton("previous", ImGuiDir_Left)) --look.access;
    ImGui::SameLine();
    if (ImGui::ArrowButton("next", ImGuiDir_Right)) ++look.access;
    look.access = std::clamp(look.access, 0, last);
    ImGui::SameLine();
    ImGui::SetNextItemWidth(-3.2F * em());
    if (ImGui::BeginCombo("##access", titles[static_cast<std::size_t>(look.access)].c_str())) {
        for (int i = 0; i <= last; ++i) {
            if (ImGui::Selectable(titles[static_cast<std::size_t>(i)].c_str(), i == look.access)) look.access = i;
        }
        ImGui::EndCombo();
    }
    ImGui::SameLine();
    ImGui::TextDisabled("of %zu", titles.size() + explanation.omitted);
    return explanation.accesses[static_cast<std::size_t>(look.access)];
}

std::optional<Pane> explain_thread(Look& look, const Result& result, const PickResult& picked, Area picture) {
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
    const ImageAccess& access = choose_access(look, explanation);
    std::shared_ptr<const HostImage> image = access.image ? picked.sources[*access.image] : nullptr;
    if (access.kind == ImageAccess::Kind::store && target && access.image_name == picked.pick.image) image = target;

    // The text has the operands, the source line, then each axis or what a read gave.
    const std::vector<std::string> lines = split(to_string(access), '\n');
    paragraph(access.read ? fmt::format("Byte {} of {}", access.read->offset, access.image_name)
                          : "A" + lines[0].substr(lines[0].find(" at (") + 2));
    for (std::size_t axis = 0; axis < access.axes.size(); ++axis) paragraph(lines[2 + axis].substr(2));
    const std::size_t channels = image ? format_info(image->desc().format).channels : 4;
    const Tap* pointed = access.read ? nullptr : tap_table(access, channels);
    if (access.read) paragraph("G" + lines[2].substr(3), colors::accent);
    if (access.sampler)
        paragraph("Gives  " + values_text(access.value, access.kind == ImageAccess::Kind::gather ? 4 : channels),
                  colors::accent);
    paragraph(access.source.substr(access.source.find_last_of("/\\") + 1) + "\n" + access.instruction, colors::dim);

    std::optional<Pane> pane =
        image && !access.taps.empty() ? source_pane(access, image, pointed, picture) : std::nullopt;
    if (pane) draw_taps(*pane, access, pointed);
    return pane;
}

}  // namespace

std::optional<Pane> explain_panel(Look& look, const Result& result, const std::optional<Pick>& pick, Area area) {
    const bool answered = pick && result.picked && result.picked->pick == *pick;
    const bool explained = answered && result.picked->explanation;
    const float split_at = std::round(area.min.y + (explained ? std::min(0.33F * area.size().y, area.size().x) : 0));
    begin_panel("explain", {{area.min.x, split_at}, area.max});
    ImGui::AlignTextToFramePadding();
    paragraph(
        pick ? fmt::format("Texel ({}, {}) of {}", pick->texel.x, pick->texel.y, pick->image) : "Outside the image",
        colors::accent);
    ImGui::SameLine(area.size().x - 4.4F * em());
    const bool closed = ImGui::Button("Close");
    std::optional<Pane> pane;
    if (explained) {
        pane = explain_thread(look, result, *result.picked, {area.min, {area.max.x, split_at}});
    } else if (pick) {
        paragraph(answered ? "No kernel wrote this texel." : "Replaying the launch...", colors::dim);
    }
    ImGui::End();
    if (closed) look.unpick();
    return pane;
}

}  // namespace texelink::inspector
