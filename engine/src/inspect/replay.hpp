#pragma once

#include <list>

#include "cpu/run/loaded_module.hpp"
#include "cpu/run/machine.hpp"
#include "inspect/aliases.hpp"
#include "texelink/capture.hpp"

namespace texelink::cpu {

/// A capture made ready to run, on copies of all that it may write. The capture must outlive it.
class Replay {
public:
    Replay(const Capture& capture, std::chrono::duration<double> timeout);

    Launch launch;
    std::list<ImageMemory> views;  ///< The capture's images come first, in order.

    /// Puts what the launch has changed into the capture, or into a copy of it.
    void copy_results(Capture& after);

private:
    std::byte* bind_memory(std::span<const std::byte> contents, bool writable);

    std::shared_ptr<const ptx::Module> module_;
    LoadedModule loaded_;
    std::list<std::vector<std::byte>> copies_;
    std::optional<inspect::BufferEntries> joined_;
    std::size_t buffer_count_ = 0;  ///< Their regions come first.
};

}  // namespace texelink::cpu
