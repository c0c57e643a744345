// The executor takes shortcuts where neighbouring threads do alike, which random operands seldom reach.

#include <algorithm>

#include "harness/lookups.hpp"
#include "support/text.hpp"

namespace texelink::test {
namespace {

/// A run from just outside the image to its far end, in steps of `step` texels.
std::vector<Point> sweep(const ImageDesc& desc, float step) {
    std::vector<Point> points;
    for (int i = 0; step * static_cast<float>(i) < static_cast<float>(desc.extent.width + 4); ++i) {
        const float u = (step * static_cast<float>(i) - 1.5F) / static_cast<float>(desc.extent.width);
        points.push_back(desc.shape == Shape::cube ? Point{2 * u - 1, 0.3F, 1} : Point{u, 0.45F, 0.6F, 1, u});
    }
    return points;
}

CPU_TEST("a fetch gives the same beside near neighbours as beside scattered ones") {
    probes::Random random("neighbours");
    for_each_simd_target([&] {
        for (const FormatInfo& format : formats()) {
            if (format.is_integer()) continue;
            const Shape shape = random.pick(std::array{Shape::d2, Shape::d2, Shape::d3, Shape::d2_array, Shape::cube});
            const std::string opcode =
                random.pick(std::array{"tex", "tex.level", shape == Shape::d3 ? "tex" : "tld4.r"});
            const ImageDesc desc = probes::describe(shape, format.format, {shape == Shape::cube ? 40U : 400U, 4, 4},
                                                    opcode == "tex.level" ? 2 : 1);
            const HostImage image = probes::random_image(random, desc);
            for (const Filter filter : {Filter::linear, Filter::point}) {
                const Sampler sampler =
                    Sampler{.filter = filter, .mip_filter = filter}.with(static_cast<AddressMode>(random.bits() % 4));
                std::vector<Point> smooth = sweep(desc, 1);
                std::ranges::copy(sweep(desc, static_cast<float>(desc.extent.width) / 650), std::back_inserter(smooth));
                std::vector<Point> scattered;
                for (const Point& point : smooth)
                    scattered.insert(scattered.end(),
                                     {{random.real(-1, 2), random.real(-1, 2), -0.1F, 0, random.real(0, 2)}, point});
                const auto together = look_up(rig, image, sampler, opcode, smooth);
                const auto apart = look_up(rig, image, sampler, opcode, scattered);
                std::size_t wrong = 0;
                for (std::size_t i = 0; i < smooth.size(); ++i) wrong += together[i] == apart[2 * i + 1] ? 0U : 1U;
                CHECK_MESSAGE(wrong == 0, opcode, " on ", to_string(desc));
            }
        }
    });
}

EXECUTOR_TEST("loads of each width find their bytes at each stride, up to the end of a buffer") {
    constexpr std::uint32_t threads = 90;
    const auto check_loads = [&] {
        for (const auto& [type, elements, element_bytes] :
             std::to_array<std::tuple<const char*, unsigned, unsigned>>({{"u8", 1, 1},
                                                                         {"v2.u8", 2, 1},
                                                                         {"v4.u8", 4, 1},
                                                                         {"u16", 1, 2},
                                                                         {"v4.u16", 4, 2},
                                                                         {"u32", 1, 4},
                                                                         {"v2.u32", 2, 4},
                                                                         {"v4.u32", 4, 4}})) {
            const std::array<std::string, 3> targets{"%a", "{%a, %b}", "{%a, %b, %c, %d}"};
            const Kernel kernel =
                rig.context()
                    .load_module(fmt::format(R"(.version 8.0 .target sm_75 .address_size 64
                .entry k(.param .u64 from, .param .u64 to, .param .u32 quarters) {{
                .reg .b32 %t, %i, %a, %b, %c, %d; .reg .b64 %from, %to;
                ld.param.u64 %from, [from]; ld.param.u64 %to, [to]; ld.param.u32 %i, [quarters];
                mov.u32 %t, %tid.x; mul.lo.u32 %i, %i, %t; shr.u32 %i, %i, 2; mov.u32 %b, 0; mov.u32 %c, 0; mov.u32 %d, 0;
                mad.wide.u32 %from, %i, {}, %from; mad.wide.u32 %to, %t, 16, %to;
                ld.global.{} {}, [%from]; st.global.v4.u32 [%to], {{%a, %b, %c, %d}}; }})",
                                             elements * element_bytes, type, targets.at(elements / 2)))
                    .kernel();
            for (const std::uint32_t quarters : {0U, 1U, 4U, 5U, 8U, 36U}) {
                const auto start = [&, bytes = elements * element_bytes](std::size_t thread) {
                    return thread * quarters / 4 * bytes;
                };
                std::vector<std::uint8_t> bytes(start(threads - 1) + std::size_t{elements} * element_bytes);
                std::ranges::generate(bytes, [random = probes::Random(type)]() mutable {
                    return static_cast<std::uint8_t>(random.bits());
                });
                std::vector<std::uint32_t> expected(std::size_t{4} * threads);
                const Buffer from = rig.buffer(bytes);
                const Buffer to = rig.buffer(expected);
                for (std::size_t i = 0; i < expected.size(); ++i) {
                    if (i % 4 < elements)
                        std::memcpy(&expected[i], &bytes[start(i / 4) + i % 4 * element_bytes], element_bytes);
                }
                rig.context().compute({reads(from), writes(to)}, [&](ComputePass& pass) {
                    pass.launch(kernel, {{}, {threads}}, from.pointer(), to.pointer(), quarters);
                });
                const std::string name = fmt::format("{} at a stride of {} quarters", type, quarters);
                CHECK_MESSAGE(values_of<std::uint32_t>(to) == expected, name);
            }
        }
    };
    rig.target == Target::cpu ? for_each_simd_target(check_loads) : check_loads();
}

}  // namespace
}  // namespace texelink::test
