#pragma once

// What stands behind a Module and a Kernel.

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/executor.hpp"
#include "interop/access.hpp"
#include "ptx/signature.hpp"

namespace texelink::detail {

class QueueModule;

struct ModuleState {
    Core& core;
    std::string text;
    std::shared_ptr<const ptx::Module> parsed;
    std::unique_ptr<ExecutorModule> side;
    std::shared_ptr<QueueModule> in_queue{};
    std::vector<Sampler> samplers{};                     ///< The separate samplers that its kernels were last given.
    std::map<std::string, std::size_t> sampler_slots{};  ///< Into those, by the parameter or variable.
    std::set<std::string> warned{};
    std::map<std::string, std::size_t, std::less<>> variables{};  ///< Those that have been looked up by name.
    /// Unless the executor has the addresses of a replay: the first contents of each variable that begins with
    /// addresses of other variables or of functions.
    std::map<std::size_t, std::vector<std::byte>> as_loaded{};

    /// Empty for a variable that the executor does not hold.
    [[nodiscard]] std::optional<std::vector<std::byte>> read_variable(std::size_t index) const;
    /// Fills `as_loaded`.
    void note_initial_pointers();
    /// Logs each distinct warning once.
    void warn(const std::string& warning);
};

struct KernelState {
    std::shared_ptr<ModuleState> module;
    const ptx::Function& function;
    ptx::Signature signature;
    std::unique_ptr<ExecutorKernel> side;
    /// Whether it may run a sust.p whose surface does not come straight from a parameter.
    bool has_untraced_formatted_store = false;
};

}  // namespace texelink::detail
