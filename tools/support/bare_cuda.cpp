#include "support/bare_cuda.hpp"

#include <fmt/format.h>

#include "support/process.hpp"
#include "texelink/error.hpp"

namespace texelink {

BareCuda::BareCuda(const Context& context, const ContextOptions& options)
    : cuda_context(static_cast<CUcontext>(context.cuda_context())) {
    const auto load = [&]<class Function>(Function& function, const char* symbol) {
        function = reinterpret_cast<Function>(options.cuda_loader ? options.cuda_loader(symbol) : cuda_symbol(symbol));
        if (function == nullptr)
            throw Error(ErrorCode::device_missing, fmt::format("the NVIDIA driver lacks {}", symbol));
    };
#define TEXELINK_LOAD(name, suffix, since) load(name, #name suffix);
    TEXELINK_BARE_CUDA(TEXELINK_LOAD)
#undef TEXELINK_LOAD
}

void check_cuda(CUresult result, std::string_view call) {
    if (result == CUDA_SUCCESS) return;
    const bool refused = result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_NOT_SUPPORTED;
    throw Error(refused ? ErrorCode::unsupported : ErrorCode::device_lost,
                fmt::format("{} failed with CUDA error {}", call, static_cast<int>(result)));
}

}  // namespace texelink
