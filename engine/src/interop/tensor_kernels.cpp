#include "interop/tensor_kernels.hpp"

#include "interop/access.hpp"
#include "interop/module.hpp"
#include "to_image.ptx.hpp"
#include "to_tensor.ptx.hpp"

namespace texelink::detail {
namespace {

const Kernel& kernel_of(Core& core, std::string_view ptx, std::string_view name) {
    if (const auto found = core.caches.kernels.find(name); found != core.caches.kernels.end()) return *found->second;
    std::shared_ptr<KernelState> state =
        Access::state(Access::context(core.shared_from_this()).load_module(ptx, name).kernel(name));
    // The core owns this kernel, so the kernel must not own the core.
    const std::shared_ptr<Core> unowned(std::shared_ptr<void>(), &core);
    auto kernel = std::make_shared<const Kernel>(Access::make<Kernel>(unowned, std::move(state)));
    return *core.caches.kernels.emplace(name, std::move(kernel)).first->second;
}

}  // namespace

const Kernel& to_tensor_kernel(Core& core) { return kernel_of(core, to_tensor_ptx, "to_tensor"); }
const Kernel& to_image_kernel(Core& core) { return kernel_of(core, to_image_ptx, "to_image"); }

void load_tensor_kernels(Core& core) {
    to_tensor_kernel(core);
    to_image_kernel(core);
}

}  // namespace texelink::detail
