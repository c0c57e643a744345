#pragma once

// The reader first goes through the JSON, which takes time in proportion to its length, and puts off all that can take
// more. So the whole cost is known, and can be refused, before any of it is paid.

#include <cstddef>
#include <functional>
#include <vector>

#include "scene/gltf/json.hpp"

namespace texelink::gltf {

enum class Budget { geometry, images };

struct Job {
    Value place;
    double bytes = 0;  ///< The most that it allocates. A file may claim more than any integer holds.
    std::function<void()> run;
    Budget budget = Budget::geometry;
};

/// Jobs that depend on no other, and write to places of their own.
class Work {
public:
    void add(Job job) { jobs_.push_back(std::move(job)); }

    /// Throws if the jobs would take more than files of that size may ask for.
    void check_cost(std::size_t file_bytes, std::size_t allowance) const;

    /// If jobs fail, the error is that of the first to have been added. `progress` is called on this thread.
    void run(unsigned threads, const std::function<void(double)>& progress) const;

private:
    std::vector<Job> jobs_;
};

}  // namespace texelink::gltf
