#pragma once

// What all cores share of a program's machine code: the division of its basic blocks into stretches, and its routes.

#include "cpu/jit/route.hpp"

namespace texelink::cpu::jit {

/// The routes that start at one basic block.
class Routes {
public:
    /// A route that some core has asked for. It is made once that has been so for enough lanes.
    class Wish {
    public:
        /// Adds to the lanes that have waited, and says whether the wait is over.
        bool is_due(std::size_t lanes, std::size_t enough) {
            return waited_.load(std::memory_order_relaxed) >= enough || (waited_ += lanes) >= enough;
        }
        /// May be null.
        const Route* route(const Program& program, std::span<const Stop> stops);

    private:
        std::atomic<std::size_t> waited_ = 0;
        std::once_flag made_;
        std::unique_ptr<Route> route_;
    };

    /// Null if there are too many.
    Wish* wish_for(const std::vector<Stop>& stops);

private:
    std::mutex mutex_;
    std::map<std::vector<Stop>, Wish> wishes_;
};

struct Plan {
    /// Ops for which `apart` holds are left to their handlers. With `shows_loads`, so are all stores, but plain loads
    /// from shared memory are not: see SharedLoads.
    Plan(const Program& program, const std::function<bool(const Op&)>& apart, bool shows_loads = false);

    // For each basic block.
    std::vector<std::vector<Stretch>> blocks;
    std::vector<std::unique_ptr<Routes>> routes;  ///< Null if it can be in none.

    std::uint32_t stretches = 0;
    std::uint32_t spare_slots = 0;
};

/// The plans of one program, each made when it is first needed.
class Plans {
public:
    const Plan& plain(const Program& program);
    const Plan& without(const Program& program, const std::function<bool(const Op&)>& apart, bool shows_loads);

private:
    std::mutex mutex_;
    std::unique_ptr<Plan> plain_;
    std::map<std::vector<bool>, Plan> others_;  ///< By which ops are apart.
};

}  // namespace texelink::cpu::jit
