// Loads and stores, of memory and of surfaces. Each first turns its operands into checked byte offsets in
// Block::offsets, then moves the data.

#include <cstring>
#include <optional>

#include "base/bits.hpp"
#include "cpu/image_ops.hpp"
#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/memory.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {
namespace {

/// Whether the offsets are all present and `step` apart.
HWY_INLINE bool consecutive(U offset, std::uint32_t first, U steps) {
    return first != no_offset && hn::AllTrue(du, offset == u(first) + steps);
}

HWY_INLINE std::uint32_t* words_at(std::byte* data) { return reinterpret_cast<std::uint32_t*>(data); }

/// With `merge`, lanes that are not running keep their value.
void gather(const Op& op, Block& block, Place place, bool merge) {
    const std::uint32_t bytes = op.access_bytes();
    const std::uint32_t per_word = 4U / op.element_bytes;
    const U element_mask = u(static_cast<std::uint32_t>(low_mask(8U * op.element_bytes)));
    const U steps = hn::Iota(du, 0) * u(4);
    for (std::size_t k = 0; k < op.elements; ++k) block.out(op, k).index_mask = varying;
    for (std::size_t lane = block.begin; lane < block.end; lane += width) {
        const U offset = hn::Load(du, &block.offsets[lane]);
        const bool dense = bytes >= 4 && consecutive(offset, block.offsets[lane], steps);
        for (std::uint32_t k = 0; k < op.elements; k += per_word) {
            std::byte* base = place.data + k / per_word * place.word_stride;
            U word = dense ? hn::LoadU(du, words_at(base + block.offsets[lane]))
                           : hn::IfThenZeroElse(offset == u(no_offset), gather_word(base, offset, bytes >= 4));
            for (std::uint32_t part = k; part < k + per_word && part < op.elements; ++part) {
                std::uint32_t* to = block.out(op, part).lanes + lane;
                const U value = word & element_mask;
                hn::Store(merge ? pick(running(block, lane), value, hn::Load(du, to)) : value, du, to);
                word = hn::ShiftRightSame(word, 8 * op.element_bytes % 32);
            }
        }
    }
}

template <std::size_t Bytes>
void scatter_bytes(const Op& op, Block& block, Place place, std::size_t data) {
    constexpr std::size_t words = (Bytes + 3) / 4;
    const std::size_t per_word = op.elements / words;
    const int element_bits = 8 * op.element_bytes;
    const U element_mask = u(static_cast<std::uint32_t>(low_mask(8U * op.element_bytes)));
    const bool interleaved = place.word_stride != 4;
    const U steps = hn::Iota(du, 0) * u(interleaved ? 4 : Bytes);
    for (std::size_t lane = block.begin; lane < block.end; lane += width) {
        std::array<U, words> word;
        for (std::size_t w = 0; w < words; ++w) {
            word[w] = load(block.in(op, data + w * per_word), lane) & element_mask;
            for (std::size_t k = 1; k < per_word; ++k) {
                const U element = load(block.in(op, data + w * per_word + k), lane) & element_mask;
                word[w] = word[w] | hn::ShiftLeftSame(element, static_cast<int>(k) * element_bits);
            }
        }
        const std::uint32_t first = block.offsets[lane];
        if (Bytes >= 4 && Bytes <= 16 && consecutive(hn::Load(du, &block.offsets[lane]), first, steps)) {
            std::byte* to = place.data + first;
            prefetch_ahead(place.data, first);
            if (words == 1 || interleaved) {
                for (std::size_t w = 0; w < words; ++w) hn::StoreU(word[w], du, words_at(to + w * place.word_stride));
            } else if constexpr (words == 2) {
                hn::StoreInterleaved2(word[0], word[1], du, words_at(to));
            } else if constexpr (words == 4) {
                hn::StoreInterleaved4(word[0], word[1], word[2], word[3], du, words_at(to));
            }
            continue;
        }
        HWY_ALIGN std::array<std::array<std::uint32_t, width>, words> values;
        for (std::size_t w = 0; w < words; ++w) hn::Store(word[w], du, values[w].data());
        for (std::size_t i = 0; i < width; ++i) {
            const std::uint32_t offset = block.offsets[lane + i];
            for (std::size_t w = 0; w < words && offset != no_offset; ++w) {
                std::memcpy(place.data + offset + w * place.word_stride, &values[w][i], Bytes / words);
            }
        }
    }
}

/// `data` is the first operand to store.
void scatter(const Op& op, Block& block, Place place, std::size_t data) {
    static constexpr std::array by_size{scatter_bytes<1>, scatter_bytes<2>,  scatter_bytes<4>,
                                        scatter_bytes<8>, scatter_bytes<16>, scatter_bytes<32>};
    by_size[static_cast<std::size_t>(std::countr_zero(op.access_bytes()))](op, block, place, data);
}

struct Window {
    std::byte* data;
    std::uint64_t address;
    std::uint64_t size;
    bool local;
};

/// The piece of memory that the first running thread addresses.
std::optional<Window> window_of(const Op& op, const Block& block, bool store) {
    const std::uint64_t address =
        (std::uint64_t{block.in(op, 1)[block.first]} << 32 | block.in(op, 0)[block.first]) + op.offset;
    const std::uint64_t high = op.space == ptx::Space::generic ? address >> 32 : 0;
    if (op.space == ptx::Space::shared || high == shared_window)
        return Window{block.shared.data(), high << 32, block.shared.size(), false};
    if (op.space == ptx::Space::local || high == local_window)
        return Window{block.local, high << 32, block.program->local_bytes, true};
    const Region* region = region_at(block, address);
    if (region == nullptr || (store && !region->writable)) return std::nullopt;
    return Window{region->data, region->address, region->size, false};
}

/// Empty unless every running thread makes a good access to the same piece of memory.
std::optional<Place> resolve(const Op& op, Block& block, bool store) {
    const std::optional<Window> window = window_of(op, block, store);
    const std::uint32_t bytes = op.access_bytes();
    if (!window || window->size < bytes) return std::nullopt;
    const bool narrow = op.space == ptx::Space::shared || op.space == ptx::Space::local;
    const std::uint64_t shift = op.offset - window->address;
    const U last = u(static_cast<std::uint32_t>(window->size - bytes));
    const Register low = block.in(op, 0);
    const Register high = block.in(op, 1);
    U bad = u(0);
    for (std::size_t lane = block.begin; lane < block.end; lane += width) {
        U offset = load(low, lane) + u(static_cast<std::uint32_t>(shift));
        U wrong = truth(offset > last) | (offset & u(bytes - 1));
        if (!narrow)
            wrong = wrong |
                    (load(high, lane) + u(static_cast<std::uint32_t>(shift >> 32)) - truth(offset < load(low, lane)));
        if (window->local) {
            const U word = hn::ShiftRight<2>(offset) * u(static_cast<std::uint32_t>(block.lanes)) +
                           hn::Iota(du, static_cast<std::uint32_t>(lane));
            offset = hn::ShiftLeft<2>(word) | (offset & u(3));
        }
        bad = bad | hn::IfThenElseZero(running(block, lane), wrong);
        hn::Store(pick(running(block, lane), offset, u(no_offset)), du, &block.offsets[lane]);
    }
    if (!hn::AllTrue(du, bad == u(0))) return std::nullopt;
    return Place{window->data, window->local ? block.lanes * 4 : 4};
}

void load_memory(const Op& op, Block& block) {
    if (block.in(op, 0).uniform() && block.in(op, 1).uniform()) {
        const Place place = locate(op, block, block.first, false);
        if (place.word_stride == 4) {
            for (std::size_t k = 0; k < op.elements; ++k) {
                std::uint32_t value = 0;
                std::memcpy(&value, place.data + k * op.element_bytes, op.element_bytes);
                block.out(op, k).fill(value);
            }
            return;
        }
    }
    if (const std::optional<Place> place = resolve(op, block, false)) {
        gather(op, block, *place, false);
    } else {
        access_each(op, block, false);
    }
}

void store_memory(const Op& op, Block& block) {
    if (const std::optional<Place> place = resolve(op, block, true)) {
        scatter(op, block, *place, 2);
    } else {
        access_each(op, block, true);
    }
}

/// Empty if the access is wider than a row, so that no lane can take part.
std::optional<Place> resolve_surface(const Op& op, Block& block, const SurfaceState& surface) {
    const ImageMemory& image = *surface.image;
    const std::uint32_t level = surface.level;
    const std::uint32_t bytes = op.access_bytes();
    const std::uint32_t per_row = image.size[0][level] * image.format->texel_bytes() / bytes;
    const bool volume = op.geometry == Geometry::d3;
    const I last_x = as_i(u(per_row * bytes - bytes));
    const I last_y = as_i(u(image.size[1][level] - 1));
    const U last_z = u(image.slices(level) - 1);
    const Register xs = block.in(op, ImageOperand::x);
    const Register ys = block.in(op, ImageOperand::x + 1);
    const Register zs = block.in(op, volume ? ImageOperand::x + 2 : ImageOperand::layer);
    for (std::size_t lane = block.begin; lane < block.end; lane += width) {
        const U x = as_u(clamp(as_i(load(xs, lane)), s(0), last_x));
        const U y = as_u(clamp(as_i(load(ys, lane)), s(0), last_y));
        const U z = hn::Min(volume ? as_u(hn::Max(as_i(load(zs, lane)), s(0))) : load(zs, lane), last_z);
        const U moved = (x ^ load(xs, lane)) | (y ^ load(ys, lane)) | (z ^ load(zs, lane)) | u(per_row == 0 ? 1 : 0);
        const U wrong = (load(xs, lane) & u(bytes - 1)) | (op.bounds == Bounds::trap ? moved : u(0));
        const M faulty = hn::AndNot(wrong == u(0), running(block, lane));
        if (!hn::AllFalse(du, faulty)) {
            surface_fault(op, block, lane + static_cast<std::size_t>(hn::FindFirstTrue(du, faulty)), surface);
        }
        U offset = x + y * u(image.row_pitch[level]);
        if (op.geometry != Geometry::d2) offset = offset + z * u(image.slice_pitch[level]);
        const M present =
            op.bounds == Bounds::zero ? hn::And(running(block, lane), moved == u(0)) : running(block, lane);
        hn::Store(pick(present, offset + u(image.offset[level]), u(no_offset)), du, &block.offsets[lane]);
    }
    return per_row == 0 ? std::nullopt : std::optional(Place{image.data});
}

/// Packed rows of narrow texels need not start on a word, and gathers need them to.
bool rows_aligned(const Op& op, const SurfaceState& surface) {
    const ImageMemory& image = *surface.image;
    const std::uint32_t steps =
        image.offset[surface.level] | image.row_pitch[surface.level] | image.slice_pitch[surface.level];
    return steps % std::min(op.access_bytes(), 4U) == 0;
}

void load_surface(const Op& op, Block& block) {
    for_each_handle(op, block, [&](std::size_t first, bool alone) HWY_ATTR {
        const SurfaceState& surface = surface_for(op, block, first, false);
        const std::optional<Place> place = resolve_surface(op, block, surface);
        if (place && rows_aligned(op, surface)) {
            gather(op, block, *place, !alone);
            return;
        }
        for (std::size_t k = 0; k < op.elements; ++k) {
            Register& result = block.out(op, k);
            result.index_mask = varying;
            block.for_active([&](std::size_t lane) {
                result.lanes[lane] = 0;
                if (!place || block.offsets[lane] == no_offset) return;
                std::memcpy(&result.lanes[lane], place->data + block.offsets[lane] + k * op.element_bytes,
                            op.element_bytes);
            });
        }
    });
}

void store_surface(const Op& op, Block& block) {
    for_each_handle(op, block, [&](std::size_t first, bool /*alone*/) HWY_ATTR {
        const std::optional<Place> place = resolve_surface(op, block, surface_for(op, block, first, true));
        if (place) scatter(op, block, *place, ImageOperand::data);
    });
}

MemoryHandlers select_memory() { return {load_memory, store_memory, load_surface, store_surface}; }

}  // namespace
}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texelink::cpu {

HWY_EXPORT(select_memory);
MemoryHandlers memory_handlers() { return HWY_DYNAMIC_DISPATCH(select_memory)(); }

}  // namespace texelink::cpu
#endif
