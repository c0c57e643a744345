#include "scene/gltf/json.hpp"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

namespace texelink::gltf {
namespace {

using nlohmann::json;

constexpr int max_depth = 256;

/// The library's own way to watch the depth, a callback, takes quadratic time over an array of objects.
bool is_too_deep(std::string_view text) {
    std::ptrdiff_t depth = 0;
    bool quoted = false;
    for (std::size_t i = 0; i < text.size() && depth <= max_depth; ++i) {
        const char c = text[i];
        if (c == '"') {
            quoted = !quoted;
        } else if (quoted) {
            if (c == '\\') ++i;
        } else if (c == '[' || c == '{') {
            ++depth;
        } else if (c == ']' || c == '}') {
            --depth;
        }
    }
    return depth > max_depth;
}

/// The library's message, without its number and without the token that it quotes, which may be a whole buffer.
std::string reason_of(const json::exception& error) {
    std::string_view text = error.what();
    text.remove_prefix(text.find(' ') + 1);
    return shortened(text.substr(0, text.find("; last read")));
}

/// Puts the steps from `from` down to `wanted` before `path`. False if it is not there.
bool find_path(const json& from, const json* wanted, std::string& path) {  // NOLINT(misc-no-recursion): to max_depth.
    if (&from == wanted) return true;
    if (!from.is_structured()) return false;
    for (auto item = from.begin(); item != from.end(); ++item) {
        if (!find_path(*item, wanted, path)) continue;
        if (from.is_array()) {
            path = fmt::format("[{}]{}", item - from.begin(), path);
        } else {
            path = fmt::format(".{}{}", shortened(item.key()), path);
        }
        return true;
    }
    return false;
}

}  // namespace

std::string shortened(std::string_view text) {
    constexpr std::size_t longest = 200;
    return text.size() <= longest ? std::string(text) : fmt::format("{}...", text.substr(0, longest));
}

Json::Json(std::string_view text, std::string name) : name_(std::move(name)) {
    if (is_too_deep(text)) fail(ErrorCode::file, "{}: the JSON is nested beyond the limit of {}", name_, max_depth);
    try {
        root_ = std::make_unique<json>(json::parse(text));
    } catch (const json::exception& error) {
        fail(ErrorCode::file, "{}: bad JSON: {}", name_, reason_of(error));
    }
}

Json::~Json() = default;

std::string Json::place_of(const json* value) const {
    std::string path;
    find_path(*root_, value, path);
    return path.empty() ? name_ : fmt::format("{}: {}", name_, path.substr(1));
}

void Value::raise(ErrorCode code, std::string_view message) const {
    fail(code, "{}: {}", file_->place_of(value_), message);
}

Value Value::operator[](std::string_view key) const {
    if (value_ == nullptr) return *this;
    if (!value_->is_object()) reject("must be an object");
    const auto found = value_->find(key);
    return {file_, found == value_->end() || found->is_null() ? nullptr : &*found};
}

Value Value::required(std::string_view key) const {
    const Value member = (*this)[key];
    if (!member) reject("\"{}\" is missing", key);
    return member;
}

std::vector<std::pair<std::string_view, Value>> Value::members() const {
    std::vector<std::pair<std::string_view, Value>> result;
    if (value_ == nullptr) return result;
    if (!value_->is_object()) reject("must be an object");
    for (const auto& [key, member] : value_->get_ref<const json::object_t&>()) {
        if (!member.is_null()) result.emplace_back(key, Value(file_, &member));
    }
    return result;
}

std::size_t Value::size() const {
    if (value_ == nullptr) return 0;
    if (!value_->is_array()) reject("must be an array");
    return value_->size();
}

Value Value::at(std::size_t index) const { return {file_, &value_->at(index)}; }

std::vector<Value> Value::items() const {
    std::vector<Value> result(size());
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = at(i);
    return result;
}

std::uint32_t Value::integer(std::uint32_t fallback) const {
    if (value_ == nullptr) return fallback;
    constexpr std::uint32_t largest = std::numeric_limits<std::uint32_t>::max();
    const double given = value_->is_number() ? value_->get<double>() : -1;
    if (given < 0 || given > largest || given != std::floor(given))
        reject("must be a whole number from 0 to {}", largest);
    return static_cast<std::uint32_t>(given);
}

float Value::number(float fallback) const {
    if (value_ == nullptr) return fallback;
    if (!value_->is_number()) reject("must be a number");
    // The largest float, which stands for "no limit", is often written rounded up.
    constexpr double largest = std::numeric_limits<float>::max();
    const auto given = value_->get<double>();
    if (std::abs(given) > largest * 1.001) reject("{} is too large for a 32-bit float", given);
    return static_cast<float>(std::clamp(given, -largest, largest));
}

std::string_view Value::text(std::string_view fallback) const {
    if (value_ == nullptr) return fallback;
    if (!value_->is_string()) reject("must be a string");
    return value_->get_ref<const std::string&>();
}

bool Value::flag() const {
    if (value_ == nullptr) return false;
    if (!value_->is_boolean()) reject("must be true or false");
    return value_->get<bool>();
}

std::vector<float> Value::numbers(std::size_t count) const {
    if (value_ == nullptr) return {};
    if (size() != count) reject("has {} numbers in place of {}", size(), count);
    std::vector<float> result(count);
    for (std::size_t i = 0; i < count; ++i) result[i] = at(i).number();
    return result;
}

std::uint32_t Value::index(std::size_t count, std::string_view plural) const {
    const std::uint32_t given = integer();
    if (given >= count) reject("is {}, but there are {} {}", given, count, plural);
    return given;
}

std::string Value::name() const {
    const Value given = (*this)["name"];
    return given && given.value_->is_string() ? std::string(given.text()) : std::string();
}

}  // namespace texelink::gltf
