// Buffers in draws: vertices, instances, indirect commands, blocks and uploads.

#include <numeric>

#include "cells.vert.spv.hpp"
#include "draws.ptx.hpp"
#include "flat.frag.spv.hpp"
#include "render/drawing.hpp"
#include "sum.comp.spv.hpp"
#include "sum.frag.spv.hpp"
#include "texelink/render/mesh.hpp"

namespace texelink::test {
namespace {

constexpr VkFormat pair = VK_FORMAT_R32G32_SFLOAT;

Pipeline cells(Rig& rig, std::uint32_t vertex_stride = 8) {
    return Pipeline::create(rig.context(), {.vertex = cells_vert_spv,
                                            .fragment = flat_frag_spv,
                                            .vertex_layout = {vertex_stride, {{pair, 0}}},
                                            .instance_layout = {8, {{pair, 0}}}});
}

/// Two triangles, of which the second is one pixel to the right, and four instances.
struct Cells {
    explicit Cells(Rig& rig)
        : pipeline(cells(rig)),
          vertices(rig.buffer<float>({0, 0, 1.2F, 0, 0, 2, 1, 0, 2.2F, 0, 1, 2})),
          instances(rig.buffer<float>({0, 10, 2, 11, 4, 12, 6, 13})),
          indices(rig.buffer<std::uint16_t>({0, 1, 2, 3, 4, 5})),
          image(row_image(rig, VK_FORMAT_R32_SFLOAT, 8)) {}

    void bind(RenderPass& pass) const {
        pass.bind(pipeline);
        pass.bind_vertices(vertices);
        pass.bind_instances(instances);
        pass.bind_indices(indices, VK_INDEX_TYPE_UINT16);
    }

    Pipeline pipeline;
    Buffer vertices;
    Buffer instances;
    Buffer indices;
    Image image;
};

CPU_TEST("each form of draw takes its own vertices and instances") {
    Renderer renderer = Renderer::create(rig.context());
    const Cells scene(rig);
    const auto drawn = [&](const std::function<void(RenderPass&)>& draw) {
        renderer.begin_frame().render({.color = &scene.image}, [&](RenderPass& pass) {
            scene.bind(pass);
            draw(pass);
        });
        return row_of(scene.image);
    };
    CHECK(drawn([](RenderPass& pass) { pass.draw(3, 4); }) == Row{10, 0, 11, 0, 12, 0, 13, 0});
    CHECK(drawn([](RenderPass& pass) { pass.draw(3, 2, 3, 1); }) == Row{0, 0, 0, 11, 0, 12, 0, 0});
    CHECK(drawn([](RenderPass& pass) { pass.draw_indexed(3, 3, -3, 2, 2); }) == Row{0, 0, 0, 0, 12, 0, 13, 0});
    CHECK(drawn([](RenderPass& pass) {
              pass.set_geometry(bytes_of(std::array<float, 6>{1, 0, 2.2F, 0, 1, 2}),
                                std::array<std::uint16_t, 3>{2, 1, 0});
              pass.draw_indexed(3, 0, 0, 2);
          }) == Row{0, 10, 0, 11, 0, 0, 0, 0});
    const Mesh mesh =
        Mesh::create(rig.context(), {{{{0, 0, 0}, {}, {}}, {{1.2F, 0, 0}, {}, {}}, {{0, 2, 0}, {}, {}}}, {0, 1, 2}});
    const Pipeline for_meshes = cells(rig, sizeof(Vertex));
    CHECK(drawn([&](RenderPass& pass) {
              pass.bind(for_meshes);
              pass.draw(mesh, 2, 1);
          }) == Row{0, 0, 11, 0, 12, 0, 0, 0});

    const Buffer plain = rig.buffer<VkDrawIndirectCommand>({{6, 4, 0, 0}, {3, 1, 0, 0}, {3, 1, 3, 1}, {6, 1, 0, 3}});
    const Buffer indexed =
        rig.buffer<VkDrawIndexedIndirectCommand>({{6, 4, 0, 0, 0}, {3, 1, 0, 0, 0}, {3, 1, 0, 3, 1}, {6, 1, 0, 0, 3}});
    vulkan::Device& device = vulkan_device(rig);
    static PFN_vkCmdDrawIndirect real = nullptr;
    static std::vector<std::uint32_t> counts;
    real = std::exchange(device.vk.CmdDrawIndirect, [](VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                                                       std::uint32_t count, std::uint32_t stride) {
        counts.push_back(count);
        real(commands, buffer, offset, count, stride);
    });
    using Counts = std::vector<std::uint32_t>;
    for (const Counts& parts : {Counts{3}, Counts{2, 1}, Counts{1, 1, 1}}) {
        counts.clear();
        if (parts[0] == 2) limits_of(rig).maxDrawIndirectCount = 2;
        if (parts[0] == 1) device.enabled.multi_draw_indirect = false;
        CHECK(drawn([&](RenderPass& pass) { pass.draw_indirect(plain, 3, 1); }) == Row{10, 0, 0, 11, 0, 0, 13, 13});
        CHECK(drawn([&](RenderPass& pass) { pass.draw_indexed_indirect(indexed, 3, 1); }) ==
              Row{10, 0, 0, 11, 0, 0, 13, 13});
        CHECK(counts == parts);
    }
    CHECK(drawn([&](RenderPass& pass) { pass.draw_indirect(plain, 0, 4); }) == Row(8, 0));
}

EXECUTOR_TEST("a draw reads the vertices, indices, instances and commands that a kernel wrote in its frame") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline pipeline = cells(rig);
    const Kernel write = rig.context().load_module(draws_ptx).kernel();
    for (const Transport transport : rig.transports()) {
        const auto buffer = [&] { return rig.context().create_buffer({.size = 160, .transport = transport}); };
        const std::array buffers{buffer(), buffer(), buffer(), buffer()};
        const std::array images{row_image(rig, VK_FORMAT_R32_SFLOAT, 8), row_image(rig, VK_FORMAT_R32_SFLOAT, 8)};
        for (std::size_t i = 0; i < images.size(); ++i) {
            Frame frame = renderer.begin_frame();
            frame.compute({writes(buffers[0]), writes(buffers[1]), writes(buffers[2]), writes(buffers[3])},
                          [&](ComputePass& pass) {
                              pass.launch(write, {.block = {8}}, buffers[0].pointer(), buffers[1].pointer(),
                                          buffers[2].pointer(), buffers[3].pointer(), i == 0 ? 10.F : 20.F);
                          });
            frame.render({.color = &images.at(i)}, [&](RenderPass& pass) {
                pass.bind(pipeline);
                pass.bind_vertices(buffers[0]);
                pass.bind_indices(buffers[1]);
                pass.bind_instances(buffers[2]);
                pass.draw_indexed_indirect(buffers[3], 8);
            });
        }
        CHECK(row_of(images[0]) == Row{0, 11, 0, 13, 0, 15, 0, 17});
        CHECK(row_of(images[1]) == Row{0, 21, 0, 23, 0, 25, 0, 27});
    }
}

EXECUTOR_TEST("a frame's uploads take their turn among its shaders and kernels") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline by_compute = Pipeline::create(rig.context(), {.compute = sum_comp_spv});
    const Pipeline by_fragment = Pipeline::create(rig.context(), {.fragment = sum_frag_spv});
    const Image pixel = row_image(rig, VK_FORMAT_R32_SFLOAT, 1);
    std::vector<unsigned> many(100'000);
    for (const Transport transport : rig.transports()) {
        const auto buffer = [&](std::size_t size) {
            return rig.context().create_buffer({.size = size, .transport = transport});
        };
        const Buffer amount = buffer(4);
        const std::array sums{buffer(4), buffer(4), buffer(4)};
        const std::array large{buffer(4 * many.size()), buffer(4 * many.size())};
        // The third frame has the memory of the first.
        for (unsigned round = 0; round < 3; ++round) {
            std::iota(many.begin(), many.end(), round);
            Frame frame = renderer.begin_frame();
            frame.upload(amount, bytes_of(20U));
            frame.upload(sums[0], bytes_of(round));
            frame.dispatch(by_compute, {uniform(amount), read_only(sums[0]), storage(sums[1])}, {});
            frame.upload(amount, bytes_of(300U));
            frame.render({.color = &pixel}, [&](RenderPass& pass) {
                pass.bind(by_fragment, {uniform(amount), read_only(sums[1]), storage(sums[2])});
                pass.draw();
            });
            frame.upload(large[0], std::as_bytes(std::span(many)));
            frame.upload(large[0], bytes_of(std::uint8_t{1}), 7);
            frame.compute({reads(large[0]), writes(large[1])},
                          [&](ComputePass& pass) { pass.copy(large[0], large[1]); });
            frame.upload(large[0], bytes_of(0U), 8);
        }
        CHECK(row_of(pixel) == Row{22});
        CHECK(values_of<unsigned>(sums[2]) == std::vector{322U});
        many[1] += 1U << 24;
        CHECK((values_of<unsigned>(large[1]) == many));
    }
}

CPU_TEST("a draw, a binding or an upload that would go wrong says why") {
    Renderer renderer = Renderer::create(rig.context());
    const Cells scene(rig);
    const Pipeline sum = Pipeline::create(rig.context(), {.compute = sum_comp_spv});
    const Buffer narrow =
        rig.context().create_buffer({.size = 40, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT, .name = "narrow"});
    const Buffer huge = rig.context().create_buffer({.size = 8192, .name = "huge"});
    limits_of(rig).maxUniformBufferRange = 4096;
    const auto refused = [](const std::string& part, const std::function<void()>& action) {
        check_error(ErrorCode::invalid_argument, {part}, action);
    };
    Frame frame = renderer.begin_frame();
    frame.render({.color = &scene.image}, [&](RenderPass& pass) {
        refused("bind a pipeline", [&] { pass.draw_indirect(huge, 1); });
        pass.bind(scene.pipeline);
        refused("bind_vertices()", [&] { pass.draw(); });
        pass.bind_vertices(scene.vertices);
        refused("bind_instances()", [&] { pass.draw_indirect(huge, 1); });
        pass.bind_instances(scene.instances);
        refused("bind_indices()", [&] { pass.draw_indexed_indirect(huge, 1); });
        scene.bind(pass);
        refused("3 vertices from number 4, and 6 are bound", [&] { pass.draw(3, 1, 4); });
        refused("2 instances from number 3, and 4 are bound", [&] { pass.draw_indexed(3, 0, 0, 2, 3); });
        refused("3 indices from number 4294967295", [&] { pass.draw_indexed(3, ~0U); });
        refused("'huge' holds 409 commands", [&] { pass.draw_indexed_indirect(huge, 2, 408); });
        refused("16 or 32 bits", [&] { pass.bind_indices(huge, VK_INDEX_TYPE_NONE_KHR); });
        refused("'narrow' cannot be bound as vertices", [&] { pass.bind_instances(narrow); });
        refused("'narrow' cannot be bound as indices", [&] { pass.bind_indices(narrow); });
        refused("'narrow' cannot be read for indirect", [&] { pass.draw_indirect(narrow, 1); });
        refused("inside render()", [&] { frame.upload(huge, bytes_of(1)); });
        pass.draw();
    });
    refused("'narrow' cannot be bound as a uniform", [&] { frame.dispatch(sum, {uniform(narrow)}, {}); });
    refused("'narrow' cannot be bound as a buffer", [&] { frame.dispatch(sum, {read_only(narrow)}, {}); });
    refused("binding 0 was not made by", [&] { frame.dispatch(sum, {ShaderBinding{}}, {}); });
    refused("do not fit in the 40", [&] { frame.upload(narrow, bytes_of(1), 37); });
    check_error(ErrorCode::unsupported, {"'huge'", "allows 4096"}, [&] { frame.dispatch(sum, {uniform(huge)}, {}); });
    check_error(ErrorCode::unsupported, {"groups"},
                [&] { frame.dispatch(sum, {uniform(scene.vertices), read_only(huge), storage(huge)}, {1, ~0U, 1}); });
    frame.submit();
    CHECK(row_of(scene.image) == Row{10, 0, 0, 0, 0, 0, 0, 0});
}

/// The stages before and after each barrier.
using Stages = std::vector<std::pair<VkPipelineStageFlags, VkPipelineStageFlags>>;

Stages& listen_to_barriers(Rig& rig) {
    static Stages heard;
    static PFN_vkCmdPipelineBarrier real = nullptr;
    real = vulkan_device(rig).vk.CmdPipelineBarrier;
    vulkan_device(rig).vk.CmdPipelineBarrier = [](VkCommandBuffer commands, VkPipelineStageFlags from,
                                                  VkPipelineStageFlags to, auto... rest) {
        heard.emplace_back(from, to);
        real(commands, from, to, rest...);
    };
    return heard;
}

CPU_TEST("a step waits only for the steps that it meets, and for commands of your own") {
    constexpr VkPipelineStageFlags copies = VK_PIPELINE_STAGE_TRANSFER_BIT;
    constexpr VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    constexpr VkPipelineStageFlags input = VK_PIPELINE_STAGE_VERTEX_INPUT_BIT;
    constexpr VkPipelineStageFlags output = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    Renderer renderer = Renderer::create(rig.context());
    const Cells scene(rig);
    const Image other = row_image(rig, VK_FORMAT_R32_SFLOAT, 8);
    const Pipeline sum = Pipeline::create(rig.context(), {.compute = sum_comp_spv});
    const std::array numbers{rig.buffer<unsigned>({1}), rig.buffer<unsigned>({0}), rig.buffer<unsigned>({0})};
    const vulkan::Functions& vk = vulkan_device(rig).vk;
    Stages& heard = listen_to_barriers(rig);
    Frame frame = renderer.begin_frame();
    const auto add = [&](std::size_t from, std::size_t to) {
        heard.clear();
        frame.dispatch(sum, {uniform(numbers[0]), read_only(numbers.at(from)), storage(numbers.at(to))}, {});
        return heard;
    };
    const auto draw = [&](const Image& image) {
        heard.clear();
        frame.render({.color = &image}, [&](RenderPass& pass) {
            scene.bind(pass);
            pass.draw();
        });
        return heard;
    };
    const auto upload = [&] {
        heard.clear();
        frame.upload(scene.instances, bytes_of(99.F), 4);
        return heard;
    };
    add(0, 1);
    CHECK(add(0, 2).empty());
    CHECK(draw(scene.image).empty());
    CHECK(draw(other).empty());
    CHECK(add(1, 2) == Stages{{compute, compute}});
    CHECK(draw(other) == Stages{{output, output}});
    CHECK(upload() == Stages{{input, copies}});
    CHECK(draw(scene.image) == Stages{{copies | output, input | output}});

    // The validation layer reports any of these that is not ordered with the library's steps.
    frame.render({.color = &other}, [&](RenderPass& pass) {
        pass.bind(scene.pipeline);
        pass.bind_instances(scene.instances);
        VkBuffer own = scene.vertices.vk_buffer();
        const VkDeviceSize second = 24;
        vk.CmdBindVertexBuffers(pass.commands(), 0, 1, &own, &second);
        pass.draw();
    });
    frame.upload(scene.vertices, bytes_of(0.F));
    add(2, 1);
    VkCommandBuffer commands = frame.commands();
    for (const unsigned value : {40U, 50U}) {
        vk.CmdFillBuffer(commands, numbers[1].vk_buffer(), 0, 4, value);
        add(1, 2);
    }
    frame.submit();
    CHECK(row_of(scene.image)[0] == 99);
    CHECK(row_of(other) == Row{0, 99, 0, 0, 0, 0, 0, 0});
    CHECK(values_of<unsigned>(numbers[2]) == std::vector{51U});
}

}  // namespace
}  // namespace texelink::test
