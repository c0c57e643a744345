// Scenes, their views and their environments. texelink/_scene.py checks the shapes of arrays.

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>

#include <glm/gtc/type_ptr.hpp>

#include "base/fail.hpp"
#include "base/interrupt_check.hpp"
#include "image.hpp"
#include "parts.hpp"
#include "scene/affine.hpp"
#include "support/text.hpp"
#include "texelink/scene/gltf.hpp"
#include "texelink/scene/views.hpp"

namespace texelink::python {
namespace {

using namespace nb::literals;

template <class T, nb::ssize_t... Lengths>
using Floats = nb::ndarray<T, nb::shape<-1, Lengths...>, nb::c_contig, nb::device::cpu>;
using Matrices = Floats<const float, 4, 4>;
using Triple = std::array<float, 3>;

/// NumPy's go row by row, and GLM's column by column.
glm::mat4 matrix_at(const Matrices& all, std::size_t index) {
    return glm::transpose(glm::make_mat4(&all(index, 0, 0)));
}

void store(const glm::mat4& matrix, const Floats<float, 4, 4>& all, std::size_t index) {
    std::copy_n(glm::value_ptr(glm::transpose(matrix)), 16, &all(index, 0, 0));
}

void require_count(std::size_t given, std::size_t wanted) {
    if (given != wanted) fail(ErrorCode::invalid_argument, "{} are given in place of {}", given, wanted);
}

/// For what has pipelines or frames, which only a thread that has its turn may destroy.
template <class T>
std::shared_ptr<T> make_in_turn(Session& session, const FunctionRef<T()>& make) {
    std::unique_ptr<T> made;
    session.run([&] { made = std::make_unique<T>(make()); });
    const auto destroy = [&session](T* gone) {
        const nb::error_scope keeps_the_error;
        try {
            session.run([&] { delete gone; });
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): after a fork, it is the parent's.
        }
    };
    return {made.release(), destroy};
}

struct Staged {
    Scene scene;
    Renderer renderer;
};

struct SceneHolder {
    std::shared_ptr<Session> session;
    std::shared_ptr<Staged> staged;

    void run(const FunctionRef<void(Scene&)>& work) const {
        session->run([&] { work(staged->scene); });
    }
};

struct ViewsHolder {
    SceneHolder scene;
    std::shared_ptr<Views> views;
};

struct EnvironmentHolder {
    std::shared_ptr<Session> session;
    std::optional<Environment> environment{};
};

/// Returns the scene, and the warnings of its file.
nb::tuple load_scene(std::shared_ptr<Session> session, const nb::bytes& path, bool allow_outside,
                     std::uint32_t shadow_size) {
    std::vector<std::string> warnings;
    const GltfOptions options{.allow_outside = allow_outside,
                              .warn = [&](std::string_view text) { warnings.push_back(escape_controls(text)); },
                              .progress =
                                  [](double) {
                                      if (InterruptCheck::wants_interrupt()) InterruptCheck::end_wait();
                                  }};
    const std::string name = path_of(path);
    SceneData data = result_without_gil([&] { return read_gltf(name, options); });
    SceneHolder made{std::move(session), nullptr};
    made.staged = make_in_turn<Staged>(*made.session, [&] {
        Context& context = made.session->context();
        return Staged{Scene::create(context, std::move(data), {shadow_size}), Renderer::create(context)};
    });
    return nb::make_tuple(std::move(made), warnings);
}

void rest_poses(const SceneHolder& self, const Floats<float, 4, 4>& poses) {
    const std::vector<Node>& nodes = self.staged->scene.nodes();
    require_count(poses.shape(0), nodes.size());
    for (std::size_t k = 0; k < nodes.size(); ++k)
        store(nodes[k].matrix.value_or(nodes[k].transform.matrix()), poses, k);
}

/// All or none.
void set_poses(const SceneHolder& self, const std::vector<std::uint32_t>& nodes, const Matrices& poses) {
    require_count(poses.shape(0), nodes.size());
    self.run([&](Scene& scene) {
        for (std::size_t k = 0; k < nodes.size(); ++k) {
            if (const std::string_view flaw = scene::flaw_of_pose(matrix_at(poses, k)); !flaw.empty())
                fail(ErrorCode::invalid_argument, "the pose of node {} {}", nodes[k], flaw);
        }
        for (std::size_t k = 0; k < nodes.size(); ++k) scene.set_pose(nodes[k], matrix_at(poses, k));
    });
}

std::array<Triple, 2> bounds(const SceneHolder& self) {
    Box box;
    self.run([&](Scene& scene) { box = scene.bounds(); });
    return {{{box.low.x, box.low.y, box.low.z}, {box.high.x, box.high.y, box.high.z}}};
}

Output output_named(const std::string& name) {
    return static_cast<Output>(index_of(name, {"color", "depth", "normal", "ids", "motion"}, "output"));
}

ViewsHolder create_views(const SceneHolder& scene, std::uint32_t width, std::uint32_t height, std::uint32_t cameras,
                         const std::vector<std::string>& outputs, bool has_floats, std::uint32_t samples) {
    ViewsDesc desc{.size = {width, height}, .cameras = cameras, .outputs = {}, .samples = samples};
    for (const std::string& name : outputs) desc.outputs.push_back(output_named(name));
    if (has_floats) desc.color_format = VK_FORMAT_R32G32B32A32_SFLOAT;
    Session& session = *scene.session;
    return {scene,
            make_in_turn<Views>(session, [&] { return Views::create(session.context(), scene.staged->scene, desc); })};
}

/// `projection` counts those of a Camera, and each lens has that one's numbers.
std::vector<Camera> cameras_of(const Matrices& poses, std::size_t projection, const Floats<const float, 4>& lenses,
                               float near_plane, float far_plane) {
    require_count(lenses.shape(0), poses.shape(0));
    std::vector<Camera> cameras;
    for (std::size_t k = 0; k < poses.shape(0); ++k) {
        const std::array<decltype(Camera::projection), 3> choices{
            Perspective{lenses(k, 0)}, Orthographic{lenses(k, 0)},
            Intrinsics{lenses(k, 0), lenses(k, 1), lenses(k, 2), lenses(k, 3)}};
        cameras.push_back({matrix_at(poses, k), choices.at(projection), near_plane, far_plane});
    }
    return cameras;
}

/// A batch of them, as Python holds it.
struct Cameras {
    std::vector<Camera> all;
};

void render(const ViewsHolder& self, const Cameras& cameras, const Cameras* previous,
            const EnvironmentHolder* environment, const std::array<float, 5>& numbers, bool tone_map) {
    const Shading shading{.environment = environment != nullptr ? &environment->environment.value() : nullptr,
                          .environment_gain = numbers[0],
                          .environment_turn = numbers[1],
                          .backdrop_blur = numbers[2],
                          .light_gain = numbers[3],
                          .exposure = numbers[4],
                          .tone_map = tone_map};
    self.scene.session->run([&] {
        Frame frame = self.scene.staged->renderer.begin_frame();
        if (previous != nullptr) self.views->remember(frame, previous->all);
        self.views->render(frame, cameras.all, shading);
        frame.submit();
    });
}

ImageHolder image_of(const ViewsHolder& self, const std::string& output) {
    return {self.scene.session, {self.views, &self.views->image(output_named(output))}};
}

EnvironmentHolder create_environment(std::shared_ptr<Session> session, const HostImage* light, const Triple& uniform) {
    EnvironmentHolder made{std::move(session)};
    made.session->run([&] {
        Context& context = made.session->context();
        made.environment = light != nullptr ? Environment::create(context, *light)
                                            : Environment::uniform(context, glm::make_vec3(uniform.data()));
    });
    return made;
}

/// Each aim is an eye, a target and an up.
void look_at_all(const Floats<const float, 3, 3>& aims, const Floats<float, 4, 4>& poses) {
    require_count(poses.shape(0), aims.shape(0));
    for (std::size_t k = 0; k < aims.shape(0); ++k) {
        const glm::mat3 aim = glm::make_mat3(&aims(k, 0, 0));
        store(look_at(aim[0], aim[1], aim[2]), poses, k);
    }
}

std::vector<int> parents_of(const SceneHolder& self) {
    std::vector<int> parents;
    for (const Node& node : self.staged->scene.nodes())
        parents.push_back(node.parent ? static_cast<int>(*node.parent) : -1);
    return parents;
}

}  // namespace

void bind_scenes(nb::module_& module) {
    using Choice = std::optional<std::uint32_t>;
    nb::class_<SceneHolder>(module, "Scene")
        .def("node_names", [](const SceneHolder& self) { return names_of(self.staged->scene.nodes()); })
        .def("node_parents", parents_of)
        .def("animation_names", [](const SceneHolder& self) { return names_of(self.staged->scene.animations()); })
        .def("rest_poses", rest_poses)
        .def("set_poses", set_poses)
        .def("set_weights",
             [](const SceneHolder& self, std::uint32_t node, const std::vector<float>& weights) {
                 self.run([&](Scene& scene) { scene.set_weights(node, weights); });
             })
        .def(
            "set_time",
            [](const SceneHolder& self, float seconds, Choice animation) {
                self.run([&](Scene& scene) { scene.set_time(seconds, animation); });
            },
            "seconds"_a, "animation"_a.none())
        .def(
            "duration",
            [](const SceneHolder& self, Choice animation) { return self.staged->scene.duration(animation); },
            "animation"_a.none())
        .def("stop", [](const SceneHolder& self) { self.run([](Scene& scene) { scene.stop(); }); })
        .def("bounds", bounds)
        .def("views", create_views);
    nb::class_<Cameras>(module, "Cameras")
        .def("__init__", [](Cameras* self, const Matrices& poses, std::size_t projection,
                            const Floats<const float, 4>& lenses, float near_plane, float far_plane) {
            new (self) Cameras{cameras_of(poses, projection, lenses, near_plane, far_plane)};
        });
    nb::class_<EnvironmentHolder>(module, "Environment");  // NOLINT(bugprone-unused-raii): it has been registered.
    nb::class_<ViewsHolder>(module, "Views")
        .def("render", render, "cameras"_a, "previous"_a.none(), "environment"_a.none(), "numbers"_a, "tone_map"_a)
        .def("image", image_of);
    module.def("load_scene", load_scene);
    module.def("create_environment", create_environment, "session"_a, "light"_a.none(), "uniform"_a);
    module.def("look_at", look_at_all);
}

}  // namespace texelink::python
