#include "support/nvcc.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <memory>
#include <sstream>

#include "support/process.hpp"
#include "support/spec.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink {
namespace {

namespace fs = std::filesystem;

void replace_all(std::string& text, std::string_view from, std::string_view to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
}

std::string in_c_string(std::string text) {
    replace_all(text, "\\", "\\\\");
    replace_all(text, "\"", "\\042");
    replace_all(text, "\n", "\\012");
    return text;
}

std::string demangled(const std::string& symbol) {
    const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                      std::free);
    return text ? text.get() : symbol;
}

// nvcc does not say which symbol some words stand for. So each instance is made the template argument of an empty
// kernel, whose own symbol then holds it.
std::string marker_of(std::size_t index) { return fmt::format("texelink_instance_{}", index); }

std::string instance_notes(const std::string& ptx, const std::vector<std::string>& instances) {
    std::vector<std::string> symbols;
    for (std::size_t at = 0; (at = ptx.find(".entry ", at)) != std::string::npos;) {
        at = ptx.find(' ', at) + 1;
        symbols.push_back(ptx.substr(at, ptx.find('(', at) - at));
    }
    std::string notes;
    for (std::size_t i = 0; i < instances.size(); ++i) {
        const auto marker = std::ranges::find_if(symbols, [&](const std::string& symbol) {
            return demangled(symbol).starts_with("void " + marker_of(i) + "<");
        });
        for (const std::string& symbol : symbols) {
            if (marker != symbols.end() && symbol != *marker &&
                demangled(*marker).find("(" + demangled(symbol) + ")") != std::string::npos)
                notes += fmt::format("// texelink: instance {} {}\n", symbol, instances[i]);
        }
    }
    return notes;
}

/// The nvcc that the build saw comes first, with its host compiler.
std::vector<std::string> nvcc_command() {
    if (const std::string chosen = environment_value("TEXELINK_NVCC"); !chosen.empty()) return {chosen};
    std::error_code ignored;
    if (!fs::exists(TEXELINK_NVCC, ignored) || !fs::exists(TEXELINK_HOST_COMPILER, ignored)) return {"nvcc"};
    return {TEXELINK_NVCC, "-ccbin", TEXELINK_HOST_COMPILER};
}

/// nvcc splits its arguments at commas and hands them to a shell, so it sees only plain names in a temporary folder,
/// which also holds its own files.
class NvccJob {
public:
    NvccJob(std::string_view source, const fs::path& path, const CompileOptions& options) : command_(nvcc_command()) {
        // As in texelink_add_kernels: nvcc would only warn of a call to a host function, and leave the call out.
        command_.insert(command_.end(), {"--expt-relaxed-constexpr", "-Werror=cross-execution-space-call"});
        std::string text;
        for (const std::string& define : options.defines) {
            const std::size_t equals = define.find('=');
            text += fmt::format("#define {} {}\n", define.substr(0, equals),
                                equals == std::string::npos ? "1" : define.substr(equals + 1));
        }
        const fs::path stand_in = folder_.path / "main.cu";
        names_.emplace_back(stand_in, fs::absolute(path));
        text += fmt::format("#line 1 \"{}\"\n{}\n", stand_in.string(),
                            source.substr(source.starts_with("\xEF\xBB\xBF") ? 3 : 0));
        for (std::size_t i = 0; i < options.instances.size(); ++i) {
            text += fmt::format(
                "#line 1 \"--kernel\"\ntemplate <auto> __global__ void {0}() {{}} template __global__ void "
                "{0}<&{1}>();\n",
                marker_of(i), options.instances[i]);
        }
        write_file(stand_in, std::as_bytes(std::span(text)));

        include(fs::absolute(path).parent_path());
        for (const fs::path& folder : options.include_dirs) include(folder);
        include(program_path().parent_path().parent_path() / "include");
        command_ = command_ +
                   Keys{"-std=c++20", "--expt-relaxed-constexpr", "--extended-lambda", "-ptx", "-w", "-lineinfo"} +
                   options.flags + Keys{"-o", folder_.path / "main.ptx", stand_in};
    }

    /// Its output is the PTX.
    [[nodiscard]] ProcessResult run() const {
        ProcessResult result = run_process(command_, std::chrono::minutes(10), {"TMPDIR=" + folder_.path.string()});
        result.errors = result.output + result.errors;
        if (result.status == 0) result.output = read_text_file(folder_.path / "main.ptx");
        for (const auto& [plain, real] : names_) {
            replace_all(result.output, plain, in_c_string(real));
            replace_all(result.errors, plain, real);
        }
        return result;
    }

private:
    void include(const fs::path& folder) {
        const fs::path link = folder_.path / fmt::format("folder{}", names_.size()) / "link";
        fs::create_directory(link.parent_path());
        fs::create_directory_symlink(fs::absolute(folder), link);
        names_.emplace_back(link, fs::absolute(folder));
        command_.push_back("-I" + link.string());
    }

    TemporaryFolder folder_;
    std::vector<std::string> command_;
    std::vector<std::pair<std::string, std::string>> names_;  ///< What nvcc sees, and what that stands for.
};

/// The first line of NVRTC's log that has an error.
std::string first_error(const std::string& message) {
    std::istringstream lines(message);
    for (std::string line; std::getline(lines, line);) {
        if (const std::size_t at = line.find("error: "); at != std::string::npos) return line.substr(at + 7);
    }
    return message;
}

}  // namespace

std::string compile_kernel_file(std::string_view source, const fs::path& path, const CompileOptions& options) {
    try {
        return compile_cuda(source, path, options);
    } catch (const Error& error) {
        if (source.find('\0') != std::string_view::npos) throw;
        ProcessResult result = NvccJob(source, path, options).run();
        constexpr int not_found = 127;
        if (result.status == not_found)
            throw Error(
                error.code(),
                fmt::format("{}\nnvcc, which also takes system headers and host code, was not found", error.what()));
        result.errors.erase(result.errors.find_last_not_of('\n') + 1);
        if (result.status != 0)
            throw Error(ErrorCode::kernel_source,
                        fmt::format("{} does not compile:\n{}", path.string(), result.errors));
        fmt::print(stderr, "texelink: {} was compiled with nvcc, since NVRTC does not take it: {}\n",
                   escape_controls(path.string()), first_error(error.what()));
        return result.output + instance_notes(result.output, options.instances);
    }
}

}  // namespace texelink
