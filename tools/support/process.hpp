#pragma once

// What the program needs from the operating system.

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace texelink {

std::filesystem::path program_path();
bool has_display();
bool errors_go_to_terminal();
/// The value of an environment variable, or "".
std::string environment_value(const char* variable);

// An entry point of the NVIDIA driver, or of the Vulkan loader, that a context has loaded. Null if there is none.
void* cuda_symbol(const char* name);
void* vulkan_symbol(const char* name);

/// A new, private folder that is removed with all that is in it. Its path is safe to hand to a shell: it is under /tmp
/// if TMPDIR's is not.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    std::filesystem::path path;
};

struct ProcessResult {
    int status = 0;  ///< As a shell reports it: 128 plus the signal that ended it, if one did.
    std::string output;
    std::string errors;
};

/// Runs a command, found on PATH, and kills it after `limit`. `settings` are NAME=VALUE, for its environment.
ProcessResult run_process(const std::vector<std::string>& command,
                          std::chrono::seconds limit = std::chrono::seconds(120),
                          const std::vector<std::string>& settings = {});

}  // namespace texelink
