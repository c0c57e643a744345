#include "cpu/texture/image_ops.hpp"

#include <fmt/format.h>

#include "base/bits.hpp"
#include "base/sampler_rules.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "cpu/run/atomics.hpp"

namespace texelink::cpu {
namespace {

void check_geometry(const Op& op, const Block& block, std::size_t lane, const ImageMemory& image, bool surface) {
    if (addresses(op.geometry, image.geometry, surface)) return;
    block.fault(op.instruction, lane,
                fmt::format("the instruction is for a {} image, but {} is {}", info_of(op.geometry).name, image.name,
                            info_of(image.geometry).name));
}

/// The bytes that one step of x stands for, and those of the whole access.
std::pair<std::int64_t, std::int64_t> step_and_size(const Op& op, const ImageMemory& image) {
    const std::int64_t size =
        op.code == Opcode::surface_store_formatted ? image.format->texel_bytes() : op.access_bytes();
    return {op.formatted ? size : 1, size};
}

void encode_formatted(const FormatInfo& format, Codes words, std::byte* texel) {
    if (format.type != ChannelType::sfloat) {
        Texel value{};
        for (std::size_t c = 0; c < 4; ++c) {
            const double integer = is_signed(format) ? static_cast<double>(sign_extend(words[c], 32)) : words[c];
            value[c] = format.is_integer() ? integer : static_cast<double>(std::bit_cast<float>(words[c]));
        }
        // As in a fetch, channels are in memory order; and surfaces know nothing of sRGB.
        FormatInfo plain = format;
        plain.bgra = false;
        if (plain.type == ChannelType::srgb) plain.type = ChannelType::unorm;
        encode_texel(plain, value, texel);
        return;
    }
    for (std::uint32_t& word : words) {
        if (format.bits == 16) word = encode_float(std::bit_cast<float>(word), f16_layout, Rounding::zero);
    }
    pack_codes(format, words, texel);
}

}  // namespace

TextureState texture_for(const Op& op, const Block& block, std::size_t lane) {
    TextureState texture = bound(block.bindings->textures, "texture", ImageOperand::handle, op, block, lane);
    const ImageMemory& image = *texture.image;
    check_geometry(op, block, lane, image, false);
    if (image.geometry == Geometry::buffer && op.fetch != Fetch::integer) {
        block.fault(op.instruction, lane, fmt::format("{} is a buffer, which only tex1Dfetch can read", image.name));
    }
    if (op.has_sampler) {
        Sampler sampler = bound(block.bindings->samplers, "sampler", ImageOperand::sampler, op, block, lane);
        sampler.read_element |= texture.sampler.read_element;
        sampler.normalized &= texture.sampler.normalized;
        if (!sampler.normalized)
            std::ranges::replace_if(
                sampler.address, [](AddressMode mode) { return mode != AddressMode::border; }, AddressMode::clamp);
        texture = TextureState(image, hardware_sampler(sampler, *image.format, image.geometry));
    }
    if (op.type.is_float() != (texture.element == Element::f32)) {
        block.fault(op.instruction, lane,
                    fmt::format("the instruction reads {}, but this texture of {} gives {}",
                                op.type.is_float() ? "floats" : "integers", image.name,
                                op.type.is_float() ? "integers" : "floats"));
    }
    return texture;
}

const SurfaceState& surface_for(const Op& op, const Block& block, std::size_t lane, bool store) {
    const SurfaceState& surface = bound(block.bindings->surfaces, "surface", ImageOperand::handle, op, block, lane);
    check_geometry(op, block, lane, *surface.image, true);
    if (store && !surface.writable) {
        block.fault(op.instruction, lane,
                    fmt::format("the pass lists {} under reads(), not writes()", surface.image->name));
    }
    return surface;
}

std::byte* locate_texel(const Op& op, const Block& block, std::size_t lane, const SurfaceState& surface) {
    const ImageMemory& image = *surface.image;
    const auto [step, size] = step_and_size(op, image);
    const auto coordinate = [&](std::size_t axis) {
        return sign_extend(block.in(op, ImageOperand::x + axis)[lane], 32);
    };
    const std::array<std::int64_t, 3> wanted{
        coordinate(0) * step, coordinate(1),
        op.geometry == Geometry::d3 ? coordinate(2) : std::int64_t{block.in(op, ImageOperand::layer)[lane]}};
    const std::int64_t row_bytes = std::int64_t{image.size[0][surface.level]} * image.format->texel_bytes();
    const std::array<std::int64_t, 3> last{(row_bytes / size - 1) * size, image.size[1][surface.level] - 1,
                                           image.slices(surface.level) - 1};
    std::array<std::int64_t, 3> at{};
    for (std::size_t axis = 0; axis < 3; ++axis)
        at[axis] = std::max<std::int64_t>(std::min(wanted[axis], last[axis]), 0);
    const bool inside = at == wanted && last[0] >= 0;
    if (wanted[0] % size != 0 || (!inside && op.bounds == Bounds::trap)) surface_fault(op, block, lane, surface);
    if (!inside && (op.bounds == Bounds::zero || last[0] < 0)) return nullptr;
    return image.data + image.offset[surface.level] + at[2] * image.slice_pitch[surface.level] +
           at[1] * image.row_pitch[surface.level] + at[0];
}

std::size_t access_size(const Op& op, const ImageMemory& image) {
    return static_cast<std::size_t>(step_and_size(op, image).second);
}

void surface_fault(const Op& op, const Block& block, std::size_t lane, const SurfaceState& surface) {
    const ImageMemory& image = *surface.image;
    const auto [step, size] = step_and_size(op, image);
    const auto coordinate = [&](std::size_t axis) {
        return sign_extend(block.in(op, ImageOperand::x + axis)[lane], 32);
    };
    const GeometryInfo& shape = info_of(op.geometry);
    const std::uint32_t width = image.size[0][surface.level];

    std::string where = fmt::format("x = {}{}", coordinate(0), step == 1 && !op.formatted ? " bytes" : "");
    std::string extent = fmt::format("{} texels ({} bytes) wide", width, width * image.format->texel_bytes());
    if (shape.axes > 1) {
        where += fmt::format(", y = {}", coordinate(1));
        extent += fmt::format(", {} high", image.size[1][surface.level]);
    }
    if (shape.axes > 2 || shape.array) {
        where += shape.array ? fmt::format(", layer = {}", block.in(op, ImageOperand::layer)[lane])
                             : fmt::format(", z = {}", coordinate(2));
        extent += fmt::format(", {} {}", image.slices(surface.level), shape.array ? "layers" : "deep");
    }
    if (coordinate(0) * step % size == 0) {
        block.fault(op.instruction, lane,
                    fmt::format("surface trap: {} is outside level {} of {}, which is {}", where, surface.level,
                                image.name, extent));
    }
    const bool like_texels = coordinate(0) > 0 && coordinate(0) < width;
    const std::string hint =
        like_texels ? fmt::format(". This x looks like texels, but surfaces count x in bytes: multiply it by {}",
                                  image.format->texel_bytes())
                    : "";
    block.fault(op.instruction, lane,
                fmt::format("misaligned surface access to {}: {}, and x is not a multiple of {}{}", image.name, where,
                            size, hint));
}

void store_formatted(const Op& op, Block& block) {
    count_lanes(op, block);
    block.for_active([&](std::size_t lane) {
        const SurfaceState& surface = surface_for(op, block, lane, true);
        Codes words{};
        for (std::size_t c = 0; c < op.elements; ++c) words[c] = block.in(op, ImageOperand::data + c)[lane];
        if (std::byte* texel = locate_texel(op, block, lane, surface))
            encode_formatted(*surface.image->format, words, texel);
    });
}

void reduce_surface(const Op& op, Block& block) {
    count_lanes(op, block);
    block.for_active([&](std::size_t lane) {
        const SurfaceState& surface = surface_for(op, block, lane, true);
        std::byte* place = locate_texel(op, block, lane, surface);
        if (place == nullptr) return;
        const bool sign = op.formatted ? is_signed(*surface.image->format) : op.type.is_signed();
        if (std::bit_cast<std::uintptr_t>(place) % op.access_bytes() != 0)
            block.fault(op.instruction, lane,
                        fmt::format("the rows of {} are not aligned for this size", surface.image->name));
        const ptx::Type type{sign ? ptx::Type::Kind::signed_int : ptx::Type::Kind::unsigned_int,
                             static_cast<std::uint8_t>(32 * op.elements)};
        const std::uint64_t value =
            op.elements == 1 ? block.in(op, ImageOperand::data)[lane] : block.wide(op, ImageOperand::data, lane);
        update_atomically(op, type, place, value);
    });
}

}  // namespace texelink::cpu
