#include "scene/gltf/work.hpp"

#include <array>
#include <atomic>
#include <exception>
#include <thread>

namespace texelink::gltf {
namespace {

constexpr double mebibyte = 1 << 20;

struct Limit {
    Budget budget;
    std::string_view name;
    double ratio;  ///< To the size of the files.
};

constexpr auto limits = std::to_array<Limit>({{Budget::geometry, "geometry", 32}, {Budget::images, "images", 256}});

}  // namespace

void Work::check_cost(std::size_t file_bytes, std::size_t allowance) const {
    for (const Limit& limit : limits) {
        double total = 0;
        const Job* largest = nullptr;
        for (const Job& job : jobs_) {
            if (job.budget != limit.budget) continue;
            total += job.bytes;
            if (largest == nullptr || job.bytes > largest->bytes) largest = &job;
        }
        const double most = static_cast<double>(allowance) + limit.ratio * static_cast<double>(file_bytes);
        if (largest == nullptr || total <= most) continue;
        largest->place.reject("with this, the {} would take {:.0f} MiB; the limit for files of {} bytes is {:.0f} MiB",
                              limit.name, total / mebibyte, file_bytes, most / mebibyte);
    }
}

void Work::run(unsigned threads, const std::function<void(double)>& progress) const {
    double total = 1;
    for (const Job& job : jobs_) total += job.bytes;
    std::vector<std::exception_ptr> errors(jobs_.size());
    std::atomic<std::size_t> next = 0;
    std::atomic<double> done = 0;
    const auto run_next = [&] {
        const std::size_t index = next++;
        if (index >= jobs_.size()) return false;
        try {
            jobs_[index].run();
        } catch (...) {
            errors[index] = std::current_exception();
            next = jobs_.size();
        }
        done += jobs_[index].bytes;
        return true;
    };

    // A thread is worth starting for each mebibyte. If `progress` throws, they stop after the job that they are on.
    std::vector<std::jthread> helpers;
    for (unsigned count = 1; count < threads && count < jobs_.size() && count < total / mebibyte; ++count) {
        helpers.emplace_back([&](const std::stop_token& token) {
            while (!token.stop_requested() && run_next()) continue;
        });
    }
    for (double told = 0; run_next();) {
        const double share = done / total;
        if (share < told + 0.01) continue;
        told = share;
        progress(share);
    }
    helpers.clear();
    for (const std::exception_ptr& error : errors) {
        if (error) std::rethrow_exception(error);
    }
}

}  // namespace texelink::gltf
