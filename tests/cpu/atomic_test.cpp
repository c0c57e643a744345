// Atomics whose lanes share addresses, which the cpu executor combines.

#include <algorithm>

#include "harness/rig.hpp"

namespace texelink::test {
namespace {

/// Each thread takes a ticket from the counter that its input names, and keeps it in the input's place.
Kernel ticket_kernel(Context& context, const std::string& type, bool shared) {
    const std::string address =
        shared ? "mov.u64 %a, local_counters; cvta.shared.u64 %a, %a;" : "ld.param.u64 %a, [counters];";
    const std::string text = fmt::format(R"(.version 8.0
        .target sm_75
        .address_size 64
        .visible .entry tickets(.param .u64 threads, .param .u64 counters) {{
            .reg .b32 %r<3>; .reg .b64 %own, %a; .reg .{0} %ticket; .reg .pred %p;
            .shared .align 8 .b64 local_counters[512];
            mov.u32 %r0, %tid.x; mov.u64 %a, local_counters; mad.wide.u32 %a, %r0, 8, %a; st.shared.u64 [%a], 0;
            bar.sync 0;
            mov.u32 %r1, %ctaid.x; mad.lo.u32 %r0, %r1, 512, %r0;
            ld.param.u64 %own, [threads]; mad.wide.u32 %own, %r0, 4, %own; ld.global.u32 %r2, [%own];
            setp.ge.u32 %p, %r2, 512; @%p ret;
            {1} mad.wide.u32 %a, %r2, 8, %a;
            cvt{2}.{0}.u32 %ticket, 1; atom.add.{0} %ticket, [%a], %ticket; cvt{3}.u32.{0} %r2, %ticket;
            st.global.u32 [%own], %r2;
        }})",
                                         type, address, type[0] == 'f' ? ".rn" : "", type[0] == 'f' ? ".rzi" : "");
    return context.load_module(text).kernel();
}

EXECUTOR_TEST("threads that count at one address each get a number of their own") {
    // The checked mode would run this launch again in order, on one core.
    ContextOptions options = rig.options;
    options.checked = false;
    std::optional<Context> unchecked =
        rig.target == Target::cpu ? std::optional(Context::create(options)) : std::nullopt;
    Context& context = unchecked ? *unchecked : rig.context();
    constexpr std::uint32_t idle = 512;
    for (const std::string type : {"u32", "u64", "f32", "f64"}) {
        for (const bool shared : {false, true}) {
            // One counter is very busy, many have a few threads, and some threads stay out.
            const std::uint32_t blocks = shared ? 1 : 64;
            std::vector<std::uint32_t> chosen(std::size_t{512} * blocks);
            for (std::uint32_t i = 0; i < chosen.size(); ++i) chosen[i] = i % 3 == 0 ? 7 : std::min(i * i % 601, idle);
            Buffer threads = context.create_buffer({.size = 4 * chosen.size()});
            threads.upload(std::as_bytes(std::span(chosen)));
            const Buffer counters = context.create_buffer({.size = std::size_t{8} * 512});
            const Kernel kernel = ticket_kernel(context, type, shared);
            context.compute({writes(threads), writes(counters)}, [&](ComputePass& pass) {
                pass.launch(kernel, {{blocks}, {512}}, threads.pointer(), counters.pointer());
            });

            const std::vector<std::uint32_t> tickets = values_of<std::uint32_t>(threads);
            std::vector<std::vector<std::uint32_t>> got(idle + 1);
            std::vector<std::vector<std::uint32_t>> wanted(idle + 1);
            for (std::size_t i = 0; i < chosen.size(); ++i) {
                got[chosen[i]].push_back(tickets[i]);
                wanted[chosen[i]].push_back(chosen[i] == idle ? idle
                                                              : static_cast<std::uint32_t>(wanted[chosen[i]].size()));
            }
            for (std::vector<std::uint32_t>& of_counter : got) std::ranges::sort(of_counter);
            CHECK_MESSAGE((got == wanted), type, (shared ? " in shared memory" : ""));
        }
    }
}

}  // namespace
}  // namespace texelink::test
