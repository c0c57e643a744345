#include "driver/api.hpp"

#include <algorithm>
#include <bit>

#include "base/fail.hpp"
#include "base/platform.hpp"
#include "driver/connection.hpp"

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

}  // namespace

Api::Api(std::function<void*(const char*)> loader) {
    if (!loader) {
        const std::string chosen = platform::environment("TEXELINK_CUDA_DRIVER");
        const platform::Library library(std::array{chosen.empty() ? platform::cuda_library : chosen});
        if (!library) fail(ErrorCode::device_missing, "no NVIDIA driver ({})", library.error());
        loader = [library](const char* symbol) { return library.symbol(symbol); };
    }
    const auto load = [&]<class T>(T& function, const char* symbol) {
        function = reinterpret_cast<T>(loader(symbol));
        if (function == nullptr) fail(ErrorCode::device_missing, "the NVIDIA driver lacks {}; it is too old", symbol);
    };
#define TEXELINK_LOAD(name) load(name, TEXELINK_CUDA_SYMBOL(name));
    TEXELINK_CUDA_FUNCTIONS(TEXELINK_LOAD)
#undef TEXELINK_LOAD
    const CUresult result = cuInit(0);
    if (result != CUDA_SUCCESS)
        fail(ErrorCode::device_missing, "the NVIDIA driver does not start: cuInit gave {}", name_of(result));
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
        if (capability < 75) continue;
        found.push_back({device, name.data(), std::bit_cast<std::array<std::uint8_t, 16>>(uuid),
                         attribute(CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED) != 0, capability});
    }
    if (found.empty())
        fail(ErrorCode::device_missing, "none of the {} NVIDIA GPUs has compute capability 7.5 or later", count);
    return found;
}

Gpu Api::gpu_of(CUstream stream) const {
    if (stream == CU_STREAM_PER_THREAD)
        fail(ErrorCode::invalid_argument, "cuda_stream is the per-thread stream, which is another one on each thread");
    CUcontext context = nullptr;
    if (const CUresult result = cuStreamGetCtx(stream, &context); result != CUDA_SUCCESS)
        fail(ErrorCode::invalid_argument, "cuda_stream has no context: cuStreamGetCtx gave {}", name_of(result));
    const Current current(*this, context);
    CUdevice device = 0;
    check(cuCtxGetDevice(&device), "cuCtxGetDevice");
    const std::vector<Gpu> all = gpus();
    const auto found = std::ranges::find(all, device, &Gpu::device);
    if (found == all.end()) fail(ErrorCode::device_missing, "cuda_stream is on a GPU below compute capability 7.5");
    Gpu gpu = *found;
    gpu.context = context;
    gpu.stream = stream;
    return gpu;
}

std::string Api::version() const {
    int number = 0;
    check(cuDriverGetVersion(&number), "cuDriverGetVersion");
    return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

std::string Api::name_of(CUresult result) const {
    const char* name = nullptr;
    return cuGetErrorName(result, &name) == CUDA_SUCCESS && name != nullptr
               ? name
               : fmt::format("CUDA error {}", static_cast<int>(result));
}

void Api::check(CUresult result, std::string_view call) const {
    if (result != CUDA_SUCCESS) fail(code_of(result), "{} gave {}", call, name_of(result));
}

}  // namespace texelink::driver
