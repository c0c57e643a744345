// The project against the CUDA toolkit's own library and assembler.

#include <fmt/format.h>

#include <sstream>

#include "harness/rig.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

const char* without_stub() { return std::filesystem::exists(TEXELINK_CUDA_STUB) ? nullptr : "no stub of libcuda"; }

TEST_CASE("every entry point is among those that NVIDIA's library exports" * Unless{without_stub()}) {
    const ProcessResult result = run_process({"env", std::string("TEXELINK_CUDA_DRIVER=") + TEXELINK_CUDA_STUB,
                                              program_path().parent_path() / "texelink", "info", "--executor", "cuda"});
    CHECK(result.status == 4);
    check_mentions(result.errors, {"does not start: cuInit"});
}

TEST_CASE("ptxas assembles every kernel of the project for sm_75, sm_90 and sm_120, with no spills" *
          Unless{without_program("ptxas")}) {
    const std::vector<std::string> files = split(TEXELINK_PTX_FILES, '|');
    CHECK(files.size() >= 6);
    for (const std::string& file : files) {
        // A variant is for its own target.
        const std::string own = "sm_" + std::filesystem::path(file).stem().extension().string().substr(1);
        for (const std::string& target :
             own == "sm_75" ? std::vector<std::string>{own, "sm_90", "sm_120"} : std::vector{own}) {
            const ProcessResult result =
                run_process({"ptxas", "--warning-as-error", "--warn-on-spills", "-arch=" + target,
                             program_path().parent_path().parent_path() / file, "-o", output_path("kernel.cubin")});
            CHECK_MESSAGE(result.status == 0, file, " for ", target, ": ", result.errors);
        }
    }
}

/// The instructions of one kernel of the benchmarks that begin with `stem`.
std::vector<std::string> instructions(const std::string& file, const std::string& kernel, const std::string& stem) {
    const std::string text =
        read_text_file(program_path().parent_path().parent_path() / "tools/texelink_bench.embedded" / file);
    const std::size_t start = text.find(fmt::format("entry _Z{}{}", kernel.size(), kernel));
    REQUIRE(start != std::string::npos);
    std::istringstream body(text.substr(start, text.find(".entry", start) - start));
    std::vector<std::string> found;
    for (std::string word; body >> word;) {
        if (word.starts_with(stem)) found.push_back(word);
    }
    return found;
}

TEST_CASE("the PTX that ptxas gets has 128-bit accesses, native conversions, and typed accessors of one instruction") {
    using Words = std::vector<std::string>;
    for (const std::string file : {"overhead.75.ptx", "overhead.89.ptx"}) {
        CHECK(instructions(file, "tone_map_to_e4m3", "ld.global") == Words(2, "ld.global.nc.v4.u32"));
        CHECK(instructions(file, "tone_map_to_e4m3", "st.") == Words{"st.global.v4.u32"});
        CHECK(instructions(file, "typed_warp", "tex.") == Words{"tex.2d.v4.f32.f32"});
        CHECK(instructions(file, "typed_warp", "sust.") == Words{"sust.b.2d.b32.zero"});
        CHECK(instructions(file, "typed_warp", "bra").size() == instructions(file, "raw_warp", "bra").size());
    }
    CHECK(instructions("overhead.89.ptx", "tone_map_to_e4m3", "cvt.rn.satfinite.e4m3x2").size() == 8);
    CHECK(instructions("jobs.75.ptx", "warp_floats", "sust.") == Words{"sust.b.2d.v4.b32.trap"});
}

}  // namespace
}  // namespace texelink::test
