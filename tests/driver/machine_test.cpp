// How devices are chosen, and what is said on machines where something is missing.

#include <cstdlib>
#include <fstream>

#include "base/nvidia_setup.hpp"
#include "double/double.hpp"
#include "double/faults.hpp"
#include "harness/counting.hpp"
#include "interop/pairing.hpp"
#include "support/process.hpp"
#include "support/spec.hpp"
#include "support/text.hpp"

namespace texelink::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A folder that looks like the root of a machine with an NVIDIA GPU on its bus, and these files besides.
class Machine {
public:
    explicit Machine(const Words& files, const std::string& bound_driver = "") {
        const fs::path gpu = root() / "sys/bus/pci/devices/0000:01:00.0";
        fs::create_directories(gpu);
        std::ofstream(gpu / "vendor") << "0x10de\n";
        std::ofstream(gpu / "class") << "0x030200\n";
        if (!bound_driver.empty()) fs::create_symlink("../../drivers/" + bound_driver, gpu / "driver");
        for (const std::string& file : files) {
            fs::create_directories((root() / file).parent_path());
            std::ofstream(root() / file) << '\n';
        }
    }

    [[nodiscard]] const fs::path& root() const { return folder_.path; }

    /// `texelink info` there, with these variables and no libcuda.
    [[nodiscard]] ProcessResult info(const Words& variables, const Words& arguments = {"info"}) const {
        return run_process(Words{"env", "-u", "CUDA_VISIBLE_DEVICES", "TEXELINK_SYSTEM_ROOT=" + root().string(),
                                 "TEXELINK_CUDA_DRIVER=libabsent.so"} +
                           variables + Words{program_path().parent_path() / "texelink"} + arguments);
    }

private:
    TemporaryFolder folder_;
};

const std::string module_file = "proc/driver/nvidia/version";
const Words nodes{module_file, "dev/nvidiactl", "dev/nvidia3", "dev/nvidia-uvm"};

std::string joined(const Words& problems) { return fmt::format("{}", fmt::join(problems, "\n")); }

TEST_CASE("each missing part of CUDA's driver is named, with its remedy") {
    struct Case {
        Words files;
        std::string bound_driver;
        bool has_library;
        Words said;
    };
    for (const Case& one : std::vector<Case>{
             {{}, "", false, {"kernel module is not loaded", "535"}},
             {{}, "nouveau", false, {"driven by nouveau"}},
             {{module_file, ".dockerenv"}, "nvidia", false, {"given no GPU", "--gpus all"}},
             {nodes, "nvidia", false, {"libcuda.so.1", "install the libraries"}},
             {nodes + Words{"run/.containerenv"}, "nvidia", false, {"compute in NVIDIA_DRIVER_CAPABILITIES"}},
             {{module_file, "dev/nvidiactl", "dev/nvidia2"},
              "nvidia",
              true,
              {"no /dev/nvidia-uvm;", "nvidia-modprobe"}},
             {{"usr/lib/wsl/lib/libcuda.so.1"}, "", false, {"/usr/lib/wsl/lib"}},
         }) {
        platform::NvidiaSetup setup = platform::survey_nvidia_files(Machine(one.files, one.bound_driver).root());
        setup.visible_devices.reset();
        const Words problems = platform::cuda_problems(setup, one.has_library);
        CHECK(problems.size() == 1);
        check_mentions(joined(problems), one.said);
    }
    platform::NvidiaSetup whole = platform::survey_nvidia_files(Machine(nodes, "nvidia").root());
    whole.visible_devices.reset();
    CHECK(platform::cuda_problems(whole, true).empty());
    whole.visible_devices = "7";
    whole.forbidden_nodes = {"/dev/nvidia3"};
    check_mentions(joined(platform::cuda_problems(whole, true)), {"is '7'", "may not open /dev/nvidia3"});
}

TEST_CASE("each missing part of NVIDIA's Vulkan driver is named, with its remedy") {
    using Setup = platform::NvidiaSetup;
    const std::vector<std::pair<std::function<void(Setup&)>, Words>> cases{
        {[](Setup& setup) { setup.vulkan_driver_error = "libGLX_nvidia.so.0: cannot open"; }, {"libnvidia-gl"}},
        {[](Setup& setup) {
             setup.vulkan_driver_error = "libGLX_nvidia.so.0: cannot open";
             setup.container = true;
         },
         {"graphics in NVIDIA_DRIVER_CAPABILITIES"}},
        {[](Setup& setup) { setup.vulkan_driver_error = "libXext.so.6: cannot open"; }, {"libXext.so.6", "install"}},
        {[](Setup& setup) { setup.vulkan_manifest = false; }, {"nvidia_icd.json", R"("libGLX_nvidia.so.0")"}},
        {[](Setup& setup) {
             setup.vulkan_manifest = false;
             setup.stray_manifest = "/odd/nvidia_icd.json";
         },
         {"VK_ADD_DRIVER_FILES=/odd/nvidia_icd.json"}},
        {[](Setup& setup) {
             setup.vulkan_manifest = false;
             setup.driver_list_variable = "VK_ICD_FILENAMES";
         },
         {"VK_ICD_FILENAMES"}},
        {[](Setup& setup) { setup.egl_loader_error = "libEGL.so.1: cannot open"; }, {"libegl1"}},
        {[](Setup& setup) { setup.egl_manifest = false; }, {"10_nvidia.json"}},
        {[](Setup&) {}, {"MIG", "VK_LOADER_DEBUG"}},
    };
    for (const auto& [spoil, said] : cases) {
        Setup setup{.vulkan_manifest = true, .egl_manifest = true};
        spoil(setup);
        const Words problems = platform::vulkan_problems(setup);
        CHECK(problems.size() == 1);
        check_mentions(joined(problems), said);
    }
}

const char* with_own_driver_list() {
    const bool listed = std::getenv("VK_DRIVER_FILES") != nullptr || std::getenv("VK_ICD_FILENAMES") != nullptr;
    return either(listed ? "Vulkan's drivers are listed by a variable" : nullptr,
                  without(Target::cuda) == nullptr ? "this machine has a GPU of its own" : nullptr);
}

TEST_CASE("a manifest counts only where Vulkan's loader looks" * Unless{with_own_driver_list()}) {
    const std::string stray = "usr/local/nvidia/share/vulkan/icd.d/nvidia_icd.json";
    const Machine container({stray, "usr/share/vulkan/icd.d/intel_icd.json"});
    const platform::NvidiaSetup lost = platform::survey_nvidia_files(container.root());
    CHECK((!lost.vulkan_manifest && !lost.egl_manifest));
    CHECK(lost.stray_manifest == container.root() / stray);
    const platform::NvidiaSetup found = platform::survey_nvidia_files(
        Machine({"etc/vulkan/icd.d/nvidia_icd.json", "usr/share/glvnd/egl_vendor.d/10_nvidia.json"}).root());
    CHECK((found.vulkan_manifest && found.egl_manifest));
}

TEST_CASE("the program says why a GPU goes unused, unless that was asked for" * Unless{with_own_driver_list()}) {
    const Machine container({module_file, ".dockerenv"}, "nvidia");
    const ProcessResult report = container.info({});
    CHECK(report.status == 0);
    check_mentions(report.output, {"executor   cpu", "problem    this container was given no GPU"});
    const Words draw{"render", "layers", "--size", "8x8", "-o", output_path("unused.png")};
    check_mentions(container.info({}, draw).errors, {"warning: kernels run on the cpu executor", "--gpus all"});
    CHECK(container.info({"CUDA_VISIBLE_DEVICES="}, draw).errors == "");
    CHECK(container.info({}, draw + Words{"--executor", "cpu"}).errors == "");
    CHECK(container.info({"TEXELINK_SYSTEM_ROOT=/absent"}, draw).errors == "");

    const ProcessResult demanded = container.info({}, {"info", "--cuda-device", "0"});
    CHECK(demanded.status == 4);
    check_mentions(demanded.errors, {"--gpus all"});
    const ProcessResult no_vulkan = container.info({"VK_DRIVER_FILES=/absent.json"});
    CHECK(no_vulkan.status == 4);
    check_mentions(no_vulkan.errors, {"no Vulkan driver", "this machine has an NVIDIA GPU"});
}

TEST_CASE("the first of CUDA's GPUs that Vulkan also has is chosen, whatever Vulkan's order") {
    const auto chosen = [](const std::vector<std::uint8_t>& cuda, const std::vector<std::uint8_t>& vulkan) {
        std::vector<driver::Gpu> gpus;
        std::vector<vulkan::Adapter> adapters;
        for (const std::uint8_t id : cuda) gpus.push_back({.uuid = {id}});
        for (const std::uint8_t id : vulkan) adapters.push_back({.uuid = {id}});
        return detail::pair_by_uuid(gpus, adapters);
    };
    using Pair = std::pair<std::size_t, std::size_t>;
    CHECK(chosen({2, 1}, {1, 2}) == Pair{0, 1});
    CHECK(chosen({3, 2}, {1, 4, 2}) == Pair{1, 2});
    CHECK(chosen({3}, {1, 2}) == Pair{0, 0});
}

TEST_CASE("a GPU is chosen by its ordinal [cuda double]" * Unless{without(Target::cuda_double)}) {
    for (const int ordinal : {1, 2}) {
        Rig rig(Target::cuda_double, [&](ContextOptions& options) {
            options.cuda_device = ordinal;
            double_settings().gpus = {false, true, false};
        });
        CHECK(double_settings().retained == ordinal);
        CHECK(rig.context().info().other_cuda_devices.at(0) == "CUDA device 0, Double 0");
        CHECK(round_trip(rig.context()) == (ordinal == 1 ? Transport::shared : Transport::host));
        CHECK(rig.context().info().problems.empty() == (ordinal == 1));
        rig.options.cuda_device = 3;
        check_error(ErrorCode::invalid_argument, {"no CUDA device 3", "2 (Double 2)"},
                    [&] { Context::create(rig.options); });
    }
}

TEST_CASE("a driver that fails, or a GPU that is too old, leaves the cpu executor with a warning [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    const std::vector<std::pair<std::function<void(DoubleSettings&)>, std::string>> cases{
        {[](DoubleSettings& settings) { settings.failures["cuInit"] = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH; }, "reboot"},
        {[](DoubleSettings& settings) { settings.gpus = {}; }, "lists no GPU"},
        {[](DoubleSettings& settings) { settings.capability = 61; }, "Double 0 has compute capability 6.1"},
    };
    for (const auto& test : cases) {
        Rig rig(Target::cuda_double, [&](ContextOptions& options) {
            options.executor = ExecutorKind::automatic;
            options.cuda_stream = nullptr;
            test.first(double_settings());
        });
        CHECK(rig.context().info().executor == ExecutorKind::cpu);
        CHECK(rig.logged("not on a GPU"));
        CHECK(rig.logged(test.second));
    }
}

void use_default_stream(Target target) {
    Rig rig(target, [](ContextOptions& options) { options.cuda_stream = 0; });  // NOLINT(modernize-use-nullptr)
    rig.context().compute({}, [&](ComputePass& pass) {
        CHECK(pass.stream() == CU_STREAM_LEGACY);
        // Here a CUDA context is current, and the default stream is that one's.
        CHECK(Context::create(rig.options).cuda_context() == rig.context().cuda_context());
    });
    CHECK(round_trip(rig.context()) != Transport::none);
    if (target != Target::cuda_double) return;
    CHECK(double_settings().calls["cuStreamCreate"] == 0);
    CHECK(double_settings().calls["cuDevicePrimaryCtxRetain"] == 1);
}

TEST_CASE("the default stream is a stream [cuda double]" * Unless{without(Target::cuda_double)}) {
    use_default_stream(Target::cuda_double);
}
TEST_CASE("the default stream is a stream [cuda]" * Unless{without(Target::cuda)}) { use_default_stream(Target::cuda); }

TEST_CASE("a Vulkan driver that fails is not taken for a machine with no device") {
    ContextOptions options{.executor = ExecutorKind::cpu};
    VulkanFaults& faults = use_vulkan_faults(options);
    faults.device_list = VK_ERROR_INITIALIZATION_FAILED;
    check_error(ErrorCode::device_missing, {"vkEnumeratePhysicalDevices", "VK_ERROR_INITIALIZATION_FAILED"},
                [&] { Context::create(options); });
    faults.device_list = VK_SUCCESS;
    faults.extension_list = VK_ERROR_OUT_OF_HOST_MEMORY;
    check_error(ErrorCode::out_of_memory, {"vkEnumerateDeviceExtensionProperties"}, [&] { Context::create(options); });
}

TEST_CASE("a linear image has the usage of linear tiling, and is not chosen where that would be less" *
          Unless{without(Target::cuda_double)}) {
    VulkanFaults* faults = nullptr;
    Rig rig(Target::cpu, [&](ContextOptions& options) {
        options.vulkan_device = "llvmpipe";
        faults = &use_vulkan_faults(options);
    });
    const auto made = [&](Transport transport, VkImageUsageFlags usage) {
        const Image image = rig.context().create_image({.extent = {8, 8}, .transport = transport, .usage = usage});
        return std::pair(image.transport(), (image.desc().usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) != 0);
    };
    faults->not_linear = VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT;
    CHECK(made(Transport::automatic, 0) == std::pair(Transport::host, true));
    CHECK(rig.logged("cannot render and blend into such an image in linear memory"));
    CHECK(made(Transport::shared, 0) == std::pair(Transport::shared, false));
    CHECK(made(Transport::automatic, VK_IMAGE_USAGE_SAMPLED_BIT) == std::pair(Transport::shared, false));
    faults->not_linear = VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
    CHECK(made(Transport::automatic, VK_IMAGE_USAGE_SAMPLED_BIT).first == Transport::host);
}

}  // namespace
}  // namespace texelink::test
