#include "texelink/scene/environment.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <glm/geometric.hpp>

#include "base/fail.hpp"
#include "base/minifloat.hpp"
#include "environment.ptx.hpp"
#include "scene/state.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink {
namespace {

constexpr VkFormat floats = VK_FORMAT_R32G32B32A32_SFLOAT;
constexpr std::uint32_t largest_sky = 1024;
constexpr std::uint32_t largest_glossy = 256;
constexpr std::uint32_t smallest_glossy = 64;
constexpr std::uint32_t glossy_levels = 6;
constexpr std::uint32_t matte_side = 16;
constexpr std::uint32_t response_side = 32;
constexpr std::uint32_t response_samples = 512;

/// A cube of floats with all its levels. One NaN or infinity would spread to every surface, so there are none.
HostImage sky_of(const HostImage& light) {
    const ImageDesc& desc = light.desc();
    if (format_info(desc.format).is_integer())
        fail(ErrorCode::invalid_argument, "an environment holds light, which {} does not", to_string(desc));
    const bool is_encoded = format_info(desc.format).type == ChannelType::unorm;
    ImageDesc first_level = desc;
    first_level.levels = 1;
    HostImage plain = HostImage(first_level, light.bytes().first(first_level.packed_size())).converted(floats);
    for (std::size_t at = 0; at < plain.bytes().size(); at += sizeof(float)) {
        float value = 0;
        std::memcpy(&value, &plain.bytes()[at], sizeof value);
        if (is_encoded) value = static_cast<float>(srgb_to_linear(value));
        value = value > 0 ? std::min(value, 1e9F) : 0;
        std::memcpy(&plain.bytes()[at], &value, sizeof value);
    }
    ImageLayout cube{.shape = Shape::cube, .levels = all_levels};
    if (desc.shape == Shape::d2 && desc.extent.width == 2 * desc.extent.height) {
        const std::uint32_t side = std::clamp(std::bit_ceil(desc.extent.width / 4), matte_side, largest_sky);
        cube.extent = Extent{side, side};
    }
    return convert_image(plain, cube);
}

void prefilter(Context& context, const detail::Sky& made) {
    const Module module = context.load_module(environment_ptx, "environment.ptx");
    const Kernel glossy = module.kernel("filter_glossy");
    const Kernel matte = module.kernel("filter_matte");
    const Kernel response = module.kernel("tabulate_response");
    int small_level = 0;
    while (made.sky.extent().width >> small_level >= 2 * matte_side) ++small_level;

    const auto launches = [&](ComputePass& pass) {
        for (std::uint32_t level = 0; level < glossy_levels; ++level) {
            pass.launch(glossy, covering(made.glossy, {16, 16}, level), made.sky.texture(), made.glossy.surface(level),
                        static_cast<float>(level) / (glossy_levels - 1), level == 0 ? 1U : 16U << level);
        }
        pass.launch(matte, covering(made.matte), made.sky.texture(), made.matte.surface(), small_level);
        pass.launch(response, covering(made.response), made.response.surface(), response_samples);
    };
    context.compute({reads(made.sky), overwrites(made.glossy), overwrites(made.matte), overwrites(made.response)},
                    launches, "prefilter");
}

/// A light on the wall of the studio.
struct Softbox {
    glm::vec3 direction;
    float sharpness;
    float light;
};

float studio_light(glm::vec3 direction) {
    constexpr std::array<Softbox, 3> softboxes{
        {{{-0.55F, 0.65F, 0.52F}, 22, 7}, {{0.8F, 0.35F, 0.48F}, 9, 1.2F}, {{0.25F, 0.75F, -0.61F}, 26, 4}}};
    float light = 0.33F + 0.17F * std::tanh(2 * direction.y);
    for (const Softbox& box : softboxes)
        light += box.light * std::exp(box.sharpness * (glm::dot(direction, box.direction) - 1));
    return light;
}

}  // namespace

Environment Environment::create(Context& context, const HostImage& light) {
    const HostImage texels = sky_of(light);
    const auto cube = [&](std::uint32_t side, std::uint32_t levels, std::string name) {
        return context.create_image({.format = floats,
                                     .extent = {side, side},
                                     .shape = Shape::cube,
                                     .levels = levels,
                                     .name = std::move(name)});
    };
    const std::uint32_t side = texels.desc().extent.width;
    auto made = std::make_shared<detail::Sky>(detail::Sky{
        cube(side, texels.desc().levels, "sky"),
        cube(std::clamp(std::bit_floor(side), smallest_glossy, largest_glossy), glossy_levels, "glossy sky"),
        cube(matte_side, 1, "matte sky"),
        context.create_image(
            {.format = VK_FORMAT_R32G32_SFLOAT, .extent = {response_side, response_side}, .name = "response"})});
    made->sky.upload(texels);
    prefilter(context, *made);
    return Environment(std::move(made));
}

Environment Environment::uniform(Context& context, glm::vec3 light) {
    HostImage cube({.format = floats, .shape = Shape::cube});
    for (std::uint32_t face = 0; face < 6; ++face) cube.set({.slice = face}, {light.x, light.y, light.z, 1});
    return create(context, cube);
}

Environment Environment::studio(Context& context) {
    constexpr std::uint32_t rows = 128;
    const auto angle = [](std::uint32_t texel) { return scene::pi * (static_cast<float>(texel) + 0.5F) / rows; };
    HostImage panorama({.format = floats, .extent = {2 * rows, rows}});
    for (std::uint32_t y = 0; y < rows; ++y) {
        for (std::uint32_t x = 0; x < 2 * rows; ++x) {
            const float across = std::sin(angle(y));
            const double light =
                studio_light({-across * std::sin(angle(x)), std::cos(angle(y)), -across * std::cos(angle(x))});
            panorama.set({x, y}, {light, light, light, 1});
        }
    }
    return create(context, panorama);
}

const detail::Sky& Environment::sky() const {
    if (!sky_) detail::throw_empty();
    return *sky_;
}

std::vector<const Image*> Environment::images() const {
    return {&sky().sky, &sky_->glossy, &sky_->matte, &sky_->response};
}

}  // namespace texelink
