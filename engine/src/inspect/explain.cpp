#include "texelink/explain.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "cpu/texture/image_ops.hpp"
#include "inspect/replay.hpp"

namespace texelink {
namespace cpu {
namespace {

constexpr std::size_t most_accesses = 1000;

struct Writer {
    Dim3 block;
    std::size_t lane;

    [[nodiscard]] auto order() const { return std::tuple(block.z, block.y, block.x); }
};

/// A replay's levels are packed, so an offset names one texel.
TexelIndex texel_at(const ImageMemory& image, std::size_t offset) {
    std::uint32_t level = image.levels - 1;
    while (image.offset[level] > offset) --level;
    const auto index = static_cast<std::uint32_t>((offset - image.offset[level]) / image.format->texel_bytes());
    const std::uint32_t row = index / image.size[0][level];
    return {index % image.size[0][level], row % image.size[1][level], row / image.size[1][level], level};
}

const std::byte* address_of(const ImageMemory& image, TexelIndex texel) {
    const auto [x, y, slice, level] = texel;
    return image.data + image.offset[level] + std::size_t{slice} * image.slice_pitch[level] +
           std::size_t{y} * image.row_pitch[level] + std::size_t{x} * image.format->texel_bytes();
}

Tap tap_at(const ImageMemory& image, std::size_t offset) {
    const TexelIndex texel = texel_at(image, offset);
    return {texel, 1, decode_texel(*image.format, address_of(image, texel))};
}

/// Of the threads that store to the texel, finds the last in the highest block.
std::optional<Writer> find_writer(const Capture& capture, std::size_t image, TexelIndex texel,
                                  std::optional<Dim3> only_block, std::chrono::duration<double> timeout) {
    Replay replay(capture, timeout);
    const ImageMemory& view = *std::next(replay.views.begin(), static_cast<std::ptrdiff_t>(image));
    const std::byte* wanted = address_of(view, texel);
    std::mutex mutex;
    std::optional<Writer> found;
    replay.launch.only_block = only_block;
    replay.launch.observer = [&](const Op& op, Block& block) {
        op.run(op, block);
        if (op.access != Access::store) return;
        block.for_active([&](std::size_t lane) {
            const SurfaceState& surface = surface_for(op, block, lane, true);
            const std::byte* place = surface.image == &view ? locate_texel(op, block, lane, surface) : nullptr;
            if (place == nullptr || place >= wanted + view.format->texel_bytes() ||
                place + access_size(op, view) <= wanted)
                return;
            const std::scoped_lock lock(mutex);
            if (const Writer writer{block.index, lane}; !found || writer.order() >= found->order()) found = writer;
        });
    };
    Machine(only_block ? 1 : 0).run(replay.launch);
    return found;
}

void describe_fetch(const Op& op, Block& block, std::size_t lane, ImageAccess& access) {
    using Kind = ImageAccess::Kind;
    const TextureState texture = texture_for(op, block, lane);
    const ImageMemory& image = *texture.image;
    const GeometryInfo& shape = info_of(op.geometry);
    const FetchStages stages = fetch_stages(op, block, texture, lane);
    const bool whole = op.fetch == Fetch::integer;
    access.kind = op.fetch == Fetch::gather ? Kind::gather : Kind::sample;
    if (whole) access.kind = Kind::fetch;
    access.sampler = texture.sampler;
    access.level = whole && !stages.taps.empty() && stages.taps[0].first != no_offset
                       ? texel_at(image, stages.taps[0].first).level
                       : stages.lod / 256.0;
    if (shape.cube) access.face = stages.slice % 6;
    for (std::size_t axis = 0; axis < (shape.cube ? 3 : shape.axes); ++axis) {
        const std::uint32_t bits = block.in(op, ImageOperand::x + axis)[lane];
        access.coordinates.push_back(whole ? static_cast<double>(sign_extend(bits, 32)) : std::bit_cast<float>(bits));
        if (whole || axis == shape.axes) continue;
        const auto [first, second, fraction] = stages.axes[axis];
        const double size = texture.sampler.normalized ? image.size[axis][stages.level] : 1;
        access.axes.push_back({stages.coordinate[axis] * size, first, second, fraction / 256.0});
    }
    const Texel border = whole ? Texel{} : decode_texel(*image.format, std::as_bytes(std::span(texture.border)).data());
    for (const auto& [offset, weight] : stages.taps) {
        access.taps.push_back(offset == no_offset ? Tap{{}, 1, border} : tap_at(image, offset));
        if (access.kind == Kind::sample) access.taps.back().weight = weight / 256.0;
    }
    // Hardware gives a 1D texture a second row, which matters only where it has weight.
    if (shape.axes == 1) std::erase_if(access.taps, [](const Tap& tap) { return tap.weight == 0; });
    for (std::size_t c = 0; c < 4; ++c) {
        const std::uint32_t bits = block.out(op, c)[lane];
        const double integer = texture.element == Element::s32 ? static_cast<double>(sign_extend(bits, 32)) : bits;
        access.value[c] = texture.element == Element::f32 ? std::bit_cast<float>(bits) : integer;
    }
}

void describe_surface(const Op& op, Block& block, std::size_t lane, ImageAccess& access) {
    const SurfaceState& surface = surface_for(op, block, lane, false);
    const ImageMemory& image = *surface.image;
    access.kind = op.access == Access::store ? ImageAccess::Kind::store : ImageAccess::Kind::load;
    access.level = surface.level;
    for (std::size_t axis = 0; axis < info_of(op.geometry).axes; ++axis)
        access.coordinates.push_back(static_cast<double>(sign_extend(block.in(op, ImageOperand::x + axis)[lane], 32)));
    if (!op.formatted) access.coordinates[0] /= image.format->texel_bytes();
    const std::byte* place = locate_texel(op, block, lane, surface);
    if (place == nullptr) access.taps.emplace_back();
    for (std::size_t at = 0; place != nullptr && at < access_size(op, image); at += image.format->texel_bytes())
        access.taps.push_back(tap_at(image, static_cast<std::size_t>(place - image.data) + at));
    access.value = access.taps[0].value;
}

ImageAccess describe_image_access(const Op& op, Block& block, std::size_t lane, const Replay& replay,
                                  std::size_t images) {
    const bool fetch = op.access == Access::fetch;
    const ImageMemory* view = fetch ? texture_for(op, block, lane).image : surface_for(op, block, lane, false).image;
    const auto found = std::ranges::find_if(replay.views, [&](const ImageMemory& one) { return &one == view; });
    const auto index = static_cast<std::size_t>(std::ranges::distance(replay.views.begin(), found));
    ImageAccess access{.instruction = op.instruction->spelling(),
                       .source = block.program->module->describe(op.instruction->location),
                       .image = index < images ? std::optional(index) : std::nullopt,
                       .image_name = view->name.empty() ? fmt::format("image {}", index) : view->name};
    if (info_of(op.geometry).array) access.layer = block.in(op, ImageOperand::layer)[lane];
    (fetch ? describe_fetch : describe_surface)(op, block, lane, access);
    return access;
}

double number_of(std::uint64_t bits, ptx::Type type) {
    if (type == ptx::f64) return std::bit_cast<double>(bits);
    if (type == ptx::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (type == ptx::f16) return decode_float(static_cast<std::uint32_t>(bits), f16_layout);
    return type.is_signed() ? static_cast<double>(sign_extend(bits, type.bits)) : static_cast<double>(bits);
}

/// Empty unless the op has given the lane something from a buffer or a variable.
std::optional<ImageAccess> describe_read(const Op& op, const Block& block, std::size_t lane) {
    const std::uint64_t address = block.wide(op, 0, lane) + op.offset;
    if (op.wanted == 0 || space_of(op, address) != ptx::Space::global) return std::nullopt;
    const Region* region = region_at(block, address);
    if (region == nullptr || region->address == arguments_address) return std::nullopt;

    BufferRead read{address - region->address, std::vector<std::byte>(op.access_bytes())};
    for (std::size_t k = 0; k < op.elements; ++k) {
        const std::uint32_t element = block.out(op, k)[lane];
        std::memcpy(&read.bytes[k * op.element_bytes], &element, op.element_bytes);
    }
    for (std::size_t at = 0; at < read.bytes.size(); at += op.type.bytes()) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &read.bytes[at], op.type.bytes());
        read.values.push_back(number_of(bits, op.type));
    }
    return ImageAccess{.kind = ImageAccess::Kind::read,
                       .instruction = op.instruction->spelling(),
                       .source = block.program->module->describe(op.instruction->location),
                       .image = std::nullopt,
                       .image_name = region->name.empty() ? "a buffer" : std::string(region->name),
                       .read = std::move(read)};
}

Explanation trace(const Capture& capture, std::size_t image, TexelIndex texel, Writer writer,
                  std::chrono::duration<double> timeout) {
    Replay replay(capture, timeout);
    const Dim3 size = capture.config.block;
    const auto lane = static_cast<std::uint32_t>(writer.lane);
    Explanation explanation{
        replay.launch.program->name, writer.block, {lane % size.x, lane / size.x % size.y, lane / size.x / size.y}};
    replay.launch.only_block = writer.block;
    replay.launch.observer = [&](const Op& original, Block& block) {
        Op op = original;
        op.wanted = 0xff;
        op.run(op, block);
        if (lane < block.begin || lane >= block.end || block.active[lane] == 0) return;
        std::optional<ImageAccess> access = op.access == Access::none
                                                ? describe_read(original, block, lane)
                                                : describe_image_access(op, block, lane, replay, capture.images.size());
        if (!access) return;
        if (explanation.accesses.size() > most_accesses) {
            explanation.accesses.pop_back();
            ++explanation.omitted;
        }
        explanation.accesses.push_back(std::move(*access));
    };
    Machine(1).run(replay.launch);
    const ImageMemory& view = *std::next(replay.views.begin(), static_cast<std::ptrdiff_t>(image));
    explanation.result = decode_texel(*view.format, address_of(view, texel));
    return explanation;
}

}  // namespace
}  // namespace cpu

std::optional<Explanation> explain(const Capture& capture, std::size_t image, TexelIndex texel,
                                   std::chrono::duration<double> timeout) {
    if (image >= capture.images.size())
        fail(ErrorCode::invalid_argument, "the capture has {} images, so none is number {}", capture.images.size(),
             image);
    static_cast<void>(capture.images[image].contents.get(texel));  // Throws if the texel is outside.
    if (!capture.images[image].writable) return std::nullopt;
    // Most kernels have a thread a texel, and then one block is all that need run.
    const auto& [grid, block, shared] = capture.config;
    const auto along = [](std::uint32_t place, std::uint32_t threads, std::uint32_t blocks) {
        return std::min(place / std::max(threads, 1U), blocks - 1);
    };
    const Dim3 likely{along(texel.x, block.x, grid.x), along(texel.y, block.y, grid.y),
                      along(texel.slice, block.z, grid.z)};
    std::optional<cpu::Writer> writer = cpu::find_writer(capture, image, texel, likely, timeout);
    if (!writer) writer = cpu::find_writer(capture, image, texel, std::nullopt, timeout);
    return writer ? std::optional(cpu::trace(capture, image, texel, *writer, timeout)) : std::nullopt;
}

}  // namespace texelink
