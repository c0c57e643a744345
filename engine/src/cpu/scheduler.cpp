#include "cpu/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/bits.hpp"
#include "cpu/warp.hpp"

namespace texelink::cpu {
namespace {

using End = BasicBlock::End;

/// After this many backward jumps a group lets the others run, in case it is waiting for one of them.
constexpr std::uint32_t yield_interval = 1024;

std::uint32_t along(Dim3 value, std::uint32_t axis) { return std::array{value.x, value.y, value.z}[axis]; }

bool varies(const Input& input) {
    return input.kind == Input::Kind::thread || input.kind == Input::Kind::lane || input.kind == Input::Kind::warp;
}

}  // namespace

void Scheduler::fill_input(const Input& input, Register& slot) const {
    const LaunchConfig& config = launch_->config;
    const auto each_lane = [&](std::uint32_t step, std::uint32_t count) {
        slot.index_mask = count == 1 ? 0 : varying;
        for (std::uint32_t lane = 0; lane < block_.lanes; ++lane) slot.lanes[lane] = lane / step % count;
    };
    std::uint32_t value = 0;
    switch (input.kind) {
    case Input::Kind::thread:
        each_lane(along({1, config.block.x, config.block.x * config.block.y}, input.value),
                  along(config.block, input.value));
        return;
    case Input::Kind::lane: each_lane(1, 32); return;
    case Input::Kind::warp: each_lane(32, 32); return;
    case Input::Kind::constant: value = input.value; break;
    case Input::Kind::parameter:
        std::memcpy(&value, &launch_->arguments[input.value],
                    std::min(sizeof value, launch_->arguments.size() - input.value));
        break;
    case Input::Kind::block: break;
    case Input::Kind::block_size: value = along(config.block, input.value); break;
    case Input::Kind::grid_size: value = along(config.grid, input.value); break;
    case Input::Kind::dynamic_shared_offset: value = launch_->program->shared_bytes; break;
    case Input::Kind::dynamic_shared_size: value = config.shared_bytes; break;
    }
    slot.fill(value);
}

void Scheduler::prepare(const Launch& launch, Clock::time_point deadline,
                        const std::atomic<std::uint64_t>& interrupts) {
    const Program& program = *launch.program;
    const Dim3 size = launch.config.block;
    const std::size_t threads = std::size_t{size.x} * size.y * size.z;
    launch_ = &launch;
    deadline_ = deadline;
    interrupts_ = &interrupts;
    masks_ = mask_handlers();
    block_.program = &program;
    block_.bindings = &launch.bindings;
    block_.config = launch.config;
    block_.lanes = round_up<std::size_t>(threads, 32);
    all_ = active_ = {};
    for (std::size_t lane = 0; lane < threads; ++lane) all_.add(lane);

    // The spare group keeps slots from lying a power of two apart, where loads would wait on unrelated stores.
    const std::size_t stride = block_.lanes / group_lanes + 1;
    const auto groups_for = [&](Slot slot) {
        return slot < program.inputs.size() && !varies(program.inputs[slot]) ? 1 : stride;
    };
    std::size_t total = 0;
    for (Slot slot = 0; slot < program.slots; ++slot) total += groups_for(slot);
    storage_.assign(total, {});
    registers_.clear();
    block_inputs_.clear();
    total = 0;
    for (Slot slot = 0; slot < program.slots; total += groups_for(slot++)) {
        registers_.push_back({storage_[total].lanes.data()});
        if (slot >= program.inputs.size()) continue;
        fill_input(program.inputs[slot], registers_.back());
        if (program.inputs[slot].kind == Input::Kind::block)
            block_inputs_.emplace_back(slot, program.inputs[slot].value);
    }
    block_.registers = registers_.data();

    const std::size_t shared_bytes = std::size_t{program.shared_bytes} + launch.config.shared_bytes;
    shared_.assign(shared_bytes / sizeof(LaneGroup) + 1, {});
    local_.resize(program.local_bytes * block_.lanes / sizeof(LaneGroup) + 1);
    block_.shared = std::as_writable_bytes(std::span(shared_)).first(shared_bytes);
    block_.local = std::as_writable_bytes(std::span(local_)).data();
}

void Scheduler::run(Dim3 index) {
    block_.index = index;
    for (const auto& [slot, axis] : block_inputs_) registers_[slot].fill(along(index, axis));
    if (++steps_ % 64 == 0) check_time(launch_->program->blocks[0]);
    live_ = all_;
    groups_.clear();
    advance({all_, 0, nullptr, 0, false});
    while (!groups_.empty()) advance(take_next());
}

void Scheduler::check_time(const BasicBlock& code) const {
    if (interrupts_->load(std::memory_order_relaxed) != launch_->interrupts)
        block_.fault(code.instruction, block_.first, "interrupted", ErrorCode::timeout);
    if (Clock::now() < deadline_) return;
    block_.fault(code.instruction, block_.first,
                 fmt::format("still running after the time-out of {} s", launch_->timeout.count()), ErrorCode::timeout);
}

// A thread that has exited counts as having arrived.
void Scheduler::release_barrier() {
    for (const Group& group : groups_) {
        if (group.barrier->end != End::warp) continue;
        block_.fault(group.barrier->instruction, group.lanes.first(),
                     fmt::format("deadlock: it waits for the lanes of mask 0x{:08x}, but some of them wait elsewhere",
                                 block_.posts[group.lanes.first()].members));
    }
    if (groups_.size() == 1) {
        groups_[0].barrier = nullptr;
        return;
    }
    std::vector<Group> waiting;
    waiting.swap(groups_);
    const Group first = waiting[0];
    for (Group& group : waiting) {
        if (group.barrier_number != first.barrier_number) {
            block_.fault(group.barrier->instruction, group.lanes.first(),
                         fmt::format("deadlock: it waits at barrier {}, while other threads wait at barrier {} at {}",
                                     group.barrier_number, first.barrier_number,
                                     block_.program->module->describe(first.barrier->instruction->location)));
        }
        group.barrier = nullptr;
        park(group);
    }
}

void Scheduler::release_warps() {
    const auto at_warp = [](const Group& group) { return group.barrier != nullptr && group.barrier->end == End::warp; };
    if (std::ranges::none_of(groups_, at_warp)) return;
    LaneMask waiting;
    for (const Group& group : groups_) {
        if (at_warp(group)) waiting.add(group.lanes);
    }
    const LaneMask met = meet_in_warps(block_, waiting, live_);
    for (std::size_t i = groups_.size(); i-- > 0;) {
        Group going{groups_[i].lanes, groups_[i].block, nullptr, 0, false};
        groups_[i].lanes.remove(met);
        going.lanes.remove(groups_[i].lanes);
        if (!going.lanes.none()) park(going);
    }
    std::erase_if(groups_, [](const Group& group) { return group.lanes.none(); });
}

Scheduler::Group Scheduler::take_next() {
    release_warps();
    const auto priority = [&](const Group& group) {
        return std::tuple(group.barrier != nullptr, group.yielded, block_.program->blocks[group.block].rank);
    };
    auto next = std::ranges::min_element(groups_, {}, priority);
    if (next->barrier != nullptr || next->yielded) {
        if (next->barrier != nullptr) release_barrier();
        for (Group& group : groups_) group.yielded = false;
        next = std::ranges::min_element(groups_, {}, priority);
    }
    const Group group = *next;
    *next = groups_.back();
    groups_.pop_back();
    return group;
}

void Scheduler::activate(const LaneMask& lanes) {
    block_.whole = lanes == live_;
    if (lanes == active_) return;
    active_ = lanes;
    block_.first = lanes.first();
    block_.begin = block_.first / group_lanes * group_lanes;
    block_.end = round_up(lanes.last() + 1, group_lanes);
    masks_.expand(lanes, block_);
}

void Scheduler::park(const Group& group) {
    for (Group& other : groups_) {
        if (other.block == group.block && other.barrier == group.barrier &&
            (group.barrier == nullptr || other.barrier_number == group.barrier_number)) {
            other.lanes.add(group.lanes);
            other.yielded |= group.yielded;
            return;
        }
    }
    groups_.push_back(group);
}

bool Scheduler::follow(const BasicBlock& code, Group& group) {
    const Register& selector = registers_[code.selector];
    switch (code.end) {
    case End::exit: live_.remove(group.lanes); return false;
    case End::trap: block_.fault(code.instruction, block_.first, "the kernel trapped");
    case End::jump:
    case End::call: group.block = code.targets[0]; return true;
    case End::barrier:
        if (!block_.whole) park({group.lanes, code.targets[0], &code, selector[block_.first], false});
        group.block = code.targets[0];
        return block_.whole;
    case End::warp: {
        Group waiting{group.lanes, code.targets[0], &code, 0, false};
        group = {meet_in_warps(block_, group.lanes, live_), code.targets[0], nullptr, 0, group.yielded};
        waiting.lanes.remove(group.lanes);
        if (!waiting.lanes.none()) park(waiting);
        return !group.lanes.none();
    }
    case End::branch: {
        group.block = code.targets[selector[block_.first] != 0 ? 0 : 1];
        if (selector.uniform()) return true;
        const LaneMask taken = masks_.where(selector, block_);
        if (taken.none() || taken == group.lanes) return true;
        // Threads that only have to exit do so now, so that the rest need no masks.
        const BasicBlock& target = block_.program->blocks[code.targets[0]];
        target.end == End::exit&& target.ops.empty() ? live_.remove(taken)
                                                     : park({taken, code.targets[0], nullptr, 0, false});
        group.lanes.remove(taken);
        group.block = code.targets[1];
        return true;
    }
    case End::select: break;
    }
    while (true) {
        const std::size_t first = group.lanes.first();
        const std::uint32_t choice = selector[first];
        if (choice >= code.targets.size())
            block_.fault(code.instruction, first, fmt::format("index {} is outside the branch table", choice));
        group.block = code.targets[choice];
        if (selector.uniform()) return true;
        LaneMask same;
        block_.for_active([&](std::size_t lane) {
            if (selector[lane] == choice) same.add(lane);
        });
        if (same == group.lanes) return true;
        park({same, group.block, nullptr, 0, false});
        group.lanes.remove(same);
    }
}

void Scheduler::advance(Group group) {
    const std::vector<BasicBlock>& blocks = block_.program->blocks;
    while (true) {
        const BasicBlock& code = blocks[group.block];
        activate(group.lanes);
        if (launch_->observer) {
            for (const Op& op : code.ops)
                op.access == Access::none ? op.run(op, block_) : launch_->observer(op, block_);
        } else {
            for (const Op& op : code.ops) op.run(op, block_);
        }
        if (!follow(code, group)) return;

        const std::uint32_t rank = blocks[group.block].rank;
        if (rank <= code.rank && ++steps_ % yield_interval == 0) {
            check_time(code);
            group.yielded = true;
        }
        const auto goes_first = [&](const Group& other) {
            return other.barrier == nullptr && !other.yielded && blocks[other.block].rank <= rank;
        };
        if (group.yielded || std::ranges::any_of(groups_, goes_first)) {
            park(group);
            return;
        }
    }
}

}  // namespace texelink::cpu
