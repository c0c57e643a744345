#include "cpu/run/cost.hpp"

#include <algorithm>
#include <optional>

#include "cpu/run/scheduler.hpp"

namespace texelink::cpu {
namespace {

// Costs are counted in lane-wise ops on one lane, which take about a tenth of a nanosecond.
constexpr double cost_of_waking = 200'000;
constexpr double cost_of_starting_block = 1000;
constexpr double cost_of_other_op = 32;
/// Choosing an op takes as long as running it on this many lanes.
constexpr double lanes_of_dispatch = 32;

/// Of a thread that takes every branch. Empty if there is no bound: the code loops, calls, or prints.
std::optional<double> cost_of_thread(const Program& program) {
    double cost = 0;
    for (const BasicBlock& code : program.blocks) {
        const auto leads_back = [&](std::uint32_t target) { return program.blocks[target].rank <= code.rank; };
        if (std::ranges::any_of(code.targets, leads_back)) return std::nullopt;
        for (const Op& op : code.ops) {
            if (op.code == Opcode::print) return std::nullopt;
            const bool is_plain = op.code == Opcode::lanewise || op.code == Opcode::commit;
            cost += is_plain ? 1 : cost_of_other_op;
        }
    }
    return cost;
}

double count_of(Dim3 size) { return static_cast<double>(size.x) * size.y * size.z; }

}  // namespace

std::uint64_t threads_worth_waking(const Launch& launch) {
    const Program& program = *launch.program;
    const double blocks = launch.only_block ? 1 : count_of(launch.config.grid);
    // The checks take time in proportion to the memory that is bound.
    const std::optional<double> thread = launch.checked ? std::nullopt : cost_of_thread(program);
    if (!thread) return static_cast<std::uint64_t>(blocks);

    const double lanes = count_of(launch.config.block) + lanes_of_dispatch;
    const double bytes_to_clear = lanes * program.local_bytes + program.shared_bytes + launch.config.shared_bytes;
    const double cost = bytes_to_clear + blocks * (cost_of_starting_block + lanes * *thread);
    return static_cast<std::uint64_t>(std::min(blocks, cost / cost_of_waking));
}

}  // namespace texelink::cpu
