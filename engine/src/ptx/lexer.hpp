#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ptx/module.hpp"

namespace texelink::ptx {

struct Token {
    enum class Kind : std::uint8_t { end, word, directive, number, string, symbol, note };

    Kind kind = Kind::end;
    std::string_view text;  ///< Without a directive's dot, a string's quotes or a note's prefix.
    std::uint32_t line = 1;
};

Operand negative_of(Operand literal);

/// Reads tokens with one of look-ahead. A copy remembers a position.
class Lexer {
public:
    Lexer(std::string_view text, std::string_view name);

    [[nodiscard]] const Token& peek() const { return token_; }
    [[nodiscard]] bool at(Token::Kind kind) const { return token_.kind == kind; }
    [[nodiscard]] bool at(char symbol) const { return at(Token::Kind::symbol) && token_.text[0] == symbol; }
    Token next();

    bool accept(char symbol);
    bool accept_directive(std::string_view name);
    void expect(char symbol);
    std::string_view expect(Token::Kind kind, std::string_view what);

    /// A literal, with its sign.
    Operand number();
    std::uint64_t integer();

    /// Passes over the rest of `line`.
    void skip_line(std::uint32_t line);
    /// Passes over `{ ... }`.
    void skip_braces();

    /// About what has been read. The next token may be lines further on.
    [[noreturn]] void error(std::string_view message) const;
    /// About the next token.
    [[noreturn]] void expected(std::string_view what) const;

private:
    void skip_blanks();
    std::size_t name_end(std::size_t from) const;
    std::size_t number_end() const;
    void scan();
    [[noreturn]] void error_at(std::uint32_t line, std::string_view message) const;

    std::string_view rest_;
    std::string_view name_;
    std::uint32_t line_ = 1;
    std::uint32_t last_read_line_ = 1;
    Token token_;
};

}  // namespace texelink::ptx
