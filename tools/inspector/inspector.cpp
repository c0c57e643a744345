#include "inspector/inspector.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "inspector/overlays.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

float limited_zoom(float zoom) { return std::clamp(zoom, 1.0F / 256, 512.0F); }

/// Rounded to the format of the sheet's values, as a sampler's is.
Texel border_of(const Sheet& sheet, const Look& look) {
    const FormatInfo& format =
        format_info(sheet.is_derived() ? VK_FORMAT_R32G32B32A32_SFLOAT : sheet.image().desc().format);
    Texel border{0, 0, 0, 1};
    std::copy_n(look.border.begin(), sheet.channels(), border.begin());
    std::array<std::byte, 16> bytes{};
    encode_texel(format, border, bytes.data());
    return decode_texel(format, bytes.data());
}

std::string formula(Metric metric, const std::string& first, const std::string& second) {
    switch (metric) {
    case Metric::signs: return fmt::format("{} - {}", first, second);
    case Metric::relative: return fmt::format("|{0} - {1}| / |{1}|", first, second);
    case Metric::squared: return fmt::format("({} - {})²", first, second);
    default: return fmt::format("|{} - {}|", first, second);
    }
}

}  // namespace

bool Inspector::can_address() const {
    if (!sheet_ || sheet_->is_list()) return false;
    return sheet_->cell_count() == 1 || sheet_->image().desc().shape == Shape::d1_array;
}

std::string Inspector::error() const {
    const std::optional<Error>& failure = narrowing_.error() ? narrowing_.error() : difference_.error();
    return failure ? failure->what() : "";
}

const Statistics* Inspector::statistics(const Look& look) {
    if (!sheet_) return nullptr;
    const std::tuple key(*sheet_, look.channel, Region::of(*sheet_, look.region), look.histogram);
    return statistics_.get(key, patient_, [key] { return std::apply(statistics_of, key); });
}

const Agreement* Inspector::agreement(const Look& look) {
    if (!first_ || !other_ || first_->size() != other_->size()) return nullptr;
    const std::tuple key(*first_, *other_, look.channel, Region::of(*first_, look.region));
    return agreement_.get(key, patient_, [key] { return std::apply(agreement_of, key); });
}

std::vector<std::pair<std::string, Spot>> Inspector::operands() const {
    std::vector<std::pair<std::string, Spot>> found;
    const auto add = [&](const std::string& name, const Sheet& sheet) {
        if (std::optional<Spot> spot = Pane{sheet, {}, {}, 1}.spot_at(*spot_->own)) found.emplace_back(name, *spot);
    };
    if (!spot_ || !spot_->own || !spot_->sheet.is_derived()) return found;
    if (subtracts_) add(names_[0], *first_);
    if (subtracts_) add(names_[1], *other_);
    if (!subtracts_ && narrowed_ != nullptr) add("original", narrowed_->original);
    return found;
}

void Inspector::derive(const Look& look, const Result& result) {
    first_ = result.sheet(look.image, look);
    other_ = look.with.empty() ? std::nullopt : result.sheet(look.with, look);
    names_ = {result.label(look.image), result.label(look.with)};
    narrowed_ = nullptr;
    if (first_ && !look.narrow.empty()) {
        const std::pair key(*first_, Narrowing::of(look));
        narrowed_ = narrowing_.get(key, patient_, [key] { return narrowed(key.first, key.second); });
    }
    if (narrowed_ != nullptr) {
        first_ = narrowed_->sheet;
        names_[0] = other_ ? names_[0] + " as " + narrowed_->format : narrowed_->format;
        if (!other_) names_[1] = "original";
        if (!other_) other_ = narrowed_->original;
    }
    const Sheet* difference = nullptr;
    if (first_ && other_ && look.compare == Comparison::difference && other_->size() == first_->size()) {
        const std::tuple key(*first_, *other_, look.metric);
        difference = difference_.get(key, patient_, [key] { return std::apply(difference_of, key); });
    }
    subtracts_ = difference != nullptr;
    sheet_ = subtracts_ ? std::optional(*difference) : first_;
}

void Inspector::choose_tone(const Look& look, const Result& result) {
    Hint hint = result.hint(look.image);
    if (subtracts_) {
        hint.display = look.metric == Metric::signs ? Display::signs : Display::automatic;
        hint.fit = hint.fit || narrowed_ != nullptr || look.metric != Metric::absolute;
    }
    tone_ = Tone::of(look, hint);
    fitting_ = fits(look, hint);
    if (const Statistics* found = fitting_ && tone_.display != Display::ids ? statistics(look) : nullptr)
        tone_.fit(subtracts_ ? std::min(found->shown.lowest, 0.0) : found->shown.lowest, found->shown.highest);
}

/// The look's zoom and centre count in the sheet in view, and any other is stretched to its width.
Pane Inspector::place(const Sheet& sheet, const Look& look, Area area) const {
    std::array<Edge, 2> address = can_address() ? look.address : std::array<Edge, 2>();
    if (sheet_->cell_count() > 1) address[1] = Edge::off;
    const glm::vec2 copies(address[0] == Edge::off ? 1 : 3, address[1] == Edge::off ? 1 : 3);
    const glm::vec2 room = area.size() / (copies * size_of(*sheet_));
    const float zoom = look.zoom > 0 ? limited_zoom(look.zoom) / density() : std::max(std::min(room.x, room.y), 1e-6F);
    const glm::vec2 centre = look.zoom > 0 ? glm::vec2(look.x, look.y) : 0.5F * size_of(*sheet_);
    return {sheet,
            area,
            glm::round(area.middle() - zoom * centre),
            zoom * size_of(*sheet_).x / size_of(sheet).x,
            tone_,
            address,
            border_of(sheet, look)};
}

std::vector<Pane> Inspector::lay_out(const Look& look, Area area) {
    std::vector panes{
        place(other_ && look.compare == Comparison::flip && look.flipped ? *other_ : *sheet_, look, area)};
    if (other_ && look.compare == Comparison::wipe) {
        panes.push_back(place(*other_, look, area));
        panes[0].clip.max.x = panes[1].clip.min.x =
            std::round(std::lerp(area.min.x, area.max.x, std::clamp(look.wipe, 0.0F, 1.0F)));
    } else if (other_ && look.compare == Comparison::side) {
        const float middle = std::round(area.middle().x);
        panes = {place(*sheet_, look, {area.min, {middle, area.max.y}}),
                 place(*other_, look, {{middle, area.min.y}, area.max})};
    }
    zoom_ = panes[0].zoom * density() * size_of(panes[0].sheet).x / size_of(*sheet_).x;
    return panes;
}

void Inspector::zoom_by(Look& look, float factor) const {
    if (!sheet_) return;
    if (look.zoom == 0) {
        look.x = size_of(*sheet_).x / 2;
        look.y = size_of(*sheet_).y / 2;
    }
    look.zoom = limited_zoom((look.zoom > 0 ? look.zoom : zoom_) * factor);
}

void Inspector::zoom_to(Look& look, float zoom) const {
    // A fitted image has no centre yet, and this gives it one.
    zoom_by(look, 1);
    look.zoom = zoom;
}

void Inspector::annotate(const Pane& pane, const Look& look, const Result& result) const {
    ImDrawList& list = overlay();
    list.PushClipRect(im(pane.clip.min), im(pane.clip.max));
    print_values(pane);
    draw_frames(pane, look);
    const bool own = pane.sheet == *sheet_;
    if (&pane.sheet.image() == result.read("").get()) draw_labels(pane, result.report);
    if (look.picked() && pane.sheet.size() == sheet_->size()) draw_pick(pane, look);
    if (other_) {
        const std::string name = subtracts_ ? formula(look.metric, names_[0], names_[1]) : names_[own ? 0 : 1];
        plate(list, {pane.clip.min.x + 0.5F * em(), pane.clip.max.y - 1.8F * em()}, name, colors::accent);
    }
    list.PopClipRect();
}

std::vector<Pane> Inspector::update(State& state, const Result& result, Area area) {
    Look& look = state.look;
    narrowing_.begin_frame();
    difference_.begin_frame();
    statistics_.begin_frame();
    agreement_.begin_frame();
    spot_.reset();
    pick_.reset();
    derive(look, result);
    if (!sheet_) return {};
    choose_tone(look, result);

    std::vector<Pane> panes;
    if (look.view == Arrangement::table) {
        spot_ = draw_table(*sheet_, tone_, look, area);
    } else {
        follow_pointer(state, lay_out(look, area), area);
        panes = lay_out(look, area);
        for (const Pane& pane : panes) annotate(pane, look, result);
        if (panes.size() > 1)
            overlay().AddLine(im(panes[1].clip.min), {panes[1].clip.min.x, area.max.y}, colors::text, em() / 8);
        if (std::optional<Pane> legend = draw_legend(panes[0], area)) panes.push_back(*legend);
    }
    const std::optional<Spot> picked = fitted(*sheet_, area).spot_at({look.pick_x, look.pick_y});
    if (!spot_) spot_ = picked;
    if (picked && result.can_explain(look.image)) pick_ = Pick{result.find(look.image)->name, picked->texel};
    return panes;
}

}  // namespace texelink::inspector
