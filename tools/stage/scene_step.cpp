#include "stage/scene_step.hpp"

namespace texelink::stage {

Views& SceneStep::fitted(Context& context, std::optional<Views>& views, const ViewsDesc& desc) {
    if (!views || views->desc() != desc) views = Views::create(context, scene, desc);
    return *views;
}

const Views& SceneStep::draw(Stage& stage, Frame& frame, const ViewsDesc& desc, const Stage::Key& key,
                             const FunctionRef<void(Views&)>& render) {
    if (full_ && full_->desc() != desc) stage.forget();
    Views* views = &fitted(stage.context(), full_, desc);
    if (stage.stale(desc.name, key)) {
        if (stage.drafts(desc.name)) {
            ViewsDesc small = desc;
            small.size = ImageDesc{.extent = desc.size}.level_extent(1);
            small.samples = 1;
            views = &fitted(stage.context(), draft_, small);
        }
        frame.mark(desc.name);
        render(*views);
    }
    for (const Image* image : views->images()) stage.list(*image);
    using enum inspector::Display;
    stage.report.hints = {{"depth", false_color, true},  {"normal", signs},  {"ids", ids},
                          {"motion", signs, true},       {"triangles", ids}, {"solid triangles", ids},
                          {"shadows", false_color, true}};
    return *views;
}

}  // namespace texelink::stage
