// to_tensor() and to_image(): each is one launch, of a kernel in cuda/tensor.

#include "base/fail.hpp"
#include "base/image_format.hpp"
#include "interop/access.hpp"
#include "interop/cuda_memory.hpp"
#include "interop/in_queue/queue_link.hpp"
#include "interop/tensor_job.hpp"
#include "interop/tensor_kernels.hpp"

namespace texelink {
namespace {

using detail::Access;
using detail::TensorJob;

const TensorDesc& desc_of(const Tensor& tensor) {
    if (!tensor) detail::throw_empty();
    return tensor.desc();
}

TensorJob plan_to_tensor(const Image& from, const Tensor& to, const TensorConversion& how) {
    const detail::ImageState& image = *Access::state(from);
    const bool can_read_codes =
        find_engine_format(image.desc.format) == nullptr && detail::QueueLink::here(image) == nullptr;
    return detail::job_to_tensor(image, desc_of(to), how, can_read_codes);
}

/// A GPU would not stop the kernel, and a transport that copies would lose its results. The queue makes no copies.
void require_written(const DevicePointer& pointer) {
    const std::shared_ptr<detail::Resource> tensor = Access::resource(pointer);
    if (detail::QueueLink::here(*tensor) != nullptr) return;
    const detail::Held* held = tensor->holder != nullptr ? tensor->holder->find(*tensor) : nullptr;
    if (held == nullptr || !held->write)
        fail(ErrorCode::invalid_argument, "to_tensor() needs a pass that lists {} under writes()", tensor->label);
}

template <class View>
void launch(ComputePass& pass, const Kernel& kernel, TensorJob& plan, const View& image, const DevicePointer& tensor) {
    tensor::Elements& elements = plan.job.elements;
    if (tensor.address() % (std::uint64_t{4} * elements.size) != 0) elements.are_vectors = 0;
    plan.job.image = image.handle();
    pass.launch(kernel, plan.config, image, tensor, plan.job);
}

void run_to_tensor(ComputePass& pass, const Image& from, const Tensor& to, TensorJob plan) {
    if (plan.is_empty) return;
    const DevicePointer pointer = to.pointer();
    require_written(pointer);
    launch(pass, detail::to_tensor_kernel(Access::state(from)->core), plan, from.texture(plan.sampler), pointer);
}

void run_to_image(ComputePass& pass, const Tensor& from, const Image& to, std::uint32_t level, TensorJob plan) {
    if (plan.is_empty) return;
    const detail::ImageState& image = *Access::state(to);
    if (!pass.may_write(to))
        fail(ErrorCode::invalid_argument, "to_image() needs a pass that lists {} under writes()", image.label);
    const Surface surface = to.surface(level);
    if (is_packed(image.desc.format)) {
        const ImageHandle& packed = Access::data(surface);
        plan.job.format = static_cast<unsigned>(packed.format);
        plan.job.widened = packed.widened;
        if (packed.widened == 0) plan.job.texel_bytes = block_bytes(image.desc.format);
    }
    launch(pass, detail::to_image_kernel(image.core), plan, surface, from.pointer());
}

}  // namespace

void to_tensor(ComputePass& pass, const Image& from, const Tensor& to, const TensorConversion& how) {
    run_to_tensor(pass, from, to, plan_to_tensor(from, to, how));
}

void to_tensor(Context& context, const Image& from, const Tensor& to, const TensorConversion& how) {
    const TensorJob plan = plan_to_tensor(from, to, how);
    context.compute(
        {reads(from), writes(to)}, [&](ComputePass& pass) { run_to_tensor(pass, from, to, plan); }, "to_tensor");
}

void to_image(ComputePass& pass, const Tensor& from, const Image& to, const TensorConversion& how) {
    run_to_image(pass, from, to, how.level, detail::job_to_image(desc_of(from), *Access::state(to), how));
}

void to_image(Context& context, const Tensor& from, const Image& to, const TensorConversion& how) {
    // What can be refused is refused first, since a pass that overwrites an image gives up its contents.
    const TensorJob plan = detail::job_to_image(desc_of(from), *Access::state(to), how);
    detail::to_image_kernel(*Access::core(context));
    context.compute(
        {reads(from), plan.covers_image ? overwrites(to) : writes(to)},
        [&](ComputePass& pass) { run_to_image(pass, from, to, how.level, plan); }, "to_image");
}

}  // namespace texelink
