// A lens flare in three kernels, with a bug left in on purpose: docs/captures.md finds it. It writes flare.png.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <texelink/io/image_file.hpp>
#include <texelink/texelink.hpp>

#include "flare.ptx.hpp"

namespace {

using texelink::ComputePass;
using texelink::Image;

constexpr VkFormat light_format = VK_FORMAT_R16G16B16A16_SFLOAT;
constexpr texelink::Extent size{480, 270};

/// Hills at dusk, with the sun near the right edge.
texelink::HostImage sunset() {
    texelink::HostImage picture({.format = light_format, .extent = size, .name = "scene"});
    for (std::uint32_t y = 0; y < size.height; ++y) {
        for (std::uint32_t x = 0; x < size.width; ++x) {
            const double low = std::pow(y / 200.0, 3);
            const double distance = std::hypot(x - 436.0, y - 112.0);
            const double sun = 6 * std::exp(-std::pow(distance / 26, 2));
            texelink::Texel light{0.01 + 0.5 * low + sun, 0.02 + 0.14 * low + 0.6 * sun, 0.08 + 0.25 * sun, 1};
            for (const double ridge : {1.0, 2.0, 3.0}) {
                const double crest = 155 + 26 * ridge + 12 * std::sin(x / (75 - 12 * ridge) + 2 * ridge);
                const double cover = std::clamp(y - crest, 0.0, 1.0);
                const texelink::Texel hill{0.05 / (ridge * ridge), 0.025 / (ridge * ridge), 0.05 / ridge, 1};
                for (std::size_t c = 0; c < 3; ++c) light.at(c) = std::lerp(light.at(c), hill.at(c), cover);
            }
            picture.set({x, y}, light);
        }
    }
    return picture;
}

texelink::HostImage draw() {
    auto context = texelink::Context::create();
    const texelink::Module module = context.load_module(flare_ptx, "flare.cu");
    const Image scene = context.create_image(sunset());
    const Image bright = context.create_image({.format = light_format, .extent = {240, 135}, .name = "bright"});
    const Image flare = context.create_image({.format = light_format, .extent = {240, 135}, .name = "flare"});
    const Image result = context.create_image({.format = light_format, .extent = size, .name = "result"});

    const auto make_flare = [&](ComputePass& pass) {
        pass.launch(module.kernel("highlights"), covering(bright), scene.texture(), bright.surface(), 1.0F);
        pass.launch(module.kernel("streak"), covering(flare), bright.texture(texelink::linear_wrap), flare.surface(),
                    0.14F);
    };
    const auto finish = [&](ComputePass& pass) {
        pass.launch(module.kernel("combine"), covering(result), scene.texture(), flare.texture(), result.surface(),
                    0.8F);
    };
    context.compute({reads(scene), writes(bright), writes(flare)}, make_flare, "flare");
    context.compute({reads(scene), reads(flare), writes(result)}, finish, "finish");
    return result.download();
}

}  // namespace

int main() {
    try {
        texelink::write_image("flare.png", draw().converted(VK_FORMAT_R8G8B8A8_SRGB));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "flare: " << error.what() << '\n';
        return 2;
    }
}
