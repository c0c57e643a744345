// The statements of one function.

#include <fmt/format.h>

#include <charconv>
#include <sstream>
#include <utility>

#include "ptx/constants.hpp"
#include "ptx/declarations.hpp"

namespace texelink::ptx {
namespace {

constexpr std::size_t max_scope_depth = 256;
constexpr std::uint64_t max_registers = 1U << 22;
constexpr int max_operand_depth = 4;

class BodyParser {
public:
    BodyParser(Lexer& lexer, const NameIndex& globals, Function& function)
        : lexer_(lexer), globals_(globals), function_(function) {}

    void run() {
        lexer_.expect('{');
        open_scope();
        for (std::uint32_t i = 0; i < function_.variables.size(); ++i) name_variable(i);
        while (!scopes_.empty()) statement();
    }

private:
    struct Range {
        Type type;
        int width = 1;
        std::uint64_t count = 0;
    };

    struct Scope {
        std::size_t first_instruction = 0;
        std::map<std::string, Operand, std::less<>> names{};
        std::map<std::string, Range, std::less<>> ranges{};  ///< `%r<100>`; a member gets its number on first use.
        std::map<std::string, Operand, std::less<>> labels{};
    };

    void open_scope() {
        if (scopes_.size() >= max_scope_depth) lexer_.error("scopes nest more than 256 deep");
        scopes_.push_back({.first_instruction = function_.instructions.size()});
    }

    // Labels may be used before they are defined, so they are resolved when their scope ends.
    void resolve_labels(Operand& operand) const {
        if (operand.kind == Operand::Kind::name) {
            const auto found = scopes_.back().labels.find(operand.name);
            if (found != scopes_.back().labels.end()) operand = found->second;
        }
        if (operand.kind != Operand::Kind::targets) return;
        for (Operand& target : operand.items) {
            const auto found = scopes_.back().labels.find(target.name);
            if (found != scopes_.back().labels.end() && found->second.kind == Operand::Kind::label)
                target = found->second;
        }
    }

    void close_scope() {
        if (!scopes_.back().labels.empty()) {
            for (std::size_t i = scopes_.back().first_instruction; i < function_.instructions.size(); ++i) {
                for (Operand& operand : function_.instructions[i].operands) resolve_labels(operand);
            }
        }
        scopes_.pop_back();
    }

    void statement() {
        if (lexer_.accept('{')) {
            open_scope();
        } else if (lexer_.accept('}')) {
            close_scope();
        } else if (lexer_.at(Token::Kind::note)) {
            note(lexer_.next().text);
        } else if (lexer_.at(Token::Kind::directive)) {
            directive();
        } else if (!lexer_.accept(';')) {
            instruction_or_label();
        }
    }

    void note(std::string_view text) {
        std::istringstream fields{std::string(text)};
        std::string kind;
        std::string reg;
        int geometry = 0;
        int element = 0;
        int format = 0;
        if (!(fields >> kind >> geometry >> element >> format >> reg)) return;
        const Operand operand = resolve(reg);
        const bool known_geometry = geometry >= 0 && geometry <= static_cast<int>(Geometry::buffer);
        const bool known_element = element >= 0 && element <= static_cast<int>(Element::s32);
        if (operand.kind != Operand::Kind::reg || !known_geometry || !known_element) return;
        const HandleSignature signature{.surface = kind == "surface",
                                        .geometry = static_cast<Geometry>(geometry),
                                        .element = static_cast<Element>(element),
                                        .format = static_cast<Format>(format)};
        function_.notes.push_back({operand.index, signature});
    }

    void directive() {
        const Token token = lexer_.peek();
        if (lexer_.accept_directive("loc")) {
            source_location(token.line);
            return;
        }
        if (lexer_.accept_directive("reg")) {
            registers();
        } else if (lexer_.accept_directive("pragma")) {
            skip_statement();
        } else if (const std::optional<Space> space = space_named(token.text)) {
            lexer_.next();
            add_variable(parse_variable(lexer_, *space));
            while (lexer_.accept(',')) add_variable(parse_variable_like(lexer_, function_.variables.back()));
        } else {
            lexer_.expected("a declaration or an instruction");
        }
        lexer_.expect(';');
    }

    void skip_statement() {
        while (!lexer_.at(';') && !lexer_.at(Token::Kind::end)) lexer_.next();
    }

    // A line inlined from a header is reported at the outermost call, which is in the author's own code.
    void source_location(std::uint32_t line) {
        const auto position = [&] {
            return Position{.file = lexer_.integer(), .line = lexer_.integer(), .column = lexer_.integer()};
        };
        const Position here = position();
        Position outermost = here;
        while (lexer_.peek().line == line && !lexer_.at(Token::Kind::end)) {
            if (lexer_.next().text != "inlined_at") continue;
            const Position caller = position();
            outermost = callers_.contains(caller) ? callers_[caller] : caller;
        }
        callers_[here] = outermost;
        location_.source_file = static_cast<std::uint32_t>(outermost.file);
        location_.source_line = static_cast<std::uint32_t>(outermost.line);
    }

    void add_variable(Variable variable) {
        function_.variables.push_back(std::move(variable));
        name_variable(static_cast<std::uint32_t>(function_.variables.size() - 1));
    }

    void name_variable(std::uint32_t index) {
        const Variable& variable = function_.variables[index];
        scopes_.back().names[variable.name] =
            variable.reg ? registers_of(variable) : Operand{.kind = Operand::Kind::local, .index = index};
    }

    /// A register, or a vector of them.
    Operand new_registers(Type type, int width) {
        const Variable declared{.name = {},
                                .width = static_cast<std::uint8_t>(width),
                                .reg = static_cast<std::uint32_t>(function_.registers.size())};
        function_.registers.insert(function_.registers.end(), declared.width, type);
        return registers_of(declared);
    }

    void registers() {
        int width = lexer_.accept_directive("v2") ? 2 : 1;
        if (lexer_.accept_directive("v4")) width = 4;
        const std::optional<Type> type =
            lexer_.at(Token::Kind::directive) ? type_named(lexer_.peek().text) : std::nullopt;
        if (!type) lexer_.expected("a register type");
        lexer_.next();
        do {
            const std::string name(lexer_.expect(Token::Kind::word, "a register name"));
            if (lexer_.accept('<')) {
                const std::uint64_t count = lexer_.integer();
                scopes_.back().ranges[name] = {.type = *type, .width = width, .count = count};
                if (count > max_registers) lexer_.error("a function may declare 2^22 registers of a name at most");
                lexer_.expect('>');
            } else {
                scopes_.back().names[name] = new_registers(*type, width);
            }
        } while (lexer_.accept(','));
    }

    Operand resolve(std::string_view name) {
        const std::size_t digits = name.find_last_not_of("0123456789") + 1;
        std::uint64_t number = ~0ULL;
        std::from_chars(std::to_address(name.begin()) + digits, std::to_address(name.end()), number);
        for (std::size_t depth = scopes_.size(); depth-- > 0;) {
            Scope& scope = scopes_[depth];
            if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
            const auto range = scope.ranges.find(name.substr(0, digits));
            if (range != scope.ranges.end() && number < range->second.count) {
                Operand member = new_registers(range->second.type, range->second.width);
                scope.names[std::string(name)] = member;
                return member;
            }
        }
        if (const auto found = globals_.find(name); found != globals_.end()) {
            return {.kind = Operand::Kind::global, .index = found->second};
        }
        return {.kind = name == "_" ? Operand::Kind::sink : Operand::Kind::name, .name = std::string(name)};
    }

    Operand named_operand() {
        Operand operand = resolve(lexer_.next().text);
        if (lexer_.at(Token::Kind::directive)) {
            const std::string_view suffix = lexer_.next().text;
            if (operand.kind != Operand::Kind::vector) {
                operand.name += fmt::format("{}{}", operand.name.empty() ? "" : ".", suffix);
                return operand;
            }
            const std::size_t place =
                suffix.size() == 1 ? std::string_view("xyzwrgba").find(suffix) : std::string_view::npos;
            if (place == std::string_view::npos || place % 4 >= operand.items.size())
                lexer_.error("no such vector element");
            return operand.items[place % 4];
        }
        if (operand.kind == Operand::Kind::local || operand.kind == Operand::Kind::global)
            operand.bits = displacement();
        return operand;
    }

    std::uint64_t displacement() { return lexer_.accept('+') || lexer_.at('-') ? parse_integer(lexer_) : 0; }

    // NOLINTBEGIN(misc-no-recursion): bounded by max_operand_depth.
    Operand group(Operand::Kind kind, char closing, int depth) {
        Operand operand{.kind = kind};
        if (depth >= max_operand_depth) lexer_.error("operands nest too deeply");
        if (!lexer_.at(closing)) {
            do {
                operand.items.push_back(single_operand(depth + 1));
                if (kind == Operand::Kind::address) operand.bits += displacement();
            } while (lexer_.accept(','));
        }
        lexer_.expect(closing);
        return operand;
    }

    Operand single_operand(int depth) {
        if (lexer_.accept('{')) return group(Operand::Kind::vector, '}', depth);
        if (lexer_.accept('[')) return group(Operand::Kind::address, ']', depth);
        if (in_call_ && depth == 0 && lexer_.accept('(')) return group(Operand::Kind::list, ')', depth);
        if (at_constant(lexer_)) return parse_constant(lexer_);
        const bool negated = lexer_.accept('!');
        const bool minus = lexer_.accept('-');
        if (!lexer_.at(Token::Kind::word)) lexer_.expected("an operand");
        Operand operand = named_operand();
        operand.negated = negated;
        operand.minus = minus;
        if (depth == 0 && operand.kind == Operand::Kind::reg && lexer_.accept('+'))
            operand.bits = parse_integer(lexer_);
        return operand;
    }
    // NOLINTEND(misc-no-recursion)

    void label(std::string_view name) {
        Operand target{.kind = Operand::Kind::label,
                       .index = static_cast<std::uint32_t>(function_.instructions.size())};
        if (lexer_.accept_directive("branchtargets")) {
            target = group(Operand::Kind::targets, ';', 0);
        } else if (lexer_.accept_directive("callprototype") || lexer_.accept_directive("calltargets")) {
            skip_statement();
        }
        if (!scopes_.back().labels.emplace(name, std::move(target)).second) {
            lexer_.error(fmt::format("label '{}' is defined twice", name));
        }
    }

    void instruction_or_label() {
        Instruction instruction{.opcode = {}, .location = location_};
        instruction.location.line = lexer_.peek().line;
        if (lexer_.accept('@')) instruction.guard = single_operand(0);
        instruction.opcode = lexer_.expect(Token::Kind::word, "an instruction");
        if (!instruction.guard && lexer_.accept(':')) {
            label(instruction.opcode);
            return;
        }
        in_call_ = instruction.opcode == "call";
        while (lexer_.at(Token::Kind::directive)) instruction.modifiers.emplace_back(lexer_.next().text);
        if (!lexer_.at(';')) {
            do {
                Operand operand = single_operand(0);
                if (lexer_.accept('|')) {
                    operand = {.kind = Operand::Kind::either, .items = {std::move(operand), single_operand(0)}};
                }
                instruction.operands.push_back(std::move(operand));
            } while (lexer_.accept(','));
        }
        lexer_.expect(';');
        function_.instructions.push_back(std::move(instruction));
    }

    struct Position {
        std::uint64_t file;
        std::uint64_t line;
        std::uint64_t column;

        auto operator<=>(const Position&) const = default;
    };

    Lexer& lexer_;
    const NameIndex& globals_;
    Function& function_;
    std::vector<Scope> scopes_;
    std::map<Position, Position> callers_;
    Location location_;
    bool in_call_ = false;  ///< There, brackets hold a list and not a constant.
};

}  // namespace

void parse_body(Lexer& lexer, const NameIndex& globals, Function& function) {
    BodyParser(lexer, globals, function).run();
}

}  // namespace texelink::ptx
