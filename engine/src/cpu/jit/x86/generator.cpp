// A graph as one function of AVX2 code, for the System V calling convention.

#include "base/bits.hpp"
#include "cpu/jit/code.hpp"
#include "cpu/jit/x86/registers.hpp"
#include "cpu/simd/ops.hpp"

namespace texelink::cpu::jit {
namespace x86 {
namespace {

static_assert(vectors_per_group * vector_lanes == group_lanes);

/// Writes the instructions of one straight run of nodes.
class RunWriter {
public:
    RunWriter(Assembler& code, const Graph& graph, const Loops& loops, std::span<const Instance> order, Label& give_up)
        : code_(code), nodes_(graph.nodes()), registers_(code, graph, loops, order), give_up_(give_up) {}

    void write(Instance instance) {
        running_ = instance;
        registers_.begin(instance);
        const Node& node = nodes_[instance.node];
        switch (node.step) {
        case Step::field: field(node); break;
        case Step::choose: choose(); break;
        case Step::f_fma:
        case Step::d_fma: multiply_add(node.step == Step::d_fma); break;
        case Step::window: window(node); break;
        case Step::read: read(node); break;
        case Step::require: require(); break;
        case Step::write: store(node); break;
        case Step::output: output(node); break;
        default: plain(node);
        }
    }

private:
    [[nodiscard]] Instance operand(std::size_t index) const { return registers_.operand(running_, index); }

    void plain(const Node& node) {
        Instance first = operand(0);
        Instance last = operand(node.count - 1U);
        const bool better_swapped = !registers_.holds(first) && (registers_.holds(last) || nodes_[first.node].uniform);
        if (commutes(node) && better_swapped) std::swap(first, last);
        const Ymm in = registers_.load(first);
        const Ymm to = registers_.result();
        compute(code_, node, to, in, registers_.anywhere(last));
        registers_.define(to);
    }

    void field(const Node& node) {
        const Ymm to = registers_.result();
        code_.vpbroadcastd(to, code_.ptr[code_.sites + node.number]);
        registers_.define(to);
    }

    void choose() {
        const Ymm condition = registers_.load(operand(0));
        const Ymm no = registers_.load(operand(2));
        const Ymm to = registers_.result();
        code_.vblendvps(to, no, registers_.anywhere(operand(1)), condition);
        registers_.define(to);
    }

    /// The instruction overwrites one of its operands, so that is best one which ends here.
    void multiply_add(bool doubles) {
        const auto expendable = [&](Instance value) { return registers_.holds(value) && registers_.ends(value); };
        Instance a = operand(0);
        Instance b = operand(1);
        const Instance c = operand(2);
        if (!expendable(a) && (expendable(b) || !registers_.holds(a))) std::swap(a, b);
        const Ymm factor = registers_.load(a);
        Ymm to = factor;
        if (expendable(a) && !expendable(c)) {
            const bool addend_first = !registers_.holds(b);
            const Ymm second = registers_.load(addend_first ? c : b);
            const Operand& third = registers_.anywhere(addend_first ? b : c);
            if (addend_first && doubles) code_.vfmadd132pd(to, second, third);
            if (addend_first && !doubles) code_.vfmadd132ps(to, second, third);
            if (!addend_first && doubles) code_.vfmadd213pd(to, second, third);
            if (!addend_first && !doubles) code_.vfmadd213ps(to, second, third);
        } else {
            to = expendable(c) ? registers_.load(c) : registers_.result(false);
            if (!expendable(c)) code_.vmovups(to, registers_.anywhere(c));
            if (doubles) code_.vfmadd231pd(to, factor, registers_.anywhere(b));
            if (!doubles) code_.vfmadd231ps(to, factor, registers_.anywhere(b));
        }
        registers_.define(to);
    }

    /// A uniform value that is made in this run may be in a register alone. Other code wants it in memory.
    RegExp uniform_in_memory(Instance value) {
        const RegExp home = registers_.home(value);
        if (nodes_[running_.node].uniform && !is_given(nodes_[value.node]) && registers_.holds(value))
            code_.vmovdqa(code_.ptr[home], registers_.load(value));
        return home;
    }

    void window(const Node& node) {
        const Ymm offsets = registers_.load(operand(0));
        open_window(code_, node, offsets, uniform_in_memory(operand(1)), registers_.home(running_));
    }

    void read(const Node& node) {
        const Node& distance = nodes_[operand(1).node];
        const bool known = distance.step == Step::constant;
        const std::optional<RegExp> distance_at = known ? std::nullopt : std::optional(uniform_in_memory(operand(1)));
        const Ymm to = registers_.result(false);
        read_window(code_, node, nodes_[operand(0).node].number, registers_.home(operand(0)),
                    known ? distance.number : 0, distance_at, to);
        registers_.define(to);
    }

    void require() {
        const Ymm wrong = registers_.load(operand(0));
        code_.vptest(wrong, registers_.anywhere(operand(1)));
        code_.jnz(give_up_);
    }

    void store(const Node& node) {
        std::vector<Ymm> operands;
        for (std::size_t k = 0; k < node.count; ++k) operands.push_back(registers_.load(operand(k)));
        write_lanes(code_, node, operands);
    }

    void output(const Node& node) {
        const Ymm value = registers_.load(operand(0));
        const RegExp home = registers_.home(running_);
        for (std::uint32_t k = 0; k < (node.uniform ? vectors_per_group : 1); ++k)
            code_.vmovdqa(code_.ptr[home + k * vector_bytes], value);
    }

    Assembler& code_;
    const std::vector<Node>& nodes_;
    Registers registers_;
    Label& give_up_;
    Instance running_{};
};

class Function final : public Code {
public:
    explicit Function(const Graph& graph) {
        const Loops loops(graph);
        fixed_bytes = round_up(loops.fixed_bytes, window_bytes);
        group_bytes = loops.group_bytes;
        Label& give_up = code_.new_label();
        Label& leave = code_.new_label();
        Label& pool = code_.new_label();
        const auto write_run = [&](const std::vector<NodeId>& ids, std::uint32_t vectors) {
            std::vector<Instance> order;
            for (const NodeId id : ids) {
                for (std::uint32_t vector = 0; vector < vectors; ++vector) order.push_back({id, vector});
            }
            RunWriter writer(code_, graph, loops, order, give_up);
            for (const Instance instance : order) writer.write(instance);
        };

        const std::array saved{code_.rbx, code_.rbp, code_.r12, code_.r13, code_.r14};
        for (const Xbyak::Reg64& kept : saved) code_.push(kept);
        code_.lea(code_.constants, code_.ptr[code_.rip + pool]);
        take(code_.slots, offsetof(Arguments, registers));
        take(code_.sites, offsetof(Arguments, sites));
        take(code_.active, offsetof(Arguments, active));
        take(code_.groups_end, offsetof(Arguments, groups_end));
        take(code_.workspace, offsetof(Arguments, workspace));
        write_run(loops.once, 1);
        for (const std::vector<NodeId>& ids : loops.loops) for_each_group([&] { write_run(ids, vectors_per_group); });
        code_.mov(code_.eax, 1);
        code_.L(leave);
        code_.vzeroupper();
        for (std::size_t i = saved.size(); i-- > 0;) code_.pop(saved[i]);
        code_.ret();
        code_.L(give_up);
        code_.xor_(code_.eax, code_.eax);
        code_.jmp(leave);
        code_.finish(pool);

        code_.readyRE();
        run = code_.getCode<bool (*)(const Arguments&)>();
    }

private:
    void take(const Xbyak::Reg64& to, std::size_t member) { code_.mov(to, code_.ptr[code_.arguments + member]); }

    void for_each_group(const std::function<void()>& body) {
        Label& round = code_.new_label();
        take(code_.next_group, offsetof(Arguments, groups));
        code_.lea(code_.group_part, code_.ptr[code_.workspace + fixed_bytes]);
        code_.L(round);
        code_.mov(code_.first_lane.cvt32(), code_.dword[code_.next_group]);
        body();
        code_.add(code_.group_part, static_cast<std::uint32_t>(group_bytes));
        code_.add(code_.next_group, sizeof(std::uint32_t));
        code_.cmp(code_.next_group, code_.groups_end);
        code_.jne(round);
    }

    Assembler code_;
};

}  // namespace
}  // namespace x86

bool can_generate() { return std::string_view(simd_target_name()).starts_with("AVX"); }

std::unique_ptr<Code> generate(const Graph& graph) {
    try {
        return std::make_unique<x86::Function>(graph);
    } catch (const Xbyak::Error& error) {
        if (error != Xbyak::ERR_CANT_PROTECT && error != Xbyak::ERR_CANT_ALLOC) throw;
        return nullptr;
    }
}

}  // namespace texelink::cpu::jit
