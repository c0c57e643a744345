#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "cpu/checks/checker.hpp"
#include "cpu/jit/router.hpp"
#include "cpu/simd/ops.hpp"

namespace texelink::cpu {

/// A launch, with all that it needs for as long as it runs.
struct Launch {
    std::shared_ptr<const Program> program;
    LaunchConfig config{};
    std::vector<std::byte> arguments{};
    Bindings bindings{};
    std::chrono::duration<double> timeout{};
    std::uint64_t interrupts = 0;  ///< The machine's count when this was queued.
    std::optional<Dim3> only_block{};
    /// If set, runs each op that reaches an image or memory, in its place.
    std::function<void(const Op&, Block&)> observer{};
    bool checked = false;
    /// Gets what the kernel has printed, block by block, when it ends.
    std::function<void(std::string_view)> print{};
};

/// Runs thread blocks, one at a time, on one core.
class Scheduler {
public:
    using Clock = std::chrono::steady_clock;

    /// The launch ends at the deadline, or when `interrupts` moves on. `global_check` is null unless it is checked.
    void prepare(const Launch& launch, Clock::time_point deadline, const std::atomic<std::uint64_t>& interrupts,
                 GlobalCheck* global_check);
    void run(Dim3 index);
    /// What the last block has printed, even if it faulted.
    std::string& printed() { return block_.printed; }

    /// If set, it is called before each look at the deadline and the interrupts.
    std::function<void()> on_time_check;

private:
    /// Threads that stand at the same place.
    struct Group {
        LaneMask lanes;
        std::uint32_t block;
        const BasicBlock* barrier =
            nullptr;  ///< The block at whose end they wait, for the block or a warp, if they do.
        bool yielded = false;
    };

    struct alignas(64) LaneGroup {
        std::array<std::uint32_t, group_lanes> lanes;
    };

    void fill_input(const Input& input, Register& slot) const;
    void prepare_registers(Slot count);
    Group take_next();
    /// Lets those threads go on from where they wait.
    void wake(const LaneMask& lanes);
    void release_barriers();
    void release_warps();
    [[noreturn]] void report_deadlock() const;
    void run_handlers(std::span<const Op> ops);
    /// Those of the basic block at that index.
    void run_ops(std::uint32_t index);
    /// Returns false if the group has to wait.
    bool arrive(const BasicBlock& code, const Group& group);
    void activate(const LaneMask& lanes);
    /// Runs a group until it ends, waits, or ought to let another go first.
    void advance(Group group);
    /// Parks those of the group's threads that leave it, and returns false if none goes on.
    bool follow(const BasicBlock& code, Group& group);
    bool branch(const BasicBlock& code, Group& group);
    /// The same as follow(), after a route.
    bool leave(const jit::Route& route, Group& group);
    [[nodiscard]] bool only_exits(std::uint32_t block) const;
    /// The lowest of the parked groups that could run.
    [[nodiscard]] std::uint32_t waiting_rank() const;
    void park(const Group& group);
    void check_time(const BasicBlock& code) const;

    const Launch* launch_ = nullptr;
    Clock::time_point deadline_;
    const std::atomic<std::uint64_t>* interrupts_ = nullptr;
    MaskHandlers masks_{};
    Block block_;
    LaneMask all_;
    LaneMask live_;
    LaneMask active_;
    std::vector<Group> groups_;
    Barriers barriers_;
    Checker checker_;
    const jit::Plan* plan_ = nullptr;
    jit::Runner runner_;
    jit::Router router_;
    std::uint32_t steps_ = 0;
    std::uint32_t switches_ = 0;
    std::uint32_t turn_ = 0;  ///< How much of its turn the running group has used.
    std::vector<std::pair<Slot, std::uint32_t>> block_inputs_;
    std::vector<Register> registers_;
    std::vector<LaneGroup> storage_;
    std::vector<LaneGroup> shared_;
    std::vector<LaneGroup> local_;
};

}  // namespace texelink::cpu
