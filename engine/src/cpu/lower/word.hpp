#pragma once

// A slot with operators, so that a long sequence of ops reads as the arithmetic that it is.

#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {

/// 32 unsigned bits a lane. Each operator makes an op, and a number beside a Word becomes a constant.
class Word {
public:
    class Operand {
    public:
        // NOLINTBEGIN(google-explicit-constructor): either may stand in an expression.
        Operand(const Word& word) : slot_(word.slot_) {}
        Operand(std::uint32_t number) : number_(number) {}
        // NOLINTEND(google-explicit-constructor)

        [[nodiscard]] Slot slot(Builder& builder) const { return slot_ ? *slot_ : builder.constant(number_); }

    private:
        std::optional<Slot> slot_;
        std::uint32_t number_ = 0;
    };

    Word(const Decoder& decoder, Slot slot) : builder_(&decoder.builder()), slot_(slot) {}

    [[nodiscard]] Slot slot() const { return slot_; }
    [[nodiscard]] Word constant(std::uint32_t number) const { return with(builder_->constant(number)); }

    // This is the first operand.
    [[nodiscard]] Word op(Lanewise kind) const { return with(builder_->op(kind, {slot_})); }
    [[nodiscard]] Word op(Lanewise kind, Operand b) const {
        return with(builder_->op(kind, {slot_, b.slot(*builder_)}));
    }
    [[nodiscard]] Word op(Lanewise kind, Operand b, Operand c) const {
        return with(builder_->op(kind, {slot_, b.slot(*builder_), c.slot(*builder_)}));
    }
    /// The bits of `yes` where this has ones, and of `no` elsewhere.
    [[nodiscard]] Word pick(Operand yes, Operand no) const { return op(Lanewise::select, yes, no); }
    /// All ones where the top bit is set.
    [[nodiscard]] Word sign() const { return op(Lanewise::shr_s, 31); }

    Word operator+(Operand b) const { return op(Lanewise::add, b); }
    Word operator-(Operand b) const { return op(Lanewise::sub, b); }
    Word operator*(Operand b) const { return op(Lanewise::mul, b); }
    Word operator&(Operand b) const { return op(Lanewise::bit_and, b); }
    Word operator|(Operand b) const { return op(Lanewise::bit_or, b); }
    Word operator^(Operand b) const { return op(Lanewise::bit_xor, b); }
    Word operator~() const { return op(Lanewise::bit_xor, ~0U); }
    // A count of 32 or more gives zero.
    Word operator<<(Operand count) const { return op(Lanewise::shl, count); }
    Word operator>>(Operand count) const { return op(Lanewise::shr_u, count); }

private:
    [[nodiscard]] Word with(Slot slot) const {
        Word other = *this;
        other.slot_ = slot;
        return other;
    }

    Builder* builder_;
    Slot slot_;
};

}  // namespace texelink::cpu
