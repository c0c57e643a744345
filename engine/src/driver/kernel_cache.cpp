#include "driver/kernel_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/platform.hpp"

namespace texelink::driver {
namespace {

namespace fs = std::filesystem;

/// To be raised when compile_cuda() makes other text of the same compilation.
constexpr int key_version = 1;
constexpr platform::DiskCache::Limits limits{.bytes = 128U << 20, .entries = 2000};

/// The starts of NVRTC's options that are known to read no file and to write none, without their dashes.
// clang-format off
constexpr auto plain_options = std::to_array<std::string_view>({
    "D", "U", "G", "w", "Wno-", "Ofc", "Ofast-compile", "arch", "gpu-architecture", "std", "define-macro", "undefine-macro",
    "lineinfo", "generate-line-info", "device-debug", "dopt", "default-device", "device-as-default", "device-int128",
    "device-float128", "use_fast_math", "ftz", "prec-", "fmad", "maxrregcount", "restrict", "extra-device-vectorization",
    "diag-", "disable-warnings", "rdc", "relocatable-device-code", "builtin-", "minimal", "frandom-seed"});
// clang-format on

bool is_plain(std::string_view flag) {
    if (!flag.starts_with('-')) return false;
    flag.remove_prefix(flag.starts_with("--") ? 2 : 1);
    return std::ranges::any_of(plain_options, [&](std::string_view start) { return flag.starts_with(start); });
}

std::optional<platform::DiskCache> chosen_cache() {
    const std::string chosen = platform::environment("TEXELINK_KERNEL_CACHE");
    if (chosen == "off") return std::nullopt;
    if (!chosen.empty()) return platform::DiskCache(chosen, limits);
    const fs::path caches = platform::user_cache_folder();
    if (caches.empty()) return std::nullopt;
    return platform::DiskCache(caches / "texelink" / "kernels", limits);
}

std::optional<Includes> includes_of(const Compilation& compilation) {
    // A macro that an option defines may ask for a file, or for the time.
    std::vector<GivenText> texts = compilation.texts;
    for (const std::vector<std::string>* list : {&compilation.flags, &compilation.instances}) {
        for (const std::string& text : *list) texts.push_back({"", text});
    }
    return find_includes(texts, compilation.search);
}

std::string key_of(const Compilation& compilation, const Includes& includes) {
    std::string key = fmt::format("PTX {}\n", key_version);
    const auto add = [&](std::string_view kind, std::string_view text) {
        key += fmt::format("{} {} {}\n", kind, text.size(), text);
    };
    std::error_code ignored;
    add("compiler", fmt::format("{} {} {}", compilation.nvrtc.native(), fs::file_size(compilation.nvrtc, ignored),
                                fs::last_write_time(compilation.nvrtc, ignored).time_since_epoch().count()));
    // The PTX names its files by absolute paths, even those that lie in memory.
    add("here", fs::current_path(ignored).native());
    add("here", platform::environment("PWD"));
    for (const fs::path& folder : compilation.search.folders) add("folder", folder.native());
    for (const std::string& flag : compilation.flags) add("flag", flag);
    for (const std::string& instance : compilation.instances) add("instance", instance);
    for (const auto& [name, text] : compilation.texts) add("text", name.native() + ": " + digest(text));
    add("source", compilation.texts.front().text);
    add("files", includes.contents);
    return key;
}

}  // namespace

CachedPtx::CachedPtx(const Compilation& compilation) : compilation_(compilation), cache_(chosen_cache()) {
    if (!cache_ || compilation.nvrtc.empty() || !std::ranges::all_of(compilation.flags, is_plain)) return;
    if (!platform::environment("NVRTC_APPEND_FLAGS").empty()) return;
    includes_ = includes_of(compilation);
    if (includes_) key_ = key_of(compilation, *includes_);
}

std::optional<std::string> CachedPtx::find() const {
    if (!cache_ || !includes_) return std::nullopt;
    return cache_->find(key_);
}

void CachedPtx::keep(std::string_view ptx) const {
    if (!cache_ || !includes_ || includes_of(compilation_) != includes_) return;
    if (key_of(compilation_, *includes_) == key_) cache_->keep(key_, ptx);
}

}  // namespace texelink::driver
