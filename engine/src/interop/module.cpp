#include "interop/module.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/fail.hpp"
#include "base/texel_codes.hpp"
#include "interop/in_queue/kernels.hpp"
#include "interop/store_proof.hpp"
#include "ptx/depth_reference.hpp"
#include "ptx/number_types.hpp"

namespace texelink {
namespace {

using detail::Access;

NumberType::Kind kind_of(Element element) {
    if (element == Element::f32) return NumberType::Kind::floating;
    return element == Element::u32 ? NumberType::Kind::unsigned_integer : NumberType::Kind::signed_integer;
}

/// The widest of the stores, and of those one whose kind is known.
NumberType widest_store(std::span<const ptx::HandleUse> uses) {
    const auto rank = [](NumberType type) {
        return std::tuple(type.size * type.count, type.is_float(), type.is_integer());
    };
    NumberType widest;
    for (const ptx::HandleUse& use : uses) {
        if (rank(use.stored) > rank(widest)) widest = use.stored;
    }
    return widest;
}

}  // namespace

void detail::ModuleState::warn(const std::string& warning) {
    if (warned.insert(warning).second) core.options.log(LogLevel::warning, warning);
}

std::optional<std::vector<std::byte>> detail::ModuleState::read_variable(std::size_t index) const {
    const ptx::Variable& variable = parsed->variables[index];
    if (variable.space == ptx::Space::shared || variable.external) return std::nullopt;
    std::vector<std::byte> contents(variable.size);
    try {
        side->read(index, contents);
    } catch (const Error& error) {
        // The driver drops variables that no kernel can change.
        if (error.code() == ErrorCode::unsupported) return std::nullopt;
        throw;
    }
    return contents;
}

void detail::ModuleState::note_initial_pointers() {
    for (std::size_t i = 0; i < parsed->variables.size(); ++i) {
        if (parsed->variables[i].pointers.empty()) continue;
        if (std::optional<std::vector<std::byte>> contents = read_variable(i)) as_loaded[i] = std::move(*contents);
    }
}

Module Context::load_module(std::string_view ptx, std::string_view name) {
    core().collect();
    auto state = std::make_shared<detail::ModuleState>(detail::ModuleState{
        *core_, std::string(ptx), std::make_shared<const ptx::Module>(ptx::parse(ptx, name)), nullptr});
    state->in_queue = std::make_shared<detail::QueueModule>();
    state->side = core_->on_executor([&] { return core_->executor->load(state->parsed, state->text); });
    if (!core_->traits().has_addresses_of_replay) core_->on_executor([&] { state->note_initial_pointers(); });
    return Access::make<Module>(core_, std::move(state));
}

Module Context::load_module(std::span<const std::string_view> variants, std::string_view name) {
    if (variants.empty()) fail(ErrorCode::invalid_argument, "module '{}' has no variants", name);
    const std::optional<int> gpu = core().traits().capability;
    if (!gpu) return load_module(variants[0], name);
    std::vector<std::string> targets;
    std::map<int, std::string_view, std::greater<>> by_rank;
    for (const std::string_view text : variants) {
        targets.push_back(ptx::parse(text, name).target);
        const ptx::Target target = ptx::target_named(targets.back()).value_or(ptx::Target{});
        if (target.runs_on(*gpu)) by_rank.emplace(target.rank(), text);
    }
    // An older driver may refuse the closest variant and take the next.
    for (const auto& [rank, text] : by_rank) {
        try {
            return load_module(text, name);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::unsupported || rank == by_rank.rbegin()->first) throw;
            core_->options.log(LogLevel::warning,
                               fmt::format("a variant for an older target is used: {}", error.what()));
        }
    }
    fail(ErrorCode::unsupported, "module '{}' is built for {}, and this GPU is sm_{}", name, join(targets), *gpu);
}

bool Context::can_run(std::string_view target) const {
    const std::optional<ptx::Target> named = ptx::target_named(target);
    if (!named) fail(ErrorCode::invalid_argument, "'{}' is not a target such as sm_89 or sm_100a", target);
    const std::optional<int> gpu = core().traits().capability;
    return !gpu || named->runs_on(*gpu);
}

const std::string& Module::target() const { return state().parsed->target; }

Kernel Module::kernel(std::string_view name) const {
    constexpr std::size_t max_parameter_bytes = 32764;
    detail::ModuleState& module = state();
    // A program that only records into its own queue may make no other call that frees the kernels which it drops.
    module.core.collect();
    const ptx::Function& function = ptx::find_kernel(*module.parsed, name);
    ptx::refuse_depth_references(*module.parsed, function);
    ptx::Signature signature = ptx::signature_of(*module.parsed, function);
    if (signature.size > max_parameter_bytes) {
        fail(ErrorCode::kernel_source, "kernel '{}' has {} bytes of parameters; CUDA allows {}", signature.name,
             signature.size, max_parameter_bytes);
    }
    auto kernel = std::make_shared<detail::KernelState>(
        detail::KernelState{Access::state(*this), function, std::move(signature),
                            module.core.on_executor([&] { return module.side->kernel(function); })});
    kernel->has_untraced_formatted_store =
        detail::has_untraced_formatted_store(*module.parsed, function, kernel->signature);
    for (const std::string& warning : kernel->side->warnings()) module.warn(warning);
    return Access::make<Kernel>(module.core.shared_from_this(), std::move(kernel));
}

std::vector<std::string> Module::kernel_names() const {
    std::vector<std::string> names;
    for (const ptx::Function& function : state().parsed->functions) {
        if (function.entry && function.defined) names.push_back(ptx::source_name(function.name));
    }
    return names;
}

void* Module::cuda_module() const {
    state().core.cuda("cuda_module()");
    return state().side->native();
}

const std::string& Kernel::name() const { return state().signature.name; }
std::size_t Kernel::parameter_count() const { return state().signature.parameters.size(); }

ParameterInfo Kernel::parameter(std::size_t index) const {
    const ptx::Signature& signature = state().signature;
    if (index >= parameter_count())
        fail(ErrorCode::invalid_argument, "kernel '{}' has no parameter of index {}", signature.name, index);
    const ptx::Parameter& parameter = signature.parameters[index];
    ParameterInfo info{.type = parameter.source_type, .pointee = ptx::pointee_named(parameter.source_type)};
    if (parameter.handle) {
        info.stored.kind = kind_of(parameter.handle->element);
        if (parameter.handle->format != Format::any) info.format = vulkan_format(parameter.handle->format);
        return info;
    }
    // A typed handle whose type could not be traced converts what it stores.
    if (parameter.size == sizeof(ImageHandle)) return info;
    const bool may_point_to_handles = info.type.empty() || info.type.starts_with("unsigned long long");
    info.is_surface_array = parameter.kind == ptx::Parameter::Kind::pointer && may_point_to_handles &&
                            !signature.untraced_surface_uses.empty();
    info.stored = widest_store(parameter.uses.empty() ? signature.untraced_surface_uses : parameter.uses);
    const auto differs = [&](const ptx::HandleUse& use) {
        return use.stores && (use.stored.size != info.stored.size || use.stored.count != info.stored.count);
    };
    if (parameter.uses.empty() && std::ranges::any_of(signature.untraced_surface_uses, differs)) info.stored.count = 0;
    return info;
}

void* Kernel::cuda_function() const {
    state().module->core.cuda("cuda_function()");
    return state().side->native();
}

}  // namespace texelink
