#include "base/nvidia_setup.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/fail.hpp"
#include "base/platform.hpp"

namespace texelink::platform {
namespace {

namespace fs = std::filesystem;

constexpr const char* vulkan_driver_library = "libGLX_nvidia.so.0";
constexpr const char* egl_loader_library = "libEGL.so.1";
/// Where some container runtimes put the driver's files.
constexpr const char* container_share = "usr/local/nvidia/share";

bool is_there(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator(); next.increment(error))
        entries.push_back(next->path());
    return entries;
}

std::string first_word(const fs::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
}

std::vector<fs::path> path_list(const std::string& text) {
    std::vector<fs::path> paths;
    std::istringstream stream(text);
    for (std::string path; std::getline(stream, path, ':');) paths.emplace_back(path);
    return paths;
}

/// The first manifest of NVIDIA's among files and the contents of folders, or an empty path.
fs::path nvidia_manifest(const std::vector<fs::path>& places) {
    for (const fs::path& place : places) {
        for (const fs::path& file : place.extension() == ".json" ? std::vector{place} : entries_of(place)) {
            if (file.filename().string().find("nvidia") != std::string::npos && is_there(file)) return file;
        }
    }
    return {};
}

void survey_bus(const fs::path& root, NvidiaSetup& setup) {
    for (const fs::path& device : entries_of(root / "sys/bus/pci/devices")) {
        const bool nvidia = first_word(device / "vendor") == "0x10de";
        if (!nvidia || !first_word(device / "class").starts_with("0x03")) continue;
        std::error_code unbound;
        setup.gpu_on_bus = true;
        if (setup.bound_driver != "nvidia")
            setup.bound_driver = fs::read_symlink(device / "driver", unbound).filename().string();
    }
}

void survey_nodes(const fs::path& root, NvidiaSetup& setup) {
    // A container is given its GPU under the host's number.
    std::string gpu_node = "nvidia0";
    for (const fs::path& node : entries_of(root / "dev")) {
        const std::string name = node.filename().string();
        if (name.starts_with("nvidia") && name.size() > 6 && name[6] >= '0' && name[6] <= '9') gpu_node = name;
    }
    for (const std::string& name : std::array<std::string, 3>{"nvidiactl", gpu_node, "nvidia-uvm"}) {
        const fs::path node = root / "dev" / name;
        if (!is_there(node)) {
            setup.missing_nodes.push_back("/dev/" + name);
            continue;
        }
        setup.any_node = true;
        if (access(node.c_str(), R_OK | W_OK) != 0) setup.forbidden_nodes.push_back("/dev/" + name);
    }
}

/// The folders that Vulkan's loader searches, after the XDG base directories.
std::vector<fs::path> vulkan_folders(const fs::path& root) {
    const std::string home = environment("HOME");
    const std::array<std::pair<const char*, std::string>, 4> lists{{{"XDG_CONFIG_HOME", home + "/.config"},
                                                                    {"XDG_CONFIG_DIRS", "/etc/xdg"},
                                                                    {"XDG_DATA_HOME", home + "/.local/share"},
                                                                    {"XDG_DATA_DIRS", "/usr/local/share:/usr/share"}}};
    std::vector folders{root / "etc/vulkan/icd.d"};
    for (const auto& [variable, usual] : lists) {
        const std::string given = environment(variable);
        for (const fs::path& base : path_list(given.empty() ? usual : given))
            folders.push_back(root / base.relative_path() / "vulkan/icd.d");
    }
    return folders;
}

void survey_manifests(const fs::path& root, NvidiaSetup& setup) {
    std::vector<fs::path> usual = vulkan_folders(root);
    std::ranges::copy(path_list(environment("VK_ADD_DRIVER_FILES")), std::back_inserter(usual));
    std::vector<fs::path> searched = usual;
    for (const char* variable : {"VK_ICD_FILENAMES", "VK_DRIVER_FILES"}) {
        if (environment(variable).empty()) continue;
        setup.driver_list_variable = variable;
        searched = path_list(environment(variable));
    }
    setup.vulkan_manifest = !nvidia_manifest(searched).empty();
    usual.insert(usual.end(), {root / "usr/share/vulkan/icd.d", root / container_share / "vulkan/icd.d"});
    if (!setup.vulkan_manifest) setup.stray_manifest = nvidia_manifest(usual);

    std::vector egl_places{root / "etc/glvnd/egl_vendor.d", root / "usr/share/glvnd/egl_vendor.d"};
    for (const char* variable : {"__EGL_VENDOR_LIBRARY_DIRS", "__EGL_VENDOR_LIBRARY_FILENAMES"}) {
        if (!environment(variable).empty()) egl_places = path_list(environment(variable));
    }
    setup.egl_manifest = !nvidia_manifest(egl_places).empty();
}

std::string load_error(const char* library) { return Library(std::array<std::string, 1>{library}).error(); }

}  // namespace

NvidiaSetup survey_nvidia_files(const fs::path& root) {
    NvidiaSetup setup{.kernel_module = is_there(root / "proc/driver/nvidia/version"),
                      .wsl = is_there(root / "usr/lib/wsl/lib/libcuda.so.1")};
    for (const char* sign : {".dockerenv", "run/.containerenv", ".singularity.d", "var/run/secrets/kubernetes.io"})
        setup.container |= is_there(root / sign);
    if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) setup.visible_devices = visible;
    survey_bus(root, setup);
    survey_nodes(root, setup);
    survey_manifests(root, setup);
    return setup;
}

NvidiaSetup survey_nvidia_files() {
    const std::string root = environment("TEXELINK_SYSTEM_ROOT");
    return survey_nvidia_files(root.empty() ? "/" : root);
}

NvidiaSetup survey_nvidia_graphics() {
    NvidiaSetup setup = survey_nvidia_files();
    setup.vulkan_driver_error = load_error(vulkan_driver_library);
    setup.egl_loader_error = load_error(egl_loader_library);
    return setup;
}

std::vector<std::string> cuda_problems(const NvidiaSetup& setup, bool has_library) {
    if (setup.wsl && !has_library) return {"WSL keeps libcuda.so.1 in /usr/lib/wsl/lib; add that to LD_LIBRARY_PATH"};
    if (setup.has_gpu() && !setup.kernel_module && !setup.any_node) {
        if (setup.bound_driver.empty() || setup.bound_driver == "nvidia")
            return {"NVIDIA's kernel module is not loaded; install driver 535 or later on the host, and reboot"};
        return {fmt::format("the GPU is driven by {}, which has no CUDA; use NVIDIA's own driver, 535 or later",
                            setup.bound_driver)};
    }
    if (setup.has_gpu() && setup.container && !setup.any_node)
        return {"this container was given no GPU; start it with --gpus all (Docker), --nv (Apptainer) or the like"};

    std::vector<std::string> problems;
    if (setup.has_gpu() && !has_library) {
        problems.push_back(fmt::format("libcuda.so.1 does not load; {}",
                                       setup.container
                                           ? "start the container with compute in NVIDIA_DRIVER_CAPABILITIES"
                                           : "install the libraries that go with the driver"));
    }
    if (setup.has_gpu() && !setup.missing_nodes.empty()) {
        problems.push_back(fmt::format("there is no {}; run nvidia-modprobe -u -c 0 on the host{}",
                                       join(setup.missing_nodes),
                                       setup.container ? ", and start the container again" : ""));
    }
    if (!setup.forbidden_nodes.empty()) {
        problems.push_back(fmt::format("this user may not open {}; join the owning group, which is often video",
                                       join(setup.forbidden_nodes)));
    }
    if (has_library && setup.visible_devices) {
        problems.push_back(fmt::format("CUDA_VISIBLE_DEVICES is '{}'; if that names no GPU of nvidia-smi -L, unset it",
                                       *setup.visible_devices));
    }
    return problems;
}

std::vector<std::string> vulkan_problems(const NvidiaSetup& setup) {
    if (setup.wsl) return {"WSL has no Vulkan driver from NVIDIA, so images cannot be shared there"};
    // dlopen names the file that it misses first, which may be one that the driver needs.
    if (setup.vulkan_driver_error.starts_with(vulkan_driver_library)) {
        return {fmt::format("NVIDIA's Vulkan driver, {}, is not installed; {}", vulkan_driver_library,
                            setup.container ? "start the container with graphics in NVIDIA_DRIVER_CAPABILITIES"
                                            : "add the driver's graphics libraries, such as libnvidia-gl-VERSION")};
    }
    std::vector<std::string> problems;
    if (!setup.vulkan_driver_error.empty()) {
        problems.push_back(
            fmt::format("NVIDIA's Vulkan driver does not load ({}); install that library", setup.vulkan_driver_error));
    }
    if (!setup.vulkan_manifest && !setup.driver_list_variable.empty()) {
        problems.push_back(fmt::format("{} names no manifest of NVIDIA's that exists; correct it or unset it",
                                       setup.driver_list_variable));
    } else if (!setup.stray_manifest.empty()) {
        problems.push_back(fmt::format("Vulkan does not look where NVIDIA's manifest is; set VK_ADD_DRIVER_FILES={}",
                                       setup.stray_manifest.string()));
    } else if (!setup.vulkan_manifest) {
        problems.push_back(fmt::format(
            "NVIDIA's Vulkan manifest is missing; write /etc/vulkan/icd.d/nvidia_icd.json with "
            R"({{"file_format_version": "1.0.0", "ICD": {{"library_path": "{}", "api_version": "1.3.0"}}}})",
            vulkan_driver_library));
    }
    if (!setup.egl_loader_error.empty())
        problems.emplace_back("with no display, NVIDIA's Vulkan driver needs libEGL.so.1; install libegl1");
    if (!setup.egl_manifest) {
        problems.emplace_back(
            "with no display, NVIDIA's Vulkan driver needs its EGL manifest; name 10_nvidia.json in "
            "__EGL_VENDOR_LIBRARY_FILENAMES, or write /etc/glvnd/egl_vendor.d/10_nvidia.json with "
            R"({"file_format_version": "1.0.0", "ICD": {"library_path": "libEGL_nvidia.so.0"}})");
    }
    if (problems.empty()) {
        problems.emplace_back(
            "NVIDIA's Vulkan driver is installed but lists no GPU; see that its version is the kernel module's, and "
            "that MIG is off. VK_LOADER_DEBUG=error,warn shows the loader's reasons");
    }
    return problems;
}

}  // namespace texelink::platform
