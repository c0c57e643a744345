#include "cpu/lower/builder.hpp"

#include <algorithm>
#include <set>

namespace texelink::cpu {
namespace {

bool is_pure(Opcode code) {
    switch (code) {
    case Opcode::lanewise:
    case Opcode::rounded:
    case Opcode::scalar:
    case Opcode::load:
    case Opcode::fetch:
    case Opcode::query_texture:
    case Opcode::query_surface:
    case Opcode::take_from_warp:
    case Opcode::active_mask:
    case Opcode::read_clock: return true;
    default: return false;
    }
}

Access image_access(Opcode code) {
    switch (code) {
    case Opcode::fetch: return Access::fetch;
    case Opcode::surface_load: return Access::load;
    case Opcode::surface_store:
    case Opcode::surface_store_formatted:
    case Opcode::surface_reduce: return Access::store;
    default: return Access::none;
    }
}

MemoryUse memory_use(Opcode code) {
    switch (code) {
    case Opcode::load: return MemoryUse::read;
    case Opcode::store: return MemoryUse::write;
    case Opcode::atomic: return MemoryUse::update;
    case Opcode::fence: return MemoryUse::fence;
    default: return MemoryUse::none;
    }
}

}  // namespace

Slot Builder::new_slot(SlotInfo::Kind kind) {
    slots_.push_back({.kind = kind});
    return static_cast<Slot>(slots_.size() - 1);
}

Slot Builder::input(Input input) {
    const auto [place, fresh] = inputs_.emplace(input, 0);
    if (fresh) {
        place->second = new_slot(SlotInfo::Kind::input);
        slots_.back().input = input;
    }
    return place->second;
}

std::optional<std::uint32_t> Builder::constant_value(Slot slot) const {
    const bool known = is(slot, SlotInfo::Kind::input) && slots_[slot].input.kind == Input::Kind::constant;
    return known ? std::optional(slots_[slot].input.value) : std::nullopt;
}

const Op* Builder::maker_of(Slot slot) const {
    if (!is(slot, SlotInfo::Kind::temporary)) return nullptr;
    const std::vector<Op>& ops = blocks_[current_].ops;
    const auto found = std::ranges::find_if(ops.rbegin(), ops.rend(), [&](const Op& op) { return op.out[0] == slot; });
    return found == ops.rend() ? nullptr : &*found;
}

Slot Builder::new_variable(bool written_once) {
    const Slot slot = new_slot(SlotInfo::Kind::variable);
    slots_[slot].written_once = written_once;
    return slot;
}

Slot Builder::get(Slot variable) {
    if (const auto found = writes_[current_].find(variable); found != writes_[current_].end()) return found->second;
    SlotInfo& info = slots_[variable];
    info.read_across |= !info.alias;
    return info.alias.value_or(variable);
}

void Builder::set(Slot variable, Slot value) {
    writes_[current_][variable] = value;
    if (slots_[variable].written_once && is(value, SlotInfo::Kind::input)) slots_[variable].alias = value;
}

std::optional<Slot> Builder::simplify(Lanewise kind, const std::vector<Slot>& operands) {
    using enum Lanewise;
    if (operands.size() != 2) return std::nullopt;
    const std::optional<std::uint32_t> a = constant_value(operands[0]);
    const std::optional<std::uint32_t> b = constant_value(operands[1]);
    const bool neutral_zero = kind == add || kind == bit_or || kind == bit_xor;
    const bool shift = kind == shl || kind == shr_u || kind == shr_s;
    if (b == 0U && (neutral_zero || shift || kind == sub)) return operands[0];
    if (a == 0U && neutral_zero) return operands[1];
    if ((a == 0U || b == 0U) && (kind == mul || kind == bit_and)) return constant(0);
    if (a == 0U && shift) return constant(0);
    if (a && b && kind == add) return constant(*a + *b);
    if (a && b && kind == bit_and) return constant(*a & *b);
    return std::nullopt;
}

Slot Builder::op(Lanewise kind, std::initializer_list<Slot> operands) {
    std::pair key{kind, std::vector(operands)};
    if (const std::optional<Slot> simpler = simplify(kind, key.second)) return *simpler;
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    const Slot result = emit({.code = Opcode::lanewise, .lanewise = kind}, key.second, 1)[0];
    known_.emplace(std::move(key), result);
    return result;
}

Outputs Builder::load(const Op& access, Slot low, Slot high) {
    const std::array address{low, high};
    if (access.strong) return emit(access, address, access.elements);
    const LoadKey key{.low = low,
                      .high = high,
                      .offset = access.offset,
                      .space = access.space,
                      .element_bytes = access.element_bytes,
                      .elements = access.elements};
    const auto [place, fresh] = loaded_.try_emplace(key);
    if (fresh) place->second = emit(access, address, access.elements);
    return place->second;
}

Outputs Builder::emit(Op op, std::span<const Slot> inputs, std::size_t outputs) {
    op.pure = is_pure(op.code);
    op.access = image_access(op.code);
    op.memory = memory_use(op.code);
    if (!op.pure || op.strong) loaded_.clear();
    std::ranges::copy(inputs, op.in.begin());
    op.inputs = static_cast<std::uint8_t>(inputs.size());
    op.outputs = static_cast<std::uint8_t>(outputs);
    op.instruction = instruction_;
    for (std::size_t i = 0; i < outputs; ++i) op.out[i] = new_slot(SlotInfo::Kind::temporary);
    blocks_[current_].ops.push_back(op);
    return op.out;
}

std::uint32_t Builder::new_block() {
    blocks_.push_back({.selector = constant(0)});
    writes_.emplace_back();
    return static_cast<std::uint32_t>(blocks_.size() - 1);
}

void Builder::enter(std::uint32_t block) {
    current_ = block;
    known_.clear();
    loaded_.clear();
}

void Builder::end(BasicBlock::End end, std::vector<std::uint32_t> targets, std::optional<Slot> selector) {
    BasicBlock& block = blocks_[current_];
    block.end = end;
    block.targets = std::move(targets);
    block.selector = selector.value_or(block.selector);
    block.instruction = instruction_;
}

void Builder::add_commits(std::uint32_t block) {
    enter(block);
    std::map<Slot, Slot>& writes = writes_[block];
    std::erase_if(writes,
                  [&](const auto& write) { return !slots_[write.first].read_across || write.first == write.second; });

    // The commits act as if at once, so the old value of a variable that one of them replaces is set aside first.
    std::map<Slot, int> readers;
    const auto protect = [&](Slot& value) {
        if (writes.contains(value)) value = op(Lanewise::copy, {value});
        ++readers[value];
    };
    protect(blocks_[block].selector);
    for (auto& write : writes) protect(write.second);
    for (const auto& [variable, value] : writes) {
        --readers[value];
        const bool last_reader = readers[value] == 0;
        blocks_[block].ops.push_back({.code = Opcode::commit,
                                      .out = {variable},
                                      .in = {value},
                                      .outputs = 1,
                                      .inputs = 1,
                                      .consume = last_reader && is(value, SlotInfo::Kind::temporary),
                                      .pure = false});
    }
}

void Builder::drop_unused(BasicBlock& block) {
    std::set<Slot> needed{block.selector};
    std::vector<Op> kept;
    for (std::size_t i = block.ops.size(); i-- > 0;) {
        Op& op = block.ops[i];
        for (std::size_t k = 0; k < op.outputs; ++k) {
            if (needed.contains(op.out[k])) op.wanted |= static_cast<std::uint8_t>(1U << k);
        }
        if (op.pure && op.wanted == 0) continue;
        needed.insert(op.in.begin(), op.in.begin() + op.inputs);
        kept.push_back(op);
    }
    block.ops.assign(kept.rbegin(), kept.rend());
}

// Temporaries share a pool, in which the slot freed last is taken first, so that it is still in cache.
void Builder::number_slots(Program& program) {
    for (const auto& [input, slot] : inputs_) {
        slots_[slot].number = program.slots++;
        program.inputs.push_back(input);
    }
    std::vector<Slot> pool;
    const auto number = [&](Slot slot) {
        std::optional<Slot>& result = slots_[slot].number;
        if (!result && is(slot, SlotInfo::Kind::temporary) && !pool.empty()) {
            result = pool.back();
            pool.pop_back();
        }
        if (!result) result = program.slots++;
        return *result;
    };
    for (BasicBlock& block : blocks_) {
        std::map<Slot, std::size_t> last_use;
        for (std::size_t i = 0; i < block.ops.size(); ++i) {
            const Op& op = block.ops[i];
            for (std::size_t k = 0; k < op.inputs; ++k) last_use[op.in[k]] = i;
            for (std::size_t k = 0; k < op.outputs; ++k) last_use[op.out[k]] = i;
        }
        last_use[block.selector] = block.ops.size();
        std::vector<std::vector<Slot>> dying(block.ops.size() + 1);
        for (const auto& [slot, index] : last_use) {
            if (is(slot, SlotInfo::Kind::temporary)) dying[index].push_back(slot);
        }
        for (std::size_t i = 0; i < block.ops.size(); ++i) {
            Op& op = block.ops[i];
            for (std::size_t k = 0; k < op.inputs; ++k) op.in[k] = number(op.in[k]);
            for (std::size_t k = 0; k < op.outputs; ++k) op.out[k] = number(op.out[k]);
            for (const Slot slot : dying[i]) pool.push_back(number(slot));
        }
        block.selector = number(block.selector);
        for (const Slot slot : dying.back()) pool.push_back(number(slot));
    }
}

void Builder::finish(Program& program) {
    for (std::uint32_t block = 0; block < blocks_.size(); ++block) {
        add_commits(block);
        drop_unused(blocks_[block]);
    }
    number_slots(program);
    program.blocks = std::move(blocks_);
}

}  // namespace texelink::cpu
