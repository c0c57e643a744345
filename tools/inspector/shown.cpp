// Tensors that a program gives to the inspector, and their pictures.

#include "inspector/shown.hpp"

#include <algorithm>
#include <utility>

#include "inspector/canvas.hpp"
#include "inspector/statistics.hpp"
#include "support/text.hpp"

namespace texelink {
namespace inspector {
namespace {

/// Bytes are a picture's codes, unless they are all as small as a mask's.
const ElementType& type_of(const ShownTensor& shown) {
    if (shown.desc.type == DataType::boolean) return element_named("u8");
    const auto is_bright = [](std::byte code) { return code >= std::byte{64}; };
    const bool are_codes = shown.desc.type == DataType::u8 && shown.display != "ids";
    if (are_codes && std::ranges::any_of(shown.bytes, is_bright)) return element_named("unorm8");
    return element_named(data_type_info(shown.desc.type).name);
}

Tone tone_for(const Sheet& sheet, const Hint& hint) {
    Tone tone = Tone::of({}, hint);
    if (!hint.fit || tone.display == Display::ids) return tone;
    const Figures figures = statistics_of(sheet, Channels::rgb, Region::of(sheet)).shown;
    tone.fit(figures.lowest, figures.highest);
    return tone;
}

HostImage draw(Context& context, const std::shared_ptr<const Tensor>& tensor) {
    Look look;
    look.view = Arrangement::tiles;
    const auto view = std::make_shared<const TensorView>(tensor, TensorForm::of(look));
    const Sheet sheet(std::make_shared<const HostImage>(view->picture()), look, view);
    Pane pane = fitted(sheet, {{0, 0}, size_of(sheet)});
    pane.tone = tone_for(sheet, view->hint({}));

    Canvas canvas(context);
    canvas.show({pane});
    const Image picture = context.create_image({.extent = sheet.size(), .transport = Transport::none});
    Renderer renderer = Renderer::create(context);
    Frame frame = renderer.begin_frame();
    frame.render({.color = &picture}, [&](RenderPass& pass) { canvas.draw(pass, 1); });
    frame.submit();
    return picture.download();
}

}  // namespace

std::shared_ptr<const Tensor> tensor_of(ShownTensor shown) {
    const TensorDesc& desc = shown.desc;
    if (!desc.is_packed() || shown.bytes.size() != desc.packed_size())
        usage_error("a tensor of {} must be shown with no gaps, as {} bytes", to_string(desc), desc.packed_size());
    const ElementType& type = type_of(shown);
    Display display = Display::automatic;
    if (!shown.display.empty()) display = static_cast<Display>(index_of(shown.display, names(display), "display"));
    std::vector<std::size_t> shape = desc.shape.empty() ? std::vector<std::size_t>{1} : desc.shape;
    auto tensor = std::make_shared<const Tensor>(
        Tensor{std::move(shown.bytes), &type, std::move(shape), std::move(shown.layout), display});
    static_cast<void>(TensorView(tensor, {}));
    return tensor;
}

}  // namespace inspector

HostImage picture_of(Context& context, ShownTensor tensor) {
    return inspector::draw(context, inspector::tensor_of(std::move(tensor)));
}

}  // namespace texelink
