#pragma once

#include "cli/kernel_command.hpp"
#include "stage/sample.hpp"

namespace texelink::cli {

/// A user's kernel as a sample. Its numbers and samplers become parameters, named as in its source where that can be
/// told.
stage::Sample kernel_sample(const KernelCommand& command);

}  // namespace texelink::cli
