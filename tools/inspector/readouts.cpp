// The status bar, and what floats over the image.

#include <algorithm>
#include <cstring>

#include "inspector/overlays.hpp"
#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

void word(const std::string& text, ImU32 color, float gap = 0.6F) {
    ImGui::TextColored(ImGui::ColorConvertU32ToFloat4(color), "%s", text.c_str());
    ImGui::SameLine(0, gap * em());
}

void print_numbers(const Spot& spot) {
    for (std::size_t c = 0; c < spot.sheet.channels(); ++c)
        word(exact_text(spot, c), channel_color(c, spot.sheet.channels()));
}

/// An image's are in the order of memory.
std::string bits_text(const Spot& spot) {
    std::string text = "  bits";
    const auto add = [&](std::span<const std::byte> bytes) {
        std::uint64_t code = 0;
        std::memcpy(&code, bytes.data(), bytes.size());
        text += fmt::format(" {:0{}X}", code, 2 * bytes.size());
    };
    if (const TensorView* tensor = spot.sheet.tensor()) {
        for (std::size_t c = 0; c < tensor->channels(); ++c) add(tensor->bytes_of(tensor->index_of(spot.texel, c)));
        return text;
    }
    const FormatInfo& format = format_info(spot.sheet.image().desc().format);
    const std::span<const std::byte> bytes = bytes_at(spot.sheet.image(), spot.texel);
    const std::size_t size = format.bits == 10 ? 4 : format.bits / 8;
    for (std::size_t at = 0; at < bytes.size(); at += size) add(bytes.subspan(at, size));
    return text;
}

void print_spot(const Inspector& inspector) {
    const Spot& spot = *inspector.spot();
    word(place_text(spot), colors::text, 1.2F);
    print_numbers(spot);
    if (spot.own && !spot.sheet.is_derived()) word(bits_text(spot), colors::dim);
    for (const auto& [name, operand] : inspector.operands()) {
        std::string text = "  " + name;
        for (std::size_t c = 0; c < operand.sheet.channels(); ++c) text += " " + number_text(operand.value[c], 5);
        word(text, colors::dim);
    }
}

void begin_floating(const char* name, glm::vec2 place, glm::vec2 pivot, float width) {
    ImGui::SetNextWindowPos(im(place), ImGuiCond_Always, im(pivot));
    ImGui::SetNextWindowSize({width, 0});
    ImGui::SetNextWindowBgAlpha(0.93F);
    ImGui::Begin(name, nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoInputs | ImGuiWindowFlags_NoFocusOnAppearing);
}

/// A compiler's log may run to pages.
std::string first_lines(const std::string& text) {
    constexpr std::size_t most = 10;
    std::vector<std::string> lines = split(text, '\n');
    std::erase_if(lines, [](const std::string& line) { return line.find_first_not_of(" \t\r^") == std::string::npos; });
    if (lines.size() > most) {
        lines.resize(most);
        lines.emplace_back("... the rest is on the terminal");
    }
    return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace

void status_bar(const Inspector& inspector, const std::string& message, double busy_milliseconds, Area area) {
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, ImVec2(0.7F * em(), (area.size().y - em()) / 2));
    ImGui::PushStyleVar(ImGuiStyleVar_WindowMinSize, ImVec2(1, 1));
    begin_panel("status", area, ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    if (!message.empty()) {
        word(message, colors::accent);
    } else if (inspector.spot()) {
        print_spot(inspector);
    } else {
        word("Scroll to zoom, click to explain a pixel, ? for the keys", colors::dim);
    }
    const bool slow = busy_milliseconds > 400;
    std::string right = fmt::format("{:.0f}%", 100 * inspector.zoom());
    if (inspector.lagging()) right = "Working...";
    if (slow) right = fmt::format("Running for {:.1f} s", busy_milliseconds / 1000);
    ImGui::SetCursorPosX(
        std::max(ImGui::GetCursorPosX(), area.size().x - ImGui::CalcTextSize(right.c_str()).x - 0.7F * em()));
    word(right, slow ? colors::accent : colors::dim);
    ImGui::End();
    ImGui::PopStyleVar(2);
}

void notices(const Result& result, const std::string& own_error, const std::optional<Spot>& spot, Area area) {
    const std::string error = result.error ? result.error->what() : own_error;
    if (!(error + result.report.alert + result.notice).empty()) {
        begin_floating("notices", {area.min.x + em(), area.max.y - em()}, {0, 1},
                       std::max(area.size().x - 2 * em(), 4 * em()));
        if (!error.empty()) paragraph(first_lines(error), colors::alarm);
        if (result.error && !result.contents.empty())
            paragraph("The picture is from the last version that worked.", colors::dim);
        if (!result.report.alert.empty()) paragraph(result.report.alert, colors::accent);
        if (!result.notice.empty()) paragraph(result.notice);
        ImGui::End();
        return;
    }
    const bool like_picture =
        spot && spot->own && result.find("") != nullptr && spot->sheet.image().desc().extent == result.find("")->extent;
    const std::vector rows = like_picture && result.report.bits ? result.report.bits(spot->texel.x, spot->texel.y)
                                                                : std::vector<BitFields>();
    if (rows.empty()) return;
    begin_floating("bits", area.max - em(), {1, 1}, 0);
    if (ImGui::BeginTable("fields", 4, ImGuiTableFlags_SizingFixedFit)) {
        const auto line = [](const BitFields& fields, bool head) {
            const std::array texts{&fields.sign, &fields.exponent, &fields.mantissa, &fields.meaning};
            for (std::size_t i = 0; i < texts.size(); ++i) {
                ImGui::TableNextColumn();
                ImGui::TextColored(ImGui::ColorConvertU32ToFloat4(head ? colors::dim : colors::channels.at(i)), "%s",
                                   texts.at(i)->c_str());
            }
        };
        line({"sign", "exponent", "mantissa", "value"}, true);
        for (const BitFields& fields : rows) line(fields, false);
        ImGui::EndTable();
    }
    ImGui::End();
}

}  // namespace texelink::inspector
