// The project against the CUDA toolkit's own library and assembler.

#include "common/process.hpp"
#include "common/text.hpp"
#include "support/rig.hpp"

namespace texelink::test {
namespace {

const char* without_stub() { return std::filesystem::exists(TEXELINK_CUDA_STUB) ? nullptr : "no stub of libcuda"; }

TEST_CASE("every entry point is among those that NVIDIA's library exports" * Unless{without_stub()}) {
    const ProcessResult result = run_process({"env", std::string("TEXELINK_CUDA_DRIVER=") + TEXELINK_CUDA_STUB,
                                              program_path().parent_path() / "texelink", "info", "--executor", "cuda"});
    CHECK(result.status == 4);
    check_mentions(result.errors, {"does not start: cuInit"});
}

TEST_CASE("ptxas assembles every kernel of the project for sm_75, sm_90 and sm_120" *
          Unless{without_program("ptxas")}) {
    const std::vector<std::string> files = split(TEXELINK_PTX_FILES, '|');
    CHECK(files.size() >= 6);
    for (const std::string& file : files) {
        // A variant is for its own target.
        const std::string own = "sm_" + std::filesystem::path(file).stem().extension().string().substr(1);
        for (const std::string& target :
             own == "sm_75" ? std::vector<std::string>{own, "sm_90", "sm_120"} : std::vector{own}) {
            const ProcessResult result =
                run_process({"ptxas", "--warning-as-error", "-arch=" + target,
                             program_path().parent_path().parent_path() / file, "-o", output_path("kernel.cubin")});
            CHECK_MESSAGE(result.status == 0, file, " for ", target, ": ", result.errors);
        }
    }
}

TEST_CASE("the embedding sample adopts its own device and gets its pixels back") {
    const ProcessResult result =
        run_process({"env", "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation", program_path().parent_path() / "embed"});
    CHECK_MESSAGE(result.status == 0, result.errors);
    check_mentions(result.output, {without(Target::cuda) == nullptr ? "two kernels" : "one kernel", " 0 wrong texels"});
    CHECK((result.output + result.errors).find("VUID") == std::string::npos);
}

}  // namespace
}  // namespace texelink::test
