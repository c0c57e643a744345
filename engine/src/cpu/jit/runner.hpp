#pragma once

#include <vector>

#include "cpu/jit/stretch.hpp"

namespace texelink::cpu::jit {

/// When machine code is made. TEXELINK_CPU_CODE sets it for the process, and the tests change it.
enum class Policy : std::uint8_t { when_it_pays, always, never };
std::atomic<Policy>& policy();

/// Under Policy::always, how many runs of stretches have gone each way. By this the tests know what they have tested.
struct Tally {
    std::atomic<std::uint64_t> as_code = 0;
    std::atomic<std::uint64_t> handed_back = 0;
};
Tally& tally();

/// Runs stretches as machine code, for one core.
class Runner {
public:
    void prepare(const Plan& plan, const LaunchConfig& config);
    /// For one that has variants. Returns false if it has done nothing, and the handlers must run the ops.
    bool run(const Stretch& stretch, Block& block);

private:
    /// What this core knows of a stretch in this launch.
    struct History {
        std::size_t lanes_to_wait = 0;  ///< Before it is worth making code.
        std::uint32_t wary = 0;         ///< For so many more runs, hopeful code is not tried.
        std::uint32_t setbacks = 0;     ///< How many times in a row it has given up.
    };

    struct alignas(64) Line {
        std::array<std::byte, 64> bytes;
    };

    bool bind_and_run(const Stretch& stretch, Block& block);
    const Variant* variant_for(const Stretch& stretch, const Block& block, std::uint64_t varying, bool hopeful);
    bool attempt(const Stretch& stretch, Block& block, std::uint64_t varying, bool hopeful);

    InstructionSet set_ = InstructionSet::none;
    Policy policy_ = Policy::never;
    std::vector<Site> sites_;
    std::vector<History> histories_;
    std::vector<Line> workspace_;
};

}  // namespace texelink::cpu::jit
