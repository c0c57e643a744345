#pragma once

// Everything that depends on the operating system.

#include <vulkan/vulkan_core.h>

#include <filesystem>
#include <span>
#include <string>
#include <utility>

namespace texelink::platform {

inline constexpr const char* vulkan_library = "libvulkan.so.1";
inline constexpr const char* cuda_library = "libcuda.so.1";
inline constexpr const char* nvrtc_library = "libnvrtc.so";

inline constexpr const char* external_memory_extension = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
inline constexpr const char* external_semaphore_extension = VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME;
inline constexpr auto memory_handle_type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
inline constexpr auto semaphore_handle_type = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;

/// A driver library. It is never unloaded, since drivers leave threads and exit handlers behind.
class Library {
public:
    /// Opens the first of `names` that loads.
    explicit Library(std::span<const std::string> names);

    explicit operator bool() const { return handle_ != nullptr; }
    /// Why the first name did not load.
    [[nodiscard]] const std::string& error() const { return error_; }
    [[nodiscard]] void* symbol(const char* name) const;
    /// The file that defines a symbol.
    [[nodiscard]] std::filesystem::path path_of(const char* name) const;

private:
    void* handle_ = nullptr;
    std::string error_;
};

/// An exported memory or semaphore handle. It is closed unless an importer has taken it.
class ExternalHandle {
public:
    explicit ExternalHandle(int fd = -1) : fd_(fd) {}
    ExternalHandle(const ExternalHandle&) = delete;
    ExternalHandle(ExternalHandle&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    ExternalHandle& operator=(const ExternalHandle&) = delete;
    ExternalHandle& operator=(ExternalHandle&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~ExternalHandle();

    [[nodiscard]] int get() const { return fd_; }
    /// After a successful import the descriptor is CUDA's, and must not be closed or used again.
    void imported() { fd_ = -1; }

private:
    int fd_;
};

/// The cores that this process may run on.
unsigned core_count();
/// The value of an environment variable, or "".
std::string environment(const char* name);
/// A C++ symbol as source text; other names are returned as they are.
std::string demangle(const std::string& symbol);

}  // namespace texelink::platform
