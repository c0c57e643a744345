#include "cpu/lower/liveness.hpp"

#include <algorithm>

namespace texelink::cpu {
namespace {

using Blocks = std::vector<std::uint32_t>;

/// For each slot, the blocks that read the value it had on entry, and those that write it.
struct Mentions {
    explicit Mentions(const Program& program) : readers(program.slots), writers(program.slots) {
        for (std::uint32_t index = 0; index < program.blocks.size(); ++index) {
            const auto ends_here = [&](const Blocks& list) { return !list.empty() && list.back() == index; };
            const auto read = [&](Slot slot) {
                if (!ends_here(writers[slot]) && !ends_here(readers[slot])) readers[slot].push_back(index);
            };
            for (const Op& op : program.blocks[index].ops) {
                std::for_each_n(op.in.begin(), op.inputs, read);
                for (std::size_t k = 0; k < op.outputs; ++k) {
                    if (!ends_here(writers[op.out[k]])) writers[op.out[k]].push_back(index);
                }
            }
            read(program.blocks[index].selector);
        }
    }

    std::vector<Blocks> readers;
    std::vector<Blocks> writers;
};

}  // namespace

void find_live_slots(Program& program) {
    std::vector<BasicBlock>& blocks = program.blocks;
    std::vector<Blocks> predecessors(blocks.size());
    for (std::uint32_t index = 0; index < blocks.size(); ++index) {
        for (const std::uint32_t target : blocks[index].targets) predecessors[target].push_back(index);
    }
    const Mentions mentions(program);
    std::vector<Slot> visited(blocks.size(), program.slots);
    std::size_t steps = 0;
    for (auto slot = static_cast<Slot>(program.inputs.size()); slot < program.slots; ++slot) {
        Blocks pending = mentions.readers[slot];
        for (const Blocks* list : {&mentions.readers[slot], &mentions.writers[slot]}) {
            for (const std::uint32_t index : *list) visited[index] = slot;
        }
        while (!pending.empty()) {
            const std::uint32_t index = pending.back();
            pending.pop_back();
            blocks[index].live.set(slot % blocks[index].live.size());
            for (const std::uint32_t before : predecessors[index]) {
                if (visited[before] == slot) continue;
                visited[before] = slot;
                pending.push_back(before);
            }
            steps += 1 + predecessors[index].size();
        }
        // The search is quadratic at worst, and keeping everything is always right.
        constexpr std::size_t most_steps = 1U << 24;
        if (steps < most_steps) continue;
        for (BasicBlock& block : blocks) block.live.set();
        return;
    }
}

}  // namespace texelink::cpu
