// A simulation with no window of its own, and the inspector to watch it with.
// It ends when the inspector is closed or, given a number, after that many steps.

#include <chrono>
#include <iostream>
#include <string>
#include <texelink/inspector.hpp>
#include <texelink/texelink.hpp>
#include <thread>

#include "ripples.ptx.hpp"

namespace {

void simulate(int step_limit) {
    auto context = texelink::Context::create();
    const texelink::Module module = context.load_module(ripples_ptx);
    const texelink::Kernel waves = module.kernel("waves");
    const texelink::Kernel shade = module.kernel("shade");
    const auto height = context.create_image({.format = VK_FORMAT_R32_SFLOAT, .extent = {96, 64}, .name = "height"});
    const auto picture = context.create_image({.extent = {288, 192}, .name = "picture"});

    texelink::LiveInspector inspector(context, {.title = "ripples"});
    inspector.open();
    for (int step = 0; inspector.is_open() && step != step_limit; ++step) {
        context.compute({writes(height)}, [&](texelink::ComputePass& pass) {
            pass.launch(waves, covering(height), height.surface(), static_cast<float>(step) / 60);
        });
        context.compute({reads(height), writes(picture)}, [&](texelink::ComputePass& pass) {
            pass.launch(shade, covering(picture), height.texture(texelink::linear_clamp), picture.surface());
        });
        inspector.update_window();
        std::this_thread::sleep_for(std::chrono::milliseconds(16));
    }
}

}  // namespace

int main(int argc, char** argv) {
    try {
        simulate(argc > 1 ? std::stoi(argv[1]) : -1);
    } catch (const std::exception& error) {
        std::cerr << "ripples: " << error.what() << '\n';
        return 1;
    }
}
