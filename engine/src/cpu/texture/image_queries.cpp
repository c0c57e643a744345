#include "cpu/texture/image_queries.hpp"

#include "base/shapes.hpp"
#include "cpu/texture/image_ops.hpp"

namespace texelink::cpu {
namespace {

// The enumerations are OpenCL's, the only ones that PTX defines.
std::uint32_t channel_order(const QuerySubject& subject) {
    const FormatInfo& format = *subject.image->format;
    constexpr std::array<std::uint32_t, 5> by_count{0, 0x10b0, 0x10b2, 0, 0x10b5};
    return format.bgra ? 0x10b6 : by_count[format.channels];
}

std::uint32_t channel_data_type(const QuerySubject& subject) {
    const FormatInfo& format = *subject.image->format;
    if (format.bits == 10) return 0x10d6;
    constexpr std::array<std::uint32_t, 6> eight_bit{0x10d2, 0x10d0, 0x10da, 0x10d7, 0x10dc, 0x10d2};
    return eight_bit[static_cast<std::size_t>(format.type)] + format.bits / 16;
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
    constexpr std::array<std::uint32_t, 4> ptx_numbers{3, 0, 1, 4};
    return ptx_numbers[static_cast<std::size_t>(subject.sampler.address[Axis])];
}

constexpr auto queries = std::to_array<ImageQuery>({
    {"width", false, true, size_along<0>},
    {"height", false, true, size_along<1>},
    {"depth", false, true, size_along<2>},
    {"channel_order", false, false, channel_order},
    {"channel_data_type", false, false, channel_data_type},
    {"array_size", false, false,
     [](const QuerySubject& s) { return info_of(s.image->geometry).array ? s.image->layers : 0; }},
    {"num_mipmap_levels", false, false,
     [](const QuerySubject& s) { return s.image->levels > 1 ? s.image->levels : 0; }},
    {"num_samples", false, false, [](const QuerySubject&) { return 0U; }},
    {"memory_layout", false, false, [](const QuerySubject&) { return 0U; }},
    {"normalized_coords", true, false, [](const QuerySubject& s) { return s.sampler.normalized ? 1U : 0U; }},
    {"force_unnormalized_coords", true, false, [](const QuerySubject& s) { return s.sampler.normalized ? 0U : 1U; }},
    {"filter_mode", true, false, [](const QuerySubject& s) { return s.sampler.filter == Filter::linear ? 1U : 0U; }},
    {"addr_mode_0", true, false, address_mode<0>},
    {"addr_mode_1", true, false, address_mode<1>},
    {"addr_mode_2", true, false, address_mode<2>},
});

template <class Subject>
void answer(const Op& op, Block& block, Subject subject) {
    Register& result = block.out(op, 0);
    result.index_mask = varying;
    block.for_active([&](std::size_t lane) { result.lanes[lane] = queries[op.choice].answer(subject(lane)); });
}

}  // namespace

void query_texture(const Op& op, Block& block) {
    answer(op, block, [&](std::size_t lane) -> QuerySubject {
        const Sampler* sampler = find(block.bindings->samplers, block.in(op, ImageOperand::handle)[lane]);
        if (sampler != nullptr && queries[op.choice].of_sampler) return {nullptr, *sampler, 0};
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
