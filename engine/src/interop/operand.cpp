#include "interop/operand.hpp"

#include "base/fail.hpp"
#include "interop/cuda_memory.hpp"
#include "interop/handoff.hpp"

namespace texelink {

using detail::Access;

ResourceRef::ResourceRef(const Image& image) : resource_(Access::state(image).get()) {}
ResourceRef::ResourceRef(const Buffer& buffer) : resource_(Access::state(buffer).get()) {}
ResourceRef::ResourceRef(const CudaMemory& memory) : resource_(Access::state(memory).get()) {}

ResourceRef::ResourceRef(const DevicePointer& pointer)
    : resource_(Access::resource(pointer).get()), pointer_(&pointer) {
    if (resource_ == nullptr) fail(ErrorCode::invalid_argument, "this pointer is to something that has been destroyed");
}

detail::Operand::Operand(const Pass& pass, ResourceRef given, Effect effect, std::string_view step)
    : resource(given.resource_) {
    const Held* held = pass.find(*resource);
    if (held == nullptr) {
        fail(ErrorCode::invalid_argument, "{} cannot use {}: {} does not list it under reads() or writes()", step,
             resource->label, pass.describe());
    }
    if (effect == Effect::writes && !held->write) {
        fail(ErrorCode::invalid_argument, "{} cannot write {}: {} lists it under reads()", step, resource->label,
             pass.describe());
    }

    if (const auto* image = dynamic_cast<const ImageState*>(resource)) {
        const ImageDesc& desc = image->desc;
        // What the executor has of these depends on the transport.
        if (const EngineFormat* special = find_engine_format(desc.format)) {
            fail(ErrorCode::invalid_argument, "{} cannot take the bytes of {}, which is {}; sample it in a kernel",
                 step, resource->label, special->name);
        }
        texels = ImageDesc{.format = desc.format,
                           .extent = desc.extent,
                           .shape = desc.shape,
                           .layers = desc.layers,
                           .levels = desc.levels};
    } else if (const CudaMemoryState* plain = as_plain_memory(*resource)) {
        size = plain->plain_size();
    } else if (const auto* memory = dynamic_cast<const CudaMemoryState*>(resource)) {
        texels = ImageDesc{.format = memory->desc.format, .extent = memory->desc.extent};
        pitch = memory->desc.pitch;
    } else {
        size = dynamic_cast<const BufferState&>(*resource).desc.size;
    }
    if (texels) {
        size = texels->packed_size();
    } else if (given.pointer_ != nullptr) {
        offset = given.pointer_->address() - resource->side->address();
    }
}

}  // namespace texelink
