// An engine keeps its device, its memory and its submits, and has a CUDA kernel work on its images.

#include <fstream>
#include <iostream>
#include <texelink/texelink.hpp>

#include "frame.hpp"
#include "scene.hpp"

int main(int argc, char** argv) {
    try {
        Engine engine(vkGetInstanceProcAddr);
        const Drawn drawn = draw_frame(engine, {.vulkan_loader = vkGetInstanceProcAddr, .in_queue = true});
        const int wrong = count_wrong(drawn.pixels);
        std::cout << "embed: the kernel ran " << drawn.route << "; " << wrong << " wrong pixels\n";
        if (argc > 1) {
            std::ofstream file(argv[1], std::ios::binary);
            file.exceptions(std::ios::failbit | std::ios::badbit);
            file << "P6 " << screen_width << ' ' << screen_height << " 255\n";
            for (const Pixel& pixel : drawn.pixels) file.write(reinterpret_cast<const char*>(pixel.data()), 3);
            file.close();
        }
        return wrong == 0 ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << "embed: " << error.what() << '\n';
        return 2;
    }
}
