#include "cpu/jit/route.hpp"

#include <algorithm>
#include <set>

#include "cpu/simd/ops.hpp"

namespace texelink::cpu::jit {
namespace {

using enum Lanewise;
using Names = std::map<Slot, Slot>;

Slot renamed(const Names& names, Slot slot) {
    const auto found = names.find(slot);
    return found == names.end() ? slot : found->second;
}

/// Some threads on their way to a basic block.
struct Edge {
    std::uint32_t target;
    Slot lanes;
    Names variables;  ///< Where they have those that have changed.
};

/// Copies the stops' ops into a route. Each writes slots of its own, past those that exist.
class Weaver {
public:
    Weaver(const Program& program, Route& route)
        : program_(program), route_(route), next_slot_(program.slots + Route::max_outputs) {}

    void add(const Stop& stop) {
        const BasicBlock& code = program_.blocks[stop.block];
        Edge here = route_.ops.empty() && open_.empty() ? Edge{stop.block, true_slot, {}} : arrive_at(stop.block);
        mark(here.lanes, false);
        Names temporaries;
        const auto name_of = [&](Slot slot) {
            return temporaries.contains(slot) ? temporaries.at(slot) : renamed(here.variables, slot);
        };
        for (Op op : code.ops) {
            for (Slot& slot : std::span(op.in).first(op.inputs)) slot = name_of(slot);
            if (op.code == Opcode::commit) {
                here.variables[op.out[0]] = op.in[0];
                continue;
            }
            for (Slot& slot : std::span(op.out).first(op.outputs)) slot = temporaries[slot] = next_slot_++;
            route_.ops.push_back(op);
        }
        route_.last_rank = code.rank;
        if (code.end == BasicBlock::End::branch) {
            branch(code, stop.ways, name_of(code.selector), here);
        } else {
            here.target = code.end == BasicBlock::End::exit ? Route::no_block : code.targets[0];
            open_.push_back(std::move(here));
        }
    }

    /// Makes exits of the edges that are left, and returns the slots that the code must fill.
    std::vector<Slot> finish() {
        for (const auto& [variable, value] : merge(open_)) {
            route_.commits.push_back({.run = mask_handlers().commit,
                                      .code = Opcode::commit,
                                      .out = {variable},
                                      .in = {output(value)},
                                      .outputs = 1,
                                      .inputs = 1,
                                      .consume = true});
        }
        std::ranges::stable_sort(open_, {}, [&](const Edge& edge) {
            return edge.target == Route::no_block ? ~0U : program_.blocks[edge.target].rank;
        });
        while (!open_.empty()) {
            const std::uint32_t target = open_.front().target;
            const std::vector<Edge> edges = take_edges(target);
            route_.exits.push_back({target, open_.empty() ? 0 : output(lanes_of(edges))});
        }
        return outputs_;
    }

    std::vector<Stretch::Mark> marks;

private:
    Slot emit(Lanewise kind, std::initializer_list<Slot> operands, Slot result) {
        Op op{.lanewise = kind, .out = {result}, .outputs = 1, .inputs = static_cast<std::uint8_t>(operands.size())};
        std::ranges::copy(operands, op.in.begin());
        route_.ops.push_back(op);
        return result;
    }
    Slot emit(Lanewise kind, std::initializer_list<Slot> operands) { return emit(kind, operands, next_slot_++); }
    Slot output(Slot value) {
        return outputs_.emplace_back(emit(copy, {value}, program_.slots + static_cast<Slot>(outputs_.size())));
    }
    void mark(Slot lanes, bool forbidden) { marks.push_back({route_.ops.size(), lanes, forbidden}); }

    void branch(const BasicBlock& code, std::uint32_t ways, Slot selector, const Edge& here) {
        const Slot zero = emit(bit_xor, {true_slot, true_slot});
        for (std::uint32_t way = 0; way < 2; ++way) {
            const Slot condition = emit(way == 0 ? ne : eq, {selector, zero});
            if ((ways >> way & 1) == 0) {
                mark(condition, true);
                continue;
            }
            const Slot lanes = std::has_single_bit(ways) ? here.lanes : emit(bit_and, {here.lanes, condition});
            open_.push_back({code.targets[way], lanes, here.variables});
        }
    }

    std::vector<Edge> take_edges(std::uint32_t target) {
        const auto taken =
            std::ranges::stable_partition(open_, [&](const Edge& edge) { return edge.target != target; });
        std::vector<Edge> edges(taken.begin(), taken.end());
        open_.erase(taken.begin(), taken.end());
        return edges;
    }

    Edge arrive_at(std::uint32_t block) {
        const std::vector<Edge> edges = take_edges(block);
        return {block, open_.empty() ? true_slot : lanes_of(edges), merge(edges)};
    }

    Slot lanes_of(std::span<const Edge> edges) {
        Slot lanes = edges[0].lanes;
        for (const Edge& edge : edges.subspan(1)) lanes = emit(bit_or, {lanes, edge.lanes});
        return lanes;
    }

    [[nodiscard]] bool needs(const Edge& edge, Slot variable) const {
        return edge.target != Route::no_block && program_.blocks[edge.target].live[variable % LiveSlots().size()];
    }

    /// The variables as each thread has them on its own edge, as far as it will read them.
    Names merge(std::span<const Edge> edges) {
        std::set<Slot> changed;
        for (const Edge& edge : edges) {
            for (const auto& [variable, value] : edge.variables) {
                if (needs(edge, variable)) changed.insert(variable);
            }
        }
        Names merged;
        for (const Slot variable : changed) {
            for (const Edge& edge : edges) {
                if (!needs(edge, variable)) continue;
                const Slot own = renamed(edge.variables, variable);
                Slot& value = merged.try_emplace(variable, own).first->second;
                if (value != own) value = emit(select, {edge.lanes, own, value});
            }
        }
        return merged;
    }

    const Program& program_;
    Route& route_;
    Slot next_slot_;
    std::vector<Edge> open_;
    std::vector<Slot> outputs_;
};

}  // namespace

std::unique_ptr<Route> Route::make(const Program& program, std::span<const Stop> stops) {
    while (stops.size() >= 2) {
        auto route = std::make_unique<Route>();
        Weaver weaver(program, *route);
        std::vector<std::size_t> ends;
        for (const Stop& stop : stops) {
            weaver.add(stop);
            ends.push_back(route->ops.size());
        }
        std::vector<Slot> outputs = weaver.finish();
        route->stretch = gather(program, route->ops);
        const std::size_t taken = route->stretch.ops.size();
        if (taken == route->ops.size() && outputs.size() <= max_outputs) {
            route->stretch.outputs = std::move(outputs);
            route->stretch.marks = std::move(weaver.marks);
            return route;
        }
        const auto whole = static_cast<std::size_t>(std::ranges::upper_bound(ends, taken) - ends.begin());
        stops = stops.first(std::min(whole, stops.size() - 1));
    }
    return nullptr;
}

}  // namespace texelink::cpu::jit
