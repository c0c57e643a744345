#pragma once

// The CUDA driver, loaded at run time so that the library starts without one.

#include <cuda.h>
#include <cudaTypedefs.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Each function, the suffix of its symbol, and the CUDA version that brought that form of it. These are stated, and
// not left to cuda.h, so that a newer toolkit cannot ask for a symbol that an older driver lacks.
// clang-format off
#define TEXELINK_CUDA_FUNCTIONS(X)                                                                                    \
    X(cuInit, "", 2000) X(cuDriverGetVersion, "", 2020) X(cuGetErrorName, "", 6000) X(cuDeviceGetCount, "", 2000)     \
    X(cuDeviceGet, "", 2000) X(cuDeviceGetName, "", 2000) X(cuDeviceGetUuid, "_v2", 11040)                            \
    X(cuDeviceGetAttribute, "", 2000) X(cuDevicePrimaryCtxRetain, "", 7000)                                           \
    X(cuDevicePrimaryCtxRelease, "_v2", 11000) X(cuCtxPushCurrent, "_v2", 4000) X(cuCtxPopCurrent, "_v2", 4000)       \
    X(cuCtxGetCurrent, "", 4000) X(cuCtxGetDevice, "", 2000) X(cuStreamCreate, "", 2000)                              \
    X(cuStreamDestroy, "_v2", 4000) X(cuStreamQuery, "", 2000) X(cuStreamGetCtx, "", 9020)                            \
    X(cuThreadExchangeStreamCaptureMode, "", 10010) X(cuEventCreate, "", 2000) X(cuEventDestroy, "_v2", 4000)         \
    X(cuEventRecord, "", 2000) X(cuEventQuery, "", 2000) X(cuEventSynchronize, "", 2000)                              \
    X(cuImportExternalMemory, "", 10000) X(cuDestroyExternalMemory, "", 10000)                                        \
    X(cuExternalMemoryGetMappedBuffer, "", 10000) X(cuExternalMemoryGetMappedMipmappedArray, "", 10000)               \
    X(cuImportExternalSemaphore, "", 10000) X(cuDestroyExternalSemaphore, "", 10000)                                  \
    X(cuWaitExternalSemaphoresAsync, "", 10000) X(cuSignalExternalSemaphoresAsync, "", 10000)                         \
    X(cuMemAlloc, "_v2", 3020) X(cuMemFree, "_v2", 3020) X(cuMemHostAlloc, "", 2020) X(cuMemFreeHost, "", 2000)       \
    X(cuMemHostRegister, "_v2", 6050) X(cuMemHostUnregister, "", 4000) X(cuMipmappedArrayCreate, "", 5000)            \
    X(cuMipmappedArrayDestroy, "", 5000) X(cuMipmappedArrayGetLevel, "", 5000) X(cuMemcpy3DAsync, "_v2", 3020)        \
    X(cuMemcpyHtoDAsync, "_v2", 3020) X(cuMemcpyDtoHAsync, "_v2", 3020) X(cuMemcpyDtoDAsync, "_v2", 3020)             \
    X(cuMemsetD8Async, "", 3020) X(cuTexObjectCreate, "", 5000) X(cuTexObjectDestroy, "", 5000)                       \
    X(cuSurfObjectCreate, "", 5000) X(cuSurfObjectDestroy, "", 5000) X(cuModuleLoadDataEx, "", 2010)                  \
    X(cuModuleUnload, "", 2000) X(cuModuleGetFunction, "", 2000) X(cuModuleGetGlobal, "_v2", 3020)                    \
    X(cuFuncGetAttribute, "", 2020) X(cuFuncSetAttribute, "", 9000) X(cuLaunchKernel, "", 4000)                     \
    X(cuPointerGetAttributes, "", 7000) X(cuEventElapsedTime, "", 2000) X(cuStreamWaitEvent, "", 3020)                \
    X(cuStreamIsCapturing, "", 10000) X(cuStreamEndCapture, "", 10000) X(cuGraphDestroy, "", 10000)
// clang-format on

namespace texelink::driver {

struct Gpu {
    int ordinal = 0;
    CUdevice device = 0;
    std::string name{};
    std::array<std::uint8_t, 16> uuid{};
    bool timeline_interop = false;
    int capability = 0;           ///< 10 * major + minor.
    CUcontext context = nullptr;  ///< To work in, once it is chosen.
    CUstream stream = nullptr;    ///< The application's, or null. Its default stream is CU_STREAM_LEGACY.

    /// Whether it runs compute_75 code.
    [[nodiscard]] bool is_new_enough() const { return capability >= 75; }
    /// "CUDA device 1, NVIDIA L4"
    [[nodiscard]] std::string describe() const;
};

using Loader = std::function<void*(const char* symbol)>;
/// libcuda, or the library that TEXELINK_CUDA_DRIVER names. Throws device_missing if it does not load.
Loader system_loader();

struct Api {
    /// Loads and starts the driver; an empty `loader` stands for the system's. Throws device_missing, with the cause.
    explicit Api(Loader loader);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define TEXELINK_DECLARE(name, suffix, since) PFN_##name##_v##since name = nullptr;
    TEXELINK_CUDA_FUNCTIONS(TEXELINK_DECLARE)
#undef TEXELINK_DECLARE

    /// The newest CUDA that the driver supports, as 1000 * major + 10 * minor.
    int version = 0;

    /// Those that CUDA_VISIBLE_DEVICES leaves, by ordinal.
    [[nodiscard]] std::vector<Gpu> gpus() const;
    /// The one that an application's stream is on, with the stream's context. The default stream is on none
    /// until the calling thread has a context.
    [[nodiscard]] std::optional<Gpu> gpu_of(CUstream stream) const;
    [[nodiscard]] std::string name_of(CUresult result) const;
    void check(CUresult result, std::string_view call) const;
};

inline bool is_default_stream(CUstream stream) { return stream == nullptr || stream == CU_STREAM_LEGACY; }

}  // namespace texelink::driver
