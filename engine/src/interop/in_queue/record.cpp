// The public face of the link in the queue.

#include "base/fail.hpp"
#include "interop/in_queue/queue_link.hpp"

namespace texelink {
namespace {

/// Null outside the function of Context::record().
template <class View>
detail::QueueLink* link_here(const View& view) {
    const std::shared_ptr<detail::Resource> resource = detail::Access::resource(view);
    return resource ? detail::QueueLink::here(*resource) : nullptr;
}

}  // namespace

InFlight Context::record(VkCommandBuffer commands, ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& launches,
                         const RecordOptions& options) {
    if (!info().in_queue) {
        fail(ErrorCode::unsupported,
             "record() cannot put kernels in this queue: {}. A hand-off runs the same pass: begin it with "
             "Context::release(), or use Context::compute()",
             info().in_queue_reason);
    }
    if (commands == VK_NULL_HANDLE) fail(ErrorCode::invalid_argument, "record() needs a command buffer");
    auto link = std::make_unique<detail::QueueLink>(core_, uses, options);
    link->collect(launches);
    link->record(commands);
    return InFlight(std::move(link));
}

InFlight::InFlight() = default;
InFlight::InFlight(std::unique_ptr<detail::QueueLink> link) : link_(std::move(link)) {}
InFlight::InFlight(InFlight&&) noexcept = default;
InFlight& InFlight::operator=(InFlight&&) noexcept = default;
InFlight::~InFlight() = default;

std::optional<double> InFlight::milliseconds() const {
    if (!link_) detail::throw_empty();
    return link_->milliseconds();
}

template <bool IsSurface>
ImageHandle ImageView<IsSurface>::data_here() const {
    detail::QueueLink* link = link_here(*this);
    return link != nullptr ? link->handle(*this) : data_;
}

template class ImageView<false>;
template class ImageView<true>;

std::uint64_t DevicePointer::address() const {
    detail::QueueLink* link = link_here(*this);
    return link != nullptr ? link->address(*this) : address_;
}

}  // namespace texelink
