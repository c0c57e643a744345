#pragma once

/// @file
/// Includes all of the core library.

#include "texelink/compiler.hpp"
#include "texelink/context.hpp"
#include "texelink/error.hpp"
#include "texelink/explain.hpp"
#include "texelink/narrow.hpp"
