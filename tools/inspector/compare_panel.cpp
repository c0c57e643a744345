// Comparing with another image, and previews through a narrow format or an address mode.

#include <cmath>

#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"
#include "support/quantizer.hpp"
#include "support/text.hpp"
#include "texelink/narrow.hpp"

namespace texelink::inspector {
namespace {

void comparison(Look& look, Inspector& inspector) {
    ImGui::SetNextItemWidth(-1);
    const bool subtracted = look.compare == Comparison::difference;
    if (choose_value("compare", look.compare, names(look.compare)) &&
        subtracted != (look.compare == Comparison::difference)) {
        // A difference and an image have ranges of their own.
        look.fit = subtracted ? Switch::automatic : Switch::on;
        look.low = 0;
        look.high = 1;
    }
    if (look.compare == Comparison::flip) paragraph("Hold X to see the other.", colors::dim);
    if (const Extent theirs = inspector.other()->size(); theirs != inspector.sheet()->size()) {
        paragraph(fmt::format("It is {}x{}, so there is no difference to take.", theirs.width, theirs.height),
                  colors::alarm);
        return;
    }
    if (look.compare == Comparison::difference) {
        ImGui::SetNextItemWidth(-1);
        choose_value("metric", look.metric, names(look.metric));
    }
    error_figures(look, inspector);
}

/// Whether the narrow format allows this value beside the other choices.
template <class T>
bool allows(const Look& look, T Narrowing::* member, const T& value) {
    Narrowing trial = Narrowing::of(look);
    trial.*member = value;
    return !failure_of([&] { trial.check(); });
}

void allowed_choice(const Look& look, const char* name, const char* help, std::string Narrowing::* member,
                    std::string& value, std::vector<std::string> choices) {
    std::erase_if(choices, [&](const std::string& choice) { return !allows(look, member, choice); });
    if (choices.size() < 2) return;
    row(name, help);
    choose_name(name, value, value.empty() ? choices[0] : value, choices);
}

void narrow_controls(Look& look) {
    std::vector<std::string> formats{"off"};
    for (const narrow::Format format : narrow::formats) formats.emplace_back(narrow::info(format).name);
    row("format", "Encodes each value and decodes it again, as `texelink quantize` does");
    if (choose_name("narrow", look.narrow, look.narrow.empty() ? "off" : look.narrow, formats)) {
        if (look.narrow == "off") look.narrow.clear();
        if (!look.narrow.empty() && failure_of([&] { Narrowing::of(look).check(); })) {
            look.round.clear();
            look.block = "none";
            look.scale = 0;
            look.satfinite = look.relu = false;
        }
    }
    if (std::ranges::count(formats, look.narrow) == 0) return;
    allowed_choice(look, "round", "To nearest, toward zero, down, up, or at random", &Narrowing::round, look.round,
                   {"rn", "rz", "rm", "rp", "rs"});
    allowed_choice(look, "block", "A scale for each run of values in memory", &Narrowing::block, look.block,
                   blocking_names());
    if (look.scale != 0 || allows(look, &Narrowing::scale, 1))
        slider("scale", "A power of two for all values", look.scale, -127, 127);
    const narrow::Info format = narrow::info(narrow::format_named(look.narrow));
    const bool saturation = format.overflow != format.largest && allows(look, &Narrowing::satfinite, !look.satfinite);
    const bool relu = allows(look, &Narrowing::relu, !look.relu);
    if (saturation || relu) row("");
    if (saturation) ImGui::Checkbox("satfinite", &look.satfinite);
    if (saturation && relu) ImGui::SameLine();
    if (relu) ImGui::Checkbox("relu", &look.relu);
}

void address_controls(Look& look, const Sheet& sheet) {
    const Shape shape = sheet.image().desc().shape;
    const std::size_t axes = shape == Shape::d1 || shape == Shape::d1_array ? 1 : 2;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        const bool together = axis == 0 && axes == 2 && look.address[0] == look.address[1];
        ImGui::AlignTextToFramePadding();
        paragraph(axis == 0 ? "u" : "v", colors::dim);
        ImGui::SameLine(1.4F * em());
        ImGui::SetNextItemWidth(-1);
        if (choose_value(axis == 0 ? "u" : "v", look.address.at(axis), names(Edge())) && together)
            look.address[1] = look.address[0];
    }
    if (std::ranges::count(look.address, Edge::border) == 0) return;
    row("border", "Its value in each channel");
    std::array border = look.border;
    const bool changed = ImGui::DragScalarN("##border", ImGuiDataType_Float, border.data(),
                                            static_cast<int>(sheet.channels()), 0.01F, nullptr, nullptr, "%.3g");
    if (changed && std::ranges::all_of(border, [](float value) { return std::isfinite(value); })) look.border = border;
}

}  // namespace

void compare_panel(Look& look, const Result& result, Inspector& inspector) {
    row("with", "The reference");
    choose_entry(result, look.with, true, look.narrow.empty() ? "nothing" : "the original");
    if (!inspector.sheet() || !inspector.other()) return;
    comparison(look, inspector);
    heading(inspector.subtracts() ? "Display of the difference" : "Display");
    tone_controls(look, inspector);
    if (inspector.subtracts()) value_figures(look, inspector);
}

void preview_panel(Look& look, Inspector& inspector) {
    if (!inspector.sheet()) return;
    paragraph("Through a narrow format", colors::accent);
    narrow_controls(look);
    if (const Narrowed* found = inspector.narrowed_sheet()) {
        comparison(look, inspector);
        paragraph(fmt::format("In all of the view, {} values saturate and {} are flushed to 0.", found->saturated,
                              found->flushed),
                  found->saturated > 0 ? colors::alarm : colors::dim);
    }
    heading("Through an address mode");
    if (inspector.can_address()) {
        address_controls(look, *inspector.sheet());
    } else {
        paragraph("This needs one layer or face in view, with a height and a width.", colors::dim);
    }
}

}  // namespace texelink::inspector
