#include <malloc.h>

#include "double/double.hpp"
#include "double/faults.hpp"
#include "harness/counting.hpp"
#include "paint.frag.spv.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

struct Holdings {
    std::size_t heap = 0;
    std::ptrdiff_t files = 0;
    int vulkan_objects = 0;
    std::size_t cuda_objects = 0;
};

std::size_t heap_in_use() {
#if __GLIBC_PREREQ(2, 33)
    const auto heap = mallinfo2();
#else
    const auto heap = mallinfo();
#endif
    return static_cast<std::size_t>(heap.uordblks) + static_cast<std::size_t>(heap.hblkhd);
}

// Without validation, since the layer keeps a history of its own.
void endure(Target target) {
    VulkanFaults* vulkan = nullptr;
    Rig rig(target, [&](ContextOptions& options) {
        options.validation = false;
        vulkan = &use_vulkan_faults(options);
    });
    Context& context = rig.context();
    Renderer renderer = Renderer::create(context);
    const Pipeline pipeline = Pipeline::create(context, {.fragment = paint_frag_spv});
    const Kernel kernel = adder(context);
    const std::vector<Transport> transports = rig.transports();
    std::uint32_t wrong = 0;
    const auto run = [&](std::uint32_t resizes) {
        for (std::uint32_t resize = 0; resize < resizes; ++resize) {
            const Extent size{1 + resize * 7 % 50, 1 + resize * 3 % 20};
            const Image image = context.create_image(counts(transports[resize % transports.size()], size));
            const Image picture = context.create_image({.extent = size});
            for (int i = 0; i < 10; ++i) {
                Frame frame = renderer.begin_frame();
                frame.render(picture, [&](RenderPass& pass) {
                    pass.bind(pipeline);
                    pass.push(bytes_of(0.0F));
                    pass.draw();
                });
                frame.compute({reads(picture), writes(image)}, [&](ComputePass& pass) {
                    static_cast<void>(pass.scratch(1 + resize % 100));
                    adding(kernel, image, resize)(pass);
                });
            }
            wrong += all_equal(image, 10 * resize) ? 0U : 1U;
        }
        for (int i = 0; i < 2; ++i) context.wait();
        return Holdings{heap_in_use(), open_files(), vulkan->total_alive(),
                        target == Target::cuda_double ? double_object_count() : 0};
    };
    const Holdings warm = run(100);
    const Holdings after = run(1000);
    CHECK(wrong == 0);
    CHECK(after.files == warm.files);
    // Command buffers and events are kept for reuse, and how many overlap depends on timing.
    CHECK(after.vulkan_objects <= warm.vulkan_objects + 4);
    CHECK(after.cuda_objects <= warm.cuda_objects + 2);
    // The least that a frame could leak is 32 bytes.
    CHECK(after.heap < warm.heap + 300'000);
}

TEST_CASE("10,000 frames with 1,000 resizes keep memory, descriptors and handles flat [cpu]") { endure(Target::cpu); }
TEST_CASE("10,000 frames with 1,000 resizes keep memory, descriptors and handles flat [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    endure(Target::cuda_double);
}
TEST_CASE("10,000 frames with 1,000 resizes keep memory, descriptors and handles flat [cuda]" *
          Unless{without(Target::cuda)}) {
    endure(Target::cuda);
}

}  // namespace
}  // namespace texelink::test
