// sust.p to a normalized image gives the right codes, or is refused.

#include "double/double.hpp"
#include "harness/rig.hpp"

namespace texelink::test {
namespace {

/// `traced` takes its surface straight from the parameter, and `hidden` by way of arithmetic.
constexpr std::string_view stores_ptx = R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry traced(.param .u64 image) {
    .reg .b64 %h;
    .reg .b32 %z, %v;
    ld.param.u64 %h, [image];
    mov.b32 %z, 0;
    mov.b32 %v, 0f3E4CCCCD;
    sust.p.2d.v4.b32.trap [%h, {%z, %z}], {%v, %v, %v, %v};
    ret;
}
.visible .entry hidden(.param .u64 image) {
    .reg .b64 %g, %h;
    .reg .b32 %z, %v;
    ld.param.u64 %g, [image];
    add.u64 %h, %g, 0;
    mov.b32 %z, 0;
    mov.b32 %v, 0f3E4CCCCD;
    sust.p.2d.v4.b32.trap [%h, {%z, %z}], {%v, %v, %v, %v};
    ret;
}
)";

/// The red that a store of 0.2 leaves, or nothing if it is refused.
std::optional<double> stored(Rig& rig, const char* name, VkFormat format) {
    const Kernel kernel = rig.context().load_module(stores_ptx).kernel(name);
    const Image image = rig.context().create_image({.format = format, .extent = {1, 1}});
    try {
        rig.context().compute({writes(image)}, [&](ComputePass& pass) { pass.launch(kernel, {}, image.surface()); });
    } catch (const Error& error) {
        CHECK(error.code() == ErrorCode::unsupported);
        check_mentions(error.what(), {name, "sust.p", "this GPU stores", "sust.b"});
        return std::nullopt;
    }
    return image.download().get({})[0];
}

EXECUTOR_TEST("sust.p never leaves a wrong value in a normalized image") {
    for (const char* name : {"traced", "hidden"}) {
        CHECK(stored(rig, name, VK_FORMAT_R32_SFLOAT) == 0.2F);
        const std::optional<double> eight = stored(rig, name, VK_FORMAT_R8G8B8A8_UNORM);
        const std::optional<double> sixteen = stored(rig, name, VK_FORMAT_R16_SNORM);
        CHECK(eight.value_or(0.2) == doctest::Approx(0.2));
        CHECK(sixteen.value_or(6553.0 / 32767) == doctest::Approx(6553.0 / 32767));
        // The double's arrays are integers, as a GPU's are thought to be.
        if (rig.target != Target::cuda) CHECK((eight && sixteen) == (rig.target == Target::cpu));
    }
    CHECK(rig.logged("a GPU is likely to refuse") == (rig.target == Target::cpu));
}

DOUBLE_TEST("a format that passes the trial of sust.p is tried once, and then stored to") {
    for (int round = 0; round < 2; ++round) {
        CHECK(stored(rig, "traced", VK_FORMAT_A2B10G10R10_UNORM_PACK32).value_or(0) == doctest::Approx(205.0 / 1023));
        CHECK(double_settings().calls["cuMipmappedArrayCreate"] == 1);
    }
}

}  // namespace
}  // namespace texelink::test
