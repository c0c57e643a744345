#pragma once

// The block that describes a pass.

#include <span>
#include <vector>

#include "texelink/capture_file.hpp"

namespace texelink::inspect {

struct PassRecord {
    std::uint64_t previous = 0;  ///< The offset of the block of the pass before, or 0.
    CapturedPass pass{};
};

std::vector<std::byte> encode(PassRecord record);
/// Throws, with the cause alone as the message, unless every index, size and format in it is sound.
PassRecord decode_pass(std::span<const std::byte> bytes);

/// Throws as decode_pass() does.
void validate(const CapturedPass& pass);
/// Makes each name that is shown one line of printable text, and those of the resources distinct.
void tidy_names(CapturedPass& pass);

}  // namespace texelink::inspect
