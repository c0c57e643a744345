#include "cpu/run/lane_count.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/platform.hpp"

namespace texelink::cpu {

std::unique_ptr<LaneCount> LaneCount::from_environment(std::function<void(std::string_view)> report) {
    const std::string wanted = platform::environment("TEXELINK_PROFILE");
    if (wanted.empty() || wanted == "0") return nullptr;
    if (wanted != "1") fail(ErrorCode::invalid_argument, "TEXELINK_PROFILE is '{}', and not 0 or 1", wanted);
    return std::make_unique<LaneCount>(std::move(report));
}

LaneCount::~LaneCount() {
    try {
        report_(table());
    } catch (const std::bad_alloc&) {
        report_("there is no memory for the profile");
    }
}

void LaneCount::add(const Op& op, const Block& block) {
    const Program& program = *block.program;
    const std::string place = fmt::format("{} in '{}' at {}", op.instruction->spelling(), program.name,
                                          program.module->describe(op.instruction->location));
    std::uint64_t running = 0;
    block.for_active([&](std::size_t /*lane*/) { ++running; });
    const std::scoped_lock lock(mutex_);
    lanes_[place] += running;
}

std::string LaneCount::table() const {
    if (lanes_.empty()) return "profile: no instruction ran a thread at a time";
    std::multimap<std::uint64_t, std::string_view, std::greater<>> worst_first;
    for (const auto& [place, lanes] : lanes_) worst_first.emplace(lanes, place);
    std::string text = "profile: these instructions ran a thread at a time, so many times:";
    for (const auto& [lanes, place] : worst_first) text += fmt::format("\n{:>14}  {}", lanes, place);
    return text;
}

}  // namespace texelink::cpu
