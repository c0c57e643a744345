#include "ptx/lexer.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/fail.hpp"
#include "base/source_text.hpp"

namespace texelink::ptx {
namespace {

constexpr std::string_view note_prefix = "// texelink: ";

/// Right for letters, and makes a letter of nothing else.
char lower_case(char letter) { return static_cast<char>(letter | ('a' ^ 'A')); }
bool is_letter(char c) { return lower_case(c) >= 'a' && lower_case(c) <= 'z'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name(char c) { return is_digit(c) || is_letter(c) || c == '_' || c == '$'; }
char radix_letter(std::string_view text) { return text.size() > 2 && text[0] == '0' ? lower_case(text[1]) : '\0'; }

template <class T, class... Base>
bool parse_whole(std::string_view text, T& value, Base... base) {
    const char* last = std::to_address(text.end());
    const auto [end, status] = std::from_chars(std::to_address(text.begin()), last, value, base...);
    return status == std::errc{} && end == last;
}

bool parse_unsigned(std::string_view text, char radix, std::uint64_t& value) {
    if (text.ends_with('U')) text.remove_suffix(1);
    if (radix == 'x') return parse_whole(text.substr(2), value, 16);
    if (radix == 'b') return parse_whole(text.substr(2), value, 2);
    return parse_whole(text, value, text[0] == '0' ? 8 : 10);
}

std::optional<Operand> literal(std::string_view text) {
    Operand result{.kind = Operand::Kind::integer};
    const char radix = radix_letter(text);
    bool good = false;
    if (radix == 'f' || radix == 'd') {
        result.kind = radix == 'f' ? Operand::Kind::float32 : Operand::Kind::float64;
        const std::string_view digits = text.substr(2);
        const std::size_t expected = radix == 'f' ? 8 : 16;
        good = digits.size() == expected && parse_whole(digits, result.bits, 16);
    } else if (radix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
        double value = 0;
        good = parse_whole(text, value);
        result = {.kind = Operand::Kind::float64, .bits = std::bit_cast<std::uint64_t>(value)};
    } else {
        good = parse_unsigned(text, radix, result.bits);
    }
    return good ? std::optional(result) : std::nullopt;
}

}  // namespace

Operand negative_of(Operand literal) {
    if (literal.kind == Operand::Kind::integer) {
        literal.bits = 0 - literal.bits;
    } else {
        literal.bits ^= 1ULL << (literal.kind == Operand::Kind::float32 ? 31 : 63);
    }
    return literal;
}

Lexer::Lexer(std::string_view text, std::string_view name) : rest_(source_text(text, name)), name_(name) {
    while (rest_.ends_with('\0')) rest_.remove_suffix(1);
    scan();
}

void Lexer::skip_blanks() {
    while (!rest_.empty() && !rest_.starts_with(note_prefix)) {
        std::size_t length = 1;
        if (rest_.starts_with("//")) {
            length = std::min(rest_.find('\n'), rest_.size());
        } else if (rest_.starts_with("/*")) {
            length = rest_.find("*/", 2);
            if (length == std::string_view::npos) error_at(line_, "this comment never ends");
            length += 2;
        } else if (std::string_view(" \t\r\n\f\v").find(rest_[0]) == std::string_view::npos) {
            return;
        }
        line_ += static_cast<std::uint32_t>(std::ranges::count(rest_.substr(0, length), '\n'));
        rest_.remove_prefix(length);
    }
}

std::size_t Lexer::name_end(std::size_t from) const {
    while (from < rest_.size()) {
        if (rest_.substr(from, 2) == "::") {
            from += 2;
        } else if (is_name(rest_[from])) {
            ++from;
        } else {
            break;
        }
    }
    return from;
}

std::size_t Lexer::number_end() const {
    const char radix = radix_letter(rest_);
    const bool decimal = radix != 'x' && radix != 'f' && radix != 'd';
    std::size_t end = 1;
    for (; end < rest_.size(); ++end) {
        const char c = rest_[end];
        const bool exponent_sign = (c == '-' || c == '+') && lower_case(rest_[end - 1]) == 'e';
        if (!is_name(c) && !(decimal && (c == '.' || exponent_sign))) break;
    }
    return end;
}

void Lexer::scan() {
    last_read_line_ = token_.line;
    skip_blanks();
    const auto take = [&](Token::Kind kind, std::size_t begin, std::size_t end, std::size_t closing = 0) {
        token_.kind = kind;
        token_.text = rest_.substr(begin, end - begin);
        rest_.remove_prefix(end + closing);
    };
    token_.line = line_;
    const char first = rest_.empty() ? '\0' : rest_[0];
    if (rest_.empty()) {
        take(Token::Kind::end, 0, 0);
    } else if (rest_.starts_with(note_prefix)) {
        take(Token::Kind::note, note_prefix.size(), std::min(rest_.find('\n'), rest_.size()));
    } else if (is_digit(first)) {
        take(Token::Kind::number, 0, number_end());
    } else if (is_name(first) || first == '%') {
        take(Token::Kind::word, 0, name_end(1));
    } else if (first == '.') {
        take(Token::Kind::directive, 1, name_end(1));
    } else if (first == '"') {
        const std::size_t end = rest_.find_first_of("\"\n", 1);
        if (end == std::string_view::npos || rest_[end] != '"') error_at(line_, "this string never ends");
        take(Token::Kind::string, 1, end, 1);
    } else if (first > ' ' && first < '\x7f') {
        take(Token::Kind::symbol, 0, 1);
    } else {
        error_at(line_, fmt::format("byte 0x{:02x} cannot stand in PTX text", static_cast<unsigned char>(first)));
    }
}

Token Lexer::next() {
    const Token token = token_;
    scan();
    return token;
}

bool Lexer::accept(char symbol) {
    if (!at(symbol)) return false;
    scan();
    return true;
}

bool Lexer::accept_directive(std::string_view name) {
    if (!at(Token::Kind::directive) || token_.text != name) return false;
    scan();
    return true;
}

void Lexer::expect(char symbol) {
    if (!accept(symbol)) expected(fmt::format("'{}'", symbol));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
    if (!at(kind)) expected(what);
    return next().text;
}

Operand Lexer::number() {
    const bool negative = accept('-');
    const std::optional<Operand> result = at(Token::Kind::number) ? literal(token_.text) : std::nullopt;
    if (!result) expected("a number");
    scan();
    return negative ? negative_of(*result) : *result;
}

std::uint64_t Lexer::integer() {
    const Operand value = number();
    if (value.kind != Operand::Kind::integer) error("expected an integer, found a fraction");
    return value.bits;
}

void Lexer::skip_line(std::uint32_t line) {
    while (token_.line == line && !at(Token::Kind::end)) scan();
}

void Lexer::skip_braces() {
    expect('{');
    for (std::size_t depth = 1; depth > 0; scan()) {
        if (at(Token::Kind::end)) expected("'}'");
        if (at('{')) ++depth;
        if (at('}')) --depth;
    }
}

void Lexer::error_at(std::uint32_t line, std::string_view message) const {
    fail(ErrorCode::kernel_source, "{}:{}: {}", name_, line, message);
}

void Lexer::error(std::string_view message) const { error_at(last_read_line_, message); }

void Lexer::expected(std::string_view what) const {
    if (at(Token::Kind::end)) error(fmt::format("expected {}, but the text ends", what));
    error_at(token_.line, fmt::format("expected {}, found '{}{}'", what, at(Token::Kind::directive) ? "." : "",
                                      token_.text.substr(0, 60)));
}

}  // namespace texelink::ptx
