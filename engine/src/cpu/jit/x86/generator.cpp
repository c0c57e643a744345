// A graph as one function of AVX2 or AVX-512 code, for the System V calling convention.

#include <xbyak/xbyak_util.h>

#include "cpu/jit/code.hpp"
#include "cpu/jit/x86/registers.hpp"
#include "cpu/simd/ops.hpp"

namespace texelink::cpu::jit {
namespace x86 {
namespace {

static_assert(value_bytes == 4 * group_lanes);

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
        case Step::lookup: lookup(node); break;
        case Step::choose: code_.has_avx512 ? choose_bits() : choose_lanes(); break;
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
        const Vector in = registers_.load(first);
        const Vector to = registers_.result();
        compute(code_, node, to, in, registers_.anywhere(last));
        registers_.define(to);
    }

    void field(const Node& node) {
        const Vector to = registers_.result();
        code_.vpbroadcastd(to, code_.ptr[code_.sites + node.number]);
        registers_.define(to);
    }

    void lookup(const Node& node) {
        const Vector indices = registers_.load(operand(0));
        const Vector to = registers_.result();
        look_up(code_, code_.sites + node.number, to, indices);
        registers_.define(to);
    }

    /// Some instructions overwrite an operand, so that is best one which ends here.
    [[nodiscard]] bool expendable(Instance value) const { return registers_.holds(value) && registers_.ends(value); }

    void choose_bits() {
        // The truth table of each operand's place in the instruction.
        std::array<std::uint8_t, 3> truth{};
        std::array<std::size_t, 3> order{0, 1, 2};
        std::ranges::stable_sort(order, {}, [&](std::size_t k) {
            return std::pair(!expendable(operand(k)), !registers_.holds(operand(k)));
        });
        truth[order[0]] = 0xf0;
        truth[order[1]] = 0xcc;
        truth[order[2]] = 0xaa;
        const Vector second = registers_.load(operand(order[1]));
        const Vector to = overwritable(operand(order[0]));
        code_.vpternlogd(to, second, registers_.anywhere(operand(order[2])),
                         static_cast<std::uint8_t>((truth[0] & truth[1]) | (~truth[0] & truth[2])));
        registers_.define(to);
    }

    Vector overwritable(Instance value) {
        if (expendable(value)) return registers_.load(value);
        const Vector copy = registers_.result(false);
        code_.vmovups(copy, registers_.anywhere(value));
        return copy;
    }

    void choose_lanes() {
        const Vector condition = registers_.load(operand(0));
        const Vector no = registers_.load(operand(2));
        const Vector to = registers_.result();
        code_.vblendvps(to, no, registers_.anywhere(operand(1)), condition);
        registers_.define(to);
    }

    void multiply_add(bool doubles) {
        Instance a = operand(0);
        Instance b = operand(1);
        const Instance c = operand(2);
        if (!expendable(a) && (expendable(b) || !registers_.holds(a))) std::swap(a, b);
        const Vector factor = registers_.load(a);
        Vector to = factor;
        if (expendable(a) && !expendable(c)) {
            const bool addend_first = !registers_.holds(b);
            const Vector second = registers_.load(addend_first ? c : b);
            const Operand& third = registers_.anywhere(addend_first ? b : c);
            if (addend_first && doubles) code_.vfmadd132pd(to, second, third);
            if (addend_first && !doubles) code_.vfmadd132ps(to, second, third);
            if (!addend_first && doubles) code_.vfmadd213pd(to, second, third);
            if (!addend_first && !doubles) code_.vfmadd213ps(to, second, third);
        } else {
            to = overwritable(c);
            if (doubles) code_.vfmadd231pd(to, factor, registers_.anywhere(b));
            if (!doubles) code_.vfmadd231ps(to, factor, registers_.anywhere(b));
        }
        registers_.define(to);
    }

    /// A uniform value that is made in this run may be in a register alone. Other code wants it in memory.
    RegExp uniform_in_memory(Instance value) {
        const RegExp home = registers_.home(value);
        if (nodes_[running_.node].uniform && !is_given(nodes_[value.node]) && registers_.holds(value))
            code_.vmovaps(code_.ptr[home], registers_.load(value));
        return home;
    }

    void window(const Node& node) {
        const Vector offsets = registers_.load(operand(0));
        open_window(code_, node, offsets, uniform_in_memory(operand(1)), registers_.home(running_));
    }

    void read(const Node& node) {
        const Node& distance = nodes_[operand(1).node];
        const bool known = distance.step == Step::constant;
        const std::optional<RegExp> distance_at = known ? std::nullopt : std::optional(uniform_in_memory(operand(1)));
        const Vector to = registers_.result(false);
        read_window(code_, node, nodes_[operand(0).node], registers_.home(operand(0)), known ? distance.number : 0,
                    distance_at, to);
        registers_.define(to);
    }

    void require() {
        const Vector wrong = registers_.load(operand(0));
        code_.jump_if_any(wrong, registers_.anywhere(operand(1)), give_up_);
    }

    void store(const Node& node) {
        std::vector<Vector> operands;
        for (std::size_t k = 0; k < node.count; ++k) operands.push_back(registers_.load(operand(k)));
        write_lanes(code_, node, operands);
    }

    void output(const Node& node) {
        const Vector value = registers_.load(operand(0));
        const RegExp home = registers_.home(running_);
        for (std::uint32_t k = 0; k < (node.uniform ? code_.vectors_per_group : 1); ++k)
            code_.vmovaps(code_.ptr[home + k * code_.vector_bytes], value);
    }

    Assembler& code_;
    const std::vector<Node>& nodes_;
    Registers registers_;
    Label& give_up_;
    Instance running_{};
};

class Function final : public Code {
public:
    Function(const Graph& graph, InstructionSet set) : code_(set) {
        const Loops loops(graph);
        fixed_bytes = loops.fixed_bytes;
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
        if (code_.has_avx512) {
            code_.mov(code_.eax, 0xaaaa);
            code_.kmovw(code_.odd_lanes, code_.eax);
        }
        write_run(loops.once, 1);
        for (const std::vector<NodeId>& ids : loops.loops)
            for_each_group([&] { write_run(ids, code_.vectors_per_group); });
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

InstructionSet instruction_set() {
    // The first CPUs with AVX-512 cannot permute bytes, and slow down for wide vectors anyway.
    static const bool permutes_bytes = Xbyak::util::Cpu().has(Xbyak::util::Cpu::tAVX512_VBMI);
    const std::string_view target = simd_target_name();
    if (target == "AVX3" && permutes_bytes) return InstructionSet::avx512;
    return target.starts_with("AVX") ? InstructionSet::avx2 : InstructionSet::none;
}

std::unique_ptr<Code> generate(const Graph& graph, InstructionSet set) {
    try {
        return std::make_unique<x86::Function>(graph, set);
    } catch (const Xbyak::Error& error) {
        if (error != Xbyak::ERR_CANT_PROTECT && error != Xbyak::ERR_CANT_ALLOC) throw;
        return nullptr;
    }
}

}  // namespace texelink::cpu::jit
