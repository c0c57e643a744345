// The checked mode against a model that follows each byte of each thread, on random kernels with and without mistakes.

#include <algorithm>
#include <map>
#include <random>

#include "harness/rig.hpp"

namespace texelink::test {
namespace {

constexpr std::uint32_t blocks = 4;
constexpr std::uint32_t threads = 80;
constexpr std::uint32_t shared_bytes = 16 * threads;
constexpr std::uint32_t global_bytes = 16 * threads * blocks;  ///< Each thread's total follows, and one more word.
constexpr std::uint32_t first_line = 6;

enum class Kind { load, store, mark, barrier };  ///< A mark is an atomic that sets the top bit of each byte.

/// Threads from `first` to before `end` each go to an element of their own choice.
struct Step {
    Kind kind = Kind::barrier;
    bool is_shared = true;
    bool is_generic = false;
    bool stores_one_value = false;
    std::uint32_t size = 4;
    std::uint32_t first = 0;
    std::uint32_t end = threads;
    std::uint32_t divisor = 1;
    std::uint32_t stride = 1;
    std::uint32_t shift = 0;
    std::uint32_t block_stride = 0;

    [[nodiscard]] std::uint32_t elements() const { return (is_shared ? shared_bytes : global_bytes) / size; }
    [[nodiscard]] std::uint32_t offset(std::uint32_t block, std::uint32_t thread) const {
        return (thread / divisor * stride + shift + block * block_stride) % elements() * size;
    }
    [[nodiscard]] std::uint32_t value(std::uint32_t block, std::uint32_t thread) const {
        if (!is_shared) return 0x01010101 * (block + 1);
        return stores_one_value ? 7 : (thread << 8) + 7;
    }
};

struct Case {
    std::vector<Step> steps;
    std::uint32_t idle_thread = threads;  ///< It leaves its 16 bytes of shared memory uninitialised.
    bool shares_a_word = false;           ///< All blocks store one value there, which is allowed.
};

Case random_case(std::mt19937& engine) {
    const auto below = [&](std::uint32_t count) { return static_cast<std::uint32_t>(engine() % count); };
    const auto one_of = [&](const std::vector<std::uint32_t>& values) { return values[engine() % values.size()]; };
    Case made{.idle_thread = below(4) == 0 ? below(threads) : threads, .shares_a_word = below(2) == 0};
    const std::vector<std::uint32_t> sizes =
        below(2) == 0 ? std::vector{4U, 4U, 8U, 16U} : std::vector{1U, 2U, 4U, 16U};
    const std::uint32_t shared_in_four = below(5);
    for (std::uint32_t count = 2 + below(6); count > 0; --count) {
        Step step{.kind = static_cast<Kind>(one_of({0, 0, 0, 1, 1, 2, 3})),
                  .is_shared = below(4) < shared_in_four,
                  .is_generic = below(4) == 0,
                  .stores_one_value = below(3) == 0};
        step.size = step.kind == Kind::mark ? 4 : one_of(sizes);
        step.first = one_of({0, 0, below(threads)});
        step.end = std::min(threads, step.first + one_of({1, 20, threads, threads}));
        step.divisor = one_of({1, 1, 1, 2, 32, threads});
        step.stride = one_of({1, 1, 2, 3});
        step.shift = one_of({0, 0, 1, below(step.elements())});
        step.block_stride = step.is_shared ? below(2) : step.elements() / blocks - one_of({0, 0, 0, 0, 1});
        if (!step.is_shared && below(6) == 0) step.block_stride = 0;
        made.steps.push_back(step);
    }
    return made;
}

/// One line.
std::string text_of(const Step& step, std::size_t number) {
    if (step.kind == Kind::barrier) return "bar.sync 0;";
    std::string text = fmt::format(
        "sub.u32 %i, %t, {}; setp.ge.u32 %p, %i, {}; @%p bra S{}; div.u32 %i, %t, {}; mad.lo.u32 %i, %i, {}, {}; "
        "mad.lo.u32 %i, %b, {}, %i; rem.u32 %i, %i, {}; mad.wide.u32 %a, %i, {}, {};",
        step.first, step.end - step.first, number, step.divisor, step.stride, step.shift, step.block_stride,
        step.elements(), step.size, step.is_shared ? "%s" : "%d");
    if (step.is_generic && step.is_shared) text += "cvta.shared.u64 %a, %a;";
    std::string space = step.is_shared ? ".shared" : ".global";
    if (step.is_generic) space.clear();
    const std::map<std::uint32_t, std::string> types{{1, "u8"}, {2, "u16"}, {4, "u32"}, {8, "v2.u32"}, {16, "v4.u32"}};
    const std::map<std::uint32_t, std::string> vectors{{8, "{%x, %y}"}, {16, "{%x, %y, %z, %w}"}};
    const std::string data = step.size > 4 ? vectors.at(step.size) : "%x";
    if (step.kind == Kind::load) {
        text += fmt::format("mov.v4.u32 {{%x, %y, %z, %w}}, {{0, 0, 0, 0}}; ld{}.{} {}, [%a];", space,
                            types.at(step.size), data);
        for (const char* word : {"%x", "%y", "%z", "%w"}) text += fmt::format("add.u32 %sum, %sum, {};", word);
    } else if (step.kind == Kind::store) {
        if (step.is_shared) text += fmt::format("mad.lo.u32 %x, %t, {}, 7;", step.stores_one_value ? 0 : 256);
        if (!step.is_shared) text += "mad.lo.u32 %x, %b, 0x01010101, 0x01010101;";
        text += fmt::format("mov.u32 %y, %x; mov.u32 %z, %x; mov.u32 %w, %x; st{}.{} [%a], {};", space,
                            types.at(step.size), data);
    } else {
        text += fmt::format("red{}.or.b32 [%a], 0x80808080;", space);
    }
    return text + fmt::format("S{}:", number);
}

std::string text_of(const Case& kernel) {
    std::string text = fmt::format(R"(.version 8.0 .target sm_75 .entry k(.param .u64 data) {{
        .reg .b32 %t, %b, %i, %x, %y, %z, %w, %sum; .reg .b64 %a, %d, %s; .reg .pred %p; .shared .align 16 .b8 tile[{}];
        mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %sum, 1; ld.param.u64 %d, [data]; mov.u64 %s, tile;
        mad.wide.u32 %a, %t, 16, %s; setp.ne.u32 %p, %t, {}; @%p st.shared.v4.u32 [%a], {{0, 0, 0, 0}};
        bar.sync 0;
        )",
                                   shared_bytes, kernel.idle_thread);
    for (std::size_t number = 0; number < kernel.steps.size(); ++number)
        text += text_of(kernel.steps[number], number) + "\n";
    text += fmt::format(
        "mad.lo.u32 %i, %b, {0}, %t; mad.wide.u32 %a, %i, 4, %d; ld.global.u32 %x, [%a+{1}]; add.u32 %x, %x, %sum; "
        "st.global.u32 [%a+{1}], %x;",
        threads, global_bytes);
    if (kernel.shares_a_word) text += fmt::format("st.global.u32 [%d+{}], 0;", global_bytes + 4 * threads * blocks);
    return text + "}";
}

/// Runs the blocks in order, and the threads of each in step.
class Model {
public:
    /// The parts of the message of the first mistake, if there is one.
    std::vector<std::string> fault;
    std::vector<std::uint8_t> global = std::vector<std::uint8_t>(global_bytes + 4 * threads * blocks + 4);

    explicit Model(const Case& kernel) {
        for (block_ = 0; block_ < blocks && fault.empty(); ++block_) run_block(kernel);
    }

private:
    struct Touch {
        Kind kind;
        std::uint32_t owner;  ///< A warp or a block.
    };

    void run_block(const Case& kernel) {
        shared_.assign(shared_bytes, 0);
        initialised_.assign(shared_bytes, true);
        if (kernel.idle_thread < threads) std::fill_n(initialised_.begin() + 16L * kernel.idle_thread, 16, false);
        shared_touches_.clear();
        sums_.assign(threads, 1);
        first_tainted_ = threads;
        line_ = first_line;
        for (const Step& step : kernel.steps) {
            run_step(step);
            ++line_;
        }
        if (first_tainted_ < threads) note(first_tainted_, "it uses byte");
        std::memcpy(&global[global_bytes + 4 * threads * block_], sums_.data(), sizeof sums_[0] * threads);
    }

    void run_step(const Step& step) {
        if (step.kind == Kind::barrier) {
            shared_touches_.clear();
            return;
        }
        // Races come first. One between two blocks' stores shows only when they have run.
        late_thread_ = threads;
        for (std::uint32_t thread = step.first; thread < step.end; ++thread) {
            for (std::uint32_t byte = 0; byte < step.size; ++byte) {
                const std::uint32_t at = step.offset(block_, thread) + byte;
                const auto value = static_cast<std::uint8_t>(step.value(block_, thread) >> 8 * (byte % 4));
                if (step.is_shared) touch_shared(step.kind, thread, at, value);
                if (!step.is_shared) touch_global(step.kind, thread, at);
                std::uint8_t& place = step.is_shared ? shared_[at] : global[at];
                if (step.kind == Kind::load) sums_[thread] += std::uint32_t{place} << 8 * (byte % 4);
                if (step.kind == Kind::store) place = value;
                if (step.kind == Kind::mark) place |= 0x80;
            }
        }
        if (late_thread_ < threads) note(late_thread_, step.is_shared ? "it uses byte" : "a race between blocks");
    }

    /// Of the writes to a byte, the last one counts.
    void touch_shared(Kind kind, std::uint32_t thread, std::uint32_t at, std::uint8_t value) {
        std::vector<Touch>& touches = shared_touches_[at];
        for (const Touch& earlier : touches) {
            const bool allowed = earlier.kind == kind && (kind != Kind::store || shared_[at] == value);
            if (allowed || earlier.owner == thread / 32) continue;
            note(thread, "a race in shared memory", fmt::format(" byte {} (", at));
        }
        if (kind != Kind::load) std::erase_if(touches, [](const Touch& touch) { return touch.kind != Kind::load; });
        touches.push_back({kind, thread / 32});
        if (kind == Kind::store) initialised_[at] = true;
        if (initialised_[at]) return;
        std::uint32_t& culprit = kind == Kind::load ? first_tainted_ : late_thread_;
        culprit = std::min(culprit, thread);
    }

    void touch_global(Kind kind, std::uint32_t thread, std::uint32_t at) {
        std::vector<Touch>& touches = global_touches_[at];
        for (const Touch& earlier : touches) {
            // A load may peek at what atomicOr changes.
            if (earlier.owner == block_ || (earlier.kind != Kind::store && kind != Kind::store)) continue;
            const bool both_store = kind == Kind::store && earlier.kind != Kind::load;
            if (both_store) late_thread_ = std::min(late_thread_, thread);
            if (!both_store) note(thread, "a race between blocks");
        }
        if (touches.empty() || touches.back().kind != kind || touches.back().owner != block_)
            touches.push_back({kind, block_});
    }

    void note(std::uint32_t thread, const std::string& what, const std::string& where = "") {
        if (!fault.empty()) return;
        fault = {what, fmt::format("at k.ptx:{},", line_), fmt::format("block ({}, 0, 0), thread (", block_), where};
        // Which thread of a store is named depends on whether it meets a store or an atomic.
        if (what != "a race between blocks") fault[2] += fmt::format("{}, 0, 0): ", thread);
    }

    std::uint32_t block_ = 0;
    std::uint32_t line_ = 0;
    std::vector<std::uint8_t> shared_;
    std::vector<bool> initialised_;
    std::vector<std::uint32_t> sums_;
    std::uint32_t first_tainted_ = threads;
    std::uint32_t late_thread_ = threads;
    std::map<std::uint32_t, std::vector<Touch>> shared_touches_;
    std::map<std::uint32_t, std::vector<Touch>> global_touches_;
};

TEST_CASE("random kernels have the faults and results of a model that follows each byte [cpu]") {
    constexpr int cases_a_target = 200;
    std::mt19937 engine(20);
    for_each_simd_target([&] {
        Rig rig(Target::cpu, [](ContextOptions& options) { options.cpu_threads = 3; });
        std::map<std::string, int> outcomes;
        for (int i = 0; i < cases_a_target; ++i) {
            const Case kernel = random_case(engine);
            const Model model(kernel);
            const std::string text = text_of(kernel);
            INFO(text);
            const Module module = rig.context().load_module(text, "k.ptx");
            const Buffer buffer = rig.buffer(std::vector<std::uint8_t>(model.global.size()));
            const auto launch = [&] {
                rig.context().compute({writes(buffer)}, [&](ComputePass& pass) {
                    pass.launch(module.kernel(), {{blocks}, {threads}}, buffer.pointer());
                });
                rig.context().wait();
            };
            ++outcomes[model.fault.empty() ? "none" : model.fault[0]];
            if (model.fault.empty()) {
                launch();
                CHECK(values_of<std::uint8_t>(buffer) == model.global);
            } else {
                check_error(ErrorCode::kernel_fault, model.fault, launch);
            }
        }
        CHECK(outcomes.size() == 4);
        CHECK(outcomes["none"] > cases_a_target / 4);
    });
}

}  // namespace
}  // namespace texelink::test
