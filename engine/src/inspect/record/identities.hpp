#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "inspect/record/sink.hpp"

namespace texelink::inspect {

/// Gives an object the same identities in every pass.
class Identities {
public:
    explicit Identities(std::shared_ptr<CaptureSink> given) : sink(std::move(given)) {}

    const std::shared_ptr<CaptureSink> sink;

    /// The first of `count`.
    std::uint64_t of(const std::shared_ptr<const void>& object, std::size_t count) {
        const std::scoped_lock lock(mutex_);
        if (const auto found = known_.find(object); found != known_.end()) return found->second;
        std::erase_if(known_, [](const auto& entry) { return entry.first.expired(); });
        return known_.emplace(object, sink->new_ids(count)).first->second;
    }

private:
    std::mutex mutex_;
    std::map<std::weak_ptr<const void>, std::uint64_t, std::owner_less<>> known_;
};

}  // namespace texelink::inspect
