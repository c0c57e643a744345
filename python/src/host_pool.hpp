#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace texelink::python {

/// Host memory for the tensors that one context hands out. It keeps the last few large blocks that came back, since
/// getting new pages from the system takes longer than filling them.
class HostPool : public std::enable_shared_from_this<HostPool> {
public:
    HostPool() { spares_.reserve(most_spares + 1); }

    /// It may go on any thread, and may outlive the pool.
    [[nodiscard]] std::shared_ptr<std::byte> take(std::size_t size);

private:
    static constexpr std::size_t most_spares = 8;

    struct Free {
        void operator()(std::byte* memory) const;
    };
    struct Block {
        std::unique_ptr<std::byte, Free> memory;
        std::size_t size = 0;
    };

    [[nodiscard]] Block find(std::size_t size);
    void keep(Block block);

    std::mutex mutex_;
    std::vector<Block> spares_;  ///< From the oldest. It never grows, so a deleter cannot fail.
    std::size_t spare_bytes_ = 0;
};

}  // namespace texelink::python
