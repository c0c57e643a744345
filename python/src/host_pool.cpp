#include "host_pool.hpp"

#include <algorithm>
#include <new>

namespace texelink::python {
namespace {

/// As DLPack asks, and so that JAX needs no copy.
constexpr std::align_val_t alignment{256};
constexpr std::size_t least_spare_size = 128U << 10;
constexpr std::size_t most_spare_bytes = 256U << 20;

}  // namespace

void HostPool::Free::operator()(std::byte* memory) const { ::operator delete(memory, alignment); }

std::shared_ptr<std::byte> HostPool::take(std::size_t size) {
    return {find(size).memory.release(), [pool = weak_from_this(), size](std::byte* gone) {
                Block block{std::unique_ptr<std::byte, Free>(gone), size};
                if (size < least_spare_size || size > most_spare_bytes) return;
                if (const std::shared_ptr<HostPool> home = pool.lock()) home->keep(std::move(block));
            }};
}

HostPool::Block HostPool::find(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(spares_, size, &Block::size);
    if (found == spares_.end())
        return {std::unique_ptr<std::byte, Free>(static_cast<std::byte*>(::operator new(size, alignment))), size};
    Block block = std::move(*found);
    spares_.erase(found);
    spare_bytes_ -= size;
    return block;
}

void HostPool::keep(Block block) {
    const std::scoped_lock lock(mutex_);
    spare_bytes_ += block.size;
    spares_.push_back(std::move(block));
    while (spares_.size() > most_spares || spare_bytes_ > most_spare_bytes) {
        spare_bytes_ -= spares_.front().size;
        spares_.erase(spares_.begin());
    }
}

}  // namespace texelink::python
