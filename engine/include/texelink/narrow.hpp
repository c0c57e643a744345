#pragma once

/// @file
/// Narrow floats on the host: names, and whole arrays at a time. `<texelink/narrow.cuh>` converts single values.

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "texelink/narrow.cuh"

namespace texelink::narrow {

/// Every narrow format.
inline constexpr std::array<Format, format_count> formats{ue5m3, e4m3, e5m2, ue8m0, e2m3, e3m2, e2m1, f16, bf16};

/// Throws for an unknown name, and lists the known ones.
Format format_named(std::string_view name);
/// One of "rn", "rz", "rm", "rp", "rs", "satfinite", "relu" and "pzo".
std::optional<Mode> mode_named(std::string_view name);
/// Such as "rn, satfinite".
std::string to_string(Mode mode);

/// Throws unless supports() is true, and says which modes the format has.
void require_support(Format format, Mode mode, bool scaled = false);

/// In an array, a code takes one byte, in its low bits; an f16 or bf16 code takes two, little-endian.
constexpr std::size_t code_bytes(Format format) { return info(format).bits() > 8 ? 2 : 1; }

/// Converts an array of floats to codes. Vectorised, on the calling thread. This and decode() throw unless there is
/// one code a value. rs is refused, as it needs random bits.
void encode(Format format, std::span<const float> values, std::span<std::byte> codes, Mode mode = {});
/// Converts an array of codes to floats.
void decode(Format format, std::span<const std::byte> codes, std::span<float> values);

}  // namespace texelink::narrow
