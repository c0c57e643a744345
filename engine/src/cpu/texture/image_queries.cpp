#include "cpu/texture/image_queries.hpp"

#include "base/shapes.hpp"
#include "cpu/texture/image_ops.hpp"

namespace texelink::cpu {
namespace {

// The enumerations are OpenCL's, the only ones that PTX defines.
constexpr std::uint32_t cl_r = 0x10b0;
constexpr std::uint32_t cl_rg = 0x10b2;
constexpr std::uint32_t cl_rgba = 0x10b5;
constexpr std::uint32_t cl_bgra = 0x10b6;
constexpr std::uint32_t cl_snorm_int8 = 0x10d0;
constexpr std::uint32_t cl_unorm_int8 = 0x10d2;
constexpr std::uint32_t cl_unorm_int_101010 = 0x10d6;
constexpr std::uint32_t cl_signed_int8 = 0x10d7;
constexpr std::uint32_t cl_unsigned_int8 = 0x10da;
constexpr std::uint32_t cl_half_float = 0x10dd;
constexpr std::uint32_t cl_float = 0x10de;

std::uint32_t channel_order(const QuerySubject& subject) {
    const FormatInfo& format = *subject.image->format;
    if (format.bgra) return cl_bgra;
    switch (format.channels) {
    case 1: return cl_r;
    case 2: return cl_rg;
    case 4: return cl_rgba;
    default: return 0;
    }
}

std::uint32_t channel_data_type(const QuerySubject& subject) {
    const FormatInfo& format = *subject.image->format;
    if (format.bits == 10) return cl_unorm_int_101010;
    // The types of 16 and 32 bits follow that of 8.
    const std::uint32_t wider = format.bits / 16;
    switch (format.type) {
    case ChannelType::snorm: return cl_snorm_int8 + wider;
    case ChannelType::uint: return cl_unsigned_int8 + wider;
    case ChannelType::sint: return cl_signed_int8 + wider;
    case ChannelType::sfloat: return format.bits == 16 ? cl_half_float : cl_float;
    case ChannelType::unorm:
    case ChannelType::srgb: break;
    }
    return cl_unorm_int8 + wider;
}

// Hardware reports a layer count in the first axis that the image lacks.
template <unsigned Axis>
std::uint32_t size_along(const QuerySubject& subject) {
    const ImageMemory& image = *subject.image;
    const GeometryInfo& shape = info_of(image.geometry);
    if (Axis == shape.axes && shape.array) return image.layers;
    if (Axis == shape.axes && shape.cube) return 0;
    return image.size[Axis][std::min(subject.level, image.levels - 1)];
}

template <unsigned Axis>
std::uint32_t address_mode(const QuerySubject& subject) {
    // As PTX numbers them.
    switch (subject.sampler.address[Axis]) {
    case AddressMode::wrap: return 0;
    case AddressMode::mirror: return 1;
    case AddressMode::clamp: return 3;
    case AddressMode::border: break;
    }
    return 4;
}

std::uint32_t array_size(const QuerySubject& subject) {
    return info_of(subject.image->geometry).array ? subject.image->layers : 0;
}
std::uint32_t mip_levels(const QuerySubject& subject) { return subject.image->levels > 1 ? subject.image->levels : 0; }
std::uint32_t always_zero(const QuerySubject& /*subject*/) { return 0; }
std::uint32_t is_normalized(const QuerySubject& subject) { return subject.sampler.normalized ? 1 : 0; }
std::uint32_t is_unnormalized(const QuerySubject& subject) { return subject.sampler.normalized ? 0 : 1; }
std::uint32_t is_linear(const QuerySubject& subject) { return subject.sampler.filter == Filter::linear ? 1 : 0; }

constexpr auto queries = std::to_array<ImageQuery>({
    {.name = "width", .answer = size_along<0>, .loads_on_gpu = true},
    {.name = "height", .answer = size_along<1>, .loads_on_gpu = true},
    {.name = "depth", .answer = size_along<2>, .loads_on_gpu = true},
    {.name = "channel_order", .answer = channel_order},
    {.name = "channel_data_type", .answer = channel_data_type},
    {.name = "array_size", .answer = array_size},
    {.name = "num_mipmap_levels", .answer = mip_levels},
    {.name = "num_samples", .answer = always_zero},
    {.name = "memory_layout", .answer = always_zero},
    {.name = "normalized_coords", .answer = is_normalized, .of_sampler = true},
    {.name = "force_unnormalized_coords", .answer = is_unnormalized, .of_sampler = true},
    {.name = "filter_mode", .answer = is_linear, .of_sampler = true},
    {.name = "addr_mode_0", .answer = address_mode<0>, .of_sampler = true},
    {.name = "addr_mode_1", .answer = address_mode<1>, .of_sampler = true},
    {.name = "addr_mode_2", .answer = address_mode<2>, .of_sampler = true},
});

template <class Subject>
void answer(const Op& op, Block& block, Subject subject) {
    Register& result = block.out(op, 0);
    if (block.in(op, ImageOperand::handle).uniform() && block.in(op, ImageOperand::x).uniform()) {
        result.fill(queries[op.query].answer(subject(block.first)));
        return;
    }
    count_lanes(op, block);
    result.index_mask = varying;
    block.for_active([&](std::size_t lane) { result.lanes[lane] = queries[op.query].answer(subject(lane)); });
}

}  // namespace

void query_texture(const Op& op, Block& block) {
    answer(op, block, [&](std::size_t lane) -> QuerySubject {
        const Sampler* sampler = find(block.bindings->samplers, block.in(op, ImageOperand::handle)[lane]);
        if (sampler != nullptr && queries[op.query].of_sampler) return {nullptr, *sampler, 0};
        const TextureState& texture = bound(block.bindings->textures, "texture", ImageOperand::handle, op, block, lane);
        return {texture.image, texture.sampler, block.in(op, ImageOperand::x)[lane]};
    });
}

void query_surface(const Op& op, Block& block) {
    answer(op, block, [&](std::size_t lane) -> QuerySubject {
        const SurfaceState& surface = bound(block.bindings->surfaces, "surface", ImageOperand::handle, op, block, lane);
        return {surface.image, {}, surface.level};
    });
}

std::span<const ImageQuery> image_queries() { return queries; }

}  // namespace texelink::cpu
