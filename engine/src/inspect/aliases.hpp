#pragma once

// A capture has a buffer for each tensor, though some may have been views of the same memory. A replay needs them as
// one.

#include <optional>
#include <vector>

#include "texelink/capture.hpp"

namespace texelink::inspect {

using BufferEntries = std::vector<Capture::BufferEntry>;

/// The buffers, with one in place of any that overlap. Empty if none do.
std::optional<BufferEntries> join_aliases(const BufferEntries& buffers);

/// If a buffer lies within these bytes, which are at `address`, it takes its contents from them.
void take_contents(Capture::BufferEntry& buffer, std::uint64_t address, std::span<const std::byte> bytes);

}  // namespace texelink::inspect
