// Vulkan draws a turning triangle, a kernel makes it a wall of lamps, and a window shows that.
// Given a number, it stops after that many frames and writes the last one to triangle.png.

#include <iostream>
#include <string>
#include <texelink/io/image_file.hpp>
#include <texelink/render/renderer.hpp>
#include <texelink/render/window.hpp>
#include <texelink/texelink.hpp>

#include "dots.ptx.hpp"
#include "triangle.frag.spv.hpp"
#include "triangle.vert.spv.hpp"

namespace {

/// The push constants of triangle.vert.
struct Pose {
    float angle;
    float aspect;
};

void show(int frame_limit) {
    const texelink::Window window("triangle", {640, 480});
    auto context = window.create_context();
    texelink::Swapchain swapchain = window.create_swapchain(context);
    auto renderer = texelink::Renderer::create(context);

    const auto pipeline =
        texelink::Pipeline::create(context, {.vertex = triangle_vert_spv, .fragment = triangle_frag_spv});
    const texelink::Kernel dots = context.load_module(dots_ptx).kernel("dots");

    texelink::Image scene;
    texelink::Image result;
    int frames = 0;
    while (window.poll()) {
        const texelink::Extent size = window.size();
        if (size.width == 0 || size.height == 0) continue;  // The window is minimised.
        if (!scene || scene.extent() != size) {
            scene = context.create_image({.format = VK_FORMAT_R16G16B16A16_SFLOAT, .extent = size, .name = "scene"});
            result = context.create_image({.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = size, .name = "result"});
            swapchain.resize(size);
        }
        const Pose pose{.angle = 0.01F * static_cast<float>(frames),
                        .aspect = static_cast<float>(size.width) / static_cast<float>(size.height)};

        texelink::Frame frame = renderer.begin_frame();
        frame.render({.color = &scene, .clear = {{0.02F, 0.02F, 0.03F, 1}}}, [&](texelink::RenderPass& pass) {
            pass.bind(pipeline);
            pass.push(texelink::bytes_of(pose));
            pass.draw(3);
        });
        frame.compute({reads(scene), writes(result)}, [&](texelink::ComputePass& pass) {
            pass.launch(dots, covering(result), scene.texture(), result.surface(), 11);
        });
        frame.present(swapchain, result);

        if (++frames == frame_limit) {
            texelink::write_image("triangle.png", result.download());
            break;
        }
    }
}

}  // namespace

int main(int argc, char** argv) {
    try {
        show(argc > 1 ? std::stoi(argv[1]) : 0);
    } catch (const std::exception& error) {
        std::cerr << "triangle: " << error.what() << '\n';
        return 1;
    }
}
