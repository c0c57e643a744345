#pragma once

#include "harness/rig.hpp"
#include "support/assets.hpp"
#include "support/process.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {

inline constexpr std::string_view add_ptx = R"(.version 8.0
.target sm_75
.address_size 64
.const .u32 extra;
.visible .entry add(.param .u64 out, .param .align 4 .b8 pair[8], .param .s16 small) {
    .reg .b32 %r<4>; .reg .b64 %rd;
    ld.param.u64 %rd, [out]; ld.param.v2.u32 {%r0, %r1}, [pair]; ld.param.s16 %r2, [small]; ld.const.u32 %r3, [extra];
    mad.lo.s32 %r0, %r0, %r1, %r2; add.s32 %r0, %r0, %r3; ld.global.u32 %r1, [%rd+4]; add.s32 %r0, %r0, %r1;
    st.global.u32 [%rd+4], %r0;
}
)";

/// An empty folder to work in.
class Shell {
public:
    Shell() {
        std::filesystem::remove_all(folder_);
        std::filesystem::create_directories(folder_);
        std::filesystem::copy_file(asset_path("chelsea.png"), folder_ / "cat.png");
        put("add.ptx", add_ptx);
    }

    std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }
    void put(const std::string& name, std::string_view text) const {
        write_file(folder_ / name, std::as_bytes(std::span(text)));
    }

    /// `line` is shell text, in which `texelink` is the program under the validation layer.
    ProcessResult run(const std::string& line) const {
        const std::string prelude = R"(cd "$1" && PATH="$2:$PATH" && unset DISPLAY WAYLAND_DISPLAY && )"
                                    R"(texelink() { command texelink --validate "$@"; } && )";
        ProcessResult result = run_process(
            {"bash", "-c", prelude + line, "bash", folder_, program_path().parent_path()}, std::chrono::minutes(10));
        // A pipeline or a list can hide the status that a sanitizer's report gives.
        for (const char* complaint : {"validation:", "Sanitizer", ": runtime error: "})
            CHECK_MESSAGE(result.errors.find(complaint) == std::string::npos, result.errors);
        return result;
    }

    std::string succeeds(const std::string& line) const {
        const ProcessResult result = run(line);
        CHECK_MESSAGE(result.status == 0, line, ": ", result.output, result.errors);
        return result.output;
    }

    void fails(int status, const std::string& line, const std::vector<std::string>& parts) const {
        const ProcessResult result = run(line);
        CHECK_MESSAGE(result.status == status, line, ": ", result.errors);
        check_mentions(result.errors, parts);
    }

private:
    std::filesystem::path folder_ = output_path("cli");
};

}  // namespace texelink::test
