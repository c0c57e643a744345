#pragma once

// What the package asks of CUDA outside passes: memory for the tensors that it hands out, copies, and the order of
// streams.

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "driver/connection.hpp"

namespace texelink::python {

/// One GPU's primary context, which PyTorch, CuPy and JAX use too.
class Gpu {
public:
    Gpu(const driver::Loader& loader, int ordinal);

    /// Makes `then` wait for what `first` has queued so far. One thread at a time may call this.
    void order(CUstream first, CUstream then);
    /// Blocks until a stream is idle. It has no time-out, since the work may be the user's, but Ctrl-C ends it.
    void wait(CUstream stream) const;
    /// Blocks until all streams are idle.
    void wait_for_all() const;
    [[nodiscard]] bool is_idle(CUstream stream) const noexcept;

    // These have ended when they return.
    void upload(std::byte* to, const std::byte* from, std::size_t size, CUstream stream) const;
    void download(std::byte* to, const std::byte* from, std::size_t size, CUstream stream) const;

    [[nodiscard]] std::byte* allocate(std::size_t size) const;
    /// From any thread. It first waits for all streams.
    void free(std::byte* address) const noexcept;
    /// The GPU that a device pointer is on, whichever that is.
    [[nodiscard]] int ordinal_at(const std::byte* address) const;

    /// For a GPU whose work may never end: nothing more is freed.
    void abandon() { is_abandoned_ = true; }

private:
    Gpu(const driver::Api& api, int ordinal);

    driver::PrimaryContext primary_;
    driver::Connection connection_;
    const driver::Api& cu_;
    driver::Cleanup cleanup_;
    CUevent between_streams_ = nullptr;
    PFN_cuCtxSynchronize_v2000 synchronize_ = nullptr;
    std::atomic<bool> is_abandoned_ = false;
};

/// The streams on which other libraries have been given some memory of ours.
struct Borrowers {
    std::atomic<bool> on_default_stream = false;
    /// Other streams are not remembered, since their owners may destroy them at any time.
    std::atomic<bool> elsewhere = false;

    [[nodiscard]] bool any() const { return on_default_stream || elsewhere; }
};

/// Device memory for the tensors that one context hands out. A borrower may let go of a tensor while any of its streams
/// still has work on it. So such memory is set aside, and used again only after a wait for the whole GPU, which many
/// tensors share.
class Pool : public std::enable_shared_from_this<Pool> {
public:
    struct Block {
        std::byte* address = nullptr;
        std::size_t size = 0;
        Borrowers borrowers{};
    };

    /// `stream` is the context's.
    Pool(std::shared_ptr<Gpu> gpu, CUstream stream) : gpu_(std::move(gpu)), stream_(stream) {}
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool();

    /// For work on the context's stream. The block may go on any thread, and may outlive the pool.
    [[nodiscard]] std::shared_ptr<Block> take(std::size_t size);

private:
    struct Spare {
        std::byte* address;
        std::size_t size;
        bool may_be_in_use;
    };

    [[nodiscard]] std::byte* find_memory(std::size_t size);
    [[nodiscard]] std::byte* reuse(std::size_t size);
    /// False if there is no room for it.
    bool keep(const Spare& spare) noexcept;
    /// Makes fit for reuse what may be in use, and frees what had been fit and was not wanted.
    void settle();
    [[nodiscard]] bool is_worth_settling(std::size_t wanted);

    std::shared_ptr<Gpu> gpu_;
    CUstream stream_;
    std::mutex mutex_;
    std::vector<Spare> spares_;
    std::size_t spare_bytes_ = 0;
};

}  // namespace texelink::python
