#include "inspector/canvas.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <glm/common.hpp>
#include <glm/vec4.hpp>

#include "canvas.frag.spv.hpp"
#include "inspector/statistics.hpp"

namespace texelink::inspector {
namespace {

// As in canvas.frag.
enum Flag : std::uint8_t { marks = 1, negatives = 2, cross = 4, gaps = 8, tiles = 16 };
struct Constants {
    glm::vec4 border;
    glm::vec2 origin;
    glm::vec2 cell;
    glm::vec2 last_cell;
    glm::ivec2 address;
    float step;
    float scale = 1;
    float offset = 0;
    std::int32_t channel = 0;
    std::int32_t channels = 3;
    std::int32_t display = static_cast<int>(Display::linear);
    std::int32_t flags = 0;
};

Constants constants_of(const Pane& pane, float density) {
    const Sheet& sheet = pane.sheet;
    const Extent cell = sheet.is_list() ? Extent() : sheet.cell();
    const std::size_t last = (sheet.is_list() ? sheet.tensor()->texel_count() : sheet.cell_count()) - 1;
    const std::size_t columns = std::max(sheet.size().width / cell.width, 1U);
    Constants made{{pane.border[0], pane.border[1], pane.border[2], pane.border[3]},
                   -pane.origin / pane.zoom,
                   {cell.width, cell.height},
                   {last % columns, last / columns},
                   {static_cast<int>(pane.address[0]), static_cast<int>(pane.address[1])},
                   1 / (pane.zoom * density)};
    if (sheet.is_cross()) made.flags |= cross;
    if (sheet.is_tiled()) made.flags |= tiles;
    if (sheet.is_tiled() || sheet.is_list()) made.flags |= gaps;
    const Tone& tone = pane.tone;
    if (tone.display == Display::ids) {
        made.border = glm::vec4(0);
        return made;
    }

    const ChannelRange range = ChannelRange::of(tone.channel, sheet.channels());
    made.channel = static_cast<int>(range.first);
    made.channels = static_cast<int>(range.end - range.first);
    const ChannelType type = format_info(sheet.image().desc().format).type;
    const bool light = (type == ChannelType::srgb || type == ChannelType::sfloat) && range.first < 3;
    if (tone.display != Display::automatic) made.display = static_cast<int>(tone.display);
    if (tone.display == Display::automatic && light) made.display = static_cast<int>(Display::srgb);
    const auto [black, white] = tone.ends();
    made.scale = white != black ? 1 / (white - black) : 1;
    made.offset = -black * made.scale;
    if (tone.marks) made.flags |= marks;
    if (tone.negatives) made.flags |= negatives;
    return made;
}

/// Black for 0. Neighbours are a golden section of the circle of hues apart.
std::array<std::byte, 4> id_color(std::uint64_t id) {
    if (id == 0) return {};
    const std::uint64_t mixed = id * 0x9e3779b97f4a7c15;
    const double hue = static_cast<double>(mixed >> 48) / 65536;
    const double brightness = 1 - 0.15 * static_cast<double>(id % 3);
    const double saturation = 0.8 - 0.3 * static_cast<double>(mixed >> 40 & 1);
    std::array<std::byte, 4> color{};
    for (std::size_t c = 0; c < 3; ++c) {
        const double turn = hue + static_cast<double>(c) / 3;
        const double pure = std::clamp(std::fabs(6 * (turn - std::floor(turn)) - 3) - 1, 0.0, 1.0);
        color[c] = static_cast<std::byte>(static_cast<int>(255 * brightness * std::lerp(1.0, pure, saturation)));
    }
    return color;
}

HostImage id_colors(const Sheet& sheet, Channels channels) {
    HostImage image({.extent = sheet.size()});
    const ChannelRange range = ChannelRange::of(channels, sheet.channels());
    for_each_run(sheet, Region::of(sheet), [&](int x, int y, std::span<const Texel> run) {
        std::byte* to =
            &image.bytes()[4 * (static_cast<std::size_t>(y) * sheet.size().width + static_cast<std::size_t>(x))];
        for (const Texel& texel : run) {
            std::uint64_t id = 0;
            for (std::size_t c = range.first; c < range.end; ++c) {
                const bool whole = std::fabs(texel[c]) < 0x1p62 && texel[c] == std::floor(texel[c]);
                id = 65599 * id + static_cast<std::uint64_t>(whole ? static_cast<std::int64_t>(texel[c])
                                                                   : std::bit_cast<std::int64_t>(texel[c]) >> 29);
            }
            to = std::ranges::copy(id_color(id), to).out;
        }
    });
    return image;
}

std::shared_ptr<const HostImage> pixels_of(const Sheet& sheet, std::optional<Channels> ids) {
    if (ids) return std::make_shared<const HostImage>(id_colors(sheet, *ids));
    if (sheet.is_derived() || !format_info(sheet.image().desc().format).is_integer()) return sheet.pixels();
    return std::make_shared<const HostImage>(floats_of(sheet, [](int, int, std::span<Texel>) {}));
}

/// Leaves it outside for the border, and where there is no mode.
int addressed(int place, int size, Edge edge) {
    const auto wrapped = [&](int period) { return (place % period + period) % period; };
    switch (edge) {
    case Edge::clamp: return std::clamp(place, 0, size - 1);
    case Edge::wrap: return wrapped(size);
    case Edge::mirror: return std::min(wrapped(2 * size), 2 * size - 1 - wrapped(2 * size));
    default: return place;
    }
}

}  // namespace

std::optional<Spot> Pane::spot_at(glm::ivec2 place) const {
    const glm::ivec2 size(size_of(sheet));
    glm::ivec2 own = place;
    bool on_border = false;
    for (const int axis : {0, 1}) {
        const Edge edge = address.at(static_cast<std::size_t>(axis));
        own[axis] = addressed(place[axis], size[axis], edge);
        if (own[axis] >= 0 && own[axis] < size[axis]) continue;
        if (edge == Edge::off) return std::nullopt;
        on_border = true;
    }
    if (on_border) return Spot{.sheet = sheet, .place = place, .value = border};
    const std::optional<TexelIndex> texel = sheet.texel_at(own.x, own.y);
    if (!texel) return std::nullopt;
    return Spot{sheet, place, own, *texel, sheet.value_at(own.x, own.y)};
}

Pane fitted(const Sheet& sheet, Area area) {
    const glm::vec2 room = area.size() / size_of(sheet);
    const float zoom = std::max(std::min(room.x, room.y), 1e-6F);
    return {sheet, area, glm::round(area.middle() - 0.5F * zoom * size_of(sheet)), zoom};
}

Canvas::Content Canvas::Content::of(const Pane& pane) {
    return {pane.sheet, pane.tone.display == Display::ids ? std::optional(pane.tone.channel) : std::nullopt};
}

Canvas::Canvas(Context& context)
    : context_(context), pipeline_(Pipeline::create(context, {.fragment = canvas_frag_spv})) {}

void Canvas::show(std::vector<Pane> panes) {
    panes_.clear();
    std::vector<Content> contents;
    for (const Pane& pane : panes) contents.push_back(Content::of(pane));
    const auto unused = [&](const Loaded& loaded) { return std::ranges::count(contents, loaded.content) == 0; };
    for (const Content& content : contents) {
        if (std::ranges::count(loaded_, content, &Loaded::content) > 0) continue;
        const std::shared_ptr<const HostImage> pixels = pixels_of(content.sheet, content.ids);
        const ImageDesc desc{.format = pixels->desc().format,
                             .extent = content.sheet.size(),
                             .transport = Transport::none,
                             .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
                             .name = content.sheet.image().desc().name};
        auto spare = std::ranges::find_if(loaded_, [&](const Loaded& loaded) {
            return unused(loaded) && to_string(loaded.image.desc()) == to_string(desc);
        });
        if (spare == loaded_.end()) spare = loaded_.insert(spare, {content, context_.create_image(desc)});
        spare->content = content;
        spare->image.upload(*pixels);
    }
    std::erase_if(loaded_, unused);
    panes_ = std::move(panes);
}

void Canvas::draw(RenderPass& pass, float density) const {
    const glm::vec2 limit(pass.extent().width, pass.extent().height);
    for (const Pane& pane : panes_) {
        const glm::ivec2 first(glm::clamp(density * pane.clip.min, glm::vec2(0), limit));
        const glm::uvec2 size(
            glm::max(glm::ivec2(glm::clamp(density * pane.clip.max, glm::vec2(0), limit)) - first, 0));
        pass.scissor({{first.x, first.y}, {size.x, size.y}});
        const Image& image = std::ranges::find(loaded_, Content::of(pane), &Loaded::content)->image;
        pass.bind(pipeline_, {sampled(image, point_clamp)});
        pass.push(bytes_of(constants_of(pane, density)));
        pass.draw();
    }
}

}  // namespace texelink::inspector
