#pragma once

#include <algorithm>

#include "scene/device.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::scene {

/// A table on the host and in a buffer. What the host changes goes over in one piece, in the next frame that needs it.
template <class T>
class Mirror {
public:
    Mirror(Context& context, std::vector<T> items, std::string name)
        : items_(std::move(items)), buffer_(table_of(context, items_, std::move(name))) {}

    [[nodiscard]] const Buffer& buffer() const { return buffer_; }
    /// Whether the buffer may differ from what the last flush() left in it.
    [[nodiscard]] bool changed() const { return lent_ || first_ < end_; }

    void set(std::size_t index, const T& value) {
        if (!lent_ && std::ranges::equal(bytes_of(items_[index]), bytes_of(value))) return;
        items_[index] = value;
        first_ = std::min(first_, index);
        end_ = std::max(end_, index + 1);
        // A later or a wider copy would undo what a kernel writes.
        if (lent_) upload_now();
    }

    void flush(Frame& frame) {
        if (first_ < end_) frame.upload(buffer_, changes(), first_ * sizeof(T));
        forget_changes();
    }

    /// For kernels to write.
    const Buffer& lend() {
        lent_ = true;
        upload_now();
        return buffer_;
    }

private:
    [[nodiscard]] std::span<const std::byte> changes() const {
        return std::as_bytes(std::span(items_).subspan(first_, end_ - first_));
    }
    void upload_now() {
        if (first_ < end_) buffer_.upload(changes(), first_ * sizeof(T));
        forget_changes();
    }
    void forget_changes() {
        first_ = SIZE_MAX;
        end_ = 0;
    }

    std::vector<T> items_;
    Buffer buffer_;
    std::size_t first_ = SIZE_MAX;
    std::size_t end_ = 0;
    bool lent_ = false;
};

}  // namespace texelink::scene
