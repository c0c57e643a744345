// ComputePass::copy(): copies on the executor's side, in order with the launches.

#include <algorithm>

#include "base/fail.hpp"
#include "interop/handoff.hpp"
#include "interop/operand.hpp"

namespace texelink {
namespace {

using detail::Operand;

/// The rows that a copy covers.
struct Block {
    std::size_t row_bytes;
    std::size_t rows = 1;
    std::size_t slices = 1;

    [[nodiscard]] std::size_t bytes() const { return row_bytes * rows * slices; }
    bool operator==(const Block&) const = default;
};

class Copy {
public:
    Copy(const Operand& from, const Operand& to, std::uint32_t level) : from_(from), to_(to), level_(level) {}

    [[nodiscard]] CopyRequest request() const {
        if (from_.resource == to_.resource) refuse("they are the same");
        if (from_.is_image() && to_.is_image()) refuse("both are images, which Vulkan copies outside the pass");
        const std::uint32_t levels = std::max(levels_of(from_), levels_of(to_));
        if (level_ >= levels) refuse(fmt::format("there is no level {}; the last is {}", level_, levels - 1));

        const Block block = block_of(deciding_end());
        if (from_.texels && to_.texels) {
            if (from_.texels->format != to_.texels->format || block_of(to_) != block)
                refuse(fmt::format("one is {}, and the other {}", describe(from_), describe(to_)));
        }
        if (block.bytes() == 0) refuse("the pointer is at the end of its buffer");
        return {end_of(from_, block), end_of(to_, block), block.row_bytes, block.rows, block.slices};
    }

private:
    [[noreturn]] void refuse(std::string_view why) const {
        fail(ErrorCode::invalid_argument, "copy() cannot go from {} to {}: {}", from_.resource->label,
             to_.resource->label, why);
    }

    static std::uint32_t levels_of(const Operand& end) { return end.texels ? end.texels->levels : 1; }
    [[nodiscard]] std::uint32_t level_of(const Operand& end) const { return end.is_image() ? level_ : 0; }

    /// The one that says most about the size: texels, then a whole buffer, then the source.
    [[nodiscard]] const Operand& deciding_end() const {
        if (from_.texels) return from_;
        if (to_.texels) return to_;
        return from_.offset && !to_.offset ? to_ : from_;
    }

    [[nodiscard]] Block block_of(const Operand& end) const {
        if (!end.texels) return {.row_bytes = end.size - end.offset.value_or(0)};
        const Extent extent = end.texels->level_extent(level_of(end));
        return {.row_bytes = std::size_t{extent.width} * format_info(end.texels->format).texel_bytes(),
                .rows = extent.height,
                .slices = end.texels->slice_count(level_of(end))};
    }

    [[nodiscard]] std::string describe(const Operand& end) const {
        ImageDesc copied = *end.texels;
        copied.extent = end.texels->level_extent(level_of(end));
        copied.levels = 1;
        return to_string(copied);
    }

    [[nodiscard]] CopyEnd end_of(const Operand& end, const Block& block) const {
        ExecutorResource* side = end.resource->side.get();
        if (end.is_image()) return {.resource = side, .level = level_};
        if (end.pitch) return {.resource = side, .pitch = *end.pitch};
        const std::size_t room = block_of(end).bytes();
        if (end.offset && room < block.bytes())
            refuse(fmt::format("it is {} bytes, and the pointer has {} left", block.bytes(), room));
        if (!end.offset && room != block.bytes()) {
            refuse(fmt::format("it is {} bytes, and the buffer has {}; for a part of a buffer, give its pointer()",
                               block.bytes(), room));
        }
        return {.resource = side, .offset = end.offset.value_or(0), .pitch = block.row_bytes};
    }

    const Operand& from_;
    const Operand& to_;
    std::uint32_t level_;
};

}  // namespace

void ComputePass::copy(ResourceRef from, ResourceRef to, std::uint32_t level) {
    detail::require_executor_pass(*pass_, "copy()");
    const Operand source(*pass_, from, detail::Effect::reads, "copy()");
    const Operand target(*pass_, to, detail::Effect::writes, "copy()");
    const CopyRequest request = Copy(source, target, level).request();
    if (pass_->recorder) pass_->recorder->before_copy(request);
    pass_->core.on_executor([&] { pass_->core.executor->copy(request); });
    if (pass_->recorder) pass_->recorder->after_step();
}

}  // namespace texelink
