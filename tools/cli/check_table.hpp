#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "conformance/sweeps.hpp"

namespace texelink::cli {

/// The results of `check`, by operation and shape.
class CheckTable {
public:
    /// A shape, or none for arithmetic.
    using Column = std::optional<Shape>;

    /// `problem` is empty for a pass.
    void count(const std::string& row, Column shape, const std::string& name, const std::string& problem);
    void skip(const std::string& row, Column shape, const std::string& reason);

    [[nodiscard]] int status() const;
    void print_text() const;
    [[nodiscard]] Json json() const;

private:
    struct Tally {
        std::size_t passed = 0;
        std::size_t failed = 0;
        std::size_t skipped = 0;

        [[nodiscard]] std::size_t total() const { return passed + failed + skipped; }
        [[nodiscard]] std::string text() const;
    };
    using Row = std::pair<std::string, std::array<Tally, probes::shape_forms.size() + 1>>;

    Tally& cell(const std::string& row, Column shape);

    std::vector<Row> rows_;
    Tally total_;
    std::vector<std::string> failures_;
    std::map<std::string, std::size_t> skips_;
};

}  // namespace texelink::cli
