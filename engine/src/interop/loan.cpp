#include "interop/loan.hpp"

#include "interop/handoff.hpp"

namespace texelink::detail {

Loan::Loan(Context& context, const Buffer& buffer, std::string_view name) : core_(*Access::core(context)) {
    core_.loss.require_alive();
    vulkan::Recording before(core_.devices.submitter);
    handoff_ = context.release(before.get(), {writes(buffer)}, name);
    before.submit({}, std::array{handoff_->release_signal()});
    handoff_->submitted();

    // The first steps of compute() are taken now. It takes them again at the end, where the copy would undo the
    // borrower's writes.
    BufferState& state = *Access::state(buffer);
    Pass& pass = const_cast<Pass&>(*state.holder);
    pass.handoff_link().wait_for_release(pass);
    core_.on_executor([&] {
        pass.handoff_link().queue_wait(pass);
        queue_copies_in(pass.held);
    });
    state.is_overwritten = true;
}

void Loan::end() {
    handoff_.value().compute([](ComputePass&) {});
    vulkan::Recording after(core_.devices.submitter);
    after.submit(std::array{handoff_.value().acquire(after.get())});
}

}  // namespace texelink::detail
