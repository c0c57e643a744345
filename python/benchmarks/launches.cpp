// texelink-launches EXECUTOR: the C++ side of speed.py's `launch` row. For each number that it reads, it launches
// count.cu that many times, and prints the seconds for one launch and the kernel's total so far.

#include <chrono>
#include <iostream>

#include "count.ptx.hpp"
#include "texelink/context.hpp"

int main(int count, char** words) try {
    using namespace texelink;
    const bool on_gpu = count > 1 && std::string_view(words[1]) == "cuda";
    Context context = Context::create({.executor = on_gpu ? ExecutorKind::cuda : ExecutorKind::cpu});
    const Kernel kernel = context.load_module(count_ptx).kernel("count");
    const Image start = context.create_image({.format = VK_FORMAT_R32_SFLOAT, .extent = {1, 1}});
    Image total = context.create_image({.format = VK_FORMAT_R32_SFLOAT, .extent = {1, 1}});
    const Texture texture = start.texture();
    const Surface surface = total.surface();

    std::cout.precision(9);
    for (int launches = 0; std::cin >> launches;) {
        const auto before = std::chrono::steady_clock::now();
        for (int k = 0; k < launches; ++k) {
            context.compute({reads(start), writes(total)},
                            [&](ComputePass& pass) { pass.launch(kernel, {.block = {1}}, texture, surface, 1.0F); });
        }
        context.wait();
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - before;
        std::cout << taken.count() / launches << ' ' << total.download().get({})[0] << '\n' << std::flush;
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
