#include "cpu/checks/watched_memory.hpp"

#include <algorithm>

#include "cpu/simd/ops.hpp"
#include "cpu/texture/image_ops.hpp"

namespace texelink::cpu {
namespace {

constexpr std::size_t largest_cell = 16;

struct Resource {
    std::byte* data;
    std::size_t size;
    bool is_written = false;
    std::size_t alignments = 0;  ///< Its stores' sizes and offsets are sums of the powers of two in this.
};

std::uintptr_t address_of(const std::byte* data) { return std::bit_cast<std::uintptr_t>(data); }

std::vector<Resource> resources_of(const Program& program, const Bindings& bindings) {
    std::size_t store_sizes = 0;
    bool writes_images = false;
    for (const BasicBlock& code : program.blocks) {
        for (const Op& op : code.ops) {
            if (op.memory >= MemoryUse::write && may_reach(op, ptx::Space::global)) store_sizes |= op.access_bytes();
            writes_images |= op.access == Access::store;
        }
    }
    std::vector<Resource> resources;
    for (const Region& region : bindings.regions)
        resources.push_back(
            {region.data, region.size, region.writable && store_sizes != 0, store_sizes | region.address});
    for (const auto& [handle, surface] : bindings.surfaces) {
        const ImageMemory& image = *surface.image;
        resources.push_back({image.data, image.bytes, surface.writable && writes_images,
                             image.format->texel_bytes() | image.row_pitch[surface.level]});
    }
    for (const auto& [handle, texture] : bindings.textures)
        resources.push_back({texture.image->data, texture.image->bytes});
    std::erase_if(resources, [](const Resource& resource) { return resource.size == 0; });
    std::ranges::sort(resources, {}, &Resource::data);
    return resources;
}

}  // namespace

WatchedMemory::WatchedMemory(const Program& program, const Bindings& bindings) {
    const std::vector<Resource> resources = resources_of(program, bindings);
    for (auto next = resources.begin(); next != resources.end();) {
        Span span{.data = next->data, .size = next->size};
        bool is_written = false;
        std::size_t alignments = largest_cell;
        for (; next != resources.end() && address_of(next->data) - address_of(span.data) < span.size; ++next) {
            const std::size_t origin = address_of(next->data) - address_of(span.data);
            span.size = std::max(span.size, origin + next->size);
            is_written |= next->is_written;
            if (next->is_written) alignments |= next->alignments | origin;
        }
        span.cell_shift = static_cast<unsigned>(std::countr_zero(alignments));
        if (is_written) spans_.push_back(span);
    }
}

std::optional<std::size_t> WatchedMemory::span_of(const std::byte* data) const {
    for (std::size_t index = 0; index < spans_.size(); ++index) {
        if (address_of(data) - address_of(spans_[index].data) < spans_[index].size) return index;
    }
    return std::nullopt;
}

std::optional<WatchedMemory::Piece> WatchedMemory::piece_of(const std::byte* data, std::size_t size,
                                                            std::string_view name) const {
    const std::optional<std::size_t> span = span_of(data);
    if (!span) return std::nullopt;
    const auto origin = static_cast<std::size_t>(data - spans_[*span].data);
    return Piece{.span = *span, .origin = origin, .start = origin, .size = size, .name = name};
}

std::optional<WatchedMemory::Piece> WatchedMemory::piece_of(const ImageMemory& image, std::size_t size) const {
    std::optional<Piece> piece = piece_of(image.data, size, image.name);
    if (piece) piece->is_image = true;
    return piece;
}

void WatchedMemory::for_each_piece(const Op& op, Block& block, const std::optional<Reach>& reach,
                                   const PieceAction& action) const {
    const std::size_t size = op.access_bytes();
    if (reach) {
        if (reach->region == nullptr) return;
        if (const std::optional<Piece> piece = piece_of(reach->region->data, size, reach->region->name)) action(*piece);
        return;
    }
    constexpr std::size_t longest_piece = 1U << 31;
    for (const Region& region : block.bindings->regions) {
        std::optional<Piece> piece = piece_of(region.data, size, region.name);
        for (std::size_t start = 0; piece && start + size <= region.size; start += longest_piece) {
            const std::size_t last = std::min(longest_piece - 1, region.size - size - start);
            for (std::size_t lane = block.begin; lane < block.end; ++lane) {
                const std::uint64_t address = block.address(op, lane);
                const std::uint64_t offset = address - region.address - start;
                const bool inside = block.active[lane] != 0 && offset <= last && (address & (size - 1)) == 0;
                block.offsets[lane] = inside ? static_cast<std::uint32_t>(offset) : no_offset;
            }
            piece->start = piece->origin + start;
            action(*piece);
        }
    }
}

void WatchedMemory::for_each_piece(const Op& op, Block& block, const PieceAction& action) const {
    for_each_handle(op, block, [&](std::size_t first, bool /*alone*/) {
        const SurfaceState& surface = surface_for(op, block, first, op.access == Access::store);
        const ImageMemory& image = *surface.image;
        const std::optional<Piece> piece = piece_of(image, access_size(op, image));
        if (!piece) return;
        const bool placed = !op.formatted && memory_handlers().place_inside(op, block, surface);
        for (std::size_t lane = block.begin; !placed && lane < block.end; ++lane) {
            const std::byte* place = block.active[lane] != 0 ? locate_texel(op, block, lane, surface) : nullptr;
            block.offsets[lane] = place != nullptr ? static_cast<std::uint32_t>(place - image.data) : no_offset;
        }
        action(*piece);
    });
}

}  // namespace texelink::cpu
