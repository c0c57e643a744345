#pragma once

#include "scene/raster.hpp"

namespace texelink::scene {

/// A scene's lights, and their shadow maps, which are the depth images of cameras that a kernel places.
class Lighting {
public:
    Lighting(Context& context, const Geometry& geometry, const SceneData& data, unsigned shadow_size);

    /// After Geometry::update().
    void update(Frame& frame, const Geometry& geometry, Rasteriser& rasteriser);

    /// Adds the resources of lamps() to a pass's list.
    void list(std::vector<Use>& uses) const;
    [[nodiscard]] Lamps lamps(float gain) const;
    /// Null if no light has one.
    [[nodiscard]] const Image* shadows() const { return shadow_count_ > 0 ? &shadows_ : nullptr; }

private:
    unsigned count_ = 0;
    unsigned shadow_count_ = 0;
    Buffer lamps_;
    Image shadows_;
    std::optional<DrawList> list_;
    Kernel place_lamps_;
    std::uint64_t version_ = 0;
};

}  // namespace texelink::scene
