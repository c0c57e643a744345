#pragma once

#include <optional>

#include "stage/stage.hpp"
#include "texelink/scene/views.hpp"

namespace texelink::stage {

/// The step of a sample that draws a scene. It is named as its ViewsDesc is.
class SceneStep {
public:
    SceneStep(Context& context, SceneData data, const SceneOptions& options = {})
        : scene(Scene::create(context, std::move(data), options)) {}

    /// Calls `render` if the step is stale: with views as `desc` says, or with smaller ones for a draft. Gives the
    /// views that hold the result, whose images are then listed.
    const Views& draw(Stage& stage, Frame& frame, const ViewsDesc& desc, const Stage::Key& key,
                      const FunctionRef<void(Views&)>& render);

    Scene scene;

private:
    Views& fitted(Context& context, std::optional<Views>& views, const ViewsDesc& desc);

    std::optional<Views> full_;
    std::optional<Views> draft_;
};

}  // namespace texelink::stage
