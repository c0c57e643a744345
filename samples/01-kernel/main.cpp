// A kernel on an image. It writes swirl.png; given the path of a golden image, it is a screenshot test.

#include <iostream>
#include <texelink/io/image_file.hpp>
#include <texelink/io/screenshot.hpp>
#include <texelink/texelink.hpp>

#include "swirl.ptx.hpp"

namespace {

texelink::HostImage checkerboard() {
    const texelink::Texel blue{0.2, 0.4, 0.8, 1};
    const texelink::Texel cream{1, 0.92, 0.8, 1};
    texelink::HostImage board({.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {256, 256}});
    for (std::uint32_t y = 0; y < 256; ++y) {
        for (std::uint32_t x = 0; x < 256; ++x) board.set({x, y}, (x / 32 + y / 32) % 2 == 0 ? blue : cream);
    }
    return board;
}

texelink::HostImage draw(bool testing) {
    auto context = texelink::Context::create({.checked = testing});
    std::cout << "kernels run on the " << to_string(context.info().executor) << " executor\n";

    const texelink::Image source = context.create_image(checkerboard());
    const texelink::Image result = context.create_image({.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {256, 256}});
    const texelink::Kernel swirl = context.load_module(swirl_ptx).kernel("swirl");

    context.compute({reads(source), writes(result)}, [&](texelink::ComputePass& pass) {
        pass.launch(swirl, covering(result), source.texture(texelink::linear_clamp), result.surface(), 2.0F);
    });
    return result.download();
}

}  // namespace

int main(int argc, char** argv) {
    try {
        const bool testing = argc > 1;
        const texelink::HostImage picture = draw(testing);
        texelink::write_image("swirl.png", picture);
        if (!testing) return 0;

        const texelink::ScreenshotResult outcome = texelink::check_screenshot(picture, argv[1]);
        if (!outcome) std::cerr << outcome.message << '\n';
        return outcome ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << "swirl: " << error.what() << '\n';
        return 2;
    }
}
