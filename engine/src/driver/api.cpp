#include "driver/api.hpp"

#include <algorithm>
#include <bit>

#include "base/fail.hpp"
#include "base/platform.hpp"
#include "driver/connection.hpp"
#include "driver/releases.hpp"

namespace texelink::driver {
namespace {

ErrorCode code_of(CUresult result) {
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY: return ErrorCode::out_of_memory;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_NOT_FOUND:
    case CUDA_ERROR_OPERATING_SYSTEM:
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
    case CUDA_ERROR_LAUNCH_INCOMPATIBLE_TEXTURING:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: return ErrorCode::unsupported;
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED: return ErrorCode::device_missing;
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND:
    case CUDA_ERROR_UNSUPPORTED_DEVSIDE_SYNC:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION: return ErrorCode::kernel_source;
    case CUDA_ERROR_LAUNCH_TIMEOUT: return ErrorCode::timeout;
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_LAUNCH_FAILED: return ErrorCode::kernel_fault;
    default: return ErrorCode::device_lost;
    }
}

/// Empty where the machine must be looked at to tell.
std::string_view remedy_for_init(CUresult result) {
    switch (result) {
    case CUDA_ERROR_STUB_LIBRARY: return "; that libcuda is the toolkit's stub, so take it off the library path";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: return "; libcuda and the kernel module differ in version, so reboot";
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: return "; take CUDA's compat folder off the library path";
    case CUDA_ERROR_SYSTEM_NOT_READY: return "; start nvidia-fabricmanager";
    default: return "";
    }
}

}  // namespace

std::string Gpu::describe() const { return fmt::format("CUDA device {}, {}", ordinal, name); }

Loader system_loader() {
    const std::string chosen = platform::environment("TEXELINK_CUDA_DRIVER");
    const platform::Library library(std::array{chosen.empty() ? platform::cuda_library : chosen});
    if (!library) fail(ErrorCode::device_missing, "no NVIDIA driver ({})", library.error());
    return [library](const char* symbol) { return library.symbol(symbol); };
}

Api::Api(Loader loader) {
    if (!loader) loader = system_loader();
    const auto load = [&]<class T>(T& function, const char* symbol) {
        function = reinterpret_cast<T>(loader(symbol));
        if (function == nullptr) fail(ErrorCode::device_missing, "the NVIDIA driver lacks {}", symbol);
    };
    load(cuDriverGetVersion, "cuDriverGetVersion");
    const CUresult versioned = cuDriverGetVersion(&version);
    if (versioned == CUDA_SUCCESS && version < oldest_release.cuda) {
        fail(ErrorCode::device_missing, "the NVIDIA driver is for CUDA {}; update it to {} (CUDA {}) or later",
             cuda_name(version), oldest_release.driver, cuda_name(oldest_release.cuda));
    }
#define TEXELINK_LOAD(name, suffix, since) load(name, #name suffix);
    TEXELINK_CUDA_FUNCTIONS(TEXELINK_LOAD)
#undef TEXELINK_LOAD
    if (const CUresult result = cuInit(0); result != CUDA_SUCCESS) {
        fail(ErrorCode::device_missing, "the NVIDIA driver does not start: cuInit gave {}{}", name_of(result),
             remedy_for_init(result));
    }
    check(versioned, "cuDriverGetVersion");
}

std::vector<Gpu> Api::gpus() const {
    int count = 0;
    check(cuDeviceGetCount(&count), "cuDeviceGetCount");
    std::vector<Gpu> found;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        CUdevice device = 0;
        check(cuDeviceGet(&device, ordinal), "cuDeviceGet");
        const auto attribute = [&](CUdevice_attribute which) {
            int value = 0;
            check(cuDeviceGetAttribute(&value, which, device), "cuDeviceGetAttribute");
            return value;
        };
        std::array<char, 256> name{};
        CUuuid uuid{};
        check(cuDeviceGetName(name.data(), name.size() - 1, device), "cuDeviceGetName");
        check(cuDeviceGetUuid(&uuid, device), "cuDeviceGetUuid");
        const int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                               attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
        found.push_back({.ordinal = ordinal,
                         .device = device,
                         .name = name.data(),
                         .uuid = std::bit_cast<std::array<std::uint8_t, 16>>(uuid),
                         .timeline_interop = attribute(CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED) != 0,
                         .capability = capability});
    }
    return found;
}

std::optional<Gpu> Api::gpu_of(CUstream stream) const {
    if (stream == CU_STREAM_PER_THREAD)
        fail(ErrorCode::invalid_argument, "cuda_stream is the per-thread stream, which is another one on each thread");
    CUcontext context = nullptr;
    if (is_default_stream(stream)) {
        check(cuCtxGetCurrent(&context), "cuCtxGetCurrent");
        if (context == nullptr) return std::nullopt;
    } else if (const CUresult result = cuStreamGetCtx(stream, &context); result != CUDA_SUCCESS) {
        fail(ErrorCode::invalid_argument, "cuda_stream has no context: cuStreamGetCtx gave {}", name_of(result));
    }
    const Current current(*this, context);
    CUdevice device = 0;
    check(cuCtxGetDevice(&device), "cuCtxGetDevice");
    const std::vector<Gpu> all = gpus();
    const auto found = std::ranges::find(all, device, &Gpu::device);
    if (found == all.end()) fail(ErrorCode::device_missing, "cuda_stream is on a GPU that CUDA does not list");
    Gpu gpu = *found;
    gpu.context = context;
    return gpu;
}

std::string Api::name_of(CUresult result) const {
    const char* name = nullptr;
    if (cuGetErrorName(result, &name) == CUDA_SUCCESS && name != nullptr) return name;
    return fmt::format("CUDA error {}", static_cast<int>(result));
}

void Api::check(CUresult result, std::string_view call) const {
    if (result != CUDA_SUCCESS) fail(code_of(result), "{} gave {}", call, name_of(result));
}

}  // namespace texelink::driver
