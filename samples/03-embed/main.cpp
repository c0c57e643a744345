// An engine keeps its device, its queue and its submits, and lends texelink one of its images for a kernel or two.

#include <algorithm>
#include <iostream>
#include <texelink/texelink.hpp>

#include "effects.hpp"
#include "effects.ptx.hpp"
#include "engine.hpp"

namespace {

/// Creates the engine's device with what texelink asks for, on the GPU that runs CUDA if there is one.
texelink::Context start(Engine& engine) {
    const std::vector<VkPhysicalDevice> devices = engine.physical_devices();
    const auto runs_cuda = [&](VkPhysicalDevice device) {
        return texelink::Context::requirements(engine.instance, device).runs_cuda;
    };
    const auto best = std::ranges::find_if(devices, runs_cuda);
    VkPhysicalDevice physical = best != devices.end() ? *best : devices.at(0);
    const texelink::DeviceRequirements needs = texelink::Context::requirements(engine.instance, physical);

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkPhysicalDeviceVulkan12Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                    .timelineSemaphore = VK_TRUE};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = static_cast<std::uint32_t>(needs.extensions.size()),
                                  .ppEnabledExtensionNames = needs.extensions.data()};
    engine.start(physical, info);
    return texelink::Context::adopt({.vulkan = {engine.instance, physical, engine.device, engine.queue, 0},
                                     .create_info = &info,
                                     .lock_queue = [&engine] { engine.queue_mutex.lock(); },
                                     .unlock_queue = [&engine] { engine.queue_mutex.unlock(); }},
                                    {.vulkan_loader = vkGetInstanceProcAddr});
}

/// Returns how many texels are not what they should be.
int draw_a_frame() {
    Engine engine;
    texelink::Context context = start(engine);
    const bool on_gpu = context.info().executor == texelink::ExecutorKind::cuda;
    const texelink::ImageDesc desc{.format = Engine::format, .extent = {Engine::side, Engine::side}};
    const texelink::ApplicationImage own{engine.image, desc, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};
    const texelink::Image source = context.create_image(desc);
    const texelink::Image result = context.create_image(desc);
    const texelink::Kernel invert = context.load_module(effects_ptx).kernel("invert");

    VkCommandBuffer before = engine.begin();
    engine.draw(before, {{1, 0.2F, 0, 1}});
    context.copy(before, own, source);
    texelink::Handoff handoff = context.release(before, {reads(source), writes(result)}, "effects");
    engine.submit(before, {}, {handoff.release_signal().semaphore, handoff.release_signal().value});
    handoff.submitted();

    handoff.compute([&](texelink::ComputePass& pass) {
        pass.launch(invert, covering(result), source.texture(), result.surface());
        if (on_gpu) draw_stripes(pass.stream(), pass.as<texelink::Surface2D<>>(result.surface()));
    });

    VkCommandBuffer after = engine.begin();
    const texelink::TimelinePoint done = handoff.acquire(after);
    context.copy(after, result, own);
    // Once more the other way, only to look at the engine's image.
    context.copy(after, own, source);
    engine.submit(after, {done.semaphore, done.value}, {});

    const texelink::HostImage picture = source.download();
    int wrong = 0;
    for (std::uint32_t i = 0; i < Engine::side * Engine::side; ++i) {
        const bool striped = on_gpu && i % Engine::side / stripe_width % 2 == 1;
        const texelink::Texel expected = striped ? texelink::Texel{0, 0, 0, 1} : texelink::Texel{0, 204 / 255.0, 1, 1};
        wrong += picture.get({i % Engine::side, i / Engine::side}) == expected ? 0 : 1;
    }
    std::cout << "embed: " << to_string(context.info().executor) << " executor, " << to_string(result.transport())
              << " transport, " << (on_gpu ? "two kernels, " : "one kernel (<<<>>> needs a GPU), ") << wrong
              << " wrong texels\n";
    return wrong;
}

}  // namespace

int main() {
    try {
        return draw_a_frame() == 0 ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << "embed: " << error.what() << '\n';
        return 2;
    }
}
