#pragma once

#include "scene/mirror.hpp"
#include "scene/packing.hpp"
#include "texelink/scene/camera.hpp"

namespace texelink::scene {

/// A scene's triangles on the device, and the kernels that put them where the poses say.
class Geometry {
public:
    Geometry(Context& context, const SceneData& data) : Geometry(context, data, Packing(data)) {}

    /// Records the kernels, if anything may have moved since they last ran.
    void update(Frame& frame);
    /// Counts the updates that ran.
    [[nodiscard]] std::uint64_t version() const { return version_; }
    /// As of the last update. It waits.
    [[nodiscard]] Box bounds() const;

    /// Adds the buffers of world() to a pass's list.
    void list(std::vector<Use>& uses) const;
    [[nodiscard]] World world(const Buffer& eyes) const;
    /// The address of the scene's Reach.
    [[nodiscard]] DevicePointer reach() const { return reaches.pointer(batch_count * sizeof(Reach)); }

    const Module module;
    const std::vector<Group> groups;
    const std::vector<Batch> batch_list;  ///< What `batches` holds.
    const std::vector<unsigned> first_weights;
    const unsigned batch_count;
    const unsigned instance_count;
    const unsigned first_deformed;
    const unsigned deformed_count;
    const Buffer corners, extras, indices, batches, reaches, hands, placements, worlds;
    Mirror<Pose> poses;
    Mirror<float> weights;

private:
    Geometry(Context& context, const SceneData& data, const Packing& packing);
    void launch(ComputePass& pass) const;

    const std::vector<unsigned> link_ends_;
    const unsigned chunk_count_;
    const unsigned joint_count_;
    const Buffer links_, instances_, chunks_, deltas_, pulls_, joints_, bends_;
    const Kernel forget_, place_nodes_, place_instances_;
    Kernel place_joints_, deform_;
    std::vector<Use> uses_;
    std::uint64_t version_ = 0;
};

/// A node's matrix at rest.
glm::mat4 rest_pose(const Node& node);

}  // namespace texelink::scene
