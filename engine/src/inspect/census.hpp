#pragma once

// What a monitor knows of a context's resources and passes. It is for the context's thread.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "interop/handoff.hpp"
#include "texelink/monitor.hpp"

namespace texelink::detail {

/// What is kept of a pass that may be gone. The resources are only compared.
struct Sighting {
    explicit Sighting(const Pass& pass);

    std::string name;
    std::vector<std::string> kernels;
    std::vector<std::pair<const Resource*, bool>> uses;  ///< With whether each is written.
};

class Census {
public:
    struct Entry : Roster::Entry {
        Monitor::Item item;
    };

    explicit Census(Core& core) : core_(core) {}

    /// Looks again at which resources have owners, and names them.
    void count();
    /// The same, if any has been made since.
    void count_newcomers();

    // Each is null if there is none.
    [[nodiscard]] const Entry* find(const Resource* resource) const;
    [[nodiscard]] const Entry* find(const std::string& name) const;
    [[nodiscard]] std::vector<Monitor::Item> items() const;

    /// Notes a run of a pass, and returns it with the writers that its items had before.
    Monitor::Pass note(const Sighting& run);
    void note_time(const std::string& pass, double milliseconds);
    [[nodiscard]] std::vector<Monitor::Pass> passes() const;

private:
    struct Known {
        Monitor::Pass pass;
        std::uint64_t last_run = 0;
    };

    Core& core_;
    std::uint64_t additions_ = 0;  ///< The roster's, at the last count.
    std::vector<Entry> entries_;
    std::map<const Resource*, std::size_t> places_;  ///< Into the entries.
    std::vector<Known> passes_;
    std::uint64_t runs_ = 0;
};

}  // namespace texelink::detail
