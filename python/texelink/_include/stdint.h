#pragma once

// NVRTC has no C library, so this folder stands in for the headers that kernels most often include.
// The types are those that <cuda/std/cstdint> has under NVRTC.

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
