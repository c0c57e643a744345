#include "inspector/overlays.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <glm/common.hpp>

#include "inspector/statistics.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

void frame(const Pane& pane, Region region, ImU32 color) {
    const ImVec2 first = im(pane.to_screen({region.left, region.top}));
    const ImVec2 last = im(pane.to_screen({region.right, region.bottom}));
    overlay().AddRect(first, last, IM_COL32(0, 0, 0, 160), 0, 0, em() / 5);
    overlay().AddRect(first, last, color, 0, 0, em() / 15);
}

void number_tiles(const Pane& pane) {
    const Sheet& sheet = pane.sheet;
    const glm::ivec2 cell(sheet.cell().width, sheet.cell().height);
    if (pane.zoom * static_cast<float>(std::min(cell.x, cell.y)) < 3.2F * em()) return;
    const glm::ivec2 size(size_of(sheet));
    for (int y = 0; y < size.y; y += cell.y) {
        for (int x = 0; x < size.x; x += cell.x) {
            if (const std::optional<TexelIndex> texel = sheet.texel_at(x, y))
                plate(overlay(), pane.to_screen({x, y}) + 2.0F, std::to_string(sheet.layer_of(*texel)));
        }
    }
}

const Sheet& ramp_sheet() {
    static const Sheet sheet = [] {
        HostImage ramp({.format = VK_FORMAT_R32_SFLOAT, .extent = {256, 16}});
        for (std::uint32_t i = 0; i < 256 * 16; ++i) ramp.set({i % 256, i / 256}, {i % 256 / 127.5 - 1});
        return Sheet(std::make_shared<const HostImage>(std::move(ramp)), {});
    }();
    return sheet;
}

template <class T>
T code_at(std::span<const std::byte> bytes) {
    T code{};
    std::memcpy(&code, bytes.data(), sizeof code);
    return code;
}

}  // namespace

void print_values(const Pane& pane) {
    if (pane.zoom < 3.4F * em()) return;
    ImDrawList& list = overlay();
    const std::uint32_t channels = pane.sheet.channels();
    const float height = std::min(pane.zoom / 4.6F, em());
    const glm::ivec2 first(glm::floor(glm::clamp(pane.to_sheet(pane.clip.min), -1e6F, 1e6F)));
    const glm::ivec2 last(glm::floor(glm::clamp(pane.to_sheet(pane.clip.max), -1e6F, 1e6F)));
    for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) {
            const std::optional<Spot> spot = pane.spot_at({x, y});
            if (!spot) continue;
            const glm::vec2 middle = pane.to_screen(glm::vec2(x, y) + 0.5F);
            const glm::vec2 half(std::min(0.45F * pane.zoom, 2.4F * height), height * static_cast<float>(channels) / 2);
            list.AddRectFilled(im(middle - half), im(middle + half), IM_COL32(0, 0, 0, 150), 3);
            for (std::uint32_t c = 0; c < channels; ++c) {
                const std::string text = number_text(spot->value[c], pane.zoom > 5 * em() ? 4 : 3);
                const float width = ImGui::CalcTextSize(text.c_str()).x * height / em();
                list.AddText(ImGui::GetFont(), height,
                             {middle.x - width / 2, middle.y - half.y + height * static_cast<float>(c)},
                             channel_color(c, channels), text.c_str());
            }
        }
    }
}

void draw_labels(const Pane& pane, const Report& report) {
    for (const Label& label : report.labels)
        plate(overlay(), pane.to_screen({label.x, label.y}) + 0.3F * em(), label.text);
}

void draw_pick(const Pane& pane, const Look& look) {
    const glm::vec2 middle = pane.to_screen(glm::vec2(look.pick_x, look.pick_y) + 0.5F);
    outline(overlay(), middle, std::max(pane.zoom / 2, 0.4F * em()), colors::accent);
}

void draw_frames(const Pane& pane, const Look& look) {
    const Region whole = Region::of(pane.sheet);
    if (pane.address != std::array<Edge, 2>()) frame(pane, whole, colors::text);
    if (const Region region = Region::of(pane.sheet, look.region); region != whole) frame(pane, region, colors::accent);
    if (pane.sheet.is_tiled()) number_tiles(pane);
}

std::optional<Pane> draw_legend(const Pane& pane, Area area) {
    const ChannelRange range = ChannelRange::of(pane.tone.channel, pane.sheet.channels());
    const bool diverges = pane.tone.display == Display::signs && range.end - range.first == 1;
    if ((pane.tone.display != Display::false_color && !diverges) || area.size().x < 16 * em()) return std::nullopt;
    const glm::vec2 size = glm::round(glm::vec2(12, 0.75F) * em());
    const glm::vec2 corner = glm::round(glm::vec2(area.max.x - size.x - 0.7F * em(), area.min.y + 0.7F * em()));
    const Area bar{corner, corner + size};
    overlay().AddRect(im(bar.min - 1.0F), im(bar.max + 1.0F), IM_COL32_BLACK, 0, 0, em() / 8);
    const auto [black, white] = pane.tone.ends();
    const std::string right = number_text(white, 4);
    plate(overlay(), {bar.min.x, bar.max.y + 2}, number_text(black, 4));
    plate(overlay(), {bar.max.x - ImGui::CalcTextSize(right.c_str()).x - 0.8F * em(), bar.max.y + 2}, right);
    return Pane{ramp_sheet(), bar, corner, size.x / 256, {.display = pane.tone.display, .low = -1}};
}

std::string place_text(const Spot& spot) {
    if (!spot.own) return fmt::format("{}, {}  is the border", spot.place.x, spot.place.y);
    const ImageDesc& desc = spot.sheet.image().desc();
    const auto [x, y, slice, level] = spot.texel;
    std::string text = fmt::format("{}, {}", x, y);
    if (is_cube(desc)) text += fmt::format("  {}{}", "+-"[slice % 2], "xyz"[slice % 6 / 2]);
    if (desc.shape == Shape::d1_array) text = fmt::format("{}, layer {}", x, slice);
    if (spot.sheet.is_tiled()) text += fmt::format(", layer {}", slice);
    if (spot.sheet.tensor() != nullptr) text = spot.sheet.tensor()->place_text(spot.texel);
    return spot.own == spot.place ? text : fmt::format("{}, {}  reads  {}", spot.place.x, spot.place.y, text);
}

std::string exact_text(const Spot& spot, std::size_t channel) {
    const double value = spot.value[channel];
    const TensorView* tensor = spot.own && !spot.sheet.is_derived() ? spot.sheet.tensor() : nullptr;
    if (tensor != nullptr && tensor->type().size == 8) {
        const std::span<const std::byte> bytes = tensor->bytes_of(tensor->index_of(spot.texel, channel));
        if (tensor->type().kind == ChannelType::sfloat) return fmt::format("{}", value);
        if (tensor->type().kind == ChannelType::sint) return std::to_string(code_at<std::int64_t>(bytes));
        return std::to_string(code_at<std::uint64_t>(bytes));
    }
    const bool is_float =
        spot.sheet.is_derived() || format_info(spot.sheet.image().desc().format).type == ChannelType::sfloat;
    return is_float ? fmt::format("{}", static_cast<float>(value)) : number_text(value, 7);
}

}  // namespace texelink::inspector
