// Probes with no expected values: a recording of them is what settles the question in each one's name.

#include <cmath>
#include <limits>

#include "conformance/sweeps.hpp"
#include "support/text.hpp"

namespace texelink::probes {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr std::array odd_numbers{not_a_number, infinity, -infinity, 0.0F,    -0.0F,      1e-42F, -1e-10F,
                                 0.3F,         1.0F,     257.25F,   -513.5F, 4194304.5F, 3e9F,   -3e38F};
constexpr std::array<std::string_view, 4> mode_names{"clamp", "wrap", "mirror", "border"};

class Questions {
public:
    std::vector<Probe> all() {
        imported_images();
        coordinate_precision();
        odd_coordinates();
        cubes();
        gradients();
        float_filtering();
        formatted_stores();
        surface_limits();
        queries();
        borders();
        mismatches();
        return std::move(probes_);
    }

private:
    using Fill = std::function<void(std::uint32_t index, Operands&)>;

    Probe& add(const std::string& name, const ImageDesc& desc, std::string code, std::uint32_t count,
               const Fill& fill) {
        random_ = Random(name);
        Probe& probe = probes_.emplace_back(
            Probe{name, random_image(random_, desc), std::move(code), std::vector<Operands>(count)});
        for (std::uint32_t i = 0; i < count; ++i) fill(i, probe.operands[i]);
        return probe;
    }

    Probe& add_surface(const std::string& name, const ImageDesc& desc, std::string code, std::uint32_t count,
                       const Fill& fill) {
        Probe& probe = add(name, desc, std::move(code), count, fill);
        probe.surface = probe.may_fault = true;
        return probe;
    }

    static ImageDesc floats(Shape shape, Extent size = {8, 8, 4}, std::uint32_t levels = 1) {
        return describe(shape, VK_FORMAT_R32_SFLOAT, size, levels);
    }

    static std::string fetch(std::string_view opcode, Shape shape, std::string_view rest = "",
                             std::string_view type = "f32") {
        return fmt::format("{}.{}.v4.{}.f32 {{%o0, %o1, %o2, %o3}}, [HANDLE, {}]{};", opcode, form_of(shape).ptx, type,
                           coordinates(form_of(shape)), rest);
    }

    /// Random coordinates in a range, and a random level.
    Fill anywhere(float low, float high) {
        return [this, low, high](std::uint32_t index, Operands& operands) {
            operands = {word(random_.real(low, high)), word(random_.real(low, high)), word(random_.real(low, high)),
                        index % 3, word(random_.real(0, 3))};
        };
    }

    void imported_images() {
        for (const VkFormat format : {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16_SFLOAT, VK_FORMAT_R8_SNORM,
                                      VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_B8G8R8A8_SRGB}) {
            // Under `host` the array is CUDA's own.
            for (const Transport transport : {Transport::automatic, Transport::host}) {
                ImageDesc desc = describe(Shape::d2, format, {19, 11}, 4);
                desc.transport = transport;
                add(fmt::format("imported/{}/{}", format_info(format).name, to_string(transport)), desc,
                    fetch("tex.level", Shape::d2, ", %i4"), 96, anywhere(0, 1));
            }
        }
    }

    void coordinate_precision() {
        for (const std::uint32_t width : {7U, 1000U, 12001U}) {
            const ImageDesc desc = describe(Shape::d2, VK_FORMAT_R8_UNORM, {width, 1});
            const auto on_edges = [&](float shift, float start) {
                return [=, this](std::uint32_t index, Operands& operands) {
                    const float edge =
                        start + (static_cast<float>(random_.bits() % width) + shift) / static_cast<float>(width);
                    operands = {word(edge) + index % 3 - (edge > 0 ? 1 : 0), word(0.5F)};
                };
            };
            add(fmt::format("precision/point/{}", width), desc, fetch("tex", Shape::d2), 96, on_edges(0, 0)).sampler =
                point_clamp;
            add(fmt::format("precision/gather/{}", width), desc, fetch("tld4.r", Shape::d2), 96,
                on_edges(0.5F - 1.0F / 512, 0));
            add(fmt::format("precision/mirror/{}", width), desc, fetch("tex", Shape::d2), 96,
                on_edges(0.25F + 1.0F / 512, 1))
                .sampler = linear_clamp.with(AddressMode::mirror);
        }
    }

    void odd_coordinates() {
        const auto odd = [](std::uint32_t index) { return word(odd_numbers[index % odd_numbers.size()]); };
        constexpr auto count = static_cast<std::uint32_t>(odd_numbers.size());
        for (std::size_t mode = 0; mode < mode_names.size(); ++mode) {
            for (const Filter filter : {Filter::linear, Filter::point}) {
                add(fmt::format("odd-numbers/{}/{}", mode_names[mode], filter == Filter::linear ? "linear" : "point"),
                    floats(Shape::d2, {7, 5}), fetch("tex", Shape::d2), count,
                    [&](std::uint32_t i, Operands& operands) { operands = {odd(i), word(0.5F)}; })
                    .sampler = Sampler{.filter = filter}.with(static_cast<AddressMode>(mode));
            }
        }
        add("odd-numbers/texel-coordinates", floats(Shape::d2), fetch("tex", Shape::d2), count,
            [&](std::uint32_t i, Operands& operands) { operands = {odd(i), word(2.5F)}; })
            .sampler.normalized = false;
        add("odd-numbers/level", floats(Shape::d2, {8, 8}, 4), fetch("tex.level", Shape::d2, ", %i4"), count,
            [&](std::uint32_t i, Operands& operands) { operands = {word(0.4F), word(0.6F), 0, 0, odd(i)}; });
        add("odd-numbers/direction", floats(Shape::cube), fetch("tex", Shape::cube), 125,
            [&](std::uint32_t i, Operands& operands) { operands = {odd(i % 5), odd(i / 5 % 5), odd(i / 25)}; });
    }

    void cubes() {
        const auto near_edges = [&](std::uint32_t axes) {
            return [this, axes](std::uint32_t index, Operands& operands) {
                for (std::uint32_t k = 0; k < 3; ++k) {
                    const float size = k < axes ? random_.real(0.75F, 1) : random_.real(0, 0.6F);
                    operands[(index + k) % 3] = word(random_.bits() % 2 == 0 ? size : -size);
                }
            };
        };
        for (const std::string opcode : {"tex", "tld4.r"}) {
            add(fmt::format("cubes/edge/{}", opcode), floats(Shape::cube, {4, 4}), fetch(opcode, Shape::cube), 128,
                near_edges(2));
            add(fmt::format("cubes/corner/{}", opcode), floats(Shape::cube, {4, 4}), fetch(opcode, Shape::cube), 128,
                near_edges(3));
        }
        add("cubes/large-face", describe(Shape::cube, VK_FORMAT_R8_UNORM, {127, 127}), fetch("tex", Shape::cube), 512,
            anywhere(-3, 3))
            .sampler.seamless = false;
    }

    void gradients() {
        const Fill sloped = [this](std::uint32_t index, Operands& operands) {
            anywhere(0.1F, 0.9F)(index, operands);
            for (std::size_t k = 4; k < 10; ++k) operands[k] = word(random_.real(-0.3F, 0.3F) * (k < 7 ? 1 : 0.25F));
        };
        for (const Shape shape : {Shape::d3, Shape::cube}) {
            add(fmt::format("gradients/{}", to_string(shape)), floats(shape, {16, 16, 8}, 5),
                fetch("tex.grad", shape, ", {%i4, %i5, %i6, %i6}, {%i7, %i8, %i9, %i9}"), 256, sloped)
                .sampler.seamless = false;
        }
        const ImageDesc desc = floats(Shape::d2, {32, 32}, 6);
        for (const std::uint32_t anisotropy : {1U, 2U, 16U}) {
            add(fmt::format("gradients/anisotropy/{}", anisotropy), desc,
                fetch("tex.grad", Shape::d2, ", {%i4, %i5}, {%i7, %i8}"), 128, sloped)
                .anisotropy = anisotropy;
            for (const bool optimized : {false, true}) {
                Probe& probe =
                    add(fmt::format("gradients/trilinear/{}/{}", anisotropy, optimized ? "optimized" : "plain"), desc,
                        fetch("tex.level", Shape::d2, ", %i4"), 96, anywhere(0, 1));
                probe.anisotropy = anisotropy;
                probe.trilinear_optimization = optimized;
            }
        }
    }

    void float_filtering() {
        for (const VkFormat format : {VK_FORMAT_R32_SFLOAT, VK_FORMAT_R16_SFLOAT}) {
            const std::string_view name = format_info(format).name;
            const ImageDesc volume = describe(Shape::d3, format, {4, 4, 4}, 3);
            Probe& wide = add(fmt::format("floats/cancellation/{}", name), volume,
                              fetch("tex.level", Shape::d3, ", %i4"), 256, anywhere(0, 1));
            wide.image = random_image(random_, volume, 36);
            // Every fourth fetch is at a texel's centre, where its neighbour has no weight.
            Probe& odd = add(fmt::format("floats/odd-texels/{}", name), describe(Shape::d2, format, {16, 1}),
                             fetch("tex", Shape::d2), 64, [](std::uint32_t i, Operands& operands) {
                                 operands = {word(static_cast<float>(i) / 64), word(0.5F)};
                             });
            for (std::uint32_t x = 0; x < 7; ++x) odd.image.set({x < 3 ? 2 * x + 1 : x + 5}, {odd_numbers[x]});
            odd.image.set({4}, {HUGE_VAL});
        }
    }

    void formatted_stores() {
        for (const VkFormat format : {VK_FORMAT_R8_UNORM, VK_FORMAT_R16_SNORM, VK_FORMAT_A2B10G10R10_UNORM_PACK32}) {
            for (const Shape shape : {Shape::d2, Shape::d2_array}) {
                add_surface(fmt::format("formatted-store/{}/{}", format_info(format).name, to_string(shape)),
                            describe(shape, format, {64, 1}),
                            fmt::format("sust.p.{}.b32.zero [HANDLE, {}], {{%i4}};", form_of(shape).ptx,
                                        coordinates(form_of(shape))),
                            64,
                            [](std::uint32_t i, Operands& operands) {
                                operands = {
                                    i, 0, 0, i % 3,
                                    word(i < odd_numbers.size() ? odd_numbers[i] : static_cast<float>(i) / 510)};
                            })
                    .binding = Binding::unchecked;
            }
        }
    }

    void surface_limits() {
        const ImageDesc desc = describe(Shape::d2, VK_FORMAT_R32_UINT, {2, 2});
        const auto at = [](std::uint32_t x, std::uint32_t layer = 0) {
            return [=](std::uint32_t i, Operands& operands) { operands = {x, 0, 0, layer + i, i + 1}; };
        };
        add_surface("surfaces/reduce", desc, "sured.b.add.2d.u32.trap [HANDLE, {%i0, %i1}], %i4;", 64, at(4));
        add_surface("surfaces/trap", desc, "suld.b.2d.b32.trap {%o0}, [HANDLE, {%i0, %i1}];", 1, at(8));
        add_surface("surfaces/misaligned", desc, "suld.b.2d.b32.zero {%o0}, [HANDLE, {%i0, %i1}];", 1, at(2));
        add_surface("surfaces/wider-than-row", desc,
                    "suld.b.2d.v4.b32.clamp {%o0, %o1, %o2, %o3}, [HANDLE, {%i0, %i1}];", 1, at(0));
        for (const std::string policy : {"clamp", "zero"}) {
            add_surface("surfaces/large-layer/" + policy, describe(Shape::d2_array, desc.format, desc.extent),
                        fmt::format("suld.b.a2d.b32.{} {{%o0}}, [HANDLE, {{%i3, %i0, %i1, %i1}}];", policy), 4,
                        at(0, 65535));
        }
    }

    void queries() {
        const Fill counting = [](std::uint32_t i, Operands& operands) { operands = {i}; };
        for (const std::string query : {"array_size", "num_mipmap_levels", "num_samples", "channel_order",
                                        "channel_data_type", "normalized_coords", "filter_mode", "addr_mode_0"}) {
            add("queries/txq." + query, floats(Shape::d2_array, {4, 4}, 2),
                fmt::format("txq.{}.b32 %o0, [HANDLE];", query), 1, counting)
                .may_fault = true;
        }
        for (const std::string query : {"array_size", "channel_order", "memory_layout"}) {
            add_surface("queries/suq." + query, floats(Shape::d2_array, {4, 4}),
                        fmt::format("suq.{}.b32 %o0, [HANDLE];", query), 1, counting);
        }
        for (const ShapeForm& form : shape_forms) {
            add(fmt::format("queries/sizes/{}", to_string(form.shape)), floats(form.shape, {8, 4, 2}, 3),
                "txq.height.b32 %o0, [HANDLE]; txq.depth.b32 %o1, [HANDLE]; txq.level.width.b32 %o2, [HANDLE], %i0; "
                "txq.level.depth.b32 %o3, [HANDLE], %i0;",
                6, counting);
        }
        const std::string tests =
            "istypep.texref %p, HANDLE; selp.u32 %o0, 1, 0, %p; istypep.samplerref %p, HANDLE; selp.u32 %o1, 1, 0, %p; "
            "istypep.surfref %p, HANDLE; selp.u32 %o2, 1, 0, %p;";
        add("queries/istypep/texture", floats(Shape::d2), tests, 1, counting);
        add_surface("queries/istypep/surface", floats(Shape::d2), tests, 1, counting);
    }

    void borders() {
        for (const VkFormat format : {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SNORM, VK_FORMAT_R16G16B16A16_UNORM,
                                      VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R16G16B16A16_SFLOAT}) {
            Probe& probe = add(fmt::format("border/{}", format_info(format).name), describe(Shape::d2, format, {2, 2}),
                               fetch("tex", Shape::d2), 2, anywhere(2, 3));
            probe.sampler = Sampler{.filter = Filter::point, .border = {0.5F, 1.5F / 255, 0.21586F, -0.5F}}.with(
                AddressMode::border);
        }
    }

    // Kernels never get a multisampled image, so these put their instructions to ordinary ones.
    void mismatches() {
        const auto risky = [&](const std::string& name, const ImageDesc& desc, std::string code, const Fill& fill,
                               Binding binding = Binding::unchecked) {
            Probe& probe = add(name, desc, std::move(code), 16, fill);
            probe.binding = binding;
            probe.may_fault = true;
        };
        const Fill counting = [](std::uint32_t i, Operands& operands) { operands = {i % 2, 1, i / 2 % 2, i / 4}; };
        risky("multisample/2dms", floats(Shape::d2),
              "tex.2dms.v4.f32.s32 {%o0, %o1, %o2, %o3}, [HANDLE, {%i2, %i0, %i1, %i1}];", counting);
        risky("multisample/a2dms", floats(Shape::d2_array),
              "tex.a2dms.v4.f32.s32 {%o0, %o1, %o2, %o3}, [HANDLE, {%i3, %i2, %i0, %i1}];", counting);
        for (const auto& [instruction, image] : {std::pair{Shape::d1, Shape::d2},
                                                 {Shape::d2, Shape::d1},
                                                 {Shape::d2, Shape::d3},
                                                 {Shape::d2, Shape::d2_array},
                                                 {Shape::d2_array, Shape::cube},
                                                 {Shape::cube, Shape::d2}}) {
            risky(fmt::format("mismatch/{}-on-{}", to_string(instruction), to_string(image)), floats(image),
                  fetch("tex", instruction), anywhere(0, 1));
        }
        risky("mismatch/integers-from-unorm", describe(Shape::d2, VK_FORMAT_R8_UNORM, {8, 8}),
              fetch("tex", Shape::d2, "", "u32"), anywhere(0, 1));
        risky("mismatch/floats-from-uint", describe(Shape::d2, VK_FORMAT_R8_UINT, {8, 8}), fetch("tex", Shape::d2),
              anywhere(0, 1));
        risky("independent/object-as-sampler", floats(Shape::d2), fetch("tex", Shape::d2), anywhere(0, 1),
              Binding::unchecked_independent);
    }

    Random random_{""};
    std::vector<Probe> probes_;
};

}  // namespace

std::vector<Probe> open_questions() { return Questions().all(); }

}  // namespace texelink::probes
