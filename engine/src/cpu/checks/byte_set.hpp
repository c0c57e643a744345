#pragma once

#include <algorithm>
#include <vector>

#include "base/bits.hpp"

namespace texelink::cpu {

/// The bytes from `begin` to just before `end`.
struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] bool empty() const { return begin >= end; }
    [[nodiscard]] std::size_t size() const { return end - begin; }
    [[nodiscard]] bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
};

/// For a bitmap with one bit for each cell of 2^shift bytes, and `Bits` of them a word: calls `action(word, mask)` with
/// the cells that the range touches. It must not be empty.
template <unsigned Bits, class Action>
void for_each_word(Range bytes, unsigned shift, Action action) {
    constexpr std::uint64_t all = low_mask(Bits);
    const std::size_t first = bytes.begin >> shift;
    const std::size_t last = (bytes.end - 1) >> shift;
    std::uint64_t mask = all << first % Bits & all;
    for (std::size_t word = first / Bits; word < last / Bits; ++word) {
        action(word, mask);
        mask = all;
    }
    action(last / Bits, mask & all >> (Bits - 1 - last % Bits));
}

/// Some of the bytes of a piece of memory, in whole cells. No range that it is given may be empty.
class ByteSet {
public:
    /// Empties it. A cell has 2^shift bytes.
    void reset(std::size_t bytes, unsigned shift) {
        shift_ = shift;
        words_.assign((bytes >> shift) / word_bits + 1, 0);
    }
    void clear() { std::ranges::fill(words_, 0); }
    [[nodiscard]] std::size_t cell_bytes() const { return std::size_t{1} << shift_; }

    void add(Range bytes) {
        for_each_word<word_bits>(bytes, shift_, [&](std::size_t word, std::uint64_t mask) { words_[word] |= mask; });
    }
    [[nodiscard]] bool has(std::size_t byte) const {
        const std::size_t cell = byte >> shift_;
        return (words_[cell / word_bits] >> cell % word_bits & 1) != 0;
    }
    [[nodiscard]] bool has_any(Range bytes) const {
        std::uint64_t present = 0;
        for_each_word<word_bits>(bytes, shift_,
                                 [&](std::size_t word, std::uint64_t mask) { present |= words_[word] & mask; });
        return present != 0;
    }
    [[nodiscard]] bool has_all(Range bytes) const {
        std::uint64_t absent = 0;
        for_each_word<word_bits>(bytes, shift_,
                                 [&](std::size_t word, std::uint64_t mask) { absent |= ~words_[word] & mask; });
        return absent == 0;
    }

private:
    static constexpr unsigned word_bits = 64;

    std::vector<std::uint64_t> words_;
    unsigned shift_ = 0;
};

}  // namespace texelink::cpu
