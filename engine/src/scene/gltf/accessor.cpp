#include "scene/gltf/accessor.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <ranges>

#include "base/bits.hpp"
#include "scene/gltf/document.hpp"

namespace texelink::gltf {

struct ComponentType {
    std::uint32_t key;
    std::size_t bytes;
    void (*decode)(const std::byte* from, bool normalized, std::span<float> to);
    std::uint32_t (*index)(const std::byte* from) = nullptr;  ///< Null unless it is unsigned.
};

namespace {

template <class T>
void decode(const std::byte* from, bool normalized, std::span<float> to) {
    constexpr auto largest = static_cast<float>(std::numeric_limits<T>::max());
    for (std::size_t i = 0; i < to.size(); ++i) {
        to[i] = static_cast<float>(read_bytes<T>(from + i * sizeof(T)));
        if (std::is_integral_v<T> && normalized) to[i] = std::max(to[i] / largest, -1.0F);
    }
}

template <class T>
std::uint32_t index_at(const std::byte* from) {
    return read_bytes<T>(from);
}

constexpr auto component_types = std::to_array<ComponentType>({
    {5120, 1, decode<std::int8_t>},
    {5121, 1, decode<std::uint8_t>, index_at<std::uint8_t>},
    {5122, 2, decode<std::int16_t>},
    {5123, 2, decode<std::uint16_t>, index_at<std::uint16_t>},
    {5125, 4, decode<std::uint32_t>, index_at<std::uint32_t>},
    {5126, 4, decode<float>},
});

struct ElementType {
    std::string_view key;
    std::uint32_t width;
};

// glTF pads the columns of a MAT2 or MAT3 of small numbers, but no part of a scene takes those types.
constexpr auto element_types = std::to_array<ElementType>(
    {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT2", 4}, {"MAT3", 9}, {"MAT4", 16}});

constexpr std::size_t max_width = 16;
constexpr std::array<std::byte, max_width * sizeof(float)> zeros{};

const ComponentType& component_type_of(Value owner) {
    const Value code = owner.required("componentType");
    return code.one_of(component_types, code.integer());
}

/// The bytes that `owner` takes from its buffer view.
Bytes part_of(const BufferView& view, Value owner, std::uint64_t size) {
    const std::uint64_t offset = owner["byteOffset"].integer();
    if (offset > view.bytes.size() || size > view.bytes.size() - offset) {
        owner.reject("needs {} bytes from byte {}, but its buffer view has {}", size, offset, view.bytes.size());
    }
    return view.bytes.subspan(offset, size);
}

}  // namespace

Accessor::Accessor(Document& document, Value value)
    : value_(value),
      component_(&component_type_of(value)),
      count_(value.required("count").integer()),
      normalized_(value["normalized"].flag()),
      bytes_(zeros) {
    const Value type = value.required("type");
    const ElementType& element = type.one_of(element_types, type.text());
    type_ = element.key;
    width_ = element.width;
    if (value["bufferView"]) {
        const BufferView view = document.view(value["bufferView"]);
        stride_ = view.stride == 0 ? element_bytes() : view.stride;
        if (stride_ < element_bytes())
            value.reject("an element has {} bytes, but its buffer view's stride is {}", element_bytes(), stride_);
        bytes_ = part_of(view, value, count_ == 0 ? 0 : (count_ - 1) * stride_ + element_bytes());
    }
    if (value["sparse"]) find_sparse(document, value["sparse"]);
}

std::size_t Accessor::element_bytes() const { return width_ * component_->bytes; }

bool Accessor::is_unsigned() const { return component_->index != nullptr; }

void Accessor::find_sparse(Document& document, Value sparse) {
    sparse_.count = sparse.required("count").integer();
    if (sparse_.count == 0) return;
    const Value indices = sparse.required("indices");
    const Value values = sparse.required("values");
    sparse_.index_type = &component_type_of(indices);
    if (sparse_.index_type->index == nullptr) indices.reject("must be unsigned integers");
    const BufferView index_view = document.view(indices.required("bufferView"));
    const BufferView value_view = document.view(values.required("bufferView"));
    sparse_.indices = part_of(index_view, indices, sparse_.count * sparse_.index_type->bytes);
    sparse_.values = part_of(value_view, values, sparse_.count * element_bytes());
}

std::uint32_t Accessor::Sparse::index(std::uint32_t at) const {
    return index_type->index(&indices[at * index_type->bytes]);
}

void Accessor::check_sparse() const {
    for (std::uint32_t at = 0; at < sparse_.count; ++at) {
        const std::uint32_t index = sparse_.index(at);
        if (index >= count_) value_["sparse"]["indices"].reject("one is {}, but there are {} elements", index, count_);
        if (at > 0 && index <= sparse_.index(at - 1))
            value_["sparse"]["indices"].reject("must rise, but {} follows {}", index, sparse_.index(at - 1));
    }
}

template <class Visit>
void Accessor::for_each(const Selection& elements, Visit visit) const {
    std::uint32_t next = 0;  // The first sparse element that has not been passed.
    for (std::uint32_t i = 0; i < elements.count; ++i) {
        const std::uint32_t element = elements[i];
        const auto is_passed = [&](std::uint32_t at) { return sparse_.index(at) < element; };
        if (next < sparse_.count && is_passed(next)) {
            const auto rest = std::views::iota(next, sparse_.count);
            next += static_cast<std::uint32_t>(std::ranges::partition_point(rest, is_passed) - rest.begin());
        }
        if (next < sparse_.count && sparse_.index(next) == element) {
            visit(i, &sparse_.values[next * element_bytes()]);
            ++next;
        } else {
            visit(i, &bytes_[element * stride_]);
        }
    }
}

void Accessor::read_into(const Selection& elements, Integers integers, std::span<std::byte> to,
                         std::size_t pitch) const {
    const bool normalized = integers == Integers::normalized || (integers == Integers::as_flagged && normalized_);
    std::array<float, max_width> room{};
    const std::span<float> numbers(room.data(), std::min<std::size_t>(width_, pitch / sizeof(float)));
    for_each(elements, [&](std::uint32_t i, const std::byte* from) {
        component_->decode(from, normalized, numbers);
        for (const float number : numbers) {
            if (!std::isfinite(number)) value_.reject("element {} holds {}, which is not finite", elements[i], number);
        }
        std::memcpy(&to[i * pitch], numbers.data(), numbers.size_bytes());
    });
}

std::vector<float> Accessor::read_flat() const {
    std::vector<float> result(std::size_t{count_} * width_);
    read_into(all(), Integers::as_flagged, std::as_writable_bytes(std::span(result)), width_ * sizeof(float));
    return result;
}

std::vector<std::uint32_t> Accessor::read_indices() const {
    std::vector<std::uint32_t> result(count_);
    for_each(all(), [&](std::uint32_t i, const std::byte* from) { result[i] = component_->index(from); });
    return result;
}

}  // namespace texelink::gltf
