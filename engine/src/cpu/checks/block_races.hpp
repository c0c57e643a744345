#pragma once

#include <span>
#include <unordered_set>
#include <vector>

#include "cpu/checks/watched_memory.hpp"

namespace texelink::cpu {

/// Races between the blocks of one launch in buffers, variables and images; and fetches of texels that the launch has
/// written, which a GPU's texture cache may or may not see.
///
/// Blocks must run one at a time, so what it finds does not depend on timing. A block counts as one thread. It
/// publishes what it has done by a fence and then an atomic or volatile write, the flag; a later block is ordered after
/// all that is published once it has read a flag in the same way.
class BlockRaces {
public:
    BlockRaces(const Program& program, const Bindings& bindings, std::span<const std::byte> arguments,
               const WatchedMemory& watched);

    void begin_block(Dim3 index);
    // Before an op runs.
    void fence(const Op& op);
    void access(const Op& op, const Block& block, const WatchedMemory::Piece& piece);
    void fetch(const Op& op, Block& block);
    /// After it.
    void after(const Block& block);

private:
    using Piece = WatchedMemory::Piece;

    /// A stretch of one block's run, which ends at a fence.
    struct Period {
        Dim3 block;
        bool published = false;
    };

    struct Touch {
        static constexpr unsigned lane_bits = 10;
        static constexpr unsigned op_bits = 32 - lane_bits;

        std::uint32_t period = 0;        ///< 1 more than an index into periods_, or 0 for no touch.
        std::uint32_t op : op_bits = 0;  ///< Into ops_.
        std::uint32_t lane : lane_bits = 0;
    };

    /// Of each kind, the touch that later blocks are likeliest to race with.
    struct Cell {
        Touch write;
        Touch read;
    };

    /// Its cells are made on first use, and are as large as its accesses allow.
    struct Page {
        std::vector<Cell> cells{};
        unsigned cell_shift = 0;

        /// Makes cells of 2^shift bytes, each a copy of the one that it was part of.
        void divide(unsigned shift);
    };

    /// Of one span.
    struct Notes {
        /// Following a fetch is slow, so that waits until the launch is known to be able to write here.
        bool follows_fetches = false;
        std::vector<Page> pages{};
    };

    struct Conflict {
        Touch earlier;
        Touch now;
        const Piece* piece;
        std::size_t offset;  ///< In the span.

        [[nodiscard]] Conflict with(Touch other) const {
            return {.earlier = other, .now = now, .piece = piece, .offset = offset};
        }
    };

    /// A store over another block's, which is a race unless it leaves the same bytes.
    struct Overwrite {
        Conflict conflict;
        Piece piece;  ///< The conflict's own does not last.
        std::size_t size;
        std::array<std::byte, 16> before;
    };

    void set_running(const Op& op);
    Touch new_touch(std::size_t lane);
    void touch(const Piece& piece, std::size_t offset, std::size_t size, std::size_t lane, const Block& block);
    void synchronize(const Op& op, const std::byte* place);
    void read(Cell& cell, const Conflict& access, const Block& block) const;
    void write(Cell& cell, const Conflict& access, std::size_t size, const Block& block);
    [[nodiscard]] const std::byte* place_of(const Piece& piece, std::size_t offset) const {
        return watched_.spans()[piece.span].data + offset;
    }
    [[nodiscard]] bool is_ordered(Touch earlier) const;
    [[nodiscard]] bool races(Touch earlier, const Op& op) const;
    [[noreturn]] void report(const Conflict& conflict, const Block& block) const;

    const WatchedMemory& watched_;
    std::vector<Notes> notes_;
    std::vector<const Op*> ops_;  ///< Those that reach memory or images, sorted.
    std::vector<Period> periods_;
    std::unordered_set<const std::byte*> flags_;
    std::vector<Overwrite> overwrites_;  ///< Of the running op.
    std::uint32_t running_op_ = 0;

    // The running block. Its periods are those past the first `others_`.
    Dim3 block_{};
    std::size_t others_ = 0;
    std::size_t published_ = 0;
    std::size_t fenced_ = 0;
    bool has_fenced_ = false;
    bool has_read_flag_ = false;
};

}  // namespace texelink::cpu
