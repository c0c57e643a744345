// A sheet as a table. Only the cells in sight are read, so any size scrolls alike.

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "inspector/overlays.hpp"
#include "inspector/statistics.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

/// A list has a vector in each row, or eight numbers.
int column_count(const Sheet& sheet) {
    if (!sheet.is_list()) return static_cast<int>(sheet.size().width);
    return sheet.channels() > 1 ? 1 : std::min(8, static_cast<int>(sheet.tensor()->texel_count()));
}

/// Of a cell of one grid, in another grid with the same order of reading.
glm::ivec2 refolded(glm::ivec2 cell, int from_width, int to_width) {
    const std::int64_t index = std::int64_t{cell.y} * from_width + cell.x;
    return {index % to_width, index / to_width};
}

void right_aligned(glm::vec2 end, const std::string& text, ImU32 color) {
    overlay().AddText({std::round(end.x - ImGui::CalcTextSize(text.c_str()).x - 0.4F * em()), end.y + 0.15F * em()},
                      color, text.c_str());
}

/// Along the far edge of the other axis. It moves `first` while it is held.
void scroll_bar(Area area, int axis, int& first, int in_sight, int count) {
    if (in_sight >= count) return;
    Area track = area;
    track.min[1 - axis] = area.max[1 - axis] - 0.7F * em();
    const float length =
        std::max(track.size()[axis] * static_cast<float>(in_sight) / static_cast<float>(count), 2 * em());
    const double travel = std::max(track.size()[axis] - length, 1.0F);
    if (held(track)) {
        const double share = (vec(ImGui::GetIO().MousePos)[axis] - track.min[axis] - length / 2) / travel;
        first = static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * (count - in_sight)));
    }
    track.min[axis] += static_cast<float>(travel * first / (count - in_sight));
    track.max[axis] = track.min[axis] + length;
    overlay().AddRectFilled(im(track.min + 2.0F), im(track.max - 2.0F), IM_COL32(255, 255, 255, 90), 3);
}

void draw_number(double value, Area box, const Tone& tone, ImU32 color) {
    const auto [black, white] = tone.ends();
    const double share = tone.display == Display::signs ? value / white : (value - black) / (white - black);
    if (std::isfinite(share) && tone.display != Display::ids) {
        const auto alpha = static_cast<int>(80 * std::min(std::fabs(share), 1.0));
        overlay().AddRectFilled(im(box.min), im(box.max),
                                share < 0 ? IM_COL32(50, 110, 255, alpha) : IM_COL32(242, 160, 62, alpha));
    }
    if (tone.marks && !std::isfinite(value)) {
        overlay().AddRectFilled(im(box.min), im(box.max),
                                std::isnan(value) ? IM_COL32(255, 0, 255, 255) : IM_COL32(0, 255, 255, 255));
        color = IM_COL32_BLACK;
    }
    right_aligned({box.max.x, box.min.y}, number_text(value, 5), color);
}

}  // namespace

void scroll_table_to(const Sheet& sheet, Look& look, glm::ivec2 place) {
    const glm::ivec2 cell = refolded(place, static_cast<int>(sheet.size().width), column_count(sheet));
    look.column = std::max(cell.x - 1, 0);
    look.row = std::max(cell.y - 4, 0);
}

std::optional<Spot> draw_table(const Sheet& sheet, const Tone& tone, Look& look, Area area) {
    const auto width = static_cast<int>(sheet.size().width);
    const std::size_t texels =
        sheet.is_list() ? sheet.tensor()->texel_count() : std::size_t{sheet.size().width} * sheet.size().height;
    const glm::ivec2 count(column_count(sheet), (texels - 1) / static_cast<std::size_t>(column_count(sheet)) + 1);
    const ChannelRange range = tone.channel == Channels::rgb ? ChannelRange{0, sheet.channels()}
                                                             : ChannelRange::of(tone.channel, sheet.channels());
    const glm::vec2 number = glm::round(glm::vec2(6, 1.3F) * em());
    const glm::vec2 cell(number.x * static_cast<float>(range.end - range.first), number.y);
    const Area body{area.min + glm::round(glm::vec2(sheet.is_list() ? 5.5F : 3.5F, 1.6F) * em()), area.max};
    const glm::ivec2 in_sight = glm::max(glm::ivec2((body.size() - 0.7F * em()) / cell), 1);

    if (const ImGuiIO& io = ImGui::GetIO(); pointer_over(area)) {
        look.row -= static_cast<int>(std::lround(io.KeyShift ? 0 : 3 * io.MouseWheel));
        look.column -= static_cast<int>(std::lround(io.MouseWheelH + (io.KeyShift ? io.MouseWheel : 0)));
    }
    look.column = std::clamp(look.column, 0, std::max(count.x - in_sight.x, 0));
    look.row = std::clamp(look.row, 0, std::max(count.y - in_sight.y, 0));
    const glm::ivec2 first(look.column, look.row);
    const glm::ivec2 end = glm::min(first + in_sight + 1, count);
    const auto corner_of = [&](glm::ivec2 at) { return body.min + cell * glm::vec2(at - first); };

    ImDrawList& list = overlay();
    list.PushClipRect(im(area.min), im(area.max));
    for (int x = first.x; x < end.x && count.x > 1; ++x)
        right_aligned({corner_of({x, 0}).x + cell.x, body.min.y - cell.y},
                      fmt::format("{}{}", sheet.is_list() ? "+" : "", x), colors::dim);
    const Pane pane = fitted(sheet, area);
    std::optional<Spot> pointed;
    for (int y = first.y; y < end.y; ++y) {
        right_aligned({body.min.x, corner_of({0, y}).y},
                      std::to_string(std::int64_t{y} * (sheet.is_list() ? count.x : 1)), colors::dim);
        for (int x = first.x; x < end.x; ++x) {
            const std::optional<Spot> spot = pane.spot_at(refolded({x, y}, count.x, width));
            if (!spot) continue;
            const Area box{corner_of({x, y}), corner_of({x + 1, y + 1}) - 1.0F};
            for (std::size_t c = range.first; c < range.end; ++c) {
                const glm::vec2 corner = box.min + glm::vec2(number.x * static_cast<float>(c - range.first), 0);
                draw_number(spot->value[c], {corner, glm::min(corner + number, box.max)}, tone,
                            channel_color(c, sheet.channels()));
            }
            const Area free{box.min, glm::min(box.max, body.max - 0.7F * em())};
            if (pointer_over(free)) pointed = spot;
            if (clicked(free)) {
                look.unpick();
                look.pick_x = spot->place.x;
                look.pick_y = spot->place.y;
            }
            if (spot->place == glm::ivec2(look.pick_x, look.pick_y))
                list.AddRect(im(box.min), im(box.max), colors::accent, 0, 0, em() / 8);
        }
    }
    scroll_bar(body, 0, look.column, in_sight.x, count.x);
    scroll_bar(body, 1, look.row, in_sight.y, count.y);
    list.PopClipRect();
    return pointed;
}

}  // namespace texelink::inspector
