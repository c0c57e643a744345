#pragma once

// What the program needs from the operating system.

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace texelink {

std::filesystem::path program_path();
bool has_display();

struct ProcessResult {
    int status = 0;  ///< As a shell reports it: 128 plus the signal that ended it, if one did.
    std::string output;
    std::string errors;
};

/// Runs a command, found on PATH, and kills it after `limit`.
ProcessResult run_process(const std::vector<std::string>& command,
                          std::chrono::seconds limit = std::chrono::seconds(120));

}  // namespace texelink
