// One Sampler, given to a kernel and to a Vulkan shader.

#include <fmt/format.h>

#include "address-modes.frag.spv.hpp"
#include "address-modes.ptx.hpp"
#include "gallery/gallery.hpp"

namespace texelink::gallery {
namespace {

const std::vector<std::string> modes{"clamp", "wrap", "mirror", "border"};
constexpr std::array<std::array<float, 4>, 3> borders{{{0.125F, 0.25F, 0.375F, 1}, {0, 0, 0, 0}, {1, 1, 1, 1}}};

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const auto [upper, lower] = split_down(inside(view.size), 0.62);
    const std::vector<Tile> panels = grid(upper, 3, 1);
    const Tile whole{0, 0, panels[0].width, panels[0].height};
    const Extent size{static_cast<std::uint32_t>(whole.width), static_cast<std::uint32_t>(whole.height)};
    const auto texels = set.get<std::uint32_t>("texels");
    const Image& picture = stage.image({.extent = view.size, .name = "picture"});
    const Image& cuda = stage.image({.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = size, .name = "cuda"});
    const Image& vulkan = stage.image({.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = size, .name = "vulkan"});
    const Image& card = stage.image({.extent = {texels, texels}, .name = "card"});
    const Image& photo = stage.asset("chelsea.png", VK_FORMAT_R8G8B8A8_SRGB);

    Frame frame = stage.renderer().begin_frame();
    if (stage.stale("card", {})) {
        const auto make_card = [&](ComputePass& pass) {
            pass.launch(stage.kernel("make_card"), covering(card), photo.texture(), card.surface());
        };
        frame.mark("card");
        frame.compute({reads(photo), writes(card)}, make_card, "card");
    }

    const Sampler sampler{.address = {set.get<AddressMode>("u"), set.get<AddressMode>("v")},
                          .filter = set.get<Filter>("filter"),
                          .border = borders.at(set.get<std::size_t>("border"))};
    const std::array centre{set["x"], set["y"]};
    const float span = set["span"];
    frame.mark("shader");
    frame.render({.color = &vulkan}, [&](RenderPass& pass) {
        pass.bind(stage.pipeline({.fragment = address_modes_frag_spv}), {sampled(card, sampler)});
        pass.push(bytes_of(std::array{centre[0], centre[1],
                                      span * static_cast<float>(size.width) / static_cast<float>(size.height), span}));
        pass.draw();
    });
    frame.render({.color = &picture, .clear = {{0.082F, 0.086F, 0.102F, 1}}}, [](RenderPass&) {});
    const auto fill_tiles = [&](ComputePass& pass) {
        const auto sample = [&](const Sampler& how, const Image& target, Tile tile, float height) {
            pass.launch(stage.kernel("sample_tile"), covering(tile), card.texture(how), target.surface(), tile, centre,
                        height);
        };
        sample(sampler, cuda, whole, span);
        const std::vector<Tile> legend = grid(lower, 4, 1);
        for (std::size_t i = 0; i < legend.size(); ++i) {
            sample(sampler.with(static_cast<AddressMode>(i)), picture, legend[i], 0.75F * span);
            label(stage, legend[i], modes[i]);
        }
        sample(sampler, picture, panels[0], span);
        pass.launch(stage.kernel("copy_tile"), covering(whole), vulkan.texture(), picture.surface(), panels[1]);
        pass.launch(stage.kernel("difference"), covering(whole), cuda.texture(), vulkan.texture(), picture.surface(),
                    panels[2], set["gain"]);
    };
    frame.mark("sample");
    frame.compute({reads(card), reads(vulkan), writes(cuda), writes(picture)}, fill_tiles, "sample");
    frame.submit();

    label(stage, panels[0], fmt::format("CUDA: u {}, v {}", set.text("u"), set.text("v")));
    label(stage, panels[1], "Vulkan");
    label(stage, panels[2], fmt::format("Difference, times {}", set.text("gain")));
    const Difference apart = compare(cuda.download(), vulkan.download(), 2.0 / 255);
    stage.report.notes = {
        fmt::format("CUDA and Vulkan differ by {:.2f} codes of 255 at most; {} of {} pixels by more than 2.",
                    255 * apart.largest, apart.outliers, apart.texels)};
}

}  // namespace

Sample address_modes_sample() {
    const Settings defaults{{
        choice("u", "The address mode across", modes, 2),
        choice("v", "The address mode down", modes, 1),
        choice("filter", "Between texels", {"linear", "point"}),
        choice("border", "The border colour", {"blue", "black", "white"}),
        {"texels", "The size of the card", 40, 2, 128, 1},
        {"span", "The height in view, in cards", 3.6, 0.1, 12},
        {"x", "The coordinate at the centre", 0.5, -4, 4},
        {"y", "The coordinate at the centre", 0.5, -4, 4},
        {"gain", "Of the difference", 500, 1, 1000, 1},
    }};
    return {
        .subject = {.name = "address-modes",
                    .summary =
                        "Clamp, wrap, mirror and border beyond a texture's edges: CUDA, Vulkan and their difference",
                    .look_at =
                        "Each edge of the card has its own colour. Click where two copies meet to see which texels the "
                        "filter blends. What differs is rounding: each side keeps 8 bits of a weight.",
                    .defaults = defaults,
                    .drag = {.across = "x", .down = "y", .across_rate = -6, .down_rate = -6}},
        .kernels = sample_kernels("gallery/address-modes/address-modes.cu", address_modes_ptx),
        .draw = draw};
}

}  // namespace texelink::gallery
