#pragma once

// What texture and surface ops share, and those of them that work a lane at a time.

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "cpu/run/lane_count.hpp"

namespace texelink::cpu {

/// What the handle in an operand stands for. Faults, with `what` it should have been, if it is not in the table.
template <class State>
const State& bound(const std::vector<Bound<State>>& table, std::string_view what, std::size_t operand, const Op& op,
                   const Block& block, std::size_t lane) {
    const std::uint32_t handle = block.in(op, operand)[lane];
    const State* state = find(table, handle);
    if (state == nullptr) {
        block.fault(op.instruction, lane,
                    fmt::format("0x{:x} is not the handle of a {} that this pass holds", handle, what));
    }
    return *state;
}

// Both fault if the lane's handle is not bound, or does not suit the instruction.
TextureState texture_for(const Op& op, const Block& block, std::size_t lane);
const SurfaceState& surface_for(const Op& op, const Block& block, std::size_t lane, bool store);

/// Reports a surface access that is misaligned, or outside the image under `trap`.
[[noreturn]] void surface_fault(const Op& op, const Block& block, std::size_t lane, const SurfaceState& surface);

/// Where a lane's surface access goes: null where it is dropped. And the bytes that it moves.
std::byte* locate_texel(const Op& op, const Block& block, std::size_t lane, const SurfaceState& surface);
std::size_t access_size(const Op& op, const ImageMemory& image);

/// What each stage of the texture unit gave for one lane. Levels and weights count 256ths.
struct FetchStages {
    std::array<float, 3> coordinate{};  ///< For a cube, on its face.
    std::uint32_t slice = 0;
    std::int32_t lod = 0;
    std::uint32_t level = 0;                            ///< The first that is read.
    std::array<std::array<std::int32_t, 3>, 3> axes{};  ///< In that level: two texels, and the second one's share.
    std::vector<std::pair<std::uint32_t, std::int32_t>> taps{};  ///< Byte offsets and weights.
};
FetchStages fetch_stages(const Op& op, const Block& block, const TextureState& texture, std::size_t lane);

/// sust.p and sured.
void store_formatted(const Op& op, Block& block);
void reduce_surface(const Op& op, Block& block);

/// Calls `action(lane)` once for each distinct handle among the running threads, with Block::active narrowed to the
/// threads that hold it and `lane` the first of them. The second argument says whether there is only one handle.
template <class Action>
void for_each_handle(const Op& op, Block& block, Action action) {
    const Register& handle = block.in(op, ImageOperand::handle);
    const Register& sampler = op.has_sampler ? block.in(op, ImageOperand::sampler) : handle;
    if (handle.uniform() && sampler.uniform()) {
        action(block.first, true);
        return;
    }
    count_lanes(op, block);
    const std::array<std::uint32_t, max_lanes> running = block.active;
    std::array<std::uint32_t, max_lanes> waiting = running;
    for (std::size_t lane = block.begin; lane < block.end; ++lane) {
        if (waiting[lane] == 0) continue;
        for (std::size_t other = block.begin; other < block.end; ++other) {
            block.active[other] = handle[other] == handle[lane] && sampler[other] == sampler[lane] ? waiting[other] : 0;
            waiting[other] &= ~block.active[other];
        }
        action(lane, block.active == running);
    }
    block.active = running;
}

}  // namespace texelink::cpu
