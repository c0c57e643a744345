#pragma once

// What a Linux machine has of NVIDIA's GPU and drivers, and what to do about the parts that it lacks.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace texelink::platform {

struct NvidiaSetup {
    bool gpu_on_bus = false;
    std::string bound_driver{};  ///< The kernel driver that has the GPU, such as "nouveau".
    bool kernel_module = false;
    bool container = false;
    bool wsl = false;
    bool any_node = false;
    std::vector<std::string> missing_nodes{};
    std::vector<std::string> forbidden_nodes{};
    std::optional<std::string> visible_devices{};  ///< CUDA_VISIBLE_DEVICES.

    bool vulkan_manifest = false;            ///< Whether Vulkan's loader will read NVIDIA's.
    std::filesystem::path stray_manifest{};  ///< One that it will not.
    std::string driver_list_variable{};      ///< The variable that replaces the loader's search, if one does.
    bool egl_manifest = false;
    // Why each library does not load; empty if it does.
    std::string vulkan_driver_error{};
    std::string egl_loader_error{};

    [[nodiscard]] bool has_gpu() const { return gpu_on_bus || kernel_module || any_node; }
    /// Whether the user has told CUDA to see no GPU.
    [[nodiscard]] bool hides_all_gpus() const { return visible_devices == "" || visible_devices == "-1"; }
};

/// Looks at /sys, /proc, /dev and the manifests' folders under `root`, and at the environment. It loads no library.
NvidiaSetup survey_nvidia_files(const std::filesystem::path& root);
/// The same for this machine, or for the folder that TEXELINK_SYSTEM_ROOT names.
NvidiaSetup survey_nvidia_files();
/// Also tries to load NVIDIA's graphics libraries.
NvidiaSetup survey_nvidia_graphics();

/// Why CUDA would not start, each with its remedy. `has_library` says whether libcuda loads.
std::vector<std::string> cuda_problems(const NvidiaSetup& setup, bool has_library);
/// Why Vulkan would not list the GPU, each with its remedy. Never empty.
std::vector<std::string> vulkan_problems(const NvidiaSetup& setup);

}  // namespace texelink::platform
