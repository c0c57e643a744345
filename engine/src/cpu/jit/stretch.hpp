#pragma once

// A stretch of ops that can run as one piece of machine code.

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "cpu/jit/code.hpp"
#include "cpu/jit/site.hpp"
#include "cpu/program.hpp"
#include "cpu/run/shared_loads.hpp"

namespace texelink::cpu::jit {

/// A stretch's code for one set of circumstances.
struct Variant {
    InstructionSet set = InstructionSet::none;
    std::uint64_t varying = 0;  ///< A bit for each of Stretch::inputs.
    std::vector<Form> forms{};  ///< For each of Stretch::targets.
    bool hopeful = false;       ///< It gives up at a footprint that meets an edge.

    std::unique_ptr<Code> code{};            ///< Null if it cannot be made.
    std::vector<std::size_t> index_masks{};  ///< Of each spare slot that it fills.
    const Variant* next = nullptr;
};

/// The variants of a stretch that have been made. All threads share them, and find them without a lock.
class Variants {
public:
    [[nodiscard]] const Variant* first() const { return first_.load(std::memory_order_acquire); }
    /// Returns an equal variant, which `complete` gives its code if it is new. Null if there are too many.
    const Variant* add(Variant wanted, const std::function<void(Variant&)>& complete);

private:
    std::mutex mutex_;
    std::list<Variant> all_;
    std::atomic<const Variant*> first_ = nullptr;
};

/// Its reads all come before those of its stores that they might see. So the code can do all that may fail before it
/// changes anything, and if it gives up, the ops' handlers can start again from the first.
struct Stretch {
    std::span<const Op> ops;
    std::unique_ptr<Variants> variants{};  ///< Null if only handlers can run these ops.
    std::uint32_t number = 0;              ///< Among those of the plan that have variants.

    std::vector<Slot> inputs{};  ///< Those that are not always uniform.
    /// What is read after the stretch. The code leaves these in the slots that follow the program's own.
    std::vector<Slot> outputs{};
    std::vector<Target> targets{};
    std::vector<std::uint32_t> target_of{};  ///< For each op that has one.
    /// By target, if the plan shows them. The stretch then has no stores, and their spare slots follow the outputs'.
    std::map<std::uint32_t, SharedLoads> shown{};

    /// In a route, not all running threads take part in all ops.
    struct Mark {
        std::size_t op;  ///< It stands before this one.
        Slot lanes;
        bool forbidden;  ///< The code gives up if one of these lanes takes part. Otherwise only they do from here on.
    };
    std::vector<Mark> marks{};
};

/// A route's ops may read this slot, which has all bits set.
inline constexpr Slot true_slot = ~Slot{0};

/// The longest stretch at the start of the ops, which may be empty. It has no outputs yet.
Stretch gather(const Program& program, std::span<const Op> ops);

}  // namespace texelink::cpu::jit
