#pragma once

// What the parts of the generator share: the buffer, the roles of the registers, and the constants.

#include <xbyak/xbyak.h>

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "cpu/jit/code.hpp"
#include "cpu/jit/loops.hpp"

namespace texelink::cpu::jit::x86 {

using Xbyak::Label;
using Xbyak::Operand;
using Xbyak::RegExp;
using Xbyak::Xmm;

/// A vector register of either width.
using Vector = Xbyak::Ymm;
using Lanes = std::array<std::uint32_t, group_lanes>;

inline Xmm first_four(const Vector& whole) { return Xmm(whole.getIdx()); }
inline Xmm low_half(const Vector& whole) { return whole.isZMM() ? Xbyak::Ymm(whole.getIdx()) : first_four(whole); }

class Assembler : public Xbyak::CodeGenerator {
public:
    explicit Assembler(InstructionSet set)
        : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::AutoGrow), has_avx512(set == InstructionSet::avx512) {
        setDefaultJmpNEAR(true);
    }

    const bool has_avx512;
    const std::uint32_t lanes = has_avx512 ? 16 : 8;
    const std::uint32_t vector_bytes = 4 * lanes;
    const std::uint32_t vectors_per_group = group_lanes / lanes;
    /// Values live in the vector registers below this. The other two, k1, k2, rax, rdx, rsi and r14 last for one node.
    const int value_registers = has_avx512 ? 30 : 14;

    [[nodiscard]] Vector vector(int index) const { return has_avx512 ? Xbyak::Zmm(index) : Vector(index); }

    const Xbyak::Reg64& arguments = rdi;
    const Xbyak::Reg64& slots = r8;
    const Xbyak::Reg64& sites = r9;
    const Xbyak::Reg64& workspace = r10;
    const Xbyak::Reg64& constants = r11;
    const Xbyak::Reg64& active = rbx;
    const Xbyak::Reg64& next_group = r12;
    const Xbyak::Reg64& groups_end = r13;
    const Xbyak::Reg64& first_lane = rcx;  ///< Of the running group.
    const Xbyak::Reg64& group_part = rbp;  ///< Of the workspace.
    const Vector spare = vector(value_registers);
    const Vector other_spare = vector(value_registers + 1);
    const Xbyak::Opmask& odd_lanes = k7;

    RegExp constant(const Lanes& words) {
        const auto [place, fresh] = places_.emplace(words, pool_.size() * vector_bytes);
        if (fresh) pool_.push_back(words);
        return constants + place->second;
    }
    /// Lane i has first + i * step.
    RegExp constant(std::uint32_t first, std::uint32_t step = 0) {
        Lanes words{};
        for (std::uint32_t lane = 0; lane < lanes; ++lane) words[lane] = first + lane * step;
        return constant(words);
    }

    /// Jumps if the two have a bit in common.
    void jump_if_any(const Vector& a, const Operand& b, const Label& to) {
        if (has_avx512) {
            vptestmd(k1, a, b);
            kortestw(k1, k1);
        } else {
            vptest(a, b);
        }
        jnz(to);
    }

    Label& new_label() { return labels_.emplace_back(); }
    /// Returns the label of code that will stand after the function, out of the usual path's way.
    Label& aside(std::function<void()> body) {
        Label& label = new_label();
        asides_.emplace_back(&label, std::move(body));
        return label;
    }
    /// The same for code that many places call.
    Label& routine(std::uint32_t key, std::function<void()> body) {
        Label*& label = routines_[key];
        if (label == nullptr) label = &aside(std::move(body));
        return *label;
    }

    /// Appends the asides, and then the constants at this label.
    void finish(Label& pool) {
        for (; !asides_.empty(); asides_.pop_front()) {
            L(*asides_.front().first);
            asides_.front().second();
        }
        while (getSize() % vector_bytes != 0) int3();
        L(pool);
        for (const Lanes& words : pool_) {
            for (std::uint32_t lane = 0; lane < lanes; ++lane) dd(words[lane]);
        }
    }

private:
    std::vector<Lanes> pool_;
    std::map<Lanes, std::size_t> places_;
    std::deque<Label> labels_;
    std::deque<std::pair<Label*, std::function<void()>>> asides_;
    std::map<std::uint32_t, Label*> routines_;
};

// instructions.cpp. The result may be in the register of an operand.

bool commutes(const Node& node);
/// For the steps that only compute. `last` is the last operand, and `first` the first of two.
void compute(Assembler& code, const Node& node, const Vector& to, const Vector& first, const Operand& last);
void look_up(Assembler& code, const RegExp& table, const Vector& to, const Vector& indices);

// access.cpp

void open_window(Assembler& code, const Node& node, const Vector& offsets, const RegExp& last, const RegExp& window);
/// The distance is a constant, or else the first word at `distance_at`.
void read_window(Assembler& code, const Node& node, const Node& opened, const RegExp& window, std::uint32_t distance,
                 const std::optional<RegExp>& distance_at, const Vector& to);
void write_lanes(Assembler& code, const Node& node, const std::vector<Vector>& operands);

}  // namespace texelink::cpu::jit::x86
