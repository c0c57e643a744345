#include "driver/connection.hpp"

#include <thread>

#include "base/fail.hpp"

namespace texelink::driver {

void Cleanup::run() noexcept {
    const Api& cu = connection_.cu;
    if (steps_.empty() || connection_.stuck) return;
    // There is no one to report to and no later chance, so a failed push is tried again.
    bool pushed = false;
    for (int attempt = 0; attempt < 2 && !pushed; ++attempt)
        pushed = cu.cuCtxPushCurrent(connection_.context()) == CUDA_SUCCESS;
    const Relaxed relaxed(cu);
    while (!steps_.empty()) {
        steps_.back()();
        steps_.pop_back();
    }
    CUcontext popped = nullptr;
    if (pushed) cu.cuCtxPopCurrent(&popped);
}

Connection::Connection(const Api& api, const Gpu& gpu, std::chrono::duration<double> timeout)
    : cu(api), adopted_(gpu.stream != nullptr), timeout_(timeout), context_(gpu.context), stream_(gpu.stream) {
    if (adopted_) return;
    const Current current(*this);
    cu.check(cu.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
}

Connection::~Connection() {
    if (!adopted_) Cleanup(*this).add(cu.cuStreamDestroy, stream_);
}

bool Connection::poll(const std::function<CUresult()>& query, std::chrono::duration<double> patience) const {
    const Current current(*this);
    const auto start = std::chrono::steady_clock::now();
    CUresult result = query();
    while (result == CUDA_ERROR_NOT_READY) {
        const auto waited = std::chrono::steady_clock::now() - start;
        if (waited >= patience) return false;
        // Most waits are shorter than the shortest sleep.
        if (waited < std::chrono::milliseconds(2)) {
            std::this_thread::yield();
        } else {
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
        result = query();
    }
    cu.check(result, "the GPU's work");
    return true;
}

// Any other failure is left for the next call to report.
bool Connection::is_capturing(CUstream any) const {
    const Current current(*this);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult result = cu.cuStreamIsCapturing(any, &status);
    // The default stream cannot be used while a stream that blocks on it is capturing.
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
    return result == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void Connection::require_not_capturing(std::string_view what) const {
    if (!is_capturing(stream_)) return;
    fail(ErrorCode::invalid_argument, "{} cannot be captured into a CUDA graph; do it before the capture begins", what);
}

void Connection::finish(std::string_view what) const {
    require_not_capturing(what);
    if (!poll([&] { return cu.cuStreamQuery(stream_); }, timeout_)) {
        fail(ErrorCode::timeout, "the GPU is still working after the time-out of {} s", timeout_.count());
    }
}

// A fault ends all work. Any other error leaves it unknown whether the work has ended, so it is asked again.
void Connection::drain(CUevent newest) noexcept {
    for (int attempt = 0; attempt < 2; ++attempt) {
        try {
            if (!is_capturing(stream_)) {
                stuck = !poll([&] { return cu.cuStreamQuery(stream_); }, timeout_);
            } else if (newest != nullptr) {
                stuck = !poll([&] { return cu.cuEventQuery(newest); }, timeout_);
            }
            return;
        } catch (const Error& error) {
            if (error.code() == ErrorCode::kernel_fault) return;
        }
    }
}

}  // namespace texelink::driver
