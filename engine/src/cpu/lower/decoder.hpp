#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "cpu/lower/builder.hpp"

namespace texelink::cpu {

/// A register's worth of slots. `high` is the constant 0 unless the value has 64 bits.
struct Value {
    Slot low = 0;
    Slot high = 0;
};

/// A modifier, and what it stands for.
template <class T>
struct Choice {
    std::string_view modifier;
    T value;
};

/// What all the functions of one kernel share while they are lowered.
struct KernelScope {
    Program& program;
    const std::vector<std::uint64_t>& addresses;
    Builder builder{};
    std::map<const ptx::Variable*, std::uint32_t> offsets{};  ///< In shared or local memory, or among the arguments.
    std::size_t argument_bytes = 0;

    /// Gives a shared or local variable its place on first use.
    std::uint32_t offset_of(const ptx::Variable& variable);
    /// The same for the shared memory that newer GPUs reserve for cooperative groups.
    std::uint32_t reserved_shared_offset();
};

/// The registers of one function, and the instruction of it that is being lowered.
class Decoder {
public:
    Decoder(KernelScope& scope, const ptx::Function& function);

    /// Its bits, if it is a constant.
    [[nodiscard]] std::optional<std::uint64_t> known(Value value) const;

    /// Puts the function's own variables at the address in this variable of the builder's.
    void set_frame(Slot frame) { frame_ = frame; }
    /// The builder's variables that carry this function's registers between blocks.
    [[nodiscard]] std::vector<Slot> lasting_variables() const;

    void begin(const ptx::Instruction& instruction);
    /// Refuses the instruction if a modifier was not taken.
    void finish() const;

    /// The instruction is valid PTX, as far as is known, but cannot run here.
    [[noreturn]] void refuse(std::string_view reason = {}) const;
    [[noreturn]] void malformed(std::string_view what) const;
    /// The instruction runs here, but no GPU can load it.
    void warn_unloadable(std::string_view what) const;

    // Modifiers. Each is taken once.
    bool take(std::string_view modifier);
    /// Takes the first modifier that is among these, and returns it.
    std::optional<std::string_view> take_any(std::initializer_list<std::string_view> choices);
    /// The same, but returns what it stands for.
    template <class T>
    std::optional<T> take_choice(std::initializer_list<Choice<T>> choices) {
        return take_parsed([&](std::string_view modifier) -> std::optional<T> {
            for (const Choice<T>& choice : choices) {
                if (choice.modifier == modifier) return choice.value;
            }
            return std::nullopt;
        });
    }
    /// Takes the first modifier for which `parse` gives a value.
    template <class Parse>
    auto take_parsed(Parse parse) -> decltype(parse(std::string_view())) {
        for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
            if (auto value = parse(*modifier)) {
                modifiers_.erase(modifier);
                return value;
            }
        }
        return std::nullopt;
    }
    ptx::Type take_type();
    std::optional<Rounding> take_rounding();
    /// 1 if there is no .v2, .v4 or .v8.
    std::size_t take_width();
    /// The next type, without taking it.
    [[nodiscard]] ptx::Type peek_type() const;

    // Operands.
    [[nodiscard]] const ptx::Instruction& instruction() const { return *instruction_; }
    [[nodiscard]] std::size_t operand_count() const { return instruction_->operands.size(); }
    void expect_operands(std::size_t count) const;
    [[nodiscard]] const ptx::Operand& operand(std::size_t index) const;
    /// A vector's elements, or a scalar as one element.
    [[nodiscard]] std::span<const ptx::Operand> elements(const ptx::Operand& operand, std::size_t at_least) const;
    /// Null unless the operand names a variable.
    [[nodiscard]] const ptx::Variable* variable(const ptx::Operand& operand) const;
    [[nodiscard]] bool is_kernel_parameter(const ptx::Operand& operand) const;

    /// The bits above the type's are unspecified. A variable gives its address, and a reference its handle.
    Value read(const ptx::Operand& operand, ptx::Type type);
    Value read(std::size_t index, ptx::Type type) { return read(operand(index), type); }
    /// An integer type is extended to the register's width.
    void write(const ptx::Operand& operand, Value value, ptx::Type type);
    void write(Value value, ptx::Type type) { write(operand(0), value, type); }
    void write(Slot value, ptx::Type type) { write(narrow(value), type); }

    // Shorthands for making ops.
    /// The variable that holds the carry flag, as 0 or 1.
    [[nodiscard]] Slot carry() const { return carry_; }
    [[nodiscard]] KernelScope& scope() const { return scope_; }
    [[nodiscard]] Builder& builder() const { return scope_.builder; }
    Slot constant(std::uint32_t value) const { return builder().constant(value); }
    Value constant64(std::uint64_t value) const;
    Value narrow(Slot low) const { return {low, constant(0)}; }
    template <class... Slots>
    Slot op(Lanewise kind, Slots... operands) const {
        return builder().op(kind, {operands...});
    }
    /// add64 or sub64.
    Value op64(Lanewise kind, Value a, Value b) const;
    /// Any lane-wise op, on 32 bits or 64.
    Value apply(Lanewise kind, const std::vector<Value>& operands, Rounding rounding = Rounding::nearest_even) const;
    /// With a constant, an immediate, for the second operand.
    Slot op_imm(Lanewise kind, Slot value, std::uint32_t number) const { return op(kind, value, constant(number)); }
    Slot invert(Slot value) const { return op(Lanewise::bit_xor, value, constant(~0U)); }
    Value select(Slot condition, Value yes, Value no, ptx::Type type) const;
    /// Fills all 32, or all 64, bits as the type's signedness says.
    Slot extend32(Slot value, ptx::Type type) const;
    Value extend64(Value value, ptx::Type type) const;
    /// Appends a scalar op. `op` has its `scalar` set, and what that function reads.
    Value scalar(Op op, std::span<const Value> operands) const;
    /// Returns one slot an element.
    Outputs load(Op access, Value address) const;
    void store(Op access, Value address, std::span<const Slot> data) const;

private:
    Value read_register(const ptx::Operand& operand, ptx::Type type);
    Value special_register(const std::string& name) const;
    Value address_of(const ptx::Operand& operand);

    KernelScope& scope_;
    const ptx::Function& function_;
    Slot carry_;
    std::optional<Slot> frame_;
    std::vector<Value> registers_;
    const ptx::Instruction* instruction_ = nullptr;
    std::vector<std::string_view> modifiers_;
};

// One function for each family of instructions. Each returns false for an instruction that is not of its family.
bool lower_integer(Decoder& decoder);
bool lower_bitwise(Decoder& decoder);
bool lower_half(Decoder& decoder);
bool lower_float(Decoder& decoder);
bool lower_compare(Decoder& decoder);
bool lower_convert(Decoder& decoder);
bool lower_memory(Decoder& decoder);
bool lower_image(Decoder& decoder);
bool lower_narrow(Decoder& decoder);
bool lower_packed(Decoder& decoder);
bool lower_video(Decoder& decoder);

Slot integer_less(Decoder& decoder, Value a, Value b, ptx::Type type);
/// The whole register, for an operand such as %r1.b0.
ptx::Operand without_selector(ptx::Operand operand);
/// A vector operand as slots, of which a 64-bit element has two.
std::vector<Slot> read_elements(Decoder& decoder, const ptx::Operand& operand, std::size_t width, ptx::Type type);
void write_elements(Decoder& decoder, const ptx::Operand& operand, std::size_t width, ptx::Type type,
                    std::span<const Slot> slots);

struct Lowering {
    std::string_view opcode;
    void (*lower)(Decoder&);
};
bool lower_from(std::span<const Lowering> table, Decoder& decoder);

}  // namespace texelink::cpu
