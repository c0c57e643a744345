#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "driver/api.hpp"

namespace texelink::driver {

class Connection;

/// Driver objects, destroyed newest first with the context current.
class Cleanup {
public:
    explicit Cleanup(const Connection& connection) : connection_(connection) {}
    Cleanup(const Cleanup&) = delete;
    Cleanup& operator=(const Cleanup&) = delete;
    ~Cleanup() { run(); }

    template <class Handle>
    void add(CUresult (*destroy)(Handle), Handle handle) {
        steps_.emplace_back([destroy, handle] { destroy(handle); });
    }
    void run() noexcept;

private:
    const Connection& connection_;
    std::vector<std::function<void()>> steps_;
};

/// A hold on a device's primary context, which the runtime API and other libraries share.
class PrimaryContext {
public:
    PrimaryContext(const Api& cu, CUdevice device) : release_(cu.cuDevicePrimaryCtxRelease), device_(device) {
        cu.check(cu.cuDevicePrimaryCtxRetain(&context_, device), "cuDevicePrimaryCtxRetain");
    }
    PrimaryContext(const PrimaryContext&) = delete;
    PrimaryContext& operator=(const PrimaryContext&) = delete;
    ~PrimaryContext() {
        if (!abandoned) release_(device_);
    }

    [[nodiscard]] CUcontext get() const { return context_; }

    bool abandoned = false;

private:
    decltype(Api::cuDevicePrimaryCtxRelease) release_;
    CUdevice device_;
    CUcontext context_ = nullptr;
};

/// The GPU's context, and a stream in it: the application's, or else one of its own.
class Connection {
public:
    Connection(const Api& api, const Gpu& gpu, std::chrono::duration<double> timeout);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    const Api cu;

    [[nodiscard]] CUcontext context() const { return context_; }
    [[nodiscard]] CUstream stream() const { return stream_; }

    /// Polls `query` until it stops saying CUDA_ERROR_NOT_READY, and returns false if `patience` runs out first.
    /// Nothing here makes a call that could block for ever.
    bool poll(const std::function<CUresult()>& query, std::chrono::duration<double> patience) const;
    /// Waits for the stream, and throws after the time-out. `what` needs the wait, and is refused under a capture.
    void finish(std::string_view what = "a copy to or from the host") const;

    /// The same for teardown, where it sets `stuck` instead. A stream that is capturing cannot be asked, so then it
    /// waits for `newest`, which may be null.
    void drain(CUevent newest) noexcept;

    /// Whether work on a stream goes into a graph, in place of running.
    [[nodiscard]] bool is_capturing(CUstream any) const;
    void require_not_capturing(std::string_view what) const;

    /// Set when work never ended. Destroying anything would then block, so it is left to the process's exit.
    bool stuck = false;

private:
    bool adopted_;

    std::chrono::duration<double> timeout_;
    CUcontext context_;
    CUstream stream_;
};

/// Makes a context current on this thread, and then restores the caller's.
class Pushed {
public:
    Pushed(const Api& cu, CUcontext context) : cu_(cu) { cu.check(cu.cuCtxPushCurrent(context), "cuCtxPushCurrent"); }
    Pushed(const Pushed&) = delete;
    Pushed& operator=(const Pushed&) = delete;
    ~Pushed() {
        CUcontext popped = nullptr;
        cu_.cuCtxPopCurrent(&popped);
    }

private:
    const Api& cu_;
};

/// Relaxes this thread's capture mode, and then restores it. Otherwise a query, an allocation or a free would spoil a
/// graph that any thread is capturing, on any stream.
class Relaxed {
public:
    explicit Relaxed(const Api& cu) : cu_(cu) { cu.cuThreadExchangeStreamCaptureMode(&other_); }
    Relaxed(const Relaxed&) = delete;
    Relaxed& operator=(const Relaxed&) = delete;
    ~Relaxed() { cu_.cuThreadExchangeStreamCaptureMode(&other_); }

private:
    const Api& cu_;
    CUstreamCaptureMode other_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// What the library's own calls to the driver are made under.
class Current {
public:
    Current(const Api& cu, CUcontext context) : pushed_(cu, context), relaxed_(cu) {}
    explicit Current(const Connection& connection) : Current(connection.cu, connection.context()) {}

private:
    Pushed pushed_;
    Relaxed relaxed_;
};

}  // namespace texelink::driver
