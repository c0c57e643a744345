// The registers that PTX predefines, and the names of functions.

#include <fmt/format.h>

#include "cpu/lower/decoder.hpp"
#include "cpu/run/block.hpp"

namespace texelink::cpu {
namespace {

/// A mask of lanes that moves up with the lane that reads it.
struct LaneMaskRegister {
    std::string_view name;
    std::uint32_t in_lane_zero;
    bool inverted = false;
};

constexpr auto lane_masks = std::to_array<LaneMaskRegister>({
    {.name = "%lanemask_eq", .in_lane_zero = 1},
    {.name = "%lanemask_ge", .in_lane_zero = ~0U},
    {.name = "%lanemask_gt", .in_lane_zero = ~1U},
    {.name = "%lanemask_lt", .in_lane_zero = ~0U, .inverted = true},
    {.name = "%lanemask_le", .in_lane_zero = ~1U, .inverted = true},
});

Value clock_reading(Builder& builder) {
    const Outputs reading = builder.emit({.code = Opcode::read_clock}, {}, 2);
    return {reading[0], reading[1]};
}

}  // namespace

Value Decoder::special_register(const std::string& name) const {
    using enum Input::Kind;
    constexpr auto vectors = std::to_array<std::pair<std::string_view, Input::Kind>>(
        {{"%tid.", thread}, {"%ctaid.", block}, {"%ntid.", block_size}, {"%nctaid.", grid_size}});
    for (const auto& [prefix, kind] : vectors) {
        if (name.size() == prefix.size() + 1 && name.starts_with(prefix) && name.back() >= 'x' && name.back() <= 'z') {
            return narrow(builder().input({kind, static_cast<std::uint32_t>(name.back() - 'x')}));
        }
    }
    if (name == "%laneid") return narrow(builder().input({lane}));
    for (const LaneMaskRegister& known : lane_masks) {
        if (name != known.name) continue;
        const Slot mask = op(Lanewise::shl, builder().constant(known.in_lane_zero), builder().input({lane}));
        return narrow(known.inverted ? invert(mask) : mask);
    }
    // The executor is one multiprocessor that holds one block, so results do not depend on the number of cores.
    if (name == "%smid") return constant64(0);
    if (name == "%nsmid") return constant64(1);
    if (name == "%nwarpid") return constant64(max_lanes / warp_lanes);
    if (name == "%clock" || name == "%clock64" || name == "%globaltimer") return clock_reading(builder());
    if (name == "%clock_hi" || name == "%globaltimer_hi") return narrow(clock_reading(builder()).high);
    if (name == "%globaltimer_lo") return narrow(clock_reading(builder()).low);
    if (name == "%reserved_smem_offset_1") return constant64(scope_.reserved_shared_offset());
    if (name == "%warpid") return narrow(builder().input({warp}));
    if (name == "%dynamic_smem_size") return narrow(builder().input({dynamic_shared_size}));
    if (name == "%total_smem_size")
        return narrow(
            op(Lanewise::add, builder().input({dynamic_shared_offset}), builder().input({dynamic_shared_size})));
    if (const ptx::Function* function = scope_.program.module->function(name))
        return constant64(cpu::address_of(*scope_.program.module, *function));
    if (name.find("cluster") != std::string::npos) refuse(fmt::format("it has no clusters, and so no {}", name));
    if (name.starts_with("%envreg"))
        refuse(fmt::format("{} belongs to a cooperative launch, which synchronizes a whole grid", name));
    refuse(fmt::format("'{}' is neither declared nor a special register that it has", name));
}

}  // namespace texelink::cpu
