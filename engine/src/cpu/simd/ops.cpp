#include "cpu/simd/ops.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <cfenv>
#include <cstring>

#include "base/bits.hpp"
#include "base/platform.hpp"
#include "cpu/run/atomics.hpp"
#include "cpu/run/lane_count.hpp"

namespace texelink::cpu {
namespace {

int host_mode(Rounding rounding) {
    switch (rounding) {
    case Rounding::zero: return FE_TOWARDZERO;
    case Rounding::down: return FE_DOWNWARD;
    case Rounding::up: return FE_UPWARD;
    case Rounding::nearest_even: break;
    }
    return FE_TONEAREST;
}

std::string nearest_region(const Block& block, std::uint64_t address) {
    constexpr std::uint64_t near = 1ULL << 24;
    for (const Region& region : block.bindings->regions) {
        if (address - region.address + near < region.size + 2 * near) {
            return fmt::format("; it is at byte {} of {}, which has {}",
                               static_cast<std::int64_t>(address - region.address), region.name, region.size);
        }
    }
    return address < near ? "; it looks like a null pointer" : "";
}

}  // namespace

void limit_simd_target() {
    const std::string name = platform::environment("TEXELINK_SIMD");
    // A better target has a lower bit.
    if (name == "avx2") {
        hwy::DisableTargets(HWY_AVX2 - 1);
    } else if (name == "portable") {
        hwy::DisableTargets(HWY_EMU128 - 1);
    } else if (!name.empty()) {
        throw Error(ErrorCode::invalid_argument, fmt::format("TEXELINK_SIMD is '{}', and not avx2 or portable", name));
    }
}

void run_rounded(const Op& op, Block& block) {
    // The compiler cannot move arithmetic out of a call through a pointer.
    const Handler run = lanewise_handler(op.lanewise);
    std::fesetround(host_mode(op.rounding));
    run(op, block);
    std::fesetround(FE_TONEAREST);
}

void run_scalar(const Op& op, Block& block) {
    const auto evaluate = [&](std::size_t lane) {
        Operands operands{};
        for (std::size_t i = 0; i < op.inputs; i += 2) {
            operands[i / 2] = block.wide(op, i, lane);
        }
        return op.scalar(operands, op);
    };
    Register& low = block.out(op, 0);
    Register& high = block.out(op, 1);
    std::size_t index_mask = 0;
    for (std::size_t i = 0; i < op.inputs; ++i) index_mask |= block.in(op, i).index_mask;
    if (index_mask == 0) {
        const std::uint64_t result = evaluate(0);
        low.fill(static_cast<std::uint32_t>(result));
        high.fill(static_cast<std::uint32_t>(result >> 32));
        return;
    }
    count_lanes(op, block);
    low.index_mask = high.index_mask = varying;
    block.for_active([&](std::size_t lane) {
        const std::uint64_t result = evaluate(lane);
        low.lanes[lane] = static_cast<std::uint32_t>(result);
        high.lanes[lane] = static_cast<std::uint32_t>(result >> 32);
    });
}

const Region* region_at(const Block& block, std::uint64_t address) {
    for (const Region& region : block.bindings->regions) {
        if (address - region.address < region.size) return &region;
    }
    return nullptr;
}

Place locate(const Op& op, const Block& block, std::size_t lane, std::uint64_t address, bool store) {
    const std::uint32_t bytes = op.access_bytes();
    const auto fault = [&](const std::string& what) {
        block.fault(op.instruction, lane, fmt::format("a {}-byte {} {}", bytes, store ? "store" : "load", what));
    };
    if (address % bytes != 0) fault(fmt::format("at 0x{:x} is misaligned", address));

    if (const ptx::Space space = space_of(op, address); space != ptx::Space::global) {
        const bool shared = space == ptx::Space::shared;
        const std::size_t offset = address & low_mask(32);
        const std::size_t size = shared ? block.shared.size() : block.program->local_bytes;
        if (offset + bytes > size) {
            fault(fmt::format("at byte {} is outside the {} bytes of {} memory", sign_extend(offset, 32), size,
                              shared ? "shared" : "local"));
        }
        if (shared) return {&block.shared[offset]};
        return {block.local + (offset / 4 * block.lanes + lane) * 4 + offset % 4, block.lanes * 4};
    }
    const Region* region = region_at(block, address);
    if (region == nullptr || address - region->address + bytes > region->size) {
        fault(fmt::format("at 0x{:x} is outside the memory that this pass holds{}", address,
                          nearest_region(block, address)));
    }
    if (store && !region->writable) fault(fmt::format("goes to {}, which this pass may only read", region->name));
    return {region->data + (address - region->address)};
}

void access_each(const Op& op, Block& block, bool store) {
    count_lanes(op, block);
    for (std::size_t i = 0; i < op.outputs; ++i) block.out(op, i).index_mask = varying;
    block.for_active([&](std::size_t lane) {
        const Place place = locate(op, block, lane, store);
        for (std::size_t i = 0; i < op.elements; ++i) {
            const std::size_t at = i * op.element_bytes;
            std::byte* data = place.data + at / 4 * place.word_stride + at % 4;
            std::uint32_t value = store ? block.in(op, MemoryOperand::data + i)[lane] : 0;
            if (store) {
                store_plainly(data, value, op.element_bytes);
            } else {
                std::memcpy(&value, data, op.element_bytes);
                block.out(op, i).lanes[lane] = value;
            }
        }
    });
}

}  // namespace texelink::cpu
