#pragma once

// What the parts of the AVX2 generator share: the buffer, the roles of the registers, and the constants.

#include <xbyak/xbyak.h>

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "cpu/jit/loops.hpp"

namespace texelink::cpu::jit::x86 {

using Xbyak::Label;
using Xbyak::Operand;
using Xbyak::RegExp;
using Xbyak::Xmm;
using Xbyak::Ymm;

using Lanes = std::array<std::uint32_t, vector_lanes>;

/// Values live in the vector registers below this. The other two, and rax, rdx, rsi and r14, last for one node.
inline constexpr int value_registers = 14;

inline Xmm low_half(const Ymm& whole) { return Xmm(whole.getIdx()); }

class Assembler : public Xbyak::CodeGenerator {
public:
    Assembler() : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::AutoGrow) { setDefaultJmpNEAR(true); }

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
    const Ymm& spare = ymm14;
    const Ymm& other_spare = ymm15;

    RegExp constant(const Lanes& lanes) {
        const auto [place, fresh] = places_.emplace(lanes, pool_.size() * sizeof lanes);
        if (fresh) pool_.push_back(lanes);
        return constants + place->second;
    }
    RegExp constant(std::uint32_t bits) { return constant(Lanes{bits, bits, bits, bits, bits, bits, bits, bits}); }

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
        for (const Lanes& lanes : pool_) {
            for (const std::uint32_t bits : lanes) dd(bits);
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
void compute(Assembler& code, const Node& node, const Ymm& to, const Ymm& first, const Operand& last);

// access.cpp

void open_window(Assembler& code, const Node& node, const Ymm& offsets, const RegExp& last, const RegExp& window);
/// The distance is a constant, or else the first word at `distance_at`.
void read_window(Assembler& code, const Node& node, std::uint32_t pointer, const RegExp& window, std::uint32_t distance,
                 const std::optional<RegExp>& distance_at, const Ymm& to);
void write_lanes(Assembler& code, const Node& node, const std::vector<Ymm>& operands);

}  // namespace texelink::cpu::jit::x86
