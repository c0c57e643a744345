#include "cpu/run/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/bits.hpp"
#include "cpu/run/warp.hpp"

namespace texelink::cpu {
namespace {

using End = BasicBlock::End;

/// After this many backward jumps a group lets the others run, in case it is waiting for one of them.
constexpr std::uint32_t yield_interval = 1024;
/// A basic block that polls counts as this many of them.
constexpr std::uint32_t cost_of_polling = yield_interval / 16;
constexpr std::uint32_t blocks_between_time_checks = 64;

std::uint32_t along(Dim3 value, std::uint32_t axis) { return std::array{value.x, value.y, value.z}[axis]; }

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
    case Input::Kind::lane: each_lane(1, warp_lanes); return;
    case Input::Kind::warp: each_lane(warp_lanes, max_lanes / warp_lanes); return;
    case Input::Kind::constant: value = input.value; break;
    case Input::Kind::parameter:
        std::memcpy(&value, &launch_->arguments[input.value],
                    std::min(sizeof value, launch_->arguments.size() - input.value));
        break;
    case Input::Kind::block: break;
    case Input::Kind::block_size: value = along(config.block, input.value); break;
    case Input::Kind::grid_size: value = along(config.grid, input.value); break;
    case Input::Kind::dynamic_shared_offset: value = launch_->program->shared_bytes; break;
    case Input::Kind::stack_start: value = launch_->program->local_bytes - stack_bytes; break;
    case Input::Kind::dynamic_shared_size: value = config.shared_bytes; break;
    }
    slot.fill(value);
}

void Scheduler::prepare_registers(Slot count) {
    const std::vector<Input>& inputs = launch_->program->inputs;
    // The spare group keeps slots from lying a power of two apart, where loads would wait on unrelated stores.
    const std::size_t stride = block_.lanes / group_lanes + 1;
    const auto groups_for = [&](Slot slot) { return slot < inputs.size() && !inputs[slot].varies() ? 1 : stride; };
    std::size_t total = 0;
    for (Slot slot = 0; slot < count; ++slot) total += groups_for(slot);
    storage_.assign(total, {});
    registers_.clear();
    block_inputs_.clear();
    std::size_t used = 0;
    for (Slot slot = 0; slot < count; ++slot) {
        registers_.push_back({storage_[used].lanes.data()});
        used += groups_for(slot);
        if (slot >= inputs.size()) continue;
        fill_input(inputs[slot], registers_.back());
        if (inputs[slot].kind == Input::Kind::block) block_inputs_.emplace_back(slot, inputs[slot].value);
    }
    block_.registers = registers_.data();
}

void Scheduler::prepare(const Launch& launch, Clock::time_point deadline, const std::atomic<std::uint64_t>& interrupts,
                        GlobalCheck* global_check) {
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
    block_.lanes = round_up<std::size_t>(threads, warp_lanes);
    all_ = active_ = {};
    for (std::size_t lane = 0; lane < threads; ++lane) all_.add(lane);

    const std::size_t shared_bytes = std::size_t{program.shared_bytes} + launch.config.shared_bytes;
    shared_.assign(shared_bytes / sizeof(LaneGroup) + 1, {});
    local_.resize(program.local_bytes * block_.lanes / sizeof(LaneGroup) + 1);
    block_.shared = std::as_writable_bytes(std::span(shared_)).first(shared_bytes);
    block_.local = std::as_writable_bytes(std::span(local_)).data();
    checker_.prepare(global_check, block_);

    // An observer, like the checker, has to see each op that it cares about.
    const auto apart = [this](const Op& op) { return launch_->observer || checker_.watches(op); };
    const bool plain = !checker_.is_on() && !launch.observer;
    plan_ = plain ? &program.plans->plain(program)
                  : &program.plans->without(program, apart, checker_.takes_loads_together() && !launch.observer);
    runner_.clear_loads = [this](const SharedLoads& loads, Block& block) { return checker_.clear(loads, block); };
    runner_.prepare(*plan_, launch.config);
    router_.prepare(program, *plan_, runner_);
    prepare_registers(program.slots + plan_->spare_slots);
}

void Scheduler::run(Dim3 index) {
    block_.index = index;
    for (const auto& [slot, axis] : block_inputs_) registers_[slot].fill(along(index, axis));
    ++steps_;
    if (steps_ % blocks_between_time_checks == 0) check_time(launch_->program->blocks[0]);
    live_ = all_;
    turn_ = 0;

    groups_.clear();
    barriers_.reset();
    checker_.begin_block(block_);
    advance({.lanes = all_, .block = 0});
    while (!groups_.empty()) advance(take_next());
}

void Scheduler::check_time(const BasicBlock& code) const {
    if (on_time_check) on_time_check();
    if (interrupts_->load(std::memory_order_relaxed) != launch_->interrupts)
        block_.fault(code.instruction, block_.first, "interrupted", ErrorCode::timeout);
    if (Clock::now() < deadline_) return;
    block_.fault(code.instruction, block_.first,
                 fmt::format("still running after the time-out of {} s", launch_->timeout.count()), ErrorCode::timeout);
}

void Scheduler::report_deadlock() const {
    const auto awaited = [&](const Group& group) {
        const std::size_t lane = group.lanes.first();
        return group.barrier->end == End::warp
                   ? fmt::format("for the lanes of mask 0x{:08x}", block_.posts[lane].members)
                   : "at " + barriers_.describe(lane);
    };
    const Group& first = *std::ranges::min_element(groups_, {}, [](const Group& group) { return group.lanes.first(); });
    const auto other =
        std::ranges::find_if(groups_, [&](const Group& group) { return awaited(group) != awaited(first); });
    std::string text = "deadlock: it waits " + awaited(first);
    if (other != groups_.end()) {
        text += fmt::format(", while {} waits {} at {}", block_.thread_name(other->lanes.first()), awaited(*other),
                            block_.program->module->describe(other->barrier->instruction->location));
    }
    block_.fault(first.barrier->instruction, first.lanes.first(), text);
}

void Scheduler::wake(const LaneMask& lanes) {
    for (std::size_t i = groups_.size(); i-- > 0;) {
        if (groups_[i].barrier == nullptr) continue;
        Group going{.lanes = groups_[i].lanes, .block = groups_[i].block};
        groups_[i].lanes.remove(lanes);
        going.lanes.remove(groups_[i].lanes);
        if (!going.lanes.none()) park(going);
    }
    std::erase_if(groups_, [](const Group& group) { return group.lanes.none(); });
}

void Scheduler::release_barriers() {
    while (const std::optional<Barriers::Release> release = barriers_.release(block_, live_)) {
        checker_.release(*release);
        wake(release->waiting);
    }
}

void Scheduler::release_warps() {
    LaneMask waiting;
    for (const Group& group : groups_) {
        if (group.barrier != nullptr && group.barrier->end == End::warp) waiting.add(group.lanes);
    }
    if (!waiting.none()) wake(meet_in_warps(block_, waiting, live_));
}

Scheduler::Group Scheduler::take_next() {
    release_warps();
    release_barriers();
    const auto priority = [&](const Group& group) {
        return std::tuple(group.barrier != nullptr, group.yielded, block_.program->blocks[group.block].rank);
    };
    auto next = std::ranges::min_element(groups_, {}, priority);
    if (next->barrier != nullptr) report_deadlock();
    if (next->yielded) {
        for (Group& group : groups_) group.yielded = false;
        next = std::ranges::min_element(groups_, {}, priority);
    }
    // A loop may go round by parking alone.
    ++switches_;
    if (switches_ % yield_interval == 0) check_time(block_.program->blocks[next->block]);
    const Group group = *next;
    *next = groups_.back();
    groups_.pop_back();
    return group;
}

void Scheduler::activate(const LaneMask& lanes) {
    block_.whole = groups_.empty();
    block_.kept.reset();
    for (const Group& other : groups_) block_.kept |= block_.program->blocks[other.block].live;
    if (lanes == active_) return;
    active_ = lanes;
    block_.first = lanes.first();
    block_.begin = block_.first / group_lanes * group_lanes;
    block_.end = round_up(lanes.last() + 1, group_lanes);
    block_.group_count = 0;
    for (std::size_t lane = block_.begin; lane < block_.end; lane += group_lanes) {
        block_.groups[block_.group_count] = static_cast<std::uint32_t>(lane);
        block_.group_count += (lanes.words[lane / 64] >> lane % 64 & low_mask(group_lanes)) != 0 ? 1 : 0;
    }
    masks_.expand(lanes, block_);
}

void Scheduler::park(const Group& group) {
    for (Group& other : groups_) {
        if (other.block == group.block && other.barrier == group.barrier) {
            other.lanes.add(group.lanes);
            other.yielded |= group.yielded;
            return;
        }
    }
    groups_.push_back(group);
}

bool Scheduler::arrive(const BasicBlock& code, const Group& group) {
    const Register& number = registers_[code.selector];
    if (code.end == End::barrier && block_.whole && barriers_.idle() && number.uniform() && number[0] < max_barriers) {
        checker_.whole_barrier();
        return true;
    }
    barriers_.arrive(code, block_);
    checker_.arrive(code, block_);
    if (code.end != End::arrive) park({.lanes = group.lanes, .block = group.block, .barrier = &code});
    release_barriers();
    return code.end == End::arrive;
}

void Scheduler::run_handlers(std::span<const Op> ops) {
    if (!checker_.is_on() && !launch_->observer) {
        for (const Op& op : ops) op.run(op, block_);
        return;
    }
    for (const Op& op : ops) {
        const bool watched = checker_.watches(op) || checker_.follows_values();
        if (watched) checker_.before(op, block_);
        if (launch_->observer && use_of(op) >= MemoryUse::read) {
            launch_->observer(op, block_);
        } else {
            op.run(op, block_);
        }
        if (watched) checker_.after(block_);
    }
}

void Scheduler::run_ops(std::uint32_t index) {
    for (const jit::Stretch& stretch : plan_->blocks[index]) {
        const bool may_fuse = stretch.variants && !checker_.follows_values();
        if (!may_fuse || !runner_.run(stretch, block_)) run_handlers(stretch.ops);
    }
    checker_.leave(block_.program->blocks[index], block_);
}

bool Scheduler::only_exits(std::uint32_t block) const {
    const BasicBlock& code = block_.program->blocks[block];
    return code.end == End::exit && code.ops.empty();
}

bool Scheduler::branch(const BasicBlock& code, Group& group) {
    const Register& selector = registers_[code.selector];
    const std::uint32_t way = selector[block_.first] != 0 ? 0 : 1;
    const auto all_go_one_way = [&] {
        router_.note(group.block, 1U << way, block_);
        group.block = code.targets[way];
        return true;
    };
    if (selector.uniform()) return all_go_one_way();
    const LaneMask taken = masks_.where(selector, block_);
    if (way == 0 ? taken == group.lanes : taken.none()) return all_go_one_way();

    router_.note(group.block, 0b11, block_);
    // Threads that only have to exit do so now, so that the rest need no masks.
    if (only_exits(code.targets[0])) {
        live_.remove(taken);
    } else {
        park({.lanes = taken, .block = code.targets[0]});
    }
    group.lanes.remove(taken);
    group.block = code.targets[1];
    return true;
}

bool Scheduler::leave(const jit::Route& route, Group& group) {
    LaneMask rest = group.lanes;
    bool goes_on = false;
    for (const jit::Route::Exit& exit : route.exits) {
        const bool is_last = &exit == &route.exits.back();
        const LaneMask lanes = is_last ? rest : masks_.where(registers_[exit.lanes], block_);
        if (lanes.none()) continue;
        if (exit.block == jit::Route::no_block || only_exits(exit.block)) {
            live_.remove(lanes);
        } else if (goes_on) {
            park({.lanes = lanes, .block = exit.block});
        } else {
            group.lanes = lanes;
            group.block = exit.block;
            goes_on = true;
        }
        if (lanes == rest) break;
        rest.remove(lanes);
    }
    return goes_on;
}

bool Scheduler::follow(const BasicBlock& code, Group& group) {
    if (code.end != End::branch) router_.note(group.block, 1, block_);
    const Register& selector = registers_[code.selector];
    switch (code.end) {
    case End::exit: live_.remove(group.lanes); return false;
    case End::trap: block_.fault(code.instruction, block_.first, "the kernel trapped");
    case End::jump:
    case End::call: group.block = code.targets[0]; return true;
    case End::barrier:
    case End::posted_barrier:
    case End::arrive: group.block = code.targets[0]; return arrive(code, group);
    case End::warp: {
        Group waiting{.lanes = group.lanes, .block = code.targets[0], .barrier = &code};
        group = {
            .lanes = meet_in_warps(block_, group.lanes, live_), .block = code.targets[0], .yielded = group.yielded};
        waiting.lanes.remove(group.lanes);
        if (!waiting.lanes.none()) park(waiting);
        return !group.lanes.none();
    }
    case End::branch: return branch(code, group);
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
        park({.lanes = same, .block = group.block});
        group.lanes.remove(same);
    }
}

std::uint32_t Scheduler::waiting_rank() const {
    std::uint32_t rank = ~0U;
    for (const Group& other : groups_) {
        if (other.barrier == nullptr && !other.yielded) rank = std::min(rank, block_.program->blocks[other.block].rank);
    }
    return rank;
}

void Scheduler::advance(Group group) {
    const std::vector<BasicBlock>& blocks = block_.program->blocks;
    while (true) {
        const BasicBlock& code = blocks[group.block];
        activate(group.lanes);
        const jit::Route* route =
            checker_.follows_values() ? nullptr : router_.run(group.block, waiting_rank(), block_);
        if (route != nullptr) {
            if (!leave(*route, group)) return;
        } else {
            run_ops(group.block);
            if (code.polls) turn_ += cost_of_polling;
            if (!follow(code, group)) return;
        }

        const std::uint32_t rank = blocks[group.block].rank;
        const bool backward = rank <= (route != nullptr ? route->last_rank : code.rank);
        if (backward) ++turn_;
        if (backward && turn_ >= yield_interval) {
            turn_ = 0;
            check_time(code);
            group.yielded = true;
        }
        if (group.yielded || waiting_rank() <= rank) {
            park(group);
            return;
        }
    }
}

}  // namespace texelink::cpu
