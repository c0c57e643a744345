#include "cpu/checks/reach.hpp"

#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/checks/reach.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {
namespace {

/// Whether every running thread's address is less than 2^32 past `start`.
bool all_near(const Op& op, const Block& block, std::uint64_t start) {
    const std::uint64_t shift = op.offset - start;
    const Register low = block.in(op, MemoryOperand::address);
    const Register high = block.in(op, MemoryOperand::address + 1);
    const U low_shift = u(static_cast<std::uint32_t>(shift));
    const U high_shift = u(static_cast<std::uint32_t>(shift >> 32));
    U far = u(0);
    for (std::size_t lane = block.begin; lane < block.end; lane += width) {
        const U carry = truth(load(low, lane) + low_shift < low_shift);
        far = far | ((load(high, lane) + high_shift - carry) & hn::Load(du, &block.active[lane]));
    }
    return hn::AllTrue(du, far == u(0));
}

/// Fills Block::offsets for memory of `size` bytes at `start`. Empty unless all are aligned and inside.
Range place_lanes(const Op& op, Block& block, std::uint64_t start, std::uint64_t size) {
    const bool is_narrow = op.space == ptx::Space::shared || op.space == ptx::Space::local;
    if (!is_narrow && !all_near(op, block, start)) return {};
    const Register low = block.in(op, MemoryOperand::address);
    const U shift = u(static_cast<std::uint32_t>(op.offset));
    const U base = u(static_cast<std::uint32_t>(start));
    U lowest = u(no_offset);
    U highest = u(0);
    U bits = u(0);
    for (std::size_t lane = block.begin, end = block.end; lane < end; lane += width) {
        const U active = hn::Load(du, &block.active[lane]);
        const U address = load(low, lane) + shift;
        const U offset = (address - base) | hn::Not(active);
        lowest = hn::Min(lowest, offset);
        highest = hn::Max(highest, offset & active);
        bits = bits | (address & active);
        hn::Store(offset, du, &block.offsets[lane]);
    }
    const Range bytes{hn::GetLane(hn::MinOfLanes(du, lowest)),
                      std::size_t{hn::GetLane(hn::MaxOfLanes(du, highest))} + op.access_bytes()};
    const bool aligned = hn::AllTrue(du, (bits & u(op.access_bytes() - 1)) == u(0));
    return aligned && bytes.end <= std::min<std::uint64_t>(size, no_offset - 1) ? bytes : Range{};
}

std::size_t list_runs(const Block& block, std::uint32_t size, RunStorage& storage) {
    // Each lane is compared with the next, so the last needs one after it.
    HWY_ALIGN std::array<std::uint32_t, max_lanes + 1> offsets;
    const std::size_t lanes = block.end - block.begin;
    std::copy_n(&block.offsets[block.begin], lanes, offsets.begin());
    offsets[lanes] = no_offset;

    std::size_t count = 0;
    std::size_t first = 0;
    for (std::size_t lane = 0; lane < lanes; lane += width) {
        const U own = hn::Load(du, &offsets[lane]);
        const U next = hn::LoadU(du, &offsets[lane + 1]);
        const M adjoins = hn::AndNot(hn::Or(own == u(no_offset), next == u(no_offset)), next == own + u(size));
        std::array<std::uint8_t, 8> ends{};
        hn::StoreMaskBits(du, hn::Not(hn::Or(adjoins, next == own)), ends.data());
        for (auto left = std::bit_cast<std::uint64_t>(ends); left != 0; left &= left - 1) {
            const std::size_t last = lane + static_cast<std::size_t>(std::countr_zero(left));
            if (offsets[last] != no_offset) {
                storage[count] = {{offsets[first], std::size_t{offsets[last]} + size}, last + 1 - first};
                ++count;
            }
            first = last + 1;
        }
    }
    return count;
}

}  // namespace
}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texelink::cpu {

HWY_EXPORT(place_lanes);
HWY_EXPORT(list_runs);

std::optional<Reach> find_reach(const Op& op, Block& block) {
    const std::uint64_t address = block.address(op, block.first);
    const ptx::Space space = space_of(op, address);
    const Region* region = nullptr;
    std::uint64_t start = address & ~low_mask(32);
    std::uint64_t size = space == ptx::Space::shared ? block.shared.size() : block.program->local_bytes;
    if (space == ptx::Space::global) {
        region = region_at(block, address);
        if (region == nullptr) return std::nullopt;
        start = region->address;
        size = region->size;
    }
    const Range bytes = HWY_DYNAMIC_DISPATCH(place_lanes)(op, block, start, size);
    if (bytes.empty()) return std::nullopt;
    return Reach{.space = space, .region = region, .bytes = bytes};
}

std::span<const Run> find_runs(const Block& block, std::size_t size, RunStorage& storage) {
    return std::span(storage).first(HWY_DYNAMIC_DISPATCH(list_runs)(block, static_cast<std::uint32_t>(size), storage));
}

}  // namespace texelink::cpu
#endif
