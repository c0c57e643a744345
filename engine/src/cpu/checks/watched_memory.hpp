#pragma once

#include <functional>
#include <vector>

#include "cpu/checks/reach.hpp"

namespace texelink::cpu {

/// The buffers, variables and images that a launch may write. Blocks can race nowhere else.
class WatchedMemory {
public:
    /// The bytes of one resource, or of several that overlap. Spans do not overlap.
    struct Span {
        std::byte* data;
        std::size_t size;
        unsigned cell_shift = 0;  ///< The launch's stores are expected to cover whole cells of 2^cell_shift bytes.
    };

    /// The accesses of an op to one resource. Block::offsets has each thread's place, counted from `start`.
    struct Piece {
        std::size_t span;
        std::size_t origin;  ///< Where the resource begins in the span.
        std::size_t start;
        std::size_t size;  ///< Of each access.
        std::string_view name;
        bool is_image = false;
    };
    using PieceAction = std::function<void(const Piece&)>;

    WatchedMemory() = default;
    WatchedMemory(const Program& program, const Bindings& bindings);

    [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
    /// Of the resource that begins there, if it is watched.
    [[nodiscard]] std::optional<std::size_t> span_of(const std::byte* data) const;

    /// Empty unless it is watched. `size` is that of each access.
    [[nodiscard]] std::optional<Piece> piece_of(const ImageMemory& image, std::size_t size) const;

    /// For a load, store or atomic, with what find_reach() gave. An access that is out of bounds is passed over, since
    /// the op itself is about to fault.
    void for_each_piece(const Op& op, Block& block, const std::optional<Reach>& reach, const PieceAction& action) const;
    /// For a surface access.
    void for_each_piece(const Op& op, Block& block, const PieceAction& action) const;

private:
    [[nodiscard]] std::optional<Piece> piece_of(const std::byte* data, std::size_t size, std::string_view name) const;

    std::vector<Span> spans_;
};

}  // namespace texelink::cpu
