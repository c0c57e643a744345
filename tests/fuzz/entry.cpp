// libFuzzer's entry points, for any target.

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "fuzz/target.hpp"
#include "texelink/error.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's own declarations.

/// Adds the seeds to the corpus, if the last argument is a folder. One that is not valid ends the run.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    const std::filesystem::path corpus = (*argv)[*argc - 1];
    if (!std::filesystem::is_directory(corpus)) return 0;
    int number = 0;
    for (const std::string& seed : texelink::fuzz::seeds()) {
        texelink::fuzz::run(std::as_bytes(std::span(seed)));
        std::ofstream(corpus / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        texelink::fuzz::run(std::as_bytes(std::span(data, size)));
    } catch (const texelink::Error&) {
        return 0;
    }
    return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
