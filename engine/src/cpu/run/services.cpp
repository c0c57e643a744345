#include "cpu/run/services.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>

namespace texelink::cpu {

void read_clock(const Op& op, Block& block) {
    const auto now = static_cast<std::uint64_t>(
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
    block.out(op, 0).fill(static_cast<std::uint32_t>(now));
    block.out(op, 1).fill(static_cast<std::uint32_t>(now >> 32));
}

void run_fence(const Op& /*op*/, Block& /*block*/) { std::atomic_thread_fence(std::memory_order_seq_cst); }

void check_stack(const Op& op, Block& block) {
    block.for_active([&](std::size_t lane) {
        if (block.in(op, 0)[lane] <= block.program->local_bytes) return;
        block.fault(op.instruction, lane,
                    fmt::format("stack overflow: its calls need more than {} KiB", stack_bytes >> 10));
    });
}

void call_nothing(const Op& op, Block& block) {
    block.fault(
        op.instruction, block.first,
        fmt::format("it calls 0x{:x}, which is not a function with these parameters", block.wide(op, 0, block.first)));
}

}  // namespace texelink::cpu
