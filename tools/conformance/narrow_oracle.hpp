#pragma once

// Narrow conversions by searching each format's list of values, with no code or table from <texelink/narrow.cuh>.

#include <optional>
#include <string>
#include <vector>

#include "conformance/probe.hpp"
#include "texelink/narrow.hpp"

namespace texelink::probes {

using narrow::detail::Form;

double narrow_value(narrow::Format format, unsigned code);
unsigned narrow_code(narrow::Format format, double value, narrow::Mode mode, unsigned random = 0);
/// `x` is a, b, e, f, then the scale or the random bits.
unsigned narrow_result(Form form, const Operands& x);

/// Every form of cvt that PTX has for these formats.
std::vector<Form> narrow_forms();
std::string name_of(Form form);

/// The bits of each f32 at which a rounding may change, with its two neighbours, in both signs; and the special values.
std::vector<std::uint32_t> rounding_boundaries(narrow::Format format);
/// Seeded operands, mostly at those boundaries.
std::vector<Operands> narrow_operands(Form form, std::size_t count);

/// The instruction itself, for the first of its targets that `context` can run. Empty if there is none.
std::optional<Probe> narrow_probe(const Context& context, Form form, std::vector<Operands> operands);

}  // namespace texelink::probes
