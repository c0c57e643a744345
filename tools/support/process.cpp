#include "support/process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <thread>

#include "texelink/error.hpp"

namespace texelink {
namespace {

void* symbol_of_loaded(const char* library, const char* name) {
    void* handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
    if (handle == nullptr) return nullptr;
    void* symbol = dlsym(handle, name);
    dlclose(handle);
    return symbol;
}

/// An unnamed file that a child writes to.
class Spool {
public:
    Spool() : file_(std::tmpfile()) {
        if (!file_) throw Error(ErrorCode::file, "cannot create a temporary file");
    }
    [[nodiscard]] int descriptor() const { return fileno(file_.get()); }
    [[nodiscard]] std::string text() const {
        std::string result(static_cast<std::size_t>(lseek(descriptor(), 0, SEEK_END)), '\0');
        result.resize(
            static_cast<std::size_t>(std::max<ssize_t>(pread(descriptor(), result.data(), result.size(), 0), 0)));
        return result;
    }

private:
    struct Close {
        void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
    };
    std::unique_ptr<std::FILE, Close> file_;
};

std::filesystem::path plain_temporary_root() {
    const auto plain = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
               std::string_view("/._-+").find(c) != std::string::npos;
    };
    std::error_code error;
    const std::filesystem::path chosen = std::filesystem::canonical(std::filesystem::temp_directory_path(error), error);
    return !error && std::ranges::all_of(chosen.native(), plain) ? chosen : "/tmp";
}

/// As exec takes them, with a null at the end.
std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
    std::vector<std::string> all = settings;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const auto replaces = [old = std::string_view(*entry)](const std::string& setting) {
            return old.starts_with(setting.substr(0, setting.find('=') + 1));
        };
        if (std::ranges::none_of(settings, replaces)) all.emplace_back(*entry);
    }
    return all;
}

}  // namespace

std::filesystem::path program_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string environment_value(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr ? value : "";
}

bool has_display() { return !environment_value("DISPLAY").empty() || !environment_value("WAYLAND_DISPLAY").empty(); }
bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb"; }

void* cuda_symbol(const char* name) {
    const std::string chosen = environment_value("TEXELINK_CUDA_DRIVER");
    return symbol_of_loaded(chosen.empty() ? "libcuda.so.1" : chosen.c_str(), name);
}

void* vulkan_symbol(const char* name) { return symbol_of_loaded("libvulkan.so.1", name); }

TemporaryFolder::TemporaryFolder() {
    std::string name = plain_temporary_root() / "texelink-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error(ErrorCode::file, "cannot create the temporary folder " + name);
    path = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

ProcessResult run_process(const std::vector<std::string>& command, std::chrono::seconds limit,
                          const std::vector<std::string>& settings) {
    std::vector<std::string> words = command;
    std::vector<std::string> variables = environment_with(settings);
    const std::vector<char*> arguments = pointers_to(words);
    const std::vector<char*> environment = pointers_to(variables);
    const Spool output;
    const Spool errors;
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
    pid_t child = 0;
    const int failure = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environment.data());
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) return {127, "", command[0] + ": " + std::generic_category().message(failure)};

    const auto deadline = std::chrono::steady_clock::now() + limit;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (std::chrono::steady_clock::now() > deadline) kill(child, SIGKILL);
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output.text(), errors.text()};
}

}  // namespace texelink
