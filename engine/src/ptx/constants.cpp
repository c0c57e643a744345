#include "ptx/constants.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace texelink::ptx {
namespace {

using Kind = Operand::Kind;
using Bits = std::uint64_t;

constexpr int max_depth = 64;

struct Operator {
    char symbol;  ///< A shift has it twice.
    int precedence;
    Bits (*on_integers)(Bits, Bits);
    double (*on_floats)(double, double) = nullptr;
};

// clang-format off
constexpr auto operators = std::to_array<Operator>({
    {'|', 1, [](Bits a, Bits b) { return a | b; }},
    {'^', 2, [](Bits a, Bits b) { return a ^ b; }},
    {'&', 3, [](Bits a, Bits b) { return a & b; }},
    {'<', 4, [](Bits a, Bits b) { return a << b; }},
    {'>', 4, [](Bits a, Bits b) { return a >> b; }},
    {'+', 5, [](Bits a, Bits b) { return a + b; }, [](double a, double b) { return a + b; }},
    {'-', 5, [](Bits a, Bits b) { return a - b; }, [](double a, double b) { return a - b; }},
    {'*', 6, [](Bits a, Bits b) { return a * b; }, [](double a, double b) { return a * b; }},
    {'/', 6, [](Bits a, Bits b) { return a / b; }, [](double a, double b) { return a / b; }},
});
// clang-format on

bool is_shift(const Operator& op) { return op.symbol == '<' || op.symbol == '>'; }
bool at_warp_size(const Lexer& lexer) { return lexer.at(Token::Kind::word) && lexer.peek().text == "WARP_SZ"; }

Operand apply(const Lexer& lexer, const Operator& op, const Operand& a, const Operand& b) {
    if (a.kind == Kind::float64 && b.kind == Kind::float64 && op.on_floats != nullptr) {
        const double value = op.on_floats(std::bit_cast<double>(a.bits), std::bit_cast<double>(b.bits));
        return {.kind = Kind::float64, .bits = std::bit_cast<Bits>(value)};
    }
    if (a.kind != Kind::integer || b.kind != Kind::integer) lexer.error("this operator needs two integers");
    if (op.symbol == '/' && b.bits == 0) lexer.error("a constant is divided by zero");
    if (is_shift(op) && b.bits >= 64) lexer.error("a constant is shifted by 64 bits or more");
    // These two alone depend on whether a constant is signed, which is not followed.
    if ((op.symbol == '/' || op.symbol == '>') && (a.bits | b.bits) >> 63 != 0)
        lexer.error("a negative constant cannot be divided or shifted right here; write the result");
    return {.kind = Kind::integer, .bits = op.on_integers(a.bits, b.bits)};
}

// NOLINTBEGIN(misc-no-recursion): bounded by max_depth.
Operand expression(Lexer& lexer, int least_precedence, int depth);

Operand term(Lexer& lexer, int depth) {
    if (depth > max_depth) lexer.error("a constant nests too deeply");
    if (at_warp_size(lexer)) {
        lexer.next();
        return {.kind = Kind::integer, .bits = 32};
    }
    if (lexer.accept('(')) {
        Operand inner = expression(lexer, 0, depth + 1);
        lexer.expect(')');
        return inner;
    }
    if (lexer.accept('+')) return term(lexer, depth + 1);
    if (lexer.accept('-')) return negative_of(term(lexer, depth + 1));
    if (!lexer.accept('~')) return lexer.number();
    Operand operand = term(lexer, depth + 1);
    if (operand.kind != Kind::integer) lexer.error("~ needs an integer");
    operand.bits = ~operand.bits;
    return operand;
}

Operand expression(Lexer& lexer, int least_precedence, int depth) {
    Operand value = term(lexer, depth);
    while (true) {
        const auto* op = std::ranges::find_if(operators, [&](const Operator& one) { return lexer.at(one.symbol); });
        if (op == operators.end() || op->precedence < least_precedence) return value;
        lexer.next();
        if (is_shift(*op)) lexer.expect(op->symbol);
        const Operand right = expression(lexer, op->precedence + 1, depth + 1);
        value = apply(lexer, *op, value, right);
    }
}
// NOLINTEND(misc-no-recursion)

}  // namespace

bool at_constant(const Lexer& lexer) {
    Lexer ahead = lexer;
    ahead.accept('-');
    return ahead.at(Token::Kind::number) || ahead.at('(') || ahead.at('+') || ahead.at('~') || at_warp_size(ahead);
}

Operand parse_constant(Lexer& lexer) { return expression(lexer, 0, 0); }

std::uint64_t parse_integer(Lexer& lexer) {
    const Operand value = parse_constant(lexer);
    if (value.kind != Kind::integer) lexer.error("expected an integer, found a fraction");
    return value.bits;
}

}  // namespace texelink::ptx
