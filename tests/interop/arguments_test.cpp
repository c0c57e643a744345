// What a parameter or a variable takes, by its type.

#include "harness/rig.hpp"

namespace texelink::test {
namespace {

// The mangled names are take(float2), take(int2), take(double), take(size_t) and take(unsigned long long).
constexpr std::string_view kernels_ptx = R"(.version 8.0
.target sm_75
.address_size 64
.const .align 4 .b8 triple[12];
.entry _Z4take6float2(.param .align 8 .b8 v[8]) { ret; }
.entry _Z4take4int2(.param .align 8 .b8 v[8]) { ret; }
.entry _Z4taked(.param .f64 v) { ret; }
.entry _Z4takem(.param .u64 v) { ret; }
.entry _Z4takey(.param .u64 v) { ret; }
.entry two_floats(.param .align 8 .b8 v[8]) { .reg .f32 %f<2>; ld.param.v2.f32 {%f0, %f1}, [v]; }
.entry copy_triple(.param .u64 out) {
    .reg .b32 %r<3>; .reg .b64 %rd;
    ld.param.u64 %rd, [out];
    ld.const.u32 %r0, [triple]; ld.const.u32 %r1, [triple+4]; ld.const.u32 %r2, [triple+8];
    st.global.u32 [%rd], %r0; st.global.u32 [%rd+4], %r1; st.global.u32 [%rd+8], %r2;
}
.entry mark_levels(.param .u64 levels) {
    .reg .b32 %r<3>; .reg .b64 %rd<4>;
    ld.param.u64 %rd3, [levels]; cvta.to.global.u64 %rd0, %rd3;
    mov.u32 %r0, %tid.x; mad.wide.u32 %rd1, %r0, 8, %rd0; ld.global.u64 %rd2, [%rd1];
    add.u32 %r1, %r0, 5; mov.u32 %r2, 0;
    sust.b.2d.b32.trap [%rd2, {%r2, %r2}], {%r1};
}
)";

template <class T>
struct Pair {
    T x;
    T y;
};

CPU_TEST("vectors, pointers and handles are checked by type, and not by size alone") {
    const Module module = rig.context().load_module(kernels_ptx);
    const Image image = rig.context().create_image({});
    const Buffer buffer = rig.context().create_buffer({.size = 4});
    const auto takers = [&](const Argument& argument) {
        std::string names;
        for (const std::string name :
             {"_Z4take6float2", "two_floats", "_Z4take4int2", "_Z4taked", "_Z4takem", "_Z4takey"}) {
            try {
                rig.context().compute({reads(image), reads(buffer)}, [&](ComputePass& pass) {
                    pass.launch_list(module.kernel(name), {}, std::span(&argument, 1));
                });
                names += name + " ";
            } catch (const Error& error) {
                check_mentions(error.what(), {"parameter 1", "cannot take"});
            }
        }
        return names;
    };
    CHECK(takers(Pair<float>{}) == "_Z4take6float2 two_floats ");
    CHECK(takers(std::array<float, 2>{}) == "_Z4take6float2 two_floats ");
    CHECK(takers(Pair<int>{}) == "_Z4take4int2 ");
    CHECK(takers(std::array<short, 4>{}) == "");
    CHECK(takers(2.5) == "_Z4taked ");
    CHECK(takers(std::size_t{1}) == "_Z4takem _Z4takey ");
    CHECK(takers(buffer.pointer()) == "_Z4takey ");
    CHECK(takers(image.texture()) == "_Z4takey ");
}

EXECUTOR_TEST("a variable is set whole, unless a part is asked for") {
    const Module module = rig.context().load_module(kernels_ptx);
    const Buffer out = rig.context().create_buffer({.size = 12});
    rig.context().compute({writes(out)}, [&](ComputePass& pass) {
        pass.set(module, "triple", std::array{1, 2, 3});
        check_error(ErrorCode::invalid_argument, {"'triple' has 12 bytes, but got 8", "set_part()"},
                    [&] { pass.set(module, "triple", Pair<int>{8, 9}); });
        check_error(ErrorCode::invalid_argument, {"offset 8"},
                    [&] { pass.set_part(module, "triple", 8, Pair<int>{8, 9}); });
        pass.set_part(module, "triple", 4, 7);
        pass.launch(module.kernel("copy_triple"), {}, out.pointer());
    });
    CHECK(values_of<int>(out) == std::vector{1, 7, 3});
}

EXECUTOR_TEST("an array of surfaces has one for each level, also in a replay") {
    const Kernel kernel = rig.context().load_module(kernels_ptx).kernel("mark_levels");
    CHECK(kernel.parameter(0).is_surface_array);
    const Image image = rig.context().create_image({.format = VK_FORMAT_R32_SINT, .extent = {4, 1}, .levels = 3});
    Capture capture;
    rig.context().compute({writes(image)}, [&](ComputePass& pass) {
        pass.capture_next(capture);
        pass.launch(kernel, {.block = {3}}, pass.surfaces(image));
    });
    const std::vector expected{5, 0, 0, 0, 6, 0, 7};
    CHECK(values_of<int>(image.download().bytes()) == expected);
    CHECK(values_of<int>(capture.replay().images[0].contents.bytes()) == expected);
    rig.context().compute({reads(image)}, [&](ComputePass& pass) {
        check_error(ErrorCode::invalid_argument, {"writes()"}, [&] { static_cast<void>(pass.surfaces(image)); });
    });
}

}  // namespace
}  // namespace texelink::test
