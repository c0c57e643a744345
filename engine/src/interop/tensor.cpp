#include "texelink/tensor.hpp"

#include <bit>
#include <new>

#include "base/fail.hpp"
#include "base/tensor_axes.hpp"
#include "interop/core.hpp"
#include "interop/cuda_memory.hpp"
#include "interop/tensor_kernels.hpp"

namespace texelink {
namespace {

using detail::Access;
using detail::CudaMemoryState;

std::string label_for(const TensorDesc& desc, const std::string& name) {
    return name.empty() ? fmt::format("the {} tensor", to_string(desc)) : fmt::format("tensor '{}'", name);
}

/// Throws unless the tensor lies within `room` bytes, with its first element at `offset`.
void require_inside(const TensorDesc& desc, std::size_t offset, std::size_t room, std::string_view label) {
    const TensorSpan span = span_of(desc);
    if (offset >= span.before && offset <= room && span.size - span.before <= room - offset) return;
    const auto lowest = static_cast<std::ptrdiff_t>(offset - span.before);
    fail(ErrorCode::invalid_argument, "a tensor of {} needs {} bytes from byte {} of {}, which has {}", to_string(desc),
         span.size, lowest, label, room);
}

void require_aligned(const TensorDesc& desc, std::uintptr_t place, std::string_view what) {
    const std::uint32_t size = data_type_info(desc.type).size;
    if (place % size == 0) return;
    fail(ErrorCode::invalid_argument, "the {} of a tensor of {} must be a multiple of {}, and it is {:#x}", what,
         to_string(desc), size, place);
}

/// One row of bytes, so far with no executor's side.
std::shared_ptr<CudaMemoryState> new_memory(detail::Core& core, std::size_t size, std::string label,
                                            const std::string& name) {
    auto state = std::make_shared<CudaMemoryState>(core);
    state->is_plain = true;
    state->label = std::move(label);
    state->desc = {
        .pitch = size, .format = VK_FORMAT_R8_UINT, .extent = {static_cast<std::uint32_t>(size)}, .name = name};
    return state;
}

void attach(CudaMemoryState& state, void* lowest, std::shared_ptr<const void> owner) {
    state.desc.address = lowest;
    const CudaMemoryDesc labelled{.address = lowest,
                                  .pitch = state.desc.pitch,
                                  .format = state.desc.format,
                                  .extent = state.desc.extent,
                                  .owner = std::move(owner),
                                  .name = state.label};
    state.side = state.core.on_executor([&] { return state.core.executor->wrap(labelled); });
}

void attach_new_host_memory(CudaMemoryState& state) {
    constexpr std::align_val_t alignment{256};
    void* const bytes = operator new(state.plain_size(), alignment, std::nothrow);
    if (bytes == nullptr) fail(ErrorCode::out_of_memory, "there is no memory for {}", state.label);
    attach(state, bytes, std::shared_ptr<void>(bytes, [](void* owned) { operator delete(owned, alignment); }));
}

void attach_new_device_memory(CudaMemoryState& state) {
    const BufferDesc desc{.size = state.plain_size(), .transport = Transport::none, .name = state.label};
    state.side =
        state.core.on_executor([&] { return state.core.executor->attach(desc, {.transport = Transport::none}); });
    state.desc.address = std::bit_cast<void*>(state.side->address());
}

std::shared_ptr<const CudaMemory> owner_of(Context& context, std::shared_ptr<CudaMemoryState> state) {
    return std::make_shared<const CudaMemory>(
        Access::make_unqueued<CudaMemory>(Access::core(context), std::move(state)));
}

/// Where the executor has a buffer's contents during a pass.
void* address_of(detail::BufferState& buffer) {
    const std::uint64_t on_device = buffer.executor_side().address();
    buffer.is_storable = true;
    if (!buffer.core.traits().works_in_mapped_memory) return std::bit_cast<void*>(on_device);
    const detail::Resource& carrier = buffer.stand_in.resource ? *buffer.stand_in.resource : buffer;
    return carrier.staging.handle ? carrier.staging.memory.mapped : carrier.buffer.memory.mapped;
}

}  // namespace

Tensor::Tensor(Buffer buffer, TensorDesc desc, std::size_t offset)
    : buffer_(std::make_shared<Buffer>(std::move(buffer))), desc_(std::move(desc)), offset_(offset) {
    const detail::BufferState& state = *Access::state(*buffer_);
    require_inside(desc_, offset, state.desc.size, state.label);
    require_aligned(desc_, offset, "offset");
    // Context::record() may be called on any thread, where nothing can be loaded.
    if (state.core.info().in_queue) detail::load_tensor_kernels(state.core);
}

Tensor Tensor::create(Context& context, TensorDesc desc, const std::string& name) {
    const TensorSpan span = span_of(desc);
    Buffer buffer = context.create_buffer({.size = std::max<std::size_t>(span.size, 1), .name = name});
    return {std::move(buffer), std::move(desc), span.before};
}

Tensor Tensor::allocate(Context& context, TensorDesc desc, const std::string& name) {
    detail::Core& core = *Access::core(context);
    const TensorSpan span = span_of(desc);
    std::shared_ptr<CudaMemoryState> state = new_memory(core, span.size, label_for(desc, name), name);
    if (span.size != 0 && core.traits().works_in_mapped_memory) {
        attach_new_host_memory(*state);
    } else if (span.size != 0) {
        attach_new_device_memory(*state);
    }
    Tensor tensor;
    tensor.memory_ = owner_of(context, std::move(state));
    tensor.desc_ = std::move(desc);
    tensor.offset_ = span.before;
    return tensor;
}

Tensor Tensor::wrap(Context& context, TensorMemory memory, TensorDesc desc) {
    const TensorSpan span = span_of(desc);
    std::shared_ptr<CudaMemoryState> state =
        new_memory(*Access::core(context), span.size, label_for(desc, memory.name), memory.name);
    state->is_read_only = memory.read_only;
    if (span.size != 0) {
        const auto first = std::bit_cast<std::uintptr_t>(memory.address);
        if (first <= span.before) fail(ErrorCode::invalid_argument, "{} has a null address", state->label);
        require_aligned(desc, first, "address");
        attach(*state, std::bit_cast<void*>(first - span.before), std::move(memory.owner));
    }
    Tensor tensor;
    tensor.memory_ = owner_of(context, std::move(state));
    tensor.desc_ = std::move(desc);
    tensor.offset_ = span.before;
    return tensor;
}

Tensor Tensor::view(TensorDesc desc, std::ptrdiff_t offset) const {
    if (!*this) detail::throw_empty();
    Tensor other;
    other.buffer_ = buffer_;
    other.memory_ = memory_;
    other.desc_ = std::move(desc);
    other.offset_ = offset_ + static_cast<std::size_t>(offset);
    if (buffer_) {
        require_inside(other.desc_, other.offset_, buffer_->size(), Access::state(*buffer_)->label);
        require_aligned(other.desc_, other.offset_, "offset");
    } else {
        const CudaMemoryState& state = *Access::state(*memory_);
        require_inside(other.desc_, other.offset_, state.plain_size(), state.label);
        require_aligned(other.desc_, std::bit_cast<std::uintptr_t>(other.address()), "address");
    }
    return other;
}

DevicePointer Tensor::pointer() const {
    if (!*this) detail::throw_empty();
    if (buffer_) return buffer_->pointer(offset_);
    const std::shared_ptr<CudaMemoryState>& state = Access::state(*memory_);
    const std::uint64_t lowest = state->side ? memory_->pointer().address() : 0;
    return Access::pointer(state, lowest + offset_, {.offset = offset_});
}

void* Tensor::address() const {
    if (!*this) detail::throw_empty();
    void* const lowest = buffer_ ? address_of(*Access::state(*buffer_)) : memory_->desc().address;
    return static_cast<std::byte*>(lowest) + offset_;
}

Use reads(const Tensor& tensor) {
    if (!tensor) detail::throw_empty();
    return {.buffer = tensor.buffer_.get(), .memory = tensor.memory_.get()};
}

Use writes(const Tensor& tensor) {
    Use use = reads(tensor);
    if (use.memory != nullptr && Access::state(*use.memory)->is_read_only) {
        fail(ErrorCode::invalid_argument, "{} cannot be listed under writes(): it is read-only",
             Access::state(*use.memory)->label);
    }
    use.write = true;
    return use;
}

}  // namespace texelink
