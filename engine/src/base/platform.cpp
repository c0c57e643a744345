#include "base/platform.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <thread>

#include "base/built_with.hpp"
#include "base/cpu_quota.hpp"

namespace texelink::platform {
namespace {

/// A build with the pinned tools offers Vulkan's loader their lavapipe and their validation layer, beside the system's
/// own. This runs before main(), so that it also serves GLFW and an application that creates its own instance.
[[gnu::constructor]] void offer_pinned_vulkan() {
    constexpr std::array<std::array<const char*, 2>, 2> offers{{
        {"VK_ADD_DRIVER_FILES", "/share/vulkan/icd.d/lvp_icd.x86_64.json"},
        {"VK_ADD_LAYER_PATH", "/share/vulkan/explicit_layer.d"},
    }};
    const std::string prefix = built_with::tool_prefix;
    if (prefix.empty()) return;
    for (const auto& [variable, place] : offers) {
        const std::string path = prefix + place;
        if (access(path.c_str(), R_OK) == 0) setenv(variable, path.c_str(), 0);
    }
}

}  // namespace

Library::Library(std::span<const std::string> names) {
    for (const std::string& name : names) {
        handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (handle_ != nullptr) return;
        if (error_.empty()) error_ = dlerror();
    }
}

void* Library::symbol(const char* name) const { return handle_ != nullptr ? dlsym(handle_, name) : nullptr; }

std::filesystem::path Library::path_of(const char* name) const {
    Dl_info info{};
    return dladdr(symbol(name), &info) != 0 ? info.dli_fname : "";
}

ExternalHandle::~ExternalHandle() {
    if (fd_ >= 0) close(fd_);
}

unsigned core_count() {
    cpu_set_t allowed{};
    unsigned cores = std::max(std::thread::hardware_concurrency(), 1U);
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = static_cast<unsigned>(CPU_COUNT(&allowed));
    // More threads than a container's quota would use it up early in each period, and then all stand still.
    return std::min(cores, cpu_quota().value_or(cores));
}

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string demangle(const std::string& symbol) {
    if (!symbol.starts_with("_Z")) return symbol;
    const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                      std::free);
    return text ? text.get() : symbol;
}

}  // namespace texelink::platform
