#pragma once

#include <algorithm>
#include <charconv>
#include <span>
#include <string_view>

#include "base/bits.hpp"
#include "base/fail.hpp"

namespace texelink::io {

inline std::string_view as_text(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A file's own text, made short and safe for a message.
inline std::string printable(std::string_view text) {
    constexpr std::size_t longest = 40;
    std::string shown(text.substr(0, longest));
    for (char& c : shown) {
        if (c < ' ' || c > '~') c = '?';
    }
    return shown;
}

constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// Takes bytes from the front of a file, and throws where there are too few.
class ByteReader {
public:
    /// `type` names the file type in errors.
    ByteReader(std::span<const std::byte> bytes, std::string_view type) : rest_(bytes), type_(type) {}

    template <class... Args>
    [[noreturn]] void reject(fmt::format_string<Args...> text, Args&&... args) const {
        fail(ErrorCode::file, "bad {}: {}", type_, fmt::format(text, std::forward<Args>(args)...));
    }

    void require(std::uint64_t count) const {
        if (count > rest_.size()) reject("the file ends too early, by {} bytes or more", count - rest_.size());
    }

    std::span<const std::byte> take(std::uint64_t count) {
        require(count);
        const std::span<const std::byte> taken = rest_.first(count);
        rest_ = rest_.subspan(count);
        return taken;
    }

    /// Little-endian.
    template <class T>
    T read() {
        return read_bytes<T>(take(sizeof(T)).data());
    }

    /// Takes `text` if it comes next.
    bool accept(std::string_view text) {
        const bool found = rest().starts_with(text);
        if (found) take(text.size());
        return found;
    }

    template <class Predicate>
    std::string_view take_while(Predicate holds) {
        const std::string_view text = rest();
        std::size_t count = 0;
        while (count < text.size() && holds(text[count])) ++count;
        return as_text(take(count));
    }

    /// Takes `end` too, but does not return it.
    std::string_view take_until(char end) {
        const std::string_view text = take_while([end](char c) { return c != end; });
        take(1);
        return text;
    }

    /// All of `text` as a number.
    template <class T>
    [[nodiscard]] T number(std::string_view text, std::string_view what) const {
        T value{};
        const char* end = std::to_address(text.end());
        const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
        if (error == std::errc::result_out_of_range) reject("{} {} is beyond the limit", what, printable(text));
        if (error != std::errc() || stop != end) reject("'{}' is not a valid {}", printable(text), what);
        return value;
    }

    [[nodiscard]] std::string_view rest() const { return as_text(rest_); }

    /// For Decoded::loss, once the image has been taken. Empty if only blanks are left.
    [[nodiscard]] std::string unread() const {
        if (std::ranges::all_of(rest(), is_space)) return {};
        return fmt::format("only the first image is read, and {} more bytes follow it", rest_.size());
    }

private:
    std::span<const std::byte> rest_;
    std::string_view type_;
};

}  // namespace texelink::io
