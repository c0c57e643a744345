#include "cpu/checks/block_races.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/bits.hpp"
#include "cpu/texture/image_ops.hpp"

namespace texelink::cpu {
namespace {

constexpr std::size_t page_bytes = 1024;
constexpr std::size_t largest_cell = 16;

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

BlockRaces::BlockRaces(const Program& program, const Bindings& bindings, std::span<const std::byte> arguments,
                       const WatchedMemory& watched)
    : watched_(watched), notes_(watched.spans().size()) {
    for (const BasicBlock& code : program.blocks) {
        for (const Op& op : code.ops) {
            if (use_of(op) >= MemoryUse::read) ops_.push_back(&op);
        }
    }
    std::ranges::sort(ops_);
    const auto follow_fetches = [&](const std::byte* data) {
        if (const std::optional<std::size_t> span = watched.span_of(data)) notes_[*span].follows_fetches = true;
    };
    for (const Region& region : bindings.regions) {
        if (region.writable && has_argument(arguments, region.address, region.size)) follow_fetches(region.data);
    }
    for (const auto& [handle, surface] : bindings.surfaces) {
        if (surface.writable && has_argument(arguments, handle, 1)) follow_fetches(surface.image->data);
    }
}

void BlockRaces::begin_block(Dim3 index) {
    block_ = index;
    others_ = periods_.size();
    published_ = others_;
    fenced_ = others_;
    has_fenced_ = false;
    has_read_flag_ = false;
}

void BlockRaces::fence(const Op& op) {
    if (op.within_block) return;
    fenced_ = periods_.size();
    has_fenced_ = true;
}

void BlockRaces::access(const Op& op, const Block& block, const Piece& piece) {
    set_running(op);
    const bool whole = op.memory != MemoryUse::read || op.wanted == low_mask(op.elements);
    const std::size_t part = whole ? piece.size : op.element_bytes;
    for (std::size_t lane = block.begin; lane < block.end; ++lane) {
        if (block.offsets[lane] == no_offset) continue;
        for (std::size_t byte = 0; byte < piece.size; byte += part) {
            if (whole || is_used(op, byte)) touch(piece, piece.start + block.offsets[lane] + byte, part, lane, block);
        }
    }
}

void BlockRaces::fetch(const Op& op, Block& block) {
    set_running(op);
    for_each_handle(op, block, [&](std::size_t first, bool /*alone*/) {
        const TextureState texture = texture_for(op, block, first);
        const ImageMemory& image = *texture.image;
        const std::optional<Piece> piece = watched_.piece_of(image, image.format->texel_bytes());
        if (!piece || !notes_[piece->span].follows_fetches) return;
        block.for_active([&](std::size_t lane) {
            for (const auto& [offset, weight] : fetch_stages(op, block, texture, lane).taps) {
                const bool counts = weight != 0 || op.fetch == Fetch::gather;
                if (counts && offset + piece->size <= image.bytes)
                    touch(*piece, piece->start + offset, piece->size, lane, block);
            }
        });
    });
}

void BlockRaces::after(const Block& block) {
    for (auto& [conflict, piece, size, before] : overwrites_) {
        conflict.piece = &piece;
        const std::span now(place_of(piece, conflict.offset), size);
        if (!std::ranges::equal(now, std::span(before).first(size))) report(conflict, block);
    }
    overwrites_.clear();
}

void BlockRaces::set_running(const Op& op) {
    running_op_ = static_cast<std::uint32_t>(std::ranges::lower_bound(ops_, &op) - ops_.begin());
}

BlockRaces::Touch BlockRaces::new_touch(std::size_t lane) {
    if (periods_.size() == fenced_) periods_.push_back({block_});
    constexpr std::uint32_t op_mask = (1U << Touch::op_bits) - 1;
    constexpr std::uint32_t lane_mask = (1U << Touch::lane_bits) - 1;
    return {.period = static_cast<std::uint32_t>(periods_.size()),
            .op = running_op_ & op_mask,
            .lane = static_cast<std::uint32_t>(lane) & lane_mask};
}

void BlockRaces::touch(const Piece& piece, std::size_t offset, std::size_t size, std::size_t lane, const Block& block) {
    const Op& op = *ops_[running_op_];
    const bool reads = use_of(op) == MemoryUse::read;
    if (op.strong) synchronize(op, place_of(piece, offset));
    Notes& notes = notes_[piece.span];
    if (notes.pages.empty()) notes.pages.resize(divide_up(watched_.spans()[piece.span].size, page_bytes));
    notes.follows_fetches |= !reads;

    const auto shift = static_cast<unsigned>(std::countr_zero(offset | size | largest_cell));
    Conflict access{.earlier = {}, .now = new_touch(lane), .piece = &piece, .offset = offset};
    while (access.offset < offset + size) {
        Page& page = notes.pages[access.offset / page_bytes];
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

void BlockRaces::Page::divide(unsigned shift) {
    std::vector<Cell> finer(page_bytes >> shift);
    for (std::size_t i = 0; !cells.empty() && i < finer.size(); ++i) finer[i] = cells[i >> (cell_shift - shift)];
    cells = std::move(finer);
    cell_shift = shift;
}

void BlockRaces::synchronize(const Op& op, const std::byte* place) {
    if (op.wanted != 0 && flags_.contains(place)) has_read_flag_ = true;
    if (use_of(op) == MemoryUse::read || !has_fenced_) return;
    flags_.insert(place);
    for (; published_ < fenced_; ++published_) periods_[published_].published = true;
}

void BlockRaces::read(Cell& cell, const Conflict& access, const Block& block) const {
    const Op& op = *ops_[running_op_];
    if (op.access == Access::fetch && cell.write.period != 0) {
        const ptx::Location& store = ops_[cell.write.op]->instruction->location;
        block.fault(
            op.instruction, access.now.lane,
            fmt::format(
                "it samples a texel of {} that this launch wrote at {}; a GPU may give the old value or the new",
                access.piece->name, block.program->module->describe(store)));
    }
    if (races(cell.write, op)) report(access.with(cell.write), block);
    if (is_ordered(cell.read)) cell.read = access.now;
}

void BlockRaces::write(Cell& cell, const Conflict& access, std::size_t size, const Block& block) {
    const Op& op = *ops_[running_op_];
    if (races(cell.read, op)) report(access.with(cell.read), block);
    const Op& earlier = *ops_[cell.write.op];
    if (races(cell.write, op)) {
        if (use_of(op) != MemoryUse::write || use_of(earlier) != MemoryUse::write)
            report(access.with(cell.write), block);
        Overwrite& overwrite = overwrites_.emplace_back(Overwrite{access.with(cell.write), *access.piece, size, {}});
        std::copy_n(place_of(*access.piece, access.offset), size, overwrite.before.begin());
        return;
    }
    // An atomic must not hide this block's plain store from later blocks. Nor does it order this block after the
    // atomics of others, unless the block looks at its result.
    const bool hides_store = op.strong && cell.write.period > others_ && !earlier.strong;
    const bool is_blind = !is_ordered(cell.write) && op.wanted == 0;
    if (!hides_store && !is_blind) cell.write = access.now;
}

/// Whether the touch, if there is one, comes before what the running block does now.
bool BlockRaces::is_ordered(Touch earlier) const {
    if (earlier.period == 0 || earlier.period > others_) return true;
    return has_read_flag_ && (periods_[earlier.period - 1].published || ops_[earlier.op]->strong);
}

/// One of the two writes.
bool BlockRaces::races(Touch earlier, const Op& op) const {
    if (is_ordered(earlier)) return false;
    const Op& other = *ops_[earlier.op];
    if (other.strong && op.strong) return false;
    if (use_of(op) == MemoryUse::read) return !may_be_peeked_at(other);
    return use_of(other) != MemoryUse::read || !may_be_peeked_at(op);
}

void BlockRaces::report(const Conflict& conflict, const Block& block) const {
    const Op& op = *ops_[conflict.now.op];
    const Op& other = *ops_[conflict.earlier.op];
    const Dim3 index = periods_[conflict.earlier.period - 1].block;
    const Piece& piece = *conflict.piece;
    const std::string place = piece.is_image ? "a texel" : fmt::format("byte {}", conflict.offset - piece.origin);
    block.fault(
        op.instruction, conflict.now.lane,
        fmt::format("a race between blocks: it {} {} of {}, which {} of block ({}, {}, {}) {} at {}; a GPU runs "
                    "blocks in any order",
                    verb(op, false), place, piece.name, block.thread_name(conflict.earlier.lane), index.x, index.y,
                    index.z, verb(other, true), block.program->module->describe(other.instruction->location)));
}

}  // namespace texelink::cpu
