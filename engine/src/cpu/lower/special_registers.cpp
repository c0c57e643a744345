// The registers that PTX predefines, and the names of functions.

#include <fmt/format.h>

#include <tuple>

#include "cpu/lower/decoder.hpp"
#include "cpu/run/services.hpp"

namespace texelink::cpu {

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
    constexpr auto lane_masks = std::to_array<std::tuple<std::string_view, std::uint32_t, bool>>(
        {{"eq", 1, false}, {"ge", ~0U, false}, {"gt", ~1U, false}, {"lt", ~0U, true}, {"le", ~1U, true}});
    for (const auto& [test, of_lane_zero, inverted] : lane_masks) {
        if (name != fmt::format("%lanemask_{}", test)) continue;
        const Slot mask = op(Lanewise::shl, builder().constant(of_lane_zero), builder().input({lane}));
        return narrow(inverted ? invert(mask) : mask);
    }
    // The executor is one multiprocessor that holds one block, so results do not depend on the number of cores.
    if (name == "%smid") return constant64(0);
    if (name == "%nsmid") return constant64(1);
    if (name == "%nwarpid") return constant64(max_lanes / 32);
    if (name == "%clock" || name == "%clock64" || name == "%globaltimer") {
        const Op& reading = builder().emit({.run = read_clock}, {}, 2);
        return {reading.out[0], reading.out[1]};
    }
    if (name == "%clock_hi" || name == "%globaltimer_hi" || name == "%globaltimer_lo")
        return narrow(builder().emit({.run = read_clock}, {}, 2).out[name.ends_with("hi") ? 1 : 0]);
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
