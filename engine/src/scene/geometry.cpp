#include "scene/geometry.hpp"

#include <cstring>

#include "pose.ptx.hpp"

namespace texelink::scene {
namespace {

std::vector<Pose> rest_poses(const SceneData& data) {
    std::vector<Pose> poses;
    for (const Node& node : data.nodes) poses.push_back(on_device(rest_pose(node)));
    return poses;
}

}  // namespace

glm::mat4 rest_pose(const Node& node) { return node.matrix ? *node.matrix : node.transform.matrix(); }

Geometry::Geometry(Context& context, const SceneData& data, const Packing& packing)
    : module(context.load_module(pose_ptx, "pose.ptx")),
      groups(packing.groups),
      batch_list(packing.batches),
      first_weights(packing.first_weights),
      batch_count(count_of(packing.batches)),
      instance_count(count_of(packing.instances)),
      first_deformed(packing.first_deformed),
      deformed_count(count_of(packing.corners) - first_deformed),
      corners(table_of(context, packing.corners, "vertices")),
      extras(table_of(context, packing.extras, "vertex extras")),
      indices(table_of(context, packing.indices, "indices")),
      batches(table_of(context, packing.batches, "batches")),
      reaches(table_of(context, packing.reaches, "bounds")),
      hands(table_for<Hands>(context, batch_count, "hands")),
      placements(table_for<Placement>(context, instance_count, "placements")),
      worlds(table_for<Pose>(context, data.nodes.size(), "world poses")),
      poses(context, rest_poses(data), "poses"),
      weights(context, packing.weights, "morph weights"),
      link_ends_(packing.link_ends),
      chunk_count_(count_of(packing.chunks)),
      joint_count_(count_of(packing.joints)),
      links_(table_of(context, packing.links, "parents")),
      instances_(table_of(context, packing.instances, "instances")),
      chunks_(table_of(context, packing.chunks, "deformed chunks")),
      deltas_(table_of(context, packing.deltas, "morph targets")),
      pulls_(table_of(context, packing.pulls, "influences")),
      joints_(table_of(context, packing.joints, "joints")),
      bends_(table_for<Pose>(context, joint_count_, "joint poses")),
      forget_(module.kernel("forget")),
      place_nodes_(module.kernel("place_nodes")),
      place_instances_(module.kernel("place_instances")),
      uses_{reads(batches), reads(links_),  reads(instances_),  reads(poses.buffer()), writes(reaches),
            writes(hands),  writes(worlds), writes(placements), writes(bends_)} {
    if (chunk_count_ == 0) return;
    place_joints_ = module.kernel("place_joints");
    deform_ = module.kernel("deform");
    uses_.insert(uses_.end(), {reads(chunks_), reads(deltas_), reads(pulls_), reads(joints_), reads(weights.buffer()),
                               writes(corners), writes(extras)});
}

void Geometry::update(Frame& frame) {
    if (version_ > 0 && !poses.changed() && !weights.changed()) return;
    poses.flush(frame);
    weights.flush(frame);
    frame.compute(uses_, [&](ComputePass& pass) { launch(pass); }, "pose");
    ++version_;
}

void Geometry::launch(ComputePass& pass) const {
    pass.launch(forget_, for_each(batch_count), batches.pointer(), reaches.pointer(), hands.pointer(), batch_count);
    unsigned first = 0;
    for (const unsigned end : link_ends_) {
        pass.launch(place_nodes_, for_each(end - first), links_.pointer(), poses.buffer().pointer(), worlds.pointer(),
                    first, end);
        first = end;
    }
    if (chunk_count_ > 0) {
        pass.launch(place_joints_, for_each(joint_count_), joints_.pointer(), worlds.pointer(), bends_.pointer(),
                    joint_count_);
        pass.launch(deform_, {.grid = {chunk_count_}, .block = {Chunk::size}}, chunks_.pointer(), batches.pointer(),
                    deltas_.pointer(), weights.buffer().pointer(), pulls_.pointer(), bends_.pointer(),
                    corners.pointer(), extras.pointer(), reaches.pointer());
    }
    pass.launch(place_instances_, for_each(instance_count), instances_.pointer(), worlds.pointer(), bends_.pointer(),
                placements.pointer(), hands.pointer(), reaches.pointer(), batch_count, instance_count);
}

Box Geometry::bounds() const {
    Reach whole{};
    std::memcpy(&whole, &reaches.download()[batch_count * sizeof whole], sizeof whole);
    if (whole.low[0] > whole.high[0]) return {};
    const auto corner = [](const int (&at)[3]) {
        return glm::vec3(from_order(at[0]), from_order(at[1]), from_order(at[2]));
    };
    return {corner(whole.low), corner(whole.high)};
}

void Geometry::list(std::vector<Use>& uses) const {
    uses.insert(uses.end(), {reads(corners), reads(extras), reads(indices), reads(batches), reads(placements)});
}

World Geometry::world(const Buffer& eyes) const {
    return {table_in<Corner>(corners), table_in<Extra>(extras),         table_in<unsigned>(indices),
            table_in<Batch>(batches),  table_in<Placement>(placements), table_in<Eye>(eyes)};
}

}  // namespace texelink::scene
