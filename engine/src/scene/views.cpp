#include "texelink/scene/views.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/fail.hpp"
#include "interop/queue.hpp"
#include "scene/history.hpp"
#include "scene/state.hpp"

namespace texelink {
namespace {

using scene::Sweep;

struct OutputInfo {
    std::string_view name;
    VkFormat format;
};

/// In the order of Output.
constexpr std::array<OutputInfo, 5> outputs{{{"color", VK_FORMAT_UNDEFINED},
                                             {"depth", VK_FORMAT_R32_SFLOAT},
                                             {"normal", VK_FORMAT_R32G32B32A32_SFLOAT},
                                             {"ids", VK_FORMAT_R32_UINT},
                                             {"motion", VK_FORMAT_R32G32_SFLOAT}}};

std::uint32_t samples_across(const ViewsDesc& desc) {
    return static_cast<std::uint32_t>(std::lround(std::sqrt(desc.samples)));
}

void require_valid(const ViewsDesc& desc) {
    const auto require = [](bool holds, std::string_view rule) {
        if (!holds) fail(ErrorCode::invalid_argument, "views {}", rule);
    };
    const std::uint32_t across = samples_across(desc);
    require(!desc.outputs.empty(), "need an output");
    require(desc.cameras > 0, "need a camera");
    require(across >= 1 && across <= 4 && across * across == desc.samples, "have 1, 4, 9 or 16 samples");
    require(desc.anisotropy >= 1 && desc.anisotropy <= 16, "have an anisotropy from 1 to 16");
    require(!format_info(desc.color_format).is_integer(), "cannot have a color_format of integers");
}

void require_valid(const Shading& shading) {
    const float sum =
        shading.environment_gain + shading.light_gain + shading.environment_turn + std::exp2(shading.exposure);
    if (!std::isfinite(sum) || shading.environment_gain < 0 || shading.light_gain < 0)
        fail(ErrorCode::invalid_argument, "the numbers of a Shading must be finite, and its gains not negative");
    if (!(shading.backdrop_blur >= 0 && shading.backdrop_blur <= 1))
        fail(ErrorCode::invalid_argument, "backdrop_blur is from 0 to 1, not {}", shading.backdrop_blur);
}

Texture2DArray<unsigned> to_fetch(const Image& triangles) {
    return triangles.texture(point_clamp).as<Texture2DArray<unsigned>>();
}

scene::Surroundings surroundings(const detail::Sky& sky, const Shading& shading) {
    return {.sky = sky.sky.texture().as<TextureCube<>>(),
            .glossy = sky.glossy.texture().as<TextureCube<>>(),
            .matte = sky.matte.texture().as<TextureCube<>>(),
            .response = sky.response.texture({.normalized = false}).as<Texture2D<>>(),
            .turn = {std::cos(shading.environment_turn), std::sin(shading.environment_turn)},
            .gain = shading.environment_gain,
            .backdrop_blur = shading.backdrop_blur};
}

}  // namespace

std::string_view to_string(Output output) { return outputs.at(static_cast<std::size_t>(output)).name; }

class Views::State {
public:
    State(std::shared_ptr<detail::SceneState> shown, ViewsDesc wanted)
        : desc(std::move(wanted)), scene_(std::move(shown)), list_(scene_->context, scene_->geometry, desc.cameras) {
        for (const Output output : desc.outputs) {
            const auto index = static_cast<std::size_t>(output);
            if (outputs_.at(index) != nullptr) continue;
            outputs_[index] = output == Output::color ? add_image(desc.color_format, 1, desc.name)
                                                      : add_image(outputs[index].format, 1, outputs[index].name);
        }
        plan_sweeps();
        if (desc.samples == 1 &&
            scene::Sieve::is_worthwhile(scene_->context, scene_->geometry, desc.cameras, desc.size))
            list_.sieve.emplace(scene_->context, scene_->geometry, desc.cameras, desc.size);
        if (find(Output::color) != nullptr) shade_ = scene_->shading().kernel("shade");
        if (find(Output::normal) != nullptr) find_normals_ = scene_->shading().kernel("find_normals");
        if (find(Output::motion) != nullptr) {
            find_motion_ = scene_->shading().kernel("find_motion");
            history_.emplace(scene_->context, scene_->geometry, desc.cameras);
        }
    }

    [[nodiscard]] const Image* find(Output output) const { return outputs_.at(static_cast<std::size_t>(output)); }

    [[nodiscard]] std::vector<const Image*> images() const {
        std::vector<const Image*> all;
        for (const Image& image : images_) all.push_back(&image);
        if (shade_ && scene_->lighting().shadows() != nullptr) all.push_back(scene_->lighting().shadows());
        return all;
    }

    void remember(Frame& frame, ListRef<Camera> cameras) {
        place(frame, cameras);
        if (!history_) return;
        list_world();
        frame.compute(
            uses_, [&](ComputePass& pass) { history_->keep(pass, scene_->geometry, list_.eyes); }, "remember");
    }

    void render(Frame& frame, ListRef<Camera> cameras, const Shading& shading) {
        require_valid(shading);
        place(frame, cameras);
        list_.update(frame, scene_->geometry);
        if (shade_ || find_normals_) scene_->materials.prepare(scene_->context, frame, static_cast<bool>(shade_));
        const detail::Sky* sky = nullptr;
        if (shade_) {
            sky = &(shading.environment != nullptr ? *shading.environment : scene_->studio()).sky();
            scene_->lighting().update(frame, scene_->geometry, scene_->rasteriser);
        }
        for (const Sweep& sweep : sweeps_) scene_->rasteriser.draw(frame, list_, sweep);
        if (!shade_ && centres_ == nullptr) return;
        list_world();
        list_shading(sky);
        frame.compute(uses_, [&](ComputePass& pass) { launch(pass, sky, shading); }, desc.name);
    }

    const ViewsDesc desc;

private:
    const Image* add_image(VkFormat format, std::uint32_t across, std::string_view name,
                           Transport transport = Transport::automatic) {
        return &images_.emplace_back(scene_->context.create_image(
            {.format = format,
             .extent = {across * desc.size.width, across * desc.size.height, desc.size.depth},
             .shape = Shape::d2_array,
             .layers = desc.cameras,
             .transport = transport,
             .name = std::string(name)}));
    }

    /// One sweep serves all the outputs, unless the colour has more samples or more layers than the others.
    void plan_sweeps() {
        constexpr VkFormat triangles = VK_FORMAT_R32G32_UINT;
        const bool has_color = find(Output::color) != nullptr;
        const bool blends = std::ranges::any_of(
            scene_->geometry.groups, [](const scene::Group& group) { return group.alpha_mode == AlphaMode::blend; });
        const bool color_apart = has_color && (blends || desc.samples > 1);
        if (find(Output::normal) != nullptr || find(Output::motion) != nullptr || (has_color && !color_apart))
            centres_ = add_image(triangles, 1, "triangles");
        const Sweep centres{.depth = find(Output::depth), .ids = find(Output::ids), .triangles = centres_};
        if (centres.depth != nullptr || centres.ids != nullptr || centres_ != nullptr) sweeps_.push_back(centres);
        if (!color_apart) {
            if (has_color) layers_.push_back(centres_);
            return;
        }

        const std::uint32_t across = samples_across(desc);
        const auto add_depth = [&](std::string_view name) {
            return add_image(VK_FORMAT_R32_SFLOAT, across, name, Transport::none);
        };
        const Sweep solid{.surfaces = Sweep::Surfaces::solid,
                          .depth = blends ? add_depth("solid depth") : nullptr,
                          .triangles = add_image(triangles, across, "solid triangles")};
        sweeps_.push_back(solid);
        if (blends) {
            const std::array depths{add_depth("even blended depth"), add_depth("odd blended depth")};
            for (unsigned layer = 0; layer + 1 < scene::Layers::most; ++layer) {
                layers_.push_back(add_image(triangles, across, fmt::format("blended triangles {}", layer)));
                sweeps_.push_back({.surfaces = Sweep::Surfaces::peeled,
                                   .depth = depths.at(layer % 2),
                                   .triangles = layers_.back(),
                                   .solid_depth = solid.depth,
                                   .last_depth = layer > 0 ? depths.at(1 - layer % 2) : nullptr});
            }
        }
        layers_.push_back(solid.triangles);
    }

    void place(Frame& frame, ListRef<Camera> cameras) {
        if (cameras.size() != desc.cameras)
            fail(ErrorCode::invalid_argument, "these views have {} cameras, not {}", desc.cameras, cameras.size());
        eyes_.clear();
        for (const Camera& camera : cameras)
            eyes_.push_back(scene::eye_of(camera, eyes_.size(), desc.size, scene_->first_bounds));
        scene_->geometry.update(frame);
        frame.upload(list_.eyes, std::as_bytes(std::span(eyes_)));
    }

    void list_world() {
        uses_.assign(1, reads(list_.eyes));
        scene_->geometry.list(uses_);
        if (list_.sieve) uses_.insert(uses_.end(), {reads(list_.sieve->indices), reads(list_.sieve->draws)});
        if (history_) history_->list(uses_);
    }

    void list_shading(const detail::Sky* sky) {
        for (const Output output : {Output::color, Output::normal, Output::motion}) {
            if (find(output) != nullptr) uses_.push_back(overwrites(*find(output)));
        }
        if (centres_ != nullptr) uses_.push_back(reads(*centres_));
        if (shade_ || find_normals_) scene_->materials.list(uses_);
        if (sky == nullptr) return;
        for (const Image* layer : layers_) {
            if (layer != centres_) uses_.push_back(reads(*layer));
        }
        scene_->lighting().list(uses_);
        uses_.insert(uses_.end(), {reads(sky->sky), reads(sky->glossy), reads(sky->matte), reads(sky->response)});
    }

    void launch(ComputePass& pass, const detail::Sky* sky, const Shading& shading) {
        const scene::Geometry& geometry = scene_->geometry;
        scene::World world = geometry.world(list_.eyes);
        if (list_.sieve) {
            world.indices = scene::table_in<unsigned>(list_.sieve->indices);
            world.sifted = scene::table_in<scene::Draw>(list_.sieve->draws);
        }
        const auto finishes = [&] {
            return scene::Finishes{scene_->materials.table(), static_cast<float>(desc.anisotropy)};
        };
        if (const Image* normal = find(Output::normal)) {
            pass.launch(find_normals_, covering(*normal), world, finishes(), centres_->texture(point_clamp),
                        normal->surface());
        }
        if (const Image* motion = find(Output::motion)) {
            if (history_->empty()) history_->keep(pass, geometry, list_.eyes);
            pass.launch(find_motion_, covering(*motion), world, history_->past(geometry),
                        centres_->texture(point_clamp), motion->surface());
            history_->keep(pass, geometry, list_.eyes);
        }
        if (const Image* color = find(Output::color)) {
            scene::Layers layers{.samples_across = samples_across(desc)};
            for (const Image* layer : layers_) layers.seen[layers.count++] = to_fetch(*layer);
            pass.launch(shade_, covering(*color), world, finishes(), layers, surroundings(*sky, shading),
                        scene_->lighting().lamps(shading.light_gain),
                        scene::Film{std::exp2(shading.exposure), shading.tone_map ? 1U : 0U}, color->surface());
        }
    }

    std::shared_ptr<detail::SceneState> scene_;
    scene::DrawList list_;
    std::deque<Image> images_;
    std::array<const Image*, outputs.size()> outputs_{};
    const Image* centres_ = nullptr;    ///< The triangles at the centres of pixels, if a kernel needs them.
    std::vector<const Image*> layers_;  ///< Those that the colour is shaded from.
    std::vector<Sweep> sweeps_;
    Kernel shade_;
    Kernel find_normals_;
    Kernel find_motion_;
    std::optional<scene::History> history_;
    // Kept, so that a steady frame allocates nothing.
    std::vector<scene::Eye> eyes_;
    std::vector<Use> uses_;
};

Views Views::create(Context& context, Scene& scene, const ViewsDesc& desc) {
    if (detail::Queue(context) != detail::Queue(scene.state().context))
        fail(ErrorCode::invalid_argument, "the scene belongs to another context");
    require_valid(desc);
    validate({.extent = desc.size, .shape = Shape::d2_array, .layers = desc.cameras, .name = "views"});
    return Views(std::make_unique<State>(scene.state_, desc));
}

Views::Views(std::unique_ptr<State> state) : state_(std::move(state)) {}
Views::Views(Views&&) noexcept = default;
Views& Views::operator=(Views&&) noexcept = default;
Views::~Views() = default;

Views::State& Views::state() const {
    if (!state_) detail::throw_empty();
    return *state_;
}

void Views::render(Frame& frame, ListRef<Camera> cameras, const Shading& shading) {
    state().render(frame, cameras, shading);
}
void Views::remember(Frame& frame, ListRef<Camera> cameras) { state().remember(frame, cameras); }
std::vector<const Image*> Views::images() const { return state().images(); }
const ViewsDesc& Views::desc() const { return state().desc; }

const Image& Views::image(Output output) const {
    if (const Image* found = state().find(output)) return *found;
    fail(ErrorCode::invalid_argument, "these views were made without the output {}", to_string(output));
}

}  // namespace texelink
