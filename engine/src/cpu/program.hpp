#pragma once

// A kernel decoded for the block-wide executor.
//
// Every value is a slot: one 32-bit lane a thread. A 64-bit register is two slots, a predicate is 0 or ~0, and the
// upper bits of a narrower register are unspecified. Within a basic block each op writes fresh temporaries, so
// arithmetic needs no mask. Only the commits at the end of the block, and ops that touch memory, look at it.

#include <bitset>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cpu/op.hpp"
#include "ptx/module.hpp"

namespace texelink::cpu {

namespace jit {
class Plans;
}

/// Slots that may hold a value that is still needed. Those that are equal modulo the size share a bit.
using LiveSlots = std::bitset<256>;

struct BasicBlock {
    enum class End : std::uint8_t {
        exit,
        jump,            ///< To targets[0].
        call,            ///< To targets[0]; the callee comes back to targets[1].
        branch,          ///< To targets[0] where `selector` is true, else to targets[1].
        select,          ///< To targets[selector]: brx.idx, and the return from a function.
        barrier,         ///< Waits at barrier `selector`, then to targets[0].
        posted_barrier,  ///< The same, with the count and predicate that it has posted.
        arrive,          ///< The same, without waiting.
        warp,            ///< Waits for the lanes that it has posted to, then to targets[0].
        trap,
    };

    std::vector<Op> ops{};
    End end = End::exit;
    Slot selector = 0;
    std::vector<std::uint32_t> targets{};
    /// Diverged threads run lowest rank first, which brings them together again.
    std::uint32_t rank = 0;
    LiveSlots live{};    ///< On entry.
    bool polls = false;  ///< It may be waiting for another thread, which should then get its turn soon.

    const ptx::Instruction* instruction = nullptr;
};

/// A slot that the scheduler fills and no op writes.
struct Input {
    enum class Kind : std::uint8_t {
        constant,   ///< `value` itself.
        parameter,  ///< The four argument bytes at `value`.
        thread,     ///< These four have their axis in `value`.
        block,
        block_size,
        grid_size,
        lane,
        warp,
        dynamic_shared_offset,
        dynamic_shared_size,
        stack_start,
    };

    Kind kind = Kind::constant;
    std::uint32_t value = 0;

    auto operator<=>(const Input&) const = default;
    /// Whether it may differ between the threads of a block.
    [[nodiscard]] bool varies() const { return kind == Kind::thread || kind == Kind::lane || kind == Kind::warp; }
};

struct ByteRange {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
};

struct Program {
    std::shared_ptr<const ptx::Module> module;
    std::string name;
    std::vector<BasicBlock> blocks{};  ///< The kernel starts in the first.
    std::vector<Input> inputs{};       ///< The first slots.
    std::uint32_t slots = 0;
    std::uint32_t shared_bytes = 0;  ///< Static; dynamic shared memory follows it.
    std::uint32_t local_bytes = 0;
    bool has_stack = false;  ///< It is the end of local memory, for recursion and alloca.
    std::vector<std::pair<std::uint32_t, const ptx::Variable*>> shared_variables{};  ///< With their offsets.
    ByteRange reserved_shared{};  ///< Part of `shared_bytes`, but not counted against a block's limits.
    std::vector<std::string> warnings{};
    std::string unloadable{};  ///< Why a GPU of the module's target could not load the kernel, if a reason is known.
    std::shared_ptr<jit::Plans> plans{};  ///< Its machine code, which is made as it runs.

    /// Such as " (byte 4 of 'tile')", for messages.
    [[nodiscard]] std::string shared_name(std::size_t offset) const;
};

inline constexpr std::uint32_t stack_bytes = 32U << 10;

// The upper halves of generic addresses in a thread's own spaces, and where the arguments can be read by address.
inline constexpr std::uint32_t shared_window = 0xffff0001;
inline constexpr std::uint32_t local_window = 0xffff0002;
inline constexpr std::uint64_t arguments_address = 0xffff000300000000;
// Where a module's variables begin. Each kind has all addresses with these upper 16 bits.
inline constexpr std::uint64_t constants_address = 0xfffd000000000000;
inline constexpr std::uint64_t globals_address = 0xfffe000000000000;
// Functions have addresses only to be told apart.
inline constexpr std::uint64_t functions_address = 0xffff000400000000;

inline std::uint64_t address_of(const ptx::Module& module, const ptx::Function& function) {
    constexpr std::uint64_t spacing = 16;
    return functions_address + spacing * static_cast<std::uint64_t>(&function - module.functions.data());
}

/// Which of shared, local and global memory an op's address is in.
inline ptx::Space space_of(const Op& op, std::uint64_t address) {
    const std::uint64_t window = op.space == ptx::Space::generic ? address >> 32 : 0;
    if (op.space == ptx::Space::shared || window == shared_window) return ptx::Space::shared;
    return op.space == ptx::Space::local || window == local_window ? ptx::Space::local : ptx::Space::global;
}

/// Decodes a kernel and all that it calls. `addresses` has one entry for each of the module's variables. Throws, by
/// name and line, for an instruction that is not supported.
Program compile(std::shared_ptr<const ptx::Module> module, const ptx::Function& kernel,
                const std::vector<std::uint64_t>& addresses);

}  // namespace texelink::cpu
