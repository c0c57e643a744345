// Seeded kernels with nested divergence, loops, calls and barriers, against a tree walk that runs a thread at a time.

#include <algorithm>
#include <random>

#include "harness/rig.hpp"

namespace texelink::test {
namespace {

constexpr std::uint32_t variables = 4;

// NOLINTBEGIN(misc-no-recursion): programs are trees, five deep at most.

struct Statement {
    enum Kind : std::uint8_t {
        assign,
        branch,
        select,
        loop,
        leave_loop,
        next_round,
        exit,
        call,
        shared_loop,
        exchange
    };

    Kind kind;
    std::uint32_t to;  ///< Variables.
    std::uint32_t from;
    std::uint32_t number;
    std::vector<std::vector<Statement>> bodies{};
};
using Body = std::vector<Statement>;

/// Barriers stand only where `together` holds: outside all that depends on the thread.
Body generate(std::mt19937& random, int depth, bool together, bool in_loop) {
    const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    Body body;
    for (std::uint32_t count = 1 + below(4) + (depth == 0 ? 4 : 0); body.size() < count;) {
        Statement statement{static_cast<Statement::Kind>(below(10)), below(variables), below(variables),
                            below(1U << 30)};
        const Statement::Kind kind = statement.kind;
        const std::size_t bodies = std::array{0U, 2U, 3U, 1U, 0U, 0U, 0U, 0U, 1U, 0U}.at(kind);
        if ((bodies > 0 && depth >= 4) || (kind >= Statement::shared_loop && !together)) continue;
        if ((kind == Statement::leave_loop || kind == Statement::next_round) && !in_loop) continue;
        while (statement.bodies.size() < bodies)
            statement.bodies.push_back(
                generate(random, depth + 1, kind == Statement::shared_loop, in_loop || kind == Statement::loop));
        body.push_back(std::move(statement));
    }
    return body;
}

class Writer {
public:
    std::string kernel(const Body& body) {
        text_ = R"(.version 8.0 .target sm_75 .address_size 64
            .func (.reg .b32 out) fold(.reg .b32 x) {
                .reg .pred p; .reg .b32 rest;
                mov.b32 out, x; setp.lt.u32 p, x, 1000; @p ret;
                shr.u32 rest, x, 7; call (rest), fold, (rest); mad.lo.u32 out, rest, 5, x;
            }
            .entry k(.param .u64 data) {
            .reg .b32 v<4>, n<8>, t, own, next, block, size; .reg .b64 at; .reg .pred p; .shared .b32 ring[128];
            mov.u32 own, %tid.x; mov.u32 block, %ctaid.x; mov.u32 size, %ntid.x; mad.lo.u32 t, block, size, own;
            ld.param.u64 at, [data]; cvta.to.global.u64 at, at; mad.wide.u32 at, t, 16, at; ld.global.v4.u32 {v0, v1, v2, v3}, [at];
            add.u32 next, own, 37; rem.u32 next, next, size;
            mov.u32 t, ring; mad.lo.u32 own, own, 4, t; mad.lo.u32 next, next, 4, t; st.shared.u32 [own], 0;
        )";
        write(body, 0, 0);
        return text_ + "END: st.global.v4.u32 [at], {v0, v1, v2, v3}; }";
    }

private:
    void write(const Body& body, int depth, int loop) {
        for (const Statement& s : body) {
            const int label = ++labels_;
            const auto line = [&](std::string_view code) {
                text_ += fmt::format(fmt::runtime(code), fmt::arg("to", s.to), fmt::arg("from", s.from),
                                     fmt::arg("number", s.number), fmt::arg("L", label), fmt::arg("depth", depth),
                                     fmt::arg("loop", loop), fmt::arg("bit", 1U << s.number % 32)) +
                         "\n";
            };
            const auto inner = [&](std::size_t index) {
                write(s.bodies[index], depth + 1, s.kind == Statement::loop ? label : loop);
            };
            line("and.b32 t, v{from}, {bit}; setp.ne.u32 p, t, 0;");
            switch (s.kind) {
            case Statement::assign:
                line("shr.u32 t, v{from}, 9; mad.lo.u32 v{to}, v{to}, 2654435761, t; xor.b32 v{to}, v{to}, {number};");
                break;
            case Statement::branch:
                line("@!p bra A{L};");
                inner(0);
                line("bra B{L}; A{L}:");
                inner(1);
                line("B{L}:");
                break;
            case Statement::select:
                line("rem.u32 t, v{from}, 3; T{L}: .branchtargets A{L}, B{L}, C{L}; brx.idx t, T{L}; A{L}:");
                inner(0);
                line("B{L}:");
                inner(1);
                line("bra D{L}; C{L}:");
                inner(2);
                line("D{L}:");
                break;
            case Statement::loop:
            case Statement::shared_loop:
                line(s.kind == Statement::loop ? "shr.u32 n{depth}, v{from}, 30;" : "mov.u32 n{depth}, 2;");
                line("A{L}: setp.eq.u32 p, n{depth}, 0; @p bra B{L}; sub.u32 n{depth}, n{depth}, 1;");
                inner(0);
                line("bra A{L}; B{L}:");
                break;
            case Statement::leave_loop: line("@p bra B{loop};"); break;
            case Statement::next_round: line("@p bra A{loop};"); break;
            case Statement::exit: line("rem.u32 t, v{from}, 23; setp.eq.u32 p, t, 0; @p bra END;"); break;
            case Statement::call: line("@p call (v{to}), fold, (v{from});"); break;
            case Statement::exchange:
                line(
                    "st.shared.u32 [own], v{from}; bar.sync 0; ld.shared.u32 t, [next]; add.u32 v{to}, v{to}, t; "
                    "bar.sync 0;");
                break;
            }
        }
    }

    std::string text_;
    int labels_ = 0;
};

struct Thread {
    std::array<std::uint32_t, variables> v;
    bool exited = false;
};

enum class Outcome : std::uint8_t { goes_on, leaves, repeats, exits };

std::uint32_t fold(std::uint32_t x) { return x < 1000 ? x : fold(x >> 7) * 5 + x; }

Outcome run_alone(std::span<const Statement> body, Thread& thread);

Outcome run_alone(const Statement& s, Thread& thread) {
    const std::uint32_t from = thread.v.at(s.from);
    std::uint32_t& to = thread.v.at(s.to);
    const bool holds = (from >> s.number % 32 & 1) != 0;
    Outcome outcome = Outcome::goes_on;
    switch (s.kind) {
    case Statement::assign: to = (to * 2654435761U + (from >> 9)) ^ s.number; break;
    case Statement::branch: return run_alone(s.bodies[holds ? 0 : 1], thread);
    case Statement::select:
        outcome = run_alone(s.bodies[from % 3], thread);
        return from % 3 == 0 && outcome == Outcome::goes_on ? run_alone(s.bodies[1], thread) : outcome;
    case Statement::loop:
        for (std::uint32_t round = 0; round < from >> 30 && outcome != Outcome::leaves && outcome != Outcome::exits;
             ++round)
            outcome = run_alone(s.bodies[0], thread);
        return outcome == Outcome::exits ? outcome : Outcome::goes_on;
    case Statement::leave_loop: return holds ? Outcome::leaves : outcome;
    case Statement::next_round: return holds ? Outcome::repeats : outcome;
    case Statement::exit: return from % 23 == 0 ? Outcome::exits : outcome;
    default: to = holds ? fold(from) : to;
    }
    return outcome;
}

Outcome run_alone(std::span<const Statement> body, Thread& thread) {
    for (const Statement& s : body) {
        if (const Outcome outcome = run_alone(s, thread); outcome != Outcome::goes_on) return outcome;
    }
    return Outcome::goes_on;
}

void run_block(const Body& body, std::span<Thread> threads, std::vector<std::uint32_t>& ring) {
    for (const Statement& s : body) {
        for (int round = 0; round < 2 && s.kind == Statement::shared_loop; ++round)
            run_block(s.bodies[0], threads, ring);
        for (std::size_t i = 0; i < threads.size(); ++i) {
            if (threads[i].exited) continue;
            if (s.kind == Statement::exchange) ring[i] = threads[i].v.at(s.from);
            if (s.kind < Statement::shared_loop) threads[i].exited = run_alone(s, threads[i]) == Outcome::exits;
        }
        for (std::size_t i = 0; i < threads.size() && s.kind == Statement::exchange; ++i)
            threads[i].v.at(s.to) += threads[i].exited ? 0 : ring[(i + 37) % threads.size()];
    }
}

// NOLINTEND(misc-no-recursion)

CPU_TEST("seeded kernels match a thread-at-a-time evaluation, on every SIMD target") {
    for (std::uint32_t seed = 1; seed <= 150; ++seed) {
        std::mt19937 random(seed);
        const Body body = generate(random, 0, true, false);
        const std::uint32_t size = std::array{1U, 31U, 32U, 70U, 128U}.at(seed % 5);
        std::vector<std::uint32_t> start(std::size_t{2} * size * variables);
        std::ranges::generate(start, [&] { return static_cast<std::uint32_t>(random()); });
        std::vector<std::uint32_t> expected;
        for (std::size_t block = 0; block < 2; ++block) {
            std::vector<Thread> threads(size);
            for (std::size_t i = 0; i < size; ++i)
                std::copy_n(&start[(block * size + i) * variables], variables, threads[i].v.begin());
            std::vector<std::uint32_t> ring(size);
            run_block(body, threads, ring);
            for (const Thread& thread : threads) expected.insert(expected.end(), thread.v.begin(), thread.v.end());
        }
        const Module module = rig.context().load_module(Writer().kernel(body));
        for_each_simd_target([&] {
            const Buffer buffer = rig.buffer(start);
            rig.context().compute({writes(buffer)}, [&](ComputePass& pass) {
                pass.launch(module.kernel(), {{2}, {size}}, buffer.pointer());
            });
            REQUIRE_MESSAGE(values_of<std::uint32_t>(buffer) == expected, "seed ", seed);
        });
    }
}

}  // namespace
}  // namespace texelink::test
