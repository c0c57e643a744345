#pragma once

#include <atomic>
#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>

#include "cpu/checks/watched_memory.hpp"

namespace texelink::cpu {

/// What one block has done to watched memory, as the bits that it is going to set in a Trial's words.
class alignas(64) Claims {
public:
    struct Claim {
        std::uint64_t* word;
        std::uint64_t bits;
        std::size_t bucket;
    };

    void add(std::uint64_t* word, std::uint64_t bits);
    /// One for each word.
    [[nodiscard]] const std::vector<Claim>& all() const { return claims_; }
    void clear();

private:
    [[nodiscard]] std::size_t bucket_of(const std::uint64_t* word) const;

    // A hash table without nodes, since it is filled and emptied for every block.
    std::vector<Claim> claims_;
    std::vector<std::uint32_t> buckets_ = std::vector<std::uint32_t>(256);  ///< 1 more than an index, or 0.
};

/// Memory for a Trial's copies. It lasts from launch to launch, since fresh pages cost more than the copying does.
struct TrialMemory {
    std::unique_ptr<std::byte[]> bytes;
    std::size_t size = 0;
};

/// The first run of a checked launch, on all cores. It finds out whether the blocks are independent, which they are
/// unless one touches a cell that another changes. If they are, there is no race between them, and any order of them
/// gives the same result. If not, it can undo what they did.
///
/// Each cell has two bits, which a block sets when it ends: one for a read, the other for an atomic whose order cannot
/// matter, and both for any other write. Two blocks conflict if one sets the first bit and the other the second.
class Trial {
public:
    Trial(const Program& program, const WatchedMemory& watched, TrialMemory& memory);
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    ~Trial();

    // Any core may call these, with the claims that it gets from join(). They throw once the blocks are known
    // to conflict, since the rest of the run would be wasted.
    Claims& join();
    /// Ends the core's last block.
    void begin_block(Claims& claims);
    /// Before the op runs.
    void access(Claims& claims, const Op& op, const WatchedMemory::Piece& piece, std::span<const Run> runs);
    void fetch(const Op& op, Block& block);

    // Once all cores have stopped.
    /// Returns whether the blocks were independent.
    bool finish();
    /// After finish().
    void undo();

private:
    struct Free {
        void operator()(std::uint64_t* words) const { std::free(words); }
    };

    /// Of one span. The tables are made on first use.
    struct Notes {
        std::once_flag made;
        std::unique_ptr<std::uint64_t[], Free> words;  ///< The first bits of 32 cells, and then their second ones.
        std::vector<std::atomic<std::byte*>> copies;   ///< Of each page, from before its first write.
        std::atomic<bool> is_fetched = false;
        std::atomic<bool> is_written = false;
    };

    void stop_if_in_conflict() const;
    void publish(Claims& claims);
    void keep_copy(const WatchedMemory::Span& span, Notes& notes, std::size_t page);
    /// Where a fetch reads is slow to find, so one conflicts with any write to its span.
    void note_use(Notes& notes, std::atomic<bool>& use);

    const WatchedMemory& watched_;
    TrialMemory& memory_;
    const Op* commuting_ = nullptr;  ///< Atomics like this one give the same result in any order.
    std::vector<Notes> notes_;
    std::atomic<bool> conflict_ = false;
    alignas(64) std::atomic<std::size_t> copied_bytes_ = 0;
    std::mutex mutex_;
    std::deque<Claims> claims_;
};

}  // namespace texelink::cpu
