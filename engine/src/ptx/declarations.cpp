#include "ptx/declarations.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "ptx/constants.hpp"

namespace texelink::ptx {
namespace {

void parse_settings(Lexer& lexer, Variable& variable) {
    lexer.expect('{');
    do {
        const std::string key(lexer.expect(Token::Kind::word, "a setting"));
        lexer.expect('=');
        variable.settings[key] = lexer.next().text;
    } while (lexer.accept(','));
    lexer.expect('}');
}

void parse_element(Lexer& lexer, Variable& variable) {
    const std::size_t offset = variable.initial.size();
    const std::size_t size = variable.type.bytes();
    variable.initial.resize(offset + size);
    // A packed struct has an address a byte at a time, as in 0xff00(name).
    std::optional<std::uint64_t> mask;
    if (!lexer.at(Token::Kind::word)) {
        const Operand number = parse_constant(lexer);
        const std::uint64_t bits = literal_bits(number, variable.type);
        if (!lexer.accept('(')) {
            std::memcpy(&variable.initial[offset], &bits, std::min(size, sizeof bits));
            return;
        }
        mask = number.bits;
    }
    Variable::Pointer pointer{.offset = offset, .target = std::string(lexer.expect(Token::Kind::word, "a name"))};
    if (pointer.target == "generic" && lexer.accept('(')) {
        pointer.target = lexer.expect(Token::Kind::word, "a variable");
        lexer.expect(')');
    }
    if (lexer.accept('+')) pointer.addend = lexer.integer();
    if (mask) {
        lexer.expect(')');
        pointer.size = 1;
        pointer.shift = std::countr_zero(*mask) % 64;
    } else if (size != 8) {
        lexer.error("an address needs a 64-bit element");
    }
    variable.pointers.push_back(std::move(pointer));
}

// Nested braces are flattened.
void parse_initializer(Lexer& lexer, Variable& variable) {
    std::size_t depth = 0;
    do {
        while (lexer.accept('{')) ++depth;
        if (!lexer.at('}')) parse_element(lexer, variable);
        while (depth > 0 && lexer.accept('}')) --depth;
        if (depth > 0) lexer.expect(',');
    } while (depth > 0);
    if (variable.size == 0) variable.size = variable.initial.size();
    if (variable.initial.size() > variable.size) lexer.error(fmt::format("too many values for '{}'", variable.name));
}

std::size_t element_bytes(const Variable& variable) { return std::size_t{variable.width} * variable.type.bytes(); }

void parse_declarator(Lexer& lexer, Variable& variable) {
    variable.name = lexer.expect(Token::Kind::word, "a name");
    variable.size = element_bytes(variable);
    while (lexer.accept('[')) {
        const std::uint64_t count = lexer.at(']') ? 0 : parse_integer(lexer);
        if (count > max_variable_bytes || count * variable.size > max_variable_bytes) {
            lexer.error(fmt::format("'{}' is larger than the limit of 1 GiB", variable.name));
        }
        variable.size *= count;
        lexer.expect(']');
    }
    if (!lexer.accept('=')) return;
    if (variable.type.is_reference()) {
        parse_settings(lexer, variable);
    } else {
        parse_initializer(lexer, variable);
    }
}

}  // namespace

void skip_attribute(Lexer& lexer) {
    lexer.expect('(');
    for (std::size_t depth = 1; depth > 0; lexer.next()) {
        if (lexer.at(Token::Kind::end)) lexer.expected("')'");
        if (lexer.at('(')) ++depth;
        if (lexer.at(')')) --depth;
    }
}

Variable parse_variable(Lexer& lexer, Space space) {
    Variable variable{.name = {}, .space = space};
    bool pointee = false;  // After .ptr, the space and alignment are those of what is pointed to.
    while (lexer.at(Token::Kind::directive)) {
        const std::string_view name = lexer.peek().text;
        if (lexer.accept_directive("align")) {
            const std::uint64_t alignment = lexer.integer();
            constexpr std::uint64_t max_alignment = 4096;
            if (!std::has_single_bit(alignment) || alignment > max_alignment) lexer.error("bad alignment");
            if (!pointee) variable.alignment = alignment;
            continue;
        }
        if (lexer.accept_directive("attribute")) {
            skip_attribute(lexer);
            continue;
        }
        if (const std::optional<Type> type = type_named(name)) {
            variable.type = *type;
        } else if (name == "v2" || name == "v4") {
            variable.width = name == "v2" ? 2 : 4;
        } else if (name == "ptr") {
            pointee = true;
        } else if (!pointee || !space_named(name)) {
            lexer.expected("a type");
        }
        lexer.next();
    }
    if (variable.type.bits == 0) lexer.expected("a type");
    variable.alignment = std::max(variable.alignment, element_bytes(variable));
    parse_declarator(lexer, variable);
    return variable;
}

Variable parse_variable_like(Lexer& lexer, const Variable& first) {
    Variable variable{
        .name = {}, .space = first.space, .type = first.type, .alignment = first.alignment, .width = first.width};
    parse_declarator(lexer, variable);
    return variable;
}

std::uint64_t literal_bits(const Operand& literal, Type type) {
    using Kind = Operand::Kind;
    const auto integer = static_cast<std::int64_t>(literal.bits);
    if (type == f32 && literal.kind == Kind::integer) return std::bit_cast<std::uint32_t>(static_cast<float>(integer));
    if (type == f64 && literal.kind == Kind::integer) return std::bit_cast<std::uint64_t>(static_cast<double>(integer));
    if ((type == f32 || type == b32) && literal.kind == Kind::float64) {
        const auto value = std::bit_cast<double>(literal.bits);
        return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    }
    if (type == f64 && literal.kind == Kind::float32) {
        const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(literal.bits));
        return std::bit_cast<std::uint64_t>(static_cast<double>(value));
    }
    return literal.bits;
}

}  // namespace texelink::ptx
