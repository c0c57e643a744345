#pragma once

// A file's JSON, read so that every mistake in it becomes an error that names its place.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.hpp"

namespace texelink::gltf {

class Json;

/// A value in a Json, or the lack of one. JSON's null counts as lacking, and so do the members of what is lacking. A
/// call throws if the value has another type than it reads.
class Value {
public:
    Value() = default;
    Value(const Json* file, const nlohmann::json* value) : file_(file), value_(value) {}

    explicit operator bool() const { return value_ != nullptr; }

    Value operator[](std::string_view key) const;
    [[nodiscard]] Value required(std::string_view key) const;
    [[nodiscard]] Value extension(std::string_view name) const { return (*this)["extensions"][name]; }
    [[nodiscard]] std::vector<std::pair<std::string_view, Value>> members() const;

    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] Value at(std::size_t index) const;
    [[nodiscard]] std::vector<Value> items() const;

    // These give the fallback for a value that is lacking.
    [[nodiscard]] std::uint32_t integer(std::uint32_t fallback = 0) const;
    [[nodiscard]] float number(float fallback = 0) const;
    [[nodiscard]] std::string_view text(std::string_view fallback = {}) const;
    [[nodiscard]] bool flag() const;
    /// A glm vector.
    template <class Vector>
    [[nodiscard]] Vector vector(Vector fallback) const {
        const std::vector<float> given = numbers(Vector::length());
        for (std::size_t i = 0; i < given.size(); ++i) fallback[static_cast<int>(i)] = given[i];
        return fallback;
    }
    /// Exactly `count`, or none if the value is lacking.
    [[nodiscard]] std::vector<float> numbers(std::size_t count) const;

    /// An index into a list of `count` things, which errors call `plural`.
    [[nodiscard]] std::uint32_t index(std::size_t count, std::string_view plural) const;
    /// The member "name", if that is text.
    [[nodiscard]] std::string name() const;

    /// The row of a table whose `key` is `given`, which was read from this value.
    template <class Table, class Key>
    [[nodiscard]] const auto& one_of(const Table& table, const Key& given) const {
        const auto row = std::ranges::find(table, given, &Table::value_type::key);
        if (row != table.end()) return *row;
        reject("must be one of {}", join(table, [](const auto& known) { return fmt::to_string(known.key); }));
    }

    /// Throws an error that names the file and this value's place in it.
    [[noreturn]] void raise(ErrorCode code, std::string_view message) const;
    template <class... Args>
    [[noreturn]] void reject(fmt::format_string<Args...> text, Args&&... args) const {
        raise(ErrorCode::file, fmt::format(text, std::forward<Args>(args)...));
    }

private:
    const Json* file_ = nullptr;
    const nlohmann::json* value_ = nullptr;
};

class Json {
public:
    /// `name` is the file's, for errors.
    Json(std::string_view text, std::string name);
    Json(const Json&) = delete;
    Json& operator=(const Json&) = delete;
    ~Json();

    [[nodiscard]] Value root() const { return {this, root_.get()}; }
    /// Such as "scene.gltf: meshes[2].primitives[0]". It searches the whole file, so it is for errors.
    [[nodiscard]] std::string place_of(const nlohmann::json* value) const;

private:
    std::string name_;
    std::unique_ptr<nlohmann::json> root_;
};

/// A file's own text, made short enough for a message.
std::string shortened(std::string_view text);

}  // namespace texelink::gltf
