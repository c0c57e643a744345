#pragma once

// A context as Python has it, and the one way into it.
//
// Two rules keep threads from deadlock: no thread waits for a session's lock while it holds the GIL, and no other
// library's deleter runs under that lock.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "gpu.hpp"
#include "host_pool.hpp"
#include "interop/loan.hpp"
#include "texelink/context.hpp"

namespace texelink::python {

namespace nb = nanobind;

/// In place of a GPU's ordinal.
inline constexpr int host = -1;

/// Calls `work`, which must not touch Python, with the GIL released. Its waits run Python's signal handlers, and what
/// one of them raises ends the wait and comes out of this call.
void without_gil(const FunctionRef<void()>& work);

/// Shares an object of another library's. `release` is called with the GIL, and outside any session's lock.
std::shared_ptr<const void> adopt(void* object, void (*release)(void*));

/// Only objects of Python's hold one, so it is destroyed with the GIL. They declare it before what they hold of the
/// library's, so that it goes last.
class Session {
public:
    explicit Session(const ContextOptions& options);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    /// without_gil(), and with the lock that gives threads their turns.
    void run(const FunctionRef<void()>& work);

    /// Where kernels' memory lies: `host`, or a GPU's ordinal.
    [[nodiscard]] int device() const { return device_; }
    /// The stream for our work on a GPU: the context's, or on any other GPU the default stream.
    [[nodiscard]] CUstream stream_on(int ordinal) const { return ordinal == device_ ? stream_ : CU_STREAM_LEGACY; }

    // These are for use inside run().
    [[nodiscard]] Context& context() { return parts_->context; }
    [[nodiscard]] Gpu& gpu(int ordinal);
    [[nodiscard]] HostPool& host_pool() { return *parts_->host_pool; }
    /// Only where device() is a GPU.
    [[nodiscard]] Pool& pool() { return *parts_->pool; }
    /// That of strided.cu, or empty until it is needed.
    [[nodiscard]] Kernel& copy_kernel() { return parts_->copy_kernel; }
    /// Ending one needs the lock, so they are kept here and not by objects of Python's.
    [[nodiscard]] std::map<const Buffer*, detail::Loan>& loans() { return parts_->loans; }

private:
    /// Freed from the last to the first.
    struct Parts {
        std::map<int, std::shared_ptr<Gpu>> gpus{};
        std::shared_ptr<Pool> pool{};
        std::shared_ptr<HostPool> host_pool = std::make_shared<HostPool>();
        Context context;
        Kernel copy_kernel{};
        std::map<const Buffer*, detail::Loan> loans{};
    };

    void open(const ContextOptions& options);
    void close() noexcept;

    std::unique_ptr<Parts> parts_;
    driver::Loader loader_;
    int device_ = host;
    CUstream stream_ = nullptr;
    std::timed_mutex mutex_;
    int forks_;  ///< How many the process had been through when this was made.
    bool was_interrupted_ = false;
};

void bind_session(nb::module_& module);

}  // namespace texelink::python
