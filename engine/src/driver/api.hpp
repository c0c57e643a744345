#pragma once

// The CUDA driver, loaded at run time so that the library starts without one.

#include <cuda.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// cuda.h turns some of these names into versioned ones, here and wherever they are used.
// clang-format off
#define TEXELINK_CUDA_FUNCTIONS(X)                                                                                    \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName)           \
    X(cuDeviceGetUuid) X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease)               \
    X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamQuery) X(cuEventCreate)     \
    X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) X(cuImportExternalMemory) X(cuDestroyExternalMemory)           \
    X(cuExternalMemoryGetMappedBuffer) X(cuExternalMemoryGetMappedMipmappedArray) X(cuImportExternalSemaphore)        \
    X(cuDestroyExternalSemaphore) X(cuWaitExternalSemaphoresAsync) X(cuSignalExternalSemaphoresAsync) X(cuMemAlloc)   \
    X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMipmappedArrayCreate) X(cuMipmappedArrayDestroy)              \
    X(cuMipmappedArrayGetLevel) X(cuMemcpy3DAsync) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuTexObjectCreate)     \
    X(cuTexObjectDestroy) X(cuSurfObjectCreate) X(cuSurfObjectDestroy) X(cuModuleLoadDataEx) X(cuModuleUnload)        \
    X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuFuncSetAttribute) X(cuLaunchKernel) X(cuStreamGetCtx)            \
    X(cuCtxGetDevice) X(cuMemsetD8Async) X(cuFuncGetAttribute) X(cuEventSynchronize) X(cuMemcpyDtoDAsync)             \
    X(cuThreadExchangeStreamCaptureMode) X(cuMemHostRegister) X(cuMemHostUnregister)
// clang-format on

/// The symbol that a driver function's name stands for.
#define TEXELINK_CUDA_SYMBOL(name) TEXELINK_CUDA_QUOTE(name)
#define TEXELINK_CUDA_QUOTE(name) #name

namespace texelink::driver {

struct Gpu {
    CUdevice device = 0;
    std::string name{};
    std::array<std::uint8_t, 16> uuid{};
    bool timeline_interop = false;
    int capability = 0;           ///< 10 * major + minor.
    CUcontext context = nullptr;  ///< To work in, once it is chosen.
    CUstream stream = nullptr;    ///< The application's, or null.
};

struct Api {
    /// Loads and starts the driver; an empty `loader` stands for the system's. Throws device_missing, with the cause.
    explicit Api(std::function<void*(const char*)> loader);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define TEXELINK_DECLARE(name) decltype(&::name) name = nullptr;
    TEXELINK_CUDA_FUNCTIONS(TEXELINK_DECLARE)
#undef TEXELINK_DECLARE

    /// Those that can run compute_75 code. Throws if there is none.
    [[nodiscard]] std::vector<Gpu> gpus() const;
    /// The one that an application's stream is on, with that stream and its context.
    [[nodiscard]] Gpu gpu_of(CUstream stream) const;
    [[nodiscard]] std::string version() const;
    [[nodiscard]] std::string name_of(CUresult result) const;
    void check(CUresult result, std::string_view call) const;
};

}  // namespace texelink::driver
