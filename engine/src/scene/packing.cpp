#include "scene/packing.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <tuple>

#include "base/fail.hpp"

namespace texelink::scene {
namespace {

constexpr std::uint64_t most_instances = 1U << 21;
constexpr std::uint64_t most_corners = 1U << 27;
constexpr std::uint64_t most_triangles = std::uint64_t{1} << 32;
constexpr unsigned depth_of_a_launch = 32;

bool is_skinned(const Node& node, const Primitive& primitive) { return node.skin && !primitive.influences.empty(); }
bool is_deformed(const Node& node, const Primitive& primitive) {
    return is_skinned(node, primitive) || !primitive.targets.empty();
}
std::size_t copies_of(const Node& node) { return std::max<std::size_t>(node.instances.size(), 1); }

template <class T>
T entry_or(const std::vector<T>& list, std::size_t index, T otherwise) {
    return list.empty() ? otherwise : list[index];
}

/// Nodes multiply what a file holds, so this comes before anything is made.
void require_within_limits(const SceneData& data) {
    std::uint64_t instances = 0;
    std::uint64_t corners = 0;
    std::uint64_t triangles = 0;
    const auto require = [](std::uint64_t count, std::uint64_t most, std::string_view what) {
        if (count > most) fail(ErrorCode::unsupported, "the scene has more than {} {}", most, what);
    };
    for (const Model& model : data.models) {
        for (const Primitive& primitive : model.primitives)
            corners += primitive.positions.size() * (1 + primitive.targets.size());
    }
    for (const Node& node : data.nodes) {
        if (!node.model) continue;
        for (const Primitive& primitive : data.models[*node.model].primitives) {
            instances += copies_of(node);
            triangles += copies_of(node) * (primitive.indices.size() / 3);
            if (is_deformed(node, primitive)) corners += primitive.positions.size();
            require(instances, most_instances, "instances of primitives");
            require(triangles, most_triangles, "triangles to draw");
            require(corners, most_corners, "vertices, counting morph targets and deformed copies");
        }
    }
}

/// A primitive that is in the tables, at rest.
struct Stored {
    const Primitive* primitive = nullptr;
    Batch batch{};
    Reach reach{{INT_MAX, INT_MAX, INT_MAX}, {INT_MIN, INT_MIN, INT_MIN}};
    unsigned first_delta = 0;
    unsigned first_pull = 0;
};

/// A batch that is yet to be made.
struct Plan {
    const Stored* stored = nullptr;
    std::vector<unsigned> nodes{};
    bool deformed = false;
    Group group{};
};

class Packer {
public:
    Packer(const SceneData& data, Packing& out) : data_(data), out_(out), stored_(data.models.size()) {}

    void pack() {
        add_joints_and_weights();
        std::vector<Plan> plans = plan();
        const auto order = [](const Group& group) {
            return std::tuple(group.alpha_mode, group.double_sided, group.material);
        };
        std::ranges::stable_sort(plans, {}, [&](const Plan& one) { return order(one.group); });
        out_.first_deformed = count_of(out_.corners);
        for (const Plan& one : plans) {
            if (out_.groups.empty() || order(out_.groups.back()) != order(one.group)) {
                out_.groups.push_back(one.group);
                out_.groups.back().first = count_of(out_.batches);
            }
            ++out_.groups.back().count;
            add_batch(one);
        }
        out_.reaches.emplace_back();
        add_links();
    }

private:
    void add_joints_and_weights() {
        for (const Skin& skin : data_.skins) {
            first_joints_.push_back(count_of(out_.joints));
            for (std::size_t k = 0; k < skin.joints.size(); ++k)
                out_.joints.push_back({on_device(entry_or(skin.inverse_binds, k, glm::mat4(1))), skin.joints[k]});
        }
        for (const Node& node : data_.nodes) {
            out_.first_weights.push_back(count_of(out_.weights));
            if (!node.model) continue;
            std::size_t count = 0;
            for (const Primitive& primitive : data_.models[*node.model].primitives)
                count = std::max(count, primitive.targets.size());
            for (std::size_t k = 0; k < count; ++k) out_.weights.push_back(entry_or(node.weights, k, 0.0F));
        }
        out_.first_weights.push_back(count_of(out_.weights));
    }

    Stored store(const Primitive& primitive) {
        const bool has_extras = !primitive.tangents.empty() || !primitive.colors.empty() || !primitive.uvs[1].empty();
        Stored stored{.primitive = &primitive,
                      .batch = {.first_index = count_of(out_.indices),
                                .first_vertex = count_of(out_.corners),
                                .first_extra = has_extras ? count_of(out_.extras) : none,
                                .material = primitive.material.value_or(count_of(data_.materials)),
                                .index_count = count_of(primitive.indices),
                                .flags = (primitive.normals.empty() ? 0 : Batch::has_normals) |
                                         (primitive.tangents.empty() ? 0 : Batch::has_tangents)},
                      .first_delta = count_of(out_.deltas),
                      .first_pull = count_of(out_.pulls)};
        out_.indices.insert(out_.indices.end(), primitive.indices.begin(), primitive.indices.end());
        for (const std::uint32_t index : primitive.indices) {
            for (int axis = 0; axis < 3; ++axis) {
                const int along = in_order(std::bit_cast<int>(primitive.positions[index][axis]));
                stored.reach.low[axis] = std::min(stored.reach.low[axis], along);
                stored.reach.high[axis] = std::max(stored.reach.high[axis], along);
            }
        }
        for (std::size_t k = 0; k < primitive.positions.size(); ++k) {
            out_.corners.push_back({on_device(primitive.positions[k]),
                                    on_device(entry_or(primitive.normals, k, glm::vec3(0))),
                                    on_device(entry_or(primitive.uvs[0], k, glm::vec2(0)))});
            if (!has_extras) continue;
            const glm::vec4 tangent = entry_or(primitive.tangents, k, glm::vec4(0));
            const glm::vec4 color = entry_or(primitive.colors, k, glm::vec4(1));
            out_.extras.push_back({on_device(glm::vec3(tangent)), tangent.w, on_device(glm::vec3(color)), color.w,
                                   on_device(entry_or(primitive.uvs[1], k, glm::vec2(0)))});
        }
        for (const MorphTarget& target : primitive.targets) {
            for (std::size_t k = 0; k < primitive.positions.size(); ++k) {
                const auto delta = [&](const auto& list) { return on_device(entry_or(list, k, glm::vec3(0))); };
                out_.deltas.push_back({delta(target.positions), delta(target.normals), delta(target.tangents)});
            }
        }
        for (const auto& [joint, weight] : primitive.influences) out_.pulls.push_back({joint, weight});
        return stored;
    }

    [[nodiscard]] Plan plan_for(const Stored& stored, bool deformed) const {
        Plan made{.stored = &stored, .deformed = deformed};
        if (!stored.primitive->material) return made;
        const Material& material = data_.materials[stored.batch.material];
        made.group = {material.alpha_mode, material.double_sided,
                      material.alpha_mode == AlphaMode::opaque ? none : stored.batch.material};
        return made;
    }

    std::vector<Plan> plan() {
        std::vector<std::vector<unsigned>> users(data_.models.size());
        for (unsigned node = 0; node < data_.nodes.size(); ++node) {
            if (data_.nodes[node].model) users[*data_.nodes[node].model].push_back(node);
        }
        std::vector<Plan> plans;
        for (std::size_t model = 0; model < users.size(); ++model) {
            if (users[model].empty()) continue;
            for (const Primitive& primitive : data_.models[model].primitives) {
                if (!primitive.indices.empty()) stored_[model].push_back(store(primitive));
            }
            for (const Stored& stored : stored_[model]) {
                Plan rigid = plan_for(stored, false);
                for (const unsigned node : users[model]) {
                    const bool deformed = is_deformed(data_.nodes[node], *stored.primitive);
                    (deformed ? plans.emplace_back(plan_for(stored, true)) : rigid).nodes.push_back(node);
                }
                if (!rigid.nodes.empty()) plans.push_back(std::move(rigid));
            }
        }
        return plans;
    }

    [[nodiscard]] unsigned first_joint(const Node& node, const Primitive& primitive) const {
        return is_skinned(node, primitive) ? first_joints_[*node.skin] : none;
    }

    /// Gives the batch vertices of its own, and the chunks that fill them.
    void add_deformed_copy(const Stored& stored, unsigned node, Batch& batch) {
        const Primitive& primitive = *stored.primitive;
        const unsigned count = count_of(primitive.positions);
        const auto repeat = [&](auto& list, unsigned& first) {
            const unsigned from = std::exchange(first, count_of(list));
            list.resize(first + count);
            std::copy_n(&list[from], count, &list[first]);
        };
        repeat(out_.corners, batch.first_vertex);
        if (!primitive.tangents.empty()) repeat(out_.extras, batch.first_extra);
        batch.flags |= Batch::deformed;
        const unsigned joint = first_joint(data_.nodes[node], primitive);
        for (unsigned first = 0; first < count; first += Chunk::size) {
            out_.chunks.push_back({.batch = count_of(out_.batches),
                                   .first = first,
                                   .vertex_count = count,
                                   .rest_vertex = stored.batch.first_vertex,
                                   .rest_extra = stored.batch.first_extra,
                                   .first_delta = stored.first_delta,
                                   .first_weight = out_.first_weights[node],
                                   .target_count = count_of(primitive.targets),
                                   .first_pull = stored.first_pull,
                                   .pull_count = joint == none ? 0 : count_of(primitive.influences) / count,
                                   .first_joint = joint});
        }
    }

    void add_batch(const Plan& plan) {
        Batch batch = plan.stored->batch;
        if (plan.deformed) add_deformed_copy(*plan.stored, plan.nodes[0], batch);
        batch.first_instance = count_of(out_.instances);
        for (const unsigned index : plan.nodes) {
            const Node& node = data_.nodes[index];
            for (std::size_t copy = 0; copy < copies_of(node); ++copy) {
                out_.instances.push_back({on_device(entry_or(node.instances, copy, glm::mat4(1))), index,
                                          count_of(out_.batches), first_joint(node, *plan.stored->primitive)});
            }
        }
        batch.instance_count = count_of(out_.instances) - batch.first_instance;
        out_.batches.push_back(batch);
        out_.reaches.push_back(plan.stored->reach);
    }

    /// Breadth first.
    void add_links() {
        std::vector<std::vector<unsigned>> children(data_.nodes.size());
        for (unsigned node = 0; node < data_.nodes.size(); ++node) {
            if (const auto parent = data_.nodes[node].parent) {
                children[*parent].push_back(node);
            } else {
                out_.links.push_back({node, none});
            }
        }
        unsigned next = 0;
        for (unsigned depth = 1; next < out_.links.size(); ++depth) {
            for (const unsigned end = count_of(out_.links); next < end; ++next) {
                for (const unsigned child : children[out_.links[next].node]) out_.links.push_back({child, next});
            }
            if (depth % depth_of_a_launch == 0 || next == out_.links.size()) out_.link_ends.push_back(next);
        }
    }

    const SceneData& data_;
    Packing& out_;
    std::vector<std::vector<Stored>> stored_;  ///< By model.
    std::vector<unsigned> first_joints_;       ///< By skin.
};

}  // namespace

Packing::Packing(const SceneData& data) {
    require_within_limits(data);
    Packer(data, *this).pack();
}

float from_order(int ordered) { return std::bit_cast<float>(in_order(ordered)); }

}  // namespace texelink::scene
