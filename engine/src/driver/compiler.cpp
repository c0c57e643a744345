#include "texelink/compiler.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/built_with.hpp"
#include "base/fail.hpp"
#include "base/mapped_file.hpp"
#include "base/platform.hpp"
#include "base/source_text.hpp"
#include "device.cuh.hpp"
#include "device_names.hpp"
#include "driver/kernel_cache.hpp"

namespace texelink {
namespace {

namespace fs = std::filesystem;

/// The NVRTC that the build saw comes first, since it matches the headers and the driver that the build expects.
std::vector<std::string> nvrtc_names() {
    const std::string chosen = platform::environment("TEXELINK_NVRTC");
    if (!chosen.empty()) return {chosen};
    return {built_with::nvrtc, fmt::format("{}.{}", platform::nvrtc_library, TEXELINK_CUDA_MAJOR),
            platform::nvrtc_library};
}

platform::Library open_nvrtc() { return platform::Library(nvrtc_names()); }

/// Canonical, or empty.
fs::path file_of(const platform::Library& library) {
    std::error_code missing;
    return fs::canonical(library.path_of("nvrtcVersion"), missing);
}

/// The file that open_nvrtc() is expected to load. It is loaded now only if the system has to search for it.
fs::path expected_nvrtc() {
    const fs::path first = nvrtc_names().front();
    std::error_code missing;
    const fs::path file = first.has_parent_path() ? fs::canonical(first, missing) : "";
    return file.empty() ? file_of(open_nvrtc()) : file;
}

template <class Function>
Function* require(const platform::Library& library, const char* symbol) {
    void* address = library.symbol(symbol);
    if (address == nullptr) {
        fail(ErrorCode::device_missing,
             "compiling CUDA source needs NVRTC ({}); install the CUDA toolkit, set TEXELINK_NVRTC, or use a .ptx file",
             library ? symbol : library.error());
    }
    return reinterpret_cast<Function*>(address);
}

#define NVRTC(name) require<decltype(name)>(library, #name)

std::vector<std::string> flags_for(const CompileOptions& options) {
    // Without -default-device, NVRTC takes even a generic lambda inside a kernel for host code.
    std::vector<std::string> flags{"-lineinfo", "-default-device", "--device-int128"};
    const auto add_default = [&](std::string_view name, std::string_view long_name, std::string_view value) {
        const auto sets_it = [&](const std::string& flag) {
            return flag.starts_with(name) || flag.starts_with(long_name);
        };
        if (std::ranges::none_of(options.flags, sets_it)) flags.push_back(fmt::format("{}={}", name, value));
    };
    add_default("-arch", "--gpu-architecture", "compute_75");
    add_default("-std", "--std", "c++20");
    for (const std::string& define : options.defines) flags.push_back("--define-macro=" + define);
    flags.insert(flags.end(), options.flags.begin(), options.flags.end());
    return flags;
}

driver::Compilation describe(const fs::path& nvrtc, std::string_view source, const fs::path& path,
                             const CompileOptions& options) {
    std::vector<driver::GivenText> texts{{path, source}};
    for (std::size_t i = 0; i < std::size(device_cuh); ++i) texts.push_back({device_cuh_names[i], device_cuh[i]});

    const fs::path toolkit = nvrtc.parent_path().parent_path() / "include";
    std::vector<fs::path> folders{fs::absolute(path).parent_path()};
    folders.insert(folders.end(), options.include_dirs.begin(), options.include_dirs.end());
    folders.insert(folders.end(), {toolkit, toolkit / "cccl"});
    return {nvrtc, std::move(texts), {std::move(folders), toolkit}, flags_for(options), options.instances};
}

/// One of NVRTC's size-then-text pairs of calls.
std::string text_of(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                    nvrtcResult (*get)(nvrtcProgram, char*)) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string text(size + 1, '\0');
    get(program, text.data());
    text.erase(text.find_last_not_of(std::string_view("\0\n", 2)) + 1);
    return text;
}

std::string run_nvrtc(const platform::Library& library, const driver::Compilation& compilation) {
    const auto& [path, source] = compilation.texts.front();
    // Each views a whole string literal, and so ends in a zero.
    std::array<const char*, std::size(device_cuh)> headers{};
    std::ranges::transform(device_cuh, headers.begin(), &std::string_view::data);
    nvrtcProgram program = nullptr;
    nvrtcResult result = NVRTC(nvrtcCreateProgram)(&program, std::string(source).c_str(), path.string().c_str(),
                                                   headers.size(), headers.data(), std::data(device_cuh_names));
    if (result != NVRTC_SUCCESS)
        fail(ErrorCode::kernel_source, "{}: {}", path.string(), NVRTC(nvrtcGetErrorString)(result));
    const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, NVRTC(nvrtcDestroyProgram));

    std::vector<std::string> flags;
    for (const fs::path& folder : compilation.search.folders) flags.push_back("--include-path=" + folder.string());
    flags.insert(flags.end(), compilation.flags.begin(), compilation.flags.end());
    std::vector<const char*> pointers(flags.size());
    std::ranges::transform(flags, pointers.begin(), &std::string::c_str);
    for (const std::string& name : compilation.instances) NVRTC(nvrtcAddNameExpression)(program, name.c_str());
    result = NVRTC(nvrtcCompileProgram)(program, static_cast<int>(pointers.size()), pointers.data());
    if (result != NVRTC_SUCCESS) {
        fail(ErrorCode::kernel_source, "{} does not compile:\n{}", path.string(),
             text_of(program, NVRTC(nvrtcGetProgramLogSize), NVRTC(nvrtcGetProgramLog)));
    }
    std::string ptx = text_of(program, NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX)) + '\n';
    for (const std::string& name : compilation.instances) {
        const char* symbol = nullptr;
        if (NVRTC(nvrtcGetLoweredName)(program, name.c_str(), &symbol) == NVRTC_SUCCESS)
            ptx += fmt::format("// texelink: instance {} {}\n", symbol, name);
    }
    return ptx;
}

}  // namespace

std::string compile_cuda(std::string_view source, const fs::path& path, const CompileOptions& options) {
    if (source.find('\0') != std::string_view::npos) {
        fail(ErrorCode::kernel_source, "{} has zero bytes, so it is binary or UTF-16; save it as UTF-8", path.string());
    }
    source = source_text(source, path.string());
    const driver::Compilation expected = describe(expected_nvrtc(), source, path, options);
    const driver::CachedPtx cached(expected);
    if (std::optional<std::string> ptx = cached.find()) return *std::move(ptx);

    const platform::Library library = open_nvrtc();
    std::string ptx = run_nvrtc(library, describe(file_of(library), source, path, options));
    if (platform::is_loaded_from(library.symbol("nvrtcVersion"), expected.nvrtc)) cached.keep(ptx);
    return ptx;
}

std::string nvrtc_version() {
    const platform::Library library = open_nvrtc();
    int major = 0;
    int minor = 0;
    if (!library || NVRTC(nvrtcVersion)(&major, &minor) != NVRTC_SUCCESS) return "";
    return fmt::format("{}.{}", major, minor);
}

}  // namespace texelink
