#pragma once

// One instruction, run on an image for a list of precomputed operands.

#include <array>
#include <bit>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "texelink/context.hpp"

namespace texelink::probes {

using Operands = std::array<std::uint32_t, 16>;
using Results = std::array<std::uint32_t, 4>;

/// How the handle reaches the instruction.
enum class Binding : std::uint8_t {
    object,                 ///< A 64-bit parameter.
    parameter,              ///< .param .texref or .surfref
    module,                 ///< .global .texref or .surfref
    independent,            ///< Parameters for a texture and a separate sampler.
    unchecked,              ///< An object passed as a plain number, past the library's checks.
    unchecked_independent,  ///< The same number as both texture and sampler.
};
std::vector<std::string> binding_names();

struct Probe {
    std::string name;
    HostImage image;
    /// PTX, in which HANDLE stands for the handle. Operands are in %i0 to %i15 and results go to %o0 to %o3, all
    /// .b32; %s0 to %s3 (.b16), %d0 and %d1 (.b64) and %p (.pred) are free.
    std::string code{};
    std::vector<Operands> operands{};  ///< One thread each.
    Sampler sampler{};
    bool surface = false;
    std::uint32_t level = 0;  ///< Of a surface.
    Binding binding = Binding::object;
    bool as_buffer = false;  ///< The image's bytes as a linear texture.
    // Two settings that Sampler lacks, since the cpu executor has no model of them. They reach a GPU alone.
    std::uint32_t anisotropy = 0;
    bool trilinear_optimization = false;
    bool may_fault = false;
    std::string target = "sm_75";
};

struct Outcome {
    std::vector<Results> results{};
    std::vector<std::byte> image{};  ///< After a surface probe.
    std::string error{};             ///< If the probe was refused or faulted.
};

std::string probe_ptx(const Probe& probe);
/// `options` are those of the context.
Outcome run_probe(Context& context, const ContextOptions& options, const Probe& probe);
/// Empty if they agree, else the first difference. Two errors agree, whatever they say.
std::string first_difference(const Probe& probe, const Outcome& got, const Outcome& expected);

/// Seeded, and the same with every standard library.
class Random {
public:
    explicit Random(std::string_view seed);

    std::uint32_t bits() { return static_cast<std::uint32_t>(engine_()); }
    /// From `low` to `high`, both included.
    std::int32_t between(std::int32_t low, std::int32_t high) {
        return low + static_cast<std::int32_t>(bits() % static_cast<std::uint32_t>(high - low + 1));
    }
    float real(float low, float high) { return low + (high - low) * static_cast<float>(bits() >> 8) * 0x1p-24F; }
    template <class Range>
    auto pick(const Range& choices) {
        return choices[bits() % std::size(choices)];
    }

private:
    std::mt19937 engine_;
};

inline std::uint32_t word(float value) { return std::bit_cast<std::uint32_t>(value); }
inline std::uint32_t word(std::int32_t value) { return static_cast<std::uint32_t>(value); }

struct ShapeForm {
    Shape shape;
    std::string_view ptx;
    unsigned axes;
    bool array;
    bool cube;
};
inline constexpr std::array<ShapeForm, 7> shape_forms{{
    {Shape::d1, "1d", 1, false, false},
    {Shape::d2, "2d", 2, false, false},
    {Shape::d3, "3d", 3, false, false},
    {Shape::d1_array, "a1d", 1, true, false},
    {Shape::d2_array, "a2d", 2, true, false},
    {Shape::cube, "cube", 2, false, true},
    {Shape::cube_array, "acube", 2, true, true},
}};
inline const ShapeForm& form_of(Shape shape) { return shape_forms[static_cast<std::size_t>(shape)]; }

/// `size` less the axes that the shape lacks, with three layers if it has any.
ImageDesc describe(Shape shape, VkFormat format, Extent size, std::uint32_t levels = 1);
/// Floats are finite, and spread over `octaves` powers of two.
HostImage random_image(Random& random, const ImageDesc& desc, int octaves = 3);

}  // namespace texelink::probes
