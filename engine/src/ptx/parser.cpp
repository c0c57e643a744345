// The top level of a module.

#include <utility>

#include "base/fail.hpp"
#include "ptx/declarations.hpp"

namespace texelink::ptx {
namespace {

constexpr std::size_t max_text_bytes = 256ULL << 20;

/// A file name as nvcc writes it, with C escapes for backslashes and for bytes outside ASCII.
std::string unescape(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::string_view octal = text.substr(std::min(i + 1, text.size()), 3);
        if (text[i] == '\\' && octal.size() == 3 && octal.find_first_not_of("01234567") == std::string_view::npos) {
            result += static_cast<char>((octal[0] - '0') << 6 | (octal[1] - '0') << 3 | (octal[2] - '0'));
            i += 3;
        } else {
            if (text[i] == '\\' && !octal.empty()) ++i;
            result += text[i];
        }
    }
    return result;
}

class ModuleParser {
public:
    ModuleParser(std::string_view text, std::string_view name)
        : lexer_(text, name), module_{.name = std::string(name)} {}

    Module run() {
        if (!lexer_.accept_directive("version")) lexer_.expected("'.version', with which PTX begins");
        const std::string_view version = lexer_.expect(Token::Kind::number, "a version");
        if (version.size() == 3) module_.version = 10 * (version[0] - '0') + (version[2] - '0');
        while (!lexer_.at(Token::Kind::end)) statement();
        return std::move(module_);
    }

private:
    void statement() {
        const std::uint32_t line = lexer_.peek().line;
        if (lexer_.accept_directive("target")) {
            do {
                const std::string_view word = lexer_.expect(Token::Kind::word, "a target");
                module_.independent_samplers |= word == "texmode_independent";
                if (target_named(word)) module_.target = word;
            } while (lexer_.accept(','));
        } else if (lexer_.accept_directive("address_size")) {
            if (lexer_.integer() != 64) lexer_.error("only 64-bit addresses are supported");
        } else if (lexer_.accept_directive("file")) {
            const auto index = static_cast<std::uint32_t>(lexer_.integer());
            while (lexer_.at(Token::Kind::string)) module_.files[index] = unescape(lexer_.next().text);
            lexer_.skip_line(line);
        } else if (lexer_.accept_directive("section")) {
            lexer_.next();
            lexer_.skip_braces();
        } else if (lexer_.accept_directive("alias")) {
            const std::string alias(lexer_.expect(Token::Kind::word, "a function"));
            lexer_.expect(',');
            const auto real = module_.function_indices.find(lexer_.expect(Token::Kind::word, "a function"));
            if (real == module_.function_indices.end())
                lexer_.error("an alias needs a function that is declared before it");
            module_.function_indices[alias] = real->second;
        } else if (lexer_.at(Token::Kind::note)) {
            note(lexer_.next().text);
        } else if (lexer_.accept_directive("pragma")) {
            lexer_.skip_line(line);
        } else if (!lexer_.accept(';')) {
            declaration();
        }
    }

    /// "instance SYMBOL WORDS"
    void note(std::string_view text) {
        constexpr std::string_view kind = "instance ";
        const std::size_t gap = text.find(' ', kind.size());
        if (text.ends_with('\r')) text.remove_suffix(1);
        if (text.starts_with(kind) && gap < text.size())
            module_.instances[std::string(text.substr(gap + 1))] = text.substr(kind.size(), gap - kind.size());
    }

    void declaration() {
        const bool external = lexer_.accept_directive("extern");
        if (!lexer_.accept_directive("visible") && !lexer_.accept_directive("weak")) lexer_.accept_directive("common");
        const bool entry = lexer_.accept_directive("entry");
        if (entry || lexer_.accept_directive("func")) {
            function(entry);
            return;
        }
        const std::optional<Space> space =
            lexer_.at(Token::Kind::directive) ? space_named(lexer_.peek().text) : std::nullopt;
        if (!space) lexer_.expected("a function or a variable");
        lexer_.next();
        Variable variable = parse_variable(lexer_, *space);
        while (true) {
            variable.external = external;
            variable_bytes_ += variable.size;
            if (variable_bytes_ > max_variable_bytes) lexer_.error("the module's variables pass the limit of 1 GiB");
            add(globals_, module_.variables, variable);
            if (!lexer_.accept(',')) break;
            variable = parse_variable_like(lexer_, variable);
        }
        lexer_.expect(';');
    }

    /// A definition takes the place of an earlier declaration.
    template <class T>
    static void add(NameIndex& index, std::vector<T>& items, T item) {
        const auto [place, fresh] = index.emplace(item.name, static_cast<std::uint32_t>(items.size()));
        if (fresh) items.emplace_back();
        items[place->second] = std::move(item);
    }

    std::vector<Variable> parameters(Function& function) {
        std::vector<Variable> list;
        if (!lexer_.accept('(') || lexer_.accept(')')) return list;
        do {
            const bool in_register = !function.entry && lexer_.accept_directive("reg");
            if (!in_register && !lexer_.accept_directive("param")) lexer_.expected("'.param'");
            list.push_back(parse_variable(lexer_, Space::param));
            if (!in_register) continue;
            list.back().reg = static_cast<std::uint32_t>(function.registers.size());
            function.registers.insert(function.registers.end(), list.back().width, list.back().type);
        } while (lexer_.accept(','));
        lexer_.expect(')');
        return list;
    }

    void tuning_directives(Function& function) {
        while (lexer_.at(Token::Kind::directive)) {
            const std::string_view name = lexer_.next().text;
            std::vector<std::uint64_t> values;
            while (lexer_.at(Token::Kind::number) || lexer_.accept(',')) values.push_back(lexer_.integer());
            if (lexer_.at(Token::Kind::string)) {
                lexer_.next();
                lexer_.accept(';');
            }
            values.resize(3, 1);
            if (name == "maxntid") function.max_threads = values[0] * values[1] * values[2];
            if (name == "reqntid") function.required_block = values;
        }
    }

    void function(bool entry) {
        Function function{.name = {}, .entry = entry};
        if (lexer_.accept_directive("attribute")) skip_attribute(lexer_);

        const std::vector<Variable> results = parameters(function);
        function.name = lexer_.expect(Token::Kind::word, "a function name");
        function.variables = parameters(function);
        function.parameter_count = function.variables.size();
        function.result_count = results.size();
        function.variables.insert(function.variables.end(), results.begin(), results.end());
        tuning_directives(function);
        function.defined = !lexer_.accept(';');
        if (function.defined) body(function);

        const auto earlier = module_.function_indices.find(function.name);
        if (earlier != module_.function_indices.end() && module_.functions[earlier->second].defined) {
            if (function.defined) lexer_.error(fmt::format("'{}' is defined twice", function.name));
            return;
        }
        add(module_.function_indices, module_.functions, std::move(function));
    }

    void body(Function& function) {
        const Lexer start = lexer_;
        try {
            parse_body(lexer_, globals_, function);
        } catch (const Error& error) {
            function.error = error.what();
            function.instructions.clear();
            lexer_ = start;
            lexer_.skip_braces();
        }
    }

    Lexer lexer_;
    Module module_;
    NameIndex globals_;
    std::uint64_t variable_bytes_ = 0;
};

}  // namespace

Module parse(std::string_view text, std::string_view name) {
    if (text.size() > max_text_bytes) fail(ErrorCode::kernel_source, "{}: PTX may be 256 MiB at most", name);
    return ModuleParser(text, name).run();
}

}  // namespace texelink::ptx
