#include "cli/scene_sample.hpp"

#include <atomic>
#include <cmath>
#include <glm/ext/matrix_transform.hpp>
#include <glm/trigonometric.hpp>

#include "stage/scene_step.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"
#include "texelink/scene/gltf.hpp"

namespace texelink::cli {
namespace {

using stage::Settings;
using stage::Stage;

constexpr std::array all_outputs{Output::color, Output::depth, Output::normal, Output::ids, Output::motion};
constexpr double frame_seconds = 1 / 60.0;
/// In lux. With more, a white surface is far past what the tone curve can show.
constexpr float most_illuminance = 8;

std::optional<glm::vec3> point_of(const std::string& text, std::string_view what) {
    if (text.empty()) return {};
    const std::vector<std::string> parts = split(text, ',');
    if (parts.size() != 3) usage_error("{} takes X,Y,Z, as in 0,1.5,-2, not '{}'", what, text);
    const auto along = [&](std::string_view part) {
        part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
        const auto value = parse_number<float>(part.substr(0, part.find_last_not_of(' ') + 1), what);
        if (!std::isfinite(value)) usage_error("{} must be finite, not '{}'", what, text);
        return value;
    };
    return glm::vec3(along(parts[0]), along(parts[1]), along(parts[2]));
}

Output output_of(const std::string& name) {
    Keys names;
    for (const Output output : all_outputs) names.emplace_back(to_string(output));
    return name.empty() ? Output::color : all_outputs.at(index_of(name, names, "--aov"));
}

/// From where the studio's brightest light is.
void add_sun(SceneData& data) {
    const glm::quat turn = glm::quatLookAtRH(glm::normalize(glm::vec3(0.55F, -0.65F, -0.52F)), {0, 1, 0});
    data.nodes.push_back({.transform = {.rotation = turn}, .light = data.lights.size(), .name = "sun"});
    data.lights.push_back({.kind = Light::Kind::directional, .intensity = 1.3F});
}

/// Of all the lights together, at the middle of the scene. Exporters differ a thousandfold in what they write.
float illuminance(const SceneData& data, const Box& bounds) {
    float sum = 0;
    for (const Node& node : data.nodes) {
        if (!node.light) continue;
        glm::vec4 position(0, 0, 0, 1);
        for (const Node* at = &node; at != nullptr; at = at->parent ? &data.nodes[*at->parent] : nullptr)
            position = at->matrix.value_or(at->transform.matrix()) * position;
        const Light& light = data.lights[*node.light];
        const float distance = std::max(glm::distance(glm::vec3(position), bounds.centre()), bounds.radius() / 2);
        sum += light.intensity / (light.kind == Light::Kind::directional ? 1 : std::max(distance * distance, 1e-12F));
    }
    return sum;
}

/// From the front, a little to the right and above, and as near as has the whole box in view with a margin.
Camera framing(const Box& box, glm::vec3 target, float fov, Extent size) {
    const glm::mat4 turn = look_at({0.4F, 0.42F, 1}, {0, 0, 0});
    const float aspect = static_cast<float>(size.width) / static_cast<float>(size.height);
    const glm::vec2 slope = 0.9F * std::tan(fov / 2) * glm::vec2(aspect, 1);
    float distance = box.radius() > 0 ? box.radius() : 1;
    for (int k = 0; k < 8; ++k) {
        const glm::vec3 corner = glm::mix(box.low, box.high, glm::bvec3(k & 1, k & 2, k & 4));
        const glm::vec3 seen = glm::mat3(turn) * (corner - target);
        const glm::vec2 back = glm::abs(glm::vec2(seen)) / slope;
        distance = std::max(distance, seen.z + std::max({back.x, back.y, 0.1F * box.radius()}));
    }
    Camera camera{turn};
    camera.world_to_camera[3] = glm::vec4(glm::mat3(turn) * -target - glm::vec3(0, 0, distance), 1);
    return camera;
}

/// What the command line asked for.
struct Request {
    SceneData data;
    std::optional<HostImage> environment{};
    std::optional<glm::vec3> eye{};
    std::optional<glm::vec3> target{};
    std::optional<float> fov{};  ///< In radians.
    Output output = Output::color;
    bool inspected = false;
};

/// The scene in one context.
class Show {
public:
    Show(Context& context, const Request& request, bool shadows)
        : request_(request),
          step_(context, request.data, {.shadow_size = shadows ? SceneOptions().shadow_size : 0}),
          bounds_(step_.scene.bounds()),
          light_gain_(std::min(most_illuminance / illuminance(request.data, bounds_), 1.0F)) {
        if (request.environment && (request.inspected || request.output == Output::color))
            environment_ = Environment::create(context, *request.environment);
    }

    void draw(Stage& stage, const stage::View& view) {
        const Settings& set = view.settings;
        const bool tone_map = set.get<bool>("tone_map");
        ViewsDesc desc{.size = view.size,
                       .outputs = {request_.output},
                       .color_format = tone_map ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R32G32B32A32_SFLOAT,
                       .samples = set.get<bool>("antialias") ? 4U : 1U};
        if (request_.inspected) desc.outputs.assign(all_outputs.begin(), all_outputs.end());
        const Shading shading{.environment = environment_ ? &*environment_ : nullptr,
                              .environment_gain = set["ambient"],
                              .environment_turn = glm::radians(set["turn"]),
                              .backdrop_blur = set["blur"],
                              .light_gain = set.get<bool>("dim_lights") ? light_gain_ : 1,
                              .exposure = set["exposure"],
                              .tone_map = tone_map};
        Stage::Key key{set["spin"] != 0 || set.get("animation") > 0 ? view.seconds : 0};
        for (const stage::Parameter& parameter : set.parameters) key.push_back(parameter.value);

        Frame frame = stage.renderer().begin_frame();
        step_.draw(stage, frame, desc, key, [&](Views& views) {
            if (request_.inspected || request_.output == Output::motion)
                views.remember(frame, {pose(view, view.seconds - frame_seconds)});
            views.render(frame, {pose(view, view.seconds)}, shading);
        });
        frame.submit();
        if (environment_ && request_.inspected) {
            for (const Image* image : environment_->images()) stage.list(*image);
        }
        for (const stage::Parameter& parameter : set.parameters) {
            const bool placed = parameter.name == "camera" && (request_.eye || request_.target);
            if (placed || parameter.choices.size() == 1) stage.report.idle.push_back(parameter.name);
        }
        stage.report.picture = to_string(request_.output);
    }

private:
    /// Sets the scene to a time, and gives the camera then.
    Camera pose(const stage::View& view, double seconds) {
        const Settings& set = view.settings;
        play(set.get<std::uint32_t>("animation"), seconds, view.seconds);
        Camera camera = first_camera(view);
        if (request_.fov) camera.projection = Perspective{*request_.fov};

        // It orbits the point of its axis that is nearest to the target.
        const glm::vec4 target = camera.world_to_camera * glm::vec4(request_.target.value_or(bounds_.centre()), 1);
        const float depth = -target.z > 0 ? -target.z : bounds_.radius();
        const glm::vec3 up = camera.world_to_camera[1];
        glm::mat4 orbit = glm::translate(glm::mat4(1), {0, 0, -depth * set["distance"]});
        orbit = glm::rotate(orbit, glm::radians(set["pitch"]), {1, 0, 0});
        orbit = glm::rotate(orbit,
                            -glm::radians(set["yaw"] + static_cast<float>(std::fmod(set["spin"] * seconds, 360))), up);
        camera.world_to_camera = glm::translate(orbit, {0, 0, depth}) * camera.world_to_camera;
        if (auto* parallel = std::get_if<Orthographic>(&camera.projection)) parallel->half_height *= set["distance"];
        return camera;
    }

    /// `choice` is none, all, or 2 + an index. It starts again at its end, but not between a frame and the one before.
    void play(std::uint32_t choice, double seconds, double frame_at) {
        if (choice == 0) {
            step_.scene.stop();
            return;
        }
        const std::optional animation = choice > 1 ? std::optional(choice - 2) : std::nullopt;
        const double duration = step_.scene.duration(animation);
        const double looped = duration > 0 && frame_at > duration + 1e-6 ? std::fmod(frame_at, duration) : frame_at;
        step_.scene.set_time(static_cast<float>(looped + seconds - frame_at), animation);
    }

    Camera first_camera(const stage::View& view) {
        const glm::vec3 target = request_.target.value_or(bounds_.centre());
        if (request_.eye) return {look_at(*request_.eye, target)};
        const auto chosen = view.settings.get<std::size_t>("camera");
        if (const std::vector<Camera> own = step_.scene.cameras(); chosen < own.size() && !request_.target)
            return own[chosen];
        return framing(bounds_, target, request_.fov.value_or(Perspective().vertical_fov), view.size);
    }

    const Request& request_;
    stage::SceneStep step_;
    Box bounds_;
    float light_gain_;
    std::optional<Environment> environment_;
};

Settings settings_for(const SceneData& data, bool plays) {
    Keys cameras;
    for (const Node& node : data.nodes) {
        if (node.camera) cameras.push_back(std::to_string(cameras.size()));
    }
    cameras.emplace_back("whole");
    Keys animations{"none"};
    if (!data.animations.empty()) animations.emplace_back("all");
    for (std::size_t index = 0; index < data.animations.size(); ++index) {
        const std::string name = escape_controls(data.animations[index].name);
        const bool usable = !name.empty() && std::ranges::count(animations, name) == 0;
        animations.push_back(usable ? name : std::to_string(index));
    }
    return {{stage::choice("camera", "One of the file's, or one that frames the whole scene", cameras),
             {"yaw", "Degrees around the scene", 0, -180, 180},
             {"pitch", "Degrees over the scene", 0, -110, 110},
             {"distance", "Times the camera's own", 1, 0.02, 4},
             {"spin", "Degrees a second", 0, -60, 60},
             stage::choice("animation", "What plays", animations, plays && animations.size() > 1 ? 1 : 0),
             {"exposure", "In stops", 0, -20, 20},
             stage::toggle("tone_map", "Off gives the light itself, as floats", true),
             {"ambient", "The strength of the environment", 1, 0, 8},
             {"turn", "Of the environment, in degrees", 0, -180, 180},
             {"blur", "Of the backdrop", 0, 0, 1},
             stage::toggle("dim_lights", "Dims lights that would burn the picture out", true),
             stage::toggle("shadows", "Of the lights", true),
             stage::toggle("antialias", "Four samples a pixel, for the colour", true)}};
}

Keys words_of(const std::string& path, const SceneCommand& command) {
    Keys words{path};
    const auto add = [&](std::string_view option, const std::string& value) {
        if (!value.empty()) words.push_back(fmt::format("{}={}", option, value));
    };
    add("--eye", command.eye);
    add("--target", command.target);
    add("--fov", command.fov ? fmt::to_string(*command.fov) : "");
    add("--aov", command.aov);
    add("--environment", command.environment);
    if (command.allow_outside) words.emplace_back("--allow-outside");
    return words;
}

SceneData read_scene(const std::string& path, bool allow_outside, Keys& files_read) {
    std::atomic<double> share = 0;
    const Progress progress("reading " + path, [&] { return share.load(); });
    return read_gltf(path, {.allow_outside = allow_outside,
                            .progress = [&](double done) { share = done; },
                            .opened = [&](const std::filesystem::path& file) { files_read.push_back(file.string()); }});
}

}  // namespace

bool is_scene_file(const std::string& path) { return extension_of(path) == ".gltf" || extension_of(path) == ".glb"; }

stage::Sample scene_file_sample(const std::string& path, const SceneCommand& command, Keys& files_read) {
    const auto request = std::make_shared<Request>();
    request->eye = point_of(command.eye, "--eye");
    request->target = point_of(command.target, "--target");
    if (request->eye && request->eye == request->target) usage_error("--eye and --target must be apart");
    if (command.fov && !(*command.fov > 0 && *command.fov < 180))
        usage_error("--fov is in degrees, between 0 and 180, not {}", *command.fov);
    if (command.fov) request->fov = glm::radians(*command.fov);
    request->output = output_of(command.aov);
    request->inspected = command.inspected;
    if (!command.environment.empty()) {
        const Spec spec(command.environment, image_keys());
        request->environment = spec.read();
        files_read = files_read + spec.files();
    }
    request->data = read_scene(path, command.allow_outside, files_read);
    const auto has_light = [](const Node& node) { return node.light.has_value(); };
    if (!request->environment && std::ranges::none_of(request->data.nodes, has_light)) add_sun(request->data);

    const auto draw = [request](Stage& stage, const stage::View& view) {
        const bool shadows = view.settings.get<bool>("shadows");
        auto& show =
            stage.keep(shadows ? "shadowed" : "plain", [&] { return Show(stage.context(), *request, shadows); });
        show.draw(stage, view);
    };
    return {.subject = {.name = std::filesystem::path(path).filename().string(),
                        .summary = "Vulkan finds the triangle at each pixel, and CUDA kernels shade it",
                        .look_at = "Drag to orbit. The Image panel has the depth, normals, ids, motion and shadows. "
                                   "Click a pixel to see every fetch that shaded it.",
                        .defaults = settings_for(request->data, command.plays),
                        .animated = true,
                        .drag = {.across = "yaw", .down = "pitch", .across_rate = -180, .down_rate = 120},
                        .command = words_of(path, command)},
            .draw = draw};
}

}  // namespace texelink::cli
