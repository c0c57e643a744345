#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cpu/program.hpp"
#include "cpu/run/bindings.hpp"

namespace texelink::cpu {

/// A module's variables in memory. They have the same addresses in every instance, so a capture can be replayed.
class LoadedModule {
public:
    explicit LoadedModule(std::shared_ptr<const ptx::Module> module);

    [[nodiscard]] std::shared_ptr<const Program> compile(const ptx::Function& kernel) const;
    /// Empty for a variable in shared memory.
    [[nodiscard]] std::span<std::byte> variable(std::size_t index);
    /// `contents` are a variable's on another executor, where it began as `first`. Each initial pointer that it still
    /// holds is replaced by this instance's, which must not have run.
    void translate_pointers(std::size_t index, std::span<const std::byte> first, std::span<std::byte> contents) const;
    /// Adds the variables, and the samplers that the PTX itself declares.
    void bind(Bindings& bindings);

private:
    std::shared_ptr<const ptx::Module> module_;
    std::vector<std::uint64_t> addresses_;
    std::vector<std::vector<std::byte>> memory_;
    std::vector<std::string> labels_;
    std::vector<Bound<Sampler>> samplers_;
};

}  // namespace texelink::cpu
