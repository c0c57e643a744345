#include "interop/readback.hpp"

#include "base/fail.hpp"
#include "interop/core.hpp"
#include "interop/stand_in.hpp"
#include "vulkan/labels.hpp"

namespace texelink::detail {
namespace {

bool needs_conversion(const ImageState& image) {
    return find_engine_format(image.desc.format) != nullptr || image.samples != VK_SAMPLE_COUNT_1_BIT ||
           (image.desc.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) == 0;
}

}  // namespace

Readback::Readback(const Resource& resource, std::string name) : core_(resource.core) {
    if (const auto* image = dynamic_cast<const ImageState*>(&resource)) {
        image_ = host_desc(image->desc, seen_format(image->desc.format).format);
        image_->name = std::move(name);
        size_ = image_->packed_size();
        if (needs_conversion(*image)) conversion_ = make_conversion(*image);
    } else {
        const auto& buffer = dynamic_cast<const BufferState&>(resource);
        if (buffer.is_wrapped && (buffer.desc.usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) == 0)
            fail(ErrorCode::unsupported, "{} cannot be read: it lacks the usage TRANSFER_SRC", buffer.label);
        size_ = buffer.desc.size;
    }
    staging_ = vulkan::create_buffer(core_.devices.device, size_, 0, vulkan::Placement::mapped);
}

void Readback::record_copy(const Resource& resource, VkCommandBuffer commands) const {
    const vulkan::Device& device = core_.devices.device;
    const vulkan::Label label(device, commands, "copy for a monitor");
    device.barrier(commands);
    if (conversion_.resource) {
        conversion_.fill(commands);
        device.barrier(commands);
    }
    const Resource& plain = conversion_.resource ? *conversion_.resource : resource;
    plain.record_copy_to(commands, staging_.handle.get());
    device.barrier(commands);
}

void Readback::record(const Resource& resource, VkCommandBuffer commands, vulkan::Markers::Marker marker,
                      std::promise<Monitor::Contents>& promise) {
    record_copy(resource, commands);
    core_.devices.markers.place(commands, marker);
    marker_ = marker;
    promise_ = std::move(promise);
}

void Readback::submit(const Resource& resource, std::promise<Monitor::Contents>& promise) {
    vulkan::Recording recording(core_.devices.submitter);
    record_copy(resource, recording.get());
    submit_ = recording.submit();
    promise_ = std::move(promise);
}

bool Readback::advance() {
    vulkan::Submitter& submitter = core_.devices.submitter;
    // The commands that hold the marker may not have ended yet, and nothing of theirs is freed until they have.
    const bool is_marked = marker_ && core_.devices.markers.is_reached(*marker_);
    if (is_marked && !submit_) submit_ = submitter.submit(VK_NULL_HANDLE);
    const bool is_past = submit_ && submitter.progress().value() >= *submit_;
    if ((is_marked || is_past) && !delivery_.valid()) delivery_ = std::async(std::launch::async, [this] { deliver(); });
    return is_past && delivery_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void Readback::deliver() noexcept {
    try {
        const std::span<const std::byte> bytes(staging_.memory.mapped, size_);
        if (image_) {
            promise_.set_value({.image = HostImage(*image_, bytes)});
        } else {
            promise_.set_value({.bytes = {bytes.begin(), bytes.end()}});
        }
    } catch (...) {
        promise_.set_exception(std::current_exception());
    }
}

void Readback::abandon(std::shared_ptr<Readback> readback) {
    if (readback->delivery_.valid()) readback->delivery_.wait();
    readback->promise_ = {};
    Retirement& retired = readback->core_.retired;
    if (readback->submit_) {
        retired.retire(std::move(readback));
        return;
    }
    const std::optional<vulkan::Markers::Marker> marker = readback->marker_;
    retired.retire_after(marker, {std::move(readback)});
}

}  // namespace texelink::detail
