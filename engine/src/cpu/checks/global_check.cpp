#include "cpu/checks/global_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/bits.hpp"
#include "cpu/checks/checks.hpp"
#include "cpu/simd/ops.hpp"
#include "cpu/texture/image_ops.hpp"

namespace texelink::cpu {
namespace {

constexpr std::size_t page_bytes = 1024;
constexpr std::size_t largest_cell = 16;

bool may_be_global(const Op& op) { return op.space == ptx::Space::global || op.space == ptx::Space::generic; }

/// Kernels test a value with a plain load before they swap it or take its maximum, and a stale one does no harm there.
bool may_be_peeked_at(const Op& op) {
    constexpr std::array accumulating{Atomic::add, Atomic::increment, Atomic::decrement, Atomic::bit_xor};
    return use_of(op) == MemoryUse::update && std::ranges::count(accumulating, op.atomic) == 0;
}

/// Whether an argument is a number from `first` to just before `first + count`.
bool has_argument(std::span<const std::byte> arguments, std::uint64_t first, std::uint64_t count) {
    for (std::size_t at = 0; at + 8 <= arguments.size(); at += 8) {
        if (read_bytes<std::uint64_t>(&arguments[at]) - first < count) return true;
    }
    return false;
}

}  // namespace

GlobalCheck::GlobalCheck(const Program& program, const Bindings& bindings, std::span<const std::byte> arguments) {
    bool writes_memory = false;
    bool writes_images = false;
    for (const BasicBlock& code : program.blocks) {
        for (const Op& op : code.ops) {
            if (use_of(op) >= MemoryUse::read) ops_.push_back(&op);
            writes_memory |= op.memory >= MemoryUse::write && may_be_global(op);
            writes_images |= op.access == Access::store;
        }
    }
    std::ranges::sort(ops_);
    for (const Region& region : bindings.regions) {
        if (!writes_memory || !region.writable) continue;
        const bool given = has_argument(arguments, region.address, region.size);
        watched_.push_back({.data = region.data, .size = region.size, .name = region.name, .follows_fetches = given});
    }
    for (const auto& [handle, surface] : bindings.surfaces) {
        if (!writes_images || !surface.writable) continue;
        const ImageMemory& image = *surface.image;
        if (watched(image.data) == nullptr)
            watched_.push_back({.data = image.data, .size = image.bytes, .name = image.name, .is_image = true});
        watched(image.data)->follows_fetches |= has_argument(arguments, handle, 1);
    }
}

GlobalCheck::Watched* GlobalCheck::watched(const std::byte* data) {
    const auto found = std::ranges::find(watched_, data, &Watched::data);
    return found != watched_.end() ? &*found : nullptr;
}

void GlobalCheck::begin_block(Dim3 index) {
    block_ = index;
    others_ = periods_.size();
    published_ = others_;
    fenced_ = others_;
    has_fenced_ = false;
    has_read_flag_ = false;
}

void GlobalCheck::before(const Op& op, Block& block) {
    if (op.memory == MemoryUse::fence && !op.within_block) {
        fenced_ = periods_.size();
        has_fenced_ = true;
    }
    if (use_of(op) < MemoryUse::read || watched_.empty()) return;
    running_op_ = static_cast<std::uint32_t>(std::ranges::lower_bound(ops_, &op) - ops_.begin());
    if (op.access == Access::fetch) {
        fetch(op, block);
    } else if (op.access != Access::none) {
        access_surface(op, block);
    } else if (may_be_global(op)) {
        access_memory(op, block);
    }
}

void GlobalCheck::after(const Block& block) {
    for (const auto& [conflict, size, before] : overwrites_) {
        const std::span now(conflict.memory->data + conflict.offset, size);
        if (!std::ranges::equal(now, std::span(before).first(size))) report(conflict, block);
    }
    overwrites_.clear();
}

// An access that is out of bounds is passed over, since the op itself is about to fault.
void GlobalCheck::access_memory(const Op& op, const Block& block) {
    const std::size_t size = op.access_bytes();
    // A compiler widens loads over padding and neighbours that it then ignores.
    const bool whole = op.memory != MemoryUse::read || op.wanted == low_mask(op.elements);
    const Region* region = nullptr;
    Watched* memory = nullptr;
    block.for_active([&](std::size_t lane) {
        const std::uint64_t address = block.address(op, lane);
        if (region == nullptr || address - region->address >= region->size) {
            region = space_of(op, address) == ptx::Space::global ? region_at(block, address) : nullptr;
            memory = region != nullptr ? watched(region->data) : nullptr;
        }
        if (memory == nullptr) return;
        const std::size_t offset = address - region->address;
        if (offset + size > memory->size || address % size != 0) return;
        if (whole) touch(*memory, offset, size, lane, block);
        for (std::size_t k = 0; !whole && k < op.elements; ++k) {
            if ((op.wanted >> k & 1) != 0) touch(*memory, offset + k * op.element_bytes, op.element_bytes, lane, block);
        }
    });
}

void GlobalCheck::access_surface(const Op& op, Block& block) {
    for_each_handle(op, block, [&](std::size_t first, bool /*alone*/) {
        const SurfaceState& surface = surface_for(op, block, first, op.access == Access::store);
        Watched* memory = watched(surface.image->data);
        if (memory == nullptr) return;
        const std::size_t size = access_size(op, *surface.image);
        if (!op.formatted && memory_handlers().place_inside(op, block, surface)) {
            block.for_active([&](std::size_t lane) { touch(*memory, block.offsets[lane], size, lane, block); });
            return;
        }
        block.for_active([&](std::size_t lane) {
            if (const std::byte* place = locate_texel(op, block, lane, surface))
                touch(*memory, static_cast<std::size_t>(place - memory->data), size, lane, block);
        });
    });
}

void GlobalCheck::fetch(const Op& op, Block& block) {
    for_each_handle(op, block, [&](std::size_t first, bool /*alone*/) {
        const TextureState texture = texture_for(op, block, first);
        Watched* memory = watched(texture.image->data);
        if (memory == nullptr || !memory->follows_fetches) return;
        const std::size_t size = texture.image->format->texel_bytes();
        block.for_active([&](std::size_t lane) {
            for (const auto& [offset, weight] : fetch_stages(op, block, texture, lane).taps) {
                const bool counts = weight != 0 || op.fetch == Fetch::gather;
                if (counts && offset + size <= memory->size) touch(*memory, offset, size, lane, block);
            }
        });
    });
}

GlobalCheck::Touch GlobalCheck::new_touch(std::size_t lane) {
    if (periods_.size() == fenced_) periods_.push_back({block_});
    constexpr std::uint32_t op_mask = (1U << Touch::op_bits) - 1;
    constexpr std::uint32_t lane_mask = (1U << Touch::lane_bits) - 1;
    return {.period = static_cast<std::uint32_t>(periods_.size()),
            .op = running_op_ & op_mask,
            .lane = static_cast<std::uint32_t>(lane) & lane_mask};
}

void GlobalCheck::touch(Watched& memory, std::size_t offset, std::size_t size, std::size_t lane, const Block& block) {
    const Op& op = *ops_[running_op_];
    const bool reads = use_of(op) == MemoryUse::read;
    if (op.strong) synchronize(op, memory.data + offset);
    if (memory.pages.empty()) memory.pages.resize(divide_up(memory.size, page_bytes));
    memory.follows_fetches |= !reads;

    const auto shift = static_cast<unsigned>(std::countr_zero(offset | size | largest_cell));
    Conflict access{.earlier = {}, .now = new_touch(lane), .memory = &memory, .offset = offset};
    while (access.offset < offset + size) {
        Page& page = memory.pages[access.offset / page_bytes];
        if (page.cells.empty() || shift < page.cell_shift) page.divide(shift);
        Cell& cell = page.cells[access.offset % page_bytes >> page.cell_shift];
        const std::size_t cell_size = std::size_t{1} << page.cell_shift;
        if (!reads && cell.write.period == 0 && is_ordered(cell.read)) {
            cell.write = access.now;  // As most stores are: the first to their place.
        } else if (reads) {
            read(cell, access, block);
        } else {
            write(cell, access, cell_size, block);
        }
        access.offset += cell_size;
    }
}

void GlobalCheck::Page::divide(unsigned shift) {
    std::vector<Cell> finer(page_bytes >> shift);
    for (std::size_t i = 0; !cells.empty() && i < finer.size(); ++i) finer[i] = cells[i >> (cell_shift - shift)];
    cells = std::move(finer);
    cell_shift = shift;
}

void GlobalCheck::synchronize(const Op& op, const std::byte* place) {
    if (op.wanted != 0 && flags_.contains(place)) has_read_flag_ = true;
    if (use_of(op) == MemoryUse::read || !has_fenced_) return;
    flags_.insert(place);
    for (; published_ < fenced_; ++published_) periods_[published_].published = true;
}

void GlobalCheck::read(Cell& cell, const Conflict& access, const Block& block) const {
    const Op& op = *ops_[running_op_];
    if (op.access == Access::fetch && cell.write.period != 0) {
        const ptx::Location& store = ops_[cell.write.op]->instruction->location;
        block.fault(
            op.instruction, access.now.lane,
            fmt::format(
                "it samples a texel of {} that this launch wrote at {}; a GPU may give the old value or the new",
                access.memory->name, block.program->module->describe(store)));
    }
    if (races(cell.write, op)) report(access.with(cell.write), block);
    if (is_ordered(cell.read)) cell.read = access.now;
}

void GlobalCheck::write(Cell& cell, const Conflict& access, std::size_t size, const Block& block) {
    const Op& op = *ops_[running_op_];
    if (races(cell.read, op)) report(access.with(cell.read), block);
    const Op& earlier = *ops_[cell.write.op];
    if (races(cell.write, op)) {
        if (use_of(op) != MemoryUse::write || use_of(earlier) != MemoryUse::write)
            report(access.with(cell.write), block);
        Overwrite& overwrite = overwrites_.emplace_back(Overwrite{access.with(cell.write), size, {}});
        std::copy_n(access.memory->data + access.offset, size, overwrite.before.begin());
        return;
    }
    // An atomic must not hide this block's plain store from later blocks. Nor does it order this block after the
    // atomics of others, unless the block looks at its result.
    const bool hides_store = op.strong && cell.write.period > others_ && !earlier.strong;
    const bool is_blind = !is_ordered(cell.write) && op.wanted == 0;
    if (!hides_store && !is_blind) cell.write = access.now;
}

/// Whether the touch, if there is one, comes before what the running block does now.
bool GlobalCheck::is_ordered(Touch earlier) const {
    if (earlier.period == 0 || earlier.period > others_) return true;
    return has_read_flag_ && (periods_[earlier.period - 1].published || ops_[earlier.op]->strong);
}

/// One of the two writes.
bool GlobalCheck::races(Touch earlier, const Op& op) const {
    if (is_ordered(earlier)) return false;
    const Op& other = *ops_[earlier.op];
    if (other.strong && op.strong) return false;
    if (use_of(op) == MemoryUse::read) return !may_be_peeked_at(other);
    return use_of(other) != MemoryUse::read || !may_be_peeked_at(op);
}

void GlobalCheck::report(const Conflict& conflict, const Block& block) const {
    const Op& op = *ops_[conflict.now.op];
    const Op& other = *ops_[conflict.earlier.op];
    const Dim3 index = periods_[conflict.earlier.period - 1].block;
    const std::string place = conflict.memory->is_image ? "a texel" : fmt::format("byte {}", conflict.offset);
    block.fault(
        op.instruction, conflict.now.lane,
        fmt::format("a race between blocks: it {} {} of {}, which {} of block ({}, {}, {}) {} at {}; a GPU runs "
                    "blocks in any order",
                    verb(op, false), place, conflict.memory->name, block.thread_name(conflict.earlier.lane), index.x,
                    index.y, index.z, verb(other, true), block.program->module->describe(other.instruction->location)));
}

}  // namespace texelink::cpu
