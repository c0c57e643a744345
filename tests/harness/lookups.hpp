#pragma once

#include "conformance/sweeps.hpp"
#include "harness/rig.hpp"

namespace texelink::test {

/// One fetch's operands, laid out as probes::coordinates() and the sweeps expect.
struct Point {
    float x = 0;
    float y = 0;
    float z = 0;
    std::int32_t layer = 0;
    float level = 0;  ///< Or dPdx.x.
    std::array<float, 5> gradients{};
    std::array<std::uint32_t, 6> unused{};
};

/// Runs `opcode`, such as "tex.level" or "tld4.g", for each point.
inline std::vector<std::array<float, 4>> look_up(Rig& rig, const HostImage& image, const Sampler& sampler,
                                                 const std::string& opcode, const std::vector<Point>& points,
                                                 std::string_view result = "f32") {
    const probes::ShapeForm& form = probes::form_of(image.desc().shape);
    std::string code = fmt::format("{}.{}.v4.{}.f32 {{%o0, %o1, %o2, %o3}}, [HANDLE, {}]", opcode, form.ptx, result,
                                   coordinates(form));
    if (opcode == "tex.level") code += ", %i4";
    if (opcode == "tex.grad") code += ", {%i4, %i5}, {%i7, %i8}";
    const probes::Outcome outcome = probes::run_probe(
        rig.context(), rig.options,
        {opcode, image, code + ";", values_of<probes::Operands>(std::as_bytes(std::span(points))), sampler});
    REQUIRE(outcome.error == "");
    return values_of<std::array<float, 4>>(std::as_bytes(std::span(outcome.results)));
}

template <class T>
HostImage image_of(const ImageDesc& desc, const std::vector<T>& values) {
    return {desc, std::as_bytes(std::span(values))};
}

}  // namespace texelink::test
