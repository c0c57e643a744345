#pragma once

// PTX as data: names resolved and declarations typed. What an instruction means is left to its executor.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "texelink/image_info.cuh"

namespace texelink::ptx {

struct Type {
    enum class Kind : std::uint8_t {
        bits,
        unsigned_int,
        signed_int,
        floating,
        bfloat,
        predicate,
        texref,
        samplerref,
        surfref
    };

    Kind kind = Kind::bits;
    std::uint8_t bits = 0;  ///< Of the whole value.
    bool pair = false;      ///< Two values packed, as in f16x2.

    [[nodiscard]] constexpr bool is_signed() const { return kind == Kind::signed_int; }
    [[nodiscard]] constexpr bool is_integer() const {
        return kind == Kind::bits || kind == Kind::unsigned_int || is_signed();
    }
    [[nodiscard]] constexpr bool is_float() const { return kind == Kind::floating || kind == Kind::bfloat; }
    [[nodiscard]] constexpr bool is_reference() const {
        return kind == Kind::texref || kind == Kind::samplerref || kind == Kind::surfref;
    }
    [[nodiscard]] constexpr std::uint32_t bytes() const { return bits / 8U; }
    bool operator==(const Type&) const = default;
};

inline constexpr Type b32{Type::Kind::bits, 32};
inline constexpr Type b64{Type::Kind::bits, 64};
inline constexpr Type u32{Type::Kind::unsigned_int, 32};
inline constexpr Type s32{Type::Kind::signed_int, 32};
inline constexpr Type f16{Type::Kind::floating, 16};
inline constexpr Type f32{Type::Kind::floating, 32};
inline constexpr Type f64{Type::Kind::floating, 64};
inline constexpr Type pred{Type::Kind::predicate, 32};

enum class Space : std::uint8_t { generic, global, constant, shared, local, param };

// Each takes a name without its dot.
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);
std::optional<Geometry> geometry_named(std::string_view name);
std::string_view to_string(Type type);

/// The handle bit that `istypep` tests for a reference type. Texture instructions use the low 32 bits alone.
constexpr std::uint64_t reference_tag(Type type) {
    switch (type.kind) {
    case Type::Kind::texref: return 1ULL << 61;
    case Type::Kind::samplerref: return 1ULL << 62;
    case Type::Kind::surfref: return 1ULL << 63;
    default: return 0;
    }
}

struct Variable {
    /// A place in the initial value that holds an address.
    struct Pointer {
        std::size_t offset = 0;
        std::string target;
        std::uint64_t addend = 0;
        std::size_t size = 8;  ///< Or 1, for one byte of it.
        int shift = 0;
    };

    std::string name;
    Space space = Space::global;
    Type type{};
    std::size_t size = 0;  ///< In bytes; 0 for an array with no length.
    std::size_t alignment = 1;
    bool external = false;
    std::uint8_t width = 1;  ///< 2 or 4 if its elements are vectors.
    /// For a function's parameter or result that is declared as a register: the first of `width`.
    std::optional<std::uint32_t> reg{};
    std::vector<std::byte> initial{};  ///< The rest is zero.
    std::vector<Pointer> pointers{};
    std::map<std::string, std::string> settings{};  ///< The initializer of a sampler or texture reference.
};

struct Operand {  // NOLINT(misc-no-recursion): it holds operands, four deep at most.
    enum class Kind : std::uint8_t {
        reg,      ///< `index` into Function::registers, plus the constant `bits`.
        integer,  ///< `bits`.
        float32,  ///< `bits`, as written with 0f.
        float64,  ///< `bits`.
        local,    ///< `index` into Function::variables, plus `bits` bytes.
        global,   ///< `index` into Module::variables, plus `bits` bytes.
        label,    ///< `index` into Function::instructions.
        targets,  ///< A table of labels, in `items`.
        name,     ///< A function or a special register.
        sink,     ///< `_`
        vector,   ///< `{items}`
        address,  ///< `[items + bits]`
        list,     ///< `(items)`
        either,   ///< `items[0] | items[1]`
    };

    Kind kind = Kind::sink;
    bool negated = false;  ///< `!p`
    bool minus = false;    ///< `-a`, which vmad alone takes.
    std::uint32_t index = 0;
    std::uint64_t bits = 0;
    std::string name{};  ///< For a register, its selector, such as "b0".
    std::vector<Operand> items{};
};

/// The register, or vector of them, of a variable that has `reg`.
Operand registers_of(const Variable& variable);

/// A line of the PTX and, if it has line information, of the source that the kernel's author wrote.
struct Location {
    std::uint32_t line = 0;
    std::uint32_t source_file = 0;
    std::uint32_t source_line = 0;
};

struct Instruction {
    std::string opcode;
    std::vector<std::string> modifiers{};
    std::optional<Operand> guard{};
    std::vector<Operand> operands{};
    Location location{};

    /// With its modifiers: "ld.global.f32".
    [[nodiscard]] std::string spelling() const;
};

/// What the device headers say, in a comment, about the handle in a register.
struct HandleNote {
    std::uint32_t reg = 0;
    HandleSignature signature{};
};

struct Function {
    std::string name;
    bool entry = false;
    bool defined = false;
    std::vector<Variable> variables{};  ///< Parameters, then results, then those of the body.
    std::size_t parameter_count = 0;
    std::size_t result_count = 0;
    std::vector<Type> registers{};
    std::vector<Instruction> instructions{};
    std::vector<HandleNote> notes{};
    std::uint64_t max_threads = 0;                ///< From .maxntid; 0 for no limit.
    std::vector<std::uint64_t> required_block{};  ///< From .reqntid.
    /// Why the body could not be read. The driver may still know it, so this alone does not fail the module.
    std::string error{};

    /// For each register, no fewer than the instructions that write it.
    [[nodiscard]] std::vector<int> count_writes() const;
};

/// As in `.target sm_100a`.
struct Target {
    int capability = 0;  ///< 10 * major + minor.
    char suffix = 0;     ///< 'a' for that GPU alone, or 'f' for it and the later ones of its family.

    [[nodiscard]] bool runs_on(int gpu) const;
    /// Greater for code that is closer to the GPU.
    [[nodiscard]] int rank() const;
};

/// From sm_89 or compute_89.
std::optional<Target> target_named(std::string_view name);

struct Module {
    std::string name;
    int version = 0;  ///< Of the PTX ISA, as 10 * major + minor.
    std::string target{};
    bool independent_samplers = false;
    std::vector<Variable> variables{};
    std::vector<Function> functions{};
    std::map<std::string, std::uint32_t, std::less<>> function_indices{};  ///< By symbol, or by .alias.
    /// For each template that was instantiated on request, the symbol for the words that asked for it.
    std::map<std::string, std::string, std::less<>> instances{};
    std::map<std::uint32_t, std::string> files{};

    [[nodiscard]] const Function* function(std::string_view function_name) const;
    /// "blur.cu:12 (PTX line 80)", or "blur.ptx:80".
    [[nodiscard]] std::string describe(const Location& location) const;
};

/// `name` stands for the text in messages.
Module parse(std::string_view text, std::string_view name);

}  // namespace texelink::ptx
