#pragma once

// BC6H and BC7. Each function reads the 16 bytes of a block, and writes its 16 texels row by row.

#include <cstddef>

namespace texelink {

/// Gives four halves a texel, with an alpha of 1. A block of a reserved mode is black.
void decode_bc6h(const std::byte* block, bool has_sign, std::byte* texels);
/// Gives four bytes a texel. A block of the reserved mode is all zeros.
void decode_bc7(const std::byte* block, std::byte* texels);

}  // namespace texelink
