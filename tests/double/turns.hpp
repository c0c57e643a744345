#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

namespace texelink::test {

/// Picks one call to fail in each run: the first that has not had its turn. A call is known by its name and by how many
/// of that name came before, since timing changes how many calls of other names do.
class Turns {
public:
    void start_run() {
        seen_.clear();
        failed_.clear();
    }

    bool fails(const std::string& name) {
        if (!failed_.empty() || !taken_.emplace(name, seen_[name]++).second) return false;
        failed_ = name;
        return true;
    }

    /// The name of this run's failed call. Empty if there was none.
    [[nodiscard]] const std::string& failed() const { return failed_; }

private:
    std::set<std::pair<std::string, int>> taken_;
    std::map<std::string, int> seen_;
    std::string failed_;
};

}  // namespace texelink::test
