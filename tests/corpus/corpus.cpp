#include "corpus/corpus.hpp"

#include "base/platform.hpp"
#include "support/process.hpp"
#include "support/spec.hpp"
#include "support/text.hpp"

namespace texelink::test {

const char* without_clang() {
    return platform::environment("TEXELINK_TEST_CLANG").empty() ? "pass --clang to scripts/test" : nullptr;
}

std::string clang_ptx(const std::string& name, const std::string& optimisation) {
    const ProcessResult result =
        run_process(split(platform::environment("TEXELINK_TEST_CLANG"), '\n') +
                    Keys{optimisation, "-S", "-o", "-", source_path("corpus/" + name + ".cu")});
    REQUIRE_MESSAGE(result.status == 0, result.errors);
    return result.output;
}

}  // namespace texelink::test
