#pragma once

#include <memory>
#include <span>

#include "texelink/context.hpp"

namespace texelink::detail {

/// Notes that an object has an owner, until that calls retire().
void note_owned(Core& core, const void* object);

/// The library's way past the private parts of its public classes.
struct Access {
    template <class Public, class State>
    static Public make(std::shared_ptr<Core> core, std::shared_ptr<State> state) {
        note_owned(*core, state.get());
        return make_unqueued<Public>(std::move(core), std::move(state));
    }
    /// For a state that Vulkan never uses, and that has a retire() of its own.
    template <class Public, class State>
    static Public make_unqueued(std::shared_ptr<Core> core, std::shared_ptr<State> state) {
        Public owner;
        owner.core_ = std::move(core);
        owner.state_ = std::move(state);
        return owner;
    }
    template <class State>
    static const std::shared_ptr<State>& state(const Owner<State>& owner) {
        if (!owner) throw_empty();
        return owner.state_;
    }
    static Context context(std::shared_ptr<Core> core) { return Context(std::move(core)); }
    static const std::shared_ptr<Core>& core(const Context& context) {
        if (!context.core_) throw_empty();
        return context.core_;
    }

    template <class View>
    static View view(std::weak_ptr<Resource> resource, const ImageHandle& data, std::shared_ptr<const void> lease = {},
                     const Origin& origin = {}) {
        View made;
        made.origin_ = origin;
        made.lease_ = std::move(lease);
        made.data_ = data;
        made.resource_ = std::move(resource);
        return made;
    }
    static DevicePointer pointer(std::weak_ptr<Resource> resource, std::uint64_t address, const Origin& origin = {}) {
        DevicePointer made;
        made.origin_ = origin;
        made.address_ = address;
        made.resource_ = std::move(resource);
        return made;
    }
    template <bool IsSurface>
    static const ImageHandle& data(const ImageView<IsSurface>& view) {
        return view.data_;
    }
    static std::uint64_t address(const DevicePointer& pointer) { return pointer.address_; }
    template <class View>
    static const Origin& origin(const View& view) {
        return view.origin_;
    }
    template <class View>
    static std::shared_ptr<Resource> resource(const View& view) {
        return view.resource_.lock();
    }

    template <class T>
    static const T& value(const Argument& argument) {
        return *static_cast<const T*>(argument.value_);
    }
    static std::span<const std::byte> bytes(const Argument& argument) {
        return {static_cast<const std::byte*>(argument.value_), argument.size_};
    }
    static std::size_t number_size(const Argument& argument) { return argument.number_size_; }
};

}  // namespace texelink::detail
