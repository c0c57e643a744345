// Seeded comparisons with Vulkan's own sampler, and coordinates that no sampler expects.

#include <algorithm>
#include <cmath>

#include "harness/lookups.hpp"
#include "look_up0.comp.spv.hpp"
#include "look_up1.comp.spv.hpp"
#include "look_up2.comp.spv.hpp"
#include "look_up3.comp.spv.hpp"
#include "look_up4.comp.spv.hpp"
#include "look_up5.comp.spv.hpp"
#include "look_up6.comp.spv.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

using Colors = std::vector<std::array<float, 4>>;

Colors vulkan_look_up(Rig& rig, const Pipeline& pipeline, const HostImage& contents, const Sampler& sampler,
                      std::vector<Point> points) {
    for (Point& point : points) point.layer = std::bit_cast<std::int32_t>(static_cast<float>(point.layer));
    const Image image = rig.context().create_image(contents);
    const Buffer inputs = rig.buffer(points);
    const Buffer results = rig.buffer(Colors(points.size()));
    Renderer::create(rig.context())
        .begin_frame()
        .dispatch(pipeline, {sampled(image, sampler), storage(inputs), storage(results)},
                  {static_cast<std::uint32_t>(points.size())});
    return values_of<std::array<float, 4>>(results);
}

/// Values from 0 to 1 in every format.
HostImage noise(probes::Random& random, ImageDesc desc) {
    const VkFormat format = std::exchange(desc.format, VK_FORMAT_R8G8B8A8_UNORM);
    return random_image(random, desc).converted(format);
}

EXECUTOR_TEST("kernels and Vulkan's sampler agree within the precision of the weights") {
    const std::array<std::span<const std::uint32_t>, 7> shaders{look_up0_comp_spv, look_up1_comp_spv, look_up2_comp_spv,
                                                                look_up3_comp_spv, look_up4_comp_spv, look_up5_comp_spv,
                                                                look_up6_comp_spv};
    probes::Random random("vulkan");
    for (const probes::ShapeForm& shape : probes::shape_forms) {
        const Pipeline pipeline =
            Pipeline::create(rig.context(), {.compute = shaders[static_cast<std::size_t>(shape.shape)]});
        for (const VkFormat format : {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R32_SFLOAT,
                                      VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R16G16_SNORM}) {
            const HostImage image = noise(random, probes::describe(shape.shape, format, {13, 8, 5}, 3));
            Sampler sampler{.filter = format == VK_FORMAT_R16G16_SNORM ? Filter::point : Filter::linear};
            for (std::size_t axis = 0; axis < shape.axes && !shape.cube; ++axis)
                sampler.address[axis] = static_cast<AddressMode>(random.bits() % 4);
            std::vector<Point> points(400);
            for (Point& point : points)
                point = {random.real(-1.5, 2), random.real(-1.5, 2), random.real(-1.5, 2),
                         shape.array ? random.between(0, 2) : 0, random.real(0, 2.5)};

            const Colors kernel = look_up(rig, image, sampler, "tex.level", points);
            const Colors shader = vulkan_look_up(rig, pipeline, image, sampler, points);
            // 1/256 of the texels' range for each blended axis and for the level; and for 8 bits, two steps for the
            // roundings in Vulkan or the sRGB table. A point sample within 1/256 of a texel's edge may fall either way.
            const double tolerance = (shape.axes + 1 + (format_info(format).bits == 8 ? 2 : 0)) / 256.0;
            std::size_t outliers = 0;
            for (std::size_t i = 0; i < points.size(); ++i) {
                const auto differs = [&](std::size_t c) {
                    return c < format_info(format).channels && !(std::fabs(kernel[i][c] - shader[i][c]) <= tolerance);
                };
                if (differs(0) || differs(1) || differs(2) || differs(3)) ++outliers;
            }
            CHECK_MESSAGE(outliers <= (sampler.filter == Filter::point ? 8U : 0U), to_string(image.desc()));
        }
    }
}

CPU_TEST("NaN, infinite and huge coordinates read only the image or its border, alike on every SIMD target") {
    constexpr std::array odd{NAN,     INFINITY, -INFINITY, 3.4e38F, -3.4e38F, 0x1p31F, -0x1p31F,
                             0x1p23F, -1e-45F,  0.0F,      -0.0F,   1.0F,     255.99F, 0.3F};
    probes::Random random("odd");
    for (const probes::ShapeForm& shape : probes::shape_forms) {
        for (int round = 0; round < 12; ++round) {
            HostImage image(probes::describe(shape.shape, VK_FORMAT_R8_UNORM, {7, 5, 3}, round % 2 == 0 ? 1 : 3));
            for (std::byte& byte : image.bytes()) byte = static_cast<std::byte>(random.between(128, 255));
            Sampler sampler = Sampler{.filter = static_cast<Filter>(round / 4 % 2),
                                      .normalized = round < 8,
                                      .border = {1},
                                      .seamless = round % 3 != 0}
                                  .with(static_cast<AddressMode>(round < 8 ? round % 4 : round % 2 * 3));
            std::vector<Point> points(300);
            for (Point& point : points)
                point = {random.pick(odd), random.pick(odd),
                         random.pick(odd), static_cast<std::int32_t>(random.bits()),
                         random.pick(odd), {random.pick(odd), 0, random.pick(odd), random.pick(odd)}};
            const std::string opcode = shape.axes == 2 && !shape.cube && round % 4 == 1 ? "tex.grad" : "tex.level";
            const Colors results = look_up(rig, image, sampler, opcode, points);
            CHECK(std::ranges::all_of(results, [](const auto& color) { return color[0] > 0.5 && color[0] <= 1; }));
            for_each_simd_target([&] { CHECK(look_up(rig, image, sampler, opcode, points) == results); });
        }
    }
}

}  // namespace
}  // namespace texelink::test
