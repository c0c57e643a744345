// Tensors: their descriptions, and the application's memory as a kernel's argument.

#include "texelink/tensor.hpp"

#include "double/double.hpp"
#include "harness/cuda_application.hpp"
#include "tensors.ptx.hpp"
#include "texelink/capture_passes.hpp"
#include "texelink/replayer.hpp"

namespace texelink::test {
namespace {

using enum DataType;
using Floats = std::vector<float>;
using Sizes = std::vector<std::size_t>;

constexpr auto invalid = ErrorCode::invalid_argument;

std::span<const std::byte> bytes_of(const Floats& values) { return std::as_bytes(std::span(values)); }

TEST_CASE("a tensor's description gives its strides, its size and its image") {
    const TensorDesc batch{bf16, {2, 3, 4, 5}};
    CHECK(to_string(batch) == "2x3x4x5 bf16");
    CHECK((batch.stride(0) == 60 && batch.stride(3) == 1 && batch.packed_size() == 240));
    CHECK(TensorDesc{f32, {2, 1, 5}, {5, 99, 1}}.is_packed());
    CHECK_FALSE(TensorDesc{f32, {2, 5}, {1, 2}}.is_packed());
    CHECK(TensorDesc{}.element_count() == 1);

    CHECK(to_string(image_for(batch, TensorLayout::chw)) == "5x4 rgba32_float 2d_array, 2 layers");
    CHECK(to_string(image_for({u8, {4, 5, 3}})) == "5x4 rgba8_unorm 2d");
    CHECK(to_string(image_for({e4m3, {4, 5}})) == "5x4 r16_float 2d");
    CHECK(to_string(image_for({i64, {3, 4, 5}}, TensorLayout::nhw)) == "5x4 r32_sint 2d_array, 3 layers");
    const ImageDesc volume{VK_FORMAT_R16G16_SNORM, {8, 6, 4}, Shape::d3, 1, 2};
    CHECK(tensor_for(volume, TensorLayout::chw, 1) == TensorDesc{i16, {2, 2, 3, 4}});
    CHECK(tensor_for({VK_FORMAT_D32_SFLOAT, {8, 6}}) == TensorDesc{f32, {6, 8, 1}});
    check_error(invalid, {"2x3x4x5 bf16", "5 channels", "chw"}, [&] { image_for(batch); });
    check_error(invalid, {"too large"}, [] { std::ignore = TensorDesc{f32, Sizes(3, 1U << 31)}.packed_size(); });
}

EXECUTOR_TEST("a buffer takes a shape, and a view another, within its bytes") {
    Context& context = rig.context();
    const Kernel add = context.load_module(tensors_ptx).kernel("add_twice");
    const Tensor rows(rig.buffer(Floats{1, 2, 3, 10, 20, 30, 7}), {f32, {2, 3}});
    const Tensor second = rows.view({f32, {3}}, 12);
    context.compute({reads(rows), writes(second)},
                    [&](ComputePass& pass) { pass.launch(add, {.block = {32}}, rows.pointer(), second.pointer(), 3); });
    CHECK(values_of<float>(*rows.buffer()) == Floats{1, 2, 3, 12, 24, 36, 7});

    CHECK(second.view({f32, {4}, {-1}}).desc().shape == Sizes{4});
    check_error(invalid, {"20 bytes from byte -4", "has 28"}, [&] { std::ignore = second.view({f32, {5}, {-1}}); });
    check_error(invalid, {"20 bytes from byte 12"}, [&] { std::ignore = second.view({f32, {5}}); });
    check_error(invalid, {"multiple of 4"}, [&] { std::ignore = rows.view({f32, {1}}, 2); });
    check_error(invalid, {"2 axes and 1 strides"}, [&] { std::ignore = rows.view({f32, {2, 3}, {1}}); });
    check_error(invalid, {"4095 MiB"}, [&] { std::ignore = Tensor::create(context, {f32, {2}, {1 << 30}}); });
    check_error(invalid, {"empty"}, [] { reads(Tensor()); });
}

EXECUTOR_TEST("kernels use the application's memory in place, and its owner goes after the last pass") {
    Context& context = rig.context();
    const Kernel add = context.load_module(tensors_ptx).kernel("add_twice");
    Allocation memory(rig, bytes_of({1, 2, 3, 4, 5, 6, 7, 8}));
    auto owner = std::make_shared<int>();
    const std::weak_ptr<int> alive = owner;
    {
        const Tensor from = Tensor::wrap(context, {.address = memory.at(4), .read_only = true}, {f32, {3}});
        const Tensor to = Tensor::wrap(context, {.address = memory.at(20), .owner = std::move(owner)}, {f32, {3}});
        CHECK((to.address() == memory.at(20) && to.buffer() == nullptr));
        context.compute({reads(from), writes(to)},
                        [&](ComputePass& pass) { pass.launch(add, {.block = {32}}, from.pointer(), to.pointer(), 3); });
        CHECK_FALSE(alive.expired());
        check_error(invalid, {"the 3 f32 tensor", "read-only"}, [&] { writes(from); });
        check_error(invalid, {"list it under"}, [&] {
            context.compute({}, [&](ComputePass& pass) { pass.launch(add, {}, from.pointer(), to.pointer(), 0); });
        });
    }
    context.wait();
    CHECK(alive.expired());
    CHECK(values_of<float>(memory.contents()) == Floats{1, 2, 3, 4, 5, 10, 13, 16});

    const auto wrap = [&](void* address, const TensorDesc& desc) {
        std::ignore = Tensor::wrap(context, {.address = address, .name = "x"}, desc);
    };
    check_error(invalid, {"tensor 'x'", "null"}, [&] { wrap(nullptr, {f32, {1}}); });
    check_error(invalid, {"multiple of 4"}, [&] { wrap(memory.at(2), {f32, {1}}); });
    if (rig.target != Target::cuda_double) return;
    Floats on_host(4);
    check_error(invalid, {"tensor 'x'", "host memory"}, [&] { wrap(on_host.data(), {f32, {4}}); });
    check_error(invalid, {"needs 36 bytes", "ends after 32"}, [&] { wrap(memory.at(), {f32, {9}}); });
}

EXECUTOR_TEST("the executor's own memory is a tensor that copies and host steps reach") {
    Context& context = rig.context();
    const Tensor own = Tensor::allocate(context, {f32, {2, 2}});
    CHECK(std::bit_cast<std::uintptr_t>(own.address()) % 256 == 0);
    const Buffer source = rig.buffer(Floats{1, 2, 3, 4});
    const Tensor last_row = own.view({f32, {2}}, 8);
    Floats seen;
    context.compute({reads(source), writes(own)}, [&](ComputePass& pass) {
        pass.copy(source, own.pointer());
        pass.host_step([&](HostStep& step) { step.write<float>(last_row.pointer())[1] = 9; });
        pass.host_step([&](HostStep& step) { seen = values_of<float>(step.read(own.pointer())); });
    });
    CHECK(seen == Floats{1, 2, 3, 9});
}

CPU_TEST("other code on the host reaches a shared tensor by its address, during a pass") {
    for (const Transport transport : rig.transports()) {
        const Tensor tensor(rig.context().create_buffer({.size = 8, .transport = transport}), {f32, {1}}, 4);
        rig.context().compute({writes(tensor)}, [&](ComputePass&) { *static_cast<float*>(tensor.address()) = 5; });
        CHECK(values_of<float>(*tensor.buffer()) == Floats{0, 5});
    }
}

EXECUTOR_TEST("tensors that overlap, repeat or are empty are the same in a launch, a replay and a capture file") {
    Context& context = rig.context();
    const Kernel add = context.load_module(tensors_ptx).kernel("add_twice");
    const std::filesystem::path path = output_path("tensors.capture");
    capture_passes(context, {.file = path});
    Allocation memory(rig, bytes_of({1, 2, 3, 4, 5}));
    const Tensor start = Tensor::wrap(context, {.address = memory.at(), .read_only = true}, {f32, {4}});
    const Tensor middle = Tensor::wrap(context, {.address = memory.at(8)}, {f32, {2}});
    const Tensor end = Tensor::wrap(context, {.address = memory.at(8)}, {f32, {3}});
    const Tensor none = Tensor::wrap(context, {}, {f32, {0, 3}});
    Capture capture;
    context.compute({reads(start), reads(middle), writes(end), writes(end), writes(none)}, [&](ComputePass& pass) {
        pass.capture_next(capture);
        pass.launch(add, {.block = {32}}, middle.pointer(), end.pointer(), 2);
        pass.launch(add, {.block = {32}}, none.pointer(), none.pointer(), 0);
        pass.launch(add, {.block = {32}}, start.view({f32, {1}}, 12).pointer(), end.view({f32, {1}}, 8).pointer(), 1);
    });
    context.wait();
    CHECK(values_of<float>(memory.contents()) == Floats{1, 2, 12, 16, 37});
    CHECK(values_of<float>(capture.replay().buffers.at(2).contents) == Floats{12, 16, 5});

    const CaptureFile file(path);
    const CapturedPass& pass = file.passes().front();
    REQUIRE(pass.steps.size() == 3);
    for (const ContextOptions& options : {ContextOptions(), rig.options}) {
        Replayer replayer(file, options);
        CHECK(values_of<float>(*replayer.run(pass, 0).at(2)) == Floats{12, 16, 5});
        CHECK(values_of<float>(*replayer.run(pass, 2).at(2)) == Floats{12, 16, 37});
    }
}

CPU_TEST("a kernel that leaves a tensor, writes to one that it reads, or misaligns a vector has a fault") {
    Context& context = rig.context();
    const Module module = context.load_module(tensors_ptx);
    alignas(16) std::array<float, 64> values{0, 1, 2, 3, 4, 5, 6, 7};
    const Tensor backwards = Tensor::wrap(context, {.address = &values[5], .name = "back"}, {f32, {3}, {-2}});
    const Tensor result = Tensor::wrap(context, {.address = &values[32], .name = "result"}, {f32, {16}});
    const auto read_at = [&](const Tensor& from, int index, const Use& written) {
        context.compute({reads(from), written}, [&](ComputePass& pass) {
            pass.launch(module.kernel("read_at"), {}, from.pointer(), result.pointer(), index);
        });
        return values[32];
    };
    CHECK(read_at(backwards, -4, writes(result)) == 1);
    constexpr auto fault = ErrorCode::kernel_fault;
    check_error(fault, {"byte -4 of tensor 'back'", "tensors.cu:"}, [&] { read_at(backwards, -5, writes(result)); });
    check_error(fault, {"byte 20 of tensor 'back'"}, [&] { read_at(backwards, 1, writes(result)); });
    check_error(fault, {"tensor 'result'", "only read"}, [&] { read_at(backwards, 0, reads(result)); });
    check_error(fault, {"null pointer"}, [&] { read_at(Tensor::wrap(context, {}, {f32, {0}}), 0, writes(result)); });

    const Tensor shifted = Tensor::wrap(context, {.address = &values[1]}, {f32, {20}});
    const auto copy_quads = [&](const Tensor& from) {
        context.compute({reads(from), writes(result)}, [&](ComputePass& pass) {
            pass.launch(module.kernel("copy_quads"), {.block = {4}}, from.pointer(), result.pointer());
        });
    };
    check_error(fault, {"misaligned"}, [&] { copy_quads(shifted); });
    copy_quads(shifted.view({f32, {16}}, 12));
    CHECK(values[33] == 5);
}

TEST_CASE("the checked mode sees a race through two tensors over the same memory") {
    Rig rig(Target::cpu, [](ContextOptions& options) { options.checked = true; });
    Context& context = rig.context();
    const Kernel add = context.load_module(tensors_ptx).kernel("add_twice");
    Floats values(256, 1);
    const auto add_from = [&](std::size_t first) {
        const Tensor from = Tensor::wrap(context, {.address = &values[first]}, {f32, {64}});
        const Tensor to = Tensor::wrap(context, {.address = values.data()}, {f32, {64}});
        context.compute({reads(from), writes(to)},
                        [&](ComputePass& pass) { pass.launch(add, {{2}, {32}}, from.pointer(), to.pointer(), 64); });
    };
    add_from(0);
    add_from(64);
    CHECK(values[63] == 6);
    check_error(ErrorCode::kernel_fault, {"a race between blocks"}, [&] { add_from(32); });
}

}  // namespace
}  // namespace texelink::test
