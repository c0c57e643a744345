#include "scene/gltf/document.hpp"

#include <cstdio>

#include "scene/gltf/uri.hpp"

namespace texelink::gltf {

Document::Document(Bytes file, const std::string& name, Files& files, const GltfOptions& options)
    : name_(name),
      files_(&files),
      options_(&options),
      container_(open_container(file, name)),
      json_(container_.json, name),
      file_bytes_(file.size()) {}

std::optional<std::uint32_t> Document::index(std::string_view list, Value reference) const {
    if (!reference) return std::nullopt;
    return reference.index(root()[list].size(), list);
}

Value Document::item(std::string_view list, Value reference) const {
    return reference ? root()[list].at(*index(list, reference)) : reference;
}

Bytes Document::load(Value uri) {
    const std::string_view text = uri.text();
    try {
        if (scheme_of(text) == "data") return std::as_bytes(std::span(decoded_.emplace_back(decode_data_uri(text))));
        const Bytes bytes = files_->read(text);
        if (loaded_.insert(bytes.data()).second) file_bytes_ += bytes.size();
        return bytes;
    } catch (const Error& error) {
        uri.raise(error.code(), error.what());
    }
}

Bytes Document::buffer(Value reference) {
    const std::uint32_t number = *index("buffers", reference);
    buffers_.resize(root()["buffers"].size());
    if (buffers_[number]) return *buffers_[number];
    const Value value = item("buffers", reference);
    const bool is_chunk = number == 0 && container_.binary && !value["uri"];
    const Bytes bytes = is_chunk ? *container_.binary : load(value.required("uri"));
    const std::uint32_t length = value.required("byteLength").integer();
    if (length > bytes.size()) value.reject("is cut short: it has {} of its {} bytes", bytes.size(), length);
    return buffers_[number].emplace(bytes.first(length));
}

BufferView Document::view(Value reference) {
    const Value value = item("bufferViews", reference);
    const Bytes bytes = buffer(value.required("buffer"));
    const std::size_t offset = value["byteOffset"].integer();
    const std::size_t length = value.required("byteLength").integer();
    if (offset + length > bytes.size())
        value.reject("needs {} bytes from byte {}, but its buffer has {}", length, offset, bytes.size());
    return {bytes.subspan(offset, length), value["byteStride"].integer()};
}

const Accessor* Document::accessor(Value reference, std::initializer_list<std::string_view> types) {
    if (!reference) return nullptr;
    const std::uint32_t number = *index("accessors", reference);
    accessors_.resize(root()["accessors"].size());
    std::unique_ptr<Accessor>& accessor = accessors_[number];
    if (!accessor) {
        const Value value = item("accessors", reference);
        accessor = std::make_unique<Accessor>(*this, value);
        if (accessor->sparse_count() > 0)
            work.add({value, 4.0 * accessor->sparse_count(), [made = accessor.get()] { made->check_sparse(); }});
    }
    if (std::ranges::count(types, accessor->type()) == 0)
        reference.reject("accessor {} is {}, but this takes {}", number, accessor->type(), join(types));
    return accessor.get();
}

void Document::warn(const std::string& message) {
    if (!warnings_.insert(message).second) return;
    const std::string text = escape_controls(fmt::format("{}: {}", name_, message));
    if (options_->warn) {
        options_->warn(text);
    } else {
        fmt::print(stderr, "texelink: warning: {}\n", text);
    }
}

}  // namespace texelink::gltf
