#include "texelink/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace texelink {
namespace {

/// A row of the Unicode standard's table of well-formed UTF-8. Any bytes after the second are 80 to BF.
struct Sequence {
    unsigned char first_from, first_to, second_from, second_to;
    std::size_t length;
};

// C2 80 to C2 9F are left out, being controls.
constexpr auto sequences = std::to_array<Sequence>({
    {0xc2, 0xc2, 0xa0, 0xbf, 2},
    {0xc3, 0xdf, 0x80, 0xbf, 2},
    {0xe0, 0xe0, 0xa0, 0xbf, 3},
    {0xe1, 0xec, 0x80, 0xbf, 3},
    {0xed, 0xed, 0x80, 0x9f, 3},
    {0xee, 0xef, 0x80, 0xbf, 3},
    {0xf0, 0xf0, 0x90, 0xbf, 4},
    {0xf1, 0xf3, 0x80, 0xbf, 4},
    {0xf4, 0xf4, 0x80, 0x8f, 4},
});

bool within(char c, unsigned char from, unsigned char to) {
    return static_cast<unsigned char>(c) >= from && static_cast<unsigned char>(c) <= to;
}

/// The bytes of the first character, or 0 if it is not fit to show.
std::size_t harmless_length(std::string_view text) {
    if (within(text[0], ' ', '~') || text[0] == '\n' || text[0] == '\t') return 1;
    const auto continues = [](char c) { return within(c, 0x80, 0xbf); };
    for (const auto& [first_from, first_to, second_from, second_to, length] : sequences) {
        if (text.size() >= length && within(text[0], first_from, first_to) && within(text[1], second_from, second_to))
            return std::ranges::all_of(text.substr(2, length - 2), continues) ? length : 0;
    }
    return 0;
}

}  // namespace

std::string escape_controls(std::string_view text) {
    std::string shown;
    while (!text.empty()) {
        // A compiler quotes a source line with its ending.
        if (text.starts_with("\r\n")) text.remove_prefix(1);
        const std::size_t length = harmless_length(text);
        shown += text.substr(0, length);
        if (length == 0) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return shown;
}

}  // namespace texelink
