#include "cli/kernel_reach.hpp"

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace texelink::cli {
namespace {

/// Names, and instructions with their suffixes.
std::vector<std::string_view> words_in(std::string_view text) {
    const auto in_word = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '%' || c == '.';
    };
    std::vector<std::string_view> words;
    for (auto at = text.begin(); (at = std::find_if(at, text.end(), in_word)) != text.end();) {
        const auto end = std::find_if_not(at, text.end(), in_word);
        words.emplace_back(at, end);
        at = end;
    }
    return words;
}

bool is_name(std::string_view word) { return word[0] != '.' && std::isdigit(static_cast<unsigned char>(word[0])) == 0; }

}  // namespace

KernelReach::KernelReach(std::string_view ptx, const std::string& kernel) : ptx_(ptx) {
    const std::vector<std::string_view> words = words_in(ptx);
    for (const std::string_view word : words) {
        const bool samples = word.starts_with("tex.") && !word.ends_with(".s32");
        filters_ = filters_ || samples;
        addresses_ = addresses_ || samples || word.starts_with("tld4.");
    }

    // A mangled name holds the plain one. If several do, a parameter counts as read when any of them reads it.
    std::string plain = kernel.substr(0, kernel.find_first_of("<("));
    plain.erase(0, plain.find_last_of(':') + 1);
    for (std::size_t entry = 0; (entry = ptx.find(".entry", entry)) != std::string_view::npos; ++entry) {
        const std::string_view head = ptx.substr(entry, ptx.find('{', entry) - entry);
        std::vector<std::string_view> names = words_in(head);
        if (names.size() < 2 || names[1].find(plain) == std::string_view::npos) continue;
        std::size_t index = 0;
        for (auto at = names.begin(); (at = std::find(at, names.end(), ".param")) != names.end(); ++index) {
            at = std::find_if(at, names.end(), is_name);
            if (index == read_.size()) read_.push_back(false);
            if (at == names.end() || std::ranges::count(words, *at) > 1) read_[index] = true;
        }
    }
}

bool KernelReach::reads_variable(const std::string& name) const {
    std::string plain = name.substr(0, name.find('+'));
    plain.erase(0, plain.find_last_of(':') + 1);
    // The first mention is its declaration.
    return ptx_.find(plain) != ptx_.rfind(plain);
}

}  // namespace texelink::cli
