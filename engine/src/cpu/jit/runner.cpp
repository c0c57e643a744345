#include "cpu/jit/runner.hpp"

#include <hwy/base.h>

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/platform.hpp"
#include "cpu/jit/translation.hpp"

namespace texelink::cpu::jit {
namespace {

/// Making a stretch's code takes about as long as its handlers do for several times this many lanes, and most kernels
/// run more than once.
constexpr std::size_t lanes_that_pay = 8192;

Policy policy_of_environment() {
    const std::string name = platform::environment("TEXELINK_CPU_CODE");
    if (name.empty() || name == "auto") return Policy::when_it_pays;
    if (name == "always") return Policy::always;
    if (name == "never") return Policy::never;
    fail(ErrorCode::invalid_argument, "TEXELINK_CPU_CODE is '{}'; use auto, always or never", name);
}

void complete(const Program& program, const Stretch& stretch, Variant& variant) {
    Graph graph;
    translate(program, stretch, variant, graph);
    variant.index_masks.resize(stretch.outputs.size() + stretch.shown.size());
    for (const Node& node : graph.nodes()) {
        if (node.step == Step::output) variant.index_masks[node.number - program.slots] = node.uniform ? 0 : varying;
    }
    variant.code = generate(graph, variant.set);
}

}  // namespace

std::atomic<Policy>& policy() {
    static std::atomic<Policy> value = policy_of_environment();
    return value;
}

Tally& tally() {
    static Tally counts;
    return counts;
}

void Runner::Seat::reset(std::size_t targets, std::size_t lanes) {
    sites.resize(targets);
    for (Site& site : sites) site.valid_count = 0;
    lanes_to_wait = lanes;
    hope = {};
    last = {};
}

void Runner::prepare(const Plan& plan, const LaunchConfig& config) {
    set_ = instruction_set();
    // ThreadSanitizer would not see what the code reads and writes.
    policy_ = set_ != InstructionSet::none && HWY_IS_TSAN == 0 ? jit::policy().load() : Policy::never;
    const auto volume = [](Dim3 size) { return static_cast<double>(size.x) * size.y * size.z; };
    const bool pays = policy_ == Policy::always || volume(config.grid) * volume(config.block) >= lanes_that_pay;
    seats_.resize(std::max<std::size_t>(seats_.size(), plan.stretches));
    for (const std::vector<Stretch>& stretches : plan.blocks) {
        for (const Stretch& stretch : stretches) {
            if (stretch.variants) seats_[stretch.number].reset(stretch.targets.size(), pays ? 0 : lanes_that_pay);
        }
    }
}

const Variant* Runner::variant_for(const Stretch& stretch, Seat& seat, const Block& block, std::uint64_t varying,
                                   bool hopeful) {
    const std::span<const Site> sites = seat.sites;
    for (const Variant* variant = stretch.variants->first(); variant != nullptr; variant = variant->next) {
        if (variant->set == set_ && variant->varying == varying && variant->hopeful == hopeful &&
            std::ranges::equal(variant->forms, sites, {}, {}, &Site::form))
            return variant;
    }
    std::size_t& lanes_to_wait = seat.lanes_to_wait;
    if (lanes_to_wait > 0) {
        lanes_to_wait -= std::min(lanes_to_wait, block.end - block.begin);
        return nullptr;
    }
    Variant wanted{.set = set_, .varying = varying, .hopeful = hopeful};
    for (const Site& site : sites) wanted.forms.push_back(site.form);
    const Variant* added =
        stretch.variants->add(std::move(wanted), [&](Variant& fresh) { complete(*block.program, stretch, fresh); });
    if (added == nullptr) lanes_to_wait = ~std::size_t{0};
    return added;
}

bool Runner::attempt(const Stretch& stretch, Seat& seat, Block& block, std::uint64_t varying, bool hopeful) {
    const Variant*& variant = seat.last[hopeful ? 1 : 0];
    if (variant == nullptr || variant->varying != varying)
        variant = variant_for(stretch, seat, block, varying, hopeful);
    if (variant == nullptr || !variant->code) return false;
    const Code& code = *variant->code;
    const std::size_t lines =
        divide_up(code.fixed_bytes + code.group_bytes * (block.lanes / group_lanes), sizeof(Line));
    if (workspace_.size() < lines) workspace_.resize(lines);
    const Arguments arguments{.registers = block.registers,
                              .sites = seat.sites.data(),
                              .active = block.active.data(),
                              .groups = block.groups.data(),
                              .groups_end = block.groups.data() + block.group_count,
                              .workspace = workspace_.front().bytes.data()};
    if (!code.run(arguments)) return false;
    Register* spare = block.registers + block.program->slots;
    for (const auto& [target, loads] : stretch.shown) {
        const std::size_t k = loads.first_byte.in[0] - block.program->slots;
        spare[k].index_mask = variant->index_masks[k];
        if (!clear_loads(loads, block)) return false;
    }
    for (std::size_t k = 0; k < stretch.outputs.size(); ++k) {
        Register& slot = block.registers[stretch.outputs[k]];
        std::swap(slot.lanes, spare[k].lanes);
        slot.index_mask = variant->index_masks[k];
    }
    return true;
}

bool Runner::run(const Stretch& stretch, Block& block) {
    if (policy_ == Policy::never) return false;
    const bool ran = run(stretch, seats_[stretch.number], block);
    if (policy_ == Policy::always) ++(ran ? tally().as_code : tally().handed_back);
    return ran;
}

bool Runner::run(const Stretch& stretch, Seat& seat, Block& block) {
    bool filters = false;
    for (std::size_t i = 0; i < stretch.targets.size(); ++i) {
        const Binding binding = bind(seat.sites[i], stretch.targets[i], block);
        if (binding != Binding::kept) seat.last = {};
        if (binding == Binding::failed) return false;
        filters |= seat.sites[i].form.linear;
    }
    std::uint64_t varying = 0;
    for (std::size_t i = 0; i < stretch.inputs.size(); ++i)
        varying |= (block.registers[stretch.inputs[i]].index_mask & 1) << i;

    if (filters && seat.hope.may_try()) {
        const bool ran = attempt(stretch, seat, block, varying, true);
        seat.hope.note(ran);
        if (ran) return true;
    }
    return attempt(stretch, seat, block, varying, false);
}

}  // namespace texelink::cpu::jit
