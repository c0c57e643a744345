#include "inspector/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "canvas.frag.spv.hpp"

namespace texelink::inspector {
namespace {

// As in canvas.frag.
enum Flag : std::uint8_t { linear_light = 1, marks = 2, difference = 4, cross = 8 };
struct Constants {
    glm::vec2 origin;
    float step;
    std::int32_t channel;
    float scale;
    float offset;
    std::int32_t flags;
};

Constants constants_of(const Pane& pane, float density) {
    const FormatInfo& format = format_info(pane.sheet.image().desc().format);
    const auto& [channel, low, high, exposure, marked] = pane.tone;
    const float scale = std::exp2(exposure) / (high != low ? high - low : 1);
    const bool light = format.type == ChannelType::srgb || format.type == ChannelType::sfloat;
    const int flags = (light && channel != Channels::a ? linear_light : 0) | (marked ? marks : 0) |
                      (pane.minus ? difference : 0) | (pane.sheet.is_cross() ? cross : 0);
    return {-pane.origin / pane.zoom,
            1 / (pane.zoom * density),
            channel == Channels::rgb && format.channels == 1 ? 0 : static_cast<int>(channel) - 1,
            scale,
            -low * scale,
            flags};
}

}  // namespace

Canvas::Canvas(Context& context)
    : context_(context), pipeline_(Pipeline::create(context, {.fragment = canvas_frag_spv})) {}

void Canvas::show(std::vector<Pane> panes) {
    panes_.clear();
    std::vector<Sheet> sheets;
    for (const Pane& pane : panes) {
        sheets.push_back(pane.sheet);
        if (pane.minus) sheets.push_back(*pane.minus);
    }
    const auto unused = [&](const Loaded& loaded) { return std::ranges::count(sheets, loaded.sheet) == 0; };
    for (const Sheet& sheet : sheets) {
        if (std::ranges::count(loaded_, sheet, &Loaded::sheet) > 0) continue;
        std::shared_ptr<const HostImage> pixels = sheet.pixels();
        if (format_info(pixels->desc().format).is_integer())
            pixels = std::make_shared<const HostImage>(pixels->converted(VK_FORMAT_R32G32B32A32_SFLOAT));
        const ImageDesc desc{.format = pixels->desc().format,
                             .extent = sheet.size(),
                             .transport = Transport::none,
                             .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
                             .name = sheet.image().desc().name};
        auto spare = std::ranges::find_if(loaded_, [&](const Loaded& loaded) {
            return unused(loaded) && to_string(loaded.image.desc()) == to_string(desc);
        });
        if (spare == loaded_.end()) spare = loaded_.insert(spare, {sheet, context_.create_image(desc)});
        spare->sheet = sheet;
        spare->image.upload(*pixels);
    }
    std::erase_if(loaded_, unused);
    panes_ = std::move(panes);
}

const Image& Canvas::image_of(const Sheet& sheet) const {
    return std::ranges::find(loaded_, sheet, &Loaded::sheet)->image;
}

void Canvas::draw(RenderPass& pass, float density) const {
    const glm::vec2 limit(pass.extent().width, pass.extent().height);
    for (const Pane& pane : panes_) {
        const glm::ivec2 first(glm::clamp(density * pane.clip.min, glm::vec2(0), limit));
        const glm::uvec2 size(
            glm::max(glm::ivec2(glm::clamp(density * pane.clip.max, glm::vec2(0), limit)) - first, 0));
        pass.scissor({{first.x, first.y}, {size.x, size.y}});
        pass.bind(pipeline_, {sampled(image_of(pane.sheet), point_clamp),
                              sampled(image_of(pane.minus.value_or(pane.sheet)), point_clamp)});
        pass.push(bytes_of(constants_of(pane, density)));
        pass.draw();
    }
}

}  // namespace texelink::inspector
