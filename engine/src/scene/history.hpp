#pragma once

#include "scene/geometry.hpp"

namespace texelink::scene {

/// Where the cameras, instances and deformed vertices were in the previous frame.
class History {
public:
    History(Context& context, const Geometry& geometry, unsigned cameras)
        : corners_(table_for<Corner>(context, geometry.deformed_count, "previous vertices")),
          placements_(table_for<Placement>(context, geometry.instance_count, "previous placements")),
          eyes_(table_for<Eye>(context, cameras, "previous cameras")),
          keep_(geometry.module.kernel("keep")) {}

    [[nodiscard]] bool empty() const { return empty_; }
    void list(std::vector<Use>& uses) const {
        uses.insert(uses.end(), {writes(corners_), writes(placements_), writes(eyes_)});
    }
    [[nodiscard]] Past past(const Geometry& geometry) const {
        return {table_in<Corner>(corners_), table_in<Placement>(placements_), table_in<Eye>(eyes_),
                geometry.first_deformed};
    }

    /// Makes the present the past.
    void keep(ComputePass& pass, const Geometry& geometry, const Buffer& eyes) {
        const auto copy = [&](const DevicePointer& from, const Buffer& to) {
            const auto count = static_cast<unsigned>(to.size() / 16);
            pass.launch(keep_, for_each(count), from, to.pointer(), count);
        };
        if (geometry.deformed_count > 0)
            copy(geometry.corners.pointer(geometry.first_deformed * sizeof(Corner)), corners_);
        copy(geometry.placements.pointer(), placements_);
        copy(eyes.pointer(), eyes_);
        empty_ = false;
    }

private:
    Buffer corners_;
    Buffer placements_;
    Buffer eyes_;
    Kernel keep_;
    bool empty_ = true;
};

}  // namespace texelink::scene
