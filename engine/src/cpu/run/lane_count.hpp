#pragma once

// Counts the work that goes a lane at a time, for TEXELINK_PROFILE.

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "cpu/run/block.hpp"

namespace texelink::cpu {

class LaneCount {
public:
    /// Null unless TEXELINK_PROFILE is 1. `report` gets the counts as a table when this ends, and must not throw.
    static std::unique_ptr<LaneCount> from_environment(std::function<void(std::string_view)> report);

    explicit LaneCount(std::function<void(std::string_view)> report) : report_(std::move(report)) {}
    LaneCount(const LaneCount&) = delete;
    LaneCount& operator=(const LaneCount&) = delete;
    ~LaneCount();

    /// Adds the running threads to the count of the op's instruction.
    void add(const Op& op, const Block& block);

private:
    [[nodiscard]] std::string table() const;

    std::function<void(std::string_view)> report_;
    std::mutex mutex_;
    std::map<std::string, std::uint64_t> lanes_;  ///< By instruction, kernel and line, as they are shown.
};

/// A handler calls this where it gives up on vectors.
inline void count_lanes(const Op& op, const Block& block) {
    if (block.bindings->lane_count != nullptr) block.bindings->lane_count->add(op, block);
}

}  // namespace texelink::cpu
