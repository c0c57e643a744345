// Loads and stores, of memory and of surfaces. Each first turns its operands into checked byte offsets in
// Block::offsets, then moves the data.

#include <cstring>
#include <optional>

#include "base/bits.hpp"
#include "cpu/run/atomics.hpp"
#include "cpu/simd/targets.hpp"
#include "cpu/texture/image_ops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/memory.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/runs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {
namespace {

/// Whether the offsets are all present and `step` apart.
HWY_INLINE bool consecutive(U offset, std::uint32_t first, U steps) {
    return first != no_offset && hn::AllTrue(du, offset == u(first) + steps);
}

HWY_INLINE std::uint32_t* words_at(std::byte* data) { return reinterpret_cast<std::uint32_t*>(data); }

/// From memory of `size` bytes. Lanes at no_offset get unspecified values.
void gather(const Op& op, Block& block, Place place, std::size_t size) {
    const std::size_t bytes = op.access_bytes();
    const std::size_t per_word = 4U / op.element_bytes;
    const std::size_t lanes = block.end - block.begin;
    const auto output = [&](std::size_t k) { return block.out(op, k).lanes + block.begin; };
    for (std::size_t k = 0; k < op.elements; ++k) block.out(op, k).index_mask = varying;
    const std::size_t run = std::min<std::size_t>(bytes, place.word_stride == 4 ? 16 : 4);
    for (std::size_t done = 0; done < bytes; done += run) {
        const std::size_t skipped = done / 4 * place.word_stride;
        Runs runs{
            .memory = {place.data + skipped, size - skipped}, .offsets = &block.offsets[block.begin], .lanes = lanes};
        for (std::size_t w = 0; 4 * w < run; ++w) runs.words[w] = output((done / 4 + w) * per_word);
        read_runs(runs, run);
    }
    if (per_word == 1 || op.elements == 1) return;
    // Each word lies in its first element's place, so that one comes last.
    const U element_mask = u(static_cast<std::uint32_t>(low_mask(8U * op.element_bytes)));
    for (std::size_t k = op.elements; k-- > 0;) {
        const std::uint32_t* word = output(k - k % per_word);
        std::uint32_t* to = output(k);
        const U shift = u(static_cast<std::uint32_t>(k % per_word * 8 * op.element_bytes));
        for (std::size_t i = 0; i < lanes; i += width)
            hn::Store(hn::Load(du, word + i) >> shift & element_mask, du, to + i);
    }
}

template <std::size_t Bytes, std::size_t ElementBytes>
void scatter_bytes(const Op& op, Block& block, Place place, std::size_t data) {
    constexpr std::size_t words = (Bytes + 3) / 4;
    constexpr std::size_t elements = (Bytes + ElementBytes - 1) / ElementBytes;
    std::array<Register, elements> in;
    for (std::size_t k = 0; k < elements; ++k) in[k] = block.in(op, data + k);
    constexpr bool by_vectors = Bytes >= 4 && Bytes <= 16 && HWY_IS_TSAN == 0;  // See store_plainly().
    const bool interleaved = place.word_stride != 4;
    const U steps = hn::Iota(du, 0) * u(interleaved ? 4 : Bytes);
    for (std::size_t lane = block.begin, end = block.end; lane < end; lane += width) {
        std::array<U, words> word;
#pragma GCC unroll 8
        for (std::size_t k = 0; k < elements; ++k) {
            const std::size_t bit = 8 * ElementBytes * k;
            const U element = load(in[k], lane) & u(static_cast<std::uint32_t>(low_mask(8 * ElementBytes)));
            word[bit / 32] = bit % 32 == 0 ? element : word[bit / 32] | element << u(bit % 32);
        }
        const std::uint32_t first = block.offsets[lane];
        if (by_vectors && consecutive(hn::Load(du, &block.offsets[lane]), first, steps)) {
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
                store_plainly(place.data + offset + w * place.word_stride, values[w][i], Bytes / words);
            }
        }
    }
}

/// `data` is the first operand to store.
void scatter(const Op& op, Block& block, Place place, std::size_t data) {
    // Rows are for elements of 1, 2 and 4 bytes, and columns for 1, 2, 4 and 8 of them.
    static constexpr auto forms = std::to_array<std::array<void (*)(const Op&, Block&, Place, std::size_t), 4>>({
        {scatter_bytes<1, 1>, scatter_bytes<2, 1>, scatter_bytes<4, 1>, scatter_bytes<8, 1>},
        {scatter_bytes<2, 2>, scatter_bytes<4, 2>, scatter_bytes<8, 2>, scatter_bytes<16, 2>},
        {scatter_bytes<4, 4>, scatter_bytes<8, 4>, scatter_bytes<16, 4>, scatter_bytes<32, 4>},
    });
    const auto& of_this_size = forms[op.element_bytes / 2];
    const auto form = of_this_size[static_cast<std::size_t>(std::countr_zero(op.elements))];
    form(op, block, place, data);
}

struct Window {
    std::byte* data;
    std::uint64_t address;
    std::uint64_t size;
    bool local = false;

    [[nodiscard]] Place place(const Block& block) const { return {data, local ? block.lanes * 4 : 4}; }
};

/// The piece of memory that the first running thread addresses.
std::optional<Window> window_of(const Op& op, const Block& block, bool store) {
    const std::uint64_t address = block.address(op, block.first);
    const std::uint64_t high = op.space == ptx::Space::generic ? address >> 32 : 0;
    if (op.space == ptx::Space::shared || high == shared_window)
        return Window{.data = block.shared.data(), .address = high << 32, .size = block.shared.size()};
    if (op.space == ptx::Space::local || high == local_window)
        return Window{.data = block.local, .address = high << 32, .size = block.program->local_bytes, .local = true};
    const Region* region = region_at(block, address);
    if (region == nullptr || (store && !region->writable)) return std::nullopt;
    return Window{.data = region->data, .address = region->address, .size = region->size};
}

/// Fills Block::offsets, and returns whether every running thread makes a good access to the window.
template <bool Wide>
bool place_in(const Op& op, Block& block, Window window) {
    const std::uint32_t bytes = op.access_bytes();
    const std::uint64_t shift = op.offset - window.address;
    const Register low = block.in(op, 0);
    const Register high = block.in(op, 1);
    // Alignment is the address's, since wrapped memory may start anywhere.
    const U start = u(static_cast<std::uint32_t>(window.address));
    U largest = u(0);
    U bits = u(0);
    U far = u(0);
    for (std::size_t lane = block.begin, end = block.end; lane < end; lane += width) {
        const U active = hn::Load(du, &block.active[lane]);
        const U offset = load(low, lane) + u(static_cast<std::uint32_t>(shift));
        largest = hn::Max(largest, offset & active);
        bits = bits | ((offset + start) & active);
        if (Wide)
            far = far | (active & (load(high, lane) + u(static_cast<std::uint32_t>(shift >> 32)) -
                                   truth(offset < load(low, lane))));
        hn::Store(offset | hn::Not(active), du, &block.offsets[lane]);
    }
    const U wrong = truth(largest > u(static_cast<std::uint32_t>(window.size - bytes))) | (bits & u(bytes - 1)) | far;
    return hn::AllTrue(du, wrong == u(0));
}

/// Empty unless every running thread makes a good access to the same piece of memory.
std::optional<Window> resolve(const Op& op, Block& block, bool store) {
    const std::optional<Window> window = window_of(op, block, store);
    if (!window || window->size < op.access_bytes()) return std::nullopt;
    const bool narrow = op.space == ptx::Space::shared || op.space == ptx::Space::local;
    const bool inside = narrow ? place_in<false>(op, block, *window) : place_in<true>(op, block, *window);
    if (!inside) return std::nullopt;
    const U lanes = u(static_cast<std::uint32_t>(block.lanes));
    for (std::size_t lane = block.begin; window->local && lane < block.end; lane += width) {
        const U offset = hn::Load(du, &block.offsets[lane]);
        const U word = hn::ShiftRight<2>(offset) * lanes + hn::Iota(du, static_cast<std::uint32_t>(lane));
        hn::Store(pick(running(block, lane), hn::ShiftLeft<2>(word) | (offset & u(3)), offset), du,
                  &block.offsets[lane]);
    }
    return window;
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
    if (const std::optional<Window> window = resolve(op, block, false)) {
        gather(op, block, window->place(block), window->size * (window->local ? block.lanes : 1));
    } else {
        access_each(op, block, false);
    }
}

void store_memory(const Op& op, Block& block) {
    if (const std::optional<Window> window = resolve(op, block, true)) {
        scatter(op, block, window->place(block), MemoryOperand::data);
    } else {
        access_each(op, block, true);
    }
}

std::byte* place_writes(const Op& op, Block& block) {
    const std::optional<Window> window = resolve(op, block, true);
    return window ? window->data : nullptr;
}

/// Fills Block::offsets and returns true if every running thread is aligned and inside, as most are.
bool place_inside(const Op& op, Block& block, const SurfaceState& surface) {
    const ImageMemory& image = *surface.image;
    const std::uint32_t level = surface.level;
    const Register xs = block.in(op, ImageOperand::x);
    const Register ys = block.in(op, ImageOperand::x + 1);
    const Register zs = block.in(op, op.geometry == Geometry::d3 ? ImageOperand::x + 2 : ImageOperand::layer);
    const U start = u(image.offset[level]);
    const U row_pitch = u(image.row_pitch[level]);
    const U slice_pitch = u(image.slice_pitch[level]);
    std::array<U, 3> largest{u(0), u(0), u(0)};
    U bits = u(0);
    for (std::size_t lane = block.begin, end = block.end; lane < end; lane += width) {
        const U active = hn::Load(du, &block.active[lane]);
        const std::array<U, 3> at{load(xs, lane) & active, load(ys, lane) & active, load(zs, lane) & active};
        largest = {hn::Max(largest[0], at[0]), hn::Max(largest[1], at[1]), hn::Max(largest[2], at[2])};
        bits = bits | at[0];
        hn::Store((start + at[0] + at[1] * row_pitch + at[2] * slice_pitch) | hn::Not(active), du,
                  &block.offsets[lane]);
    }
    const std::uint32_t bytes = op.access_bytes();
    const U inside = truth(largest[0] < u(image.size[0][level] * image.format->texel_bytes() / bytes * bytes)) &
                     truth(largest[1] < u(image.size[1][level])) & truth(largest[2] < u(image.slices(level)));
    return hn::AllTrue(du, (hn::Not(inside) | (bits & u(bytes - 1))) == u(0));
}

/// The same for any coordinates. Empty if the access is wider than a row, so that no lane can take part.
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

void load_surface(const Op& op, Block& block) {
    for_each_handle(op, block, [&](std::size_t first, bool alone) HWY_ATTR {
        const SurfaceState& surface = surface_for(op, block, first, false);
        const bool inside = place_inside(op, block, surface);
        const std::optional<Place> place = inside ? Place{surface.image->data} : resolve_surface(op, block, surface);
        const bool gathered = place && alone;
        if (gathered) gather(op, block, *place, surface.image->bytes);
        for (std::size_t k = 0; k < op.elements && !(gathered && inside); ++k) {
            Register& result = block.out(op, k);
            result.index_mask = varying;
            block.for_active([&](std::size_t lane) {
                const bool absent = !place || block.offsets[lane] == no_offset;
                if (absent || !gathered) result.lanes[lane] = 0;
                if (absent || gathered) return;
                std::memcpy(&result.lanes[lane], place->data + block.offsets[lane] + k * op.element_bytes,
                            op.element_bytes);
            });
        }
    });
}

void store_surface(const Op& op, Block& block) {
    for_each_handle(op, block, [&](std::size_t first, bool /*alone*/) HWY_ATTR {
        const SurfaceState& surface = surface_for(op, block, first, true);
        const std::optional<Place> place =
            place_inside(op, block, surface) ? Place{surface.image->data} : resolve_surface(op, block, surface);
        if (place) scatter(op, block, *place, ImageOperand::data);
    });
}

MemoryHandlers select_memory() {
    return {.load = load_memory,
            .store = store_memory,
            .surface_load = load_surface,
            .surface_store = store_surface,
            .place_writes = place_writes,
            .place_inside = place_inside};
}

}  // namespace
}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texelink::cpu {

HWY_EXPORT(select_memory);
MemoryHandlers memory_handlers() { return HWY_DYNAMIC_DISPATCH(select_memory)(); }

}  // namespace texelink::cpu
#endif
