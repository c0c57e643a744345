// The cuda executor on each release of the driver from 535 on.

#include "driver/releases.hpp"

#include "double/double.hpp"
#include "harness/counting.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

const char* without_old_toolkit() {
    return old_toolkit_file("").empty() ? "no CUDA 12.2: pass --old-toolkit to scripts/test" : nullptr;
}

std::function<void(ContextOptions&)> posing_as(DriverSeries release) {
    return [release](ContextOptions&) { double_settings().release = release; };
}

TEST_CASE("only the version is changed, and only when it is newer than the driver's") {
    const auto given = [](const std::string& ptx, int cuda) { return driver::DriverPtx(ptx, "k", cuda).text; };
    const std::string before = "// .version 9.0\r\n/* .version 9.0 */\n  .version\t";
    const std::string after = " // 9.0\n.target sm_75\n";
    CHECK(given(before + "9.0" + after, 12020) == before + "8.2" + after);
    CHECK(given("\xEF\xBB\xBF.version 8.10\n", 12090) == ".version 8.8\n");
    CHECK(given(".version 7.0\n", 12020) == ".version 7.0\n");
    CHECK(given(".version 9.4\n", 13020) == ".version 9.2\n");
    CHECK(!driver::DriverPtx(".version 8.5\n", "k", 12060).advice);
}

TEST_CASE("kernels run on shared images under each driver [cuda double]" * Unless{without(Target::cuda_double)}) {
    for (const DriverSeries& release : driver_series) {
        INFO("driver ", release.series);
        Rig rig(Target::cuda_double, posing_as(release));
        CHECK(round_trip(rig.context()) == Transport::shared);
        const auto make_10_bits = [&] {
            return rig.context().create_image({.format = VK_FORMAT_A2B10G10R10_UNORM_PACK32, .extent = {4, 4}});
        };
        if (release.series > 560) {
            CHECK(make_10_bits().transport() == Transport::shared);
        } else {
            check_error(ErrorCode::unsupported, {"rgb10a2_unorm", "570"}, make_10_bits);
        }
    }
}

TEST_CASE("what NVRTC compiles runs under the oldest driver [cuda double]" *
          Unless{either(without(Target::cuda_double), without_nvrtc())}) {
    Rig rig(Target::cuda_double, posing_as(driver_series.front()));
    const Kernel kernel =
        rig.context().load_module(compile_cuda("__global__ void k(int* to) { to[threadIdx.x] = 5; }")).kernel();
    const Buffer buffer = rig.buffer(std::vector{0, 0});
    rig.context().compute({writes(buffer)},
                          [&](ComputePass& pass) { pass.launch(kernel, {.block = {2}}, buffer.pointer()); });
    CHECK(values_of<int>(buffer) == std::vector{5, 5});
}

TEST_CASE("a driver before 535 leaves the cpu executor, with both versions in a warning [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    Rig rig(Target::cuda_double, [](ContextOptions& options) {
        options.executor = ExecutorKind::automatic;
        double_settings().release = {525, 12000, "8.0"};
    });
    CHECK(rig.context().info().executor == ExecutorKind::cpu);
    CHECK(rig.logged("not on a GPU: the NVIDIA driver is for CUDA 12.0; update it to 535 (CUDA 12.2)"));
}

TEST_CASE(
    "a module that the driver lacks something for names both versions, or yields to an older variant "
    "[cuda double]" *
    Unless{either(without(Target::cuda_double), without_old_toolkit())}) {
    const auto module = [](std::string_view target, std::string_view body) {
        return fmt::format(".version 9.0\n.target {}\n.address_size 64\n.visible .entry k() {{ {} ret; }}\n", target,
                           body);
    };
    // The 128-bit type came with PTX 8.3.
    const std::string newer = module("sm_89", ".reg .b128 q; .reg .b64 a, b; mov.b128 q, {a, b};");
    const std::string older = module("sm_75", "");
    Rig rig(Target::cuda_double, posing_as(driver_series.front()));
    check_error(ErrorCode::unsupported, {"wide.ptx", "PTX 9.0", "CUDA 12.2", "PTX 8.2", "580", "cpu executor", "b128"},
                [&] { static_cast<void>(rig.context().load_module(newer, "wide.ptx")); });
    CHECK(rig.context().load_module(std::array<std::string_view, 2>{older, newer}).target() == "sm_75");
    CHECK(rig.logged("a variant for an older target"));
}

TEST_CASE("CUDA 12.2's ptxas assembles every compute_75 module as the oldest driver is given it" *
          Unless{without_old_toolkit()}) {
    const auto assemble = [](const std::string& text) {
        const std::filesystem::path file = output_path("relabelled.ptx");
        write_file(file, std::as_bytes(std::span(text)));
        return run_process({old_toolkit_file("bin/ptxas"), "-O0", "-arch=sm_75", file, "-o", output_path("old.cubin")});
    };
    CHECK(assemble(std::string(images_ptx)).status != 0);
    int count = 0;
    for (const std::string& file : split(TEXELINK_PTX_FILES, '|')) {
        if (!file.ends_with(".75.ptx")) continue;
        const std::string text = read_text_file(program_path().parent_path().parent_path() / file);
        const ProcessResult result = assemble(driver::DriverPtx(text, file, driver_series.front().cuda).text);
        CHECK_MESSAGE(result.status == 0, file, ": ", result.errors);
        ++count;
    }
    CHECK(count >= 31);
}

}  // namespace
}  // namespace texelink::test
