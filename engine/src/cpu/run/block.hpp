#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "cpu/program.hpp"
#include "cpu/run/bindings.hpp"
#include "texelink/error.hpp"
#include "texelink/launch.hpp"

namespace texelink::cpu {

inline constexpr std::size_t max_lanes = 1024;
inline constexpr unsigned warp_lanes = 32;
inline constexpr unsigned max_barriers = 16;
/// The lanes of the widest vector. Ranges of lanes begin and end on multiples of it.
inline constexpr std::size_t group_lanes = 16;

/// Of one launch.
inline constexpr std::size_t max_printed_bytes = 8U << 20;

/// Where a lane's byte offset would be: it takes no part, so a load gives zero and a store is dropped.
inline constexpr std::uint32_t no_offset = ~0U;

/// The storage of a slot. A value that is the same in all threads fills only the first group of lanes, and is read
/// through an index mask of zero, so ops need no separate form for it.
struct Register {
    std::uint32_t* lanes = nullptr;
    std::size_t index_mask = 0;

    [[nodiscard]] bool uniform() const { return index_mask == 0; }
    std::uint32_t operator[](std::size_t lane) const { return lanes[lane & index_mask]; }
    void fill(std::uint32_t value) {
        for (std::size_t lane = 0; lane < group_lanes; ++lane) lanes[lane] = value;
        index_mask = 0;
    }
};

inline constexpr std::size_t varying = ~std::size_t{0};

/// A bit for each thread of a block.
struct LaneMask {
    std::array<std::uint64_t, max_lanes / 64> words{};

    // Compared as arrays, the words would go through a call of memcmp.
    bool operator==(const LaneMask& other) const {
        std::uint64_t differences = 0;
        for (std::size_t i = 0; i < words.size(); ++i) differences |= words[i] ^ other.words[i];
        return differences == 0;
    }
    [[nodiscard]] bool none() const {
        std::uint64_t any = 0;
        for (const std::uint64_t word : words) any |= word;
        return any == 0;
    }
    [[nodiscard]] bool has(std::size_t lane) const { return (words[lane / 64] >> lane % 64 & 1) != 0; }
    void add(std::size_t lane) { words[lane / 64] |= 1ULL << lane % 64; }
    [[nodiscard]] std::uint32_t warp(std::size_t index) const {
        return static_cast<std::uint32_t>(words[index / 2] >> 32 * (index % 2));
    }
    void add_warp(std::size_t index, std::uint32_t lanes) {
        words[index / 2] |= std::uint64_t{lanes} << 32 * (index % 2);
    }
    void add(const LaneMask& other) {
        for (std::size_t i = 0; i < words.size(); ++i) words[i] |= other.words[i];
    }
    void remove(const LaneMask& other) {
        for (std::size_t i = 0; i < words.size(); ++i) words[i] &= ~other.words[i];
    }
    /// These two need at least one lane.
    [[nodiscard]] std::size_t first() const {
        std::size_t i = 0;
        while (words[i] == 0) ++i;
        return 64 * i + static_cast<std::size_t>(std::countr_zero(words[i]));
    }
    [[nodiscard]] std::size_t last() const {
        std::size_t i = words.size() - 1;
        while (words[i] == 0) --i;
        return 64 * i + 63 - static_cast<std::size_t>(std::countl_zero(words[i]));
    }
};

/// A run of bytes for one lane. In local memory a thread's words are interleaved with the other threads'.
struct Place {
    std::byte* data;
    std::size_t word_stride = 4;
};

/// What a lane brings to a warp instruction or a barrier, and takes from it.
struct WarpPost {
    const Op* op = nullptr;
    std::uint64_t value = 0;
    std::uint32_t members = 0;
    std::uint32_t source = 0;
    std::uint32_t result = 0;
    bool flag = false;
};

/// The thread block that a core is running, as ops see it.
struct Block {
    const Program* program = nullptr;
    const Bindings* bindings = nullptr;
    LaunchConfig config{};
    Dim3 index{};
    std::size_t lanes = 0;  ///< The block's threads, rounded up to whole warps.
    Register* registers = nullptr;
    std::span<std::byte> shared;
    std::byte* local = nullptr;

    // The threads that are running now.
    std::size_t first = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::array<std::uint32_t, max_lanes / group_lanes> groups{};  ///< The first lane of each group that has any.
    std::size_t group_count = 0;
    bool whole = true;  ///< No other thread is alive.
    LiveSlots kept{};   ///< What the others need, and a commit must therefore preserve.
    alignas(64) std::array<std::uint32_t, max_lanes> active{};   ///< 0 or ~0, from begin to end.
    alignas(64) std::array<std::uint32_t, max_lanes> offsets{};  ///< Scratch for memory ops.
    std::array<WarpPost, max_lanes> posts{};
    std::string printed;

    [[nodiscard]] const Register& in(const Op& op, std::size_t operand) const { return registers[op.in[operand]]; }
    [[nodiscard]] Register& out(const Op& op, std::size_t operand) const { return registers[op.out[operand]]; }

    /// The 64 bits in an operand and the next.
    [[nodiscard]] std::uint64_t wide(const Op& op, std::size_t operand, std::size_t lane) const {
        return std::uint64_t{in(op, operand + 1)[lane]} << 32 | in(op, operand)[lane];
    }
    /// Of a load, store or atomic.
    [[nodiscard]] std::uint64_t address(const Op& op, std::size_t lane) const {
        return wide(op, MemoryOperand::address, lane) + op.offset;
    }
    /// Such as "thread (3, 0, 0)".
    [[nodiscard]] std::string thread_name(std::size_t lane) const;

    template <class Action>
    void for_active(Action action) const {
        for (std::size_t lane = begin; lane < end; ++lane) {
            if (active[lane] != 0) action(lane);
        }
    }

    /// Throws with the kernel, the source line and the thread.
    [[noreturn]] void fault(const ptx::Instruction* instruction, std::size_t lane, const std::string& what,
                            ErrorCode code = ErrorCode::kernel_fault) const;
};

}  // namespace texelink::cpu
