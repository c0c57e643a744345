#include "interop/cuda_memory.hpp"

#include <bit>

#include "base/cuda_memory_layout.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "interop/core.hpp"
#include "interop/in_queue/queue_link.hpp"

namespace texelink {
namespace {

using detail::Access;

/// Checks all that needs no driver, and fills in the pitch. `desc` is named by its label.
void complete(CudaMemoryDesc& desc) {
    if (desc.address == nullptr) fail(ErrorCode::invalid_argument, "{} has a null address", desc.name);
    if (desc.format == VK_FORMAT_UNDEFINED) fail(ErrorCode::invalid_argument, "{} needs a format", desc.name);
    if (const EngineFormat* special = find_engine_format(desc.format)) {
        fail(ErrorCode::invalid_argument, "{} cannot be {}: linear memory has no depth, packed or compressed formats",
             desc.name, special->name);
    }
    validate(image_of(desc));
    const FormatInfo& format = format_info(desc.format);
    if (desc.pitch == 0) desc.pitch = row_bytes(desc);
    if (desc.pitch < row_bytes(desc)) {
        fail(ErrorCode::invalid_argument, "{} has a pitch of {}, and a row of {} texels of {} has {} bytes", desc.name,
             desc.pitch, desc.extent.width, format.name, row_bytes(desc));
    }
    if (desc.pitch > max_resource_bytes / desc.extent.height) {
        fail(ErrorCode::invalid_argument, "{} has {} rows with a pitch of {}; it may span 4095 MiB at most", desc.name,
             desc.extent.height, desc.pitch);
    }
    const std::size_t number = format.bits == 10 ? format.texel_bytes() : format.bits / 8;
    if (std::bit_cast<std::uintptr_t>(desc.address) % number != 0 || desc.pitch % number != 0) {
        fail(ErrorCode::invalid_argument, "{} is {}, so its address {} and its pitch {} must be multiples of {}",
             desc.name, format.name, desc.address, desc.pitch, number);
    }
}

void require_outside_queue(const detail::CudaMemoryState& memory) {
    if (detail::QueueLink::here(memory) == nullptr) return;
    fail(ErrorCode::unsupported, "{} is not in Vulkan's memory, so the queue cannot reach it; use a hand-off",
         memory.label);
}

void require_sampleable(const detail::CudaMemoryState& memory) {
    constexpr std::string_view remedy =
        "allocate it with cudaMallocPitch, or copy it into an Image with ComputePass::copy() and sample that";
    const CudaMemoryDesc& desc = memory.desc;
    const PitchRules rules = memory.core.executor->pitch_rules();
    if (desc.pitch % rules.pitch_alignment != 0 || desc.pitch > rules.max_pitch) {
        fail(ErrorCode::invalid_argument,
             "{} has a pitch of {}, and a CUDA texture needs a multiple of {} (texturePitchAlignment) up to {}; {}",
             memory.label, desc.pitch, rules.pitch_alignment, rules.max_pitch, remedy);
    }
    if (std::bit_cast<std::uintptr_t>(desc.address) % rules.address_alignment != 0) {
        fail(ErrorCode::invalid_argument,
             "{} is at {}, and a CUDA texture needs a multiple of {} (textureAlignment); {}", memory.label,
             desc.address, rules.address_alignment, remedy);
    }
}

}  // namespace

void detail::retire(Core& /*core*/, std::shared_ptr<CudaMemoryState> memory) noexcept { memory.reset(); }

CudaMemory Context::wrap(const CudaMemoryDesc& desc) {
    auto state = std::make_shared<detail::CudaMemoryState>(core());
    state->label = desc.name.empty() ? fmt::format("the {}x{} CUDA memory", desc.extent.width, desc.extent.height)
                                     : fmt::format("CUDA memory '{}'", desc.name);
    CudaMemoryDesc labelled = desc;
    labelled.name = state->label;
    complete(labelled);
    state->side = core_->on_executor([&] { return core_->executor->wrap(labelled); });
    state->desc = desc;
    state->desc.pitch = labelled.pitch;
    state->desc.owner = nullptr;
    return Access::make_unqueued<CudaMemory>(core_, std::move(state));
}

const CudaMemoryDesc& CudaMemory::desc() const { return state().desc; }

Texture CudaMemory::texture(const Sampler& sampler) const {
    require_outside_queue(state());
    require_sampleable(state());
    auto [handle, lease] = state().texture_object(sampler, desc().format, Geometry::d2);
    const FormatInfo& format = format_info(desc().format);
    return Access::view<Texture>(state().weak_from_this(),
                                 {.handle = handle,
                                  .width = extent().width,
                                  .height = extent().height,
                                  .depth = 1,
                                  .layers = 1,
                                  .levels = 1,
                                  .geometry = Geometry::d2,
                                  .format = device_format(format),
                                  .element = element_of(format, sampler.read_element),
                                  .normalized = sampler.normalized},
                                 std::move(lease));
}

DevicePointer CudaMemory::pointer() const {
    require_outside_queue(state());
    return Access::pointer(state().weak_from_this(), state().side->address());
}

}  // namespace texelink
