#include "cpu/jit/plan.hpp"

#include <algorithm>
#include <set>

#include "cpu/jit/translation.hpp"

namespace texelink::cpu::jit {
namespace {

constexpr std::size_t max_routes = 48;

std::vector<Stretch> divide(const Program& program, std::span<const Op> ops,
                            const std::function<bool(const Op&)>& apart) {
    std::vector<Stretch> stretches;
    std::size_t before_apart = 0;
    while (!ops.empty()) {
        if (before_apart == 0) before_apart = static_cast<std::size_t>(std::ranges::find_if(ops, apart) - ops.begin());
        Stretch gathered = gather(program, ops.first(before_apart));
        // One op of arithmetic is as quick in its handler.
        const bool fuses = gathered.ops.size() > 1 || (gathered.ops.size() == 1 && ops[0].code != Opcode::lanewise);
        const std::size_t count = std::max<std::size_t>(gathered.ops.size(), 1);
        before_apart -= std::min(before_apart, count);
        if (fuses) {
            stretches.push_back(std::move(gathered));
        } else if (!stretches.empty() && !stretches.back().variants) {
            stretches.back().ops = {stretches.back().ops.data(), ops.data() + count};
        } else {
            stretches.push_back({.ops = ops.first(count)});
        }
        ops = ops.subspan(count);
    }
    return stretches;
}

void find_outputs(std::vector<Stretch>& stretches, Slot selector) {
    std::set<Slot> needed{selector};
    for (std::size_t i = stretches.size(); i-- > 0;) {
        Stretch& stretch = stretches[i];
        std::set<Slot> outputs;
        for (const Op& op : stretch.ops) {
            std::copy_if(op.out.begin(), op.out.begin() + op.outputs, std::inserter(outputs, outputs.end()),
                         [&](Slot slot) { return needed.contains(slot); });
        }
        stretch.outputs.assign(outputs.begin(), outputs.end());
        for (std::size_t k = stretch.ops.size(); k-- > 0;) {
            const Op& op = stretch.ops[k];
            std::for_each_n(op.out.begin(), op.outputs, [&](Slot slot) { needed.erase(slot); });
            needed.insert(op.in.begin(), op.in.begin() + op.inputs);
        }
    }
}

void list_shared_loads(const Program& program, Stretch& stretch) {
    for (std::size_t i = 0; i < stretch.ops.size(); ++i) {
        if (!is_plain_shared_load(stretch.ops[i])) continue;
        const Target& target = stretch.targets[stretch.target_of[i]];
        const auto spare = static_cast<Slot>(program.slots + stretch.outputs.size() + stretch.shown.size());
        const Op first_byte{.code = Opcode::load,
                            .in = {spare, spare},
                            .memory = MemoryUse::read,
                            .space = ptx::Space::shared,
                            .element_bytes = 1,
                            .offset = target.lowest};
        const auto entry = stretch.shown.try_emplace(stretch.target_of[i], SharedLoads{{}, first_byte, target.span});
        entry.first->second.ops.push_back(&stretch.ops[i]);
    }
}

bool suits_routes(const BasicBlock& block, const std::function<bool(const Op&)>& apart) {
    using enum BasicBlock::End;
    const auto suits = [&](const Op& op) { return (op.code == Opcode::commit || translates(op)) && !apart(op); };
    return (block.end == jump || block.end == branch || block.end == exit) && std::ranges::all_of(block.ops, suits);
}

}  // namespace

const Route* Routes::Wish::route(const Program& program, std::span<const Stop> stops) {
    std::call_once(made_, [&] { route_ = Route::make(program, stops); });
    return route_.get();
}

Routes::Wish* Routes::wish_for(const std::vector<Stop>& stops) {
    const std::scoped_lock lock(mutex_);
    if (wishes_.size() == max_routes && !wishes_.contains(stops)) return nullptr;
    return &wishes_[stops];
}

Plan::Plan(const Program& program, const std::function<bool(const Op&)>& apart, bool shows_loads) {
    const auto needs_handler = [&](const Op& op) {
        if (!shows_loads) return apart(op);
        return op.code == Opcode::store || (apart(op) && !is_plain_shared_load(op));
    };
    for (const BasicBlock& block : program.blocks) {
        std::vector<Stretch>& divided = blocks.emplace_back(divide(program, block.ops, needs_handler));
        find_outputs(divided, block.selector);
        routes.push_back(suits_routes(block, apart) ? std::make_unique<Routes>() : nullptr);
        if (routes.back()) spare_slots = std::max(spare_slots, Route::max_outputs);
        for (Stretch& stretch : divided) {
            if (!stretch.variants) continue;
            stretch.number = stretches;
            ++stretches;
            if (shows_loads) list_shared_loads(program, stretch);
            spare_slots =
                std::max(spare_slots, static_cast<std::uint32_t>(stretch.outputs.size() + stretch.shown.size()));
        }
    }
}

const Plan& Plans::plain(const Program& program) {
    const std::scoped_lock lock(mutex_);
    if (!plain_) plain_ = std::make_unique<Plan>(program, [](const Op& /*op*/) { return false; });
    return *plain_;
}

const Plan& Plans::without(const Program& program, const std::function<bool(const Op&)>& apart, bool shows_loads) {
    std::vector<bool> key{shows_loads};
    for (const BasicBlock& block : program.blocks) {
        for (const Op& op : block.ops) key.push_back(apart(op));
    }
    const std::scoped_lock lock(mutex_);
    return others_.try_emplace(std::move(key), program, apart, shows_loads).first->second;
}

}  // namespace texelink::cpu::jit
