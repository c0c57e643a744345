// Captures of a program's passes: what goes into the file, and that a replay gives it back.

#include "texelink/capture_file.hpp"

#include <array>
#include <cstdlib>
#include <fstream>
#include <random>

#include "captured.ptx.hpp"
#include "double/double.hpp"
#include "harness/cuda_application.hpp"
#include "harness/in_queue.hpp"
#include "harness/rig.hpp"
#include "inspect/file/blocks.hpp"
#include "inspect/file/writer.hpp"
#include "inspect/handle_tables.hpp"
#include "support/process.hpp"
#include "texelink/capture_passes.hpp"
#include "texelink/io/files.hpp"
#include "texelink/io/screenshot.hpp"
#include "texelink/replayer.hpp"

namespace texelink::test {
namespace {

namespace fs = std::filesystem;
using Floats = std::vector<float>;
using Names = std::vector<std::string>;

constexpr LaunchConfig four_threads{.block = {4}};

fs::path fresh_path() {
    fs::remove_all(output_path("captures"));
    return output_path("captures/test.capture");
}

std::size_t place_of(const CapturedPass& pass, const std::string& name) {
    const auto found = std::ranges::find(pass.resources, name, &CapturedResource::name);
    REQUIRE_MESSAGE(found != pass.resources.end(), name);
    return static_cast<std::size_t>(found - pass.resources.begin());
}

template <class T = float>
std::vector<T> recorded(const CaptureFile& file, const CapturedPass& pass, const std::string& name, std::size_t steps) {
    return values_of<T>(file.read(*pass.resources[place_of(pass, name)].at(steps)));
}

template <class Item>
Names names_in(const std::vector<Item>& items) {
    Names names;
    for (const Item& item : items) names.push_back(item.name);
    return names;
}

void check_replay(const CaptureFile& file, const ContextOptions& options) {
    Replayer replayer(file, options);
    for (const CapturedPass& pass : file.passes()) {
        for (std::size_t step = 0; step < pass.steps.size(); ++step) {
            if (pass.steps[step].kind == CapturedStep::Kind::set) continue;
            const ResourceBytes results = replayer.run(pass, step);
            CHECK(!results.empty());
            for (const auto& [r, bytes] : results)
                CHECK_MESSAGE(*bytes == file.read(*pass.resources[r].at(step + 1)), pass.resources[r].name, step);
        }
    }
}

Buffer named_buffer(Rig& rig, const std::string& name, std::span<const std::byte> contents) {
    Buffer buffer = rig.context().create_buffer({.size = contents.size(), .name = name});
    buffer.upload(contents);
    return buffer;
}

Buffer named_buffer(Rig& rig, const std::string& name, const Floats& values) {
    return named_buffer(rig, name, std::as_bytes(std::span(values)));
}

/// A pass that doubles four floats in place.
struct Doubling {
    explicit Doubling(Rig& rig)
        : context(rig.context()),
          twice(context.load_module(captured_ptx).kernel("twice")),
          values(named_buffer(rig, "values", Floats{1, 2, 3, 4})) {}

    void launch(ComputePass& pass) const { pass.launch(twice, four_threads, values.pointer(), values.pointer()); }
    void run(std::string_view name = "") {
        context.compute({writes(values)}, [&](ComputePass& pass) { launch(pass); }, name);
    }
    /// The second launch reads past the end.
    void fault() {
        const auto launches = [&](ComputePass& pass) {
            launch(pass);
            pass.launch(twice, four_threads, values.pointer(8), values.pointer());
        };
        check_error(ErrorCode::kernel_fault, {}, [&] {
            context.compute({writes(values)}, launches, "bad");
            context.wait();
        });
    }

    Context& context;
    Kernel twice;
    Buffer values;
};

EXECUTOR_TEST("capture file: handles in structs and buffers, variables, scratch and copies are replayed") {
    struct Material {
        std::uint64_t texture;
        std::uint64_t gain;
    };
    struct Scene {
        std::uint64_t materials;
        int count;
        float bias;
    };
    if (rig.target == Target::cuda_double) double_settings().reaches_everything = true;
    Context& context = rig.context();
    const fs::path path = fresh_path();
    capture_passes(context, {.file = path});

    const Module module = context.load_module(captured_ptx);
    const Buffer gains = named_buffer(rig, "gains", Floats{1, 10, 100});
    std::vector<Image> textures;
    std::vector<Material> materials;
    for (const Floats& texels : {Floats{1, 2, 3, 4}, Floats{5, 6, 7, 8}, Floats{0, 1, 0, 1}}) {
        const HostImage contents({.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 1}}, std::as_bytes(std::span(texels)));
        textures.push_back(context.create_image(contents));
        materials.push_back(
            {textures.back().texture(point_clamp).handle(), gains.pointer(4 * materials.size()).address()});
    }
    const Buffer table = named_buffer(rig, "table", std::as_bytes(std::span(materials)));
    const Image target = context.create_image({.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 1}, .name = "target"});
    const Buffer out = named_buffer(rig, "out", Floats(8));
    const Floats zeros(12);
    Allocation rows(rig, std::as_bytes(std::span(zeros)));
    const CudaMemory memory = context.wrap(
        {.address = rows.at(), .pitch = 32, .format = VK_FORMAT_R32_SFLOAT, .extent = {4, 2}, .name = "memory"});

    Capture own;
    int observed = 0;
    context.observe([&](ComputePass& pass, std::string_view /*name*/) {
        if (++observed == 1) pass.capture_next(own);
    });
    const auto draw = [&](ComputePass& pass) {
        for (const float scale : {1.0F, 3.0F}) {
            pass.set(module, "scale", scale);
            pass.launch(module.kernel("shade"), four_threads, Scene{table.pointer().address(), 3, 0.5F},
                        pass.surfaces(target));
        }
        const DevicePointer scratch = pass.scratch(32);
        pass.copy(target, scratch);
        pass.launch(module.kernel("twice"), four_threads, scratch, out.pointer(16));
    };
    context.compute({reads(textures[0]), reads(textures[1]), reads(textures[2]), reads(gains), reads(table),
                     writes(target), writes(out)},
                    draw, "draw");
    context.compute({reads(out), writes(memory)}, [&](ComputePass& pass) {
        pass.launch(module.kernel("fetch_row"), four_threads, out.texture(VK_FORMAT_R32_SFLOAT), memory.pointer());
        pass.copy(out, memory);
    });
    const Floats expected{0, 0, 0, 0, 309, 975, 441, 1107};
    CHECK(values_of<float>(out) == expected);
    CHECK(observed == 2);
    CHECK(own.images.size() == 4);

    // The context is still open, as it is when a program ends without destroying it.
    const CaptureFile file(path);
    file.verify();
    REQUIRE(file.passes().size() == 2);
    const CapturedPass& pass = file.passes()[0];
    CHECK(pass.name == "draw");
    CHECK(pass.obstacle == "");
    CHECK(names_in(pass.steps) == Names{"shade", "set()", "shade", "copy", "twice"});
    CHECK(recorded(file, pass, "target", 0) == Floats(4));
    CHECK(recorded(file, pass, "target", 1) == Floats{51.5, 162.5, 73.5, 184.5});
    CHECK(recorded(file, pass, "out", 5) == expected);
    CHECK(recorded<unsigned>(file, pass, "shaded", 5) == std::vector{8U});
    CHECK(recorded(file, file.passes()[1], "memory", 2) == expected);
    CHECK(pass.steps[0].has_hidden_handles);
    CHECK(!pass.steps[0].depends_on_order);
    CHECK(!file.passes()[1].steps[0].has_hidden_handles);
    check_replay(file, {});
    // These objects still exist, so a replay gets other handles and addresses.
    if (rig.target != Target::cpu) check_replay(file, rig.options);
}

CPU_TEST("capture file: options choose the passes") {
    Doubling doubling(rig);
    const std::vector<std::pair<CaptureOptions, std::vector<std::uint64_t>>> cases{
        {{}, {1, 2, 3, 4, 5}},
        {{.passes = 2}, {1, 2}},
        {{.passes = 2, .skip = 2}, {3, 4}},
        {{.name = "blur"}, {1, 3, 5}},
        {{.passes = 1, .skip = 1, .name = "blur"}, {3}}};
    for (auto [options, expected] : cases) {
        options.file = fresh_path();
        capture_passes(rig.context(), options);
        for (const char* name : {"blur x", "tone", "blur y", "", "wide blur"}) doubling.run(name);
        const CaptureFile file(options.file);
        std::vector<std::uint64_t> numbers;
        for (const CapturedPass& pass : file.passes()) numbers.push_back(pass.number);
        CHECK(numbers == expected);
    }
    check_error(ErrorCode::file, {"cannot write", "nowhere/a"},
                [&] { capture_passes(rig.context(), {.file = output_path("captures") / "nowhere/a"}); });
    check_error(ErrorCode::file, {"regular file"}, [&] { capture_passes(rig.context(), {.file = "/dev/null"}); });
}

TEST_CASE("capture file: the contexts of a process share the environment's capture") {
    const fs::path path = fresh_path();
    setenv("TEXELINK_CAPTURE", (path.string() + ",skip=1").c_str(), 1);
    Rig first(Target::cpu);
    Rig second(Target::cpu);
    unsetenv("TEXELINK_CAPTURE");
    Doubling one(first);
    Doubling other(second);
    one.run("skipped");
    other.run("a");
    one.run("b");
    other.run("c");
    const CaptureFile file(path);
    REQUIRE(names_in(file.passes()) == Names{"a", "b", "c"});
    const auto id_in = [&](std::size_t pass) { return file.passes()[pass].resources.at(0).id; };
    CHECK(id_in(0) == id_in(2));
    CHECK(id_in(0) != id_in(1));
}

CPU_TEST("capture file: the path has the old file until a pass is whole, and then only whole passes") {
    Doubling doubling(rig);
    const fs::path path = fresh_path();
    write_file(path, std::as_bytes(std::span("old", 3)));
    capture_passes(rig.context(), {.file = path});
    rig.context().compute({writes(doubling.values)}, [&](ComputePass& pass) {
        doubling.launch(pass);
        CHECK(read_text_file(path) == "old");
    });
    const auto leave_early = [&](ComputePass& pass) {
        doubling.launch(pass);
        const CaptureFile meanwhile(path);
        meanwhile.verify();
        CHECK(meanwhile.passes().size() == 1);
        throw std::logic_error("the program's own");
    };
    CHECK_THROWS_AS(rig.context().compute({writes(doubling.values)}, leave_early), std::logic_error);
    const CaptureFile file(path);
    CHECK(recorded(file, file.passes().at(1), "values", 1) == Floats{4, 8, 12, 16});

    // A second writer leaves the first one's file alone.
    Context other = Context::create(rig.options);
    capture_passes(other, {.file = path});
    other.compute({}, [](ComputePass&) {}, "other");
    CHECK(CaptureFile(path).passes().size() == 2);
    CHECK(CaptureFile(path.parent_path() / "test-2.capture").passes().at(0).name == "other");
    CHECK(rig.logged("test-2.capture"));
}

CPU_TEST("capture file: equal contents are stored once, and a full capture ends") {
    Doubling doubling(rig);
    std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed)
    std::vector<std::uint32_t> noise(3 << 17);
    for (std::uint32_t& word : noise) word = static_cast<std::uint32_t>(random());
    const Buffer first = rig.buffer(noise);
    const Buffer second = rig.buffer(noise);
    const auto run = [&](const CaptureOptions& options) {
        capture_passes(rig.context(), options);
        for (int i = 0; i < 3; ++i) {
            rig.context().compute({reads(first), writes(second), writes(doubling.values)}, [&](ComputePass& pass) {
                doubling.launch(pass);
                doubling.launch(pass);
            });
        }
    };
    const fs::path path = fresh_path();
    run({.file = path});
    CHECK(fs::file_size(path) < first.size() + 10'000);
    const CaptureFile file(path);
    CHECK(values_of<std::uint32_t>(file.read(*file.passes().at(2).resources[1].at(2))) == noise);

    run({.file = path, .megabytes = 1});
    const CaptureFile full(path);
    REQUIRE(full.passes().size() == 1);
    CHECK(full.passes()[0].is_cut);
    CHECK(full.passes()[0].steps.size() == 1);
    CHECK(rig.logged("megabytes=1"));
}

CPU_TEST("capture file: a fault or a failed screenshot leaves the last passes") {
    Doubling doubling(rig);
    const fs::path path = fresh_path();
    capture_passes(rig.context(), {.file = path, .passes = 2, .on_failure = true});
    for (const char* name : {"a", "b", "c"}) doubling.run(name);
    CHECK(!fs::exists(path));
    doubling.fault();
    const CaptureFile file(path);
    file.verify();
    REQUIRE(names_in(file.passes()) == Names{"c", "bad"});
    CHECK(recorded(file, file.passes()[0], "values", 0) == Floats{4, 8, 12, 16});
    CHECK(!file.passes()[1].steps.at(0).faulted);
    CHECK(file.passes()[1].steps.at(1).faulted);
    check_error(ErrorCode::kernel_fault, {"twice", "values"},
                [&] { static_cast<void>(Replayer(file).run(file.passes()[1], 1)); });

    doubling.run("d");
    const ScreenshotResult result = check_screenshot(HostImage({.extent = {2, 2}}), path.parent_path() / "none.png",
                                                     {.evidence = path.parent_path() / "shot"});
    check_mentions(result.message, {"test-2.capture"});
    CHECK(names_in(CaptureFile(path.parent_path() / "test-2.capture").passes()) == Names{"d"});
    CHECK(save_failure_captures().empty());
}

CPU_TEST("capture file: the passes that are kept for a failure stay within their megabytes") {
    Doubling doubling(rig);
    Context& context = rig.context();
    Buffer noise = context.create_buffer({.size = 400'000});
    const fs::path path = fresh_path();
    capture_passes(context, {.file = path, .passes = 100, .on_failure = true, .megabytes = 1});
    std::mt19937 random;
    std::vector<std::uint32_t> words(noise.size() / 4);
    for (int round = 0; round < 10; ++round) {
        std::ranges::generate(words, std::ref(random));
        noise.upload(std::as_bytes(std::span(words)));
        context.compute({reads(noise), writes(doubling.values)}, [&](ComputePass& pass) { doubling.launch(pass); });
    }
    REQUIRE(save_failure_captures().size() == 1);
    CHECK(CaptureFile(path).passes().size() == 2);
}

DOUBLE_TEST("capture file: a GPU's fault reaches the program, and cpu tells where it was") {
    Doubling doubling(rig);
    const fs::path path = fresh_path();
    capture_passes(rig.context(), {.file = path, .on_failure = true});
    doubling.fault();
    const CaptureFile file(path);
    const CapturedPass& pass = file.passes().at(0);
    CHECK(pass.fault != "");
    CHECK(pass.steps.at(1).faulted);
    check_error(ErrorCode::kernel_fault, {"captured.cu", "thread (2"},
                [&] { static_cast<void>(Replayer(file).run(pass, 1)); });
}

EXECUTOR_TEST("capture file: what cannot be replayed is marked, and its results are kept") {
    Doubling doubling(rig);
    Context& context = rig.context();
    const fs::path path = fresh_path();
    capture_passes(context, {.file = path});
    context.compute({writes(doubling.values)}, [&](ComputePass& pass) {
        doubling.launch(pass);
        pass.host_step([&](HostStep& step) { step.write<float>(doubling.values)[0] = 7; });
    });
    const Kernel take_turns = context.load_module(captured_ptx).kernel("take_turns");
    context.compute(
        {}, [&](ComputePass& pass) { pass.launch(take_turns, four_threads, pass.scratch(4), pass.scratch(16)); });
    const CaptureFile file(path);
    CHECK(file.passes().at(0).obstacle == "it uses a host step");
    CHECK(names_in(file.passes()[0].steps) == Names{"twice", "a host step"});
    CHECK(recorded(file, file.passes()[0], "values", 2) == Floats{7, 4, 6, 8});
    CHECK(file.passes().at(1).steps.at(0).depends_on_order);
    if (rig.target == Target::cpu) return;

    CudaApplication application(rig);
    context.compute({writes(doubling.values)}, [&](ComputePass& pass) {
        application.begin_capture(pass.stream());
        doubling.launch(pass);
        CUgraphExec graph = application.end_capture(pass.stream());
        REQUIRE(graph != nullptr);
        CHECK(application.launch(graph, pass.stream()) == CUDA_SUCCESS);
    });
    const Floats theirs{5, 6, 7, 8};
    Allocation foreign(rig, std::as_bytes(std::span(theirs)));
    context.compute({writes(doubling.values)}, [&](ComputePass& pass) {
        pass.launch(doubling.twice, four_threads, foreign.at(), doubling.values.pointer());
    });
    const CaptureFile later(path);
    CHECK(later.passes().at(2).obstacle == "it uses stream()");
    CHECK(recorded(later, later.passes()[2], "values", 1) == Floats{14, 8, 12, 16});
    check_mentions(later.passes().at(3).obstacle, {"twice", "not the pass's"});
    CHECK(recorded(later, later.passes()[3], "values", 1) == Floats{10, 12, 14, 16});
}

QUEUE_TEST("capture file: a pass in the queue is listed, and still runs") {
    Doubling doubling(rig);
    const fs::path path = fresh_path();
    capture_passes(rig.context(), {.file = path});
    run_in_queue(rig.context(), {writes(doubling.values)}, [&](ComputePass& pass) { doubling.launch(pass); });
    CHECK(values_of<float>(doubling.values) == Floats{2, 4, 6, 8});
    const CaptureFile file(path);
    const CapturedPass& pass = file.passes().at(0);
    check_mentions(pass.obstacle, {"queue"});
    CHECK(names_in(pass.steps) == Names{"twice"});
    CHECK(pass.steps[0].arguments.at(1).resource == place_of(pass, "values"));
    check_error(ErrorCode::unsupported, {"not recorded"}, [&] { static_cast<void>(Replayer(file).run(pass, 0)); });
}

TEST_CASE("capture file: the assembler takes the look-up of handles" * Unless{without_program("ptxas")}) {
    constexpr std::string_view ptx = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry tex(.param .u64 image) {
    .reg .b64 h; .reg .b32 %r<4>; .reg .pred %p;
    ld.param.u64 h, [image]; mov.u32 %r0, %tid.x; setp.eq.u32 %p, %r0, 0;
    // tex.2d in a comment [h];
again: @!%p tld4.r.2d.v4.f32.f32 {%r0, %r1, %r2, %r3},
        [ h, {%r0, %r0}]; txq.width.b32 %r1, [h];
    { suld.b.1d.b32.zero {%r2}, [h, {%r1}]; } @%p sured.b.add.1d.u32.trap [h, {%r2}], %r3;
}
)";
    const std::string text = inspect::with_handle_tables(ptx, "ptx", {{5, 70}, {7, 90}}, {});
    check_mentions(text, {"textures[4] = {70, 0, 90, 0}", "; @!%p tld4", "[ %replayed, {%r0", "%r1, [%replayed]",
                          "{%r2}, [%replayed, {%r1}]", "trap [%replayed, {%r2}]", "a comment [h];"});
    CHECK(std::ranges::count(text, '\n') == std::ranges::count(ptx, '\n'));
    const ProcessResult result = run_process({"ptxas", "-arch=sm_75", "-o", "/dev/null", "--input-as-string", text});
    CHECK_MESSAGE(result.status == 0, result.errors);
}

TEST_CASE("capture file: any changed byte or lost end is noticed") {
    // The published check value of CRC-32.
    CHECK(inspect::crc32(std::as_bytes(std::span("123456789", 9))) == 0xcbf43926);
    const std::vector<std::byte> sound = read_file(source_path("inspect/version-1.capture"));
    const fs::path path = fresh_path();
    const auto is_refused = [&](std::span<const std::byte> bytes) {
        std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
        try {
            CaptureFile(path).verify();
            return false;
        } catch (const Error& error) {
            return error.code() == ErrorCode::file;
        }
    };
    CHECK(!is_refused(sound));
    std::vector<std::size_t> missed;
    for (std::size_t at = 0; at < sound.size(); at += at < 64 ? 1 : 7) {
        std::vector<std::byte> changed = sound;
        changed[at] ^= static_cast<std::byte>(1U << at % 8);
        if (!is_refused(changed) || !is_refused(std::span(sound).first(at))) missed.push_back(at);
    }
    CHECK(missed.empty());
}

TEST_CASE("capture file: a pass that contradicts itself is refused, and names stay text") {
    const fs::path path = fresh_path();
    const auto write = [&](const std::function<void(CapturedPass&)>& change) {
        CapturedPass pass{.name = "a\x1b[2J\nb", .modules = {{}}};
        pass.resources.resize(2, {.name = "twin", .size = 4});
        pass.steps.push_back({.bytes = std::vector<std::byte>(8), .arguments = {{.size = 8}}});
        change(pass);
        inspect::CaptureWriter writer(path);
        writer.add_pass(pass);
        writer.commit();
    };
    write([](CapturedPass&) {});
    CHECK(CaptureFile(path).passes().at(0).name == "a\\x1b[2J b");
    CHECK(names_in(CaptureFile(path).passes()[0].resources) == Names{"twin", "twin (2)"});

    const std::vector<std::pair<std::string, std::function<void(CapturedPass&)>>> cases{
        {"wrong size", [](CapturedPass& pass) { pass.resources[0].desc.extent.width = 2; }},
        {"no level", [](CapturedPass& pass) { pass.resources[0].surfaces.push_back({1, 1}); }},
        {"number of blocks", [](CapturedPass& pass) { pass.resources[0].versions.push_back({0, {4}}); }},
        {"no module", [](CapturedPass& pass) { pass.steps[0].module = 1; }},
        {"outside its launch", [](CapturedPass& pass) { pass.steps[0].arguments[0].offset = 1; }},
        {"no resource", [](CapturedPass& pass) { pass.steps[0].arguments[0].resource = 2; }},
        {"a copy has no", [](CapturedPass& pass) { pass.steps[0].kind = CapturedStep::Kind::copy; }}};
    for (const auto& [complaint, change] : cases) {
        write(change);
        check_error(ErrorCode::file, {"damaged", complaint}, [&] { const CaptureFile file(path); });
    }
}

}  // namespace
}  // namespace texelink::test
