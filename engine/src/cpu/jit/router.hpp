#pragma once

#include "cpu/jit/plan.hpp"
#include "cpu/jit/runner.hpp"

namespace texelink::cpu::jit {

/// Watches which ways the threads of one core go, and runs routes that follow them. It watches at the start of a
/// launch, after a route has given up, and now and then in between.
class Router {
public:
    /// After the runner has been prepared.
    void prepare(const Program& program, const Plan& plan, Runner& runner);

    /// Runs a route from this basic block, with its commits, unless it returns null. Other threads wait at the rank
    /// `limit`, so the route ends before that.
    const Route* run(std::uint32_t head, std::uint32_t limit, Block& block) {
        return is_on_ && watch_left_ == 0 && plan_->routes[head] ? try_route(head, limit, block) : nullptr;
    }
    /// The scheduler has run this basic block by itself, and threads have gone these ways. See Stop::ways.
    void note(std::uint32_t index, std::uint32_t ways, const Block& block) {
        if (is_on_ && watch_left_ != 0) count(index, ways, block);
    }

private:
    /// What has been seen of a basic block in this launch.
    struct Traffic {
        std::uint32_t ways = 0;
        std::uint64_t visits = 0;
        std::uint64_t groups = 0;  ///< Of lanes, in all those visits.
        bool starts_loop = false;
    };

    /// The route from one basic block.
    struct Choice {
        std::uint32_t edition = 0;  ///< Of the traffic that it was chosen by.
        std::uint32_t limit = 0;
        std::vector<Stop> stops;
        Routes::Wish* wish = nullptr;
        const Route* route = nullptr;
        Backoff backoff;
        Runner::Seat seat;
    };

    const Route* try_route(std::uint32_t head, std::uint32_t limit, Block& block);
    void count(std::uint32_t index, std::uint32_t ways, const Block& block);
    [[nodiscard]] bool pays(std::uint32_t head, std::uint32_t index) const;
    void find_stops(std::uint32_t head, std::uint32_t limit);
    void choose(std::uint32_t head, Choice& choice);

    const Program* program_ = nullptr;
    const Plan* plan_ = nullptr;
    Runner* runner_ = nullptr;
    bool is_on_ = false;
    std::size_t watch_left_ = 0;  ///< In basic blocks.
    std::size_t until_watch_ = 0;
    std::uint32_t edition_ = 0;
    std::vector<Traffic> traffic_;
    std::vector<Choice> choices_;
    std::vector<Stop> stops_;
    std::vector<std::uint32_t> ahead_;
};

}  // namespace texelink::cpu::jit
