#include "driver/connection.hpp"

#include <thread>

#include "base/fail.hpp"

namespace texelink::driver {

void Cleanup::run() noexcept {
    const Api& cu = connection_.cu;
    if (steps_.empty() || connection_.stuck) return;
    const bool pushed = cu.cuCtxPushCurrent(connection_.context()) == CUDA_SUCCESS;
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
    CUcontext popped = nullptr;
    if (pushed) cu.cuCtxPopCurrent(&popped);
}

Connection::Connection(const Api& api, CUdevice device, std::chrono::duration<double> timeout)
    : cu(api), device_(device), timeout_(timeout) {
    cu.check(cu.cuDevicePrimaryCtxRetain(&context_, device), "cuDevicePrimaryCtxRetain");
    try {
        const Current current(*this);
        cu.check(cu.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
    } catch (...) {
        cu.cuDevicePrimaryCtxRelease(device);
        throw;
    }
}

Connection::~Connection() {
    Cleanup cleanup(*this);
    cleanup.add(cu.cuStreamDestroy, stream_);
    cleanup.run();
    if (!stuck) cu.cuDevicePrimaryCtxRelease(device_);
}

bool Connection::poll(const std::function<CUresult()>& query, std::chrono::duration<double> patience) const {
    const Current current(*this);
    const auto start = std::chrono::steady_clock::now();
    CUresult result = CUDA_SUCCESS;
    while ((result = query()) == CUDA_ERROR_NOT_READY) {
        const auto waited = std::chrono::steady_clock::now() - start;
        if (waited >= patience) return false;
        // Most waits are shorter than the shortest sleep.
        if (waited < std::chrono::milliseconds(2)) {
            std::this_thread::yield();
        } else {
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
    }
    cu.check(result, "the GPU's work");
    return true;
}

void Connection::finish() const {
    if (!poll([&] { return cu.cuStreamQuery(stream_); }, timeout_)) {
        fail(ErrorCode::timeout, "the GPU is still working after the time-out of {} s", timeout_.count());
    }
}

}  // namespace texelink::driver
