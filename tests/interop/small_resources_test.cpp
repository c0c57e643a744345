// Small resources share allocations, and their clears and uploads share submits.

#include <random>

#include "double/faults.hpp"
#include "harness/counting.hpp"
#include "programs.ptx.hpp"
#include "render/drawing.hpp"
#include "texelink/render/mesh.hpp"

namespace texelink::test {
namespace {

TEST_CASE("10,000 small resources take few allocations and few submits, and give their memory back [cpu]") {
    VulkanFaults* vulkan = nullptr;
    Rig rig(Target::cpu, [&](ContextOptions& options) {
        options.validation = false;
        vulkan = &use_vulkan_faults(options);
    });
    Context& context = rig.context();
    const vulkan::Submitter& submitter = detail::Access::core(context)->devices.submitter;
    const MeshData box = make_box({1, 1, 1});
    int at_most = 0;
    {
        std::vector<Buffer> buffers;
        std::vector<Image> images;
        std::vector<Mesh> meshes;
        for (unsigned i = 0; i < 2500; ++i) {
            buffers.push_back(rig.buffer(std::vector{i}));
            images.push_back(context.create_image(counts(Transport::none, {16, 16})));
            images.back().upload_bytes(std::as_bytes(std::span<const unsigned>(std::vector(256, i))));
            meshes.push_back(Mesh::create(context, box));
        }
        at_most = vulkan->alive["Memory"];
        CHECK((at_most > 4 && at_most < 30));
        CHECK(submitter.last_submitted() < 60);
        for (unsigned i = 0; i < 2500; i += 147) {
            CHECK(values_of<unsigned>(buffers[i]) == std::vector{i});
            CHECK(all_equal(images[i], i));
            CHECK(values_of<std::uint32_t>(meshes[i].indices) == box.indices);
        }
    }
    for (int i = 0; i < 2; ++i) context.wait();
    CHECK(vulkan->alive["Memory"] <= 4);
}

CPU_TEST("resources that come and go start as zeros, and never overlap") {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
    std::array<std::pair<Buffer, std::vector<std::byte>>, 12> kept;
    for (std::size_t step = 0; step < 150; ++step) {
        auto& [buffer, contents] = kept.at(random() % kept.size());
        if (buffer) CHECK((buffer.download() == contents));
        const std::size_t size = 1 + random() % (step % 3 == 0 ? 900'000 : 2000);
        buffer = rig.context().create_buffer({.size = size});
        contents.assign(size, std::byte{});
        CHECK((buffer.download() == contents));
        contents.assign(size, static_cast<std::byte>(step + 1));
        buffer.upload(contents);
    }
}

CPU_TEST("a kernel cannot reach the buffer that lies next to its own") {
    const Kernel store = rig.context().load_module(programs_ptx).kernel("store_at");
    const std::array buffers{rig.buffer(std::vector(64, 0)), rig.buffer(std::vector(64, 0))};
    check_error(ErrorCode::kernel_fault, {"store_at"}, [&] {
        rig.context().compute({writes(buffers[0]), writes(buffers[1])},
                              [&](ComputePass& pass) { pass.launch(store, {}, buffers[0].pointer(), 64LL); });
    });
    CHECK(values_of<int>(buffers[1]) == std::vector(64, 0));
}

CPU_TEST("the application's own submits follow the uploads to what it has a handle of") {
    const vulkan::Device& device = vulkan_device(rig);
    vulkan::Submitter application(device);
    const std::array copies{rig.buffer<int>({0}), rig.buffer<int>({0})};
    const std::array targets{copies[0].vk_buffer(), copies[1].vk_buffer()};
    Buffer source = rig.buffer<int>({7});
    VkBuffer handle = source.vk_buffer();
    for (VkBuffer target : targets) {
        vulkan::Recording recording(application);
        const VkBufferCopy region{.size = 4};
        device.vk.CmdCopyBuffer(recording.get(), handle, target, 1, &region);
        recording.submit();
        source.upload(bytes_of(8));
    }
    CHECK(values_of<int>(copies[0]) == std::vector{7});
    CHECK(values_of<int>(copies[1]) == std::vector{8});
}

}  // namespace
}  // namespace texelink::test
