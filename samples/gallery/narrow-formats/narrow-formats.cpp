// <texelink/narrow.cuh> with the format chosen at run time.

#include <fmt/format.h>

#include <cmath>

#include "gallery/gallery.hpp"
#include "gallery/narrow-formats/figures.hpp"
#include "narrow-formats.ptx.hpp"
#include "texelink/narrow.hpp"

namespace texelink::gallery {
namespace {

/// On the contact sheet, each format takes what it has of the settings. Alone, it refuses the rest.
QuantizerChoice choice_for(const Settings& set, const std::string& format, bool lenient) {
    QuantizerChoice choice{format};
    const auto add = [&](auto member, const auto& value) {
        QuantizerChoice wider = choice;
        wider.*member = value;
        try {
            if (lenient) make_quantizer(wider);
            choice = wider;
        } catch (const Error&) {
            return;
        }
    };
    if (set.text("round") != "auto") add(&QuantizerChoice::rounding, set.text("round"));
    add(&QuantizerChoice::block, set.text("block"));
    add(&QuantizerChoice::satfinite, set.get<bool>("satfinite"));
    add(&QuantizerChoice::relu, set.get<bool>("relu"));
    if (set.get("scale") != 0) add(&QuantizerChoice::scale, set.get("scale"));
    return choice;
}

std::string name_of(const QuantizerChoice& choice, const Quantizer& quantizer) {
    std::string text = fmt::format("{}: {}", choice.format, narrow::to_string(quantizer.mode));
    if (choice.scale) text += fmt::format(", 2^{}", *choice.scale);
    return quantizer.blocking == Blocking::none ? text : text + ", " + choice.block;
}

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const bool sheet = set.text("show") == "all";
    const auto like_picture = [&](VkFormat format, const char* name) -> const Image& {
        return stage.image({.format = format, .extent = view.size, .name = name});
    };
    const Image& picture = stage.picture(view.size);
    const Image& original = like_picture(VK_FORMAT_R32G32B32A32_SFLOAT, "original");
    const Image& decoded = like_picture(VK_FORMAT_R32G32B32A32_SFLOAT, "decoded");
    const Image& codes = like_picture(VK_FORMAT_R16G16B16A16_UINT, "codes");
    const Image& scales = like_picture(VK_FORMAT_R8G8B8A8_UINT, "scales");
    const Image& panorama = stage.asset("forest.exr", VK_FORMAT_R16G16B16A16_SFLOAT);
    const std::vector<Tile> tiles = sheet ? grid(inside(view.size), 3, 3) : grid(inside(view.size), 1, 2);
    const std::size_t count = sheet ? tiles.size() : 1;
    const std::size_t chosen = sheet ? set.get<std::size_t>("format") : 0;
    const float gain = std::exp2(set["gain"]);

    std::vector<Quantizer> quantizers;
    for (std::size_t i = 0; i < count; ++i) {
        const QuantizerChoice choice =
            choice_for(set, sheet ? narrow::info(narrow::formats[i]).name : set.text("format"), sheet);
        quantizers.push_back(make_quantizer(choice));
        label(stage, tiles[i], name_of(choice, quantizers.back()));
    }

    Frame frame = stage.renderer().begin_frame();
    const bool cropped = stage.stale("crop", {set["show"], gain, set["offset"]});
    if (cropped) {
        const auto crop = [&](ComputePass& pass) {
            for (const Tile tile : std::span(tiles).first(count)) {
                pass.launch(stage.kernel("crop"), covering(tile), panorama.texture({.mip_filter = Filter::point}),
                            original.surface(), tile, sheet ? 0.3F : 0.7F, gain, set["offset"]);
            }
        };
        frame.mark("crop");
        for (const Image* image : {&original, &decoded, &codes}) frame.render({.color = image}, [](RenderPass&) {});
        frame.compute({reads(panorama), writes(original)}, crop, "crop");
    }

    const auto convert = [&](ComputePass& pass) {
        // NVFP4 scales by the largest value of all. It stays on the device, since reading it back would mean a wait.
        const DevicePointer largest = pass.scratch(sizeof(float));
        for (std::size_t i = 0; i < count; ++i) {
            if (quantizers[i].blocking == Blocking::nvfp4)
                pass.launch(stage.kernel("find_largest"), {{view.size.height / 64 + 1}, {64}}, original.surface(),
                            quantizers[i], largest);
            const Tile blocks{0, 0, tiles[i].width / quantizers[i].block_size() + 1, tiles[i].height};
            if (quantizers[i].blocking != Blocking::none)
                pass.launch(stage.kernel("find_scales"), covering(blocks), original.surface(), scales.surface(),
                            tiles[i], quantizers[i], largest);
            pass.launch(stage.kernel("convert"), covering(tiles[i]), original.surface(), scales.surface(),
                        codes.surface(), decoded.surface(), tiles[i], quantizers[i], largest);
        }
    };
    frame.mark("convert");
    frame.compute({reads(original), writes(scales), writes(codes), writes(decoded)}, convert, "convert");
    const auto show = [&](ComputePass& pass) {
        for (const Tile tile : std::span(tiles).first(count))
            pass.launch(stage.kernel("show"), covering(tile), decoded.surface(), picture.surface(), tile, gain);
        if (sheet) return;
        pass.launch(stage.kernel("show_error"), covering(tiles[1]), original.surface(), decoded.surface(),
                    picture.surface(), tiles[1], tiles[0]);
        label(stage, tiles[1], "Relative error: black under 1%, purple 4%, red 20%, yellow 100%");
    };
    frame.mark("show");
    draw_backdrop(frame, picture);
    frame.compute({reads(original), reads(decoded), writes(picture)}, show, "show");
    frame.submit();

    auto& before = stage.keep("original", [] { return std::shared_ptr<const HostImage>(); });
    if (cropped) before = std::make_shared<const HostImage>(original.download());
    const auto read = std::make_shared<const Conversion>(Conversion{before, codes.download(), decoded.download()});
    const QuantizeFigures figures = read->figures(tiles[chosen]);
    stage.report.notes = {fmt::format(
        "{}: PSNR {:.1f} dB. Of {} values, {} saturated, {} flushed, {} negative, {} NaN.", set.text("format"),
        figures.psnr(), figures.values, figures.saturated, figures.flushed, figures.negative, figures.nan)};
    stage.report.plots = {transfer_curve(quantizers[chosen]),
                          read->code_histogram(tiles[chosen], quantizers[chosen].format)};
    const auto below = static_cast<std::uint32_t>(sheet ? 0 : tiles[1].y - tiles[0].y);
    stage.report.bits = [read, below](std::uint32_t x, std::uint32_t y) {
        return read->bits(x, y > below ? y - below : y);
    };
}

}  // namespace

Sample narrow_formats_sample() {
    std::vector<std::string> names;
    for (const narrow::Format format : narrow::formats) names.emplace_back(narrow::info(format).name);
    const Settings defaults{{
        choice("show", "One format with its error, or a contact sheet", {"one", "all"}),
        choice("format", "The narrow format", names, narrow::e3m2),
        choice("round", "auto is rn, or rz for ue8m0", {"auto", "rn", "rz", "rp", "rs"}),
        choice("block", "Block scaling", blocking_names()),
        toggle("satfinite", "Overflow gives the largest finite value", false),
        toggle("relu", "Negative values give 0", false),
        {"scale", "The exponent of one scale for all; 0 for none", 0, -16, 16, 1},
        {"gain", "Stops before the conversion, undone for display", 2, -20, 20, 0.25},
        {"offset", "Subtracted first, to make negative values", 0, 0, 0.5},
    }};
    return {.subject = {.name = "narrow-formats",
                        .summary = "An HDR image through every narrow float format, rounding and scaling",
                        .look_at = "Few exponent bits lose the shadows. Try e2m1, then rs, then mx blocks. Point at a "
                                   "pixel to see its bits.",
                        .defaults = defaults},
            .kernels = sample_kernels("gallery/narrow-formats/narrow-formats.cu", narrow_formats_ptx),
            .draw = draw};
}

}  // namespace texelink::gallery
