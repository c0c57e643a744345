#include "inspect/handle_tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/fail.hpp"
#include "ptx/lexer.hpp"

namespace texelink::inspect {
namespace {

using ptx::Token;

/// A variable with an entry for each handle from the lowest to the highest, and a null one for any other.
class Table {
public:
    Table(std::string_view name, const HandleTable& handles) : name_(name) {
        constexpr std::uint32_t widest = 1U << 22;
        if (!handles.empty()) lowest_ = handles.begin()->first;
        for (const auto& [recorded, handle] : handles) {
            if (recorded - lowest_ > widest)
                fail(ErrorCode::unsupported, "the recorded handles lie too far apart for a replay on cuda");
            entries_.resize(recorded - lowest_);
            entries_.push_back(handle);
        }
        entries_.push_back(0);
    }

    [[nodiscard]] std::string declaration() const {
        return fmt::format(" .global .align 8 .u64 {}[{}] = {{{}}};", name_, entries_.size(),
                           fmt::join(entries_, ", "));
    }

    /// Opens a scope in which %replayed stands for the handle in that register.
    [[nodiscard]] std::string look_up(std::string_view handle) const {
        return fmt::format(
            "{{ .reg .b32 %replayed_index; .reg .b64 %replayed; cvt.u32.u64 %replayed_index, {}; "
            "sub.u32 %replayed_index, %replayed_index, {}; min.u32 %replayed_index, %replayed_index, {}; "
            "mov.u64 %replayed, {}; mad.wide.u32 %replayed, %replayed_index, 8, %replayed; "
            "ld.global.u64 %replayed, [%replayed]; ",
            handle, lowest_, entries_.size() - 1, name_);
    }

private:
    std::string_view name_;
    std::uint32_t lowest_ = 0;
    std::vector<std::uint64_t> entries_;
};

/// Copies a text, with additions, from its start to its end.
class Rewriter {
public:
    explicit Rewriter(std::string_view text) : rest_(text) {}

    /// `part` is a view into the text.
    void replace(std::string_view part, std::string_view with) {
        const auto before = static_cast<std::size_t>(part.data() - rest_.data());
        made_.append(rest_.substr(0, before)).append(with);
        rest_.remove_prefix(before + part.size());
    }
    void insert_before(std::string_view part, std::string_view text) { replace(part.substr(0, 0), text); }
    void insert_after(std::string_view part, std::string_view text) { replace(part.substr(part.size()), text); }
    std::string finish() { return std::move(made_.append(rest_)); }

private:
    std::string_view rest_;
    std::string made_;
};

Token skip_past(ptx::Lexer& lexer, char symbol) {
    while (!lexer.at(symbol)) {
        if (lexer.at(Token::Kind::end)) lexer.expected(std::string(1, symbol));
        lexer.next();
    }
    return lexer.next();
}

}  // namespace

std::string with_handle_tables(std::string_view ptx, std::string_view name, const HandleTable& textures,
                               const HandleTable& surfaces) {
    constexpr std::array<std::string_view, 7> opcodes{"tex", "tld4", "txq", "suld", "sust", "sured", "suq"};
    const Table texture_table("texelink_replayed_textures", textures);
    const Table surface_table("texelink_replayed_surfaces", surfaces);
    Rewriter rewriter(ptx);
    ptx::Lexer lexer(ptx, name);
    while (!lexer.at(Token::Kind::end)) {
        if (lexer.accept_directive("address_size")) {
            rewriter.insert_after(lexer.next().text, texture_table.declaration() + surface_table.declaration());
            continue;
        }
        const Token first = lexer.peek();
        if (lexer.accept('@')) {
            lexer.accept('!');
            lexer.next();
        }
        const Token opcode = lexer.next();
        const bool is_instruction = opcode.kind == Token::Kind::word && lexer.at(Token::Kind::directive);
        if (!is_instruction || std::ranges::count(opcodes, opcode.text) == 0) continue;
        skip_past(lexer, '[');
        const std::string_view handle = lexer.expect(Token::Kind::word, "a handle");
        rewriter.insert_before(first.text, (opcode.text[0] == 't' ? texture_table : surface_table).look_up(handle));
        rewriter.replace(handle, "%replayed");
        rewriter.insert_after(skip_past(lexer, ';').text, " }");
    }
    return rewriter.finish();
}

}  // namespace texelink::inspect
