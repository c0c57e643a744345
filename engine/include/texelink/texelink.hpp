#pragma once

// All of texelink::core.

#include "texelink/compiler.hpp"
#include "texelink/context.hpp"
#include "texelink/error.hpp"
