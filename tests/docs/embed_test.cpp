// The sample of an engine, by itself and on the doubles.

#include <fstream>

#include "../samples/03-embed/frame.hpp"
#include "double/double.hpp"
#include "double/kernel_launch.hpp"
#include "harness/rig.hpp"
#include "support/process.hpp"

namespace texelink::test {
namespace {

TEST_CASE("the embedding sample adopts its own device and gets its pixels back") {
    const ProcessResult result =
        run_process({"env", "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation",
                     "VK_KHRONOS_VALIDATION_VALIDATE_SYNC=true", program_path().parent_path() / "embed"});
    CHECK_MESSAGE(result.status == 0, result.errors);
    check_mentions(result.output, {"; 0 wrong pixels"});
    CHECK_MESSAGE((result.output + result.errors).find("Validation") == std::string::npos, result.output);
}

TEST_CASE("the embedding sample's output, which VMA has suballocated, is shared in place") {
    ContextOptions options{.executor = ExecutorKind::cuda};
    use_double(options);
    options.vulkan_device.clear();
    {
        Engine engine(options.vulkan_loader);
        Drawn drawn = draw_frame(engine, options);
        check_mentions(drawn.route, {"transport shared"});
        CHECK(count_wrong(drawn.pixels) == 0);
        drawn.pixels[1000][1] ^= 4;
        CHECK(count_wrong(drawn.pixels) == 1);
    }
    CHECK(double_report() == std::vector<std::string>());
}

TEST_CASE("the embedding sample's kernel runs in its queue") {
    ContextOptions options{.executor = ExecutorKind::cpu};
    use_kernel_launch(options);
    kernel_launch_double().filters_depth = true;
    options.vulkan_device.clear();
    {
        Engine engine(options.vulkan_loader);
        const Drawn drawn = draw_frame(engine, options);
        CHECK(drawn.route == "in the queue");
        CHECK(count_wrong(drawn.pixels) == 0);
    }
    CHECK(take_kernel_launch_violations() == std::vector<std::string>());
}

TEST_CASE("the embedding sample makes a hand-off where its device cannot be created for the queue") {
    ContextOptions options{.executor = ExecutorKind::cpu};
    use_kernel_launch(options);
    kernel_launch_double().fails_device = true;
    options.vulkan_device.clear();
    Engine engine(options.vulkan_loader);
    const Drawn drawn = draw_frame(engine, options);
    check_mentions(drawn.route, {"hand-off"});
    CHECK(count_wrong(drawn.pixels) == 0);
}

TEST_CASE("the embedding sample needs 15 lines in the queue, and marks each") {
    std::ifstream file(source_path("../samples/03-embed/frame.cpp"));
    int marked = 0;
    for (std::string line; std::getline(file, line);) {
        const bool uses_library =
            line.find("texelink::") != std::string::npos || line.find("context.") != std::string::npos;
        if (line.ends_with("// texelink")) {
            ++marked;
        } else if (uses_library && !line.starts_with("Drawn draw_frame(")) {
            CHECK_MESSAGE(line.ends_with("// stream"), line);
        }
    }
    CHECK(marked == 15);
}

}  // namespace
}  // namespace texelink::test
