#include "inspect/kernel_swap.hpp"

#include <algorithm>
#include <set>

#include "base/fail.hpp"
#include "cpu/run/loaded_module.hpp"
#include "ptx/signature.hpp"

namespace texelink::inspect {
namespace {

bool is_named(const ptx::Function& function, const std::string& name) {
    return function.entry && function.defined && ptx::source_name(function.name) == name;
}

/// Among overloads, the one with the recorded symbol.
const ptx::Function& counterpart(const ptx::Module& module, const CapturedStep& step) {
    const ptx::Function* same = module.function(step.symbol);
    if (same != nullptr && is_named(*same, step.name)) return *same;
    return *std::ranges::find_if(module.functions, [&](const ptx::Function& one) { return is_named(one, step.name); });
}

void require_same_parameters(const ptx::Module& module, const ptx::Function& kernel, const CapturedStep& step) {
    const auto suits = [](const ptx::Parameter& parameter, const CapturedArgument& argument) {
        const bool is_float = parameter.kind == ptx::Parameter::Kind::floating;
        const bool are_numbers = parameter.number_size != 0 && argument.kind == CapturedArgument::Kind::number;
        return parameter.offset == argument.offset && parameter.size == argument.size &&
               (!are_numbers || is_float == argument.number.is_float());
    };
    if (std::ranges::equal(ptx::signature_of(module, kernel).parameters, step.arguments, suits)) return;
    fail(ErrorCode::kernel_source, "kernel '{}' in {} must keep the parameters that it was recorded with", step.name,
         module.name);
}

/// A variable keeps its recorded contents if the program changed them, and otherwise begins as the new source says.
void carry_variables(const ptx::Module& to, Capture& launch) {
    const auto from = std::make_shared<const ptx::Module>(ptx::parse(launch.ptx, launch.module));
    cpu::LoadedModule old_start(from);
    cpu::LoadedModule new_start(std::make_shared<const ptx::Module>(to));
    for (Capture::VariableEntry& variable : launch.variables) {
        const bool is_untouched =
            std::ranges::equal(old_start.variable(ptx::find_variable(*from, variable.name)), variable.contents);
        // The symbol of one with internal linkage differs from one compilation to the next.
        const std::string name = ptx::source_name(variable.name);
        const auto match = std::ranges::find_if(to.variables, [&](const ptx::Variable& other) {
            return other.size == variable.contents.size() && ptx::source_name(other.name) == name;
        });
        const auto index = static_cast<std::size_t>(match - to.variables.begin());
        if (match == to.variables.end() || new_start.variable(index).empty()) {
            variable.name.clear();
            continue;
        }
        variable.name = match->name;
        if (is_untouched) std::ranges::copy(new_start.variable(index), variable.contents.begin());
    }
}

}  // namespace

KernelSwap::KernelSwap(const CaptureFile& file, const std::vector<std::pair<std::string, std::string>>& modules) {
    std::set<std::string> kernels;
    for (const CapturedPass& pass : file.passes()) {
        for (const CapturedStep& step : pass.steps) {
            if (step.kind == CapturedStep::Kind::launch) kernels.insert(step.name);
        }
    }
    for (const auto& [name, text] : modules) {
        const auto replacement = std::make_shared<const Replacement>(Replacement{text, ptx::parse(text, name)});
        bool is_used = false;
        for (const std::string& kernel : kernels) {
            const auto matches = [&](const ptx::Function& function) { return is_named(function, kernel); };
            if (std::ranges::none_of(replacement->parsed.functions, matches)) continue;
            by_kernel_[kernel] = replacement;
            is_used = true;
        }
        if (!is_used) fail(ErrorCode::kernel_source, "{} has none of the capture's kernels: {}", name, join(kernels));
    }
}

bool KernelSwap::has(const CapturedStep& step) const {
    return step.kind == CapturedStep::Kind::launch && by_kernel_.contains(step.name);
}

void KernelSwap::apply(const CapturedStep& step, Capture& launch) const {
    const auto& [text, parsed] = *by_kernel_.at(step.name);
    const ptx::Function& kernel = counterpart(parsed, step);
    require_same_parameters(parsed, kernel, step);
    if (!launch.variables.empty()) carry_variables(parsed, launch);
    launch.ptx = text;
    launch.module = parsed.name;
    launch.kernel = kernel.name;
}

}  // namespace texelink::inspect
