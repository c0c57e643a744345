// Texture and surface instructions.

#include <fmt/format.h>

#include "base/shapes.hpp"
#include "cpu/lower/decoder.hpp"
#include "cpu/texture/image_queries.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;
using Kind = ptx::Operand::Kind;
using Inputs = std::array<Slot, ImageOperand::count>;

Geometry take_geometry(Decoder& decoder) {
    if (decoder.take_any({"2dms", "a2dms"})) decoder.refuse("multisampled images cannot be shared; resolve them first");
    const std::optional<Geometry> geometry = decoder.take_parsed(ptx::geometry_named);
    if (!geometry) decoder.malformed("lacks a geometry");
    return *geometry;
}

unsigned coordinate_count(Geometry geometry) { return info_of(geometry).cube ? 3 : info_of(geometry).axes; }

/// Reads `[handle, (sampler,) coordinates]`, of which the layer comes first.
Inputs read_address(Decoder& decoder, const ptx::Operand& address, std::optional<Geometry> geometry, ptx::Type type) {
    if (address.kind != Kind::address || address.items.size() < (geometry ? 2U : 1U) || address.items.size() > 3) {
        decoder.malformed("needs [handle, coordinates]");
    }
    Inputs inputs{};
    inputs.fill(decoder.constant(0));
    inputs[ImageOperand::handle] = decoder.read(address.items[0], ptx::b64).low;
    if (!geometry) return inputs;
    const unsigned first = info_of(*geometry).array ? 1 : 0;
    const std::span<const ptx::Operand> given =
        decoder.elements(address.items.back(), first + coordinate_count(*geometry));
    if (first == 1) inputs[ImageOperand::layer] = decoder.read(given[0], ptx::u32).low;
    for (unsigned axis = 0; axis < coordinate_count(*geometry); ++axis) {
        inputs[ImageOperand::x + axis] = decoder.read(given[first + axis], type).low;
    }
    return inputs;
}

void read_sampler(Decoder& decoder, Op& op, Inputs& inputs) {
    const std::vector<ptx::Operand>& items = decoder.operand(1).items;
    op.has_sampler = items.size() == 3;
    const bool independent = decoder.scope().program.module->independent_samplers;
    if (op.has_sampler && !independent) {
        decoder.refuse(
            "it has a sampler operand in unified mode, which ptxas accepts and miscompiles. Use [texture, "
            "coordinates] (LLVM's tex.unified intrinsics), or add texmode_independent to .target");
    }
    if (!op.has_sampler && independent) decoder.malformed("needs a sampler operand under texmode_independent");
    if (op.has_sampler) inputs[ImageOperand::sampler] = decoder.read(items[1], ptx::b64).low;
}

/// The texel offsets that may follow the level or gradients.
void read_offsets(Decoder& decoder, std::size_t next, Op& op, Inputs& inputs) {
    const GeometryInfo& shape = info_of(op.geometry);
    if (next < decoder.operand_count() && decoder.operand(next).kind == Kind::vector) {
        if (shape.cube) decoder.malformed("cannot have an offset");
        op.has_offset = true;
        const std::uint8_t bits = op.fetch == Fetch::gather ? 6 : 4;
        const ptx::Type field{ptx::Type::Kind::signed_int, bits};
        const std::span<const ptx::Operand> offsets = decoder.elements(decoder.operand(next), shape.axes);
        ++next;
        for (unsigned axis = 0; axis < shape.axes; ++axis) {
            inputs[ImageOperand::offset + axis] = decoder.extend32(decoder.read(offsets[axis], ptx::s32).low, field);
        }
        // On hardware the sign of a 1D offset spills into the field for y.
        if (op.geometry == Geometry::d1)
            inputs[ImageOperand::offset + 1] = decoder.op_imm(shr_s, inputs[ImageOperand::offset], 31);
    }
    decoder.expect_operands(next);
}

void emit_fetch(Decoder& decoder, Op op, const Inputs& inputs, std::size_t width) {
    if (op.type.bits != 32 && op.type != ptx::f16) decoder.refuse();
    if (width != (op.type.pair ? 2U : 4U)) decoder.malformed("has the wrong vector size");
    op.code = Opcode::fetch;
    Outputs results = decoder.builder().emit(op, inputs, 4);
    if (op.type.pair || op.type == ptx::f16) {
        for (std::size_t k = 0; k < 4; ++k) results[k] = decoder.op(f32_to_f16, results[k]);
    }
    if (op.type.pair) {
        for (std::size_t k = 0; k < 2; ++k)
            results[k] = decoder.op(bit_or, results[2 * k], decoder.op_imm(shl, results[2 * k + 1], 16));
    }
    // The predicate reports sparse residency, and every image here is resident.
    const ptx::Operand& target = decoder.operand(0);
    write_elements(decoder, target.kind == Kind::either ? target.items[0] : target, width, op.type, results);
    if (target.kind == Kind::either) decoder.write(target.items[1], decoder.narrow(decoder.constant(~0U)), ptx::pred);
}

void lower_tex(Decoder& decoder) {
    const Fetch mode =
        decoder.take_choice<Fetch>({{"base", Fetch::plain}, {"level", Fetch::level}, {"grad", Fetch::gradient}})
            .value_or(Fetch::plain);
    Op op{.geometry = take_geometry(decoder), .fetch = mode};
    const std::size_t width = decoder.take_width();
    op.type = decoder.take_type();
    const ptx::Type coordinates = decoder.take_type();
    if (coordinates != ptx::f32 && (coordinates != ptx::s32 || info_of(op.geometry).cube))
        decoder.malformed("cannot have such coordinates");
    Inputs inputs = read_address(decoder, decoder.operand(1), op.geometry, coordinates);
    read_sampler(decoder, op, inputs);

    std::size_t next = 2;
    if (mode == Fetch::level) {
        inputs[ImageOperand::lod] = decoder.read(next, coordinates).low;
        ++next;
    } else if (mode == Fetch::gradient) {
        for (const std::size_t place : {ImageOperand::lod, ImageOperand::lod + 3}) {
            const std::vector<Slot> gradient =
                read_elements(decoder, decoder.operand(next), coordinate_count(op.geometry), ptx::f32);
            ++next;
            if (coordinates == ptx::f32) std::ranges::copy(gradient, &inputs[place]);
        }
    }
    if (coordinates == ptx::s32) op.fetch = Fetch::integer;
    read_offsets(decoder, next, op, inputs);
    emit_fetch(decoder, op, inputs, width);
}

void lower_tld4(Decoder& decoder) {
    const std::optional<std::uint8_t> channel =
        decoder.take_choice<std::uint8_t>({{"r", 0}, {"g", 1}, {"b", 2}, {"a", 3}});
    if (!channel) decoder.malformed("lacks a channel");
    Op op{.geometry = take_geometry(decoder), .fetch = Fetch::gather, .channel = *channel};
    const std::size_t width = decoder.take_width();
    op.type = decoder.take_type();
    if (info_of(op.geometry).axes != 2 || op.type.bits != 32 || op.type.pair || decoder.take_type() != ptx::f32) {
        decoder.malformed("is not a form of tld4, which takes f32 coordinates on 2d, a2d, cube or acube");
    }
    Inputs inputs = read_address(decoder, decoder.operand(1), op.geometry, ptx::f32);
    read_sampler(decoder, op, inputs);
    read_offsets(decoder, 2, op, inputs);
    emit_fetch(decoder, op, inputs, width);
}

/// The modifiers of suld, sust and sured; the vector size goes to `width`.
Op decode_surface(Decoder& decoder, std::size_t& width) {
    Op op{.geometry = take_geometry(decoder)};
    if (info_of(op.geometry).cube) decoder.malformed("cannot address a cube; use a2d, with the face as the layer");
    const std::optional<std::string_view> form = decoder.take_any({"b", "p"});
    const std::optional<Bounds> bounds =
        decoder.take_choice<Bounds>({{"trap", Bounds::trap}, {"clamp", Bounds::clamp}, {"zero", Bounds::zero}});
    if (!form || !bounds) decoder.malformed("needs .b or .p, and .trap, .clamp or .zero");
    decoder.take_any({"ca", "cg", "cs", "cv", "wb", "wt"});
    width = decoder.take_width();
    op.type = decoder.take_type();
    op.formatted = form == "p";
    op.bounds = *bounds;
    op.set_elements(op.type, width);
    if (op.access_bytes() > 16 || width > 4 || !op.type.is_integer())
        decoder.malformed("is not a size or type that surfaces move");
    decoder.expect_operands(2);
    return op;
}

void lower_suld(Decoder& decoder) {
    std::size_t width = 0;
    Op op = decode_surface(decoder, width);
    if (op.formatted) decoder.refuse("ptxas has no formatted load. Use suld.b, and convert in the kernel");
    op.code = Opcode::surface_load;
    const Inputs inputs = read_address(decoder, decoder.operand(1), op.geometry, ptx::s32);
    const Outputs results = decoder.builder().emit(op, inputs, op.elements);
    write_elements(decoder, decoder.operand(0), width, op.type, results);
}

void emit_surface_write(Decoder& decoder, const Op& op, std::size_t width) {
    Inputs inputs = read_address(decoder, decoder.operand(0), op.geometry, ptx::s32);
    std::ranges::copy(read_elements(decoder, decoder.operand(1), width, op.type), &inputs[ImageOperand::data]);
    decoder.builder().emit(op, inputs, 0);
}

void lower_sust(Decoder& decoder) {
    std::size_t width = 0;
    Op op = decode_surface(decoder, width);
    if (op.formatted && op.type.bits != 32) {
        decoder.refuse(
            "ptxas rejects sust.p with anything but b32. Use sust.p with b32 values, which it converts to the "
            "image's format, or sust.b with x in bytes");
    }
    op.code = op.formatted ? Opcode::surface_store_formatted : Opcode::surface_store;
    emit_surface_write(decoder, op, width);
}

void lower_sured(Decoder& decoder) {
    const std::optional<Atomic> atomic = decoder.take_choice<Atomic>({{"add", Atomic::add},
                                                                      {"min", Atomic::min},
                                                                      {"max", Atomic::max},
                                                                      {"and", Atomic::bit_and},
                                                                      {"or", Atomic::bit_or}});
    std::size_t width = 0;
    Op op = decode_surface(decoder, width);
    if (!atomic || width != 1 || op.type.bits < 32 || info_of(op.geometry).array) {
        decoder.refuse("sured is add, min, max, and or or, of one 32- or 64-bit integer, on 1d, 2d or 3d");
    }
    op.atomic = *atomic;
    op.code = Opcode::surface_reduce;
    op.strong = true;
    emit_surface_write(decoder, op, width);
}

template <bool Surface>
void lower_query(Decoder& decoder) {
    const std::span<const ImageQuery> queries = image_queries();
    const bool at_level = !Surface && decoder.take("level");
    const std::optional<std::size_t> query = decoder.take_parsed([&](std::string_view name) {
        const auto found = std::ranges::find(queries, name, &ImageQuery::name);
        return found != queries.end() ? std::optional(static_cast<std::size_t>(found - queries.begin())) : std::nullopt;
    });
    if (!query || (Surface && queries[*query].of_sampler)) decoder.refuse();
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(at_level ? 3 : 2);
    if (!queries[*query].loads_on_gpu) {
        decoder.warn_unloadable(
            "runs here, but NVIDIA's driver cannot load a kernel that has it. Pass the value as a parameter, or use "
            "texelink's typed handles, which carry it");
    }
    Inputs inputs = read_address(decoder, decoder.operand(1), std::nullopt, ptx::s32);
    if (at_level) inputs[ImageOperand::x] = decoder.read(2, ptx::s32).low;
    const Op op{.code = Surface ? Opcode::query_surface : Opcode::query_texture,
                .query = static_cast<std::uint8_t>(*query)};
    decoder.write(decoder.builder().emit(op, inputs, 1)[0], type);
}

void lower_istypep(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    if (!type.is_reference()) decoder.malformed("tests for texref, samplerref or surfref");
    decoder.expect_operands(2);
    const Slot tag = decoder.constant64(ptx::reference_tag(type)).high;
    decoder.write(decoder.op(eq, decoder.op(bit_and, decoder.read(1, ptx::b64).high, tag), tag), ptx::pred);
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
