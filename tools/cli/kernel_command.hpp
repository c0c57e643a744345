#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "stage/kernel_file.hpp"
#include "support/spec.hpp"

namespace texelink::cli {

/// A kernel file and its arguments, as typed.
struct KernelCommand {
    std::string file;
    std::vector<std::string> arguments;
    std::string kernel;
    std::string grid;
    std::string block;
    std::uint32_t shared_bytes = 0;
    std::vector<std::string> include_dirs;
    std::vector<std::string> defines;
    std::vector<std::string> symbols;
    std::string target = "sm_75";
    bool debug = false;
    bool fast_math = false;
};

stage::KernelFile kernel_file(const KernelCommand& command);
/// The kernel's file, and the headers that it may include.
Keys sources_of(const KernelCommand& command);
/// Those, and every file that an argument reads.
Keys files_read_by(const KernelCommand& command);

/// The arguments, then the values of the symbols.
Keys all_arguments(const KernelCommand& command);
/// From the first __global__ function that has the kernel's name and as many parameters as there are arguments.
std::vector<std::string> argument_names(const KernelCommand& command);
/// The command as it could be typed again.
Keys words_of(const KernelCommand& command);

/// Of the file in an argument of this kind.
Keys keys_of(std::string_view kind);
/// The file that from= names, with the keys of `spec`.
std::optional<Spec> start_of(const Spec& spec);
/// The key `layout` is for whichever of an output and its from= is a .npy file, or for both.
std::optional<TensorLayout> output_axes(const Spec& spec);

}  // namespace texelink::cli
