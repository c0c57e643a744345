#pragma once

/// @file
/// Conversions to and from narrow floats, with the results of PTX's cvt, for nvcc, NVRTC and host compilers.
///
/// Functions that take the format as an argument are integer arithmetic, which folds when the format is a constant.
/// Those that take it as a template argument are one cvt instruction where the target has it, and the same bits in
/// software elsewhere. A pair or quad has its first value in the most significant field, as in PTX.

#include "texelink/narrow/blocks.cuh"
#include "texelink/narrow/packed.cuh"
#include "texelink/narrow/values.cuh"
