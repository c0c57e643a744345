// What frames allocate, and how much memory large images take.

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <new>

#include "band_layered.vert.spv.hpp"
#include "flat.frag.spv.hpp"
#include "harness/counting.hpp"
#include "paint.frag.spv.hpp"
#include "programs.ptx.hpp"
#include "render/drawing.hpp"
#include "scene/building.hpp"
#include "sum.comp.spv.hpp"

namespace {

std::atomic<std::size_t> allocations = 0;

}  // namespace

// The sanitizers have allocators of their own, which keep what is freed.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define WITHOUT_ALLOCATOR "a sanitizer has the allocator"
#else
#define WITHOUT_ALLOCATOR nullptr

// The other forms call these.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t size, std::align_val_t alignment) {
    ++allocations;
    void* memory = nullptr;
    if (posix_memalign(&memory, std::max(static_cast<std::size_t>(alignment), sizeof memory), size) != 0)
        throw std::bad_alloc();
    return memory;
}
void* operator new(std::size_t size) { return operator new(size, std::align_val_t{alignof(std::max_align_t)}); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

namespace texelink::test {
namespace {

// The validation layer and the checked mode keep books of their own.
void as_shipped(ContextOptions& options) { options.validation = options.checked = false; }

TEST_CASE("a steady frame allocates nothing [cpu]" * Unless{WITHOUT_ALLOCATOR}) {
    // A second thread would make its workspace whenever it first took a block.
    Rig rig(Target::cpu, [](ContextOptions& options) {
        as_shipped(options);
        options.cpu_threads = 1;
    });
    Context& context = rig.context();
    Renderer renderer = Renderer::create(context);
    const Pipeline pipeline = Pipeline::create(context, {.fragment = paint_frag_spv});
    const Module module = context.load_module(programs_ptx);
    const Kernel add = adder(context);
    const Kernel store = module.kernel("store_at");
    const Image picture = context.create_image({.extent = {64, 64}});
    const Image shared = context.create_image(counts());
    const Image copied = context.create_image(counts(Transport::host));
    const Buffer buffer = context.create_buffer({.size = 64, .name = "a name that is too long for a small string"});
    const auto count_frames = [&](int frames) {
        const std::size_t before = allocations;
        for (int i = 0; i < frames; ++i) {
            Frame frame = renderer.begin_frame();
            frame.render(picture, [&](RenderPass& pass) {
                pass.bind(pipeline);
                pass.push(bytes_of(0.0F));
                pass.draw();
            });
            frame.compute(
                {reads(picture), writes(shared), writes(copied), writes(buffer)},
                [&](ComputePass& pass) {
                    pass.set(module, "offset", i);
                    static_cast<void>(picture.texture());
                    for (const Image* image : {&shared, &copied})
                        pass.launch(add, covering(*image), image->surface(), 1U);
                    pass.launch(store, {}, buffer.pointer(), 0LL);
                    pass.launch(store, {}, pass.scratch(100), 0LL);
                    pass.copy(buffer, pass.scratch(64));
                    static_cast<void>(pass.timer());
                },
                "a name that is too long for a small string");
            frame.submit();
            // Vulkan's command buffers are made as more come to be in flight at once.
            context.wait();
        }
        return allocations - before;
    };
    CHECK(count_frames(20) > 0);
    CHECK(count_frames(200) == 0);
    CHECK((all_equal(shared, 220) && all_equal(copied, 220)));
}

TEST_CASE("a steady frame of a moving scene allocates nothing [cpu]" * Unless{WITHOUT_ALLOCATOR}) {
    Rig rig(Target::cpu, [](ContextOptions& options) {
        as_shipped(options);
        options.cpu_threads = 1;
    });
    SceneData data{.materials = {{.alpha_mode = AlphaMode::blend, .base_color_map = {.image = 0}}},
                   .images = {HostImage({.extent = {4, 4}})},
                   .lights = {{}},
                   .animations = {{{{.property = Track::Property::weights, .times = {0, 100}, .values = {0, 1}}}}}};
    Primitive morphing = square();
    morphing.targets = {{morphing.positions}};
    add(data, morphing);
    add(data, square(0)).light = 0;
    Studio studio(
        rig.context(), data,
        {.size = {8, 8}, .outputs = {Output::color, Output::depth, Output::normal, Output::ids, Output::motion}},
        {.shadow_size = 32});
    const auto count_frames = [&](int frames) {
        const std::size_t before = allocations;
        for (int i = 0; i < frames; ++i) {
            studio.scene.set_time(static_cast<float>(i));
            studio.scene.set_pose(1, Transform{.translation = {0, 0, i}}.matrix());
            Frame frame = studio.renderer.begin_frame();
            studio.views.render(frame, {head_on()});
            frame.submit();
            rig.context().wait();
        }
        return allocations - before;
    };
    CHECK(count_frames(20) > 0);
    CHECK(count_frames(20) == 0);
}

TEST_CASE("a steady frame of uploads, layers, indirect draws and mips allocates nothing [cpu]" *
          Unless{WITHOUT_ALLOCATOR}) {
    Rig rig(Target::cpu, as_shipped);
    Context& context = rig.context();
    const std::string name = "a name that is too long for a small string";
    Renderer renderer = Renderer::create(context);
    const Pipeline layered =
        Pipeline::create(context, {.vertex = band_layered_vert_spv, .fragment = flat_frag_spv, .depth_test = true});
    const Pipeline sum = Pipeline::create(context, {.compute = sum_comp_spv});
    const auto image = [&](VkFormat format, std::uint32_t levels) {
        return context.create_image({.format = format,
                                     .extent = {6, 6},
                                     .shape = Shape::d2_array,
                                     .layers = 2,
                                     .levels = levels,
                                     .name = name});
    };
    const Image color = image(VK_FORMAT_R32_SFLOAT, 3);
    const Image ids = image(VK_FORMAT_R32_UINT, 1);
    const Image depth = image(VK_FORMAT_D32_SFLOAT, 1);
    const Image depth_copy = image(VK_FORMAT_R32_SFLOAT, 1);
    const std::array buffers{context.create_buffer({.size = 16}), context.create_buffer({.size = 100'000})};
    const std::vector<std::byte> bytes(100'000);
    const auto count_frames = [&](int frames) {
        const std::size_t before = allocations;
        for (int i = 0; i < frames; ++i) {
            Frame frame = renderer.begin_frame();
            frame.mark(name);
            frame.upload(buffers[0], bytes_of(VkDrawIndirectCommand{6, 2, 0, 0}));
            frame.upload(buffers[1], bytes);
            frame.dispatch(sum, {uniform(buffers[0]), read_only(buffers[0]), storage(buffers[1])}, {});
            frame.render({.color = &color, .depth = &depth, .samples = 4, .more_colors = {&ids}, .layers = 2},
                         [&](RenderPass& pass) {
                             pass.bind(layered, {sampled(depth_copy, point_clamp, 4)});
                             pass.push(bytes_of(Band{.color = {1}}));
                             pass.draw_indirect(buffers[0], 1);
                         });
            frame.generate_mips(color);
            frame.copy_depth(depth, depth_copy);
            frame.submit();
            context.wait();
        }
        return allocations - before;
    };
    CHECK(count_frames(10) > 0);
    CHECK(count_frames(40) == 0);
    CHECK(color.download().get({.slice = 1, .level = 2})[0] == doctest::Approx(1.25));
    CHECK(row_of(depth_copy, 1) == Row(6, 0.5));
}

/// In bytes.
double memory_status(const std::string& key) {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != key;) {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return 1024 * kibibytes;
}

bool reset_peak() { return static_cast<bool>(std::ofstream("/proc/self/clear_refs") << "5" << std::flush); }

TEST_CASE("peak memory stays near the size of the images, upload and download included [cpu]" *
          Unless{either(WITHOUT_ALLOCATOR,
                        either(without(Target::cuda_double), reset_peak() ? nullptr : "no peak of memory to read"))}) {
    Rig rig(Target::cpu, [](ContextOptions& options) {
        as_shipped(options);
        options.vulkan_device = "llvmpipe";
    });
    const Kernel kernel = adder(rig.context());
    HostImage source(counts(Transport::shared, {6401, 3240}));
    source.set({6400, 3239}, {7});
    REQUIRE(reset_peak());
    const double before = memory_status("VmRSS:");
    const Image image = rig.context().create_image(source);
    rig.context().compute({writes(image)}, adding(kernel, image, 2));
    const auto size = static_cast<double>(source.bytes().size());
    constexpr double fixed = 16U << 20;
    CHECK(memory_status("VmHWM:") - before > 0.5 * size);
    CHECK(memory_status("VmHWM:") - before < 1.2 * size + fixed);
    const HostImage result = image.download();
    CHECK(memory_status("VmHWM:") - before < 1.2 * 2 * size + fixed);
    CHECK((result.get({6400, 3239})[0] == 9 && result.get({6399, 3239})[0] == 2));
}

}  // namespace
}  // namespace texelink::test
