#include "cli/check_table.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace texelink::cli {

using probes::shape_forms;
using probes::ShapeForm;

std::string CheckTable::Tally::text() const {
    if (failed > 0) return fmt::format("{}/{} FAIL", failed, failed + passed);
    if (passed > 0) return fmt::format("{} ok", passed);
    return skipped > 0 ? "skipped" : "-";
}

void CheckTable::count(const std::string& row, Column shape, const std::string& name, const std::string& problem) {
    if (problem.empty()) {
        for (Tally* tally : {&cell(row, shape), &total_}) ++tally->passed;
        return;
    }
    for (Tally* tally : {&cell(row, shape), &total_}) ++tally->failed;
    failures_.push_back(fmt::format("{}: {}", name, problem));
}

void CheckTable::skip(const std::string& row, Column shape, const std::string& reason) {
    for (Tally* tally : {&cell(row, shape), &total_}) ++tally->skipped;
    ++skips_[reason];
}

int CheckTable::status() const { return total_.failed == 0 && total_.passed > 0 ? 0 : 1; }

void CheckTable::print_text() const {
    constexpr std::size_t most_listed = 40;
    const auto is_arithmetic = [](const Row& row) { return row.second.back().total() > 0; };
    if (!std::ranges::all_of(rows_, is_arithmetic)) {
        fmt::print("\n{:<28}", "");
        for (const ShapeForm& form : shape_forms) fmt::print("{:>12}", to_string(form.shape));
    }
    for (const Row& row : rows_) {
        fmt::print("\n{:<28}", row.first);
        const std::span<const Tally> cells = row.second;
        for (const Tally& tally : is_arithmetic(row) ? cells.last(1) : cells.first(shape_forms.size()))
            fmt::print("{:>12}", tally.text());
    }
    fmt::print("\n\n");
    for (std::size_t i = 0; i < std::min(failures_.size(), most_listed); ++i)
        fmt::print("FAIL {}\n", escape_controls(failures_[i]));
    if (failures_.size() > most_listed)
        fmt::print("... and {} more; --json lists them all\n", failures_.size() - most_listed);
    for (const auto& [reason, count] : skips_) fmt::print("skipped {}: {}\n", count, escape_controls(reason));
    fmt::print("{} passed, {} failed, {} skipped\n", total_.passed, total_.failed, total_.skipped);
}

Json CheckTable::json() const {
    Json report{{"passed", total_.passed},
                {"failed", total_.failed},
                {"skipped", total_.skipped},
                {"failures", failures_},
                {"skips", skips_}};
    for (const auto& [row, cells] : rows_) {
        for (std::size_t column = 0; column < cells.size(); ++column) {
            const auto& [passed, failed, skipped] = cells[column];
            if (cells[column].total() == 0) continue;
            report["results"].push_back(
                {{"operation", row},
                 {"shape", column < shape_forms.size() ? Json(to_string(shape_forms[column].shape)) : Json()},
                 {"passed", passed},
                 {"failed", failed},
                 {"skipped", skipped}});
        }
    }
    return report;
}

CheckTable::Tally& CheckTable::cell(const std::string& row, Column shape) {
    auto found = std::ranges::find(rows_, row, &Row::first);
    if (found == rows_.end()) found = rows_.insert(rows_.end(), {row, {}});
    return found->second[shape ? static_cast<std::size_t>(*shape) : shape_forms.size()];
}

}  // namespace texelink::cli
