// Texture and surface instructions.

#include <fmt/format.h>

#include "base/shapes.hpp"
#include "cpu/lower/decoder.hpp"
#include "cpu/texture/image_ops.hpp"
#include "cpu/texture/image_queries.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;
using Kind = ptx::Operand::Kind;
using Inputs = std::array<Slot, ImageOperand::count>;

Geometry take_geometry(Decoder& d) {
    if (d.take_any({"2dms", "a2dms"})) d.refuse("multisampled images cannot be shared; resolve them first");
    const std::optional<Geometry> geometry = d.take_parsed(ptx::geometry_named);
    if (!geometry) d.malformed("lacks a geometry");
    return *geometry;
}

unsigned coordinate_count(Geometry geometry) { return info_of(geometry).cube ? 3 : info_of(geometry).axes; }

/// Reads `[handle, (sampler,) coordinates]`, of which the layer comes first.
Inputs read_address(Decoder& d, const ptx::Operand& address, std::optional<Geometry> geometry, ptx::Type type) {
    if (address.kind != Kind::address || address.items.size() < (geometry ? 2U : 1U) || address.items.size() > 3) {
        d.malformed("needs [handle, coordinates]");
    }
    Inputs inputs{};
    inputs.fill(d.constant(0));
    inputs[ImageOperand::handle] = d.read(address.items[0], ptx::b64).low;
    if (!geometry) return inputs;
    const unsigned first = info_of(*geometry).array ? 1 : 0;
    const std::span<const ptx::Operand> given = d.elements(address.items.back(), first + coordinate_count(*geometry));
    if (first == 1) inputs[ImageOperand::layer] = d.read(given[0], ptx::u32).low;
    for (unsigned axis = 0; axis < coordinate_count(*geometry); ++axis) {
        inputs[ImageOperand::x + axis] = d.read(given[first + axis], type).low;
    }
    return inputs;
}

void read_sampler(Decoder& d, Op& op, Inputs& inputs) {
    const std::vector<ptx::Operand>& items = d.operand(1).items;
    op.has_sampler = items.size() == 3;
    const bool independent = d.scope().program.module->independent_samplers;
    if (op.has_sampler && !independent) {
        d.refuse(
            "it has a sampler operand in unified mode, which ptxas accepts and miscompiles. Use [texture, "
            "coordinates] (LLVM's tex.unified intrinsics), or add texmode_independent to .target");
    }
    if (!op.has_sampler && independent) d.malformed("needs a sampler operand under texmode_independent");
    if (op.has_sampler) inputs[ImageOperand::sampler] = d.read(items[1], ptx::b64).low;
}

/// The texel offsets that may follow the level or gradients.
void read_offsets(Decoder& d, std::size_t next, Op& op, Inputs& inputs) {
    const GeometryInfo& shape = info_of(op.geometry);
    if (next < d.operand_count() && d.operand(next).kind == Kind::vector) {
        if (shape.cube) d.malformed("cannot have an offset");
        op.has_offset = true;
        const ptx::Type field{ptx::Type::Kind::signed_int,
                              static_cast<std::uint8_t>(op.fetch == Fetch::gather ? 6 : 4)};
        const std::span<const ptx::Operand> offsets = d.elements(d.operand(next++), shape.axes);
        for (unsigned axis = 0; axis < shape.axes; ++axis) {
            inputs[ImageOperand::offset + axis] = d.extend32(d.read(offsets[axis], ptx::s32).low, field);
        }
        // On hardware the sign of a 1D offset spills into the field for y.
        if (op.geometry == Geometry::d1)
            inputs[ImageOperand::offset + 1] = d.op(shr_s, inputs[ImageOperand::offset], d.constant(31));
    }
    d.expect_operands(next);
}

void emit_fetch(Decoder& d, Op op, const Inputs& inputs, std::size_t width) {
    if (op.type.bits != 32 && op.type != ptx::f16) d.refuse();
    if (width != (op.type.pair ? 2U : 4U)) d.malformed("has the wrong vector size");
    op.run = texture_handler();
    op.access = Access::fetch;
    std::array<Slot, 8> results = d.builder().emit(op, inputs, 4).out;
    for (std::size_t k = 0; k < 4 && (op.type.pair || op.type == ptx::f16); ++k)
        results[k] = d.op(f32_to_f16, results[k]);
    for (std::size_t k = 0; k < 2 && op.type.pair; ++k) {
        results[k] = d.op(bit_or, results[2 * k], d.op(shl, results[2 * k + 1], d.constant(16)));
    }
    // The predicate reports sparse residency, and every image here is resident.
    const ptx::Operand& target = d.operand(0);
    write_elements(d, target.kind == Kind::either ? target.items[0] : target, width, op.type, results);
    if (target.kind == Kind::either) d.write(target.items[1], d.narrow(d.constant(~0U)), ptx::pred);
}

void lower_tex(Decoder& d) {
    const auto mode = static_cast<Fetch>(d.take_any({"base", "level", "grad"}).value_or(0));
    Op op{.geometry = take_geometry(d), .fetch = mode};
    const std::size_t width = d.take_width();
    op.type = d.take_type();
    const ptx::Type coordinates = d.take_type();
    if (coordinates != ptx::f32 && (coordinates != ptx::s32 || info_of(op.geometry).cube))
        d.malformed("cannot have such coordinates");
    Inputs inputs = read_address(d, d.operand(1), op.geometry, coordinates);
    read_sampler(d, op, inputs);

    std::size_t next = 2;
    if (mode == Fetch::level) inputs[ImageOperand::lod] = d.read(next++, coordinates).low;
    for (std::size_t k = 0; k < 2 && mode == Fetch::gradient; ++k) {
        const std::vector<Slot> gradient = read_elements(d, d.operand(next++), coordinate_count(op.geometry), ptx::f32);
        if (coordinates == ptx::f32) std::ranges::copy(gradient, &inputs[ImageOperand::lod + 3 * k]);
    }
    if (coordinates == ptx::s32) op.fetch = Fetch::integer;
    read_offsets(d, next, op, inputs);
    emit_fetch(d, op, inputs, width);
}

void lower_tld4(Decoder& d) {
    const std::optional<std::size_t> channel = d.take_any({"r", "g", "b", "a"});
    if (!channel) d.malformed("lacks a channel");
    Op op{.geometry = take_geometry(d), .fetch = Fetch::gather, .choice = static_cast<std::uint8_t>(*channel)};
    const std::size_t width = d.take_width();
    op.type = d.take_type();
    if (info_of(op.geometry).axes != 2 || op.type.bits != 32 || op.type.pair || d.take_type() != ptx::f32) {
        d.malformed("is not a form of tld4, which takes f32 coordinates on 2d, a2d, cube or acube");
    }
    Inputs inputs = read_address(d, d.operand(1), op.geometry, ptx::f32);
    read_sampler(d, op, inputs);
    read_offsets(d, 2, op, inputs);
    emit_fetch(d, op, inputs, width);
}

/// The modifiers of suld, sust and sured; the vector size goes to `width`.
Op decode_surface(Decoder& d, std::size_t& width) {
    Op op{.pure = false,
          .geometry = take_geometry(d),
          .access = d.instruction().opcode == "suld" ? Access::load : Access::store};
    if (info_of(op.geometry).cube) d.malformed("cannot address a cube; use a2d, with the face as the layer");
    const std::optional<std::size_t> form = d.take_any({"b", "p"});
    const std::optional<std::size_t> bounds = d.take_any({"trap", "clamp", "zero"});
    if (!form || !bounds) d.malformed("needs .b or .p, and .trap, .clamp or .zero");
    d.take_any({"ca", "cg", "cs", "cv", "wb", "wt"});
    width = d.take_width();
    op.type = d.take_type();
    op.formatted = *form == 1;
    op.bounds = static_cast<Bounds>(*bounds);
    op.element_bytes = static_cast<std::uint8_t>(std::min(op.type.bytes(), 4U));
    op.elements = static_cast<std::uint8_t>(op.type.bits == 64 ? 2 * width : width);
    if (op.access_bytes() > 16 || width > 4 || !op.type.is_integer())
        d.malformed("is not a size or type that surfaces move");
    d.expect_operands(2);
    return op;
}

void lower_suld(Decoder& d) {
    std::size_t width = 0;
    Op op = decode_surface(d, width);
    if (op.formatted) d.refuse("ptxas has no formatted load. Use suld.b, and convert in the kernel");
    op.run = memory_handlers().surface_load;
    const std::array<Slot, 8> results =
        d.builder().emit(op, read_address(d, d.operand(1), op.geometry, ptx::s32), op.elements).out;
    write_elements(d, d.operand(0), width, op.type, results);
}

void emit_surface_write(Decoder& d, const Op& op, std::size_t width) {
    Inputs inputs = read_address(d, d.operand(0), op.geometry, ptx::s32);
    std::ranges::copy(read_elements(d, d.operand(1), width, op.type), &inputs[ImageOperand::data]);
    d.builder().emit(op, inputs, 0);
}

void lower_sust(Decoder& d) {
    std::size_t width = 0;
    Op op = decode_surface(d, width);
    if (op.formatted && op.type.bits != 32) {
        d.refuse(
            "ptxas rejects sust.p with anything but b32. Use sust.p with b32 values, which it converts to the "
            "image's format, or sust.b with x in bytes");
    }
    op.run = op.formatted ? store_formatted : memory_handlers().surface_store;
    emit_surface_write(d, op, width);
}

void lower_sured(Decoder& d) {
    const std::optional<std::size_t> atomic = d.take_any({"add", "min", "max", "and", "or"});
    std::size_t width = 0;
    Op op = decode_surface(d, width);
    if (!atomic || width != 1 || op.type.bits < 32 || info_of(op.geometry).array) {
        d.refuse("sured is add, min, max, and or or, of one 32- or 64-bit integer, on 1d, 2d or 3d");
    }
    op.atomic = static_cast<Atomic>(*atomic);
    op.run = reduce_surface;
    op.strong = true;
    emit_surface_write(d, op, width);
}

template <bool Surface>
void lower_query(Decoder& d) {
    const std::span<const ImageQuery> queries = image_queries();
    const bool at_level = !Surface && d.take("level");
    const std::optional<std::size_t> query = d.take_parsed([&](std::string_view name) {
        const auto found = std::ranges::find(queries, name, &ImageQuery::name);
        return found != queries.end() ? std::optional(static_cast<std::size_t>(found - queries.begin())) : std::nullopt;
    });
    if (!query || (Surface && queries[*query].of_sampler)) d.refuse();
    const ptx::Type type = d.take_type();
    d.expect_operands(at_level ? 3 : 2);
    if (!queries[*query].loads_on_gpu) {
        d.warn_unloadable(
            "runs here, but NVIDIA's driver cannot load a kernel that has it. Pass the value as a parameter, or use "
            "texelink's typed handles, which carry it");
    }
    Inputs inputs = read_address(d, d.operand(1), std::nullopt, ptx::s32);
    if (at_level) inputs[ImageOperand::x] = d.read(2, ptx::s32).low;
    const Op op{.run = Surface ? query_surface : query_texture, .choice = static_cast<std::uint8_t>(*query)};
    d.write(Slot{d.builder().emit(op, inputs, 1).out[0]}, type);
}

void lower_istypep(Decoder& d) {
    const ptx::Type type = d.take_type();
    if (!type.is_reference()) d.malformed("tests for texref, samplerref or surfref");
    d.expect_operands(2);
    const Slot tag = d.constant64(ptx::reference_tag(type)).high;
    d.write(d.op(eq, d.op(bit_and, d.read(1, ptx::b64).high, tag), tag), ptx::pred);
}

constexpr auto lowerings = std::to_array<Lowering>({
    {"tex", lower_tex},
    {"tld4", lower_tld4},
    {"suld", lower_suld},
    {"sust", lower_sust},
    {"sured", lower_sured},
    {"txq", lower_query<false>},
    {"suq", lower_query<true>},
    {"istypep", lower_istypep},
});

}  // namespace

bool lower_image(Decoder& decoder) { return lower_from(lowerings, decoder); }

}  // namespace texelink::cpu
