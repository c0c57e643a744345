#include "cpu/jit/router.hpp"

#include <algorithm>

namespace texelink::cpu::jit {
namespace {

// In basic blocks.
constexpr std::size_t watch_length = 48;
constexpr std::size_t between_watches = 1024;
constexpr std::size_t max_stops = 128;

/// A route saves less than a stretch does, and may soon be outdated, so it waits longer to be made.
constexpr std::size_t lanes_that_pay = 1 << 16;
/// What the scheduler spends on a basic block, as so many ops on one group of lanes.
constexpr std::uint64_t cost_of_visit = 256;

}  // namespace

void Router::prepare(const Program& program, const Plan& plan, Runner& runner) {
    program_ = &program;
    plan_ = &plan;
    runner_ = &runner;
    is_on_ = runner.policy() != Policy::never;
    if (!is_on_) return;
    watch_left_ = runner.policy() == Policy::always ? 1 : watch_length;
    until_watch_ = between_watches;
    edition_ = 1;
    traffic_.assign(program.blocks.size(), {});
    choices_.resize(std::max(choices_.size(), program.blocks.size()));
    for (Choice& choice : std::span(choices_).first(program.blocks.size())) {
        choice.edition = 0;
        choice.limit = ~0U;
        choice.stops.clear();
        choice.wish = nullptr;
    }
}

void Router::count(std::uint32_t index, std::uint32_t ways, const Block& block) {
    --watch_left_;
    Traffic& traffic = traffic_[index];
    const BasicBlock& code = program_->blocks[index];
    if (traffic.visits == 0 || (ways & ~traffic.ways) != 0) {
        // What follows is likely to be new as well.
        watch_left_ = std::max<std::size_t>(watch_left_, 1);
        ++edition_;
        for (std::size_t way = 0; way < std::min<std::size_t>(code.targets.size(), 2); ++way) {
            const std::uint32_t target = code.targets[way];
            if ((ways >> way & 1) != 0 && program_->blocks[target].rank <= code.rank)
                traffic_[target].starts_loop = true;
        }
    }
    traffic.ways |= ways;
    ++traffic.visits;
    traffic.groups += block.group_count;
}

/// In a route, a basic block also runs for the groups that have no use for it.
bool Router::pays(std::uint32_t head, std::uint32_t index) const {
    const Traffic& first = traffic_[head];
    const Traffic& own = traffic_[index];
    const std::uint64_t idle_groups = first.groups - std::min(first.groups, own.groups);
    // Its absence would cut the route short, which is worth half a visit each time.
    return program_->blocks[index].ops.size() * idle_groups <= cost_of_visit * (own.visits + first.visits / 2);
}

void Router::find_stops(std::uint32_t head, std::uint32_t limit) {
    const auto rank_of = [&](std::uint32_t index) { return program_->blocks[index].rank; };
    stops_.clear();
    ahead_.assign(1, head);
    while (!ahead_.empty() && stops_.size() < max_stops) {
        const std::uint32_t index = std::ranges::min(ahead_, {}, rank_of);
        std::erase(ahead_, index);
        const Traffic& traffic = traffic_[index];
        if (!plan_->routes[index] || traffic.visits == 0) return;
        if (index != head && (rank_of(index) >= limit || traffic.starts_loop || !pays(head, index))) return;
        stops_.push_back({index, traffic.ways});
        const std::vector<std::uint32_t>& targets = program_->blocks[index].targets;
        for (std::size_t way = 0; way < targets.size(); ++way) {
            if ((traffic.ways >> way & 1) == 0) continue;
            if (rank_of(targets[way]) <= rank_of(index)) return;
            ahead_.push_back(targets[way]);
        }
    }
}

void Router::choose(std::uint32_t head, Choice& choice) {
    choice.edition = edition_;
    find_stops(head, choice.limit);
    if (stops_ == choice.stops) return;
    choice.stops = stops_;
    choice.wish = stops_.size() < 2 ? nullptr : plan_->routes[head]->wish_for(stops_);
    choice.route = nullptr;
    choice.backoff = {};
}

const Route* Router::try_route(std::uint32_t head, std::uint32_t limit, Block& block) {
    const auto watch = [&](std::size_t length) {
        watch_left_ = length;
        ++edition_;
        return nullptr;
    };
    if (traffic_[head].visits == 0) return watch(1);
    --until_watch_;
    if (until_watch_ == 0) {
        until_watch_ = between_watches;
        return watch(watch_length);
    }
    Choice& choice = choices_[head];
    const bool overtakes = !choice.stops.empty() && program_->blocks[choice.stops.back().block].rank >= limit;
    if (overtakes || choice.edition != edition_) {
        choice.limit = std::min(choice.limit, limit);
        choose(head, choice);
    }
    if (choice.wish == nullptr) return nullptr;

    const std::size_t enough = runner_->policy() == Policy::always ? 0 : lanes_that_pay;
    if (choice.route == nullptr && choice.wish->is_due(block.group_count * group_lanes, enough)) {
        choice.route = choice.wish->route(*program_, choice.stops);
        if (choice.route == nullptr) {
            choice.wish = nullptr;
            return nullptr;
        }
        choice.seat.reset(choice.route->stretch.targets.size(), 0);
    }
    if (choice.route != nullptr && choice.backoff.may_try()) {
        const bool ran = runner_->run(choice.route->stretch, choice.seat, block);
        choice.backoff.note(ran);
        if (ran) {
            for (const Op& commit : choice.route->commits) commit.run(commit, block);
            if (enough == 0) ++tally().routes;
            return choice.route;
        }
    }
    // This also keeps the later stops from getting routes of their own.
    watch_left_ = choice.stops.size();
    return nullptr;
}

}  // namespace texelink::cpu::jit
