#include "cpu/jit/stretch.hpp"

#include <algorithm>
#include <map>

#include "cpu/jit/translation.hpp"

namespace texelink::cpu::jit {
namespace {

/// These bound the time to make one piece of code, and the memory that it works in.
constexpr std::size_t max_ops = 800;
constexpr std::size_t max_targets = 32;
constexpr std::size_t max_inputs = 64;
constexpr std::size_t max_variants = 24;

bool stores(const Op& op) { return op.code == Opcode::store || op.code == Opcode::surface_store; }

/// A bit for each of shared, local and other memory that an op may reach.
unsigned spaces_of(const Op& op) {
    if (op.code == Opcode::lanewise) return 0;
    if (op.access == Access::none && op.space == ptx::Space::shared) return 1;
    if (op.access == Access::none && op.space == ptx::Space::local) return 2;
    return op.access == Access::none && op.space == ptx::Space::generic ? 7 : 4;
}

/// Takes ops for as long as they fit in one stretch.
class Gatherer {
public:
    explicit Gatherer(const Program& program) : program_(program) {}

    bool take(const Op& op) {
        const bool full = stretch_.target_of.size() == max_ops || stretch_.targets.size() == max_targets ||
                          stretch_.inputs.size() + op.inputs > max_inputs;
        if (full || (!stores(op) && (spaces_of(op) & stored_) != 0)) return false;
        std::uint32_t target = 0;
        if (op.code != Opcode::lanewise) {
            const std::optional<std::uint32_t> found = op.access == Access::none ? memory_target(op) : image_target(op);
            if (!found) return false;
            target = *found;
        }
        stretch_.target_of.push_back(target);
        if (stores(op)) stored_ |= spaces_of(op);
        std::for_each_n(op.in.begin(), op.inputs, [&](Slot slot) { note_input(slot); });
        note_outputs(op);
        return true;
    }

    Stretch finish() { return std::move(stretch_); }

private:
    /// What an op of this stretch has left in a slot.
    struct Made {
        std::size_t version;
        std::vector<Origin> origins;  ///< If it is the upper word of a pointer.
    };

    /// A slot and its version, which is 0 for what it held at the start.
    using Identity = std::pair<Slot, std::size_t>;

    [[nodiscard]] Identity identity(Slot slot) const {
        const auto found = made_.find(slot);
        return {slot, found == made_.end() ? 0 : found->second.version};
    }

    void note_input(Slot slot) {
        const bool always_uniform =
            slot == true_slot || (slot < program_.inputs.size() && !program_.inputs[slot].varies());
        if (!always_uniform && !made_.contains(slot) && std::ranges::count(stretch_.inputs, slot) == 0)
            stretch_.inputs.push_back(slot);
    }

    [[nodiscard]] std::vector<Origin> origins(Slot low, Slot high) const {
        if (made_.contains(high)) return made_.at(high).origins;
        return made_.contains(low) ? std::vector<Origin>() : std::vector<Origin>{{low, high}};
    }

    void note_outputs(const Op& op) {
        std::vector<Origin> sources;
        if (op.is(Lanewise::add64) || op.is(Lanewise::sub64)) sources = origins(op.in[0], op.in[1]);
        if (op.is(Lanewise::add64)) std::ranges::copy(origins(op.in[2], op.in[3]), std::back_inserter(sources));
        constexpr std::size_t most_origins = 8;
        if (sources.size() > most_origins) sources.clear();
        for (std::size_t k = 0; k < op.outputs; ++k)
            made_[op.out[k]] = {stretch_.target_of.size(), k == 1 ? sources : std::vector<Origin>()};
    }

    /// The handle must be known before the stretch starts.
    std::optional<std::uint32_t> image_target(const Op& op) {
        const Slot handle = op.in[ImageOperand::handle];
        if (made_.contains(handle)) return std::nullopt;
        const auto alike = [&](const Target& target) {
            const Op& other = *target.op;
            return other.code == op.code && other.in[ImageOperand::handle] == handle && other.fetch == op.fetch &&
                   other.geometry == op.geometry && other.type == op.type && other.access_bytes() == op.access_bytes();
        };
        const auto index =
            static_cast<std::uint32_t>(std::ranges::find_if(stretch_.targets, alike) - stretch_.targets.begin());
        if (index == stretch_.targets.size()) stretch_.targets.push_back({.op = &op});
        return index;
    }

    /// So must a pointer into the same memory. Accesses that differ only in a small offset share one check.
    std::optional<std::uint32_t> memory_target(const Op& op) {
        constexpr std::int64_t widest_span = 1 << 24;
        const bool own_space = op.space == ptx::Space::shared || op.space == ptx::Space::local;
        Target target{.op = &op, .lowest = op.offset, .span = op.access_bytes(), .stores = stores(op)};
        if (!own_space) target.origins = origins(op.in[0], op.in[1]);
        if (!own_space && target.origins.empty()) return std::nullopt;

        const std::tuple key(identity(op.in[0]), identity(op.in[1]), op.space);
        if (const auto found = by_address_.find(key); found != by_address_.end()) {
            Target& other = stretch_.targets[found->second];
            const auto distance = static_cast<std::int64_t>(op.offset - other.lowest);
            if (distance > other.span - widest_span && distance < widest_span) {
                const std::int64_t first = std::min<std::int64_t>(distance, 0);
                const std::int64_t end = std::max<std::int64_t>(distance + target.span, other.span);
                other.lowest += static_cast<std::uint64_t>(first);
                other.span = static_cast<std::uint32_t>(end - first);
                other.stores |= target.stores;
                return found->second;
            }
        }
        by_address_[key] = static_cast<std::uint32_t>(stretch_.targets.size());
        stretch_.targets.push_back(std::move(target));
        return by_address_[key];
    }

    const Program& program_;
    Stretch stretch_;
    std::map<Slot, Made> made_;
    std::map<std::tuple<Identity, Identity, ptx::Space>, std::uint32_t> by_address_;
    unsigned stored_ = 0;
};

}  // namespace

const Variant* Variants::add(Variant wanted, const std::function<void(Variant&)>& complete) {
    const std::scoped_lock lock(mutex_);
    for (const Variant& variant : all_) {
        if (variant.set == wanted.set && variant.varying == wanted.varying && variant.hopeful == wanted.hopeful &&
            variant.forms == wanted.forms)
            return &variant;
    }
    if (all_.size() == max_variants) return nullptr;
    complete(wanted);
    wanted.next = first();
    const Variant& added = all_.emplace_back(std::move(wanted));
    first_.store(&added, std::memory_order_release);
    return &added;
}

Stretch gather(const Program& program, std::span<const Op> ops) {
    Gatherer gatherer(program);
    std::size_t count = 0;
    while (count < ops.size() && translates(ops[count]) && gatherer.take(ops[count])) ++count;
    Stretch stretch = gatherer.finish();
    stretch.ops = ops.first(count);
    stretch.variants = std::make_unique<Variants>();
    return stretch;
}

}  // namespace texelink::cpu::jit
