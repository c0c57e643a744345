// Render targets, and the fixed state of pipelines.

#include <cmath>

#include "band.vert.spv.hpp"
#include "band_layered.vert.spv.hpp"
#include "flat.frag.spv.hpp"
#include "flat_many.frag.spv.hpp"
#include "render/drawing.hpp"

namespace texelink::test {
namespace {

constexpr VkFormat halves = VK_FORMAT_R16G16B16A16_SFLOAT;
constexpr VkFormat d32 = VK_FORMAT_D32_SFLOAT;

Pipeline banded(Rig& rig, PipelineDesc desc) {
    if (desc.vertex.empty()) desc.vertex = band_vert_spv;
    if (desc.fragment.empty()) desc.fragment = flat_frag_spv;
    return Pipeline::create(rig.context(), desc);
}

CPU_TEST("one draw fills several targets, and blending leaves the integers alone") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline many = banded(rig, {.fragment = flat_many_frag_spv, .blend = true});
    const Pipeline one = banded(rig, {});
    const auto image = [&](VkFormat format) {
        return rig.context().create_image({.format = format, .extent = {8, 4}});
    };
    const std::array images{image(halves), image(VK_FORMAT_R32_UINT), image(VK_FORMAT_R16G16_SINT), image(halves)};
    for (const std::uint32_t samples : {1U, 4U}) {
        CAPTURE(samples);
        Frame frame = renderer.begin_frame();
        frame.render({.color = images.data(),
                      .samples = samples,
                      .clear = {{2, -4, 6, 1}},
                      .more_colors = {&images[1], &images[2], &images[3]}},
                     [&](RenderPass& pass) {
                         draw_band(pass, many, {.color = {1, 0, 0, 0.5}, .right = 0});
                         // A shader with one output leaves the other images as they are.
                         draw_band(pass, one, {.color = {9, 9, 9, 9}, .left = 0.5});
                     });
        frame.submit();
        CHECK(row_of(images[0]) == Row{1.5, 1.5, 1.5, 1.5, 2, 2, 9, 9});
        const HostImage ids = images[1].download();
        CHECK(Row{ids.get({0, 0})[0], ids.get({3, 3})[0], ids.get({7, 0})[0]} == Row{4e9, 4e9 + 1, 2});
        const HostImage places = images[2].download();
        CHECK(places.get({3, 1}) == Texel{-3, -1, 0, 1});
        CHECK(places.get({7, 1}) == Texel{2, -4, 0, 1});
        CHECK(images[3].download().get({0, 0}) == Texel{1, -2, 3.5, 1});
        CHECK(images[3].download().get({7, 0}) == Texel{2, -4, 6, 1});
    }
}

CPU_TEST("depth has its own compare, write and bias, and can be kept from a pre-pass") {
    Renderer renderer = Renderer::create(rig.context());
    const Image color = row_image(rig, halves, 4);
    const Image depth = row_image(rig, d32, 4);
    const auto draw_two = [&](const RenderTarget& target, const Pipeline& pipeline) {
        renderer.begin_frame().render(target, [&](RenderPass& pass) {
            draw_band(pass, pipeline, {.color = {1}, .right = 0, .depth = 0.25});
            draw_band(pass, pipeline, {.color = {2}, .left = -0.5, .right = 0.5, .depth = 0.75});
        });
    };

    // Reversed Z, kept and temporary.
    const Pipeline reversed = banded(rig, {.depth_test = true, .depth_compare = VK_COMPARE_OP_GREATER});
    draw_two({.color = &color, .depth = &depth, .clear_depth = 0}, reversed);
    CHECK(row_of(color) == Row{1, 2, 2, 0});
    CHECK(row_of(depth) == Row{0.25, 0.75, 0.75, 0});
    draw_two({.color = &color, .depth_buffer = true, .clear_depth = 0.5}, reversed);
    CHECK(row_of(color) == Row{0, 2, 2, 0});

    draw_two({.color = &color, .depth = &depth}, banded(rig, {.depth_test = true, .depth_write = false}));
    CHECK(row_of(color) == Row{1, 2, 2, 0});
    CHECK(row_of(depth) == Row{1, 1, 1, 1});

    // A vertex shader alone draws no colour, even where there is an image for it.
    const Pipeline pre_pass = Pipeline::create(rig.context(), {.vertex = band_vert_spv, .depth_test = true});
    draw_two({.color = &color, .depth = &depth, .clear = {{7}}}, pre_pass);
    CHECK(row_of(color) == Row{7, 7, 7, 7});
    draw_two({.depth = &depth}, pre_pass);
    draw_two({.color = &color, .depth = &depth, .clear = {{5}}, .keep_depth = true},
             banded(rig, {.depth_test = true, .depth_compare = VK_COMPARE_OP_EQUAL, .depth_write = false}));
    CHECK(row_of(color) == Row{1, 1, 2, 5});
    CHECK(row_of(depth) == Row{0.25, 0.25, 0.75, 1});

    // Depth runs from 0.5 to 0.75 over 4 pixels, so the first has 0.53125. Floats there are 2^-24 apart, and Vulkan
    // lets a driver's step be twice that.
    const auto added_by = [&](DepthBias bias) {
        const Pipeline shadow =
            Pipeline::create(rig.context(), {.vertex = band_vert_spv, .depth_test = true, .depth_bias = bias});
        renderer.begin_frame().render({.depth = &depth},
                                      [&](RenderPass& pass) { draw_band(pass, shadow, {.slope = 0.25}); });
        return row_of(depth)[0] - 0.53125;
    };
    CHECK(added_by({.slope = 2}) == doctest::Approx(0.125));
    CHECK(added_by({.slope = 2, .clamp = 0.03125}) == doctest::Approx(0.03125));
    const double steps = added_by({.constant = 0x1p16F}) * 0x1p8;
    CHECK((steps > 0.99 && steps < 2.01));

    for (const bool clockwise : {false, true}) {
        const Pipeline culling = banded(rig, {.cull_back = true, .front_clockwise = clockwise});
        renderer.begin_frame().render(color, [&](RenderPass& pass) {
            draw_band(pass, culling, {.color = {1}, .left = -1, .right = 0});
            draw_band(pass, culling, {.color = {2}, .left = 1, .right = 0});
        });
        CHECK(row_of(color) == (clockwise ? Row{0, 0, 2, 2} : Row{1, 1, 0, 0}));
    }
}

CPU_TEST("layers are drawn at once from a slice, with any kind of depth and with multisampling") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline layered = banded(rig, {.vertex = band_layered_vert_spv, .depth_test = true});
    for (const std::uint32_t samples : {1U, 4U}) {
        for (const std::uint32_t depth_layers : {0U, 2U, 4U}) {
            CAPTURE(samples);
            CAPTURE(depth_layers);
            const Image color = row_image(rig, halves, 4, 4);
            const Image depth = row_image(rig, d32, 4, std::max(depth_layers, 1U));
            const RenderTarget target{.color = &color,
                                      .depth = depth_layers != 0 ? &depth : nullptr,
                                      .depth_buffer = true,
                                      .slice = 1,
                                      .samples = samples,
                                      .clear = {{8}},
                                      .layers = 2};
            renderer.begin_frame().render(target, [&](RenderPass& pass) {
                draw_band(pass, layered, {.color = {1}, .right = -0.5, .depth = 0.25});
                // It ends 0.7 of the way through the third pixel, past three of the four samples and past the first.
                draw_band(pass, layered, {.color = {4}, .right = 0.35F, .depth = 0.5}, 2);
            });
            const auto edge = [&](double value) { return samples == 1 ? value : (3 * value + 8) / 4; };
            CHECK(row_of(color, 0) == Row{0, 0, 0, 0});
            CHECK(row_of(color, 1) == Row{1, 4, edge(4), 8});
            CHECK(row_of(color, 2) == Row{4.25, 4.25, edge(4.25), 8});
            CHECK(row_of(color, 3) == Row{0, 0, 0, 0});
            if (depth_layers == 0) continue;
            const std::uint32_t first = depth_layers == 4 ? 1 : 0;
            CHECK(row_of(depth, first) == Row{0.25, 0.5, 0.5, 1});
            CHECK(row_of(depth, first + 1) == Row{0.5, 0.5, 0.5, 1});
            if (first == 1) CHECK(row_of(depth, 0) == Row{0, 0, 0, 0});
        }
    }

    const Pipeline depth_alone = Pipeline::create(rig.context(), {.vertex = band_vert_spv, .depth_test = true});
    for (const VkFormat format : {halves, d32}) {
        const Image mips = rig.context().create_image({.format = format, .extent = {8, 2}, .levels = 2});
        RenderTarget target{.depth_buffer = true, .level = 1, .samples = 4};
        (format == d32 ? target.depth : target.color) = &mips;
        renderer.begin_frame().render(target, [&](RenderPass& pass) {
            draw_band(pass, format == d32 ? depth_alone : layered, {.color = {0.5}});
        });
        CHECK(mips.download().get({.level = 1})[0] == 0.5);
        CHECK(row_of(mips) == Row(8, 0));
    }
}

CPU_TEST("a target or a pipeline that cannot be had says why") {
    Renderer renderer = Renderer::create(rig.context());
    const Image color = row_image(rig, halves, 4, 2);
    const Image wide = rig.context().create_image({.extent = {5, 1}, .name = "wide"});
    const Image ids = row_image(rig, VK_FORMAT_R32_UINT, 4);
    const Image depth = row_image(rig, d32, 4);
    Frame frame = renderer.begin_frame();
    const std::vector<std::pair<RenderTarget, std::string>> targets{
        {{}, "needs a colour or a depth image"},
        {{.depth = &depth, .more_colors = {&color}}, "first colour image"},
        {{.color = &color, .more_colors = {&wide}}, "'wide' is 5x1"},
        {{.color = &color, .more_colors = {&ids, &ids}}, "twice"},
        {{.color = &color, .more_colors = {&depth}}, "cannot be rendered into"},
        {{.color = &color, .samples = 3}, "1 sample, or 4"},
        {{.color = &color, .samples = 4, .clear = std::nullopt}, "with a clear colour"},
        {{.color = &color, .depth = &depth, .samples = 4, .keep_depth = true}, "without keep_depth"},
        {{.color = &color, .depth_buffer = true, .keep_depth = true}, "needs a depth image"},
        {{.color = &color, .layers = 0}, "1 layer or more"},
        {{.color = &color, .slice = 1, .layers = 2}, "no slice 2"},
        {{.color = &color, .depth = &depth, .layers = 2}, "no slice 1"},
        {{.color = &color, .clear_depth = NAN}, "from 0 to 1"}};
    for (const auto& refused : targets)
        check_error(ErrorCode::invalid_argument, {refused.second},
                    [&] { frame.render(refused.first, [](RenderPass&) {}); });
    check_error(ErrorCode::unsupported, {"layers at once"},
                [&] { frame.render({.color = &color, .layers = 1U << 20}, [](RenderPass&) {}); });

    check_error(ErrorCode::invalid_argument, {"cut short"},
                [&] { banded(rig, {.vertex = std::span(band_vert_spv).first(6)}); });
    check_error(ErrorCode::invalid_argument, {"finite"}, [&] { banded(rig, {.depth_bias = {.slope = INFINITY}}); });
    check_error(ErrorCode::unsupported, {"attribute 0 of instance_layout"},
                [&] { banded(rig, {.instance_layout = {4, {{d32, 0}}}}); });

    const auto needs = [&](bool vulkan::Enabled::* feature, const std::string& name,
                           const std::function<void()>& action) {
        bool& is_on = vulkan_device(rig).enabled.*feature;
        CHECK(is_on);
        is_on = false;
        check_error(ErrorCode::unsupported, {name}, action);
        is_on = true;
    };
    needs(&vulkan::Enabled::primitive_ids, "geometryShader", [&] { banded(rig, {.fragment = flat_many_frag_spv}); });
    needs(&vulkan::Enabled::output_layer, "shaderOutputLayer", [&] { banded(rig, {.vertex = band_layered_vert_spv}); });
    needs(&vulkan::Enabled::depth_bias_clamp, "depthBiasClamp", [&] { banded(rig, {.depth_bias = {.clamp = 1}}); });
    frame.render({.color = &color, .more_colors = {&ids}}, [&](RenderPass& pass) {
        needs(&vulkan::Enabled::independent_blend, "independentBlend", [&] { pass.bind(banded(rig, {})); });
        needs(&vulkan::Enabled::anisotropy, "samplerAnisotropy",
              [&] { pass.bind(banded(rig, {}), {sampled(wide, {}, 2)}); });
    });
}

}  // namespace
}  // namespace texelink::test
