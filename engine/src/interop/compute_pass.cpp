#include "texelink/compute_pass.hpp"

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "interop/handoff.hpp"
#include "interop/in_queue/kernels.hpp"

namespace texelink {
namespace {

using detail::Access;

void require_usable(const detail::Pass& pass, const detail::ModuleState& module) {
    pass.expect(detail::Pass::Stage::computing, "a use of the ComputePass");
    if (&module.core != &pass.core)
        fail(ErrorCode::invalid_argument, "{} was loaded by another context", module.parsed->name);
}

std::string describe_type(const ptx::Parameter& parameter) {
    if (!parameter.source_type.empty() && !parameter.handle) return parameter.source_type;
    if (parameter.handle) return parameter.handle->surface ? "typed surface" : "typed texture";
    if (parameter.kind == ptx::Parameter::Kind::pointer) return "pointer";
    if (!parameter.uses.empty()) return parameter.uses[0].surface ? "surface" : "texture";
    return parameter.size == parameter.type.bytes() ? std::string(to_string(parameter.type))
                                                    : fmt::format("{} bytes", parameter.size);
}

void require_in_pass(const detail::Pass& pass, const std::shared_ptr<detail::Resource>& resource, bool surface) {
    pass.expect(detail::Pass::Stage::computing, "a use of the ComputePass");
    if (!resource)
        fail(ErrorCode::invalid_argument, "this {} is of something that has been destroyed",
             surface ? "surface" : "texture");
    if (pass.find(*resource) != nullptr) return;
    fail(ErrorCode::invalid_argument, "{} cannot use {}: Vulkan owns it. List it under reads() or writes()",
         pass.describe(), resource->label);
}

/// Sets the whole variable, or with an offset a part of it.
void set_variable(detail::Pass& pass, const std::shared_ptr<detail::ModuleState>& module, std::string_view name,
                  std::optional<std::size_t> offset, const Argument& value) {
    require_usable(pass, *module);
    pass.require_executor(offset ? "set_part()" : "set()");
    auto known = module->variables.find(name);
    if (known == module->variables.end())
        known = module->variables.emplace(name, ptx::find_variable(*module->parsed, name)).first;
    const ptx::Variable& declared = module->parsed->variables[known->second];
    ptx::Parameter parameter = ptx::parameter_of(declared);
    const bool plain = value.kind() <= Argument::Kind::floating;
    const std::size_t given = plain ? Access::bytes(value).size() : sizeof(std::uint64_t);
    if (offset) {
        if (given == 0 || *offset > declared.size || given > declared.size - *offset) {
            fail(ErrorCode::invalid_argument, "variable '{}' has {} bytes, so {} bytes at offset {} are no part of it",
                 name, declared.size, given, *offset);
        }
        parameter.size = given;
    } else if (plain && given < declared.size && declared.size != declared.type.bytes()) {
        fail(ErrorCode::invalid_argument,
             "variable '{0}' has {1} bytes, but got {2}; to leave the rest as it is, use set_part() or --symbol {0}+0=",
             name, declared.size, given);
    }
    std::pmr::vector<std::byte> bytes(parameter.size, pass.memory);
    const auto subject = [&] { return fmt::format("variable '{}' ({})", name, describe_type(parameter)); };
    pack_argument(pass, *module, parameter, value, subject, bytes);
    pass.modules.push_back(module);
    module->in_queue->note_set(known->second);
    module->side->write(known->second, offset.value_or(0), bytes);
}

}  // namespace

ImageHandle ComputePass::require_held(const Texture& texture) const {
    require_in_pass(*pass_, Access::resource(texture), false);
    return pass_->link->handle(texture);
}

ImageHandle ComputePass::require_held(const Surface& surface) const {
    require_in_pass(*pass_, Access::resource(surface), true);
    return pass_->link->handle(surface);
}

DevicePointer ComputePass::scratch(std::size_t bytes) {
    pass_->expect(detail::Pass::Stage::computing, "scratch()");
    if (bytes == 0 || bytes > max_resource_bytes)
        fail(ErrorCode::invalid_argument, "scratch() was asked for {} bytes; it gives from 1 byte to 4095 MiB", bytes);
    return pass_->link->scratch(*pass_, bytes, {});
}

void ComputePass::launch_list(const Kernel& kernel, const LaunchConfig& config, std::span<const Argument> arguments) {
    const std::shared_ptr<detail::KernelState>& state = Access::state(kernel);
    const std::vector<ptx::Parameter>& parameters = state->signature.parameters;
    require_usable(*pass_, *state->module);
    ptx::check_launch(state->function, config);
    if (arguments.size() != parameters.size()) {
        fail(ErrorCode::invalid_argument, "kernel '{}' takes {} argument{} ({}), but got {}", state->signature.name,
             parameters.size(), parameters.size() == 1 ? "" : "s", texelink::join(parameters, describe_type),
             arguments.size());
    }
    std::pmr::vector<std::byte> bytes(state->signature.size, pass_->memory);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const auto subject = [&] {
            return fmt::format("parameter {} of kernel '{}' ({})", i + 1, state->signature.name,
                               describe_type(parameters[i]));
        };
        pack_argument(*pass_, *state->module, parameters[i], arguments[i], subject,
                      std::span(bytes).subspan(parameters[i].offset, parameters[i].size));
    }
    if (std::ranges::find(pass_->kernels, state) == pass_->kernels.end()) pass_->kernels.push_back(state);
    const detail::Launch launch{pass_->held, *state, config, bytes};
    if (pass_->recorder) pass_->recorder->before_launch(launch, arguments);
    pass_->link->launch(*pass_, launch, arguments);
    if (pass_->recorder) pass_->recorder->after_step();
}

bool ComputePass::may_write(const Image& image) const {
    const detail::Held* held = pass_->find(*Access::state(image));
    return held != nullptr && held->write;
}

void ComputePass::set(const Module& module, std::string_view variable, const Argument& value) {
    set_variable(*pass_, Access::state(module), variable, std::nullopt, value);
}

void ComputePass::set_part(const Module& module, std::string_view variable, std::size_t offset, const Argument& value) {
    set_variable(*pass_, Access::state(module), variable, offset, value);
}

DevicePointer ComputePass::surfaces(const Image& image) {
    const detail::ImageState& state = *Access::state(image);
    require_in_pass(*pass_, Access::state(image), true);
    if (!pass_->find(state)->write) {
        fail(ErrorCode::invalid_argument, "{} must list {} under writes() to use it as an array of surfaces",
             pass_->describe(), state.label);
    }
    std::pmr::vector<std::uint64_t> handles(pass_->memory);
    for (std::uint32_t level = 0; level < state.desc.levels; ++level)
        handles.push_back(require_held(image.surface(level)).handle);
    const std::span<const std::byte> bytes = std::as_bytes(std::span(handles));
    return pass_->link->scratch(*pass_, bytes.size(), bytes);
}

CUstream_st* ComputePass::stream() const {
    pass_->expect(detail::Pass::Stage::computing, "stream()");
    pass_->require_executor("stream()");
    const DeviceLink& link =
        pass_->core.cuda("stream()", "launch through pass.launch(), which runs the same kernel on both");
    if (pass_->recorder) pass_->recorder->note_outside_work("stream()");
    return link.stream();
}

Argument Argument::from_bytes(std::span<const std::byte> bytes, Kind kind, std::size_t number_size) {
    if (kind > Kind::floating)
        fail(ErrorCode::invalid_argument, "an argument made from bytes is of kind bytes, integer or floating");
    if (number_size != 0 && bytes.size() % number_size != 0)
        fail(ErrorCode::invalid_argument, "{} bytes are not whole numbers of {} bytes", bytes.size(), number_size);
    return {kind, bytes.data(), bytes.size(), number_size != 0 ? number_size : bytes.size()};
}

LaunchConfig covering(Extent extent, Dim3 block) {
    if (std::min({block.x, block.y, block.z}) == 0)
        fail(ErrorCode::invalid_argument, "a block of {}x{}x{} has no threads", block.x, block.y, block.z);
    const auto blocks = [](std::uint64_t size, std::uint64_t step) {
        return static_cast<std::uint32_t>(divide_up(size, step));
    };
    return {{blocks(extent.width, block.x), blocks(extent.height, block.y), blocks(extent.depth, block.z)}, block};
}

LaunchConfig covering(const Image& image, Dim3 block, std::uint32_t level) {
    const ImageDesc& desc = image.desc();
    const Extent size = desc.level_extent(level);
    if (desc.shape == Shape::d1_array) return covering(Extent{size.width, desc.layers}, block);
    return covering(Extent{size.width, size.height, desc.slice_count(level)}, block);
}

}  // namespace texelink
