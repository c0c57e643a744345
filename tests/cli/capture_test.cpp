// Captures as the program's users meet them.

#include <nlohmann/json.hpp>

#include "cli/shell.hpp"
#include "replay/capture_source.hpp"
#include "texelink/explain.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::test {
namespace {

/// Adds to the float at `out`.
std::string grow_ptx(const char* amount) {
    return fmt::format(R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry _Z4growPf(.param .u64 out) {{
    .reg .f32 %f; .reg .b64 %rd;
    ld.param.u64 %rd, [out]; ld.global.f32 %f, [%rd]; add.f32 %f, %f, {}; st.global.f32 [%rd], %f;
}}
)",
                       amount);
}

const std::string run_grow = "texelink run grow.ptx out:sum.bin,bytes=4 --grid 1 --block 1";

TEST_CASE("captures: the flare's bug is found from its capture alone") {
    const Shell shell;
    shell.succeeds("TEXELINK_CAPTURE=flare.cu flare && mv flare.png theirs.png");
    check_mentions(shell.succeeds("texelink info flare.cu"),
                   {"2 passes, with 3 steps", "step 2: streak", "reads bright; writes flare", "480x270 rgba16_float"});
    const std::string picture = shell.succeeds("texelink replay flare.cu --explain 24,112");
    check_mentions(picture, {"from step 3 (combine", "'flare' comes from step 2 (streak", "'scene' comes from Vulkan"});
    const auto streak =
        nlohmann::json::parse(shell.succeeds("texelink replay flare.cu --step 2 --explain 12,56 --json"));
    // 12.5 - 0.14 * 240 is -21.1, which wraps to 218.9.
    CHECK(streak["explanation"]["accesses"][0]["taps"][0]["texel"]["x"] == 218);
    CHECK(streak["explanation"]["origins"]["bright"] == 1);

    replay::CaptureSource source(shell / "flare.cu", {});
    REQUIRE(source.subjects() == std::vector<std::string>{"1 highlights", "2 streak", "3 combine"});
    const auto open = [&](const std::string& subject, const std::vector<std::string>& assignments) {
        inspector::Query query{subject, {source.describe(subject).defaults}};
        for (const std::string& assignment : assignments) query.view.settings.assign(assignment);
        return source.update(query);
    };
    const inspector::Overview last = open("3 combine", {});
    CHECK(last.inputs == std::vector<std::string>{"scene", "flare"});
    CHECK(last.outputs == std::vector<std::string>{"result"});
    CHECK(open("3 combine", {}).version == last.version);
    const HostImage scene = source.read("scene");
    const HostImage result = source.read("result");
    CHECK(compare(result.converted(VK_FORMAT_R8G8B8A8_SRGB), read_image(shell / "theirs.png")).outliers == 0);
    const TexelIndex ghost{24, 112};
    const TexelIndex sun{436, 112};
    CHECK(result.get(ghost)[0] > scene.get(ghost)[0] + 0.1);
    CHECK(source.launches("result").size() == 1);
    CHECK(source.origin("flare") == inspector::Origin{"2 streak", "flare"});
    CHECK(!source.origin("scene"));

    CHECK(!open("2 streak", {"bright.u=clamp"}).error);
    const HostImage mended = source.read("result (later)");
    CHECK(mended.get(ghost) == scene.get(ghost));
    CHECK(mended.get(sun)[0] > scene.get(sun)[0] + 0.1);
    CHECK(source.read("flare (recorded)").get({12, 56})[0] > 0.1);
    CHECK(explain(source.launches("result (later)").at(0), 2, ghost).value().result == scene.get(ghost));
    // With no highlights there is no flare, two steps on.
    open("1 highlights", {"arg3=100"});
    CHECK(compare(source.read("result (later)"), scene).outliers == 0);

    shell.succeeds("texelink render flare.cu --step 2 --set bright.u=clamp -o flare.exr");
    CHECK(read_image(shell / "flare.exr").get({12, 56})[0] == 0);
    shell.succeeds("texelink render flare.cu --ui --size 640x360 --show pick_x=24 --show pick_y=112 -o window.png");
    shell.fails(2, "texelink render flare.cu --step 4 -o a.png", {"no step 4"});
    shell.fails(2, "cp flare.cu a.png && texelink render a.png -o a.png", {"a.png"});
    CHECK(is_capture_file(shell / "a.png"));
}

TEST_CASE("captures: a replay is a regression test for a kernel's source") {
    const Shell shell;
    shell.put("grow.ptx", grow_ptx("1.0"));
    shell.put("close.ptx", grow_ptx("1.25"));
    shell.succeeds("TEXELINK_CAPTURE='a, b,passes=1' " + run_grow + " --repeat 3 && mv 'a, b' a");
    check_mentions(shell.succeeds("texelink replay a --source grow.ptx"),
                   {"3 of 3 steps replayed on cpu: as recorded"});
    const ProcessResult differs = shell.run("texelink replay a --source close.ptx --tolerance 0.2");
    CHECK(differs.status == 1);
    check_mentions(differs.output, {"step 3 (grow", "1 of 1 floats, by up to 0.25", "3 differing"});
    shell.succeeds("texelink replay a --source close.ptx --tolerance 0.25");
    shell.fails(2, "texelink replay a --source add.ptx", {"none of the capture's kernels: grow"});
    shell.fails(2, "texelink replay a --explain 0,0", {"writes an image"});
    shell.fails(2, "texelink render a -o a.png", {"no image"});

    // In the viewer a change adds up from step to step, and a source that fails leaves the last one.
    replay::CaptureSource source(shell / "a", {}, {{.path = shell / "close.ptx"}});
    const auto sum_after = [&](const std::string& step, unsigned revision) {
        const inspector::Overview overview = source.update({.subject = step, .revision = revision});
        CHECK(overview.error.has_value() == (revision == 2));
        return values_of<float>(source.read_buffer(overview.outputs.at(0))).at(0);
    };
    CHECK(sum_after("3 grow", 0) == 3.75F);
    CHECK(sum_after("1 grow", 0) == 1.25F);
    shell.put("close.ptx", grow_ptx("2.0"));
    CHECK(sum_after("2 grow", 1) == 4);
    shell.put("close.ptx", "nonsense");
    CHECK(sum_after("3 grow", 2) == 6);
}

TEST_CASE("captures: a program that faults or is killed leaves a whole file") {
    const Shell shell;
    shell.put("grow.ptx", grow_ptx("1.0"));
    shell.fails(3, "TEXELINK_CAPTURE=bad,on=failure texelink run grow.ptx out:sum.bin,bytes=2 --grid 1 --block 1",
                {"the passes up to the fault are in"});
    shell.fails(3, "texelink replay bad", {"step 1 (grow", "as it did when it was recorded", "grow.ptx:6"});
    // Through env, so that the job is the program itself and not a shell around it.
    check_mentions(
        shell.succeeds(
            "true\nenv TEXELINK_CAPTURE=long,passes=all " + run_grow +
            " --repeat 1000000 &\n"
            "while [ ! -e long ] && kill -0 $!; do sleep 0.02; done; kill -9 $!; wait; texelink replay long"),
        {"as recorded"});
}

TEST_CASE("captures: bad requests and bad files are named") {
    const Shell shell;
    shell.put("grow.ptx", grow_ptx("1.0"));
    const std::vector<std::pair<std::string, std::string>> requests{{"nowhere/a", "cannot write nowhere/a"},
                                                                    {"a,pases=2", "no key 'pases'"},
                                                                    {"a,skip=-1", "whole number"},
                                                                    {"a,passes=0", "start at 1"},
                                                                    {"a,on=fault", "'failure'"}};
    for (const auto& [request, complaint] : requests)
        shell.fails(2, fmt::format("TEXELINK_CAPTURE={} {}", request, run_grow), {"TEXELINK_CAPTURE", complaint});
    shell.fails(0, "TEXELINK_CAPTURE=a,name=blur " + run_grow, {"was not written", "none of 1 passes"});
    CHECK(!std::filesystem::exists(shell / "a"));

    const std::string sound = read_text_file(source_path("inspect/version-1.capture"));
    const auto with_byte = [&](std::size_t at, char byte) { return std::string(sound).replace(at, 1, 1, byte); };
    const std::vector<std::pair<std::string, std::string>> files{
        {sound.substr(0, sound.size() - 1), "cut short"},
        {with_byte(50, static_cast<char>(~sound[50])), "checksum"},
        {with_byte(8, 2), "version 2"}};
    for (const auto& [bytes, complaint] : files) {
        shell.put("a", bytes);
        for (const std::string command : {"info", "replay"}) shell.fails(2, "texelink " + command + " a", {complaint});
    }
    shell.fails(2, "texelink replay cat.png", {"not a capture"});
    shell.fails(2, "texelink render cat.png --step 1 -o a.png", {"for a capture"});
}

TEST_CASE("captures: version 1 stays readable") {
    const Shell shell;
    std::filesystem::copy_file(source_path("inspect/version-1.capture"), shell / "old");
    check_mentions(shell.succeeds("texelink info old"),
                   {"pass 1 'draw', on cpu", "image 'target': 4x1 r32_float", "step 3: copy", "memory 'memory'"});
    check_mentions(shell.succeeds("texelink replay old --image target --explain 1,0"),
                   {"6 of 6 steps replayed on cpu: as recorded", "result 487.5"});
}

}  // namespace
}  // namespace texelink::test
