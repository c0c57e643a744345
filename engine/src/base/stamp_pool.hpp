#pragma once

#include <deque>
#include <vector>

#include "base/executor.hpp"

namespace texelink {

/// What an executor keeps for each Stamp, reused so that steady frames make none. An entry never moves.
template <class Entry>
class StampPool {
public:
    /// A spare one, or else a new one from `make`.
    template <class Make>
    Stamp take(Make make) {
        if (spare_.empty()) {
            // So that recycle() need not allocate.
            spare_.reserve(entries_.size() + 1);
            entries_.push_back(make());
            return Stamp{entries_.size() - 1};
        }
        const Stamp stamp = spare_.back();
        spare_.pop_back();
        return stamp;
    }

    void recycle(Stamp stamp) noexcept { spare_.push_back(stamp); }
    Entry& operator[](Stamp stamp) { return entries_[static_cast<std::size_t>(stamp)]; }

private:
    std::deque<Entry> entries_;
    std::vector<Stamp> spare_;
};

}  // namespace texelink
