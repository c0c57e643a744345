#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "scene/gltf/container.hpp"
#include "scene/gltf/json.hpp"

namespace texelink::gltf {

class Document;
struct ComponentType;

/// Some of an accessor's elements, in rising order: a run, or those that are listed.
struct Selection {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::vector<std::uint32_t> listed{};

    std::uint32_t operator[](std::uint32_t index) const { return listed.empty() ? first + index : listed[index]; }
};

/// What integers stand for.
enum class Integers { as_flagged, normalized, whole };

/// Typed elements in a buffer. Making one checks that they lie inside it, and reads none.
class Accessor {
public:
    Accessor(Document& document, Value value);

    [[nodiscard]] std::uint32_t count() const { return count_; }
    /// The numbers in an element.
    [[nodiscard]] std::uint32_t width() const { return width_; }
    /// As glTF names it, such as "VEC3".
    [[nodiscard]] std::string_view type() const { return type_; }
    [[nodiscard]] bool is_unsigned() const;
    [[nodiscard]] bool has_view() const { return stride_ != 0; }
    [[nodiscard]] Selection all() const { return {.count = count_}; }

    /// T is made of floats. Those that an element lacks stay as in `fill`. Throws for a number that is not finite.
    template <class T>
    [[nodiscard]] std::vector<T> read(const Selection& elements, Integers integers = Integers::as_flagged,
                                      T fill = T(0)) const {
        std::vector<T> result(elements.count, fill);
        read_into(elements, integers, std::as_writable_bytes(std::span(result)), sizeof(T));
        return result;
    }
    /// All the numbers of all elements.
    [[nodiscard]] std::vector<float> read_flat() const;
    /// Of an accessor of unsigned scalars.
    [[nodiscard]] std::vector<std::uint32_t> read_indices() const;

    /// Throws unless the indices of the sparse elements rise, and lie inside the accessor. Reading is safe even if not.
    void check_sparse() const;
    [[nodiscard]] std::uint32_t sparse_count() const { return sparse_.count; }

private:
    /// Elements that take the place of some of the others.
    struct Sparse {
        std::uint32_t count = 0;
        const ComponentType* index_type = nullptr;
        Bytes indices;
        Bytes values;

        [[nodiscard]] std::uint32_t index(std::uint32_t at) const;
    };

    [[nodiscard]] std::size_t element_bytes() const;
    void find_sparse(Document& document, Value sparse);
    /// Calls `visit` with the position in `elements` and the bytes of each.
    template <class Visit>
    void for_each(const Selection& elements, Visit visit) const;
    void read_into(const Selection& elements, Integers integers, std::span<std::byte> to, std::size_t pitch) const;

    Value value_;
    const ComponentType* component_ = nullptr;
    std::string_view type_;
    std::uint32_t width_ = 0;
    std::uint32_t count_ = 0;
    bool normalized_ = false;
    Bytes bytes_;
    std::size_t stride_ = 0;  ///< 0 with no buffer view, where every element is the same zeros.
    Sparse sparse_;
};

}  // namespace texelink::gltf
