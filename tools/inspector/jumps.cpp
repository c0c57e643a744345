// Finding a NaN, an infinity or the largest error.

#include <cmath>

#include "inspector/inspector.hpp"
#include "inspector/overlays.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

struct Find {
    glm::ivec2 place;
    std::size_t channel = 0;
    double value = 0;
};

bool reads_before(glm::ivec2 a, glm::ivec2 b) { return std::tuple(a.y, a.x) < std::tuple(b.y, b.x); }

/// The nearest to `from` in the direction of reading, or against it. With no `from`, the search starts at an end.
std::optional<Find> find_odd(const Sheet& sheet, std::optional<glm::ivec2> from, int direction) {
    const Region whole = Region::of(sheet);
    const int end_row = direction < 0 ? whole.bottom - 1 : 0;
    for (int y = from ? from->y : end_row; y >= 0 && y < whole.bottom; y += direction) {
        std::optional<Find> found;
        for_each_run(sheet, {0, y, whole.right, y + 1}, [&](int x, int, std::span<const Texel> run) {
            for (std::size_t i = 0; i < run.size(); ++i, ++x) {
                const auto end = run[i].begin() + sheet.channels();
                const auto odd =
                    std::find_if_not(run[i].begin(), end, [](double value) { return std::isfinite(value); });
                const bool passed = from && y == from->y && (x - from->x) * direction <= 0;
                if (odd == end || passed || (found && direction > 0)) continue;
                found = Find{{x, y}, static_cast<std::size_t>(odd - run[i].begin()), *odd};
            }
        });
        if (found) return found;
    }
    return std::nullopt;
}

/// The sheet that shows a layer of the same image or tensor.
Sheet layer_sheet(const Result& result, Look look, std::uint32_t layer) {
    look.layer = static_cast<int>(layer);
    const std::shared_ptr<const TensorView> tensor = result.tensor(look.image);
    if (!tensor) return *result.sheet(look.image, look);
    TensorForm form = tensor->form();
    form.layer = look.layer;
    const auto view = std::make_shared<const TensorView>(tensor->tensor(), form);
    return {std::make_shared<const HostImage>(view->picture()), look, view};
}

void go_to(Look& look, const Sheet& sheet, const Find& find) {
    look.unpick();
    look.pick_x = find.place.x;
    look.pick_y = find.place.y;
    if (!ChannelRange::of(look.channel, sheet.channels()).holds(find.channel))
        look.channel = static_cast<Channels>(find.channel + 1);
    if (look.view == Arrangement::table) {
        scroll_table_to(sheet, look, find.place);
        return;
    }
    look.zoom = std::max(look.zoom, 4 * em() * density());
    look.x = static_cast<float>(find.place.x) + 0.5F;
    look.y = static_cast<float>(find.place.y) + 0.5F;
}

std::string where(const Sheet& sheet, const Find& find) { return place_text(*fitted(sheet, {}).spot_at(find.place)); }

}  // namespace

std::string Inspector::go_to_odd_value(Look& look, const Result& result, int direction) const {
    if (!sheet_ || !result.sheet(look.image, look)) return {};
    const bool picked = sheet_->texel_at(look.pick_x, look.pick_y).has_value();
    Sheet sheet = *sheet_;
    std::optional<Find> found =
        find_odd(sheet, picked ? std::optional(glm::ivec2(look.pick_x, look.pick_y)) : std::nullopt, direction);

    // A preview or a difference exists only for the layer in view.
    const std::uint32_t layers = sheet.is_derived() ? 1 : result.layers(look.image, static_cast<int>(sheet.level()));
    const std::uint32_t page = look.view == Arrangement::tiles && !sheet.is_list() && !is_cube(sheet.image().desc())
                                   ? most_tiles(sheet.cell())
                                   : 1;
    const std::uint32_t pages = (layers + page - 1) / page;
    std::uint32_t at = std::min(static_cast<std::uint32_t>(look.layer), layers - 1) / page;
    for (std::uint32_t tried = 0; tried < pages && !found; ++tried) {
        at = (direction > 0 ? at + 1 : at + pages - 1) % pages;
        if (pages > 1) sheet = layer_sheet(result, look, at * page);
        found = find_odd(sheet, std::nullopt, direction);
    }
    if (!found) return layers > 1 ? "No layer has a NaN or an infinity" : "There is no NaN or infinity";
    if (pages > 1) look.layer = static_cast<int>(at * page);
    go_to(look, sheet, *found);
    return fmt::format("{} at {}", std::isnan(found->value) ? "NaN" : "Infinity", where(sheet, *found));
}

std::string Inspector::go_to_largest(Look& look) {
    if (!sheet_) return {};
    const bool errors = other_ && other_->size() == first_->size();
    const Sheet sheet = errors && !subtracts_ ? difference_of(*first_, *other_, Metric::absolute) : *sheet_;
    const ChannelRange range = ChannelRange::of(look.channel, sheet.channels());
    const auto measured = [&](glm::ivec2 place, const Texel& texel) {
        Find find{place, range.first};
        for (std::size_t c = range.first; c < range.end; ++c) {
            if (std::isfinite(texel[c]) && std::fabs(texel[c]) > std::fabs(find.value)) find = {place, c, texel[c]};
        }
        return find;
    };
    const auto ranks_before = [](const Find& a, const Find& b) {
        if (std::fabs(a.value) == std::fabs(b.value)) return reads_before(a.place, b.place);
        return std::fabs(a.value) > std::fabs(b.value);
    };
    const glm::ivec2 pick(look.pick_x, look.pick_y);
    std::optional<Find> last;
    if (last_largest_ == pick && sheet.texel_at(pick.x, pick.y)) last = measured(pick, sheet.value_at(pick.x, pick.y));
    std::optional<Find> best;
    for_each_run(sheet, Region::of(sheet, look.region), [&](int x, int y, std::span<const Texel> run) {
        for (const Texel& texel : run) {
            const Find find = measured({x++, y}, texel);
            if ((!best || ranks_before(find, *best)) && (!last || ranks_before(*last, find))) best = find;
        }
    });
    const std::string_view what = errors ? "error" : "magnitude";
    last_largest_.reset();
    if (!best || best->value == 0) return fmt::format("There is no {}{} above 0", last ? "other " : "", what);
    go_to(look, sheet, *best);
    last_largest_ = best->place;
    return fmt::format("The {}largest {} is {}, at {}", last ? "next " : "", what, number_text(best->value, 7),
                       where(sheet, *best));
}

}  // namespace texelink::inspector
