#include "scene/gltf/uri.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "io/byte_reader.hpp"

namespace texelink::gltf {
namespace {

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return result;
}

/// A percent sign that two hexadecimal digits do not follow stands for itself.
std::string unescaped(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
        result += text.substr(0, at);
        text.remove_prefix(at + 1);
        unsigned char code = 0;
        const char* digits = text.data();
        const bool escape = text.size() >= 2 && std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
        result += escape ? static_cast<char>(code) : '%';
        if (escape) text.remove_prefix(2);
    }
    return result += text;
}

constexpr std::uint8_t no_digit = 0xff;
constexpr auto base64_digits = [] {
    constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<std::uint8_t, 256> digits{};
    digits.fill(no_digit);
    for (std::size_t i = 0; i < alphabet.size(); ++i)
        digits[static_cast<unsigned char>(alphabet[i])] = static_cast<std::uint8_t>(i);
    digits['-'] = digits['+'];
    digits['_'] = digits['/'];
    return digits;
}();

/// Either alphabet, with or without padding and line breaks.
std::string decode_base64(std::string_view text) {
    text = text.substr(0, text.find_last_not_of("= \t\r\n") + 1);
    std::string result;
    result.reserve(text.size() / 4 * 3 + 2);
    std::uint32_t bits = 0;
    int count = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::uint8_t digit = base64_digits[static_cast<unsigned char>(text[i])];
        if (digit == no_digit && io::is_space(text[i])) continue;
        if (digit == no_digit) fail(ErrorCode::file, "character {} of the data is not base64", i + 1);
        bits = bits << 6 | digit;
        count += 6;
        if (count < 8) continue;
        count -= 8;
        result += static_cast<char>(bits >> count & 0xff);
    }
    return result;
}

/// What follows "file:", without the name of this machine.
std::string_view local_path(std::string_view rest) {
    if (!rest.starts_with("//")) return rest;
    const std::size_t path = std::min(rest.find('/', 2), rest.size());
    const std::string host = lower_case(rest.substr(2, path - 2));
    if (!host.empty() && host != "localhost") fail(ErrorCode::file, "a file on another host is not read");
    return rest.substr(path);
}

}  // namespace

std::string scheme_of(std::string_view uri) {
    constexpr std::size_t longest = 32;
    const std::string start = lower_case(uri.substr(0, longest));
    const std::size_t end = start.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.");
    const bool found = end != std::string::npos && end > 1 && start[end] == ':';
    return found ? start.substr(0, end) : "";
}

std::string decode_data_uri(std::string_view uri) {
    const std::size_t comma = uri.find(',');
    if (comma == std::string_view::npos) fail(ErrorCode::file, "a data URI needs a comma before its data");
    const std::string data = unescaped(uri.substr(comma + 1));
    return lower_case(uri.substr(0, comma)).ends_with(";base64") ? decode_base64(data) : data;
}

std::vector<std::string> paths_of(std::string_view uri) {
    constexpr std::size_t longest = 16'384;
    if (uri.size() > longest) fail(ErrorCode::file, "a file's name may have {} bytes at most", longest);
    if (scheme_of(uri) == "file") uri = local_path(uri.substr(uri.find(':') + 1));
    std::vector<std::string> paths{unescaped(uri), std::string(uri), unescaped(uri.substr(0, uri.find_first_of("?#")))};
    for (std::size_t i = 0, count = paths.size(); i < count; ++i) {
        std::string slashed = paths[i];
        std::ranges::replace(slashed, '\\', '/');
        paths.push_back(std::move(slashed));
    }
    // The system would take a zero for the name's end.
    std::erase_if(paths, [](const std::string& path) { return path.empty() || path.find('\0') != std::string::npos; });
    return paths;
}

}  // namespace texelink::gltf
