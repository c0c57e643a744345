#include "texelink/render/renderer.hpp"

#include <cmath>
#include <glm/geometric.hpp>

#include "double/double.hpp"
#include "glm.ptx.hpp"
#include "harness/lookups.hpp"
#include "images.ptx.hpp"
#include "paint.frag.spv.hpp"
#include "placed.vert.spv.hpp"
#include "texel_coordinates.frag.spv.hpp"
#include "texelink/io/image_file.hpp"
#include "texelink/render/camera.hpp"
#include "texelink/render/mesh.hpp"

namespace texelink::test {
namespace {

void paint(RenderPass& pass, const Pipeline& pipeline, std::uint32_t number) {
    pass.bind(pipeline);
    pass.push(bytes_of(static_cast<float>(number)));
    pass.draw();
}

/// Whether each texel has its position and `number(slice, level)`, as paint.frag draws them.
template <class Number>
bool painted(const HostImage& image, Number number) {
    HostImage expected(image.desc());
    for (std::uint32_t level = 0; level < image.desc().levels; ++level) {
        const Extent size = image.desc().level_extent(level);
        for (std::uint32_t i = 0; i < size.width * size.height * image.desc().slice_count(level); ++i) {
            const TexelIndex at{i % size.width, i / size.width % size.height, i / size.width / size.height, level};
            expected.set(at, {at.x / 255.0, at.y / 255.0, number(at.slice, level) / 255.0, 1});
        }
    }
    return compare(image, expected).outliers == 0;
}

EXECUTOR_TEST("Vulkan renders into every layer, face and level, and the executor sees it") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline pipeline = Pipeline::create(rig.context(), {.fragment = paint_frag_spv});
    const Kernel any =
        rig.context()
            .load_module(".version 7.8\n.target sm_75\n.address_size 64\n.visible .entry any() { ret; }\n")
            .kernel();
    const auto number = [](std::uint32_t slice, std::uint32_t level) { return 32 * level + slice; };
    for (const Transport transport : rig.transports()) {
        for (const probes::ShapeForm& shape : probes::shape_forms) {
            ImageDesc desc = probes::describe(shape.shape, VK_FORMAT_R8G8B8A8_UNORM, {19, 11, 5}, 3);
            desc.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
            if (transport != Transport::shared) desc.transport = transport;
            const Image image = rig.context().create_image(desc);
            Frame frame = renderer.begin_frame();
            for (std::uint32_t level = 0; level < desc.levels; ++level) {
                for (std::uint32_t slice = 0; slice < desc.slice_count(level); ++slice) {
                    frame.render({.color = &image, .level = level, .slice = slice},
                                 [&](RenderPass& pass) { paint(pass, pipeline, number(slice, level)); });
                }
            }
            Capture seen;
            frame.compute({reads(image)}, [&](ComputePass& pass) {
                pass.capture_next(seen);
                pass.launch(any, {});
            });
            frame.submit();
            CHECK_MESSAGE(painted(seen.images.at(0).contents, number), to_string(desc));
        }
    }
}

EXECUTOR_TEST("frames in flight never see one another's images") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline pipeline = Pipeline::create(rig.context(), {.fragment = paint_frag_spv});
    const Kernel invert = rig.context().load_module(images_ptx).kernel("invert");
    const Image drawn = rig.context().create_image({.extent = {200, 120}});
    const Image between = rig.context().create_image(drawn.desc());
    std::vector<Image> results;
    while (results.size() < 12) results.push_back(rig.context().create_image(drawn.desc()));
    for (std::uint32_t index = 0; index < results.size(); ++index) {
        Frame frame = renderer.begin_frame();
        frame.render(drawn, [&](RenderPass& pass) { paint(pass, pipeline, index); });
        frame.compute({reads(drawn), writes(between), writes(results[index])}, [&](ComputePass& pass) {
            pass.launch(invert, covering(drawn), drawn.texture(point_clamp), between.surface(), 200, 120);
            pass.launch(invert, covering(drawn), between.texture(point_clamp), results[index].surface(), 200, 120);
        });
    }
    for (std::uint32_t index = 0; index < results.size(); ++index)
        CHECK(painted(results[index].download(), [&](auto, auto) { return index; }));
}

EXECUTOR_TEST("the nearer mesh wins across passes, and its depth reaches kernels through a copy") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline pipeline =
        Pipeline::create(rig.context(), {.vertex = placed_vert_spv,
                                         .fragment = paint_frag_spv,
                                         .vertex_layout = {sizeof(Vertex), {Vertex::layout().attributes[0]}},
                                         .depth_test = true,
                                         .cull_back = true});
    const std::array meshes{Mesh::create(rig.context(), make_box({0.5, 0.5, 2})),
                            Mesh::create(rig.context(), make_box({1, 1, 1}))};
    const Image color = rig.context().create_image({.extent = {64, 64}});
    const Image depth = rig.context().create_image({.format = VK_FORMAT_D32_SFLOAT, .extent = {64, 64}});
    const Image copy = rig.context().create_image({.format = VK_FORMAT_R32_SFLOAT, .extent = {64, 64}});
    const OrbitCamera camera{.distance = 6, .near_plane = 1, .far_plane = 11};
    Frame frame = renderer.begin_frame();
    // The second pass clears nothing, so it must meet the depth that the first one left.
    RenderTarget target{.color = &color, .depth = &depth};
    for (std::size_t i = 0; i < meshes.size(); ++i) {
        frame.render(target, [&](RenderPass& pass) {
            const glm::mat4 transform = camera.projection(color.extent()) * camera.view();
            pass.bind(pipeline);
            pass.push(bytes_of(std::array{glm::vec4(static_cast<float>(i + 1)), transform[0], transform[1],
                                          transform[2], transform[3]}));
            pass.draw(meshes[i]);
        });
        target.clear.reset();
    }
    frame.copy_depth(depth, copy);
    frame.submit();

    CHECK(color.download().get({32, 32})[2] == 1.0 / 255);
    CHECK(color.download().get({44, 32})[2] == 2.0 / 255);
    // At a distance z, depth is far (z - near) / (z (far - near)).
    const auto depths = look_up(rig, copy.download(), {.filter = Filter::point, .normalized = false}, "tex",
                                {{32, 32}, {44, 32}, {1, 1}});
    CHECK(depths[0][0] == doctest::Approx(11.0 * 3 / 40));
    CHECK(depths[1][0] == doctest::Approx(11.0 * 4 / 50));
    CHECK(depths[2][0] == 1);
}

CPU_TEST("a shader's texel coordinates read level 0 of an image with levels, and are refused on other shapes") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline painter = Pipeline::create(rig.context(), {.fragment = paint_frag_spv});
    const Pipeline copier = Pipeline::create(rig.context(), {.fragment = texel_coordinates_frag_spv});
    const Image source = rig.context().create_image({.extent = {16, 16}, .levels = 3});
    const Image layers = rig.context().create_image({.extent = {16, 16}, .shape = Shape::d2_array});
    const Image copy = rig.context().create_image({.extent = {16, 16}});
    Frame frame = renderer.begin_frame();
    frame.render(source, [&](RenderPass& pass) { paint(pass, painter, 9); });
    frame.render(copy, [&](RenderPass& pass) {
        check_error(ErrorCode::invalid_argument, {"2d_array", "texel coordinates"},
                    [&] { pass.bind(copier, {sampled(layers, {.normalized = false})}); });
        pass.bind(copier, {sampled(source, {.normalized = false})});
        pass.draw();
    });
    CHECK(painted(copy.download(), [](auto, auto) { return 9; }));
}

EXECUTOR_TEST("a kernel may use glm, and the standard library's constexpr functions") {
    const Buffer results = rig.buffer(std::vector{0.F, 0.F});
    rig.context().compute({writes(results)}, [&](ComputePass& pass) {
        pass.launch(rig.context().load_module(glm_ptx).kernel(), {}, results.pointer(), 3.F, 4.F);
    });
    CHECK(values_of<float>(results) == std::vector{26.F, 4.F});
}

DOUBLE_TEST("a frame's marks time its own steps, and an observer sees its passes") {
    constexpr int kernel_milliseconds = 30;
    double_settings().kernel_time = std::chrono::milliseconds(kernel_milliseconds);
    Renderer renderer = Renderer::create(rig.context());
    const Kernel invert = rig.context().load_module(images_ptx).kernel("invert");
    const std::array images{rig.context().create_image({.extent = {4, 4}}),
                            rig.context().create_image({.extent = {4, 4}})};
    std::vector<Capture> captures;
    rig.context().observe([&](ComputePass& pass, std::string_view name) {
        CHECK((name == "post" && pass.may_write(images[1]) && !pass.may_write(images[0])));
        pass.capture_all(captures);
    });
    Frame frame = renderer.begin_frame();
    frame.mark("clear");
    frame.render(images[0], [](RenderPass&) {});
    frame.mark("kernel");
    frame.compute(
        {reads(images[0]), writes(images[1])},
        [&](ComputePass& pass) {
            pass.launch(invert, covering(images[1]), images[0].texture(), images[1].surface(), 4, 4);
        },
        "post");
    check_error(ErrorCode::invalid_argument, {"has ended"}, [&] { static_cast<void>(renderer.times()); });
    frame.submit();
    const std::vector<MarkedTime> times = renderer.times();
    REQUIRE(times.size() == 2);
    CHECK((times[0].name == "clear" && times[1].name == "kernel"));
    CHECK(times[1].milliseconds >= kernel_milliseconds);
    CHECK(captures.size() == 1);
    renderer.begin_frame().submit();
    CHECK(renderer.times().empty());
}

TEST_CASE("each mesh winds counter-clockwise about its normals") {
    for (const MeshData& mesh : {make_sphere(2), make_torus(2, 0.5), make_box({1, 2, 3}), make_disc(2)}) {
        for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
            const auto corner = [&](std::size_t k) { return mesh.vertices[mesh.indices[i + k]]; };
            REQUIRE(
                glm::dot(glm::cross(corner(1).position - corner(0).position, corner(2).position - corner(0).position),
                         corner(0).normal) > -1e-6);
        }
    }
}

}  // namespace
}  // namespace texelink::test
