// Checks of an argument against all that is known about its parameter.

#include <algorithm>
#include <cstring>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "interop/cuda_memory.hpp"
#include "interop/handoff.hpp"

namespace texelink::detail {
namespace {

using Kind = ptx::Parameter::Kind;

std::string_view describe(Element element) {
    if (element == Element::f32) return "floats";
    return element == Element::u32 ? "unsigned integers" : "signed integers";
}

std::string describe(const HandleSignature& signature) {
    const std::string format =
        signature.format == Format::any ? "" : fmt::format(" in {}", name_of(vulkan_format(signature.format)));
    return fmt::format("a {} {} of {}{}", info_of(signature.geometry).name, signature.surface ? "surface" : "texture",
                       describe(signature.element), format);
}

HandleSignature signature_of(const ImageHandle& handle, bool surface) {
    return {surface, handle.geometry, handle.element, handle.format};
}

bool suits(const HandleSignature& wanted, const HandleSignature& given) {
    return wanted.surface == given.surface && wanted.geometry == given.geometry && wanted.element == given.element &&
           (wanted.format == Format::any || wanted.format == given.format);
}

/// Whether the parameter may hold a handle or an address. In C++ their type is unsigned long long, or a struct.
bool holds_opaque_value(const ptx::Parameter& parameter) {
    if (parameter.size != 8 || parameter.kind == Kind::floating) return false;
    if (parameter.kind != Kind::integer) return true;
    return parameter.number_size == 8 &&
           (parameter.source_type.empty() || parameter.source_type == "unsigned long long");
}

/// Such as "a 32-bit float" or "4 integers of 8 bits".
std::string describe_numbers(bool floating, std::size_t number_size, std::size_t size) {
    const std::string_view name = floating ? "float" : "integer";
    if (number_size == size) return fmt::format("a {}-bit {}", 8 * size, name);
    return fmt::format("{} {}s of {} bits", size / number_size, name, 8 * number_size);
}

class Packer {
public:
    Packer(const Pass& pass, ModuleState& module, const ptx::Parameter& parameter,
           const FunctionRef<std::string()>& subject, std::span<std::byte> to)
        : pass_(pass), module_(module), parameter_(parameter), subject_(subject), to_(to) {}

    template <bool IsSurface>
    void image(const ImageView<IsSurface>& view) const {
        const Held& held = require_held(Access::resource(view));
        const ImageHandle data = pass_.link->handle(view);
        const HandleSignature given = signature_of(data, IsSurface);
        const auto got = [&] { return fmt::format("{}, from {}", describe(given), held.resource->label); };
        if (parameter_.handle && !suits(*parameter_.handle, given))
            refuse(got(), "it takes " + describe(*parameter_.handle));
        for (const ptx::HandleUse& use : parameter_.uses) {
            const bool floats = data.element == Element::f32;
            if (use.surface != IsSurface || (use.geometry && !addresses(*use.geometry, data.geometry, IsSurface)))
                refuse(got(), "the kernel uses it in " + use.where);
            if (floats ? use.integer_result : use.float_result) {
                refuse(got(),
                       fmt::format("the kernel reads {} with {}{}", floats ? "integers" : "floats", use.where,
                                   floats ? "; a sampler with read=element gives a normalized format's codes" : ""));
            }
            if (use.stores && !held.write)
                refuse(got(),
                       fmt::format("the pass lists it under reads(), and the kernel writes it with {}", use.where));
        }
        if (to_.size() == sizeof data && (parameter_.handle || parameter_.source_type.empty())) {
            write_bytes(to_.data(), data);
        } else if (data.widened != 0) {
            refuse(got(), "a packed format is held as halves here, so only a typed surface can store to it");
        } else {
            handle(data.handle, IsSurface ? ptx::Type::Kind::surfref : ptx::Type::Kind::texref, got);
        }
    }

    void pointer(const DevicePointer& value) const {
        const std::shared_ptr<Resource> resource = Access::resource(value);
        if (!resource || !is_empty_memory(*resource)) require_held(resource);
        const bool fits = parameter_.addressed || (holds_opaque_value(parameter_) && !parameter_.type.is_reference());
        if (to_.size() != 8 || !fits || !parameter_.uses.empty()) refuse("a pointer to " + resource->label);
        write_bytes(to_.data(), pass_.link->address(value));
    }

    void sampler(const Sampler& value) const {
        validate(value, Geometry::d2);
        pass_.require_executor("a separate sampler");
        if (!pass_.core.traits().has_separate_samplers)
            refuse("a separate sampler", "CUDA has no sampler objects, so those need the cpu executor");
        if (!module_.parsed->independent_samplers)
            refuse("a separate sampler",
                   "those are for PTX with texmode_independent; here the sampler is part of the texture");
        // Each parameter and variable has one slot, since a launch takes its own copy of them all.
        const std::size_t index = module_.sampler_slots.try_emplace(subject_(), module_.samplers.size()).first->second;
        module_.samplers.resize(module_.sampler_slots.size());
        module_.samplers[index] = value;
        handle(sampler_handle(index), ptx::Type::Kind::samplerref, [] { return std::string("a sampler"); });
    }

    void plain(const Argument& argument) const {
        const std::span<const std::byte> bytes = Access::bytes(argument);
        const bool numbers = argument.kind() != Argument::Kind::bytes;
        const bool floating = argument.kind() == Argument::Kind::floating;
        const std::size_t number_size = Access::number_size(argument);
        const auto got = [&] {
            return numbers ? describe_numbers(floating, number_size, bytes.size())
                           : fmt::format("{} bytes", bytes.size());
        };
        if (bytes.size() != to_.size()) refuse(got(), fmt::format("it has {} bytes", to_.size()));
        const bool takes_floats = parameter_.kind == Kind::floating;
        const bool both_known = numbers && parameter_.number_size != 0;
        if (both_known && (floating != takes_floats || number_size != parameter_.number_size)) {
            if (parameter_.kind == Kind::pointer) refuse(got());
            refuse(got(), "it takes " + describe_numbers(takes_floats, parameter_.number_size, to_.size()));
        }
        if (const std::string foreign = pass_.link->find_foreign(parameter_, argument); !foreign.empty()) {
            refuse(foreign + " that was made outside this pass",
                   "the queue has its own, so call as(), handle() or address() inside the function of record()");
        }
        std::ranges::copy(bytes, to_.begin());
    }

private:
    [[noreturn]] void refuse(const std::string& got, const std::string& why = {}) const {
        fail(ErrorCode::invalid_argument, "{} cannot take {}{}{}", subject_(), got, why.empty() ? "" : ": ", why);
    }

    const Held& require_held(const std::shared_ptr<Resource>& resource) const {
        if (!resource) refuse("a handle to something that has been destroyed");
        const Held* held = pass_.find(*resource);
        if (held == nullptr && is_cuda_memory(*resource))
            refuse(resource->label, "list it under reads() or writes() for this pass");
        if (held == nullptr && resource->transport == Transport::none)
            refuse(resource->label, "it belongs to another pass");
        if (held == nullptr) refuse(resource->label, "Vulkan owns it. List it under reads() or writes() for this pass");
        return *held;
    }

    template <class Describe>
    void handle(std::uint64_t value, ptx::Type::Kind reference, Describe got) const {
        const bool could_be_object = !parameter_.uses.empty() || holds_opaque_value(parameter_);
        const bool fits = parameter_.type.is_reference() ? parameter_.type.kind == reference
                                                         : could_be_object && parameter_.kind != Kind::pointer;
        if (reference == ptx::Type::Kind::surfref && parameter_.source_type == "unsigned long long*")
            refuse(got(), "ComputePass::surfaces() gives an array of surfaces");
        if (to_.size() != 8 || !fits) refuse(got());
        write_bytes(to_.data(), value | ptx::reference_tag(parameter_.type));
    }

    const Pass& pass_;
    ModuleState& module_;
    const ptx::Parameter& parameter_;
    const FunctionRef<std::string()>& subject_;
    std::span<std::byte> to_;
};

}  // namespace

void check_signature(const HandleSignature& wanted, const ImageHandle& handle, bool surface) {
    const HandleSignature given = signature_of(handle, surface);
    if (!suits(wanted, given))
        fail(ErrorCode::invalid_argument, "the kernel's type is {}, but this is {}", describe(wanted), describe(given));
}

void pack_argument(const Pass& pass, ModuleState& module, const ptx::Parameter& parameter, const Argument& argument,
                   const FunctionRef<std::string()>& subject, std::span<std::byte> to) {
    const Packer packer(pass, module, parameter, subject, to);
    switch (argument.kind()) {
    case Argument::Kind::texture: packer.image(Access::value<Texture>(argument)); break;
    case Argument::Kind::surface: packer.image(Access::value<Surface>(argument)); break;
    case Argument::Kind::pointer: packer.pointer(Access::value<DevicePointer>(argument)); break;
    case Argument::Kind::sampler: packer.sampler(Access::value<Sampler>(argument)); break;
    default: packer.plain(argument); break;
    }
}

}  // namespace texelink::detail
