#include "cpu/checks/checker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cpu/checks/global_check.hpp"
#include "cpu/simd/ops.hpp"
#include "cpu/texture/image_ops.hpp"

namespace texelink::cpu {
namespace {

/// The largest cells of shared memory that no access splits have 2^this bytes.
unsigned shared_cell_shift(const Program& program) {
    std::uint32_t sizes = 4U | program.reserved_shared.offset | program.reserved_shared.size;
    for (const BasicBlock& code : program.blocks) {
        for (const Op& op : code.ops) {
            if (may_reach(op, ptx::Space::shared)) sizes |= op.element_bytes;
        }
    }
    return static_cast<unsigned>(std::countr_zero(sizes));
}

/// Fills Block::offsets for those threads that go to shared memory, and faults if one of them is misaligned or outside.
Range place_in_shared(const Op& op, Block& block) {
    Range bytes{.begin = block.shared.size(), .end = 0};
    std::fill(block.offsets.begin() + block.begin, block.offsets.begin() + block.end, no_offset);
    block.for_active([&](std::size_t lane) {
        if (space_of(op, block.address(op, lane)) != ptx::Space::shared) return;
        const Place place = locate(op, block, lane, op.memory != MemoryUse::read);
        const auto offset = static_cast<std::size_t>(place.data - block.shared.data());
        block.offsets[lane] = static_cast<std::uint32_t>(offset);
        bytes = {std::min(bytes.begin, offset), std::max(bytes.end, offset + op.access_bytes())};
    });
    return bytes;
}

/// Faults if a raw surface access moves another size than a texel. A GPU allows that, but it is seldom meant.
void check_texel_size(const Op& op, Block& block) {
    if (op.formatted) return;
    for_each_handle(op, block, [&](std::size_t lane, bool /*alone*/) {
        const ImageMemory& image = *surface_for(op, block, lane, op.access == Access::store).image;
        if (op.access_bytes() == image.format->texel_bytes()) return;
        block.fault(op.instruction, lane,
                    fmt::format("it {} {} bytes at a time, but a texel of {} has {}, as {}. A plain surface converts "
                                "nothing: use a type of the texel's size, or a typed surface",
                                verb(op, false), op.access_bytes(), image.name, image.format->texel_bytes(),
                                image.format->name));
    });
}

}  // namespace

void Checker::prepare(GlobalCheck* global, const Block& block) {
    global_ = global;
    watches_shared_ = watches_global_ = watches_fetches_ = false;
    if (!is_on()) return;
    trial_ = global->trial();
    claims_ = trial_ != nullptr ? &trial_->join() : nullptr;
    races_ = global->races();

    const auto is_watched = [&](const std::byte* data) { return global->watched().span_of(data).has_value(); };
    const auto memory_of = [](const Bound<TextureState>& texture) { return texture.state.image->data; };
    watches_shared_ = !block.shared.empty();
    watches_global_ = std::ranges::any_of(block.bindings->regions, is_watched, &Region::data);
    watches_fetches_ = std::ranges::any_of(block.bindings->textures, is_watched, memory_of);

    const unsigned cell_shift = watches_shared_ ? shared_cell_shift(*block.program) : 0;
    shared_.prepare(block, cell_shift);
    garbage_.prepare(block, cell_shift);
}

void Checker::begin_block(const Block& block) {
    if (!is_on()) return;
    // What the core's last block left there must not sway a finding.
    std::ranges::fill(block.shared, std::byte{0});
    shared_.begin_block();
    garbage_.begin_block(block);
    if (trial_ != nullptr) {
        trial_->begin_block(*claims_);
    } else {
        races_->begin_block(block.index);
    }
}

void Checker::before(const Op& op, Block& block) {
    if (op.memory >= MemoryUse::read) {
        access_memory(op, block);
        return;
    }
    if (garbage_.follows_values()) garbage_.compute(op, block);
    if (op.memory == MemoryUse::fence) {
        if (watches_shared_) shared_.fence(block);
        if (races_ != nullptr) races_->fence(op);
    } else if (op.access == Access::fetch) {
        if (watches_fetches_) fetch(op, block);
    } else if (op.access != Access::none) {
        check_texel_size(op, block);
        const auto touch = [&](const WatchedMemory::Piece& piece) { access_watched(op, block, piece); };
        global_->watched().for_each_piece(op, block, std::cref(touch));
    }
}

bool Checker::clear(const SharedLoads& loads, Block& block) {
    const std::optional<Reach> first = find_reach(loads.first_byte, block);
    if (!first) return false;
    const Range bytes{first->bytes.begin, first->bytes.end - 1 + loads.span};
    if (!garbage_.finds_all_written(loads, block, bytes)) return false;
    shared_.access(loads, block, bytes);
    return true;
}

void Checker::after(const Block& block) {
    if (races_ != nullptr) races_->after(block);
}

void Checker::access_memory(const Op& op, Block& block) {
    const std::optional<Reach> reach = find_reach(op, block);
    if (watches_shared_) {
        SharedReach shared;
        if (reach && reach->space == ptx::Space::shared) shared.bytes = reach->bytes;
        if (!reach && may_reach(op, ptx::Space::shared)) shared.bytes = place_in_shared(op, block);
        if (!shared.bytes.empty()) {
            if (op.memory != MemoryUse::read) shared.runs = find_runs(block, op.access_bytes(), runs_);
            shared_.access(op, block, shared);
        }
        if (op.strong) shared_.synchronize(op, block);
        garbage_.access(op, block, shared);
    }
    if (!watches_global_ || !may_reach(op, ptx::Space::global)) return;
    const auto touch = [&](const WatchedMemory::Piece& piece) { access_watched(op, block, piece); };
    global_->watched().for_each_piece(op, block, reach, std::cref(touch));
}

void Checker::access_watched(const Op& op, const Block& block, const WatchedMemory::Piece& piece) {
    if (trial_ != nullptr) {
        trial_->access(*claims_, op, piece, find_runs(block, piece.size, runs_));
    } else {
        races_->access(op, block, piece);
    }
}

void Checker::fetch(const Op& op, Block& block) {
    if (trial_ != nullptr) {
        trial_->fetch(op, block);
    } else {
        races_->fetch(op, block);
    }
}

}  // namespace texelink::cpu
