// All that the engine needs in order to run a kernel on its images. Each line that texelink adds is marked: "texelink"
// if a pass in the queue needs it, and "stream" if only the hand-off does, which works everywhere.

#include "frame.hpp"

// clang-format off
#include <texelink/texelink.hpp>                                                                             // texelink
#include "effects.ptx.hpp"                                                                                   // texelink

Drawn draw_frame(Engine& engine, const texelink::ContextOptions& options) {
    const auto needs = texelink::Context::requirements(engine.instance, engine.gpu, options);                // texelink
    engine.start(needs.extensions, needs.feature_chain);
    const texelink::VulkanHandles handles{engine.instance, engine.gpu, engine.device, engine.queue};         // texelink
    auto context = texelink::Context::adopt({handles, &engine.device_info}, options);                        // texelink
    const auto haze = context.load_module(effects_ptx).kernel("haze");                                       // texelink

    const auto color = context.wrap({engine.color.image, &engine.color.info, engine.color.layout});          // texelink
    const auto depth = context.wrap({engine.depth.image, &engine.depth.info, engine.depth.layout});          // texelink
    const auto mist = context.wrap({engine.mist.image, &engine.mist.info, engine.mist.layout});              // texelink
    const Texture& own = engine.output;
    const texelink::ApplicationMemory memory{own.memory, own.offset, own.memory_size, own.dedicated};        // stream
    const auto out = context.wrap({own.image, &own.info, own.layout, memory});                               // texelink

    const std::array uses{reads(color), reads(depth), reads(mist), overwrites(out)};                         // texelink
    const auto launches = [&](texelink::ComputePass& pass) {                                                 // texelink
        pass.launch(haze, covering(out), color.texture(), depth.texture(), mist.texture(), out.surface());   // texelink
    };                                                                                                       // texelink

    VkCommandBuffer commands = engine.begin();
    engine.draw_scene(commands);
    if (context.info().in_queue) {                                                                           // stream
        const auto in_flight = context.record(commands, uses, launches);                                     // texelink
        return {engine.present(commands), "in the queue"};
    }                                                                                                        // stream

    texelink::Handoff handoff = context.release(commands, uses);                                             // stream
    engine.submit(commands, {}, {handoff.release_signal().semaphore, handoff.release_signal().value});       // stream
    handoff.submitted();                                                                                     // stream
    handoff.compute(launches);                                                                               // stream
    commands = engine.begin();                                                                               // stream
    const texelink::TimelinePoint done = handoff.acquire(commands);                                          // stream
    return {engine.present(commands, {done.semaphore, done.value}),
            "by a hand-off, with the output's transport " + std::string(to_string(out.transport()))};
}
// clang-format on
