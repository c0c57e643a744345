#include "cpu/jit/x86/registers.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/run/block.hpp"

namespace texelink::cpu::jit::x86 {
namespace {

constexpr std::size_t most_vectors = 2;

std::size_t index_of(Instance value) { return value.node * most_vectors + value.vector; }

const std::uint32_t* lane_numbers() {
    alignas(value_bytes) static constexpr auto numbers = [] {
        std::array<std::uint32_t, max_lanes> all{};
        std::iota(all.begin(), all.end(), 0U);
        return all;
    }();
    return numbers.data();
}

}  // namespace

Registers::Registers(Assembler& code, const Graph& graph, const Loops& loops, std::span<const Instance> order)
    : code_(code),
      nodes_(graph.nodes()),
      loops_(loops),
      holders_(static_cast<std::size_t>(code.value_registers)),
      uses_(nodes_.size() * most_vectors) {
    for (std::size_t place = order.size(); place-- > 0;) {
        for (std::size_t k = 0; k < nodes_[order[place].node].count; ++k)
            uses_[index_of(operand(order[place], k))].push_back(place);
    }
}

Instance Registers::operand(Instance user, std::size_t index) const {
    const NodeId node = nodes_[user.node].operands[index];
    return {node, nodes_[node].uniform ? 0 : user.vector};
}

const Registers::Holder* Registers::find(Instance value) const {
    const auto found = std::ranges::find(holders_, std::optional(value), &Holder::value);
    return found == holders_.end() ? nullptr : &*found;
}

std::size_t Registers::next_use(Instance value) const {
    const std::vector<std::size_t>& uses = uses_[index_of(value)];
    return uses.empty() ? never : uses.back();
}

void Registers::begin(Instance instance) {
    running_ = instance;
    for (Holder& holder : holders_) {
        holder.locked = false;
        if (holder.value && ends(*holder.value)) holder = {};
    }
    for (std::size_t k = 0; k < nodes_[instance.node].count; ++k) {
        const Instance value = operand(instance, k);
        uses_[index_of(value)].pop_back();
        for (Holder& holder : holders_) holder.locked |= holder.value == value;
    }
}

Registers::Holder& Registers::vacate(bool may_be_an_operand) {
    // A value that need not be stored is worth giving up a little sooner.
    const auto worthlessness = [&](const Holder& holder) -> std::size_t {
        if (!holder.value) return never;
        if (holder.locked) return may_be_an_operand && ends(*holder.value) ? never : 0;
        constexpr std::size_t head_start = 8;
        return next_use(*holder.value) + (holder.stored ? head_start : 0);
    };
    Holder& holder = *std::ranges::max_element(holders_, {}, worthlessness);
    if (holder.value && !holder.locked) {
        if (!holder.stored) code_.vmovaps(code_.ptr[home(*holder.value)], register_of(holder));
        holder = {};
    }
    return holder;
}

Vector Registers::load(Instance value) {
    if (const Holder* holder = find(value)) return register_of(*holder);
    Holder& holder = vacate(false);
    holder = {.value = value, .stored = true, .locked = true};
    code_.vmovups(register_of(holder), code_.ptr[home(value)]);
    return register_of(holder);
}

const Operand& Registers::anywhere(Instance value) {
    if (const Holder* holder = find(value)) {
        in_register_ = register_of(*holder);
        return in_register_;
    }
    return in_memory_.emplace(code_.ptr[home(value)]);
}

RegExp Registers::home(Instance value) {
    const Node& node = nodes_[value.node];
    const std::size_t within = std::size_t{value.vector} * code_.vector_bytes * (node.step == Step::window ? 2 : 1);
    const RegExp own_lanes = code_.first_lane * 4 + within;
    switch (node.step) {
    case Step::constant: return code_.constant(node.number);
    case Step::active: return code_.active + own_lanes;
    case Step::lane: code_.mov(code_.rax, std::bit_cast<std::uintptr_t>(lane_numbers())); return code_.rax + own_lanes;
    case Step::input:
    case Step::output:
        code_.mov(code_.rax, code_.ptr[code_.slots + node.number * sizeof(Register) + offsetof(Register, lanes)]);
        return node.uniform ? RegExp(code_.rax) : code_.rax + own_lanes;
    default: break;
    }
    const Home& place = loops_.homes[value.node];
    return (place.per_group ? code_.group_part : code_.workspace) + place.offset + within;
}

Vector Registers::result(bool may_be_an_operand) { return register_of(vacate(may_be_an_operand)); }

void Registers::define(const Vector& in) {
    const bool shared = loops_.homes[running_.node].shared;
    if (shared) code_.vmovaps(code_.ptr[home(running_)], in);
    holders_[static_cast<std::size_t>(in.getIdx())] = {.value = running_, .stored = shared};
}

}  // namespace texelink::cpu::jit::x86
