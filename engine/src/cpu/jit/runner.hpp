#pragma once

#include <vector>

#include "cpu/jit/plan.hpp"

namespace texelink::cpu::jit {

/// When machine code is made. TEXELINK_CPU_CODE sets it for the process, and the tests change it.
enum class Policy : std::uint8_t { when_it_pays, always, never };
std::atomic<Policy>& policy();

/// Under Policy::always, how many runs of stretches have gone each way. By this the tests know what they have tested.
struct Tally {
    std::atomic<std::uint64_t> as_code = 0;
    std::atomic<std::uint64_t> handed_back = 0;
    std::atomic<std::uint64_t> routes = 0;
};
Tally& tally();

/// For code that may give up. That comes in runs, and the longer one has been, the longer the next try waits.
class Backoff {
public:
    bool may_try() {
        if (wait_ == 0) return true;
        --wait_;
        return false;
    }
    void note(bool success) {
        constexpr std::uint32_t longest_wait = 8;
        wait_ = success ? 0 : setbacks_;
        setbacks_ = success ? 0 : std::min(setbacks_ + 1, longest_wait);
    }

private:
    std::uint32_t wait_ = 0;
    std::uint32_t setbacks_ = 0;
};

/// Runs stretches as machine code, for one core.
class Runner {
public:
    /// What this core knows of a stretch in this launch.
    struct Seat {
        void reset(std::size_t targets, std::size_t lanes);

        std::vector<Site> sites;
        std::size_t lanes_to_wait = 0;  ///< Before it is worth making code.
        Backoff hope;
        std::array<const Variant*, 2> last{};  ///< The general and the hopeful one, while the sites' forms last.
    };

    void prepare(const Plan& plan, const LaunchConfig& config);
    /// Sees the SharedLoads of a stretch that has run. If it returns false, the stretch gives up.
    std::function<bool(const SharedLoads&, Block&)> clear_loads;
    /// For this launch.
    [[nodiscard]] Policy policy() const { return policy_; }

    /// For a stretch of the plan that has variants. Returns false if it has done nothing, and the handlers must run
    /// the ops.
    bool run(const Stretch& stretch, Block& block);
    /// The same for any stretch.
    bool run(const Stretch& stretch, Seat& seat, Block& block);

private:
    struct alignas(64) Line {
        std::array<std::byte, 64> bytes;
    };

    const Variant* variant_for(const Stretch& stretch, Seat& seat, const Block& block, std::uint64_t varying,
                               bool hopeful);
    bool attempt(const Stretch& stretch, Seat& seat, Block& block, std::uint64_t varying, bool hopeful);

    InstructionSet set_ = InstructionSet::none;
    Policy policy_ = Policy::never;
    std::vector<Seat> seats_;
    std::vector<Line> workspace_;
};

}  // namespace texelink::cpu::jit
