// What an application's own CUDA code needs of a pass: its memory, copies, host steps and timers.

#include <numeric>

#include "double/double.hpp"
#include "harness/counting.hpp"
#include "harness/cuda_application.hpp"
#include "harness/in_queue.hpp"
#include "programs.ptx.hpp"

namespace texelink::test {
namespace {

using namespace std::chrono_literals;

constexpr auto invalid = ErrorCode::invalid_argument;

/// Bytes with a period of 251, which no pitch here shares.
std::vector<std::byte> pattern(std::size_t size) {
    std::vector<std::byte> bytes(size);
    for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::byte>(i * 7 % 251);
    return bytes;
}

std::vector<std::byte> without_gaps(std::span<const std::byte> bytes, std::size_t pitch, std::size_t row) {
    std::vector<std::byte> packed;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (i % pitch < row) packed.push_back(bytes[i]);
    }
    return packed;
}

EXECUTOR_TEST("both planes of an NV12 frame are sampled in place, captured and replayed") {
    Context& context = rig.context();
    constexpr std::size_t pitch = 64;
    constexpr std::size_t luma_bytes = 8 * pitch;
    // The last row has no gap.
    const std::vector<std::byte> bytes = pattern(luma_bytes + 3 * pitch + 10);
    Allocation frame(rig, bytes);
    const Module module = context.load_module(images_ptx);
    const CudaMemory luma =
        context.wrap({.address = frame.at(), .pitch = pitch, .format = VK_FORMAT_R8_UNORM, .extent = {10, 8}});
    const CudaMemory chroma = context.wrap(
        {.address = frame.at(luma_bytes), .pitch = pitch, .format = VK_FORMAT_R8G8_UNORM, .extent = {5, 4}});
    const Image inverse = context.create_image({.extent = {5, 4}});
    // Halfway between texels (2, 5) and (3, 5).
    const Buffer point = rig.buffer(std::vector{0.3F, 5.5F / 8, 0.0F, 0.0F});
    const Buffer results = rig.buffer(std::vector(32, 0.0F));
    Capture capture;
    context.compute(
        {reads(luma), reads(chroma), writes(inverse), reads(point), writes(results)}, [&](ComputePass& pass) {
            pass.launch(module.kernel("look_up<1>"), {}, luma.texture(), point.pointer(), results.pointer());
            pass.capture_next(capture);
            pass.launch(module.kernel("invert"), covering(inverse), chroma.texture(point_clamp), inverse.surface(), 5,
                        4);
        });

    const auto code = [&](std::size_t at) { return std::to_integer<int>(bytes[at]); };
    CHECK(255 * values_of<float>(results)[0] ==
          doctest::Approx((code(5 * pitch + 2) + code(5 * pitch + 3)) / 2.0).epsilon(1e-3));
    std::vector<std::uint8_t> expected;
    for (std::size_t texel = 0; texel < 20; ++texel) {
        const std::size_t at = luma_bytes + texel / 5 * pitch + texel % 5 * 2;
        for (const int value : {255 - code(at), 255 - code(at + 1), 255, 255})
            expected.push_back(static_cast<std::uint8_t>(value));
    }
    CHECK(values_of<std::uint8_t>(inverse.download().bytes()) == expected);
    CHECK(values_of<std::uint8_t>(capture.replay().images.at(2).contents.bytes()) == expected);
    CHECK(explain(capture, 2, {.x = 3, .y = 2})->accesses.at(0).image == 1);
    context.wait();
}

EXECUTOR_TEST("kernels reach wrapped memory by pointer, in a replay too") {
    Context& context = rig.context();
    const std::array values{1.0F, 2.0F, -1.0F, 3.0F, 4.0F};
    Allocation tensor(rig, std::as_bytes(std::span(values)));
    const Kernel scale = context.load_module(programs_ptx).kernel("scale<2>");
    const CudaMemory memory =
        context.wrap({.address = tensor.at(), .pitch = 12, .format = VK_FORMAT_R32_SFLOAT, .extent = {2, 2}});
    Capture capture;
    context.compute({writes(memory)}, [&](ComputePass& pass) {
        pass.capture_next(capture);
        pass.launch(scale, {{1}, {5}}, memory.pointer(), 0.5F);
    });
    context.wait();
    CHECK(values_of<float>(tensor.contents()) == std::vector{2.5F, 4.5F, -1.5F, 6.5F, 8.5F});
    CHECK(values_of<float>(capture.replay().buffers.at(0).contents) == std::vector{2.5F, 4.5F, 0.5F, 6.5F, 8.5F});
    if (rig.target != Target::cpu) return;
    check_error(ErrorCode::kernel_fault, {"the 2x2 CUDA memory"}, [&] {
        context.compute({reads(memory)}, [&](ComputePass& pass) { pass.launch(scale, {}, memory.pointer(), 0.5F); });
    });
}

EXECUTOR_TEST("a pass copies between pitched memory, images and buffers, and leaves the gaps alone") {
    Context& context = rig.context();
    const Kernel add = adder(context);
    for (const Transport transport : rig.transports()) {
        INFO(to_string(transport));
        // Neither the address nor the pitches would suit a texture.
        const std::vector<std::byte> bytes = pattern(4 + 3 * 28);
        Allocation input(rig, bytes);
        Allocation output(rig, std::vector(std::size_t{3} * 24, std::byte{9}));
        const CudaMemory from =
            context.wrap({.address = input.at(4), .pitch = 28, .format = VK_FORMAT_R32_UINT, .extent = {5, 3}});
        const CudaMemory to =
            context.wrap({.address = output.at(), .pitch = 24, .format = VK_FORMAT_R32_UINT, .extent = {5, 3}});
        const Image image = context.create_image(counts(transport, {5, 3}));
        const Buffer batch = context.create_buffer({.size = 120, .transport = transport});
        context.compute({reads(from), writes(to), writes(image), writes(batch)}, [&](ComputePass& pass) {
            pass.copy(from, batch.pointer());
            pass.copy(from, image);
            adding(add, image, 1)(pass);
            pass.copy(image, batch.pointer(60));
            pass.copy(image, to);
        });
        context.wait();

        std::vector<unsigned> expected = values_of<unsigned>(without_gaps(std::span(bytes).subspan(4), 28, 20));
        std::vector<unsigned> both = expected;
        for (unsigned& value : expected) both.push_back(++value);
        CHECK(values_of<unsigned>(image.download().bytes()) == expected);
        CHECK(values_of<unsigned>(batch) == both);
        for (const int gap : {15, 10, 5}) expected.insert(expected.begin() + gap, 0x09090909);
        CHECK(values_of<unsigned>(output.contents()) == expected);
    }
}

EXECUTOR_TEST("a buffer fills one level of every layer, and goes on to another buffer") {
    Context& context = rig.context();
    const Image layers = context.create_image(
        {.format = VK_FORMAT_R8_UINT, .extent = {7, 4}, .shape = Shape::d2_array, .layers = 3, .levels = 2});
    const Buffer tensor = rig.buffer(pattern(18));
    const Buffer back = context.create_buffer({.size = 18});
    context.compute({reads(tensor), writes(layers), writes(back)}, [&](ComputePass& pass) {
        const DevicePointer between = pass.scratch(32);
        pass.copy(tensor, layers, 1);
        pass.copy(layers, between, 1);
        pass.copy(between, back);
    });
    const HostImage texels = layers.download();
    CHECK(texels.get({.x = 2, .y = 1, .slice = 1, .level = 1})[0] == 11 * 7);
    CHECK(texels.get({.x = 2, .y = 1, .slice = 1, .level = 0})[0] == 0);
    CHECK(back.download() == pattern(18));
}

EXECUTOR_TEST("wraps and copies that cannot be right are refused by name") {
    Context& context = rig.context();
    Allocation allocation(rig, pattern(1024));
    const CudaMemoryDesc good{
        .address = allocation.at(), .pitch = 64, .format = VK_FORMAT_R32_UINT, .extent = {5, 3}, .name = "frame"};
    const auto refused = [&](const std::string& part, const std::function<void(CudaMemoryDesc&)>& spoil) {
        CudaMemoryDesc desc = good;
        spoil(desc);
        check_error(invalid, {"CUDA memory 'frame'", part}, [&] { static_cast<void>(context.wrap(desc).texture()); });
    };
    refused("null address", [](CudaMemoryDesc& desc) { desc.address = nullptr; });
    refused("needs a format", [](CudaMemoryDesc& desc) { desc.format = VK_FORMAT_UNDEFINED; });
    refused("bc7_srgb", [](CudaMemoryDesc& desc) { desc.format = VK_FORMAT_BC7_SRGB_BLOCK; });
    refused("start at 1", [](CudaMemoryDesc& desc) { desc.extent.height = 0; });
    refused("has 20 bytes", [](CudaMemoryDesc& desc) { desc.pitch = 16; });
    refused("4095 MiB", [](CudaMemoryDesc& desc) { desc.pitch = std::size_t{1} << 63; });
    refused("multiples of 4", [&](CudaMemoryDesc& desc) { desc.address = allocation.at(2); });
    refused("pitch of 20, and a CUDA texture needs a multiple of 32", [](CudaMemoryDesc& desc) { desc.pitch = 0; });
    if (rig.target != Target::cpu) {
        std::array<unsigned, 64> on_host{};
        refused("host memory", [&](CudaMemoryDesc& desc) { desc.address = on_host.data(); });
        refused("needs 2147418132 bytes", [](CudaMemoryDesc& desc) {
            desc.pitch = 65536;
            desc.extent.height = 32768;
        });
        refused("(textureAlignment)", [&](CudaMemoryDesc& desc) { desc.address = allocation.at(32); });
        const CudaApplication application(rig);
        void* pinned = nullptr;
        REQUIRE(application.cu.cuMemHostAlloc(&pinned, 1024, 0) == CUDA_SUCCESS);
        refused("host memory", [&](CudaMemoryDesc& desc) { desc.address = pinned; });
        application.cu.cuMemFreeHost(pinned);
    }
    if (rig.target == Target::cuda_double) {
        refused("ends after 144", [&](CudaMemoryDesc& desc) { desc.address = allocation.at(880); });
        double_settings().retained = 1;
        refused("is on CUDA device 1", [](CudaMemoryDesc&) {});
        double_settings().retained = 0;
    }

    const CudaMemory memory = context.wrap(good);
    const CudaMemory unlisted = context.wrap(good);
    const Image same = context.create_image(counts(Transport::automatic, {5, 3}));
    const Image turned = context.create_image(counts(Transport::automatic, {3, 5}));
    const Image colours = context.create_image({.extent = {5, 3}});
    const Buffer buffer = context.create_buffer({.size = 64});
    const Kernel store = context.load_module(programs_ptx).kernel("store_at");
    context.compute({reads(memory), writes(same), writes(turned), writes(colours), writes(buffer)},
                    [&](ComputePass& pass) {
                        check_error(invalid, {"'frame'", "under reads()"}, [&] { pass.copy(same, memory); });
                        check_error(invalid, {"does not list it"}, [&] { pass.copy(unlisted, same); });
                        check_error(invalid, {"list it"}, [&] { pass.launch(store, {}, unlisted.pointer(), 0LL); });
                        check_error(invalid, {"5x3 r32_uint", "3x5"}, [&] { pass.copy(memory, turned); });
                        check_error(invalid, {"rgba8_unorm"}, [&] { pass.copy(memory, colours); });
                        check_error(invalid, {"both are images"}, [&] { pass.copy(turned, same); });
                        check_error(invalid, {"the same"}, [&] { pass.copy(buffer, buffer); });
                        check_error(invalid, {"no level 1"}, [&] { pass.copy(memory, same, 1); });
                        check_error(invalid, {"60 bytes", "has 64"}, [&] { pass.copy(same, buffer); });
                        check_error(invalid, {"56 left"}, [&] { pass.copy(buffer.pointer(8), same); });
                    });
    context.wait();
}

EXECUTOR_TEST("the bytes of a depth image are refused, since they depend on its transport") {
    const Image depth = rig.context().create_image({.format = VK_FORMAT_D32_SFLOAT, .name = "depth"});
    rig.context().compute({reads(depth)}, [&](ComputePass& pass) {
        check_error(invalid, {"'depth'", "sample it"}, [&] { pass.copy(depth, pass.scratch(4)); });
    });
}

EXECUTOR_TEST("memory that is wrapped anew in each frame is let go with its pass, and no sooner") {
    Context& context = rig.context();
    const bool pretend = rig.target == Target::cuda_double;
    Allocation frame(rig, pattern(512));
    const Kernel invert = context.load_module(images_ptx).kernel("invert");
    const Image result = context.create_image({.extent = {8, 8}});
    const Surface surface = result.surface();
    const auto owner = std::make_shared<int>();
    context.wait();
    if (pretend) double_settings().calls.clear();
    // The host would now wait in vain, if it waited.
    if (pretend) double_hold(true);
    constexpr int frames = 24;
    for (int i = 0; i < frames; ++i) {
        CudaMemory memory =
            context.wrap({.address = frame.at(), .format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {8, 8}, .owner = owner});
        context.compute({reads(memory), writes(result)}, [&](ComputePass& pass) {
            pass.launch(invert, covering(result), memory.texture(), surface, 8, 8);
            memory = {};
            CHECK(owner.use_count() > 1);
        });
    }
    if (pretend) {
        CHECK(owner.use_count() == frames + 1);
        CHECK(double_settings().calls["vkQueueSubmit"] == 2 * frames);
        double_hold(false);
    }
    context.wait();
    CHECK(owner.use_count() == 1);
    if (pretend) CHECK(double_settings().calls["cuTexObjectDestroy"] == frames);
}

EXECUTOR_TEST("a host step comes between the launches, and sees images, buffers and wrapped memory") {
    Context& context = rig.context();
    const Kernel add = adder(context);
    const Kernel scale = context.load_module(programs_ptx).kernel("scale<2>");
    for (const Transport transport : rig.transports()) {
        INFO(to_string(transport));
        Allocation rows(rig, std::as_bytes(std::span<const int>(std::array{1, 2, -1, 3, 4})));
        const CudaMemory memory =
            context.wrap({.address = rows.at(), .pitch = 12, .format = VK_FORMAT_R32_SINT, .extent = {2, 2}});
        const Image image = context.create_image(counts(transport));
        const Buffer sums = context.create_buffer({.size = 8, .transport = transport});
        context.compute({writes(image), writes(sums), writes(memory)}, [&](ComputePass& pass) {
            adding(add, image, 2)(pass);
            pass.host_step([&](HostStep& step) {
                const std::span<const unsigned> texels = step.read<unsigned>(image);
                step.write<float>(sums.pointer(4))[0] = static_cast<float>(std::reduce(texels.begin(), texels.end()));
                std::ranges::fill(step.write<unsigned>(image), 40U);
                std::ranges::reverse(step.write<int>(memory));
            });
            adding(add, image, 1)(pass);
            pass.launch(scale, {{1}, {2}}, sums.pointer(), 1.0F);
        });
        context.wait();
        CHECK(all_equal(image, 41));
        CHECK(values_of<float>(sums) == std::vector{1.0F, 2.0F * (2 * 33 * 9) + 1});
        CHECK(values_of<int>(rows.contents()) == std::vector{4, 3, -1, 2, 1});
    }
}

EXECUTOR_TEST("a host step that throws has written nothing, and the context goes on") {
    Context& context = rig.context();
    const Kernel add = adder(context);
    const Image image = context.create_image(counts());
    const Buffer input = context.create_buffer({.size = 6, .name = "input"});
    const auto record = [&](ComputePass& pass) {
        adding(add, image, 5)(pass);
        pass.host_step([&](HostStep& step) {
            check_error(invalid, {"'input'", "reads()"}, [&] { static_cast<void>(step.write(input)); });
            check_error(invalid, {"6 bytes", "of 4"}, [&] { static_cast<void>(step.read<float>(input)); });
            check_error(invalid, {"offset 2"}, [&] { static_cast<void>(step.read<float>(input.pointer(2))); });
            check_error(invalid, {"inside a host step"}, [&] { adding(add, image, 1)(pass); });
            step.write<unsigned>(image)[0] = 99;
            throw std::domain_error("no such model");
        });
    };
    CHECK_THROWS_WITH_AS(context.compute({writes(image), reads(input)}, record), "no such model", std::domain_error);
    context.compute({writes(image)}, adding(add, image, 1));
    CHECK(all_equal(image, 6));
}

void fault_before_a_host_step(Rig& rig) {
    const Kernel store = rig.context().load_module(programs_ptx).kernel("store_at");
    bool called = false;
    const auto record = [&](ComputePass& pass) {
        pass.launch(store, {}, pass.scratch(4), 99LL);
        pass.host_step([&](HostStep&) { called = true; });
    };
    check_error(ErrorCode::kernel_fault, {"store_at"}, [&] { rig.context().compute({}, record); });
    CHECK(!called);
}

CPU_TEST("a host step is skipped after a kernel's fault") { fault_before_a_host_step(rig); }
DOUBLE_TEST("a host step is skipped after a kernel's fault") { fault_before_a_host_step(rig); }

TEST_CASE("a host step behind work that never ends is a time-out [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    Rig rig(Target::cuda_double, [](ContextOptions& options) { options.timeout = 300ms; });
    double_hold(true);
    const auto record = [](ComputePass& pass) { pass.host_step([](HostStep&) { FAIL_CHECK("it was called"); }); };
    check_error(ErrorCode::timeout, {"pass 'stalled'"}, [&] { rig.context().compute({}, record, "stalled"); });
    // The signal that is queued would come after the host's own.
    double_discard_work();
    double_hold(false);
}

EXECUTOR_TEST("a timer runs from its call to the end of its pass") {
    Context& context = rig.context();
    const auto pause = [](HostStep&) { std::this_thread::sleep_for(20ms); };
    PassTimer whole;
    PassTimer half;
    const auto start = std::chrono::steady_clock::now();
    context.compute({}, [&](ComputePass& pass) {
        whole = pass.timer();
        pass.host_step(pause);
        half = pass.timer();
        pass.host_step(pause);
        CHECK(!whole.milliseconds());
    });
    context.wait();
    const std::chrono::duration<double, std::milli> outside = std::chrono::steady_clock::now() - start;
    // Neither a later pass nor the reuse of a dropped timer's stamps changes it.
    for (int i = 0; i < 2; ++i) context.compute({}, [](ComputePass& pass) { static_cast<void>(pass.timer()); });
    CHECK(half.milliseconds().value() >= 19);
    CHECK(whole.milliseconds().value() >= half.milliseconds().value() + 19);
    CHECK(whole.milliseconds().value() <= outside.count());
}

DOUBLE_TEST("a timer is read without blocking, and its events are made only on demand, and reused") {
    Context& context = rig.context();
    const auto time_a_pass = [&] {
        PassTimer timer;
        context.compute({}, [&](ComputePass& pass) { timer = pass.timer(); });
        return timer;
    };
    double_settings().calls.clear();
    context.compute({}, [](ComputePass&) {});
    context.wait();
    CHECK(double_settings().calls["cuEventRecord"] == 1);
    for (int i = 0; i < 3; ++i) {
        double_hold(true);
        const PassTimer timer = time_a_pass();
        CHECK(!timer.milliseconds());
        double_hold(false);
        context.wait();
        CHECK(timer.milliseconds());
    }
    CHECK(double_settings().calls["cuEventCreate"] == 3);
}

QUEUE_TEST("all of this is refused by name in a pass that is recorded in the queue") {
    Context& context = rig.context();
    Allocation allocation(rig, pattern(32));
    const CudaMemory memory =
        context.wrap({.address = allocation.at(), .format = VK_FORMAT_R8_UNORM, .extent = {32, 1}, .name = "frame"});
    const Buffer from = context.create_buffer({.size = 4});
    const Buffer to = context.create_buffer({.size = 4});
    const auto refused = [](const char* what, const std::function<void()>& action) {
        check_error(ErrorCode::unsupported, {what, "queue", "hand-off"}, action);
    };
    refused("'frame'", [&] { run_in_queue(context, {reads(memory)}, [](ComputePass&) {}); });
    run_in_queue(context, {reads(from), writes(to)}, [&](ComputePass& pass) {
        refused("'frame'", [&] { static_cast<void>(memory.texture()); });
        refused("'frame'", [&] { static_cast<void>(memory.pointer()); });
        refused("copy()", [&] { pass.copy(from, to); });
        refused("host_step()", [&] { pass.host_step([](HostStep&) {}); });
        refused("timer()", [&] { static_cast<void>(pass.timer()); });
        refused("fork()", [&] { pass.fork(nullptr); });
        refused("join()", [&] { pass.join(nullptr); });
    });
}

CPU_TEST("forks and joins do nothing, so that one program runs on both executors") {
    const Image image = rig.context().create_image(counts());
    const Kernel add = adder(rig.context());
    rig.context().compute({writes(image)}, [&](ComputePass& pass) {
        pass.fork(nullptr);
        adding(add, image, 2)(pass);
        pass.join(nullptr);
    });
    CHECK(all_equal(image, 2));
}

}  // namespace
}  // namespace texelink::test
