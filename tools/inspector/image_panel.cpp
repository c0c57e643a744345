// Which image is in view, which part of it, and how it is displayed.

#include <algorithm>
#include <cmath>

#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

/// The layers of an OpenEXR file have one size, so the view stays where it is.
void exr_layer_controls(Look& look, const Result& result, const Entry& entry) {
    const std::string& file = entry.kind == Entry::Kind::layer ? entry.file : entry.name;
    std::vector<std::string> labels{"main"};
    std::vector<std::string> names{file};
    for (const Entry& other : result.entries) {
        if (other.kind != Entry::Kind::layer || other.file != file) continue;
        labels.push_back(other.layer);
        names.push_back(other.name);
    }
    if (names.size() == 1) return;
    auto chosen = static_cast<std::size_t>(std::ranges::find(names, entry.name) - names.begin());
    row("EXR layer");
    if (choose("exr", chosen, labels)) look.image = names[chosen];
}

void tensor_controls(Look& look, const TensorView& tensor) {
    const std::size_t bytes = tensor.tensor()->bytes.size();
    const std::size_t unused = bytes - tensor.element_count() * tensor.type().size;
    paragraph(
        fmt::format("{} bytes{}", bytes, unused > 0 ? fmt::format(", of which {} lie past the shape", unused) : ""),
        colors::dim);
    row("type", "What the bytes are read as");
    const std::size_t old_size = tensor.type().size;
    if (choose_name("type", look.type, tensor.type().name, element_names()) &&
        element_named(look.type).size != old_size)
        look.shape = look.layout = "";

    row("shape", "Such as 3x224x224. One size may be -1, for as many as fit. Enter applies it");
    std::array<char, 256> text{};
    (look.shape.empty() ? shape_text(tensor.shape()) : look.shape).copy(text.data(), text.size() - 1);
    if (ImGui::InputText("##shape", text.data(), text.size(),
                         ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll)) {
        look.shape = text.data();
        look.layout.clear();
        look.zoom = 0;
    }

    const auto spelled = [&](const std::string& layout) {
        return layout.size() < tensor.shape().size() && layout[0] != 'w' ? "n" + layout : layout;
    };
    std::vector<std::string> layouts = tensor.layouts();
    std::ranges::transform(layouts, layouts.begin(), spelled);
    if (layouts.size() == 1) return;
    row("layout", "The last axes: channels, height and width. Those before are layers. With no height it is a list");
    if (choose_name("layout", look.layout, spelled(tensor.layout()), layouts)) look.zoom = 0;
}

void part_controls(Look& look, const Result& result, const ImageDesc& desc) {
    look.level = std::min(look.level, static_cast<int>(desc.levels) - 1);
    const auto layers = static_cast<int>(result.layers(look.image, look.level));
    look.layer = std::min(look.layer, layers - 1);
    const std::shared_ptr<const TensorView> tensor = result.tensor(look.image);
    const bool can_tile = layers > 1 && !is_cube(desc) && !(tensor && tensor->is_list());
    const bool all_in_view =
        can_tile && look.view == Arrangement::tiles &&
        std::cmp_less_equal(layers, most_tiles(desc.level_extent(static_cast<std::uint32_t>(look.level))));
    std::vector<std::string> views = names(look.view);
    if (!can_tile) std::erase(views, "tiles");
    std::string view = look.view == Arrangement::tiles && !can_tile
                           ? "picture"
                           : names(look.view)[static_cast<std::size_t>(look.view)];
    row("view", "Tiles are the layers side by side");
    if (choose_name("view", view, view, views)) {
        if (view == "tiles" || look.view == Arrangement::tiles) look.unpick();
        look.assign("view=" + view);
        look.zoom = 0;
    }
    if (desc.levels > 1) slider("level", "The mip level", look.level, 0, desc.levels - 1);
    if (layers > 1 && !all_in_view)
        slider(desc.shape == Shape::d3 ? "slice" : "layer", "The layer, cube or depth slice", look.layer, 0,
               layers - 1);
    if (!is_cube(desc)) return;
    row("cube", "Drag to look around");
    if (choose_value("cube", look.cube, names(look.cube))) look.zoom = 0;
    if (look.cube != CubeLayout::face) return;
    row("face");
    choose_value("face", look.face, {"+x", "-x", "+y", "-y", "+z", "-z"});
}

void range_controls(Look& look, const Inspector& inspector) {
    const Tone& tone = inspector.tone();
    slider("exposure", "In stops", look.exposure, -16, 16);
    row("range", "The values that are black and white");
    ImGui::SetNextItemWidth(-3.2F * em());
    std::array range{tone.low, tone.high};
    const float speed = std::max(std::fabs(tone.high - tone.low), 1e-6F) / 200;
    if (ImGui::DragFloat2("##range", range.data(), speed, 0, 0, "%.4g") && std::isfinite(range[0] + range[1])) {
        look.low = range[0];
        look.high = range[1];
        look.fit = Switch::off;
    }
    ImGui::SameLine();
    if (bool fit = inspector.fitting(); ImGui::Checkbox("fit", &fit)) look.fit = fit ? Switch::on : Switch::off;
    row("marks", "NaN is magenta, infinity cyan, and a negative value striped blue");
    bool negatives = tone.negatives;
    bool changed = ImGui::Checkbox("NaN, Inf", &look.marks);
    ImGui::SameLine();
    changed |= ImGui::Checkbox("below 0", &negatives);
    if (changed) look.negative = negatives ? Switch::on : Switch::off;
}

}  // namespace

bool choose_entry(const Result& result, std::string& name, bool layers, const char* nothing) {
    std::vector<std::string> names;
    std::vector<std::string> labels;
    if (nothing != nullptr) {
        names.emplace_back();
        labels.emplace_back(nothing);
    }
    for (const Entry& entry : result.entries) {
        if (entry.kind == Entry::Kind::layer && !layers) continue;
        names.push_back(entry.name);
        labels.push_back(result.label(entry.name));
    }
    auto chosen = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    const bool changed = choose_from_list("##entry", chosen, labels);
    if (changed) name = names[chosen];
    return changed;
}

void tone_controls(Look& look, const Inspector& inspector) {
    if (const std::uint32_t channels = inspector.sheet()->channels(); channels > 1) {
        std::vector<std::string> choices = names(look.channel);
        choices.resize(channels + 1);
        choices[0].resize(std::min(channels, 3U));
        row("channel");
        choose_value("channel", look.channel, choices);
    }
    row("display", "How values become colours");
    std::vector<std::string> displays{"automatic",         "sRGB curve",   "linear",
                                      "signed, 0 is grey", "false colour", "a colour for each id"};
    if (look.display == Display::automatic && inspector.tone().display != Display::automatic)
        displays[0] = "auto: " + displays[static_cast<std::size_t>(inspector.tone().display)];
    choose_value("display", look.display, displays);
    if (inspector.tone().display != Display::ids) range_controls(look, inspector);
}

void image_panel(Look& look, const Result& result, Inspector& inspector) {
    const Entry* entry = result.entry(look.image);
    std::string name;
    if (entry != nullptr) name = entry->kind == Entry::Kind::layer ? entry->file : entry->name;
    row("image");
    if (choose_entry(result, name, false)) look.open(name);
    entry = result.entry(look.image);
    if (entry != nullptr) exr_layer_controls(look, result, *entry);
    const ImageDesc* desc = result.find(look.image);
    if (desc == nullptr || !inspector.sheet()) return;
    if (const std::shared_ptr<const TensorView> tensor = result.tensor(look.image)) {
        tensor_controls(look, *tensor);
    } else {
        paragraph(to_string(*desc), colors::dim);
    }
    part_controls(look, result, *desc);
    heading(inspector.subtracts() ? "Display of the difference" : "Display");
    tone_controls(look, inspector);
    value_figures(look, inspector);
}

}  // namespace texelink::inspector
