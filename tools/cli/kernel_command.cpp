#include "cli/kernel_command.hpp"

#include <algorithm>
#include <cctype>

#include "support/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink::cli {
namespace {

bool in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string last_name(std::string_view text) {
    text = text.substr(0, text.find_first_of("=["));
    while (!text.empty() && !in_name(text.back())) text.remove_suffix(1);
    return {std::ranges::find_if_not(text.rbegin(), text.rend(), in_name).base(), text.end()};
}

}  // namespace

Keys keys_of(std::string_view kind) {
    if (kind == "tex") return image_keys() + sampler_keys();
    if (kind == "surf") return image_keys() + Keys{"from", "level"};
    if (kind == "out") return image_keys() + Keys{"from", "bytes"};
    return image_keys();
}

std::optional<Spec> start_of(const Spec& spec) {
    const std::optional<std::string> from = spec.get("from");
    if (!from) return std::nullopt;
    Spec start = spec;
    start.name = *from;
    if (extension_of(spec.name) == ".npy" && extension_of(*from) != ".npy") start.values.erase("layout");
    return start;
}

std::optional<TensorLayout> output_axes(const Spec& spec) {
    const bool is_for_start = spec.get("from") && extension_of(spec.name) != ".npy";
    return is_for_start ? std::nullopt : spec.axes();
}

Keys sources_of(const KernelCommand& command) {
    const std::vector<std::filesystem::path> sources = kernel_file(command).sources();
    return {sources.begin(), sources.end()};
}

Keys all_arguments(const KernelCommand& command) {
    Keys texts = command.arguments;
    for (const std::string& assignment : command.symbols)
        texts.push_back(split_assignment(assignment, "--symbol").second);
    return texts;
}

stage::KernelFile kernel_file(const KernelCommand& command) {
    if (!is_kernel_file(command.file)) usage_error("{}: a kernel file's name ends in .cuh, .cu or .ptx", command.file);
    const std::size_t number = command.target.find('_');
    if (number == std::string::npos) usage_error("--arch takes a target such as sm_89, not '{}'", command.target);
    CompileOptions options{{command.include_dirs.begin(), command.include_dirs.end()},
                           command.defines,
                           {"-arch=compute" + command.target.substr(number)}};
    if (command.debug) options.flags.emplace_back("-G");
    if (command.fast_math) options.flags.emplace_back("--use_fast_math");
    if (command.kernel.ends_with('>')) options.instances.push_back(command.kernel);
    return {command.file, {}, options};
}

Keys files_read_by(const KernelCommand& command) {
    Keys files = sources_of(command);
    for (const std::string& text : all_arguments(command)) {
        const std::string kind = text.substr(0, text.find(':'));
        if (std::ranges::count(Keys{"tex", "surf", "in", "out", "bytes"}, kind) == 0 || kind == text) continue;
        const Spec spec(text.substr(kind.size() + 1), keys_of(kind));
        const std::optional<Spec> input = kind == "surf" || kind == "out" ? start_of(spec) : spec;
        if (input) files = files + input->files();
    }
    return files;
}

std::vector<std::string> argument_names(const KernelCommand& command) {
    const std::string source = read_text_file(command.file);
    const std::string wanted = last_name(command.kernel.substr(0, command.kernel.find('<')));
    for (std::size_t at = 0; (at = source.find("__global__", at)) != std::string::npos; ++at) {
        std::size_t open = source.find('(', at);
        const auto before = [&] { return last_name(std::string_view(source).substr(at, open - at)); };
        if (open != std::string::npos && before() == "__launch_bounds__") open = source.find('(', open + 1);
        if (open == std::string::npos || (!wanted.empty() && before() != wanted)) continue;
        std::vector<std::string> names;
        int depth = 0;
        for (std::size_t i = open + 1, start = i; i < source.size() && depth >= 0; ++i) {
            depth += (source[i] == '(' || source[i] == '<' ? 1 : 0) - (source[i] == ')' || source[i] == '>' ? 1 : 0);
            if (depth < 0 || (depth == 0 && source[i] == ','))
                names.push_back(last_name(source.substr(start, i - start)));
            if (depth == 0 && source[i] == ',') start = i + 1;
        }
        const auto unclear = [&](const std::string& name) {
            return name.empty() || std::ranges::count(names, name) > 1;
        };
        if (names.size() == command.arguments.size() && std::ranges::none_of(names, unclear)) return names;
    }
    std::vector<std::string> names;
    while (names.size() < command.arguments.size()) names.push_back(fmt::format("arg{}", names.size() + 1));
    return names;
}

Keys words_of(const KernelCommand& command) {
    Keys words = Keys{command.file} + command.arguments;
    const KernelCommand usual;
    const auto option = [&](const char* name, const std::string& value, const std::string& unless = {}) {
        if (value != unless) words.insert(words.end(), {name, value});
    };
    option("--kernel", command.kernel);
    option("--grid", command.grid);
    option("--block", command.block);
    option("--shared", std::to_string(command.shared_bytes), "0");
    option("--arch", command.target, usual.target);
    if (command.debug) words.emplace_back("-G");
    if (command.fast_math) words.emplace_back("--fast-math");
    for (const std::string& folder : command.include_dirs) option("-I", folder);
    for (const std::string& define : command.defines) option("-D", define);
    for (const std::string& symbol : command.symbols) option("--symbol", symbol);
    return words;
}

}  // namespace texelink::cli
