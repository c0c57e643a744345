#pragma once

// The CUDA driver as an application would call it beside the library: for baselines, and for probes of settings that
// the library does not offer.

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string_view>

#include "texelink/context.hpp"

// Each function, the suffix of its symbol, and the CUDA version that brought that form of it.
// clang-format off
#define TEXELINK_BARE_CUDA(X)                                                                                         \
    X(cuCtxPushCurrent, "_v2", 4000) X(cuCtxPopCurrent, "_v2", 4000) X(cuStreamCreate, "", 2000)                      \
    X(cuStreamDestroy, "_v2", 4000) X(cuStreamQuery, "", 2000) X(cuImportExternalMemory, "", 10000)                   \
    X(cuDestroyExternalMemory, "", 10000) X(cuExternalMemoryGetMappedMipmappedArray, "", 10000)                       \
    X(cuImportExternalSemaphore, "", 10000) X(cuDestroyExternalSemaphore, "", 10000)                                  \
    X(cuWaitExternalSemaphoresAsync, "", 10000) X(cuSignalExternalSemaphoresAsync, "", 10000)                         \
    X(cuMemHostRegister, "_v2", 6050) X(cuMemHostUnregister, "", 4000) X(cuMipmappedArrayCreate, "", 5000)            \
    X(cuMipmappedArrayDestroy, "", 5000) X(cuMipmappedArrayGetLevel, "", 5000) X(cuMemcpy3DAsync, "_v2", 3020)        \
    X(cuMemcpyDtoDAsync, "_v2", 3020) X(cuTexObjectCreate, "", 5000) X(cuTexObjectDestroy, "", 5000)                  \
    X(cuSurfObjectCreate, "", 5000) X(cuSurfObjectDestroy, "", 5000) X(cuLaunchKernel, "", 4000)
// clang-format on

namespace texelink {

struct BareCuda {
    /// The driver and the CUDA context of `context`, which was made with `options`. Throws on `cpu`.
    BareCuda(const Context& context, const ContextOptions& options);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define TEXELINK_DECLARE(name, suffix, since) PFN_##name##_v##since name = nullptr;
    TEXELINK_BARE_CUDA(TEXELINK_DECLARE)
#undef TEXELINK_DECLARE

    CUcontext cuda_context;
};

void check_cuda(CUresult result, std::string_view call);

/// Makes the CUDA context current for a scope. If it cannot, the calls in that scope fail.
class CurrentContext {
public:
    explicit CurrentContext(const BareCuda& cu)
        : cu_(cu), pushed_(cu.cuCtxPushCurrent(cu.cuda_context) == CUDA_SUCCESS) {}
    CurrentContext(const CurrentContext&) = delete;
    CurrentContext& operator=(const CurrentContext&) = delete;
    ~CurrentContext() {
        CUcontext popped = nullptr;
        if (pushed_) cu_.cuCtxPopCurrent(&popped);
    }

private:
    const BareCuda& cu_;
    bool pushed_;
};

}  // namespace texelink
