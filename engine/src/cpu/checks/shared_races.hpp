#pragma once

#include <vector>

#include "cpu/checks/reach.hpp"
#include "cpu/run/barriers.hpp"
#include "cpu/run/shared_loads.hpp"

namespace texelink::cpu {

/// Races between the warps of one block in shared memory.
///
/// Each access has a time, and each warp knows up to which time it is ordered after each other one. Barriers pass that
/// on, as does a fence followed by a volatile or atomic write that another warp then reads.
///
/// Most ops cannot race with anything so far: since the last barrier of the whole block, nothing has written what they
/// read, or touched what they write. Such an op is only set aside. It is entered in the cells, a thread at a time, if a
/// later op meets it before the next such barrier.
class SharedRaces {
public:
    /// No access may split a cell, of 2^cell_shift bytes.
    void prepare(const Block& block, unsigned cell_shift);
    void begin_block();

    /// Before the op runs.
    void access(const Op& op, const Block& block, const SharedReach& reach);
    /// Block::offsets has the places of their first byte.
    void access(const SharedLoads& loads, const Block& block, Range bytes);
    void fence(const Block& block);
    /// For a volatile or atomic op on any memory, after its access().
    void synchronize(const Op& op, const Block& block);

    void whole_barrier();
    void arrive(const BasicBlock& code, const Block& block);
    void release(const Barriers::Release& barrier);

private:
    using Times = std::array<std::uint64_t, max_lanes / warp_lanes>;

    struct Touch {
        const Op* op = nullptr;
        std::uint64_t time = 0;
        std::uint32_t lane = 0;
        std::uint32_t value = 0;  ///< That a store gave the cell.
    };

    struct Cell {
        Touch write;
        std::array<Touch, 2> reads;  ///< The last of two different warps.
    };

    /// One run of an op, by the lanes from `begin` to `end`.
    struct Event {
        const Op* op;
        std::uint64_t time;
        Range bytes;
        std::size_t begin;
        std::size_t end;
        const SharedLoads* loads = nullptr;  ///< If it stands for all of these.
    };

    /// Notes the bytes that it touches, and returns whether it is sure to meet no earlier access, nor itself.
    bool claim(const Op& op, const SharedReach& reach);
    void note(Event event, const Block& block, const SharedReach& reach);
    void catch_up(const Block& block);
    void enter(const Event& event, const std::uint32_t* offsets, const Block& block);
    void enter_op(const Event& event, const Op& op, std::uint32_t distance, const std::uint32_t* offsets,
                  const Block& block);
    void read(const Touch& now, const Block& block, std::size_t offset);
    void write(const Touch& now, const Block& block, std::size_t offset);
    [[nodiscard]] bool races(const Touch& earlier, const Touch& now) const;
    [[noreturn]] static void report(const Touch& earlier, const Touch& now, const Block& block, std::size_t offset);
    void publish(std::size_t warp, Times& to) const;

    unsigned cell_shift_ = 0;
    std::vector<Cell> cells_;
    std::uint64_t now_ = 0;
    std::uint64_t floor_ = 0;  ///< All up to here is ordered before all that follows.

    // Since the floor. The two sets may hold more bytes than were touched.
    ByteSet read_;
    ByteSet written_;
    std::vector<Event> set_aside_;
    std::vector<std::uint32_t> offsets_;  ///< Of those events' lanes, one event after another.

    std::array<Times, max_lanes / warp_lanes> known_{};
    std::array<Times, max_lanes / warp_lanes> fenced_{};
    std::array<Times, max_barriers> at_barrier_{};
    Times flagged_{};
    std::uint64_t last_fence_ = 0;
};

}  // namespace texelink::cpu
