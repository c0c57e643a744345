// A host step runs on the caller's thread, so nothing of it is left for a fault or for teardown to wait for. It works
// on copies on both executors, so that one which throws has changed nothing.

#include "texelink/host_step.hpp"

#include <algorithm>
#include <list>

#include "base/fail.hpp"
#include "interop/handoff.hpp"
#include "interop/operand.hpp"

namespace texelink {
namespace detail {

/// The resources that a host step has asked for. While it lives, the pass takes no other work.
class HostCopies {
public:
    explicit HostCopies(Pass& owner) : pass(owner) { pass.stream_work.is_in_host_step = true; }
    HostCopies(const HostCopies&) = delete;
    HostCopies& operator=(const HostCopies&) = delete;
    ~HostCopies() { pass.stream_work.is_in_host_step = false; }

    Pass& pass;

    /// All of a resource, which is fetched on first use.
    std::span<std::byte> of(const Operand& operand, bool writes) {
        auto found = std::ranges::find(copies_, operand.resource, &Copy::resource);
        if (found == copies_.end()) {
            Copy fresh{operand.resource, std::vector<std::byte>(operand.size)};
            pass.core.on_executor([&] { operand.resource->side->read(fresh.bytes); });
            found = copies_.insert(copies_.end(), std::move(fresh));
        }
        found->is_written |= writes;
        return found->bytes;
    }

    void write_back() const {
        for (const Copy& copy : copies_) {
            if (copy.is_written) pass.core.on_executor([&] { copy.resource->side->write(copy.bytes); });
        }
    }

private:
    struct Copy {
        Resource* resource;
        std::vector<std::byte> bytes;
        bool is_written = false;
    };

    std::list<Copy> copies_;
};

}  // namespace detail

std::span<std::byte> HostStep::bytes(ResourceRef resource, bool writes, std::size_t size, std::size_t alignment) {
    const detail::Effect effect = writes ? detail::Effect::writes : detail::Effect::reads;
    const detail::Operand operand(copies_->pass, resource, effect, "a host step");
    const std::size_t offset = operand.offset.value_or(0);
    if ((operand.size - offset) % size != 0) {
        fail(ErrorCode::invalid_argument, "a host step cannot take {} bytes of {} as whole values of {} bytes",
             operand.size - offset, operand.resource->label, size);
    }
    if (offset % alignment != 0 || alignment > alignof(std::max_align_t)) {
        fail(ErrorCode::invalid_argument, "a host step cannot align values to {} bytes at offset {} of {}", alignment,
             offset, operand.resource->label);
    }
    return copies_->of(operand, writes).subspan(offset);
}

void ComputePass::host_step(const FunctionRef<void(HostStep&)>& step) {
    detail::require_executor_pass(*pass_, "host_step()");
    detail::Core& core = pass_->core;
    refuse_under_capture(core, "host_step()");
    if (!core.on_executor([&] { return core.executor->catch_up(); })) return;
    if (pass_->recorder) pass_->recorder->note_outside_work("a host step");
    detail::HostCopies copies(*pass_);
    HostStep view(copies);
    step(view);
    copies.write_back();
}

}  // namespace texelink
