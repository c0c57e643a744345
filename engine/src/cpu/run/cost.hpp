#pragma once

// Whether work is worth the waking of another thread.

#include <cstddef>
#include <cstdint>

namespace texelink::cpu {

struct Launch;

/// How many threads a launch can keep busy for longer than it takes to wake them, at most one a block. It goes by a
/// bound that the code gives, never by earlier runs, so 0 promises that the whole launch takes only microseconds.
std::uint64_t threads_worth_waking(const Launch& launch);

/// Whether a copy or a fill of this many bytes takes less time than that.
constexpr bool is_brief_copy(std::size_t bytes) { return bytes <= 64U << 10; }

}  // namespace texelink::cpu
