#include "driver/includes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <deque>
#include <fstream>
#include <map>
#include <unordered_set>

namespace texelink::driver {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view blanks = " \t\v\f";
constexpr std::array directives{"include"sv, "include_next"sv, "import"sv, "embed"sv};
/// The last is how the toolkit's macros wrap the first.
constexpr std::array questions{"__has_include"sv, "__has_embed"sv, "_HAS_INCLUDE"sv};
/// The clock; and trigraphs and UTF-16, which could hide a directive.
constexpr std::array obstacles{"__DATE__"sv, "__TIME"sv, "?\?="sv, "?\?/"sv, "\0"sv};
constexpr std::uintmax_t most_bytes = 64U << 20;

struct Name {
    std::string_view text;
    bool is_quoted;
};

/// Reads the names of files that a text asks for.
class Scanner {
public:
    Scanner(std::string_view text, bool is_toolkit) : text_(text), is_toolkit_(is_toolkit) {}

    /// Empty if there may be others.
    std::optional<std::vector<Name>> names() {
        const auto is_in_text = [&](std::string_view obstacle) { return text_.find(obstacle) != npos; };
        if (std::ranges::any_of(obstacles, is_in_text)) return std::nullopt;
        for (const std::string_view sign : {"#"sv, "%:"sv}) {
            if (!read_each(sign, &Scanner::read_directive)) return std::nullopt;
        }
        for (const std::string_view question : questions) {
            if (!read_each(question, &Scanner::read_question)) return std::nullopt;
        }
        return std::move(names_);
    }

private:
    /// Calls `read` at each place that has `mark`, with the text before it. Each of these returns false to give up.
    bool read_each(std::string_view mark, bool (Scanner::*read)(std::string_view before)) {
        for (std::size_t at = text_.find(mark); at != npos; at = text_.find(mark, at + 1)) {
            rest_ = text_.substr(at + mark.size());
            const std::string_view before = text_.substr(0, at);
            if (!(this->*read)(before.substr(0, before.find_last_not_of(blanks) + 1))) return false;
        }
        return true;
    }

    bool read_directive(std::string_view before) {
        const bool starts_line = before.empty() || before.ends_with('\n') || before.ends_with('\r');
        const bool may_follow_comment = before.ends_with('/') && !before.ends_with("//");
        if (!starts_line && !may_follow_comment && before != "\xEF\xBB\xBF") return true;
        skip_space();
        const std::string_view word = take_word();
        if (std::ranges::find(directives, word) != directives.end()) return read_name();
        const auto may_go_on_to = [&](std::string_view directive) { return directive.starts_with(word); };
        return !rest_.starts_with('\\') || std::ranges::none_of(directives, may_go_on_to);
    }

    bool read_question(std::string_view before) {
        take_word();
        skip_space();
        if (rest_.starts_with('(')) {
            rest_.remove_prefix(1);
            return read_name() || is_toolkit_;
        }
        // Unless this only tests for the feature, it may give it another name.
        const auto comes_before = [&](std::string_view test) { return before.ends_with(test); };
        return is_toolkit_ ||
               std::ranges::any_of(std::array{"ifdef"sv, "ifndef"sv, "defined"sv, "defined("sv, "defined ("sv},
                                   comes_before);
    }

    bool read_name() {
        skip_space();
        const bool is_quoted = rest_.starts_with('"');
        if (!is_quoted && !rest_.starts_with('<')) return false;
        const std::size_t end = rest_.find_first_of(is_quoted ? "\"\n" : ">\n", 1);
        if (end == npos || rest_[end] == '\n') return false;
        names_.push_back({rest_.substr(1, end - 1), is_quoted});
        return true;
    }

    void skip_space() {
        while (true) {
            rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
            if (!rest_.starts_with("/*")) return;
            const std::size_t end = rest_.find("*/", 2);
            rest_.remove_prefix(end == npos ? rest_.size() : end + 2);
        }
    }

    std::string_view take_word() {
        const auto is_of_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
        const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_of_word));
        rest_.remove_prefix(word.size());
        return word;
    }

    std::string_view text_;
    bool is_toolkit_;
    std::string_view rest_;
    std::vector<Name> names_;
};

/// Follows names from file to file. Its functions return false to give up.
class Survey {
public:
    explicit Survey(const SearchPath& search) : search_(search) {
        std::error_code missing;
        if (const fs::path toolkit = fs::canonical(search.toolkit, missing); !missing) toolkit_ = toolkit / "";
    }

    /// `folder` is where the text lies, and ends in a slash unless it is empty.
    bool scan(std::string_view text, const std::string& folder, bool is_toolkit) {
        const std::optional<std::vector<Name>> names = Scanner(text, is_toolkit).names();
        if (!names) return false;
        for (const auto& [name, is_quoted] : *names) {
            if (is_quoted) propose(folder, name);
            if (!searched_.emplace(name).second) continue;
            for (const fs::path& other : search_.folders) propose(other.empty() ? "" : other.native() + '/', name);
        }
        return true;
    }

    std::optional<Includes> finish() {
        for (; !waiting_.empty(); waiting_.pop_front()) {
            if (!visit(waiting_.front())) return std::nullopt;
        }
        return std::move(found_);
    }

private:
    void propose(const std::string& folder, std::string_view name) {
        std::string path = name.starts_with('/') ? "" : folder;
        path += name;
        if (proposed_.insert(path).second) waiting_.push_back(std::move(path));
    }

    bool visit(const fs::path& path) {
        std::error_code error;
        const fs::file_type type = fs::status(path, error).type();
        if (type == fs::file_type::not_found || type == fs::file_type::directory) return true;
        if (type != fs::file_type::regular) return false;

        // By its real folder, since names such as "../a/b.h" could lead on without end.
        const std::string& folder = real_folder_of(path);
        const std::string real = folder + path.filename().native();
        found_.contents += fmt::format("{} is {}\n", path.native(), real);
        if (!read_.insert(real).second) return true;

        found_.times += fmt::format("{}\n", fs::last_write_time(path, error).time_since_epoch().count());
        const std::uintmax_t size = fs::file_size(path, error);
        if (error || folder.empty() || size > most_bytes - bytes_) return false;
        bytes_ += size;
        std::string text(size, '\0');
        std::ifstream file(path, std::ios::binary);
        if (!file.read(text.data(), static_cast<std::streamsize>(size)) || file.peek() != EOF) return false;
        found_.contents += digest(text);
        return scan(text, folder, !toolkit_.empty() && folder.starts_with(toolkit_));
    }

    /// Ends in a slash. Empty if it cannot be found.
    const std::string& real_folder_of(const fs::path& file) {
        const auto [entry, is_new] = real_folders_.try_emplace(file.parent_path() / ".");
        std::error_code error;
        if (is_new) entry->second = fs::canonical(entry->first, error) / "";
        return entry->second;
    }

    const SearchPath& search_;
    std::string toolkit_;
    std::unordered_set<std::string> searched_;  ///< Names.
    std::unordered_set<std::string> proposed_;  ///< Paths, which may not exist.
    std::unordered_set<std::string> read_;
    std::map<std::string, std::string> real_folders_;
    std::deque<std::string> waiting_;
    std::uintmax_t bytes_ = 0;
    Includes found_;
};

}  // namespace

std::optional<Includes> find_includes(std::span<const GivenText> texts, const SearchPath& search) {
    Survey survey(search);
    for (const auto& [name, text] : texts) {
        if (!survey.scan(text, name.parent_path() / "", false)) return std::nullopt;
    }
    return survey.finish();
}

std::string digest(std::string_view text) {
    return fmt::format("{} bytes, {:016x}\n", text.size(), std::hash<std::string_view>()(text));
}

}  // namespace texelink::driver
