#pragma once

// PTX says that sust.p turns floats into a normalized format's codes. But CUDA sees such an image as integers, and a
// GPU may then store something else with no error. So on a GPU each format is tried by value, once.

#include "interop/handoff.hpp"

namespace texelink::detail {

/// Whether a kernel, or a function of its module, has a sust.p that `signature` does not tie to a parameter.
bool has_untraced_formatted_store(const ptx::Module& module, const ptx::Function& kernel,
                                  const ptx::Signature& signature);

/// Throws ErrorCode::unsupported if the launch may write, by sust.p, an image whose format fails the trial. Where
/// no trial is needed, it warns that a GPU may refuse.
void prove_formatted_stores(const Pass& pass, const KernelState& kernel, std::span<const Argument> arguments);

}  // namespace texelink::detail
